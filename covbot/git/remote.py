"""Talking to the remote: never a prompt, never a long wait, and the token only in the environment."""

import base64
import contextlib
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from covbot.errors import GitError
from covbot.git.process import Git
from covbot.git.repository import Repository
from covbot.host import Host

SCRATCH_REMOTE = "covbot-remote"
FETCH = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"
_CI_SECONDS, _LAPTOP_SECONDS = 180, 8
_PASSING_FAULT = re.compile(
    r"error: 5\d\d|HTTP 5\d\d|RPC failed|Empty reply|reset by peer|early EOF|cannot lock ref|failed to update ref"
)
_DEEPENING = "--deepen=50", "--deepen=1000", "--unshallow"
_ACCESS_SETTINGS = r"^(http\.|credential\.|ssh\.|protocol\.|core\.sshcommand$)"
_REPOSITORY_VARIABLES = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"


class Remote:
    def __init__(self, repository: Repository, name: str, host: Host, patient: bool) -> None:
        self.repository = repository
        self.name = name
        self._host = host
        self._seconds = _CI_SECONDS if patient else _LAPTOP_SECONDS
        self._pauses = (0.3, 2.0) if patient else ()
        self._silence: GitError | None = None

    @cached_property
    def url(self) -> str:
        url = self.repository.git.text("remote", "get-url", "--", self.name)
        is_local_path = not re.match(r"[^/]*:", url)
        return str(self.repository.root / url) if is_local_path else url

    def run(self, *arguments: str, git: Git | None = None) -> str:
        """Every command here is safe to repeat. After one has timed out, no other waits for the same silence."""
        pauses = list(self._pauses)
        while not self._silence:
            try:
                return self._online(git or self.repository.git).text(*arguments)
            except GitError as error:
                if "gave no answer" in str(error):
                    self._silence = error
                elif pauses and _PASSING_FAULT.search(str(error)):
                    time.sleep(pauses.pop(0))
                else:
                    raise
        raise self._silence

    def tip(self, name: str) -> str | None:
        """The commit that a branch or tag is at on the remote."""
        refs = f"refs/heads/{name}", f"refs/tags/{name}^{{}}", f"refs/tags/{name}"
        listing = self.run("ls-remote", "--heads", "--tags", "--", self.name, *refs)
        found = {ref: commit for commit, ref in (line.split("\t") for line in listing.splitlines())}
        return next((found[ref] for ref in refs if ref in found), None)

    def default_branch(self) -> str | None:
        found = re.search(
            r"^ref: refs/heads/(.+)\tHEAD$", self.run("ls-remote", "--symref", "--", self.name, "HEAD"), re.M
        )
        return found[1] if found else None

    def fetch(self, *commits: str) -> None:
        """Brings in the commits that are missing. A depth would make a full clone shallow."""
        missing = [commit for commit in dict.fromkeys(commits) if not self.repository.commit(commit)]
        if missing:
            self.run(*FETCH, *["--depth=1"] * self.repository.shallow, "--", self.name, *missing)

    def deepen_to_merge_base(self, base: str, head: str) -> str | None:
        for step in _DEEPENING:
            if self.repository.git.text("rev-parse", "--is-shallow-repository") == "false":
                break
            # A commit that was made in this checkout is unknown to the remote.
            shallow_ends = (self.repository.git_dir / "shallow").read_text().split()
            self.run(*FETCH, step, "--", self.name, *shallow_ends)
            if found := self.repository.merge_base(base, head):
                return found
        return None

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Git]:
        """An empty repository that reaches this remote as `SCRATCH_REMOTE`, with the user's means of access."""
        own = self.repository.git
        records = own.answer("config", "--local", "--includes", "--null", "--get-regexp", _ACCESS_SETTINGS) or ""
        access = [(key, value) for key, _, value in (record.partition("\n") for record in records.split("\0")[:-1])]
        env = {name: value for name, value in own.env.items() if name not in _REPOSITORY_VARIABLES}
        object_format = "sha256" if len(self.repository.head) == 64 else "sha1"
        with tempfile.TemporaryDirectory(prefix="covbot-", ignore_cleanup_errors=True) as folder:
            git = Git(Path(folder), env | {"GIT_DIR": folder})
            git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
            yield git.with_config([*access, (f"remote.{SCRATCH_REMOTE}.url", self.url), ("core.hooksPath", folder)])

    def _online(self, git: Git) -> Git:
        settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "30")]
        server = self._host.env.get("GITHUB_SERVER_URL", "").rstrip("/")
        if self._host.token and server:
            # The empty value drops a header that actions/checkout left: GitHub refuses two.
            basic = base64.b64encode(f"x-access-token:{self._host.token}".encode()).decode()
            settings += [(f"http.{server}/.extraheader", value) for value in ("", f"Authorization: Basic {basic}")]
        return replace(git.with_config(settings), timeout=self._seconds)
