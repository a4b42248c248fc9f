"""Questions to the user's repository. Nothing here changes its work tree, index or branches."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git.process import Git
from covbot.host import Host

USUAL_BRANCHES = ("main", "master", "develop")
_INSTALLED = re.compile(r"(?:^|/)(?:site-packages|node_modules)/")


class Repository:
    def __init__(self, git: Git, git_dir: Path, index: Path, shallow: bool) -> None:
        self.git = git
        self.root = git.cwd
        self.git_dir = git_dir
        self.index = index
        self.shallow = shallow

    @classmethod
    def open(cls, host: Host) -> "Repository":
        git = Git.quiet(host.cwd, host.env)
        if host.in_actions and (workspace := host.env.get("GITHUB_WORKSPACE")):
            # In a container job the workspace belongs to another user, and checkout's own exception has expired.
            git = git.with_config([("safe.directory", workspace)])
        questions = "--is-shallow-repository", "--show-toplevel", "--absolute-git-dir", "--git-path", "index"
        try:
            shallow, root, git_dir, index = git.text("rev-parse", *questions).split("\n")
        except GitError as error:
            if "not a git repository" in str(error) or "work tree" in str(error):
                advice = "Run covbot inside a checkout; in a workflow, add actions/checkout before it."
                raise GitError(f"{host.cwd} is not in a git repository. {advice}", "no-repository") from None
            raise
        # A hook is given relative paths, which mean something else from the root.
        absolute = {"GIT_DIR": git_dir, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": str(host.cwd / index)}
        env = {name: absolute.get(name, value) for name, value in git.env.items()}
        return cls(Git(Path(root), env), Path(git_dir), host.cwd / index, shallow == "true")

    def commit(self, revision: str) -> str | None:
        """The id of the commit, if this repository has it."""
        return self.git.answer("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    @cached_property
    def head(self) -> str:
        head = self.commit("HEAD")
        if not head:
            raise GitError(f"{self.root} has no commit to compare with. Make a first commit.", "no-commit")
        return head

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
        return self.git.text("remote").splitlines()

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
        """New files that are not ignored, and are no installed package."""
        others = (record[2:] for record in self._records if record[0] == "?" and not record.endswith("/"))
        return [path for path in others if not _INSTALLED.search(path)]

    @property
    def assumed_unchanged(self) -> list[str]:
        """Files that git has been told not to look at, one by one or with `core.ignoreStat`."""
        return [record[2:] for record in self._records if record[0] == "h"]

    def is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout has this file only in git."""
        return f"S {path}" in self._records

    def files(self) -> list[str]:
        return [*dict.fromkeys(record[2:] for record in self._records if record[0] != "?"), *self.untracked]

    def is_clean(self) -> bool:
        return not self.git.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules")

    def blobs(self, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
        """The files of a commit, in one process. Those that it lacks are left out."""
        wanted = set(paths)
        if not wanted:
            return {}
        entries = (record.split("\t", 1) for record in self.git.names("ls-tree", "-r", "-z", commit))
        ids = {path: about.split()[2] for about, path in entries if path in wanted and about.startswith("100")}
        data = self.git.run("cat-file", "--batch", stdin="".join(f"{id}\n" for id in ids.values()).encode())
        blobs, position = {}, 0
        for path in ids:
            start = data.index(b"\n", position) + 1
            size = data[position:start].split()[-1]
            if not size.isdigit():
                raise GitError(f"git does not have {path} of commit {commit[:7]}. Fetch that commit in full.")
            blobs[path] = data[start : start + int(size)]
            position = start + int(size) + 1
        return blobs

    def relative(self, file: Path) -> str | None:
        """A file's path from the root, if it lies inside."""
        for path in Path(os.path.normpath(file)), file.resolve():
            if path.is_relative_to(self.root):
                return "/".join(path.relative_to(self.root).parts)
        return None

    @cached_property
    def _records(self) -> list[str]:
        return self.git.names("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")

    def _header(self, commit: str) -> list[str]:
        return self.git.text("cat-file", "commit", commit).partition("\n\n")[0].split("\n")
