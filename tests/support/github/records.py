"""What GitHub stores, and the JSON in which it shows it."""

import hashlib
from dataclasses import dataclass, field

from tests.support.github.accounts import PERSON


@dataclass(frozen=True)
class Repository:
    full_name: str
    id: int

    @property
    def owner(self):
        return self.full_name.partition("/")[0]

    def json(self, hub):
        return {
            "id": self.id,
            "name": self.full_name.partition("/")[2],
            "full_name": self.full_name,
            "owner": {"login": self.owner},
            "fork": self != HOME,
            "default_branch": "main",
            "url": f"{hub.api_url}/repos/{self.full_name}",
            "html_url": f"{hub.url}/{self.full_name}",
        }


REPOSITORY = "acme/depot"
HOME = Repository(REPOSITORY, 100)
FORK = Repository("visitor/depot", 200)


@dataclass
class Pull:
    """`source` is None once the fork is deleted."""

    number: int
    source: Repository | None
    branch: str
    head: str
    base: str
    base_branch: str = "main"
    state: str = "open"
    labels: list = field(default_factory=list)

    @property
    def label(self):
        return f"{self.source.owner if self.source else 'unknown'}:{self.branch}"

    def json(self, hub):
        source = self.source and self.source.json(hub)
        return {
            "id": 7000 + self.number,
            "number": self.number,
            "state": self.state,
            "labels": [{"id": index, "name": name} for index, name in enumerate(self.labels, 1)],
            "user": PERSON,
            "merge_commit_sha": None,
            "url": f"{hub.repository_url}/pulls/{self.number}",
            "issue_url": f"{hub.repository_url}/issues/{self.number}",
            "html_url": f"{hub.url}/{REPOSITORY}/pull/{self.number}",
            "head": {"sha": self.head, "ref": self.branch, "label": self.label, "repo": source},
            "base": {"sha": self.base, "ref": self.base_branch, "repo": HOME.json(hub)},
        }


@dataclass
class Comment:
    """`user` is None once the account is deleted."""

    id: int
    number: int
    body: str
    user: dict | None

    def json(self, hub):
        return {
            "id": self.id,
            "body": self.body,
            "user": self.user,
            "url": f"{hub.repository_url}/issues/comments/{self.id}",
            "issue_url": f"{hub.repository_url}/issues/{self.number}",
            "html_url": f"{hub.url}/{REPOSITORY}/pull/{self.number}#issuecomment-{self.id}",
        }


@dataclass
class Check:
    id: int
    creator: dict
    head_sha: str
    name: str = ""
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list = field(default_factory=list)

    @property
    def ranges(self):
        return sorted((note["path"], note["start_line"], note["end_line"]) for note in self.annotations)

    def json(self, hub):
        url = f"{hub.repository_url}/check-runs/{self.id}"
        plain = ("id", "name", "head_sha", "status", "conclusion", "external_id", "details_url")
        return {name: getattr(self, name) for name in plain} | {
            "url": url,
            "html_url": f"{hub.url}/{REPOSITORY}/runs/{self.id}",
            "app": {"slug": self.creator["login"].removesuffix("[bot]")},
            "output": {
                "title": self.title,
                "summary": self.summary,
                "text": self.text,
                "annotations_count": len(self.annotations),
                "annotations_url": f"{url}/annotations",
            },
        }


@dataclass
class Status:
    id: int
    sha: str
    state: str
    context: str = "default"
    description: str | None = None
    target_url: str | None = None

    def json(self, hub):
        plain = ("id", "state", "context", "description", "target_url")
        return {name: getattr(self, name) for name in plain} | {"url": f"{hub.repository_url}/statuses/{self.sha}"}


@dataclass(frozen=True)
class Run:
    """A workflow run. On a pull request, `head_sha` is the head and not the test merge."""

    id: int
    event: str
    head_sha: str
    head_branch: str
    source: Repository


@dataclass
class Artifact:
    id: int
    name: str
    run: Run
    archive: bytes = field(repr=False)
    size_in_bytes: int
    expired: bool = False

    def json(self, hub):
        url = f"{hub.repository_url}/actions/artifacts/{self.id}"
        return {
            "id": self.id,
            "name": self.name,
            "size_in_bytes": self.size_in_bytes,
            "expired": self.expired,
            "digest": f"sha256:{hashlib.sha256(self.archive).hexdigest()}",
            "url": url,
            "archive_download_url": f"{url}/zip",
            "workflow_run": {
                "id": self.run.id,
                "repository_id": HOME.id,
                "head_repository_id": self.run.source.id,
                "head_branch": self.run.head_branch,
                "head_sha": self.run.head_sha,
            },
        }
