"""`component_management`."""

from covbot.model.settings import ComponentRule, GateRule
from covbot.settings.codecov import patterns, statuses
from covbot.settings.codecov.entry import Entry
from covbot.settings.codecov.statuses import Status

_KEYS = ("flag_regexes", "paths", "statuses")


def read(management: Entry) -> tuple[list[ComponentRule], list[Status]]:
    """A component's own key replaces the one in `default_rules`."""
    management.section(("default_rules", "individual_components"))
    defaults = management["default_rules"].section(_KEYS)
    rules, found = [], []
    for entry in management["individual_components"].items():
        entry.section([*_KEYS, "component_id", "name"])
        keys = {key: entry[key].otherwise(defaults[key]) for key in _KEYS}
        # Codecov's table and its status names both show `name` where there is one.
        name = entry["name" if entry["name"].node.value else "component_id"].name()
        rule = ComponentRule(name, patterns.paths(keys["paths"]), patterns.flag_regexes(keys["flag_regexes"]))
        rules.append(rule)
        found += statuses.listed(keys["statuses"], GateRule("patch", name, paths=rule.paths, flags=rule.flags))
        entry.carry(f"The component {name}.")
    return rules, found
