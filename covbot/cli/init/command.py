"""`covbot init`: writes this repository's workflow or prints a patch for its own, and says what is left to do."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from covbot import __version__
from covbot.cli.init.actions import RELAY, for_actions
from covbot.cli.init.document import Document, patch
from covbot.cli.init.gitlab import GITLAB, for_gitlab, new_pipeline
from covbot.cli.init.plan import GITHUB, Facts, Plan
from covbot.cli.init.recipes import find_recipe
from covbot.errors import CovbotError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.naming import check_name
from covbot.model.notice import some
from covbot.model.settings import Settings
from covbot.settings.load import LARGEST_FILE, Loaded, load, read_file
from covbot.text import decode

USUAL_TARGET = "80"

_ACTION = re.compile(r"[A-Za-z0-9][\w.-]*(?:/[\w.-]+)+@[\w./+-]+", re.ASCII)
_TARGET = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,10})?")
_USES_CODECOV = re.compile(r"^[^#\n]*codecov", re.IGNORECASE | re.MULTILINE)


def run(host: Host, options: Mapping[str, Any]) -> int:
    target, action, relay = options.get("target"), options.get("action"), bool(options.get("relay"))
    target = None if target is None else _checked_target(target)
    if action is not None and not _ACTION.fullmatch(action):
        raise SettingsError(f"--action is {action!r}. Give OWNER/REPO@REF, such as acme/covbot@v{__version__}.")
    repository = Repository.open(host)
    root, paths = repository.root, repository.files()
    loaded = load({}, root, root)
    place = _place_of_ci(repository, paths)
    if relay and place != GITHUB:
        raise SettingsError(f"--relay is for GitHub, and this repository's CI is in {place}. Leave the option out.")
    documents = dict(_read_documents(host, root, paths, place))

    # An input overrides every settings file, so a target of init's own could weaken a gate.
    decided_by = _who_decides(loaded, documents)
    facts = Facts(
        paths=paths,
        read=partial(_read, root),
        branch=repository.default_branch() or repository.branch() or "main",
        recipe=find_recipe(paths, partial(_read, root)),
        settings=loaded.settings,
        gated_flags=_gated_flags(loaded),
        action=action or f"OWNER/covbot@v{__version__}",
        target=target or (None if decided_by else USUAL_TARGET),
        is_target_given=bool(target),
    )
    if place == GITLAB:
        plan = for_gitlab(facts, documents[GITLAB]) if GITLAB in documents else new_pipeline(facts)
    else:
        plan = for_actions(facts, place, documents, standalone=bool(options.get("standalone")), relay=relay)

    host, texts = _carry_out(host, root, plan, documents)
    if plan.remark:
        host.print(plan.remark)
    if texts and not any(facts.action.partition("@")[0] in document.text for document in documents.values()):
        host.print(_about_target(facts.target, decided_by))
    if loaded.translation:
        _list(host, f"Carried over from {loaded.codecov_file}, which you keep:", loaded.translation.carried)
        _list(host, "Not carried over:", loaded.translation.dropped)
        _list(host, "Check names to change in branch protection:", _renamed_checks(loaded.translation.settings, loaded))
    for notice in loaded.notices:
        host.log(f"warning: {notice.message}")
    if texts:
        _list(host, "Next:", list(dict.fromkeys(_left_to_do(facts, plan, documents, texts))))
    return 0


def _read_documents(host: Host, root: Path, paths: Sequence[str], place: str) -> Iterator[tuple[str, Document]]:
    """The workflows, and the repository's own actions."""
    for path in sorted(paths):
        is_action = place != GITLAB and path.endswith(("/action.yml", "/action.yaml"))
        is_wanted = path == place or _is_workflow(path, place) or is_action
        if not is_wanted or not path.isprintable() or (root / path).is_symlink() or not (root / path).is_file():
            continue
        data = read_file(root / path) or b""
        try:
            if len(data) > LARGEST_FILE:
                raise ValueError("it is larger than 1 MiB")
            yield path, Document(data.decode(errors="surrogateescape"))
        except ValueError as cause:
            if path == GITLAB:
                raise SettingsError(f"{path} cannot be read: {cause}. Correct or delete it.") from None
            if not is_action:
                host.log(f"warning: {path} is left out, since {cause}.")


