"""Running git."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from covbot.errors import GitError

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
_FIXED = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
# These would change the output, open a password dialog, or print the credentials.
_DROPPED = ("GIT_TRACE", "GIT_CURL_VERBOSE", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GITHUB_TOKEN", "SSH_ASKPASS")


class Git(NamedTuple):
    cwd: Path
    env: Mapping[str, str]
    timeout: float | None = None

    @classmethod
    def quiet(cls, cwd: Path, env: Mapping[str, str]) -> "Git":
        """A git that never prompts."""
        kept = {name: value for name, value in env.items() if not name.startswith(_DROPPED)}
        return cls(cwd, kept | _FIXED | {"GIT_ASKPASS": ""})

    def with_env(self, **variables: str) -> "Git":
        return self._replace(env={**self.env, **variables})

    def with_config(self, pairs: Sequence[tuple[str, str]]) -> "Git":
        """Settings travel in the environment, so that a secret is on no command line and in no file."""
        given = self.env.get("GIT_CONFIG_COUNT", "")
        start = int(given) if given.isdigit() else 0
        variables = {"GIT_CONFIG_COUNT": str(start + len(pairs))}
        for index, (key, value) in enumerate(pairs, start):
            variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return self.with_env(**variables)

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            # Without a terminal of its own, ssh cannot ask for a passphrase.
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=self.timeout is not None,
            )
        except (OSError, ValueError) as error:
            raise GitError(f"Cannot run git ({error}). Install git 2.31 or newer and put it on PATH.") from None
        with process:
            try:
                out, err = process.communicate(stdin, self.timeout)
            except subprocess.TimeoutExpired:
                raise GitError(f"git {arguments[0]} gave no answer in {self.timeout:g} seconds") from None
            finally:
                _stop(process)
        if process.returncode:
            raise GitError(f"git {arguments[0]} failed: {_cause(err)}")
        return out

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """For questions where git says "no" by failing."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def names(self, *arguments: str) -> list[str]:
        """The records of a command that was given `-z`."""
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a git that is still running, with the transport helpers that it started."""
    if process.poll() is None:
        with contextlib.suppress(OSError, AttributeError):  # no group of its own, or Windows
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _cause(stderr: bytes) -> str:
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines() if line.strip()]
    telling = [line for line in lines if line.startswith(("fatal:", "error:", "remote:", "!"))] or lines
    cause = "; ".join(line.removeprefix("fatal: ").rstrip(".") for line in telling[:2])
    return _URL_CREDENTIALS.sub("", cause) or "no reason given"
