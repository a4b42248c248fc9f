"""`covbot init`: writes this repository's workflow or prints the lines to add to one, and says what is left to do."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from covbot import __version__
from covbot.cli.init import gates
from covbot.cli.init.additions import PLAIN_FLAG
from covbot.cli.init.existing import read_workflows
from covbot.cli.init.plan import GITHUB, GITLAB, RELAY, Facts, for_actions, for_gitlab
from covbot.cli.init.recipes import find_recipe
from covbot.cli.init.workflows import Choices
from covbot.errors import CovbotError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.settings.load import load, read_file
from covbot.text import decode

USUAL_TARGET = "80"

_ACTION = re.compile(r"[A-Za-z0-9][\w.-]*(?:/[\w.-]+)+@[\w./+-]+", re.ASCII)
_TARGET = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,10})?")


def run(host: Host, options: Mapping[str, Any]) -> int:
    target, action = options.get("target"), options.get("action")
    target = None if target is None else _checked_target(target)
    if action is not None and not _ACTION.fullmatch(action):
        raise SettingsError(f"--action is {action!r}. Give OWNER/REPO@REF, such as acme/covbot@v{__version__}.")
    repository = Repository.open(host)
    root, paths = repository.root, repository.files()
    read, relay = partial(_read, root), bool(options.get("relay"))
    loaded = load({}, root, root)
    place = _place_of_ci(repository, paths)
    if relay and place != GITHUB:
        raise SettingsError(f"--relay is for GitHub, and this repository's CI is in {place}. Leave the option out.")
    existing = read_workflows({path: read(path) for path in paths if _is_workflow(path, place)})

    # An input overrides every settings file, so a target of init's own could weaken a gate.
    decided_by = gates.who_decides(loaded, existing)
    needed_flags = gates.needed_flags(loaded)
    choices = Choices(
        action or f"OWNER/covbot@v{__version__}",
        target or (None if decided_by else USUAL_TARGET),
        loaded.settings.gates_as,
        min(needed_flags) if len(needed_flags) == 1 and PLAIN_FLAG.fullmatch(min(needed_flags)) else "",
    )
    branch = repository.default_branch() or repository.branch() or "main"
    facts = Facts(read, branch, find_recipe(paths, read), choices, needed_flags)
    if place == GITLAB:
        plan = for_gitlab(facts)
    else:
        plan = for_actions(facts, place, existing, standalone=bool(options.get("standalone")), relay=relay)

    written = [path for path, text in plan.files.items() if _create(host, root, path, text)]
    for text in filter(None, (plan.to_paste, plan.remark)):
        host.print(text)
    is_new = bool(plan.to_paste) or f"{place}/covbot.yml" in written
    if is_new:
        host.print(_about_target(choices.target, decided_by))
    steps = list(plan.steps) if is_new else []
    if choices.action.startswith("OWNER/") and (is_new or written):
        steps.insert(0, "Replace OWNER with the account that hosts covbot.")
    if RELAY in written:
        steps.append(f"Merge {RELAY} into {branch}: GitHub runs it only from there.")
    if loaded.translation:
        _list(host, f"Carried over from {loaded.codecov_file}:", loaded.translation.carried)
        _list(host, "Not carried over:", loaded.translation.dropped)
        _list(
            host,
            "Check names to change in branch protection:",
            gates.renamed_checks(loaded.translation.settings, loaded),
        )
        steps.append(f"Remove the Codecov step from your workflows, and keep {loaded.codecov_file}.")
    for notice in loaded.notices:
        host.log(f"warning: {notice.message}")
    if is_new or written:
        _list(host, "Next:", steps)
    return 0


def _place_of_ci(repository: Repository, paths: Sequence[str]) -> str:
    """The folder of the workflows, or GitLab's file. Forgejo and Gitea read `.github/` only if their own is absent."""
    for folder in ".forgejo/workflows", ".gitea/workflows":
        if any(_is_workflow(path, folder) for path in paths):
            return folder
    remote = repository.usual_remote
    address = (remote and repository.git.answer("config", "--get", f"remote.{remote}.url")) or ""
    server = re.sub(r"^(?:[\w+]+://)?(?:[^/@]*@)?([^/:]*).*", r"\1", address).lower()
    # A repository on GitHub may keep GitLab's file for a mirror.
    return GITLAB if "gitlab" in server or (GITLAB in paths and "github" not in server) else GITHUB


def _is_workflow(path: str, folder: str) -> bool:
    return path.rpartition("/")[0] == folder and path.endswith((".yml", ".yaml"))


def _checked_target(target: str) -> str:
    text = target.strip().lower().removesuffix("%").strip()
    if text == "auto":
        return text
    if not _TARGET.fullmatch(text) or float(text) > 100:
        raise SettingsError(f"--target is {target!r}. Give auto, or a percentage from 0 to 100 such as 80.")
    # YAML 1.1 reads a number with a leading zero as octal.
    return re.sub(r"^0+(?=[0-9])", "", text)


def _read(root: Path, path: str) -> str:
    """git also lists a tracked file that has been deleted, and a link to nowhere."""
    return decode(read_file(root / path) or b"").replace("\r\n", "\n") if (root / path).is_file() else ""


def _create(host: Host, root: Path, path: str, text: str) -> bool:
    file = root / path
    for existing in file, file.with_suffix(".yaml"):
        if existing.exists() or existing.is_symlink():
            host.print(f"Kept {existing.relative_to(root).as_posix()}, which exists. Delete it to have a new one.")
            return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode(errors="replace"))
    except OSError as error:
        advice = f"Check that {path.rpartition('/')[0]} is a folder that you can write to."
        raise CovbotError(f"{path} cannot be written: {error.strerror}. {advice}", "unwritable") from None
    host.print(f"Wrote {path}.")
    return True


def _about_target(target: str | None, decided_by: str | None) -> str:
    if not target:
        return f"covbot gets no target here, so the patch gate follows {decided_by}."
    stated = f"The patch target is {target}{'' if target == 'auto' else '%'}"
    return f"{stated}, which overrides {decided_by}." if decided_by else f"{stated}."


def _list(host: Host, title: str, items: Sequence[str]) -> None:
    if items:
        host.print("\n".join(["", title, *(f"  - {item}" for item in items)]))
