"""GitLab CI, in branch, detached, merged-results and merge train pipelines."""

from covbot.host import GitConfig
from covbot.platforms.ci.variables import VariablesPlatform, branch_run
from covbot.platforms.gitlab.forge import GitLab
from covbot.platforms.interface import Checkout, Forge, Remedies, Run, basic_auth, is_set


class GitLabCi(VariablesPlatform):
    wording = "gitlab"
    remedies = Remedies(
        fetch_denied="Check that the job's token may read this project.",
        push_denied='Turn on "Allow Git push requests to the repository" under the project\'s job token permissions, '
        "or set GITLAB_TOKEN to a token with the write_repository scope.",
        short_history="Set GIT_DEPTH to 0.",
        no_forge="CI_SERVER_URL and CI_PROJECT_ID are not set. The job's exit code is the gate.",
    )
    run_variable = "CI_JOB_URL"

    def find_forge(self) -> Forge | None:
        """A fork's pipeline runs in the fork, while the merge request belongs to the project that it goes into."""
        server = self.env.get("CI_SERVER_URL", "").rstrip("/") or self.env.get("CI_API_V4_URL", "").removesuffix(
            "/api/v4"
        )
        project_id = self.text("CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID")
        path = self.text("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH") or project_id
        return GitLab(self.host, server, path, project_id) if server and path else None

    def read_run(self) -> Run:
        default = self.branch("CI_DEFAULT_BRANCH")
        if number := self.number("CI_MERGE_REQUEST_IID"):
            return self._merge_request(number)._replace(default_branch=default)
        is_push = self.text("CI_PIPELINE_SOURCE") != "schedule"
        branch = self.branch("CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME")
        run = branch_run(branch, self.text("CI_COMMIT_TAG"), default, is_push=is_push)
        # What reaches a protected branch was judged in its merge request.
        return run._replace(branch_build=False) if is_push and is_set(self.env, "CI_COMMIT_REF_PROTECTED") else run

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """The job's token can always fetch, and can push only where the project allows it."""
        server = self.env.get("CI_SERVER_URL", "").rstrip("/")
        users = ("gitlab-ci-token", "CI_JOB_TOKEN"), ("oauth2", "GITLAB_TOKEN")
        headers = (basic_auth(server, user, self.text(variable) or "") for user, variable in users)
        return (*filter(None, headers), ())

    def _merge_request(self, number: int) -> Run:
        tested, event = self.commit("CI_COMMIT_SHA"), self.text("CI_MERGE_REQUEST_EVENT_TYPE")
        run = Run(
            "pull-request",
            head=tested,
            base_branch=self.branch("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
            pr=number,
            branch=self.branch("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
            from_fork=self.text("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID")
            != self.text("CI_MERGE_REQUEST_PROJECT_ID"),
            labels=self.labels("CI_MERGE_REQUEST_LABELS"),
        )
        if event not in ("merged_result", "merge_train"):
            return run._replace(merge_base=self.commit("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
        # In a train this is the car ahead, on which the request was merged, squashed or rebased.
        run = run._replace(base=self.commit("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), checkout=Checkout(tested))
        if event == "merge_train":
            return run._replace(kind="merge-queue")
        return run._replace(head=self.commit("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"))
