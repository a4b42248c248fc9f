"""In a relay: a separate clone of the commit that the packs tested, to be read and never run.

The commit is a stranger's. Nothing in it can make git start a program or follow a link.
"""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covbot.errors import GitError, SettingsError
from covbot.git.remote import FETCH, Remote
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.pipeline.session import out_of_reach
from covbot.platforms.interface import Platform
from covbot.platforms.relay import Followed
from covbot.reports.pack import Pack
from covbot.settings.places import WRITTEN

_MOST_COMMITS = 3  # one event has a head and a test merge, and the packs are a stranger's
_SETTINGS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "core.symlinks": "false", "gc.auto": "0"}
# This overrules the commit's .gitattributes, which could name any filter that the machine has, such as Git LFS's.
_ATTRIBUTES = "* -filter\n"


def enter_tested_commit(
    platform: Platform, followed: Followed, options: Mapping[str, Any]
) -> tuple[Host, Mapping[str, Any]]:
    """The host and the options for judging there. Files that the options ask for still go to the workspace."""
    if options.get("mutate"):
        raise SettingsError("mutate would run the pull request's code, which a relay never does. Remove that input.")
    host = platform.host
    workspace = Repository.open(host)
    root = followed.folder / "tested"
    remote = _inert_clone(workspace, root, host)
    try:
        commit = _tested_commit(remote, followed) if platform.run.pr else followed.head
        _fetch(remote, commit)
        remote.repository.git.run("checkout", "--quiet", "--detach", "--no-recurse-submodules", commit)
    except GitError as error:
        raise out_of_reach(platform, f"Commit {followed.head[:7]}", error) from None
    cwd = root / (workspace.relative(host.cwd) or "")
    cwd.mkdir(parents=True, exist_ok=True)
    written = {key: str(host.cwd / options[key]) for key in WRITTEN if options.get(key)}
    return host._replace(cwd=cwd), {**options, **written}


def _inert_clone(like: Repository, root: Path, host: Host) -> Remote:
    """Makes an empty repository with the remote of `like`, and returns that remote as the new one has it."""
    name = like.usual_remote or "origin"
    url = Remote(like, name, host, patient=True).url
    object_format = "sha256" if len(like.head) == 64 else "sha1"
    root.mkdir()
    git = like.git.quiet(root, host.git_env)
    git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
    for key, value in (_SETTINGS | {f"remote.{name}.url": url}).items():
        git.run("config", key, value)
    (root / ".git/info").mkdir()
    (root / ".git/info/attributes").write_text(_ATTRIBUTES)
    return Remote(Repository.open(host._replace(cwd=root)), name, host, patient=True)


def _tested_commit(remote: Remote, followed: Followed) -> str:
    """The test merge, if a job tested one. Only the packs know it: GitHub has since made others."""
    named = Counter(Pack(file, file.name).header.commit for file in followed.packs)  # a header holds only a full id
    for commit, _ in named.most_common(_MOST_COMMITS):
        if commit != followed.head and _parents(remote, commit)[1:] == [followed.head]:
            return commit
    return followed.head


def _parents(remote: Remote, commit: str) -> list[str]:
    """Empty for a commit that the remote lacks, such as one that a job made."""
    try:
        _fetch(remote, commit)
    except GitError as error:
        if error.kind == "missing":
            return []
        raise
    return remote.repository.parents(commit)


def _fetch(remote: Remote, commit: str) -> None:
    if not remote.repository.commit(commit):
        remote.run(*FETCH, "--depth=1", "--", remote.name, commit)
