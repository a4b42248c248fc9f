"""Laying covbot's own settings and options over the defaults, or over what codecov.yml gave."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from covbot.model.naming import GateKind
from covbot.model.settings import ComponentRule, FlagRule, GateRule, Settings
from covbot.model.tally import Rounding
from covbot.settings.values import gitignore, gitignore_rulings

_TARGETS: dict[str, GateKind] = {"target": "patch", "project-target": "project"}
# Every other key is copied to the field of `Settings` that has its name, and it is a bug if there is none.
_NOT_COPIED = (
    *(*_TARGETS, "ignore", "tests", "flag", "flags", "carryforward", "components", "precision", "round"),
    *("config", "dry-run"),  # read by the commands
)


def apply(below: Settings, own: Mapping[str, Any]) -> Settings:
    changes: dict[str, Any] = {
        _field(key): tuple(value) if isinstance(value, list) else value
        for key, value in own.items()
        if key not in _NOT_COPIED
    }
    if "ignore" in own:
        changes["ignore"] = gitignore(own["ignore"])
    if "tests" in own:
        changes["tests"] = gitignore_rulings(own["tests"])
    if "partials" in own:
        changes["partials_hit_in"] = frozenset()
    rounding = Rounding(own.get("precision", below.rounding.precision), own.get("round", below.rounding.mode))
    tables: Mapping[str, Any] = own.get("components", {})

    by_name = {gate.name: _inherit(gate, own) for gate in below.gates if gate.label not in tables}
    for key, kind in _TARGETS.items():
        if own.get(key) == "off":
            by_name.pop(kind, None)
        elif key in own:
            gate = by_name.get(kind) or _inherit(GateRule(kind), own)
            by_name[kind] = gate._replace(target=_number(own[key]))
    gates = sorted(by_name.values(), key=lambda gate: (bool(gate.label), gate.kind != "patch"))
    components = [component for component in below.components if component.name not in tables]
    for name, table in tables.items():
        paths = gitignore(table["paths"]) if "paths" in table else None
        flags = frozenset(table["flags"]).__contains__ if "flags" in table else None
        components.append(ComponentRule(name, paths, flags))
        gates += [gate._replace(label=name, paths=paths, flags=flags) for gate in _gates(table, own)]

    return below._replace(
        **changes,
        rounding=rounding,
        gates=tuple(gates),
        components=tuple(components),
        flags=tuple(_flags(below, own)),
        run_flags=tuple(name for name, report in own.get("flag", ()) if not report),
        other_flags=_inherit_flag(below.other_flags, own),
    )


def _field(key: str) -> str:
    return "base_reports" if key == "base-report" else key.replace("-", "_")


def _number(target: Fraction | str) -> Fraction | None:
    return target if isinstance(target, Fraction) else None


def _inherit(gate: GateRule, own: Mapping[str, Any]) -> GateRule:
    return gate._replace(**{key: own[key] for key in ("tolerance", "informational") if key in own})


def _inherit_flag(rule: FlagRule, own: Mapping[str, Any]) -> FlagRule:
    gates = tuple(_inherit(gate, own) for gate in rule.gates)
    return rule._replace(gates=gates, carryforward=own.get("carryforward", rule.carryforward))


def _gates(table: Mapping[str, Any], own: Mapping[str, Any]) -> Iterator[GateRule]:
    """A flag or component has a gate for each target that it names."""
    for key, kind in _TARGETS.items():
        if table.get(key, "off") != "off":
            yield _inherit(GateRule(kind, target=_number(table[key])), {**own, **table})


def _flags(below: Settings, own: Mapping[str, Any]) -> Iterator[FlagRule]:
    tables: Mapping[str, Any] = own.get("flags", {})
    given = [(name, report) for name, report in own.get("flag", ()) if report]
    for name in dict.fromkeys([*(rule.name for rule in below.flags), *tables, *(name for name, _ in given)]):
        rule, table = _inherit_flag(below.flag_rule(name), own), tables.get(name, {})
        yield FlagRule(
            name,
            reports=tuple([report for flag, report in given if flag == name] or table.get("reports", ())),
            paths=gitignore(table["paths"]) if "paths" in table else rule.paths,
            carryforward=table.get("carryforward", rule.carryforward),
            gates=tuple(_gates(table, own)) if _TARGETS.keys() & table.keys() else rule.gates,
        )
