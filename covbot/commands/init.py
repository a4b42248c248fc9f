"""`covbot init`: writes this repository's workflow, and says what is left to do."""

import re
import tomllib
from pathlib import Path
from typing import Any

from covbot import __version__
from covbot.errors import CovbotError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.settings import Settings
from covbot.render import workflows
from covbot.settings import codecov
from covbot.text import decode

WORKFLOW = ".github/workflows/covbot.yml"
RELAY = ".github/workflows/covbot-relay.yml"
USUAL_TARGET = "80"

_ACTION = re.compile(r"[A-Za-z0-9][\w.-]*(?:/[\w.-]+)+@[\w./+-]+", re.ASCII)
_TARGET = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,10})?")


def run(host: Host, *, relay: bool, target: str | None, action: str | None) -> int:
    target = None if target is None else _checked_target(target)
    if action is not None and not _ACTION.fullmatch(action):
        raise SettingsError(f"--action is {action!r}. Give OWNER/REPO@REF, such as acme/covbot@v{__version__}.")
    repository = Repository.open(host)
    root = repository.root
    place = next((place for place in codecov.PLACES if (root / place).is_file()), None)
    translation = codecov.translate(_read(root, place), place) if place else None
    inherited = translation.settings if translation else Settings()
    own_place, own = _own_settings(root)

    # An input overrides every settings file.
    decided_in = own_place if str(own.get("target", "auto")).lower() != "auto" else None
    if place and not any(gate.name == "patch" and gate.target is None for gate in inherited.gates):
        decided_in = decided_in or place
    chosen = target or (None if decided_in else USUAL_TARGET)
    gates_as: workflows.GatesAs = "statuses" if own.get("gates-as", inherited.gates_as) == "statuses" else "checks"
    uses = action or f"OWNER/covbot@v{__version__}"
    branch = repository.default_branch() or repository.branch() or "main"
    suite = workflows.find_suite(repository.files(), lambda path: _read(root, path))

    texts = {WORKFLOW: workflows.workflow(suite, branch=branch, action=uses, target=chosen, gates_as=gates_as)}
    if relay:
        texts[RELAY] = workflows.relay_workflow(action=uses, gates_as=gates_as)
    written = [path for path, text in texts.items() if _create(host, root, path, text)]

    steps = [f"Replace OWNER in {' and '.join(written)} with the account that hosts covbot."] if not action else []
    if WORKFLOW in written:
        host.print(f"It runs on pull requests, in the merge queue and on pushes to {branch}.")
        host.print(_about_target(chosen, decided_in))
        steps += _about_suite(suite)
    if RELAY in written:
        steps.append(f"Merge {RELAY} into {branch}: GitHub runs it only from there.")
    if place and translation:
        _list(host, f"Carried over from {place}:", list(translation.carried))
        _list(host, "Not carried over:", list(translation.dropped))
        _list(host, "Check names to change in branch protection:", _check_names(inherited))
        for notice in translation.notices:
            host.log(f"warning: {notice.message}")
        steps.append(f"Remove the Codecov step from your workflows, and keep {place}.")
    if written:
        _list(host, "Next:", steps)
    return 0


def _checked_target(target: str) -> str:
    text = target.strip().lower().removesuffix("%").strip()
    if text == "auto":
        return text
    if not _TARGET.fullmatch(text) or float(text) > 100:
        raise SettingsError(f"--target is {target!r}. Give auto, or a percentage from 0 to 100 such as 80.")
    # YAML 1.1 reads a number with a leading zero as octal.
    return re.sub(r"^0+(?=[0-9])", "", text)


def _own_settings(root: Path) -> tuple[str, dict[str, Any]]:
    place = "covbot.toml" if (root / "covbot.toml").is_file() else "pyproject.toml"
    try:
        table: Any = tomllib.loads(_read(root, place))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{place} is not valid TOML: {error}. Correct it, and run covbot init again.") from None
    for key in ("tool", "covbot") if place == "pyproject.toml" else ():
        table = table.get(key) if isinstance(table, dict) else None
    return place, table if isinstance(table, dict) else {}


def _read(root: Path, path: str) -> str:
    """git also lists a tracked file that has been deleted."""
    try:
        return decode((root / path).read_bytes()) if (root / path).is_file() else ""
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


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
        advice = "Check that .github/workflows is a folder that you can write to."
        raise CovbotError(f"{path} cannot be written: {error.strerror}. {advice}", "unwritable") from None
    host.print(f"Wrote {path}.")
    return True


def _about_target(target: str | None, decided_in: str | None) -> str:
    if not target:
        return f"It sets no target, since {decided_in} decides the patch gate."
    stated = f"Its patch target is {target}{'' if target == 'auto' else '%'}"
    return f"{stated}, which overrides {decided_in}." if decided_in else f"{stated}; without that line it is auto."


def _about_suite(suite: workflows.Suite | None) -> list[str]:
    if not suite:
        return [f"Fill in the step marked EDIT THIS STEP in {WORKFLOW}: it fails until it runs your tests."]
    steps = [f"Check that the commands under 'Run the tests' suit this {suite.language} project."]
    return [*steps, suite.advice] if suite.advice else steps


def _check_names(settings: Settings) -> list[str]:
    names = [gate.name for gate in settings.gates]
    for flag in (*settings.flags, settings.other_flags):
        names += [f"{gate.kind}/{gate.label}{flag.name or '<flag>'}" for gate in flag.gates]
    return [f"codecov/{name} becomes covbot/{name}" for name in names]


def _list(host: Host, title: str, items: list[str]) -> None:
    if items:
        host.print("\n".join(["", title, *(f"  - {item}" for item in items)]))
