"""Jenkins, Buildkite, Azure Pipelines, CircleCI and Woodpecker."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from covbot.platforms.ci.variables import VariablesPlatform, branch_run
from covbot.platforms.interface import Checkout, Run, is_set


class Jenkins(VariablesPlatform):
    """Multibranch pipelines set `CHANGE_*`, and the pull request builder plugin sets `ghprb*`."""

    repository_variable, run_variable = "GIT_URL", "BUILD_URL"

    @property
    def repository_url(self) -> str:
        """Scripted pipelines have no GIT_URL, but a pull request's page is below its repository's."""
        page = re.fullmatch(r"(.*)/pulls?/\d+", self.env.get("CHANGE_URL", ""))
        return page[1] if page else super().repository_url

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
    """No variable names a pull request's base branch, so the forge is asked."""

    repository_variable, run_variable = "CIRCLE_REPOSITORY_URL", "CIRCLE_BUILD_URL"

    @property
    def repository_url(self) -> str:
        page = re.fullmatch(r"(.*)/pull/\d+", self.env.get("CIRCLE_PULL_REQUEST", ""))
        return page[1] if page else super().repository_url

    def read_run(self) -> Run:
        branch = self.branch("CIRCLE_BRANCH")
        if pr := self.number("CIRCLE_PR_NUMBER", "CIRCLE_PULL_REQUEST"):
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
