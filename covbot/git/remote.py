"""Talking to the remote: never a prompt, never a long wait, and the token only in the environment.

Whatever could harm the clone runs in a scratch repository, so that covbot can be killed at any moment.
"""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git.process import Git
from covbot.git.repository import FETCH as FETCH
from covbot.git.repository import SERVERS_HEADER, Repository, first_parents, read_config, without_redirects
from covbot.host import GitConfig, Host

SCRATCH_REMOTE = "covbot-remote"
_CI_SECONDS, _LAPTOP_SECONDS = 180, 8
_STALLING = ("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "30")
_DEEPENING = "--deepen=50", "--deepen=1000", "--unshallow"
_ACCESS_SETTINGS = "http.", "credential.", "ssh.", "protocol.", "core.sshcommand"
_REMOTES_ACCESS = "proxy", "proxyauthmethod", "uploadpack", "receivepack"
_REPOSITORY_VARIABLES = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"
_BASIC = "Authorization: Basic "
# https://git-scm.com/docs/gitcredentials#_custom_helpers
_HELPER = """!answer() { printf 'username=%s\\npassword=%s\\n' "$COVBOT_USER" "$COVBOT_PASSWORD"; }; answer"""
# A scratch repository that borrows the clone's objects has none of its reflogs, and would take them for garbage.
_NO_UPKEEP = ("gc.auto", "0"), ("maintenance.auto", "false"), ("fetch.writeCommitGraph", "false")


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
        return self._urls()[0]

    @cached_property
    def push_url(self) -> str:
        """Where `git push` goes. Of several places, the one that is also fetched from."""
        urls = self._urls("--push", "--all")
        return self.url if self.url in urls else urls[0]

    def run(self, *arguments: str, git: Git | None = None, stdin: bytes = b"") -> str:
        """Every command here is safe to repeat. After one has timed out, no other waits for the same silence."""
        pauses = list(self._pauses)
        while not self._silence:
            try:
                return self._signed_in(git or self.repository.git, arguments, stdin)
            except GitError as error:
                if pauses and error.kind in ("unreachable", "locked", "timeout"):
                    self._host.sleep(pauses.pop(0))
                elif error.kind in ("timeout", "silent"):
                    self._silence = error
                else:
                    raise
        raise self._silence

    def push(self, git: Git, ref_changes: Iterable[tuple[str, str, str]]) -> None:
        """Moves each ref from an old id to a new one, out of a scratch repository. An empty id is no ref.

        The error is of the kind `outdated` if a ref is no longer at its old id.
        """
        leases, refspecs = [], []
        for ref, old, new in ref_changes:
            leases.append(f"--force-with-lease={ref}:{old}")
            refspecs.append(f"{new}:{ref}")
        git = git.with_config([(f"remote.{SCRATCH_REMOTE}.pushurl", self.push_url)])
        self.run("push", "--quiet", "--no-signed", "--no-follow-tags", *leases, SCRATCH_REMOTE, *refspecs, git=git)

    def tip(self, name: str) -> str | None:
        """The commit that a branch or tag is at on the remote."""
        refs = f"refs/heads/{name}", f"refs/tags/{name}^{{}}", f"refs/tags/{name}"
        found = self._refs("--heads", "--tags", "--", self.name, *refs)
        return next((found[ref] for ref in refs if ref in found), None)

    def branches(self) -> dict[str, str]:
        """Every branch on the remote, with its commit."""
        found = self._refs("--heads", "--", self.name)
        return {ref.removeprefix("refs/heads/"): commit for ref, commit in found.items()}

    def head(self) -> tuple[str | None, str | None]:
        """The default branch and its commit."""
        listing = self.run("ls-remote", "--symref", "--", self.name, "HEAD")
        name = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.M)
        commit = re.search(r"^([0-9a-f]+)\tHEAD$", listing, re.M)
        return name[1] if name else None, commit[1] if commit else None

    def default_branch(self) -> str | None:
        return self.head()[0]

    def first_parents(self, commit: str, most: int, is_enough: Callable[[Sequence[str]], bool]) -> list[str]:
        """The commit, and then up to `most` of its ancestors.

        The remote is asked only if the clone's own commits are not enough. The clone stays as shallow as it is.
        """
        commits = first_parents(self.repository.git, commit, most)
        if self.repository.shallow and len(commits) <= most and not is_enough(commits):
            oldest = commits[-1]  # the remote lacks any newer commit that the job itself made
            with self.scratch() as git:
                self.run(*FETCH, "--filter=tree:0", f"--depth={most + 1}", SCRATCH_REMOTE, oldest, git=git)
                commits += first_parents(git, oldest, most)[1:]
        return commits[: most + 1]

    def fetch(self, *commits: str) -> None:
        """Brings in the commits that are missing: with their history in a full clone, and alone in a shallow one."""
        with _one_at_a_time(self.repository):
            missing = [commit for commit in dict.fromkeys(commits) if not self.repository.commit(commit)]
            if missing and _ends(self.repository.shallow_file):
                self._fetch_to_depth("--depth=1", missing)
            elif missing:
                self.run(*FETCH, "--", self.name, *missing)

    def deepen_until(self, find: Callable[[], str | None]) -> str | None:
        """Fetches more and more history, until `find` has an answer or there is no more."""
        for depth in _DEEPENING:
            with _one_at_a_time(self.repository):
                # Asking for HEAD would fail if the job made that commit, since the remote does not know it.
                if ends := _ends(self.repository.shallow_file):
                    self._fetch_to_depth(depth, sorted(ends))
                if (found := find()) or not ends:
                    return found
        return None

    def serve_partial_clone(self) -> None:
        """In a sparse or filtered checkout, any git command may have to fetch a file."""
        if self.name in self.repository.promisors:
            self.repository.git = self._with_headers(self.repository.git, self._credentials[0])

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
            own = [(f"remote.{SCRATCH_REMOTE}.url", self.url), ("core.hooksPath", folder), *_NO_UPKEEP]
            config = dict(self.repository.config)
            for setting in _REMOTES_ACCESS:
                if value := config.get(f"remote.{self.name}.{setting}"):
                    own.append((f"remote.{SCRATCH_REMOTE}.{setting}", value))
            yield git.with_config([*self._own_access, *own])

    def _urls(self, *options: str) -> list[str]:
        urls = self.repository.git.text("remote", "get-url", *options, "--", self.name).split("\n")
        return [url if re.match(r"[^/]*:", url) else str(self.repository.root / url) for url in urls]

    def _refs(self, *arguments: str) -> dict[str, str]:
        rows = (line.split("\t") for line in self.run("ls-remote", *arguments).split("\n") if line)
        return {ref: commit for commit, ref in rows}

    def _fetch_to_depth(self, depth: str, commits: Sequence[str]) -> None:
        """Adds objects to a shallow clone, and then moves the ends of its history in one step.

        git marks where such a fetch stops as an end of history, even if the clone has the commits below: fetching 50
        commits of another branch would cut a clone of depth 200 to about 50. So git gets a copy of the ends to change.
        """
        repository = self.repository
        before = _ends(repository.shallow_file)
        with self.scratch() as scratch:
            (scratch.cwd / "shallow").write_bytes(_listed(before))
            self.run(*FETCH, depth, SCRATCH_REMOTE, *commits, git=self._as_the_clone(scratch))
            after = _ends(scratch.cwd / "shallow")
        visible = set(repository.git.text("rev-list", "--ignore-missing", "--all", "--reflog").split())
        needed = {commit for commit in after - before if not visible.issuperset(repository.parents(commit))}
        _move_ends(repository.shallow_file, added=needed, removed=before - after)

    def _as_the_clone(self, scratch: Git) -> Git:
        """Lends a scratch repository the clone's objects, its refs to tell the remote what it has, and its filter."""
        repository = self.repository
        refs = repository.git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
        (scratch.cwd / "packed-refs").write_bytes(refs + f"{repository.head} refs/checked-out\n".encode())
        own = dict(repository.config)
        settings = {
            "core.sharedRepository": own.get("core.sharedrepository"),
            f"remote.{SCRATCH_REMOTE}.promisor": "true" if repository.promisors else None,
            f"remote.{SCRATCH_REMOTE}.partialCloneFilter": own.get(f"remote.{self.name}.partialclonefilter"),
        }
        objects = repository.root / repository.git.text("rev-parse", "--git-path", "objects")
        git = scratch.with_env(GIT_OBJECT_DIRECTORY=str(objects))
        return git.with_config([(key, value) for key, value in settings.items() if value])

    def _signed_in(self, git: Git, arguments: Sequence[str], stdin: bytes) -> str:
        """Tries each way to sign in. If all are turned away, the first refusal is the one to act on."""
        git = git._replace(timeout=self._seconds)
        refusals: list[GitError] = []

        def ways() -> Iterator[Git]:
            for credentials in self._credentials:
                with_headers = self._with_headers(git, credentials)
                yield with_headers
                if refusals[-1].kind == "moved" and (with_password := _when_asked(with_headers, credentials)):
                    yield with_password

        for way in ways():
            try:
                return way.text(*arguments, stdin=stdin)
            except GitError as error:
                if error.kind not in ("denied", "moved"):
                    raise
                refusals.append(error)
        raise refusals[0]

    def _with_headers(self, git: Git, credentials: GitConfig) -> Git:
        return git.with_config([*_STALLING, *credentials, *without_redirects([*self.repository.config, *credentials])])


