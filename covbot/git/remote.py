"""Talking to the remote: never a prompt, never a long wait, and the token only in the environment."""

import base64
import contextlib
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git.process import Git
from covbot.git.repository import Repository
from covbot.host import Host

SCRATCH_REMOTE = "covbot-remote"
FETCH = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"
_CI_SECONDS, _LAPTOP_SECONDS = 180, 8
_PASSING_FAULT = re.compile(
    r"error: (?:5\d\d|429|408)|Internal Server Error|RPC failed|Empty reply|reset by peer|early EOF|hung up"
    r"|Recv failure|Could not resolve host|Failed to connect|timed out|too slow|cannot lock ref|failed to update ref"
)
_SILENCE = re.compile(r"gave no answer|timed out|too slow")
_STALLING = ("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "30")
_DEEPENING = "--deepen=50", "--deepen=1000", "--unshallow"
_ACCESS_SETTINGS = r"^(http\.|credential\.|ssh\.|protocol\.|core\.sshcommand$)"
_REPOSITORY_VARIABLES = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"


class Remote:
    def __init__(self, repository: Repository, name: str, host: Host, patient: bool) -> None:
        self.repository = repository
        self.name = name
        self._host = host
        self._seconds = _CI_SECONDS if patient else _LAPTOP_SECONDS
        self._pauses = (0.3, 2.0) if patient else ()
        self._silence: GitError | None = None
        self._own_access: list[tuple[str, str]] | None = None

    @cached_property
    def url(self) -> str:
        url = self.repository.git.text("remote", "get-url", "--", self.name)
        is_local_path = not re.match(r"[^/]*:", url)
        return str(self.repository.root / url) if is_local_path else url

    def run(self, *arguments: str, git: Git | None = None) -> str:
        """Every command here is safe to repeat. After one has timed out, no other waits for the same silence."""
        pauses = list(self._pauses)
        while not self._silence:
            try:
                return self._online(git or self.repository.git).text(*arguments)
            except GitError as error:
                if pauses and _PASSING_FAULT.search(str(error)):
                    time.sleep(pauses.pop(0))
                elif _SILENCE.search(str(error)):
                    self._silence = error
                else:
                    raise
        raise self._silence

    def tip(self, name: str) -> str | None:
        """The commit that a branch or tag is at on the remote."""
        refs = f"refs/heads/{name}", f"refs/tags/{name}^{{}}", f"refs/tags/{name}"
        listing = self.run("ls-remote", "--heads", "--tags", "--", self.name, *refs)
        found = {ref: commit for commit, ref in (line.split("\t") for line in listing.splitlines())}
        return next((found[ref] for ref in refs if ref in found), None)

    def default_branch(self) -> str | None:
        found = re.search(
            r"^ref: refs/heads/(.+)\tHEAD$", self.run("ls-remote", "--symref", "--", self.name, "HEAD"), re.M
        )
        return found[1] if found else None

    def fetch(self, *commits: str) -> None:
        """Brings in the commits that are missing. A depth would make a full clone shallow."""
        missing = [commit for commit in dict.fromkeys(commits) if not self.repository.commit(commit)]
        if missing:
            self.run(*FETCH, *["--depth=1"] * self.repository.shallow, "--", self.name, *missing)

    def deepen_until(self, find: Callable[[], str | None]) -> str | None:
        for step in _DEEPENING:
            answer = self.repository.git.text("rev-parse", "--is-shallow-repository", "--git-path", "shallow")
            is_shallow, _, file = answer.partition("\n")
            if is_shallow == "false":
                break
            # A commit that was made in this checkout is unknown to the remote.
            shallow_ends = (self.repository.root / file).read_text().split()
            self.run(*FETCH, step, "--", self.name, *shallow_ends)
            if found := find():
                return found
        return None

    def serve_partial_clone(self) -> None:
        """In a sparse or filtered checkout, any git command may have to fetch a file."""
        git = self.repository.git
        if self._credentials and git.answer("config", "--type=bool", f"remote.{self.name}.promisor") == "true":
            self.repository.git = git.with_config([*_STALLING, *self._credentials])

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Git]:
        """An empty repository that reaches this remote as `SCRATCH_REMOTE`, with the user's means of access."""
        env = {name: value for name, value in self.repository.git.env.items() if name not in _REPOSITORY_VARIABLES}
        object_format = "sha256" if len(self.repository.head) == 64 else "sha1"
        try:
            temporary = tempfile.TemporaryDirectory(prefix="covbot-", ignore_cleanup_errors=True)
        except OSError as error:
            raise GitError(f"there is no room for a temporary folder ({error.strerror})") from None
        with temporary as folder:
            git = Git(Path(folder), env | {"GIT_DIR": folder})
            git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
            if self._own_access is None:
                self._own_access = _access_beyond(self.repository.git, git)
            own = [(f"remote.{SCRATCH_REMOTE}.url", self.url), ("core.hooksPath", folder)]
            yield git.with_config([*self._own_access, *own])

    @property
    def _credentials(self) -> list[tuple[str, str]]:
        server = self._host.env.get("GITHUB_SERVER_URL", "").rstrip("/")
        if not self._host.token or not server:
            return []
        basic = base64.b64encode(os.fsencode(f"x-access-token:{self._host.token}")).decode()
        # The empty value drops a header that actions/checkout left: GitHub refuses two.
        return [(f"http.{server}/.extraheader", value) for value in ("", f"Authorization: Basic {basic}")]

    def _online(self, git: Git) -> Git:
        return git.with_config([*_STALLING, *self._credentials])._replace(timeout=self._seconds)


def _access_beyond(own: Git, elsewhere: Git) -> list[tuple[str, str]]:
    """The settings of the repository itself, and those that `includeIf` gives to it alone."""

    def records(git: Git) -> list[str]:
        return (git.answer("config", "--null", "--get-regexp", _ACCESS_SETTINGS) or "").split("\0")[:-1]

    found = records(own)
    for shared in records(elsewhere) if found else ():
        with contextlib.suppress(ValueError):
            found.remove(shared)
    # A key without a value is true.
    return [(key, value if given else "true") for key, given, value in (record.partition("\n") for record in found)]
