"""All that the rest of covbot knows about where it runs.

A `Platform` is a CI system, or the laptop. It describes the `Run`, writes to the job's log, and names the `Forge`: the
server that hosts the pull request. The two are separate, so that Jenkins can post to GitHub or to Gitea.

Every command imports this module, so it imports only what a run on a laptop needs.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from covbot.errors import EventError
from covbot.host import GitConfig, Host
from covbot.model.notice import Notice
from covbot.model.outcome import Annotation, Outcome

if TYPE_CHECKING:
    from covbot.git.repository import Repository
    from covbot.model.job import Job
    from covbot.model.posting import Posting
    from covbot.platforms.forge import Forge
    from covbot.platforms.relay import Followed, Relayed

# A `relay` run follows another run, and may post for it. An `other` run was started by hand, by a schedule or the like.
# A `local` run is one that no CI system describes.
Kind = Literal["pull-request", "merge-queue", "push", "relay", "other", "local"]
Wording = Literal["github", "gitea", "gitlab", "other"]


class Checkout(NamedTuple):
    """What the CI system says about the commit that it checked out."""

    test_merge: str | None = None  # if this commit has two parents, they are the base and the pull request's head
    wrong: tuple[str, ...] = ()  # commits that a job may be given, and that are not the change to judge
    remedy: str = "Check out the commit that the run is about."


class Run(NamedTuple):
    """What this run is about. A field that the CI system does not give keeps its default."""

    kind: Kind = "local"
    head: str | None = None  # the pull request's own last commit, or the one that the merge queue tests
    base: str | None = None  # for a pull request, a commit of the base branch that may be out of date
    merge_base: str | None = None  # of the head and the base branch, if the forge can be trusted to know it
    base_branch: str | None = None
    pr: int | None = None
    queued_pr: int | None = None  # the pull request that the merge queue tests, for its labels
    branch: str | None = None  # or the tag's name
    default_branch: str | None = None
    is_tag: bool = False
    branch_build: bool = False  # this may be the only run that the branch's pull request gets
    from_fork: bool = False
    labels: tuple[str, ...] = ()  # as they were when the run was first started
    closed: bool = False  # the pull request is merged or closed
    just_closed: bool = False  # and closing it is what started this run
    deleted: bool = False  # the push deleted a branch or tag
    settings_from_base: bool = False  # the token can write even for a fork, so the branch must not choose settings
    is_rerun: bool = False
    # In a relay, the default branch's commit. Its settings decide, only packs are reports, and another job posts.
    relayed_by: str | None = None
    checkout: Checkout = Checkout()

    @property
    def commits_only(self) -> bool:
        """In CI, the files that the job's own steps wrote or changed are not the author's work."""
        return self.kind != "local"

    @property
    def is_read_only(self) -> bool:
        """Whether the forge is expected to refuse this run's writes."""
        return self.from_fork and not self.settings_from_base


class Remedies(NamedTuple):
    """What to tell the user, in the words of their CI system."""

    fetch_denied: str = "Check that git can fetch from the remote without a prompt."
    push_denied: str = "Check that git can push to the remote."
    short_history: str = "Fetch it before covbot runs, or clone with the whole history."
    not_the_pull_request: str = "Check out its head."  # may hold {pr}
    no_forge: str = "Use covbot check or --dry-run, or set GITHUB_REPOSITORY to OWNER/NAME, or GITEA_SERVER_URL."


class Platform:
    """The defaults suit a CI system that has a plain log and nothing else."""

    in_ci = True
    wording: Wording = "other"  # whose links and advice the views give
    remedies = Remedies()

    def __init__(self, host: Host) -> None:
        self.host = host
        self.env = host.env

    @cached_property
    def run(self) -> Run:
        return self.read_run()

    @cached_property
    def forge(self) -> "Forge | None":
        return self.find_forge()

    def read_run(self) -> Run:
        """Raises `EventError` if the CI system's description is damaged."""
        return Run()

    def find_forge(self) -> "Forge | None":
        """Sends no request and raises nothing."""
        return None

    def ask_about_branch(self, commit: str) -> bool:
        """Asks the forge whether a branch's build is for a pull request or its merge. If so, corrects `run`."""
        return False

    def merged_commits(self, parents: Sequence[str], commit: str) -> tuple[str | None, str] | None:
        """The base (if it is certain) and the pull request's head, if this commit object is a test merge."""
        is_test_merge = len(parents) == 2 and f"\n\nMerge {parents[1]} into " in commit  # GitHub's and Azure's subject
        return (parents[0], parents[1]) if is_test_merge else None

    # Git

    def trusted_folders(self) -> tuple[str, ...]:
        """In a container the job's checkout often belongs to another user, and git would refuse it."""
        return ()

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """Ways for git to sign in to a remote, tried in turn while it is denied. An empty one leaves it to git."""
        return self.forge.git_credentials() if self.forge else ()

    # The log, and the job's page

    @staticmethod
    def escape(text: str) -> str:
        """Changes whatever the CI system would take for a command to itself."""
        return text

    def problem(self, message: str) -> None:
        """Something went wrong that does not change the verdict."""
        self.host.log(message)

    def error(self, message: str) -> None:
        """There is no verdict."""
        self.host.log(f"covbot: {message}")

    def set_outputs(self, outcome: Outcome | None, files: Mapping[str, str] | None = None) -> None:
        """Tells the job's later steps the verdict, and which files to attach."""

    def add_summary(self, markdown: str) -> None:
        """Shows text on the job's page."""

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """Marks lines through the log, which needs no token."""

    # Packs

    def job(self) -> "Job | None":
        """What tells this job from the others of its run, if the CI system says."""
        return None

    def set_pack(self, file: Path, artifact: str) -> None:
        """Tells the job's later steps which file to attach, and under which name."""

    def collect_packs(self, repository: "Repository") -> tuple[list[Path], list[Notice]]:
        """The files or folders that hold the packs of this run's jobs. Raises if a job's pack is known to be lost."""
        return [], []

    # The relay

    def follow(self) -> "Followed | None":
        """None unless this job judges for a relay. Then `run` becomes that of the workflows that it follows."""
        return None

    def save_for_relay(self, posting: "Posting") -> None:
        """Keeps a result that this run's token could not post."""

    def collect_for_relay(self) -> "Relayed":
        raise EventError(
            "covbot relay needs a workflow_run event and GITHUB_TOKEN. covbot init --relay writes its workflow."
        )


def is_set(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").lower() not in ("", "0", "false")


def count(env: Mapping[str, str], name: str, default: int = 0) -> int:
    value = env.get(name, "")
    return int(value) if value.isdecimal() else default
