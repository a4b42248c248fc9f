"""The parts of a project that have rules of their own: `flags`, `flag_management` and `component_management`."""

from collections.abc import Iterable
from typing import NamedTuple

from covbot.model.settings import ComponentRule, FlagRule, GateRule
from covbot.settings.codecov import patterns, statuses
from covbot.settings.codecov.entry import UNUSED, UPLOADS, Entry, shown
from covbot.settings.codecov.statuses import Status

_FLAG_KEYS = ("carryforward", "ignore", "joined", "paths", "statuses")
_FLAG_INERT = {
    **dict.fromkeys(("assume", "carryforward_mode", "required"), UNUSED),
    "after_n_builds": UPLOADS,
}
_COMPONENT_KEYS = ("flag_regexes", "paths", "statuses")


class Flag(NamedTuple):
    rule: FlagRule
    paths: Entry
    statuses: list[Status]  # under their full names


def flags(sections: Iterable[Entry], management: Entry) -> tuple[list[Flag], Flag]:
    """The named flags, and the rule for every other. One named under `flags` takes nothing from `flag_management`."""
    management.section(("default_rules", "individual_flags"))
    defaults = management["default_rules"].section(_FLAG_KEYS, _FLAG_INERT)
    entries: dict[str, tuple[Entry, Entry]] = {}
    for entry in management["individual_flags"].items():
        entry.section([*_FLAG_KEYS, "name"], _FLAG_INERT)
        entries.setdefault(entry["name"].name(), (entry, defaults))
    for section in sections:
        for name, entry in section.members().items():
            entries[name] = entry.section(_FLAG_KEYS, _FLAG_INERT), entry
    return [_flag(name, *pair) for name, pair in entries.items()], _flag("", defaults, defaults)


def _flag(name: str, entry: Entry, defaults: Entry) -> Flag:
    keys = {key: entry[key].otherwise(defaults[key]) for key in _FLAG_KEYS}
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
    named = [Status(gate._replace(label=gate.label + (name or "<flag>")), source) for gate, source in own]
    return Flag(rule, keys["paths"], named)


def components(management: Entry) -> tuple[list[ComponentRule], list[Status]]:
    """A component's own key replaces the one in `default_rules`."""
    management.section(("default_rules", "individual_components"))
    defaults = management["default_rules"].section(_COMPONENT_KEYS)
    rules, found = [], []
    for entry in management["individual_components"].items():
        entry.section([*_COMPONENT_KEYS, "component_id", "name"])
        keys = {key: entry[key].otherwise(defaults[key]) for key in _COMPONENT_KEYS}
        # Codecov's table and its status names both show `name` where there is one.
        name = entry["name" if entry["name"].node.value else "component_id"].name()
        rule = ComponentRule(name, patterns.paths(keys["paths"]), patterns.flag_regexes(keys["flag_regexes"]))
        rules.append(rule)
        found += statuses.listed(keys["statuses"], GateRule("patch", name, paths=rule.paths, flags=rule.flags))
        entry.carry(f"The component {name}.")
    return rules, found
