"""A stand-in for GitLab's API on loopback, written from GitLab's documentation and source. It has one merge request.

It has never been compared with a real server.
"""

import itertools
import re
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.support.github.wire import Response, Server

PROJECT_ID, PROJECT, NUMBER = "31", "acme/tools/depot", 7
BOT, PERSON = 501, 12
TOKEN, READ_ONLY_TOKEN, OUTSIDER_TOKEN, JOB_TOKEN = "glpat-may-write", "glpat-may-read", "glpat-no-member", "glcbt-job"
_PATH = re.compile(rf"/api/v4/projects/{PROJECT_ID}/merge_requests/{NUMBER}(?P<notes>/notes(?:/(?P<id>\d+))?)?")
_LONGEST_NOTE = 1_000_000


def quick_actions(text):
    """Stricter than GitLab, which spares code blocks and knows only its own commands."""
    return re.findall(r"(?m)^/\w+", text.replace("\r", ""))


@dataclass
class Note:
    id: int
    author: int
    body: str
    system: bool = False

    @property
    def document(self):
        return {"id": self.id, "body": self.body, "author": {"id": self.author}, "system": self.system}


class GitLab:
    def __init__(self):
        self.head, self.labels, self.notes = "", [], []
        self.requests, self.commands = [], []  # and the quick actions that ran
        self._ids, self._faults = itertools.count(900), []
        self._server = Server(self._answer)
        self.url, self.close = self._server.url, self._server.close

    def add_note(self, author, body, system=False):
        self.notes.append(Note(next(self._ids), author, body, system))
        return self.notes[-1]

    def fail(self, verb, response, times=1, takes_effect=False):
        """The next requests with this verb get `response`. None drops the connection."""
        self._faults += [(verb, response, takes_effect)] * times

    def _answer(self, request):
        self.requests.append(request)
        fault = next((fault for fault in self._faults if fault[0] == request.method), None)
        if not fault:
            return self._refusal(request) or self._serve(request)
        self._faults.remove(fault)
        if fault[2]:
            self._serve(request)
        return fault[1]

    def _refusal(self, request):
        token, is_read = request.headers["PRIVATE-TOKEN"], request.method == "GET"
        if request.headers["JOB-TOKEN"] == JOB_TOKEN and is_read and _PATH.fullmatch(request.path):
            return None
        if token == READ_ONLY_TOKEN and not is_read:
            return Response.of(403, {"error": "insufficient_scope", "scope": "api"})
        if token == OUTSIDER_TOKEN:
            return Response.of(404, {"message": "404 Project Not Found"})
        return None if token in (TOKEN, READ_ONLY_TOKEN) else Response.of(401, {"message": "401 Unauthorized"})

    def _serve(self, request):
        if request.path == "/api/v4/user":
            return Response.of(200, {"id": BOT, "username": "project_31_bot"})
        found = _PATH.fullmatch(request.path)
        route = request.method, found and ("note" if found["id"] else "notes" if found["notes"] else "request")
        note = next((note for note in self.notes if found and str(note.id) == found["id"]), None)
        if route == ("GET", "request"):
            document = {"id": 8800, "iid": NUMBER, "sha": self.head, "target_branch": "main", "diff_refs": None}
            return Response.of(200, document | {"labels": self.labels})
        if route == ("GET", "notes"):
            return self._page(request)
        if route == ("POST", "notes"):
            return Response.of(201, self.add_note(BOT, self._accepted(request)).document)
        if not note or route not in (("PUT", "note"), ("DELETE", "note")):
            return Response.of(404, {"message": "404 Not found"})
        if note.author != BOT or note.system:
            return Response.of(403, {"message": "403 Forbidden"})
        if request.method == "DELETE":
            self.notes.remove(note)
            return Response(204)
        note.body = self._accepted(request)
        return Response.of(200, note.document)

    def _accepted(self, request):
        body = request.json["body"]
        assert request.headers["Content-Type"] == "application/json" and 0 < len(body) <= _LONGEST_NOTE
        self.commands += quick_actions(body)
        return body.rstrip()

    def _page(self, request):
        """20 notes unless asked for more, at most 100, and the newest first."""
        query = request.query
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        notes = self.notes if query.get("sort") == "asc" else self.notes[::-1]
        pages = {"first": 1} | ({"next": page + 1} if page * size < len(notes) else {})
        links = (
            f'<{self.url}{request.path}?{urlencode(query | {"page": n})}>; rel="{rel}"' for rel, n in pages.items()
        )
        shown = notes[(page - 1) * size : page * size]
        return Response.of(200, [note.document for note in shown], {"Link": ", ".join(links)})
