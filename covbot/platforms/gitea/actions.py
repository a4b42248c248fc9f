"""Gitea Actions and Forgejo Actions. They have GitHub's events and variables, but no annotations and no relay."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from covbot.errors import EventError
from covbot.git.repository import Repository
from covbot.model.notice import Notice
from covbot.model.outcome import Annotation
from covbot.model.posting import Posting
from covbot.platforms.detect_forge import as_gitea, gitea_server, parse_address
from covbot.platforms.forge import Forge
from covbot.platforms.gitea.forge import Gitea
from covbot.platforms.github.actions import GitHubActions
from covbot.platforms.github.forge import GitHub


class GiteaActions(GitHubActions):
    wording = "gitea"
    remedies = GitHubActions.remedies._replace(
        fetch_denied="Check that the token can read the repository.",
        push_denied="Use the token of a job that runs on push, or one with the scope write:repository "
        "of an account that may write to the repository.",
        not_the_pull_request="Check out refs/pull/{pr}/head.",
        no_forge="Set GITHUB_SERVER_URL and GITHUB_REPOSITORY, or use covbot check or --dry-run.",
    )

    def find_forge(self) -> Forge | None:
        github = GitHub.find(self.host)
        if not github or not self.env.get("GITHUB_SERVER_URL"):  # which would send the token to github.com
            return None
        forge = as_gitea(github)
        is_for_this_server = gitea_server(self.host) in ("", forge.server_url)
        if not github.token and self.env.get(Gitea.token_variable) and is_for_this_server:
            forge.token_variable = Gitea.token_variable
        forge.url = self._repository_page(forge.repository) or forge.url
        run_id, run_number = self.env.get("GITHUB_RUN_ID", ""), self.env.get("GITHUB_RUN_NUMBER", "")
        forge.run_id = run_id if run_id.isdecimal() else None
        forge.run_url = f"{forge.url}/actions/runs/{run_number}" if run_number.isdecimal() else None
        return forge

    def problem(self, message: str) -> None:
        self.host.log(message)

    def error(self, message: str) -> None:
        self.host.log(f"covbot: {message}")
        self.set_outputs(None)

    def annotate(self, annotations: Sequence[Annotation]) -> None:
        """A workflow command would be one more line in the log, which already lists the uncovered lines."""

    def check_jobs(self, repository: Repository, packs: list[str]) -> list[Notice]:
        """The Action collects no packs here."""
        return []

    def follow(self) -> None:
        """There is no relay."""

    def save_for_relay(self, posting: Posting) -> None:
        """There is no relay to save for."""

    def collect_for_relay(self) -> NoReturn:
        raise EventError("covbot relay works only on GitHub. Remove its workflow, and require the test job's status.")

    def _repository_page(self, repository: str) -> str | None:
        """The payload has the server's public address. The runner often reaches it by a name that no browser knows."""
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            payload = json.loads(Path(self.env.get("GITHUB_EVENT_PATH", "")).read_bytes())
            if address := parse_address(payload["repository"]["html_url"]):
                return f"{address.server_url}/{repository}"
        return None