def _when_asked(git: Git, credentials: GitConfig) -> Git | None:
    """The same sign-in as a password, which git gives only to that server, and only when it asks for one.

    That costs a request, but git can safely follow a redirect, as from a renamed repository.
    """
    import base64

    for key, value in credentials:
        if (header := SERVERS_HEADER.fullmatch(key)) and value.startswith(_BASIC):
            server = header[1]
            user, _, password = os.fsdecode(base64.b64decode(value.removeprefix(_BASIC))).partition(":")
            # An empty value drops the earlier ones: other headers, and helpers that would store the password.
            helper = (f"credential.{server}.helper", ""), (f"credential.{server}.helper", _HELPER)
            settings = [(key, ""), (f"http.{server}.followRedirects", "initial"), *helper]
            return git.with_config(settings).with_env(COVBOT_USER=user, COVBOT_PASSWORD=password)
    return None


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


@contextlib.contextmanager
def _one_at_a_time(repository: Repository) -> Iterator[None]:
    """Waits for other covbot runs in this clone. The lock is on the folder itself, so no file can be left behind."""
    with contextlib.ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                folder = os.open(repository.shallow_file.parent, os.O_RDONLY)
                held.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def _ends(shallow_file: Path) -> set[str]:
    """The commits whose parents git hides. There are none in a full clone."""
    try:
        return set(shallow_file.read_text().split())
    except FileNotFoundError:
        return set()


def _listed(commits: Iterable[str]) -> bytes:
    return "".join(f"{commit}\n" for commit in sorted(commits)).encode()


def _move_ends(shallow_file: Path, *, added: set[str], removed: set[str]) -> None:
    """Follows git's own protocol: write `shallow.lock`, then rename it."""
    if not added and not removed:
        return
    lock = Path(f"{shallow_file}.lock")
    try:
        stream = lock.open("xb")
    except FileExistsError:
        raise GitError(f"another git holds {lock}; if none is running, delete that file", kind="locked") from None
    try:
        with stream:
            ends = (_ends(shallow_file) | added) - removed
            stream.write(_listed(ends))
        if ends:
            lock.replace(shallow_file)
            return
        shallow_file.unlink()
    except BaseException:
        lock.unlink(missing_ok=True)
        raise
    lock.unlink()
