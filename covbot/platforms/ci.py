"""CI systems that describe a run in variables: Jenkins, Buildkite, Azure Pipelines, CircleCI and Woodpecker."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from covbot.errors import EventError
from covbot.host import GitConfig
from covbot.model.job import Job
from covbot.model.naming import COMMIT_ID
from covbot.platforms.api import ApiError
from covbot.platforms.detect_forge import find_forge, parse_address, remote_url
from covbot.platforms.forge import Forge
from covbot.platforms.github.event import queue_run
from covbot.platforms.interface import Checkout, Kind, Platform, Remedies, Run, count, is_set

_TOKENS = "GITHUB_TOKEN, or in GITEA_TOKEN with GITEA_SERVER_URL"


class VariablesPlatform(Platform):
    """A CI system adds `read_run`, and names its variables."""

    remedies = Remedies(
        fetch_denied=f"Give the job a token that can read the repository, in {_TOKENS}.",
        push_denied=f"Give the job a token that can push to the repository, in {_TOKENS}.",
        no_forge="Name the server in GITHUB_SERVER_URL or GITEA_SERVER_URL, unless the repository is on github.com.",
    )
    repository_variable: str  # holds the repository's address
    pull_variable = ""  # holds that of the pull request's page, which is below the repository's
    run_variable: str  # holds the address of the run's page
    names_pull_requests = True  # a build that has no pull request's number is not for one

    @property
    def repository_url(self) -> str:
        page = re.fullmatch(r"(.*)/pulls?/\d+", self.env.get(self.pull_variable, ""))
        return page[1] if page else self.env.get(self.repository_variable, "")

    @property
    def run_url(self) -> str:
        return self.env.get(self.run_variable, "")

    def find_forge(self) -> Forge | None:
        run_url = self.run_url if re.fullmatch(r"https?://\S+", self.run_url) else None
        return find_forge(self.host, parse_address(self.repository_url), run_url)

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """A token that was meant only for posting must not cost the job its own means of access."""
        return (*super().git_credentials(), ())

    def ask_about_branch(self, commit: str) -> bool:
        forge, branch = self.forge, self.run.branch
        if not forge or not forge.token or not branch:
            return False
        try:
            pulls = forge.identified.pull_requests_with(commit)
        except ApiError as error:
            self.host.log(f"Could not ask for the pull request of {commit[:7]} ({error}).")
            return False
        for pull in pulls:
            if pull.is_open and pull.head == commit and pull.branch == branch and not self.names_pull_requests:
                self.run = Run("pull-request", commit, base_branch=pull.base_branch, pr=pull.number, branch=branch)
                return True
        # What a pull request brought into a branch such as `release` was judged there.
        if self.run.kind == "push" and any(pull.merged_as == commit and pull.base_branch == branch for pull in pulls):
            self.run = self.run._replace(branch_build=False)
            return True
        return False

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

    def shard(self, index: str, total: str) -> tuple[int, int] | None:
        """From the variables of a parallel job whose index starts at 0."""
        shards = count(self.env, total)
        return (count(self.env, index) + 1, shards) if shards > 1 else None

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
    if not tag and (queued := queue_run(branch or "", commit)):
        return queued
    kind: Kind = "push" if is_push else "other"
    return Run(kind, branch=tag or branch, default_branch=default_branch, is_tag=bool(tag), branch_build=not tag)


class Jenkins(VariablesPlatform):
    """Multibranch pipelines set `CHANGE_*`, and the pull request builder plugin sets `ghprb*`."""

    repository_variable, run_variable = "GIT_URL", "BUILD_URL"
    pull_variable = "CHANGE_URL"  # scripted pipelines have no GIT_URL

    def read_run(self) -> Run:
        if pr := self.number("CHANGE_ID", "ghprbPullId"):
            return Run(
                "pull-request",
                head=self.commit("ghprbActualCommit"),  # GIT_COMMIT may be a merge that only this job has
                base_branch=self.branch("CHANGE_TARGET", "ghprbTargetBranch"),
                pr=pr,
                branch=self.branch("CHANGE_BRANCH", "ghprbSourceBranch"),
            )
        if base_branch := self._branch_under_review():
            return Run("pull-request", base_branch=base_branch, pr=self.number("gitlabMergeRequestIid"))
        tracked = re.sub(r"^(?:refs/remotes/)?origin/", "", self.branch("GIT_BRANCH") or "")
        branch = self.branch("BRANCH_NAME") or tracked or None
        default = branch if is_set(self.env, "BRANCH_IS_PRIMARY") else None
        return branch_run(branch, self.text("TAG_NAME"), default, commit=self.commit("GIT_COMMIT"))

    def job(self) -> Job:
        """A workspace can keep the packs of earlier builds, which this build's then replace."""
        attempt = count(self.env, "BUILD_NUMBER", 1)
        return Job(self.env.get("JOB_NAME", ""), self.env.get("STAGE_NAME", ""), attempt=attempt)

    def _branch_under_review(self) -> str | None:
        """The target of a change from the GitLab or the Gerrit plugin. GIT_BRANCH may name that target as well."""
        if self.text("gitlabMergeRequestIid") and self.text("gitlabMergeRequestState") != "merged":
            return self.branch("gitlabTargetBranch")
        if self.text("GERRIT_CHANGE_NUMBER") and self.text("GERRIT_EVENT_TYPE") != "change-merged":
            return self.branch("GERRIT_BRANCH")
        return None

    def merged_commits(self, parents: Sequence[str], commit: str) -> tuple[str | None, str] | None:
        """Jenkins merges the other way round from GitHub: the target into the pull request's head."""
        if len(parents) == 2 and f"\n\nMerge commit '{parents[1]}' into HEAD" in commit:
            return None, parents[0]
        return super().merged_commits(parents, commit)


