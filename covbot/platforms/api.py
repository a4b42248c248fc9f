"""A forge's REST API: bounded retries and waits, paging, and writes that are never made twice."""

import contextlib
import json
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urljoin

from covbot import __version__
from covbot.host import Host

if TYPE_CHECKING:  # it is imported only when a client is made
    import requests

USER_AGENT = f"covbot/{__version__}"
TIMEOUT = 10  # seconds for a connection, and for each read
_DEADLINE = 3  # timeouts, for a whole request
_PAUSES = 0.3, 2.0  # before the second and the third attempt
_LONGEST_WAIT = 30  # for one rate limit
_WAITING_BUDGET = 60  # for all of them
_SILENCE_BUDGET = 1.5  # timeouts: once failed attempts have taken this long, none is repeated
_MOST_PAGES = 100
_MOST_REDIRECTS = 3
_LARGEST_ANSWER = 64 << 20
_MOVED = 301, 307, 308  # a renamed repository; a 302 or 303 leads to a page for signing in
_SERVER_PATHS = "/user", "/version"  # every other path is below the repository's

# With `unknown`, the server gave no answer or a 5xx, so the request may or may not have taken effect.
ErrorKind = Literal["refused", "missing", "rejected", "limited", "unknown"]
# What reading an answer raises when it is not of the shape that the forge documents.
MISSHAPEN = KeyError, TypeError, AttributeError
# The status, the headers by their names in lower case, and the content.
Answer = tuple[int, Mapping[str, str], bytes | str]


class ApiError(Exception):
    def __init__(self, kind: ErrorKind, message: str, wait: float = 0, status: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.wait = wait


class Api(ABC):
    """A client adds `exchange` and `close`. `name` is the forge's. The token goes only to addresses below `url`."""

    def __init__(self, host: Host, name: str, url: str, repository_path: str, timeout: int = TIMEOUT) -> None:
        self.host, self.name, self.url, self.timeout = host, name, url, timeout
        self._repository_path = repository_path
        self.sent = 0  # requests so far
        self.most: int | None = None  # requests in all
        self._waited = self._lost = 0.0
        self._final: ApiError | None = None  # after this one, nothing more is sent

    @abstractmethod
    def exchange(self, verb: str, url: str, query: dict[str, str], body: Any) -> Answer:
        """Sends one request with the token, and follows no redirect to another server. Raises only `ApiError`."""

    @abstractmethod
    def close(self) -> None:
        """Drops the connection. A later request opens another."""

    def get(self, path: str, **query: object) -> Any:
        return self._get(path, query)[1]

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Any]:
        for headers, items in self._each_page(path, key, {**query, "per_page": 100}):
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
            # A redirect, or a proxy's login page, can look like a success.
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
                    self.host.sleep(pause)
                else:
                    raise
        return attempt()

    def bounded(self, request: Callable[[], Any]) -> Any:
        """A timeout does not end an answer that keeps trickling in, nor PyGithub's polling after a 202."""
        if self.most is not None and self.sent >= self.most:
            self._final = ApiError("limited", f"this run has made its {self.most} requests")
        if self._final:
            raise self._final
        self.sent += 1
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

    @contextlib.contextmanager
    def checking_shape(self) -> Iterator[None]:
        """For a block that reads answers. One that is not as the forge documents it becomes an `ApiError`."""
        try:
            yield
        except MISSHAPEN:
            raise self.misshapen() from None

    def misshapen(self) -> ApiError:
        return ApiError("rejected", f"the answer from {self.url} is not {self.name}'s")

    def no_answer(self, error: Exception) -> ApiError:
        """Names only the error's type, since its text can quote the request's headers."""
        return ApiError("unknown", f"no usable answer from {self.url} ({type(error).__name__})")

    def _get(self, path: str, query: Mapping[str, object]) -> Any:
        return self.persist(lambda: self._send("GET", path, query))

    def _each_page(self, path: str, key: str | None, query: Mapping[str, object]) -> Iterator[Any]:
        """The headers and the items of one page after another, for as long as the caller asks."""
        for page in range(1, _MOST_PAGES + 1):
            headers, data = self._get(path, {**query, "page": page})
            items = data.get(key) if key and isinstance(data, dict) else data
            if not isinstance(items, list):
                raise self.misshapen()
            yield headers, items
        raise ApiError("rejected", f"the list has more than {_MOST_PAGES} pages")

    def _wait_out(self, limit: ApiError) -> None:
        """A forge may ban a client that goes on asking during a rate limit."""
        if limit.wait > min(_LONGEST_WAIT, _WAITING_BUDGET - self._waited):
            self._final = limit
            raise limit
        self._waited += limit.wait
        self.host.sleep(limit.wait)

    def _send(self, verb: str, path: str, query: Mapping[str, object] | None = None, body: object = None) -> Any:
        return self.bounded(lambda: self._request(verb, path, query or {}, body))

    def _request(self, verb: str, path: str, query: Mapping[str, object], body: object) -> Any:
        """One attempt. Returns the headers and the JSON."""
        url = self.url + ("" if path in _SERVER_PATHS else self._repository_path) + path
        parameters = {name: str(value) for name, value in query.items()}
        status, headers, content = self.exchange(verb, url, parameters, body)
        for _ in range(_MOST_REDIRECTS):
            if status not in _MOVED or not (target := self._moved_to(url, headers)):
                break
            status, headers, content = self.exchange(verb, target, parameters, body)
        document = _parsed(content)
        if 300 <= status < 400:
            raise ApiError("rejected", f"{self.url} answered with a redirect, which the token does not follow")
        if status >= 400:
            raise failure(status, headers, self.host.redact(_complaint(document)))
        if document is None and content:
            raise self.misshapen()
        return headers, document

    def _moved_to(self, url: str, headers: Mapping[str, str]) -> str | None:
        """The address that a redirect names, if it is part of this API."""
        try:
            target = urljoin(url, headers["location"])
        except (KeyError, ValueError):
            return None
        return target.partition("?")[0] if target.startswith(f"{self.url}/") else None


