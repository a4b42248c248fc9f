"""Failures that a test orders."""

from dataclasses import dataclass, field

from tests.support.github.wire import Response


@dataclass
class Fault:
    """Strikes the `nth` request from now that has this method and holds `path` in its own; `always`, every later one.

    `service` is `api`, `git` or `download`. An `applied` fault lets the request take effect first. The answer is
    `status` with `message` and `headers`, or with `drop` none at all.
    """

    method: str | None = None
    path: str = ""
    nth: int = 1
    always: bool = False
    applied: bool = False
    drop: bool = False
    status: int = 502
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    service: str = "api"
    seen: int = field(default=0, init=False)

    @property
    def struck(self):
        return self.seen >= self.nth

    def strikes(self, service, request):
        if service != self.service or self.method not in (None, request.method) or self.path not in request.path:
            return False
        self.seen += 1
        return self.seen == self.nth or (self.always and self.struck)

    @property
    def response(self):
        return None if self.drop else Response.of(self.status, {"message": self.message}, self.headers)
