"""A JSON API through requests, for Gitea and GitLab."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

import requests

from covbot import __version__
from covbot.platforms.api import Api, ApiError, failure
from covbot.platforms.interface import Forge

_LARGEST_ANSWER = 64 << 20
_MOST_REDIRECTS = 3
_MOVED = 301, 307, 308  # a renamed repository; a 302 or 303 leads to a page for signing in
_SERVER_PATHS = "/user", "/version"  # every other path is below the repository's


class RestApi(Api):
    """`credentials` are the headers that hold the token. They are sent only to addresses below `url`."""

    def __init__(self, forge: Forge, url: str, repository_path: str, credentials: Mapping[str, str]) -> None:
        super().__init__(forge, url)
        self._repository_path, self._credentials = repository_path, credentials
        self._session = requests.Session()
        self._session.headers.update({"Accept": "application/json", "User-Agent": f"covbot/{__version__}"})

    def request(
        self, verb: str, path: str, query: Mapping[str, object] | None, body: object
    ) -> tuple[Mapping[str, str], Any]:
        url = self.url + ("" if path in _SERVER_PATHS else self._repository_path) + path
        parameters = {name: str(value) for name, value in (query or {}).items()}
        try:
            status, headers, content = self._exchange(verb, url, parameters, body)
            for _ in range(_MOST_REDIRECTS):
                target = urljoin(url, headers.get("location", ""))
                if status not in _MOVED or not target.startswith(f"{self.url}/"):
                    break
                status, headers, content = self._exchange(verb, target.partition("?")[0], parameters, body)
        except (requests.RequestException, OSError, ValueError) as error:
            raise self.no_answer(error) from None
        document = _parsed(content)
        if 300 <= status < 400:
            raise ApiError("rejected", f"{self.url} answered with a redirect, which the token does not follow")
        if status >= 400:
            raise failure(status, headers, self.forge.host.redact(_complaint(document)))
        if document is None and content:
            raise self.misshapen()
        return headers, document

    def close(self) -> None:
        self._session.close()

    def _exchange(
        self, verb: str, url: str, parameters: dict[str, str], body: Any
    ) -> tuple[int, dict[str, str], bytes]:
        with self._session.request(
            verb, url, parameters, json=body, auth=self._sign, timeout=self.timeout, allow_redirects=False, stream=True
        ) as answer:
            content = bytearray()
            for chunk in answer.iter_content(1 << 16):
                content += chunk
                if len(content) > _LARGEST_ANSWER:
                    raise ApiError("rejected", f"the answer is larger than the limit of {_LARGEST_ANSWER >> 20} MiB")
            return answer.status_code, {name.lower(): value for name, value in answer.headers.items()}, bytes(content)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, because requests would replace a plain header with a password from ~/.netrc."""
        request.headers.update(self._credentials)
        return request


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _complaint(document: Any) -> str:
    """The server's reason for an error, on one line. GitLab has `error` in place of `message` for a missing scope."""
    found = document.get("message") or document.get("error") or "" if isinstance(document, dict) else ""
    return " ".join(str(found).split()).removesuffix(".")
