"""Talking to the remote: never a prompt, never a long wait, and the token only in the environment."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git import shallow
from covbot.git.process import Git
from covbot.git.repository import FETCH as FETCH
from covbot.git.repository import Repository, read_config
from covbot.host import Host

SCRATCH_REMOTE = "covbot-remote"
_CI_SECONDS, _LAPTOP_SECONDS = 180, 8
_STALLING = ("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "30")
_DEEPENING = "--deepen=50", "--deepen=1000", "--unshallow"
_ACCESS_SETTINGS = "http.", "credential.", "ssh.", "protocol.", "core.sshcommand"
_REPOSITORY_VARIABLES = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"


class Remote:
    def __init__(self, repository: Repository, name: str, host: Host, patient: bool) -> None:
        self.repository = repository
        self.name = name
        self._host = host
        self._credentials = host.git_credentials or ((),)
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
                return self._signed_in(git or self.repository.git, arguments)
            except GitError as error:
                if pauses and error.kind in ("unreachable", "locked", "timeout"):
                    self._host.sleep(pauses.pop(0))
                elif error.kind in ("timeout", "silent"):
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
        """Brings in the commits that are missing: with their history in a full clone, and alone in a shallow one."""
        with shallow.one_at_a_time(self.repository):
            missing = [commit for commit in dict.fromkeys(commits) if not self.repository.commit(commit)]
            if missing and shallow.ends(self.repository):
                self._fetch_to_depth("--depth=1", missing)
            elif missing:
                self.run(*FETCH, "--", self.name, *missing)

    def deepen_until(self, find: Callable[[], str | None]) -> str | None:
        """Fetches more and more history, until `find` has an answer or there is no more."""
        for depth in _DEEPENING:
            with shallow.one_at_a_time(self.repository):
                # Asking for HEAD would fail if the job made that commit, since the remote does not know it.
                if ends := shallow.ends(self.repository):
                    self._fetch_to_depth(depth, ends)
                if (found := find()) or not ends:
                    return found
        return None

    def serve_partial_clone(self) -> None:
        """In a sparse or filtered checkout, any git command may have to fetch a file."""
        if self.name in self.repository.promisors:
            self.repository.git = self.repository.git.with_config([*_STALLING, *self._credentials[0]])

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Git]:
        """An empty repository that reaches this remote as `SCRATCH_REMOTE`, with the user's means of access."""
        import tempfile

        env = {name: value for name, value in self.repository.git.env.items() if name not in _REPOSITORY_VARIABLES}
        try:
            temporary = tempfile.TemporaryDirectory(prefix="covbot-", ignore_cleanup_errors=True)
        except OSError as error:
            raise GitError(f"there is no room for a temporary folder ({error.strerror})") from None
        with temporary as folder:
            git = Git(Path(folder), env | {"GIT_DIR": folder})
            _create_bare(Path(folder), is_sha256=len(self.repository.head) == 64)
            if self._own_access is None:
                self._own_access = _access_beyond(self.repository, git)
            own = [(f"remote.{SCRATCH_REMOTE}.url", self.url), ("core.hooksPath", folder)]
            yield git.with_config([*self._own_access, *own])

    def _fetch_to_depth(self, depth: str, commits: Sequence[str]) -> None:
        with shallow.keeping_history(self.repository):
            self.run(*FETCH, depth, "--", self.name, *commits)

    def _signed_in(self, git: Git, arguments: Sequence[str]) -> str:
        """Tries each way to sign in. If all are denied, the first denial is the one to act on."""
        denials = []
        for credentials in self._credentials:
            try:
                return git.with_config([*_STALLING, *credentials])._replace(timeout=self._seconds).text(*arguments)
            except GitError as error:
                if error.kind != "denied":
                    raise
                denials.append(error)
        raise denials[0]


def _create_bare(folder: Path, *, is_sha256: bool) -> None:
    """The least that git takes for a repository (see gitrepository-layout). It saves running `git init`."""
    for name in "objects", "refs":
        (folder / name).mkdir()
    (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    version = b"1\n[extensions]\nobjectFormat = sha256" if is_sha256 else b"0"
    (folder / "config").write_bytes(b"[core]\nbare = true\nrepositoryFormatVersion = %b\n" % version)


def _access_beyond(repository: Repository, elsewhere: Git) -> list[tuple[str, str]]:
    """The access settings that `elsewhere` lacks: the repository's own, and those that `includeIf` gives it alone."""
    found = [(key, value) for key, value in repository.config if key.startswith(_ACCESS_SETTINGS)]
    for shared in read_config(elsewhere) if found else ():
        with contextlib.suppress(ValueError):
            found.remove(shared)
    return found
