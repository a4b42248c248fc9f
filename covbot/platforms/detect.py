"""Picks the platform from the environment."""

from collections.abc import Callable, Mapping

from covbot.host import Host
from covbot.platforms.ci.systems import AzurePipelines, Buildkite, CircleCi, Jenkins, Woodpecker
from covbot.platforms.gitea.actions import GiteaActions, is_gitea_actions
from covbot.platforms.github.actions import GitHubActions
from covbot.platforms.gitlab.ci import GitLabCi
from covbot.platforms.interface import Platform, is_set
from covbot.platforms.laptop import Laptop, UnknownCi

# Each is hidden in all output and from git, whichever platform this is.
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN")
# JENKINS_URL alone is no sign of a job, since people set it on their laptops for Jenkins's command line client.
_JENKINS_JOB = "BUILD_NUMBER", "BRANCH_NAME", "CHANGE_ID", "GIT_COMMIT", "GIT_BRANCH", "ghprbPullId"

# The first whose test holds wins, so a system that imitates another's variables comes before it.
_PLATFORMS: tuple[tuple[type[Platform], Callable[[Mapping[str, str]], bool]], ...] = (
    (GiteaActions, is_gitea_actions),
    (GitHubActions, lambda env: is_set(env, "GITHUB_ACTIONS") or is_set(env, "GITHUB_EVENT_NAME")),
    (GitLabCi, lambda env: is_set(env, "GITLAB_CI")),
    (Jenkins, lambda env: is_set(env, "JENKINS_URL") and any(is_set(env, name) for name in _JENKINS_JOB)),
    (Buildkite, lambda env: is_set(env, "BUILDKITE")),
    (AzurePipelines, lambda env: is_set(env, "TF_BUILD") or is_set(env, "BUILD_BUILDURI")),
    (CircleCi, lambda env: is_set(env, "CIRCLECI")),
    (Woodpecker, lambda env: env.get("CI") == "woodpecker"),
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
