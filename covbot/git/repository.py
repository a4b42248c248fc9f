"""Questions to the user's repository. Nothing here changes its work tree, index or branches."""

import contextlib
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git.process import INSTALL_GIT, Git
from covbot.host import Host
from covbot.model.naming import COMMIT_ID

USUAL_BRANCHES = ("main", "master", "develop")
FETCH = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"
STATUS = "status", "--porcelain", "--untracked-files=no", "--ignore-submodules"  # prints nothing if all is committed
SERVERS_HEADER = re.compile(r"http\.(.+)\.extraheader")
_PROBE = "covbot.probe", "true"
_INSTALLED = r"(?:^|/)(?:site-packages|node_modules)/"
# The scripts that come with Istanbul's and SimpleCov's HTML reports.
_REPORT_SCRIPT = r"(?:^|/)(?:coverage|lcov-report)/(?:sorter|prettify|block-navigation|assets/[\d.]+/application)\.js$"


class Repository:
    def __init__(self, git: Git, git_dir: Path, index: Path, shallow_file: Path, head: str | None) -> None:
        self.git = git
        self.root = git.cwd
        self.git_dir = git_dir
        self.index = index
        self.shallow_file = shallow_file
        self.shallow = shallow_file.exists()
        self._head = head
        self._present = {head} if head else set()  # ids of commits that git has shown to be here
        self._headers: dict[str, list[str]] = {}

    @classmethod
    def open(cls, host: Host) -> "Repository":
        git = Git.quiet(host.cwd, host.git_env)
        git, (root, git_dir, index, shallow_file, *head) = _locate(git, host.trusted_folders)
        # A hook is given relative paths, which mean something else from the root.
        absolute = {"GIT_DIR": git_dir, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": str(host.cwd / index)}
        env = {name: absolute.get(name, value) for name, value in git.env.items()}
        repository = cls(
            Git(Path(root), env), Path(git_dir), host.cwd / index, host.cwd / shallow_file, head[0] if head else None
        )
        if repository.promisors:  # any command may fetch a file, with the header that the checkout stored
            repository.git = repository.git.with_config(without_redirects(repository.config))
        return repository

    def go_offline(self) -> None:
        """From now on, a file that a partial clone lacks is an error instead of a download."""
        self.git = self.git.offline()

    def commit(self, revision: str) -> str | None:
        """The id of the commit, if this repository has it. A partial clone does not fetch it."""
        if revision in self._present:
            return revision
        found = self.git.offline().answer(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        # What a ref names is whole, but a fetch that was cut short can leave a commit without its files or parents.
        if not found or (found == revision and not self._is_whole(found)):
            return None
        self._present.add(found)
        return found

    @cached_property
    def config(self) -> list[tuple[str, str]]:
        """All of git's settings here, in order. Refuses a git that would ignore those that covbot gives it."""
        found = read_config(self.git.with_config([_PROBE]))
        if _PROBE not in found:
            raise GitError(f"covbot cannot work with {self.git.text('version')}. {INSTALL_GIT}")
        return [pair for pair in found if pair != _PROBE]

    @property
    def promisors(self) -> list[str]:
        """The remotes from which a partial clone fetches the files that it lacks."""
        keys = (key for key, value in self.config if value.lower() in ("true", "yes", "on", "1"))
        named = [value for key, value in self.config if key == "extensions.partialclone"]
        return [key[7:-9] for key in keys if key.startswith("remote.") and key.endswith(".promisor")] + named

    @property
    def head(self) -> str:
        if not self._head:
            raise GitError(f"{self.root} has no commit to compare with. Make a first commit.", "no-commit")
        return self._head

    @property
    def merging(self) -> list[str]:
        """The other side of a merge that is not yet committed."""
        marker = self.git_dir / "MERGE_HEAD"
        return marker.read_text().split() if marker.exists() else []

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, since a shallow clone hides them from every other command."""
        return [line[7:] for line in self._header(commit) if line.startswith("parent ")]

    def commit_time(self, commit: str) -> int:
        return int(next(line for line in self._header(commit) if line.startswith("committer ")).split()[-2])

    def merge_base(self, base: str, *heads: str) -> str | None:
        """None if there is none, or if the history that a shallow clone lacks could hide a later one."""
        found = self.git.answer("merge-base", base, *heads)
        if found and self.shallow:
            since = self.git.text("rev-list", "--parents", base, *heads, f"^{found}").splitlines()
            if any(" " not in line and self.parents(line) for line in since):
                return None
        return found

    def branch(self) -> str | None:
        return self.git.answer("symbolic-ref", "--quiet", "--short", "HEAD")

    @cached_property
    def remotes(self) -> list[str]:
        return sorted({key[7:-4] for key, _ in self.config if key.startswith("remote.") and key.endswith(".url")})

    @property
    def usual_remote(self) -> str | None:
        return next((name for name in ("upstream", "origin") if name in self.remotes), None)

    def remote_head(self, remote: str) -> str | None:
        """The remote's default branch, as the clone remembers it."""
        prefix = f"refs/remotes/{remote}/"
        target = self.git.answer("symbolic-ref", "--quiet", f"{prefix}HEAD")
        return target.removeprefix(prefix) if target and self.commit(target) else None

    def default_branch(self) -> str | None:
        """Without asking the remote."""
        remote = self.usual_remote
        usual = (name for name, _ in self.tips(remote, USUAL_BRANCHES))
        return (self.remote_head(remote) if remote else None) or next(usual, None)

    def tips(self, remote: str | None, branches: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each of these branches that the clone has, with its commit: the remote's first, and then its own."""
        places = [f"refs/remotes/{remote}", "refs/heads"] if remote else ["refs/heads"]
        return ((name, tip) for place in places for name in branches if (tip := self.commit(f"{place}/{name}")))

    @cached_property
    def untracked(self) -> list[str]:
        """New files that are not ignored, and are part of no installed package or HTML report."""
        others = (record[2:] for record in self._records if record[0] == "?" and not record.endswith("/"))
        return [path for path in others if not (re.search(_INSTALLED, path) or re.search(_REPORT_SCRIPT, path))]

    def uncommitted_files(self) -> frozenset[str]:
        """The new files, staged or not, that HEAD lacks. One that was renamed with git is not new."""
        staged = "diff-index", "--cached", "-z", "--name-only"
        added = self.git.names(*staged, "--find-renames", "--diff-filter=A", self.head, "--")
        # After `git rm --cached` or `git mv`, a path can be untracked although HEAD has it.
        removed = self.git.names(*staged, "--no-renames", "--diff-filter=D", self.head, "--")
        return frozenset([*self.untracked, *added]).difference(removed)

    @property
    def assumed_unchanged(self) -> list[str]:
        """Files that git has been told not to look at, one by one or with `core.ignoreStat`."""
        return [record[2:] for record in self._records if record[0] == "h"]

    @cached_property
    def left_out(self) -> frozenset[str]:
        """The files that a sparse checkout has only in git."""
        return frozenset(record[2:] for record in self._records if record[0] in "Ss")

    def is_tracked(self, path: str) -> bool:
        return path in self._tracked

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """Those that git would ignore, whether or not they exist. Empty if git refuses one of the paths."""
        question = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        git = self.git.with_default_pathspecs()
        try:
            found = git.names("check-ignore", "-z", "--stdin", "--no-index", stdin=question, may_be_none=True)
        except GitError:
            return []
        return [path.removeprefix("./") for path in found]

    def files(self) -> list[str]:
        return [*self._tracked, *self.untracked]

    def is_clean(self) -> bool:
        return not self.git.run(*STATUS)

    def blobs(self, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
        """The files of a commit, in one process. Those that it lacks are left out."""
        ids = self._blob_ids(commit, set(paths))
        blobs = {}
        for path, data in zip(ids, self.git.contents(list(ids.values())), strict=True):
            if data is None:
                raise GitError(f"git does not have {path} of commit {commit[:7]}. Fetch that commit in full.")
            blobs[path] = data
        return blobs

    def download(self, commit: str, paths: Collection[str]) -> None:
        """Has a partial clone fetch these files in one request, where git would make one for each."""
        if len(paths) < 2 or not self.promisors:
            return
        ids = "".join(f"{id}\n" for id in self._blob_ids(commit, set(paths)).values())
        git = self.git.with_config([("fetch.negotiationAlgorithm", "noop")])
        with contextlib.suppress(GitError):  # reading the files says what is wrong
            if ids:
                git.run(*FETCH, "--filter=blob:none", "--stdin", "--", self.promisors[0], stdin=ids.encode())

    def relative(self, file: Path) -> str | None:
        """A file's path from the root, if it lies inside."""
        for path in Path(os.path.normpath(file)), Path(os.path.realpath(file)):
            if path.is_relative_to(self.root):
                return "/".join(path.relative_to(self.root).parts)
        return None

    @cached_property
    def _records(self) -> list[str]:
        return self.git.names("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")

    @cached_property
    def _tracked(self) -> dict[str, None]:
        return dict.fromkeys(record[2:] for record in self._records if record[0] != "?")

    def _is_whole(self, commit: str) -> bool:
        """The test that git itself makes after a fetch. A partial clone fetches the files that it lacks."""
        files = [] if self.promisors else ["--objects"]
        walk = "rev-list", "--quiet", *files, commit, "--ignore-missing", "--not", "--all"
        return self.git.offline().answer(*walk) is not None

    def _blob_ids(self, commit: str, paths: set[str]) -> dict[str, str]:
        entries = (record.split("\t", 1) for record in self.git.names("ls-tree", "-r", "-z", commit)) if paths else ()
        return {path: about.split()[2] for about, path in entries if path in paths and about.startswith("100")}

    def _header(self, commit: str) -> list[str]:
        header = self._headers.get(commit) or self.git.text("cat-file", "commit", commit).split("\n\n")[0].split("\n")
        if COMMIT_ID.fullmatch(commit):
            self._headers[commit] = header
        return header


def first_parents(git: Git, commit: str, most: int) -> list[str]:
    """The commit, and then up to `most` of its ancestors."""
    return git.text("rev-list", "--first-parent", f"--max-count={most + 1}", commit, "--").split()


def without_redirects(config: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """After a redirect, git would send one server's headers to the next. With these settings it follows none there."""
    headers = (SERVERS_HEADER.fullmatch(key) for key, _ in config)
    return sorted({(f"http.{header[1]}.followRedirects", "false") for header in headers if header})


def read_config(git: Git) -> list[tuple[str, str]]:
    records = (record.partition("\n") for record in git.names("config", "--null", "--list"))
    return [(key, value if given else "true") for key, given, value in records]  # a key without a value is true


def _locate(git: Git, trusted: Sequence[str]) -> tuple[Git, list[str]]:
    """Finds the root, git's folder, the index, the shallow file and any HEAD, with a git that may use them.

    In a container job the checkout belongs to another user, and git refuses it. It is used all the same if it lies
    in a `trusted` folder. Naming it in GIT_DIR works in every git; `safe.directory` in the environment needs 2.38.
    """

    def ask(git: Git) -> tuple[Git, list[str]]:
        places = "--show-toplevel", "--absolute-git-dir", "--git-path", "index", "--git-path", "shallow"
        answer = git.run("rev-parse", *places, "--quiet", "--verify", "HEAD^{commit}", may_be_none=True)
        return git, os.fsdecode(answer).split("\n")[:-1]

    try:
        return ask(git)
    except GitError as error:
        if "not a git repository" in str(error) or "work tree" in str(error):
            advice = "Run covbot inside a checkout; in a workflow, add actions/checkout before it."
            raise GitError(f"{git.cwd} is not in a git repository. {advice}", "no-repository") from None
        if not re.search("dubious ownership|unsafe repository", str(error)):
            raise
    here = git.cwd.resolve()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    if not any(root.is_relative_to(Path(folder).resolve()) for folder in trusted):
        advice = f"If you trust it, run: git config --global --add safe.directory {shlex.quote(str(root))}"
        raise GitError(f"git refuses {root}, because it belongs to another user. {advice}")
    return ask(git.with_env(GIT_DIR=str(root / ".git"), GIT_WORK_TREE=str(root)))
