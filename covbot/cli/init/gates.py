"""The gates that a repository has before `init`. Its workflow must leave them as strict as they are."""

from collections.abc import Sequence

from covbot.cli.init.existing import Workflow
from covbot.model.naming import check_name
from covbot.model.settings import Settings
from covbot.settings.load import Loaded


def who_decides(loaded: Loaded, existing: Sequence[Workflow]) -> str | None:
    """What sets the patch gate today. A settings file without a target means `auto`, and so does Codecov."""
    files = [name for name in (loaded.own_file and loaded.own_file.name, loaded.codecov_file) if name]
    uses_codecov = any(job.codecov for workflow in existing for job in workflow.jobs)
    return " and ".join(files) or ("Codecov's default, auto" if uses_codecov else None)


def needed_flags(loaded: Loaded) -> frozenset[str]:
    """The flags that a gate is limited to, and that the settings give no report."""
    named = {flag.name for flag in loaded.settings.flags if flag.gates}
    named |= set(loaded.translation.status_flags if loaded.translation else ())
    return frozenset(name for name in named if not loaded.settings.flag_rule(name).reports)


def renamed_checks(inherited: Settings, loaded: Loaded) -> list[str]:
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
