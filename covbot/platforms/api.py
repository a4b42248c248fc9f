"""GitHub's REST API through PyGithub, with its retries off: they repeat writes blindly and can sleep for an hour."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import github
import requests

from covbot import __version__
from covbot.platforms.github.event import Site

_TIMEOUT = 10  # for a connection, and for each read
_DEADLINE = 3  # timeouts, for a whole request
_PAUSES = 0.3, 2.0  # before the second and the third attempt
_LONGEST_WAIT = 30  # for one rate limit
_WAITING_BUDGET = 60  # for all of them
_SILENCE_BUDGET = 1.5  # timeouts: once failed attempts have taken this long, none is repeated
_MOST_PAGES = 100

Kind = Literal["refused", "missing", "rejected", "limited", "unknown"]
# What reading an answer raises when it is not of the shape that GitHub documents.
MISSHAPEN = KeyError, TypeError, AttributeError


class ApiError(Exception):
    """Only after an `unknown` one may the request have taken effect."""

    def __init__(self, kind: Kind, message: str, wait: float = 0, status: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.wait = wait


class Api:
    """Paths are below the repository's, except for `/user`."""

    def __init__(self, site: Site, token: str, timeout: int = _TIMEOUT) -> None:
        self.site, self.token, self.timeout = site, token, timeout
        self._waited = self._lost = 0.0
        self._final: ApiError | None = None  # after this one, nothing more is sent
        try:
            self._client = github.Github(
                auth=github.Auth.Token(token),
                base_url=site.api_url,
                timeout=timeout,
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
                raise self.misshapen()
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
                made = self._send(verb, path, body=body)[1]
            except ApiError as error:
                unclear |= error.kind == "unknown"
                raise
            # PyGithub takes a redirect, or a proxy's login page, for a success.
            if verb != "DELETE" and not (isinstance(made, dict) and "id" in made):
                raise self.misshapen()
            return made

        return self.persist(attempt)

    def persist(self, attempt: Callable[[], Any]) -> Any:
        """Up to three attempts, for failures that may pass."""
        for pause in _PAUSES:
            started = time.monotonic()
            try:
                return attempt()
            except ApiError as error:
                self._lost += time.monotonic() - started
                if self._final:
                    raise
                if error.kind == "limited":
                    self._wait_out(error)
                elif error.kind == "unknown" and self._lost < _SILENCE_BUDGET * self.timeout:
                    time.sleep(pause)
                else:
                    raise
        return attempt()

    def bounded(self, request: Callable[[], Any]) -> Any:
        """A timeout does not end an answer that keeps trickling in, nor PyGithub's polling after a 202."""
        if self._final:
            raise self._final
        results: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()

        def work() -> None:
            try:
                results.put((request(), None))
            except Exception as error:
                results.put((None, error))

        threading.Thread(target=work, daemon=True).start()
        seconds = _DEADLINE * self.timeout
        try:
            result, error = results.get(timeout=seconds)
        except queue.Empty:
            result, error = None, ApiError("unknown", f"the answer took more than {seconds:g} seconds")
            self._final = error
        if error:
            raise error
        return result

    def misshapen(self) -> ApiError:
        return ApiError("rejected", f"the answer from {self.site.api_url} is not GitHub's")

    def _wait_out(self, limit: ApiError) -> None:
        """GitHub may ban a client that goes on asking during a rate limit."""
        if limit.wait > min(_LONGEST_WAIT, _WAITING_BUDGET - self._waited):
            self._final = limit
            raise limit
        self._waited += limit.wait
        time.sleep(limit.wait)

    def _send(self, verb: str, path: str, query: Mapping[str, object] | None = None, body: object = None) -> Any:
        url = path if path == "/user" else f"/repos/{self.site.repository}{path}"
        send = self._client.requester.requestJsonAndCheck
        try:
            return self.bounded(lambda: send(verb, url, dict(query) if query else None, input=body))
        except github.GithubException as error:
            detail = error.data.get("message", "") if isinstance(error.data, dict) else ""
            raise failure(error.status, error.headers or {}, str(detail)) from None
        except (requests.RequestException, OSError, ValueError, RuntimeError, AssertionError, *MISSHAPEN) as error:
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
    return ApiError(kinds.get(status, "unknown" if status >= 500 else "rejected"), message, status=status)
