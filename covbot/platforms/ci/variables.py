"""What the CI systems that describe a run in variables have in common."""

import re

from covbot.errors import EventError
from covbot.host import GitConfig
from covbot.model.commit import COMMIT_ID
from covbot.platforms.address import parse_address
from covbot.platforms.forges import find_forge
from covbot.platforms.interface import Forge, Platform, Remedies, Run

_TOKENS = "GITHUB_TOKEN, or in GITEA_TOKEN with GITEA_SERVER_URL"
# GitHub's merge queue names its branch for the target, the pull request, and the commit that it put the change on.
_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<target>.+)/pr-(?P<pr>[1-9][0-9]{0,9})-(?P<base>[0-9a-f]{40})")


class VariablesPlatform(Platform):
    """A CI system adds `read_run`, and names two variables."""

    remedies = Remedies(
        fetch_denied=f"Give the job a token that can read the repository, in {_TOKENS}.",
        push_denied=f"Give the job a token that can push to the repository, in {_TOKENS}.",
        no_forge="Set GITHUB_TOKEN or GITEA_TOKEN, and for a GitHub Enterprise Server also GITHUB_SERVER_URL.",
    )
    repository_variable: str  # holds the repository's address
    run_variable: str  # holds the address of the run's page

    @property
    def repository_url(self) -> str:
        return self.env.get(self.repository_variable, "")

    @property
    def run_url(self) -> str:
        return self.env.get(self.run_variable, "")

    def find_forge(self) -> Forge | None:
        run_url = self.run_url if re.fullmatch(r"https?://\S+", self.run_url) else None
        return find_forge(self.host, parse_address(self.repository_url), run_url)

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """A token that was meant only for posting must not cost the job its own means of access."""
        return (*super().git_credentials(), ())

    def text(self, *names: str) -> str | None:
        """The first of these variables that is set."""
        return next((value for name in names if (value := self.env.get(name, "").strip())), None)

    def branch(self, *names: str) -> str | None:
        return (self.text(*names) or "").removeprefix("refs/heads/") or None

    def commit(self, name: str) -> str | None:
        """None for anything but a full id. Buildkite, for one, says `HEAD` in a build that was started by hand."""
        value = self.text(name) or ""
        return value if COMMIT_ID.fullmatch(value) else None

    def labels(self, name: str) -> tuple[str, ...]:
        return tuple(label.strip() for label in self.env.get(name, "").split(",") if label.strip())

    def number(self, *names: str) -> int | None:
        """A pull request's number, alone or at the end of its address."""
        for name in names:
            value = self.text(name)
            if value and value != "false":
                if found := re.fullmatch(r"(?:.*/)?([1-9][0-9]{0,9})/?", value):
                    return int(found[1])
                raise EventError(f"{name} is {value[:100]!r}, which is no pull request's number. Correct or unset it.")
        return None


def branch_run(
    branch: str | None, tag: str | None, default_branch: str | None, *, commit: str | None = None, is_push: bool = True
) -> Run:
    """A run that is not for a pull request."""
    if not tag and (queued := _QUEUE_BRANCH.fullmatch(branch or "")):
        return Run(
            "merge-queue", head=commit, base=queued["base"], base_branch=queued["target"], queued_pr=int(queued["pr"])
        )
    kind = Run("push" if is_push else "other")
    return kind._replace(branch=tag or branch, default_branch=default_branch, is_tag=bool(tag), branch_build=not tag)