def _carry_out(host: Host, root: Path, plan: Plan, documents: Mapping[str, Document]) -> tuple[Host, dict[str, str]]:
    """Returns where to say the rest, and the files' new texts. If a file of the user's must change, all is a patch."""
    edited = dict(plan.edited)
    taken = {path: name for path in plan.created if (name := _taken(root, path))}
    created = {path: text for path, text in plan.created.items() if path not in taken}
    if edited:
        if isinstance(host.stdout, io.TextIOWrapper):
            host.stdout.reconfigure(newline="")  # Windows would change the patch's line ends
        changes = [patch(path, documents[path].text, text) for path, text in edited.items()]
        changes += [patch(path, None, text) for path, text in created.items()]
        host._replace(escape=str).print("".join(changes))
        host = host._replace(stdout=host.stderr)
        where = "" if host.cwd.samefile(root) else " at the repository's root"
        host.print(f"\nThis patch is for {some([*edited, *created])}. To apply it, pipe it to `git apply`{where}.")
    else:
        for path, text in created.items():
            _create(root, path, text)
            host.print(f"Wrote {path}.")
    for name in taken.values():
        host.print(f"Kept {name}, which exists. Delete it to have a new one.")
    return host, edited | created


def _left_to_do(facts: Facts, plan: Plan, documents: Mapping[str, Document], texts: Mapping[str, str]) -> Iterator[str]:
    if facts.action.startswith("OWNER/"):
        yield "Replace OWNER with the account that hosts covbot, or give --action."
    yield from plan.steps
    if RELAY in texts:
        yield f"Merge {RELAY} into {facts.branch}: GitHub runs it only from there."
    if left := [path for path in documents if _USES_CODECOV.search(texts.get(path, documents[path].text))]:
        yield f"Remove what is left of Codecov from {', '.join(left)}."


def _who_decides(loaded: Loaded, documents: Mapping[str, Document]) -> str | None:
    """What sets the patch gate today. A settings file without a target means `auto`, and so does Codecov."""
    files = [name for name in (loaded.own_file and loaded.own_file.name, loaded.codecov_file) if name]
    uses_codecov = any(_USES_CODECOV.search(document.text) for document in documents.values())
    return " and ".join(files) or ("Codecov's default, auto" if uses_codecov else None)


def _gated_flags(loaded: Loaded) -> frozenset[str]:
    named = {flag.name for flag in loaded.settings.flags if flag.gates}
    named |= set(loaded.translation.status_flags if loaded.translation else ())
    return frozenset(name for name in named if not loaded.settings.flag_rule(name).reports)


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
    return decode(read_file(root / path) or b"") if (root / path).is_file() else ""


def _taken(root: Path, path: str) -> str:
    """The file that has this name already, with either ending."""
    names = path, path.removesuffix(".yml") + ".yaml"
    return next((name for name in names if (root / name).exists() or (root / name).is_symlink()), "")


def _create(root: Path, path: str, text: str) -> None:
    file = root / path
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode(errors="replace"))
    except OSError as error:
        advice = f"Check that {path.rpartition('/')[0]} is a folder that you can write to."
        raise CovbotError(f"{path} cannot be written: {error.strerror}. {advice}", "unwritable") from None


def _about_target(target: str | None, decided_by: str | None) -> str:
    if not target:
        return f"covbot gets no target here, so the patch gate follows {decided_by}."
    stated = f"The patch target is {target}{'' if target == 'auto' else '%'}"
    return f"{stated}, which overrides {decided_by}." if decided_by else f"{stated}."


def _list(host: Host, title: str, items: Sequence[str]) -> None:
    if items:
        host.print("\n".join(["", title, *(f"  - {item}" for item in items)]))
