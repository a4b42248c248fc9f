"""Picks the platform from the environment."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from covbot.host import GitConfig, Host
from covbot.platforms.interface import Platform, is_set

if TYPE_CHECKING:
    from covbot.platforms.forge import Forge

# Each is hidden in all output and from git, whichever platform this is.
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN")
_TOKENS_OF_GH = "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"
_TOKENS_OF_RUNNERS = (
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "SYSTEM_ACCESSTOKEN",
    "BUILDKITE_AGENT_ACCESS_TOKEN",
)
# JENKINS_URL alone is no sign of a job, since people set it on their laptops for Jenkins's command line client.
_JENKINS_JOB = "BUILD_NUMBER", "BRANCH_NAME", "CHANGE_ID", "GIT_COMMIT", "GIT_BRANCH", "ghprbPullId"


class UnknownCi(Platform):
    """A CI system that only sets `CI`. It does not say what the run is about, so the work tree is judged."""

    def find_forge(self) -> "Forge | None":
        if not self.env.get("GITHUB_REPOSITORY") and not self.env.get("GITEA_SERVER_URL"):
            return None
        from covbot.platforms.detect_forge import find_forge

        return find_forge(self.host)

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """A token that merely lies in the environment must not replace the user's own means of access."""
        if self.env.get("GITHUB_SERVER_URL"):
            return super().git_credentials()
        if self.env.get("GITEA_SERVER_URL") and not self.env.get("GITHUB_REPOSITORY"):
            return ((), *super().git_credentials())
        return ()


class Laptop(UnknownCi):
    in_ci = False
    wording = "github"


def detect(host: Host) -> Platform:
    """A system that imitates another's variables comes before it. Only the one that is found is imported."""
    env = host.env
    if _is_gitea_actions(env):
        from covbot.platforms.gitea.actions import GiteaActions

        return GiteaActions(host)
    if is_set(env, "GITHUB_ACTIONS") or is_set(env, "GITHUB_EVENT_NAME"):
        from covbot.platforms.github.actions import GitHubActions

        return GitHubActions(host)
    if is_set(env, "GITLAB_CI"):
        from covbot.platforms.gitlab import GitLabCi

        return GitLabCi(host)
    if name := _other_system(env):
        from covbot.platforms import ci

        system: type[Platform] = getattr(ci, name)
        return system(host)
    return UnknownCi(host) if is_set(env, "CI") else Laptop(host)


def adapt(host: Host) -> Host:
    """Gives the host what the layers below need from the platform: what to hide and escape, and git's settings."""
    platform = detect(host)
    return host._replace(
        token_variables=TOKEN_VARIABLES,
        others_token_variables=_TOKENS_OF_GH + _TOKENS_OF_RUNNERS,
        escape=platform.escape,
        trusted_folders=platform.trusted_folders(),
        git_credentials=platform.git_credentials(),
    )


def _is_gitea_actions(env: Mapping[str, str]) -> bool:
    """Early runners set neither variable of their own."""
    has_its_api = is_set(env, "GITHUB_ACTIONS") and env.get("GITHUB_API_URL", "").rstrip("/").endswith("/api/v1")
    return is_set(env, "GITEA_ACTIONS") or is_set(env, "FORGEJO_ACTIONS") or has_its_api


def _other_system(env: Mapping[str, str]) -> str | None:
    """The name of its class in `ci.py`."""
    signs = {
        "Jenkins": is_set(env, "JENKINS_URL") and any(is_set(env, name) for name in _JENKINS_JOB),
        "Buildkite": is_set(env, "BUILDKITE"),
        "AzurePipelines": is_set(env, "TF_BUILD") or is_set(env, "BUILD_BUILDURI"),
        "CircleCi": is_set(env, "CIRCLECI"),
        "Woodpecker": env.get("CI") == "woodpecker",
    }
    return next((system for system, found in signs.items() if found), None)
