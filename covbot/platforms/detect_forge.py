"""Which forge to post to, from a CI system that belongs to none.

A token goes only to a server that a variable names for it, or for GITHUB_TOKEN to github.com. The address of a clone
says which repository is meant, and never which server: anyone can get a remote added.
"""

import re
from functools import cached_property
from typing import NamedTuple

from covbot.errors import CovbotError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.platforms.forge import Forge
from covbot.platforms.gitea.forge import Gitea
from covbot.platforms.github.forge import PUBLIC_SERVER, REPOSITORY, GitHub

_HOST = r"(?P<host>[A-Za-z0-9.-]+)"
_URL = re.compile(rf"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?{_HOST}(?P<port>:\d+)?/(?P<path>.*)")
_SCP_STYLE = re.compile(rf"[\w.-]+@{_HOST}:/?(?P<path>.*)")
_PATH = re.compile(r"(?P<prefix>(?:[\w.-]+/)*)(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


class Address(NamedTuple):
    host: str
    server_url: str  # with any path that comes before the owner, and without credentials
    repository: str  # "owner/name"


def parse_address(url: str) -> Address | None:
    """`git@github.com:acme/shop.git` gives `https://github.com` and `acme/shop`."""
    found = _URL.fullmatch(url) or _SCP_STYLE.fullmatch(url)
    path = _PATH.fullmatch(found["path"]) if found else None
    if not found or not path or {".", ".."} & set(found["path"].split("/")):
        return None
    host, scheme = found["host"].lower(), found.groupdict().get("scheme") or "ssh"
    origin = f"{scheme}://{host}{found['port'] or ''}" if scheme.startswith("http") else f"https://{host}"
    return Address(host, f"{origin}/{path['prefix']}".rstrip("/"), path["repository"])


def find_forge(host: Host, address: Address | None = None, run_url: str | None = None) -> Forge | None:
    """`address` is the repository's, and `run_url` that of the run's page. Sends no request."""
    is_on_github = address and (host.env.get("GITHUB_SERVER_URL") or address.host == "github.com")
    github = GitHub.find(host, address.repository if address and is_on_github else "", run_url)
    if not github or not github.token or github.server_url == PUBLIC_SERVER:
        return _named_gitea(host, address, run_url) or github
    # GITHUB_SERVER_URL may name a Gitea, as it does in Gitea's own Actions.
    if not host.env.get("GITHUB_API_URL"):
        return _GitHubOrGitea(host, github.server_url, github.repository, run_url)
    if github.api_url.endswith("/api/v1"):
        return as_gitea(github)
    return _named_gitea(host, address, run_url) or github


def as_gitea(github: GitHub) -> Gitea:
    """The Gitea that GitHub's variables describe, with the token that belongs to them."""
    gitea = Gitea(github.host, github.server_url, github.repository, github.run_url)
    gitea.api_url = github.host.env.get("GITHUB_API_URL", "").rstrip("/") or gitea.api_url
    gitea.token_variable = github.token_variable
    return gitea


def gitea_server(host: Host) -> str:
    """The one that GITEA_SERVER_URL or Woodpecker names, if any."""
    server = host.env.get("GITEA_SERVER_URL", "")
    if not server and host.env.get("CI_FORGE_TYPE") in ("gitea", "forgejo"):
        server = host.env.get("CI_FORGE_URL", "")
    return server.strip().rstrip("/")


def remote_url(host: Host) -> str:
    """That of `upstream` or `origin`, where no CI system gives the repository's."""
    try:
        repository = Repository.open(host)
        remote = repository.usual_remote
        return repository.git.text("remote", "get-url", "--", remote) if remote else ""
    except CovbotError:
        return ""


def _named_gitea(host: Host, address: Address | None, run_url: str | None) -> Gitea | None:
    """A clone of another server's repository is not posted there."""
    server, repository = gitea_server(host), host.env.get("GITEA_REPOSITORY", "")
    if server and not repository:
        clone, named = address or parse_address(remote_url(host)), parse_address(f"{server}/owner/name")
        if clone and named and clone.host == named.host:
            repository = clone.repository
    return Gitea(host, server, repository, run_url) if server and REPOSITORY.fullmatch(repository) else None


class _GitHubOrGitea(GitHub):
    """A server that GITHUB_SERVER_URL names, with no API address to tell by. It is asked before the first request."""

    name = "the forge"

    @cached_property
    def identified(self) -> Forge:
        gitea = as_gitea(self)
        return gitea if gitea.answers() else GitHub(self.host, self.server_url, self.repository, self.run_url)
