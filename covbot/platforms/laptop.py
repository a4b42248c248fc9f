"""The places that do not say what the run is about. There the work tree is judged, unless `--committed` is given."""

from covbot.host import GitConfig
from covbot.platforms.interface import Forge, Platform


class UnknownCi(Platform):
    """A CI system that only sets `CI`."""

    def find_forge(self) -> Forge | None:
        from covbot.platforms.forges import find_forge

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
