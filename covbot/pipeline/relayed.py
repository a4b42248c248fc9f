"""In a relay: a checkout of the commit that the packs tested, to be read and never run."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from covbot.errors import GitError, SettingsError
from covbot.git.inert import InertClone
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.pipeline.session import out_of_reach
from covbot.platforms.interface import Platform
from covbot.platforms.relay import Followed
from covbot.reports.pack import Pack
from covbot.settings.places import WRITTEN

_MOST_COMMITS = 3  # one event has a head and a test merge, and the packs are a stranger's


def enter_tested_commit(
    platform: Platform, followed: Followed, options: Mapping[str, Any]
) -> tuple[Host, Mapping[str, Any]]:
    """The host and the options for judging there. Files that the options ask for still go to the workspace."""
    if options.get("mutate"):
        raise SettingsError("mutate would run the pull request's code, which a relay never does. Remove that input.")
    host = platform.host
    workspace = Repository.open(host)
    clone = InertClone(workspace, followed.folder / "tested", host)
    try:
        clone.check_out(_tested_commit(clone, followed, is_pull_request=bool(platform.run.pr)))
    except GitError as error:
        raise out_of_reach(platform, f"Commit {followed.head[:7]}", error) from None
    cwd = clone.root / (workspace.relative(host.cwd) or "")
    cwd.mkdir(parents=True, exist_ok=True)
    written = {key: str(host.cwd / options[key]) for key in WRITTEN if options.get(key)}
    return host._replace(cwd=cwd), {**options, **written}


def _tested_commit(clone: InertClone, followed: Followed, *, is_pull_request: bool) -> str:
    """The test merge, if a job tested one. Only the packs know it: GitHub has since made others."""
    named = Counter(Pack(file, file.name).header.commit for file in followed.packs if is_pull_request)
    for commit, _ in named.most_common(_MOST_COMMITS):
        if commit != followed.head and clone.parents(commit)[1:] == [followed.head]:
            return commit
    return followed.head
