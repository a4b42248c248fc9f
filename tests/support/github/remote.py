"""The repository, served over HTTP by git's own backend."""

import re
import subprocess
from urllib.parse import urlsplit

from tests.support.github.records import REPOSITORY
from tests.support.github.wire import Refusal, Response
from tests.support.project import Project, clean_environment

_PATH = re.compile(rf"/{REPOSITORY}(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)")
_SETTINGS = """\
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
[receive]
hideRefs = refs/pull
fsckObjects = true
autogc = false
[maintenance]
auto = false
"""


def create(folder):
    folder.mkdir(parents=True)
    origin = Project(folder)
    origin.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    return origin.append("config", _SETTINGS)


def answer(hub, request):
    match = _PATH.fullmatch(request.path)
    if not match:
        raise Refusal(404, "Not Found")
    token = _authenticate(hub, request)
    pushing = "git-receive-pack" in request.target
    if not token.allows("contents", "read"):
        return _refuse(404, "Repository not found.")
    if pushing and not token.allows("contents", "write"):
        return _refuse(403, f"Permission to {REPOSITORY}.git denied to {token.identity['login']}.")
    env = clean_environment(
        GIT_PROJECT_ROOT=str(hub.origin.root.parent),
        GIT_HTTP_EXPORT_ALL="1",
        GIT_PROTOCOL=request.headers.get("Git-Protocol", ""),
        PATH_INFO=f"/{hub.origin.root.name}{match[1]}",
        QUERY_STRING=urlsplit(request.target).query,
        REQUEST_METHOD=request.method,
        REMOTE_USER=token.identity["login"],
        CONTENT_TYPE=request.headers.get("Content-Type", ""),
        CONTENT_LENGTH=str(len(request.body)),
        HTTP_CONTENT_ENCODING=request.headers.get("Content-Encoding", ""),
    )
    output = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True).stdout
    head, _, body = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Response(int(headers.pop("Status", "200")[:3]), body, headers)


def _authenticate(hub, request):
    given = request.headers.get_all("Authorization", [])
    if len(given) > 1:
        raise Refusal(400, 'Duplicate header: "Authorization"')
    scheme, _, value = "".join(given).partition(" ")
    for token in hub.tokens:
        if (scheme.lower(), value) == ("basic", token.basic):
            return token
    raise Refusal(401, "Invalid username or token.", {"WWW-Authenticate": 'Basic realm="GitHub"'})


def _refuse(status, message):
    # git shows a plain-text answer to the user, after "remote:".
    return Response(status, f"{message}\n".encode(), {"Content-Type": "text/plain"})
