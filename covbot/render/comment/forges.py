"""What the comment says and links differently on each forge."""

from typing import Literal, NamedTuple

# `other` is a CI system of its own, such as Jenkins, that posts to GitHub or Gitea.
ForgeName = Literal["github", "gitea", "gitlab", "other"]


class Forge(NamedTuple):
    files: str  # what stands between the repository's address and a commit, in a file's address
    range_end: str  # what stands before the last line of a range, as in `#L18-L19`
    baseline_job: tuple[str, str]  # Markdown before and after the base branch's name: where snapshots come from


FORGES: dict[ForgeName, Forge] = {
    "github": Forge("blob", "-L", ("on `push` to ", ", with `contents: write`")),
    "gitea": Forge("src/commit", "-L", ("on `push` to ", ", with a token that can push")),
    "gitlab": Forge("-/blob", "-", ("in the pipeline of ", ", with a token that can push")),
    # Gitea redirects GitHub's form of address.
    "other": Forge("blob", "-L", ("in the builds of ", ", with credentials that can push")),
}
