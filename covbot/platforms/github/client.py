"""GitHub's REST API through PyGithub, with its retries off: they repeat writes blindly and can sleep for an hour."""

from collections.abc import Mapping
from typing import Any

import github
import requests

from covbot import __version__
from covbot.platforms.api import MISSHAPEN, TIMEOUT, Api, ApiError, failure
from covbot.platforms.interface import Forge


class GitHubApi(Api):
    def __init__(self, forge: Forge, url: str, timeout: int = TIMEOUT) -> None:
        super().__init__(forge, url, timeout)
        try:
            self._client = github.Github(
                auth=github.Auth.Token(forge.token),
                base_url=url,
                timeout=timeout,
                user_agent=f"covbot/{__version__}",
                retry=None,
                lazy=True,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        except (AssertionError, ValueError):
            raise ApiError("rejected", f"GITHUB_API_URL is {url!r}, which is no http or https URL") from None

    def request(
        self, verb: str, path: str, query: Mapping[str, object] | None, body: object
    ) -> tuple[Mapping[str, str], Any]:
        url = path if path == "/user" else f"/repos/{self.forge.repository}{path}"
        try:
            return self._client.requester.requestJsonAndCheck(verb, url, dict(query) if query else None, input=body)
        except github.GithubException as error:
            detail = error.data.get("message", "") if isinstance(error.data, dict) else ""
            raise failure(error.status, error.headers or {}, str(detail)) from None
        except (requests.RequestException, OSError, ValueError, RuntimeError, AssertionError, *MISSHAPEN) as error:
            raise self.no_answer(error) from None

    def close(self) -> None:
        self._client.close()
