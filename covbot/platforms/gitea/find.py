"""Finding a Gitea server from outside its own Actions, without giving the token to any other server."""

import contextlib
import re
from functools import cached_property
from typing import TYPE_CHECKING

from covbot.errors import CovbotError
from covbot.host import Host
from covbot.model.posting import Posting
from covbot.model.settings import Settings
from covbot.platforms.address import Address, parse_address
from covbot.platforms.gitea.forge import Gitea
from covbot.platforms.github.forge import GitHub
from covbot.platforms.interface import Forge, PullRequest, Texts

if TYPE_CHECKING:
    from covbot.platforms.api import Api
    from covbot.platforms.comment import Thread
    from covbot.platforms.delivery import Delivery
    from covbot.platforms.gitea.client import GiteaApi

_OTHER_FORGES = "github.com", "gitlab.com", "bitbucket.org", "dev.azure.com", "ssh.dev.azure.com"


def by_github_variables(host: Host, address: Address | None, run_url: str | None) -> Forge | None:
    """GITHUB_SERVER_URL may name a Gitea, as it does in Gitea's own Actions."""
    github = GitHub.find(host, address, run_url)
    if not github or github.server_url == "https://github.com":
        return None
    gitea, api_url = like_github(github), host.env.get("GITHUB_API_URL", "").rstrip("/")
    if api_url:
        return gitea if api_url.endswith("/api/v1") else None
    return _GitHubOrGitea(github, gitea)


def by_named_server(host: Host, address: Address | None, run_url: str | None) -> Forge | None:
    """GITEA_SERVER_URL names it, or Woodpecker does. A clone of another server's repository is not posted there."""
    server, repository = _named_server(host), host.env.get("GITEA_REPOSITORY", "")
    if not server:
        return None
    if not repository:
        clone, named = address or _remote_address(host), parse_address(f"{server}/owner/name")
        repository = clone.repository if clone and named and clone.host == named.host else ""
    return Gitea(host, server, repository, run_url) if re.fullmatch(r"[\w.-]+/[\w.-]+", repository) else None


def by_token_alone(host: Host, address: Address | None, run_url: str | None) -> Forge | None:
    """With nothing but GITEA_TOKEN, the server is the one that hosts the repository."""
    if not host.env.get("GITEA_TOKEN", "").strip() or _named_server(host):
        return None
    clone = address or _remote_address(host)
    if not clone or clone.host in _OTHER_FORGES:
        return None
    return _PresumedGitea(host, clone.server_url, clone.repository, run_url)


def like_github(github: GitHub) -> Gitea:
    """The Gitea that GitHub's variables describe. The Action hands its `token` input over in GITHUB_TOKEN."""
    gitea = Gitea(github.host, github.server_url, github.repository, github.run_url)
    gitea.api_url = github.host.env.get("GITHUB_API_URL", "").rstrip("/") or gitea.api_url
    is_for_another_server = _named_server(github.host) not in ("", gitea.server_url)
    if github.token or not gitea.token or is_for_another_server:
        gitea.token_variable = github.token_variable
    return gitea


class _PresumedGitea(Gitea):
    """Gets the token only after it has answered as a Gitea. Git may run before that, so git never gets it."""

    signs_git_in = False

    def connect(self) -> "GiteaApi":
        from covbot.platforms.api import ApiError
        from covbot.platforms.gitea.client import is_gitea

        if not is_gitea(self, self.api_url):
            cause = f"{self.server_url} does not answer as Gitea or Forgejo, so it was not given GITEA_TOKEN"
            raise ApiError("rejected", f"{cause}. Name the server in GITEA_SERVER_URL")
        return super().connect()


class _GitHubOrGitea(Forge):
    """A server that GITHUB_SERVER_URL names, with no API address to tell by. It is asked before the first request."""

    name = "the forge"

    def __init__(self, github: GitHub, gitea: Gitea) -> None:
        super().__init__(github.host, github.server_url, github.repository, github.run_url)
        self._github, self._gitea = github, gitea
        self.token_variable = gitea.token_variable
        self.signs_git_in = bool(github.token)

    @cached_property
    def _found(self) -> Forge:
        from covbot.platforms.api import ApiError
        from covbot.platforms.gitea.client import is_gitea

        with contextlib.suppress(ApiError):
            if is_gitea(self._gitea, self._gitea.api_url):
                return self._gitea
        if not self._github.token:
            raise ApiError("rejected", f"{self.server_url} does not answer as Gitea, and GITHUB_TOKEN is not set")
        return self._github

    def connect(self) -> "Api":
        return self._found.api

    def pull_request(self, number: int) -> PullRequest:
        return self._found.pull_request(number)

    def thread(self, number: int) -> "Thread":
        return self._found.thread(number)

    def publish(self, delivery: "Delivery", posting: Posting, texts: Texts, settings: Settings) -> None:
        delivery.forge = self._found
        self._found.publish(delivery, posting, texts, settings)

    def remedy(self, status: int | None, message: str, permission: str) -> str:
        return self._found.remedy(status, message, permission)


def _named_server(host: Host) -> str:
    by_woodpecker = host.env.get("CI_FORGE_URL", "") if host.env.get("CI_FORGE_TYPE") in ("gitea", "forgejo") else ""
    return (host.env.get("GITEA_SERVER_URL") or by_woodpecker).strip().rstrip("/")


def _remote_address(host: Host) -> Address | None:
    """That of `upstream` or `origin`, where no CI system gives the repository's."""
    from covbot.git.repository import Repository

    try:
        repository = Repository.open(host)
        remote = repository.usual_remote
        return parse_address(repository.git.text("remote", "get-url", "--", remote)) if remote else None
    except CovbotError:
        return None
