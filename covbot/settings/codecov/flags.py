"""`flags` and `flag_management`."""

from collections.abc import Iterable
from typing import NamedTuple

from covbot.model.settings import FlagRule, GateRule
from covbot.settings.codecov import patterns, reasons, statuses
from covbot.settings.codecov.entry import Entry, shown
from covbot.settings.codecov.statuses import Status

_KEYS = ("carryforward", "ignore", "joined", "paths", "statuses")
_INERT = {
    **dict.fromkeys(("assume", "carryforward_mode", "required"), reasons.UNUSED),
    "after_n_builds": reasons.UPLOADS,
}
_ANY_FLAG = "<flag>"


class Flag(NamedTuple):
    rule: FlagRule
    paths: Entry
    statuses: list[Status]  # under their full names


def read(sections: Iterable[Entry], management: Entry) -> tuple[list[Flag], Flag]:
    """The named flags, and the rule for every other. One named under `flags` takes nothing from `flag_management`."""
    management.section(("default_rules", "individual_flags"))
    defaults = management["default_rules"].section(_KEYS, _INERT)
    entries: dict[str, tuple[Entry, Entry]] = {}
    for entry in management["individual_flags"].items():
        entry.section([*_KEYS, "name"], _INERT)
        entries.setdefault(entry["name"].name(), (entry, defaults))
    for section in sections:
        for name, entry in section.members().items():
            entries[name] = entry.section(_KEYS, _INERT), entry
    return [_flag(name, *pair) for name, pair in entries.items()], _flag("", defaults, defaults)


def _flag(name: str, entry: Entry, defaults: Entry) -> Flag:
    keys = {key: entry[key].otherwise(defaults[key]) for key in _KEYS}
    own = statuses.listed(keys["statuses"], GateRule("patch"), [keys["paths"]])
    rule = FlagRule(
        name,
        paths=patterns.paths_without(keys["paths"], keys["ignore"]),
        carryforward=keys["carryforward"].switch(),
        gates=tuple(status.gate for status in own),
    )
    if not keys["joined"].switch(True):
        # This moves project coverage, so it is said on every run.
        keys["joined"].warn("is not supported: the flag counts in the project's totals.", "unsupported-setting")
        keys["joined"].drop("every flag counts in the project's totals.")
    traits = {"limited to its paths": rule.paths is not None, "carried forward when it does not run": rule.carryforward}
    if said := " and ".join(trait for trait, holds in traits.items() if holds):
        entry.carry(f"The flag {shown(name)} is {said}." if name else f"A flag with no rule of its own is {said}.")
    return Flag(rule, keys["paths"], statuses.for_flag(own, name or _ANY_FLAG))
