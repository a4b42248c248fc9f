"""`covbot init`: writes this repository's workflow or prints the lines to add to one, and says what is left to do."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from covbot import __version__
from covbot.cli.init import workflows
from covbot.cli.init.additions import PLAIN_FLAG, about_flags, additions
from covbot.cli.init.existing import Workflow, gitlab_test_job, read_workflows
from covbot.cli.init.recipe import Recipe
from covbot.cli.init.recipes import find_recipe
from covbot.cli.init.workflows import Choices
from covbot.errors import CovbotError, SettingsError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.naming import check_name
from covbot.model.settings import Settings
from covbot.settings.load import Loaded, load, read_file
from covbot.text import decode

GITHUB = ".github/workflows"
WORKFLOW = f"{GITHUB}/covbot.yml"
RELAY = f"{GITHUB}/covbot-relay.yml"
GITLAB = ".gitlab-ci.yml"
USUAL_TARGET = "80"

_ACTION = re.compile(r"[A-Za-z0-9][\w.-]*(?:/[\w.-]+)+@[\w./+-]+", re.ASCII)
_TARGET = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,10})?")
_TEST_SETTINGS = ("tox.ini", "tox.toml", "noxfile.py", "pytest.ini", "setup.cfg", "pyproject.toml", "package.json")


class Plan(NamedTuple):
    """What `init` will do. Nothing is written until all of it is known."""

    files: dict[str, str]
    to_paste: str = ""
    steps: tuple[str, ...] = ()


class Facts(NamedTuple):
    root: Path
    branch: str
    recipe: Recipe | None
    choices: Choices
    needed_flags: frozenset[str]


def run(host: Host, options: Mapping[str, Any]) -> int:
    target, action = options.get("target"), options.get("action")
    target = None if target is None else _checked_target(target)
    if action is not None and not _ACTION.fullmatch(action):
        raise SettingsError(f"--action is {action!r}. Give OWNER/REPO@REF, such as acme/covbot@v{__version__}.")
    repository = Repository.open(host)
    root, paths = repository.root, repository.files()
    loaded = load({}, root, root)
    place = _place_of_ci(repository, paths)
    if options.get("relay") and place != GITHUB:
        raise SettingsError(f"--relay is for GitHub, and this repository's CI is in {place}. Leave the option out.")
    existing = read_workflows({path: _read(root, path) for path in paths if _is_workflow(path, place)})

    # An input overrides every settings file, so a target of init's own could weaken a gate.
    decided_by = _who_decides(loaded, existing)
    needed_flags = _needed_flags(loaded)
    choices = Choices(
        action or f"OWNER/covbot@v{__version__}",
        target or (None if decided_by else USUAL_TARGET),
        loaded.settings.gates_as,
        min(needed_flags) if len(needed_flags) == 1 and PLAIN_FLAG.fullmatch(min(needed_flags)) else "",
    )
    branch = repository.default_branch() or repository.branch() or "main"
    facts = Facts(root, branch, find_recipe(paths, lambda path: _read(root, path)), choices, needed_flags)
    plan = _for_gitlab(facts) if place == GITLAB else _for_actions(facts, place, existing, options)

    written = [path for path, text in plan.files.items() if _create(host, root, path, text)]
    if plan.to_paste:
        host.print(plan.to_paste)
    is_new = bool(plan.to_paste) or f"{place}/covbot.yml" in written
    if is_new:
        host.print(_about_target(choices.target, decided_by))
    elif not plan.files.keys() - {RELAY}:
        host.print(f"{existing[0].path} already runs covbot.")
    steps = list(plan.steps) if is_new else []
    if not action and (is_new or written):
        steps.insert(0, "Replace OWNER with the account that hosts covbot.")
    if RELAY in written:
        steps.append(f"Merge {RELAY} into {branch}: GitHub runs it only from there.")
    if loaded.translation:
        _list(host, f"Carried over from {loaded.codecov_file}:", loaded.translation.carried)
        _list(host, "Not carried over:", loaded.translation.dropped)
        _list(host, "Check names to change in branch protection:", _renamed_checks(loaded.translation.settings, loaded))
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


def _for_actions(facts: Facts, folder: str, existing: Sequence[Workflow], options: Mapping[str, Any]) -> Plan:
    path, choices = f"{folder}/covbot.yml", facts.choices
    if folder != GITHUB:
        # Forgejo looks for a short name on a server of its own.
        choices = choices._replace(action=f"https://github.com/{choices.action}")
    # Outside GitHub, the current actions that carry reports from job to job refuse to run.
    joinable = (
        flow for flow in existing if flow.runs_covbot or (flow.jobs and (folder == GITHUB or not flow.is_split))
    )
    joined = next(joinable, None)
    if not joined or options.get("standalone") or Path(joined.path).stem == "covbot":
        runs_on = "" if folder == GITHUB else next((flow.runs_on for flow in existing if flow.runs_on), "")
        text = workflows.workflow(facts.recipe, choices, branch=facts.branch, path=path, runs_on=runs_on)
        plan, follows = Plan({path: text}, steps=_about_recipe(facts, path)), "covbot"
    elif joined.runs_covbot:
        plan, follows = Plan({}), joined.name
    else:
        prefix = f"{facts.recipe.folder}/" if facts.recipe and facts.recipe.folder else ""
        settings = "\n".join(_read(facts.root, prefix + name) for name in _TEST_SETTINGS)
        lines, steps = additions(joined, facts.recipe, choices, settings, facts.needed_flags)
        steps.append("Or, for a workflow of its own that runs the tests again: covbot init --standalone")
        intro = f"{joined.path} already runs the tests. Add these lines to it:"
        plan, follows = Plan({}, f"{intro}\n\n{lines}\n", tuple(steps)), joined.name
    if options.get("relay"):
        if not follows.isprintable() or not follows:
            raise SettingsError(f"The relay finds {joined and joined.path} by its `name`. Give it one, on one line.")
        plan.files[RELAY] = workflows.relay_workflow(choices, follows=follows)
    return plan


def _for_gitlab(facts: Facts) -> Plan:
    test_job = gitlab_test_job(_read(facts.root, GITLAB))
    text = workflows.gitlab_jobs(facts.recipe, facts.choices, test_job=test_job)
    if test_job:
        report = facts.recipe.reports if facts.recipe else "coverage.xml"
        how = f" To measure, {facts.recipe.how_to_measure}." if facts.recipe and facts.recipe.how_to_measure else ""
        steps: tuple[str, ...] = (
            f"Make the job {test_job} run in merge request pipelines, and keep {report} under artifacts:paths.{how}",
            *([about_flags(facts.needed_flags)] if facts.needed_flags and not facts.choices.flag else []),
        )
    else:
        steps = _about_recipe(facts, GITLAB)
    token = "For a note on each merge request, set the variable GITLAB_TOKEN to an access token with the scope api."
    push = "For baselines, allow job tokens to push, under Settings > CI/CD > Job token permissions."
    return Plan({}, f"Add this to {GITLAB}:\n\n{text}\n", (*steps, token, push))


def _checked_target(target: str) -> str:
    text = target.strip().lower().removesuffix("%").strip()
    if text == "auto":
        return text
    if not _TARGET.fullmatch(text) or float(text) > 100:
        raise SettingsError(f"--target is {target!r}. Give auto, or a percentage from 0 to 100 such as 80.")
    # YAML 1.1 reads a number with a leading zero as octal.
    return re.sub(r"^0+(?=[0-9])", "", text)


def _who_decides(loaded: Loaded, existing: Sequence[Workflow]) -> str | None:
    """What sets the patch gate today. A settings file without a target means `auto`, and so does Codecov."""
    files = [name for name in (loaded.own_file and loaded.own_file.name, loaded.codecov_file) if name]
    uses_codecov = any(job.codecov for workflow in existing for job in workflow.jobs)
    return " and ".join(files) or ("Codecov's default, auto" if uses_codecov else None)


def _needed_flags(loaded: Loaded) -> frozenset[str]:
    """The flags that a gate is limited to, and that the settings give no report."""
    named = {flag.name for flag in loaded.settings.flags if flag.gates}
    named |= set(loaded.translation.status_flags if loaded.translation else ())
    return frozenset(name for name in named if not loaded.settings.flag_rule(name).reports)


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
        return f"It sets no target, so the patch gate follows {decided_by}."
    stated = f"Its patch target is {target}{'' if target == 'auto' else '%'}"
    return f"{stated}, which overrides {decided_by}." if decided_by else f"{stated}; without that it is auto."


def _about_recipe(facts: Facts, path: str) -> tuple[str, ...]:
    recipe = facts.recipe
    if not recipe:
        steps = [f"Fill in the commands marked EDIT THIS STEP in {path}: they fail until they run your tests."]
    else:
        steps = [f"Check that the commands that run the tests suit this {recipe.language} project.", recipe.advice]
    if facts.needed_flags and not facts.choices.flag:
        steps.append(about_flags(facts.needed_flags))
    return tuple(filter(None, steps))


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
