"""Accounts, repositories and pull requests on the real Gitea, and its Actions jobs.

The tests register as a runner, so each job's context, payload and token are the server's own. What a runner does with
them is imitated: the shallow checkout, and the variables.
"""

import json
import re
import time
import uuid
from dataclasses import dataclass

import requests

from tests.support.gitea.server import ADMIN, PASSWORD, URL
from tests.support.github.wire import Response, Server
from tests.support.project import DEPOT, Project, run_covbot

SCOPES = "write:repository", "write:issue", "read:user"
_WORKFLOW = """\
on:
  pull_request:
    types: [opened, synchronize]
  push:
    branches: [main]
jobs:
  coverage:
    runs-on: tests
    steps:
      - run: covbot publish
"""
_CONTEXT = "api_url", "event_name", "ref", "repository", "run_id", "run_number", "server_url", "sha", "token"


def eventually(find):
    """Gitea works off pushes and events from queues."""
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.1)
    raise AssertionError("Gitea did not get there")


class Repository:
    """A private repository that holds the sample project, with `topic` checked out in `work`."""

    def __init__(self, inside, folder):
        self.inside, self.folder = inside, folder
        self.name = f"depot-{uuid.uuid4().hex[:8]}"
        self.full_name = f"{ADMIN}/{self.name}"
        self.url = f"{URL}/{self.full_name}"
        self.call("POST", "/user/repos", {"name": self.name, "private": True, "default_branch": "main"})
        invitation = self.api("POST", "/actions/runners/registration-token")["token"]
        self._runner = {}
        runner = self._as_runner("Register", {"name": "tests", "token": invitation, "labels": ["tests"]})["runner"]
        self._runner = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        self.work = Project.start(folder / "work", DEPOT).land({".gitea/workflows/coverage.yml": _WORKFLOW})
        self.push("main")
        self.first_job = self.next_job()

    def call(self, verb, path, body=None, user=ADMIN):
        answer = self.inside(requests.request, verb, f"{URL}/api/v1{path}", json=body, auth=(user, PASSWORD))
        assert answer.ok, (verb, path, answer.text)
        return answer.json() if answer.content else None

    def api(self, verb, path, body=None, user=ADMIN):
        return self.call(verb, f"/repos/{self.full_name}{path}", body, user)

    def add_member(self, permission):
        user = f"user-{uuid.uuid4().hex[:8]}"
        account = {"username": user, "email": f"{user}@example.com", "password": PASSWORD}
        self.call("POST", "/admin/users", account | {"must_change_password": False})
        self.api("PUT", f"/collaborators/{user}", {"permission": permission})
        return user

    def token(self, user, scopes=SCOPES):
        return self.call("POST", f"/users/{user}/tokens", {"name": uuid.uuid4().hex, "scopes": scopes}, user)["sha1"]

    def push(self, branch="topic", owner=ADMIN):
        remote = f"{URL}/{owner}/{self.name}".replace("://", f"://{owner}:{PASSWORD}@")
        self.inside(self.work.git, "push", "--quiet", remote, branch)

    def open_pull_request(self, author=ADMIN):
        """From `topic`, which anyone but the owner pushes to a fork. It is number 1."""
        if author != ADMIN:
            self.api("POST", "/forks", {}, author)
        self.push(owner=author)
        self.api("POST", "/pulls", {"title": "Restock", "head": f"{author}:topic", "base": "main"}, author)
        if author != ADMIN:  # a newcomer's job waits for a maintainer, and only the web page has the button
            run = eventually(
                lambda: [r for r in self.api("GET", "/actions/runs")["workflow_runs"] if r["event"] != "push"]
            )
            self.visit(f"{run[0]['html_url']}/approve", {})

    def next_job(self):
        context = eventually(lambda: self._as_runner("FetchTask", {}).get("task"))["context"]
        return Job(self, context)

    def visit(self, url, form=None):
        """A web page, or a form sent to it, as the owner."""
        return self.inside(_visit, url, form)

    def comments(self):
        return self.api("GET", "/issues/1/comments")

    def statuses(self):
        found = self.api("GET", f"/commits/{self.work.sha()}/status")["statuses"]
        return {status["context"]: status for status in found if status["context"].startswith("covbot")}

    def line_comments(self):
        found, page = [], 1
        while reviews := self.api("GET", f"/pulls/1/reviews?page={page}"):
            found += [c for review in reviews for c in self.api("GET", f"/pulls/1/reviews/{review['id']}/comments")]
            page += 1
        return sorted(found, key=lambda comment: comment["id"])

    def _as_runner(self, method, body):
        url = f"{URL}/api/actions/runner.v1.RunnerService/{method}"
        answer = self.inside(requests.post, url, json=body, headers=self._runner)
        assert answer.ok, answer.text
        return answer.json()


@dataclass
class Job:
    repository: Repository
    context: dict
    checkout: Project | None = None

    def publish(self, *arguments, **variables):
        """In Actions. The keywords add to the runner's variables."""
        event = self.prepared().root.with_suffix(".event")
        event.write_text(json.dumps(self.context["event"]))
        env = {f"GITHUB_{name.upper()}": self.context[name] for name in _CONTEXT}
        env |= {"CI": "true", "GITHUB_ACTIONS": "true", "GITEA_ACTIONS": "true", "GITHUB_EVENT_PATH": str(event)}
        return self.covbot("publish", *arguments, env=env | variables)

    def covbot(self, *arguments, env):
        """With these variables alone."""
        result = self.repository.inside(run_covbot, *arguments, cwd=self.prepared().root, env=env)
        assert not any(value in result.out + result.err for name, value in env.items() if "TOKEN" in name and value)
        return result

    def prepared(self):
        """One commit, with the tests run and no credentials left behind."""
        if not self.checkout:
            job = self.checkout = Project(self.repository.folder / f"job-{self.context['run_id']}")
            job.root.mkdir()
            job.git("init", "--quiet")
            job.git("remote", "add", "origin", self.repository.url)
            remote = self.repository.url.replace("://", f"://job:{self.context['token']}@")
            self.repository.inside(job.git, "fetch", "--quiet", "--depth=1", remote, self.context["sha"])
            job.switch(self.context["sha"]).measure()
        return self.checkout


def start_lossy_proxy():
    """Returns an address for the API at which each POST takes effect, and its answer is lost. Call it `inside`."""

    def forward(request):
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        answer = requests.request(request.method, URL + request.target, data=request.body, headers=headers)
        return None if request.method == "POST" else Response(answer.status_code, answer.content)

    return f"{Server(forward).url}/api/v1"


def _visit(url, form):
    with requests.Session() as session:
        session.post(f"{URL}/user/login", {"user_name": ADMIN, "password": PASSWORD}).raise_for_status()
        if form is None:
            return session.get(url)
        token = re.search(r"csrfToken: '([^']+)'", session.get(URL).text)[1]
        answer = session.post(url, form | {"_csrf": token})
        answer.raise_for_status()
        return answer