class Buildkite(VariablesPlatform):
    repository_variable, run_variable = "BUILDKITE_REPO", "BUILDKITE_BUILD_URL"

    def job(self) -> Job:
        return Job(
            name=self.text("BUILDKITE_STEP_KEY", "BUILDKITE_STEP_ID") or "",
            attempt=count(self.env, "BUILDKITE_RETRY_COUNT") + 1,
            shard=self.shard("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT"),
        )

    def read_run(self) -> Run:
        branch = self.branch("BUILDKITE_BRANCH")
        if pr := self.number("BUILDKITE_PULL_REQUEST"):
            return Run(
                "pull-request",
                head=self.commit("BUILDKITE_COMMIT"),
                base_branch=self.branch("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
                pr=pr,
                branch=branch,
                labels=self.labels("BUILDKITE_PULL_REQUEST_LABELS"),
                is_rerun=self.job().attempt > 1 or is_set(self.env, "BUILDKITE_REBUILT_FROM_BUILD_ID"),
            )
        default = self.branch("BUILDKITE_PIPELINE_DEFAULT_BRANCH")
        commit, is_push = self.commit("BUILDKITE_COMMIT"), self.text("BUILDKITE_SOURCE") != "schedule"
        return branch_run(branch, self.text("BUILDKITE_TAG"), default, commit=commit, is_push=is_push)


class AzurePipelines(VariablesPlatform):
    repository_variable = "BUILD_REPOSITORY_URI"

    @property
    def run_url(self) -> str:
        server, project, build = map(self.text, ("SYSTEM_COLLECTIONURI", "SYSTEM_TEAMPROJECT", "BUILD_BUILDID"))
        if not (server and project and build):
            return ""
        return f"{server.rstrip('/')}/{quote(project)}/_build/results?buildId={quote(build)}"

    def job(self) -> Job:
        """A "phase" is what the pipeline calls a job, and a "job" is one leg of it."""
        stage, job, leg = (self.env.get(f"SYSTEM_{part}NAME", "") for part in ("STAGE", "PHASE", "JOB"))
        return Job(stage, job, leg, count(self.env, "SYSTEM_JOBATTEMPT", 1))

    def read_run(self) -> Run:
        # For a repository on GitHub, the id is GitHub's internal one.
        if pr := self.number("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER", "SYSTEM_PULLREQUEST_PULLREQUESTID"):
            return Run(
                "pull-request",
                head=self.commit("SYSTEM_PULLREQUEST_SOURCECOMMITID"),
                base_branch=self.branch("SYSTEM_PULLREQUEST_TARGETBRANCH"),
                pr=pr,
                branch=self.branch("SYSTEM_PULLREQUEST_SOURCEBRANCH"),
                checkout=Checkout(test_merge=self.commit("BUILD_SOURCEVERSION")),
            )
        ref = self.branch("BUILD_SOURCEBRANCH")  # BUILD_SOURCEBRANCHNAME has only the last part of `release/1.0`
        tag = ref.removeprefix("refs/tags/") if ref and ref.startswith("refs/tags/") else None
        commit, is_push = self.commit("BUILD_SOURCEVERSION"), self.text("BUILD_REASON") != "Schedule"
        return branch_run(ref, tag, None, commit=commit, is_push=is_push)

    @staticmethod
    def escape(text: str) -> str:
        """The agent obeys these anywhere in a line."""
        return re.sub(r"##(?=(?:vso)?\[)", "## ", text, flags=re.IGNORECASE)


class CircleCi(VariablesPlatform):
    """No variable names a pull request's base branch, so the forge is asked.

    A project of its GitHub App may lack the pull request and the repository too: https://circleci.com/docs/variables
    """

    repository_variable, run_variable = "CIRCLE_REPOSITORY_URL", "CIRCLE_BUILD_URL"
    pull_variable = "CIRCLE_PULL_REQUEST"
    names_pull_requests = False

    @property
    def repository_url(self) -> str:
        return super().repository_url or remote_url(self.host)

    def job(self) -> Job:
        shard = self.shard("CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL")
        return Job(name=self.env.get("CIRCLE_JOB", ""), attempt=count(self.env, "CIRCLE_BUILD_NUM", 1), shard=shard)

    def read_run(self) -> Run:
        branch = self.branch("CIRCLE_BRANCH")
        pr = self.number("CIRCLE_PR_NUMBER", "CIRCLE_PULL_REQUEST")
        if of_fork := re.fullmatch(r"pull/([1-9][0-9]{0,9})(?:/head)?", branch or ""):
            pr = pr or int(of_fork[1])
        if pr:
            return Run("pull-request", head=self.commit("CIRCLE_SHA1"), pr=pr, branch=branch)
        return branch_run(branch, self.text("CIRCLE_TAG"), None, commit=self.commit("CIRCLE_SHA1"))


class Woodpecker(VariablesPlatform):
    repository_variable, run_variable = "CI_REPO_URL", "CI_PIPELINE_URL"

    def read_run(self) -> Run:
        event = self.text("CI_PIPELINE_EVENT") or "push"
        if pr := self.number("CI_COMMIT_PULL_REQUEST"):
            return Run(
                "pull-request",
                head=self.commit("CI_COMMIT_SHA"),
                base_branch=self.branch("CI_COMMIT_TARGET_BRANCH"),
                pr=pr,
                branch=self.branch("CI_COMMIT_SOURCE_BRANCH"),
                labels=self.labels("CI_COMMIT_PULL_REQUEST_LABELS"),
                closed=event == "pull_request_closed",
            )
        branch, default = self.branch("CI_COMMIT_BRANCH"), self.branch("CI_REPO_DEFAULT_BRANCH")
        commit, is_push = self.commit("CI_COMMIT_SHA"), event in ("push", "tag")
        return branch_run(branch, self.text("CI_COMMIT_TAG"), default, commit=commit, is_push=is_push)
