"""GitLab CI, in branch, detached, merged-results and merge train pipelines, and the note on a merge request.

The job's exit code is the gate. A commit status that matches no pipeline starts a new one, which can hide a failed one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import quote

from covbot.host import GitConfig, Host
from covbot.model.job import Job
from covbot.model.posting import PullRequest
from covbot.platforms.api import RestApi
from covbot.platforms.ci import VariablesPlatform, branch_run
from covbot.platforms.comment import Comment, Thread
from covbot.platforms.forge import Delivery, Forge, basic_auth
from covbot.platforms.interface import Checkout, Remedies, Run, count, is_set


class GitLabCi(VariablesPlatform):
    wording = "gitlab"
    remedies = Remedies(
        fetch_denied="Check that the job's token may read this project.",
        push_denied='Turn on "Allow Git push requests to the repository" under the project\'s job token permissions, '
        "or set GITLAB_TOKEN to a token with the write_repository scope.",
        short_history="Set GIT_DEPTH to 0.",
        no_forge="CI_SERVER_URL and CI_PROJECT_ID are not set. The job's exit code is the gate.",
    )

    def find_forge(self) -> Forge | None:
        """A fork's pipeline runs in the fork, while the merge request belongs to the project that it goes into."""
        of_api = self.env.get("CI_API_V4_URL", "").removesuffix("/api/v4")
        server = self.env.get("CI_SERVER_URL", "").rstrip("/") or of_api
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

    def job(self) -> Job:
        """`parallel: 3` names its jobs "test 1/3". `parallel: matrix` sets the same variables, and makes no shards."""
        index, total = count(self.env, "CI_NODE_INDEX"), count(self.env, "CI_NODE_TOTAL")
        name, suffix = self.env.get("CI_JOB_NAME", ""), f" {index}/{total}"
        shard = (index, total) if name.endswith(suffix) else None
        return Job(name=name.removesuffix(suffix), attempt=count(self.env, "CI_JOB_ID", 1), shard=shard)

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """The job's token can always fetch, and can push only where the project allows it."""
        server = self.env.get("CI_SERVER_URL", "").rstrip("/")
        as_job = basic_auth(server, "gitlab-ci-token", self.text("CI_JOB_TOKEN") or "")
        as_account = basic_auth(server, "oauth2", self.text("GITLAB_TOKEN") or "")
        return (*as_job, *as_account, ())

    def _merge_request(self, number: int) -> Run:
        tested, event = self.commit("CI_COMMIT_SHA"), self.text("CI_MERGE_REQUEST_EVENT_TYPE")
        source = self.text("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
        run = Run(
            "pull-request",
            head=tested,
            base_branch=self.branch("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
            pr=number,
            branch=self.branch("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
            from_fork=source is not None and source != self.text("CI_MERGE_REQUEST_PROJECT_ID"),
            labels=self.labels("CI_MERGE_REQUEST_LABELS"),
        )
        if event not in ("merged_result", "merge_train"):
            return run._replace(merge_base=self.commit("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
        # In a train this is the car ahead, on which the request was merged, squashed or rebased.
        run = run._replace(base=self.commit("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), checkout=Checkout(tested))
        if event == "merge_train":
            return run._replace(kind="merge-queue")
        return run._replace(head=self.commit("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"))


class GitLab(Forge):
    name = "GitLab"
    token_variable = "GITLAB_TOKEN"

    def __init__(self, host: Host, server_url: str, repository: str, project_id: str | None) -> None:
        super().__init__(host, server_url, repository, None)
        self._project = project_id or repository  # the id still holds after the project has moved
        # The job's own token cannot write a note, but can read the merge request's labels.
        self._has_only_job_token = not self.token and bool(host.env.get("CI_JOB_TOKEN", "").strip())
        if self._has_only_job_token:
            self.token_variable = "CI_JOB_TOKEN"

    @cached_property
    def api(self) -> RestApi:
        url = self.host.env.get("CI_API_V4_URL", "").rstrip("/") or f"{self.server_url}/api/v4"
        header = "JOB-TOKEN" if self._has_only_job_token else "PRIVATE-TOKEN"
        return RestApi(self.host, self.name, url, f"/projects/{quote(self._project, safe='')}", {header: self.token})

    def pull_request(self, number: int) -> PullRequest:
        found = self.api.get(f"/merge_requests/{number}")
        base = (found.get("diff_refs") or {}).get("base_sha")  # empty for a moment after the request is opened
        return PullRequest(found["sha"], base, found["target_branch"], tuple(map(str, found["labels"])))

    def publish(self, delivery: Delivery) -> None:
        posting = delivery.posting
        if posting.pr and not self._has_only_job_token:
            delivery.comment(Notes(self.api, posting.pr), without_quick_actions(delivery.texts.comment), "api")
        elif posting.pr and posting.commenting == "start":
            is_fork = delivery.is_read_only
            cause = "a fork's pipeline has no GITLAB_TOKEN" if is_fork else "GITLAB_TOKEN is not set, or is protected"
            self.host.log(f"No note was posted: {cause}. The job's exit code is the gate.")

    def remedy(self, status: int | None, message: str, permission: str) -> str:
        if status == 401:
            return "GITLAB_TOKEN is wrong or has expired. It must be an access token, and not the job's token."
        if "insufficient_scope" in message:
            return "Give GITLAB_TOKEN the scope api."
        return f"GITLAB_TOKEN needs the Reporter role or a higher one in {self.repository}."

    def fork_remedy(self, permission: str) -> str:
        return f"A fork's pipeline has the fork's GITLAB_TOKEN, which would need access to {self.repository}."


class Notes(Thread):
    noun = "merge request"
    edit_verb = "PUT"
    job_account = None

    @property
    def list_path(self) -> str:
        return f"/merge_requests/{self.number}/notes"

    def comment_path(self, comment: Comment) -> str:
        return f"{self.list_path}/{comment.id}"

    def comments(self) -> Iterator[Comment]:
        """GitLab lists the newest first unless told otherwise, and among them its own, such as "added 1 commit"."""
        for note in self.api.pages(self.list_path, order_by="created_at", sort="asc"):
            if not note.get("system"):
                yield Comment(note["id"], note.get("body") or "", str(note["author"]["id"]))

    def own_account(self, marked: Sequence[Comment]) -> str:
        return str(self.api.get("/user")["id"])


def without_quick_actions(text: str) -> str:
    """GitLab runs a line such as `/merge` or `/approve` with the token's rights, when a note is posted or edited.

    The slash must start the line, so a space before it is enough, and Markdown shows that space only in a code block.
    GitLab drops carriage returns before it looks, which could bring a slash to the start of a line.
    """
    return re.sub(r"(?m)^/", " /", re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd"))
