"""GitLab, as a place to post to. It gets one note, and the job's exit code is the gate.

Commit statuses are left out on purpose: one that matches no pipeline starts a new one, which can hide a failed one.
"""

from typing import TYPE_CHECKING
from urllib.parse import quote

from covbot.host import Host
from covbot.model.posting import Posting
from covbot.model.settings import Settings
from covbot.platforms.interface import Forge, PullRequest, Texts

if TYPE_CHECKING:
    from covbot.platforms.api import Api
    from covbot.platforms.comment import Thread
    from covbot.platforms.delivery import Delivery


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

    def connect(self) -> "Api":
        from covbot.platforms.rest import RestApi

        url = self.host.env.get("CI_API_V4_URL", "").rstrip("/") or f"{self.server_url}/api/v4"
        header = "JOB-TOKEN" if self._has_only_job_token else "PRIVATE-TOKEN"
        return RestApi(self, url, f"/projects/{quote(self._project, safe='')}", {header: self.token})

    def pull_request(self, number: int) -> PullRequest:
        found = self.api.get(f"/merge_requests/{number}")
        base = (found.get("diff_refs") or {}).get("base_sha")  # empty for a moment after the request is opened
        return PullRequest(found["sha"], base, found["target_branch"], tuple(map(str, found["labels"])))

    def thread(self, number: int) -> "Thread":
        from covbot.platforms.gitlab.notes import Notes

        return Notes(self.api, number)

    def publish(self, delivery: "Delivery", posting: Posting, texts: Texts, settings: Settings) -> None:
        from covbot.platforms.gitlab.notes import without_quick_actions

        if not self._has_only_job_token:
            delivery.comment(posting, without_quick_actions(texts.comment), "api")
        elif posting.pr and posting.commenting == "start":
            is_fork = delivery.platform.run.from_fork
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
