"""Running git."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from covbot.errors import GitError
from covbot.git.failures import failure

_FIXED = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
# These would change the output, open a password dialog, or print the credentials.
_DROPPED = ("GIT_TRACE", "GIT_CURL_VERBOSE", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "SSH_ASKPASS")
# git before 2.39.4 does not know the first. There, a list that allows no real protocol stops the fetch.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "covbot-offline"}
_SECONDS_TO_CLEAN_UP = 3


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

    def offline(self) -> "Git":
        """A git that contacts nothing, not even for the files that a partial clone lacks."""
        return self.with_env(**_OFFLINE)

    def with_config(self, pairs: Sequence[tuple[str, str]]) -> "Git":
        """Settings travel in the environment, so that a secret is on no command line and in no file."""
        given = self.env.get("GIT_CONFIG_COUNT", "")
        start = int(given) if given.isdigit() else 0
        variables = {"GIT_CONFIG_COUNT": str(start + len(pairs))}
        for index, (key, value) in enumerate(pairs, start):
            variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return self.with_env(**variables)

    def run(self, *arguments: str, stdin: bytes = b"", may_be_none: bool = False) -> bytes:
        """`may_be_none` is for commands that exit with 1, in silence, when they find nothing."""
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
                message = f"git {arguments[0]} gave no answer in {self.timeout:g} seconds"
                raise GitError(message, kind="silent") from None
            finally:
                _stop(process)
        # git grep reports a file that it cannot read, and still exits with 0 or 1.
        succeeded = (process.returncode in (0, 1) and b"error: " not in err) if may_be_none else not process.returncode
        if not succeeded:
            raise failure(arguments[0], err, offline=_OFFLINE.items() <= self.env.items())
        return out

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """For questions where git says "no" by failing."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def names(self, *arguments: str, stdin: bytes = b"", may_be_none: bool = False) -> list[str]:
        """The records of a command that was given `-z`."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, may_be_none=may_be_none)).split("\0")[:-1]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a git that is still running. It is asked first, since only then does it remove its lock files."""
    if process.poll() is not None:
        return
    _signal(process, signal.SIGTERM)
    try:
        process.wait(_SECONDS_TO_CLEAN_UP)
    except subprocess.TimeoutExpired:
        _signal(process, getattr(signal, "SIGKILL", signal.SIGTERM))


def _signal(process: "subprocess.Popen[bytes]", number: int) -> None:
    try:
        os.killpg(process.pid, number)  # reaches the transport helpers too
    except (OSError, AttributeError):  # no group of its own, or Windows
        process.send_signal(number)
