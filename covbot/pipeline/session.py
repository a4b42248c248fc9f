"""What every command in a repository starts from: the event, the repository, its remote and the settings."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from covbot.errors import GitError, SettingsError
from covbot.git.remote import Remote
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.settings import Settings
from covbot.platforms.github.event import Event, read_event
from covbot.settings.load import Loaded, Reader, load, read_file


class Session(NamedTuple):
    host: Host
    event: Event
    repository: Repository
    remote: Remote | None
    loaded: Loaded
    read: Reader  # of settings and templates

    @property
    def settings(self) -> Settings:
        return self.loaded.settings

    @property
    def online(self) -> Remote | None:
        return None if self.settings.offline else self.remote


def open_session(host: Host, options: Mapping[str, Any], *, patient: bool = False) -> Session:
    """`patient` is for commands whose whole job is on the remote."""
    event = read_event(host.env)
    repository = Repository.open(host)
    patient = patient or host.in_ci

    def source() -> Remote | None:
        remote = None if options.get("offline") else _remote(repository, options.get("remote"), host, patient)
        if remote:
            remote.serve_partial_clone()
        return remote

    if event.name == "pull_request_target" and event.base:
        read = _from_base(repository, event.base, source())
    else:
        read = _from_checkout(repository, source)
    loaded = load(options, repository.root, host.cwd, read)
    session = Session(host, event, repository, _remote(repository, loaded.settings.remote, host, patient), loaded, read)
    if session.online:
        session.online.serve_partial_clone()
    return session


def need_commits(repository: Repository, remote: Remote | None, *commits: str) -> None:
    cause = "there is no remote to fetch it from, or --offline forbids it"
    try:
        if remote:
            remote.fetch(*commits)
    except GitError as error:
        cause = str(error)
    if missing := next((commit for commit in commits if not repository.commit(commit)), None):
        raise out_of_reach(f"Commit {missing[:7]}", cause)


def out_of_reach(what: str, cause: GitError | str) -> GitError:
    advice = "Give the job contents: read, or check out with fetch-depth: 0."
    return GitError(f"{what} is not in this checkout, and {cause}. {advice}", "missing-commit")


def _remote(repository: Repository, name: str | None, host: Host, patient: bool) -> Remote | None:
    if name and name not in repository.remotes:
        known = (
            f"The remotes are: {', '.join(repository.remotes)}."
            if repository.remotes
            else "Add it with git remote add."
        )
        raise SettingsError(f"There is no remote {name!r}. {known}", "unknown-remote")
    name = name or repository.usual_remote
    return Remote(repository, name, host, patient) if name else None


def _from_checkout(repository: Repository, allow_fetching: Callable[[], object]) -> Reader:
    """A sparse checkout must not change the settings."""
    is_sparse = (repository.git_dir / "info/sparse-checkout").exists()

    def read(file: Path) -> bytes | None:
        data = read_file(file)
        if data is None and is_sparse and (path := repository.relative(file)) and repository.is_left_out(path):
            allow_fetching()
            return repository.blobs(repository.head, [path]).get(path)
        return data

    return read


def _from_base(repository: Repository, base: str, remote: Remote | None) -> Reader:
    """This event has a token that can write, so a fork must not choose its own settings or template."""
    need_commits(repository, remote, base)

    def read(file: Path) -> bytes | None:
        path = repository.relative(file)
        return read_file(file) if path is None else repository.blobs(base, [path]).get(path)

    return read
