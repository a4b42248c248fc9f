"""What every command in a repository starts from: the platform, the repository, its remote and the settings."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covbot.errors import GitError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.settings import Settings
from covbot.platforms.detect import detect
from covbot.platforms.interface import Platform, Run
from covbot.settings.load import Loaded, Reader, load, read_file

if TYPE_CHECKING:
    from covbot.git.remote import Remote

NO_REMOTE = "there is no remote to fetch it from, or --offline forbids it"


class Session(NamedTuple):
    host: Host
    platform: Platform
    repository: Repository
    remote: "Remote | None"
    loaded: Loaded
    read: Reader  # of settings and templates
    options: Mapping[str, Any]  # those on the command line
    posts: bool = False  # the command will post, so it may as well ask the forge

    @property
    def run(self) -> Run:
        return self.platform.run

    @property
    def commits_only(self) -> bool:
        return self.run.commits_only or self.settings.committed

    @property
    def settings(self) -> Settings:
        return self.loaded.settings

    @property
    def online(self) -> "Remote | None":
        return None if self.settings.offline else self.remote


def open_session(
    host: Host, options: Mapping[str, Any], *, patient: bool = False, platform: Platform | None = None
) -> Session:
    """`patient` is for commands whose whole job is on the remote."""
    platform = platform or detect(host)
    run = platform.run
    repository = Repository.open(host)
    if options.get("offline"):
        repository.go_offline()
    patient = patient or platform.in_ci

    def source() -> "Remote | None":
        remote = None if options.get("offline") else _remote(repository, options.get("remote"), host, patient)
        if remote:
            remote.serve_partial_clone()
        return remote

    if run.settings_from_base and (trusted := run.relayed_by or run.base):
        need_commits(platform, repository, source(), trusted)
        read = _from_base(repository, trusted)
    else:
        read = _from_checkout(repository, source)
    loaded = load(options, repository.root, host.cwd, read)
    if loaded.settings.committed and not run.commits_only:
        loaded = loaded._replace(settings=_without_uncommitted(loaded.settings, repository))
    session = Session(
        host, platform, repository, _remote(repository, loaded.settings.remote, host, patient), loaded, read, options
    )
    if loaded.settings.offline:
        repository.go_offline()
    elif session.online:
        session.online.serve_partial_clone()
    return session


def need_commits(platform: Platform, repository: Repository, remote: "Remote | None", *commits: str) -> None:
    cause: GitError | str = NO_REMOTE
    try:
        if remote:
            remote.fetch(*commits)
    except GitError as error:
        cause = error
    if missing := next((commit for commit in commits if not repository.commit(commit)), None):
        raise out_of_reach(platform, f"Commit {missing[:7]}", cause)


def out_of_reach(platform: Platform, what: str, cause: GitError | str) -> GitError:
    kind, advice = cause.kind if isinstance(cause, GitError) else None, platform.remedies.short_history
    if kind == "missing":
        advice = "A force push may have replaced it. Start a run for the newest commit."
    elif kind in ("denied", "unreachable", "timeout"):
        first = platform.remedies.fetch_denied if kind == "denied" else "Run this job again."
        advice = f"{first} Or {advice[0].lower()}{advice[1:]}"
    return GitError(f"{what} is not in this checkout, and {cause}. {advice}", "missing-commit")


def _without_uncommitted(settings: Settings, repository: Repository) -> Settings:
    """A report lists a scratch file like any other, and it would lower the coverage of the committed project."""
    uncommitted, ignore = repository.uncommitted_files(), settings.ignore
    return settings._replace(ignore=lambda path: path in uncommitted or bool(ignore and ignore(path)))


def _remote(repository: Repository, name: str | None, host: Host, patient: bool) -> "Remote | None":
    if name and name not in repository.remotes:
        known = (
            f"The remotes are: {', '.join(repository.remotes)}."
            if repository.remotes
            else "Add it with git remote add."
        )
        raise SettingsError(f"There is no remote {name!r}. {known}", "unknown-remote")
    name = name or repository.usual_remote
    if not name:
        return None
    from covbot.git.remote import Remote

    return Remote(repository, name, host, patient)


def _from_checkout(repository: Repository, allow_fetching: Callable[[], object]) -> Reader:
    """A sparse checkout must not change the settings."""
    is_sparse = (repository.git_dir / "info/sparse-checkout").exists()

    def read(file: Path) -> bytes | None:
        data = read_file(file)
        if data is None and is_sparse and (path := repository.relative(file)) and path in repository.left_out:
            allow_fetching()
            return repository.blobs(repository.head, [path]).get(path)
        return data

    return read


def _from_base(repository: Repository, base: str) -> Reader:
    """This run has a token that can write, so a fork must not choose its own settings or template."""

    def read(file: Path) -> bytes | None:
        path = repository.relative(file)
        return read_file(file) if path is None else repository.blobs(base, [path]).get(path)

    return read
