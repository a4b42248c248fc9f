"""Running git, and telling from what it printed why it failed."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from covbot.errors import GitError, GitFailure

_FIXED = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
# These would change the output, open a password dialog, or print the credentials.
_DROPPED = ("GIT_TRACE", "GIT_CURL_VERBOSE", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "SSH_ASKPASS")
# git before 2.39.4 does not know the first. There, a list that allows no real protocol stops the fetch.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "covbot-offline"}
_SECONDS_TO_CLEAN_UP = 3
INSTALL_GIT = "Install git 2.31 or newer and put it on PATH."

_URL_CREDENTIALS = r"(?<=://)[^/@\s]+@"
_PREFIXES = r"^(?:(?:fatal|error|remote):\s*)+"
_MOST_LINES, _LONGEST_LINE = 4, 300
# The first that fits. A private repository answers 404 to a token that may not read it.
_KINDS: tuple[tuple[GitFailure, str], ...] = (
    ("locked", r"\.lock': File exists|shallow file has changed"),
    (
        "denied",
        r"(?i)(?:error:|HTTP) 40[134]\b|Authentication failed|could not read (?:Username|Password)|not granted"
        r"|repository (?:'.*' )?not found|Permission to .* denied|denied \(publickey|remote: .*(?:denied|not allowed)",
    ),
    ("moved", r"returned error: 30\d|HTTP 30\d"),
    ("outdated", r"\(stale info\)|incorrect old value provided|reference already exists"),
    ("other", r"(?i)certificate"),  # asking again does not mend one
    ("missing", r"not our ref|couldn't find remote ref|unadvertised object"),
    ("timeout", r"timed out|too slow"),
    (
        "unreachable",
        r"error: (?:5\d\d|429|408)|Internal Server Error|RPC failed|Empty reply|reset by peer|early EOF|hung up"
        r"|(?:Recv|Send) failure|Could not resolve|Failed to connect|Connection (?:closed|refused|reset)"
        r"|unexpected disconnect|\b(?:TLS|SSL|HTTP/?2)\b|SSL_|gnutls_|GnuTLS|schannel"
        # GitHub gives up checking a new ref for workflow files: https://github.com/cli/cli/issues/13635
        r"|Unable to determine if workflow can be created or updated",
    ),
    ("locked", r"cannot lock ref|failed to update ref"),
)
_NOT_DOWNLOADED = r"lazy fetching disabled|from promisor remote|transport '.*' not allowed"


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

    def with_default_pathspecs(self) -> "Git":
        """A git that reads paths as it does by default, whatever the user's environment says."""
        return self.with_env(GIT_LITERAL_PATHSPECS="0", GIT_GLOB_PATHSPECS="0", GIT_NOGLOB_PATHSPECS="0")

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
        with self.started(*arguments, stdin=stdin, may_be_none=may_be_none) as output:
            return output()

    @contextlib.contextmanager
    def started(self, *arguments: str, stdin: bytes = b"", may_be_none: bool = False) -> Iterator[Callable[[], bytes]]:
        """Lets git work meanwhile. Gives what waits for its output."""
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
            raise GitError(f"Cannot run git ({error}). {INSTALL_GIT}") from None
        with process:
            try:
                yield partial(self._output, process, arguments[0], stdin, may_be_none)
            finally:
                _stop(process)

    def _output(self, process: "subprocess.Popen[bytes]", command: str, stdin: bytes, may_be_none: bool) -> bytes:
        try:
            out, err = process.communicate(stdin, self.timeout)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {command} gave no answer in {self.timeout:g} seconds", kind="silent") from None
        # git grep reports a file that it cannot read, and still exits with 0 or 1.
        succeeded = (process.returncode in (0, 1) and b"error: " not in err) if may_be_none else not process.returncode
        if not succeeded:
            raise _failure(command, err, offline=_OFFLINE.items() <= self.env.items())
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

    def contents(self, objects: Sequence[str]) -> list[bytes | None]:
        """Reads many objects in one process. None stands for one that is missing."""
        if not objects:
            return []
        data = self.run("cat-file", "--batch", stdin="".join(f"{name}\n" for name in objects).encode())
        found: list[bytes | None] = []
        position = 0
        for _ in objects:
            start = data.index(b"\n", position) + 1
            size = data[position:start].split()[-1]
            if size.isdigit():
                found.append(data[start : start + int(size)])
                position = start + int(size) + 1
            else:
                found.append(None)
                position = start
        return found


def _failure(command: str, stderr: bytes, *, offline: bool) -> GitError:
    text = re.sub(_URL_CREDENTIALS, "", stderr.decode(errors="replace"))
    if offline and re.search(_NOT_DOWNLOADED, text):
        cause = "This partial clone has not downloaded a file that is needed, and --offline forbids fetching it"
        return GitError(f"{cause}. Run once without --offline.", kind="offline")
    kind = next((kind for kind, pattern in _KINDS if re.search(pattern, text)), None)
    message = f"git {command} failed: {_reason(text)}"
    if kind == "moved":
        message += "; the token follows no redirect to another server, so give the remote its new URL"
    return GitError(message, kind=kind or "other")


def _reason(text: str) -> str:
    """The first lines that say something. Servers frame their message with empty `remote:` lines and rules."""
    lines = [line.strip() for line in text.splitlines() if re.search(r"[^\W_]", re.sub(_PREFIXES, "", line.strip()))]
    marked = [line for line in lines if line.startswith(("fatal:", "error:", "remote:", "!"))]
    telling = dict.fromkeys(line.removeprefix("fatal: ").rstrip(".")[:_LONGEST_LINE] for line in marked or lines)
    return "; ".join(list(telling)[:_MOST_LINES]) or "no reason given"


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