class RestApi(Api):
    """Through requests, for Gitea and GitLab. `credentials` are the headers that hold the token."""

    def __init__(self, host: Host, name: str, url: str, repository_path: str, credentials: Mapping[str, str]) -> None:
        import requests

        super().__init__(host, name, url, repository_path)
        self._session = requests.Session()
        self._session.auth = signing(credentials)
        self._session.headers.update({"Accept": "application/json", "User-Agent": USER_AGENT})

    def exchange(self, verb: str, url: str, query: dict[str, str], body: Any) -> Answer:
        too_large = ApiError("rejected", f"the answer is larger than the limit of {_LARGEST_ANSWER >> 20} MiB")
        try:
            with self._session.request(
                verb, url, query, json=body, timeout=self.timeout, allow_redirects=False, stream=True
            ) as answer:
                return answer.status_code, answer.headers, content_within(answer, _LARGEST_ANSWER, too_large)
        except (OSError, ValueError) as error:  # all of requests' own errors are OSErrors
            raise self.no_answer(error) from None

    def close(self) -> None:
        self._session.close()


def signing(credentials: Mapping[str, str]) -> "Callable[[requests.PreparedRequest], requests.PreparedRequest]":
    """To be given as `auth`, because requests would replace a plain header with a password from ~/.netrc."""

    def sign(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
        request.headers.update(credentials)
        return request

    return sign


def content_within(answer: "requests.Response", limit: int, too_large: Exception) -> bytes:
    content = bytearray()
    for chunk in answer.iter_content(1 << 16):
        content += chunk
        if len(content) > limit:
            raise too_large
    return bytes(content)


def failure(status: int, headers: Mapping[str, str], detail: str) -> ApiError:
    """The error for an HTTP status. A rate limit and a missing permission can both be 403."""
    message = f"HTTP {status} {detail[:200]}".strip()
    retry_after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (retry_after or spent or "rate limit" in detail.lower())):
        wait = 60.0  # GitHub's advice where it names no time
        if retry_after.isdecimal():
            wait = float(retry_after)
        elif spent and reset.isdecimal():
            wait = max(float(reset) - time.time(), 1)
        return ApiError("limited", f"the rate limit holds for another {wait:.0f} seconds", wait)
    kinds: dict[int, ErrorKind] = {401: "refused", 403: "refused", 404: "missing", 410: "missing", 408: "unknown"}
    return ApiError(kinds.get(status, "unknown" if status >= 500 else "rejected"), message, status=status)


def _parsed(content: bytes | str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _complaint(document: Any) -> str:
    """The server's reason for an error, on one line. GitLab has `error` in place of `message` for a missing scope."""
    if not isinstance(document, dict):
        return ""
    found = document.get("message") or document.get("error") or ""
    return " ".join(str(found).split()).removesuffix(".")
