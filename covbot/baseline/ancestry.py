"""A commit's first-parent ancestors, also where the clone is too shallow to have them."""

from collections.abc import Callable, Sequence

from covbot.git.process import Git
from covbot.git.remote import FETCH, SCRATCH_REMOTE, Remote


def local_first_parents(git: Git, commit: str, most: int) -> list[str]:
    """The commit, and then up to `most` of its ancestors."""
    return git.text("rev-list", "--first-parent", f"--max-count={most + 1}", commit, "--").split()


def first_parents(remote: Remote, commit: str, most: int, is_enough: Callable[[Sequence[str]], bool]) -> list[str]:
    """Asks the remote only if the clone's own commits are not enough. The clone stays as shallow as it is."""
    commits = local_first_parents(remote.repository.git, commit, most)
    if remote.repository.shallow and len(commits) <= most and not is_enough(commits):
        oldest = commits[-1]  # the remote lacks any newer commit that the job itself made
        with remote.scratch() as git:
            remote.run(*FETCH, "--filter=tree:0", f"--depth={most + 1}", SCRATCH_REMOTE, oldest, git=git)
            commits += local_first_parents(git, oldest, most)[1:]
    return commits[: most + 1]
