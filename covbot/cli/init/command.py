"""`covbot init`: writes this repository's workflow, and says what is left to do."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from covbot import __version__
from covbot.cli.init import workflows
from covbot.cli.init.recipe import Recipe
from covbot.cli.init.recipes import find_recipe
from covbot.errors import CovbotError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.naming import check_name
from covbot.model.settings import Settings
from covbot.settings.load import Loaded, load, read_file
from covbot.text import decode

WORKFLOW = ".github/workflows/covbot.yml"
RELAY = ".github/workflows/covbot-relay.yml"
USUAL_TARGET = "80"

_ACTION = re.compile(r"[A-Za-z0-9][\w.-]*(?:/[\w.-]+)+@[\w./+-]+", re.ASCII)
_TARGET = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,10})?")


def run(host: Host, options: Mapping[str, Any]) -> int:
    relay, target, action = (options.get(key) for key in ("relay", "target", "action"))
    target = None if target is None else _checked_target(target)
    if action is not None and not _ACTION.fullmatch(action):
        raise SettingsError(f"--action is {action!r}. Give OWNER/REPO@REF, such as acme/covbot@v{__version__}.")
    repository = Repository.open(host)
    root = repository.root
    loaded = load({}, root, root)
    gates_as = loaded.settings.gates_as
    # An input overrides every settings file.
    decided_in = _deciding_file(loaded)
    chosen = target or (None if decided_in else USUAL_TARGET)
    uses = action or f"OWNER/covbot@v{__version__}"
    branch = repository.default_branch() or repository.branch() or "main"
    recipe = find_recipe(repository.files(), lambda path: _read(root, path))

    texts = {WORKFLOW: workflows.workflow(recipe, branch=branch, action=uses, target=chosen, gates_as=gates_as)}
    if relay:
        texts[RELAY] = workflows.relay_workflow(action=uses, gates_as=gates_as)
    written = [path for path, text in texts.items() if _create(host, root, path, text)]

    steps = [f"Replace OWNER in {' and '.join(written)} with the account that hosts covbot."] if not action else []
    if WORKFLOW in written:
        host.print(f"It runs on pull requests, in the merge queue and on pushes to {branch}.")
        host.print(_about_target(chosen, decided_in))
        steps += _about_recipe(recipe)
    if RELAY in written:
        steps.append(f"Merge {RELAY} into {branch}: GitHub runs it only from there.")
    if loaded.translation:
        _list(host, f"Carried over from {loaded.codecov_file}:", loaded.translation.carried)
        _list(host, "Not carried over:", loaded.translation.dropped)
        _list(host, "Check names to change in branch protection:", _renamed_checks(loaded.translation.settings, loaded))
        steps.append(f"Remove the Codecov step from your workflows, and keep {loaded.codecov_file}.")
    for notice in loaded.notices:
        host.log(f"warning: {notice.message}")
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


def _deciding_file(loaded: Loaded) -> str | None:
    """The settings file that gives the patch gate a number, or turns it off."""

    def patch_targets(settings: Settings) -> list[Fraction | None]:
        return [gate.target for gate in settings.gates if gate.name == "patch"]

    targets = patch_targets(loaded.settings)
    inherited = patch_targets(loaded.translation.settings if loaded.translation else Settings())
    if targets == inherited == [None]:
        return None
    return loaded.own_file.name if loaded.own_file and targets != inherited else loaded.codecov_file


def _read(root: Path, path: str) -> str:
    """git also lists a tracked file that has been deleted, and a link to nowhere."""
    return decode(read_file(root / path) or b"") if (root / path).is_file() else ""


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


def _about_recipe(recipe: Recipe | None) -> list[str]:
    if not recipe:
        return [f"Fill in the step marked EDIT THIS STEP in {WORKFLOW}: it fails until it runs your tests."]
    steps = [f"Check that the commands under 'Run the tests' suit this {recipe.language} project."]
    return [*steps, recipe.advice] if recipe.advice else steps


def _renamed_checks(inherited: Settings, loaded: Loaded) -> list[str]:
    kept = _gate_names(loaded.settings)
    return [
        f"codecov/{name} becomes {check_name(loaded.settings.name, name)}"
        if name in kept
        else f"codecov/{name} goes, since covbot's own settings turn it off"
        for name in _gate_names(inherited)
    ]


def _gate_names(settings: Settings) -> list[str]:
    names = [gate.name for gate in settings.gates]
    for flag in (*settings.flags, settings.other_flags):
        names += [f"{gate.kind}/{gate.label}{flag.name or '<flag>'}" for gate in flag.gates]
    return names


def _list(host: Host, title: str, items: Sequence[str]) -> None:
    if items:
        host.print("\n".join(["", title, *(f"  - {item}" for item in items)]))
