"""Picks the platform from the environment."""

from collections.abc import Callable, Mapping

from covbot.host import Host
from covbot.platforms.github.actions import GitHubActions
from covbot.platforms.interface import Platform, is_set
from covbot.platforms.laptop import Laptop, UnknownCi

# Each is hidden in all output and from git, whichever platform this is.
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GITEA_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN")

# The first whose test holds wins, so a system that imitates another's variables comes before it.
_PLATFORMS: tuple[tuple[type[Platform], Callable[[Mapping[str, str]], bool]], ...] = (
    (GitHubActions, lambda env: is_set(env, "GITHUB_ACTIONS") or is_set(env, "GITHUB_EVENT_NAME")),
    (UnknownCi, lambda env: is_set(env, "CI")),
)


def detect(host: Host) -> Platform:
    return next((platform for platform, applies in _PLATFORMS if applies(host.env)), Laptop)(host)


def adapt(host: Host) -> Host:
    """Gives the host what the layers below need from the platform: what to hide and escape, and git's settings."""
    platform = detect(host)
    return host._replace(
        token_variables=TOKEN_VARIABLES,
        escape=platform.escape,
        trusted_folders=platform.trusted_folders(),
        git_credentials=platform.git_credentials(),
    )
