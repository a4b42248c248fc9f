"""GitHub's REST API through PyGithub, with its retries off: they repeat writes blindly and can sleep for an hour."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import github
import requests

from covbot import __version__
from covbot.github.event import Site

TIMEOUT = 10
_PAUSES = 0.3, 2.0  # before the second and the third attempt
_LONGEST_WAIT = 30  # for one rate limit
_WAITING_BUDGET = 60  # for all of them
_SILENCE_BUDGET = 15  # once failed attempts have taken this long, none is repeated
_MOST_PAGES = 100

Kind = Literal["refused", "missing", "rejected", "limited", "unknown"]


class ApiError(Exception):
    """Only after an `unknown` one may the request have taken effect."""

    def __init__(self, kind: Kind, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait


class Api:
    """Paths are below the repository's, except for `/user`."""

    def __init__(self, site: Site, token: str) -> None:
        self.site, self.token = site, token
        self._waited = self._lost = 0.0
        try:
            self._client = github.Github(
                auth=github.Auth.Token(token),
                base_url=site.api_url,
                timeout=TIMEOUT,
                user_agent=f"covbot/{__version__}",
                retry=None,
                lazy=True,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        except (AssertionError, ValueError):
            raise ApiError("rejected", f"GITHUB_API_URL is {site.api_url!r}, which is no http or https URL") from None

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **query: object) -> Any:
        return self.persist(lambda: self._send("GET", path, query))[1]

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Any]:
        for page in range(1, _MOST_PAGES + 1):
            place = {**query, "per_page": 100, "page": page}
            headers, data = self.persist(lambda: self._send("GET", path, place))  # noqa: B023
            items = data.get(key) if key and isinstance(data, dict) else data
            if not isinstance(items, list):
                raise ApiError("rejected", "the answer was not a list")
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def write(self, verb: str, path: str, body: object = None, landed: Callable[[], Any] | None = None) -> Any:
        """Without `landed` the write must be safe to repeat. With it, an unclear failure is looked into first."""
        unclear = False

        def attempt() -> Any:
            nonlocal unclear
            if unclear and landed and (found := landed()):
                return found
            try:
                return self._send(verb, path, body=body)[1]
            except ApiError as error:
                unclear |= error.kind == "unknown"
                raise

        return self.persist(attempt)

    def persist(self, attempt: Callable[[], Any]) -> Any:
        """Up to three attempts, for failures that may pass."""
        for pause in _PAUSES:
            started = time.monotonic()
            try:
                return attempt()
            except ApiError as error:
                self._lost += time.monotonic() - started
                if error.kind == "limited" and error.wait <= min(_LONGEST_WAIT, _WAITING_BUDGET - self._waited):
                    self._waited += error.wait
                    time.sleep(error.wait)
                elif error.kind == "unknown" and self._lost < _SILENCE_BUDGET:
                    time.sleep(pause)
                else:
                    raise
        return attempt()

    def _send(self, verb: str, path: str, query: Mapping[str, object] | None = None, body: object = None) -> Any:
        url = path if path == "/user" else f"/repos/{self.site.repository}{path}"
        try:
            return self._client.requester.requestJsonAndCheck(verb, url, dict(query) if query else None, input=body)
        except github.GithubException as error:
            detail = error.data.get("message", "") if isinstance(error.data, dict) else ""
            raise failure(error.status, error.headers or {}, str(detail)) from None
        except (requests.RequestException, OSError, ValueError, RuntimeError, AssertionError) as error:
            # The text of these can quote the request's headers.
            raise ApiError("unknown", f"no usable answer from {self.site.api_url} ({type(error).__name__})") from None


def failure(status: int, headers: Mapping[str, str], detail: str) -> ApiError:
    """A rate limit and a missing permission are both 403."""
    message = f"HTTP {status} {detail[:200]}".strip()
    retry_after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (retry_after or spent or "rate limit" in detail.lower())):
        wait = 60.0  # GitHub's advice where it names no time
        if retry_after.isdecimal():
            wait = float(retry_after)
        elif spent and reset.isdecimal():
            wait = max(float(reset) - time.time(), 1)
        return ApiError("limited", f"GitHub's rate limit holds for another {wait:.0f} seconds", wait)
    kinds: dict[int, Kind] = {401: "refused", 403: "refused", 404: "missing", 410: "missing", 408: "unknown"}
    return ApiError(kinds.get(status, "unknown" if status >= 500 else "rejected"), message)
