"""Which forge to post to, from a CI system that belongs to none."""

from collections.abc import Callable

from covbot.host import Host
from covbot.platforms.address import Address
from covbot.platforms.gitea import find as gitea
from covbot.platforms.github.forge import GitHub
from covbot.platforms.interface import Forge

# Each takes the host, the repository's address and that of the run's page. The first that finds a forge wins.
_FINDERS: tuple[Callable[[Host, Address | None, str | None], Forge | None], ...] = (
    gitea.by_github_variables,
    gitea.by_named_server,
    GitHub.find,
    gitea.by_token_alone,
)


def find_forge(host: Host, address: Address | None = None, run_url: str | None = None) -> Forge | None:
    return next((forge for find in _FINDERS if (forge := find(host, address, run_url))), None)
