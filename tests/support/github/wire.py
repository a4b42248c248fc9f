"""An HTTP server on loopback that hands whole requests to a function."""

import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    # Of the answer. The status stays None when the connection is dropped.
    status: int | None = None
    response_bytes: int = 0
    problem: str = ""
    violation: str = ""  # of the API's published description
    injected: bool = False

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body or "{}")


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)

    @classmethod
    def of(cls, status, document, headers=None):
        content_type = {"Content-Type": "application/json; charset=utf-8"}
        return cls(status, json.dumps(document).encode(), content_type | (headers or {}))


class Refusal(Exception):
    """Ends a request with an error status."""

    def __init__(self, status, message, headers=None):
        super().__init__(message)
        self.response = Response.of(status, {"message": message, "status": str(status)}, headers)


class Server(ThreadingHTTPServer):
    """`answer` takes a `Request` and gives a `Response`, or None to drop the connection."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.crashes = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        # A client takes a crash of the stand-in for an outage, so the test could pass by accident.
        if self.crashes:
            raise self.crashes[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.close_connection = True
        request = Request(self.command, self.path, self.headers, self.read_body())
        try:
            response = self.server.answer(request)
        except Exception as crash:
            self.server.crashes.append(crash)
            return
        if response is None:
            return
        self.send_response(response.status)
        for name, value in ({"Content-Length": len(response.body), "Connection": "close"} | response.headers).items():
            self.send_header(name, str(value))
        try:
            self.end_headers()
            self.wfile.write(response.body)
        except ConnectionError:
            pass  # A client may hang up on an answer that is too large.

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def read_body(self):
        # git sends a pack of more than 1 MiB in chunks.
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, format, *arguments):
        pass
