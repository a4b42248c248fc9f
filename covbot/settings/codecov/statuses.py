"""Statuses, which become gates."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

from covbot.model.naming import GateKind
from covbot.model.notice import some
from covbot.model.settings import GateRule, RemovedCode
from covbot.settings.codecov import patterns
from covbot.settings.codecov.entry import (
    LONGEST_NAME,
    NO_FLAG_DATA,
    SWITCHES,
    UNUSED,
    WAITING,
    Entry,
    can_name_a_check,
    shown,
)

_KINDS: dict[str, GateKind] = {kind: kind for kind in get_args(GateKind)}
_REMOVED_CODE: dict[str, RemovedCode] = {word: word for word in get_args(RemovedCode)} | {"false": "off", "no": "off"}
_WITHOUT_BASE: dict[str, Literal["skip", "fail"]] = {
    "success": "skip",
    "ignore": "skip",
    "failure": "fail",
    "error": "fail",
}
_KEYS = (
    "branches",
    "enabled",
    "flags",
    "if_not_found",
    "informational",
    "only_pulls",
    "paths",
    "removed_code_behavior",
    "target",
    "threshold",
)
_FLAG_DATA = dict.fromkeys(("carryforward_behavior", "flag_coverage_not_uploaded_behavior"), NO_FLAG_DATA)
_INERT = {
    **_FLAG_DATA,
    **dict.fromkeys(("disable_approx", "include_changes", "skip_if_assumes"), UNUSED),
    "base": "the base is always the merge base.",
    "if_ci_failed": WAITING,
    "if_no_uploads": "a change to source files with no report never passes.",
    "measurement": "covbot counts lines.",
}


class Status(NamedTuple):
    gate: GateRule
    source: Entry


def of_repository(section: Entry, flag_paths: Mapping[str, Entry]) -> list[Status]:
    """`coverage.status`. A gate is on only where it is named; with no patch status at all, the default one is."""
    if section.is_off:
        section.carry("The patch and project gates are off.")
        return []
    if section.has_keys:
        section.section([*_KINDS, "default_rules"], {"no_upload_behavior": NO_FLAG_DATA})
        section["default_rules"].section((), _FLAG_DATA)
    statuses = []
    for kind in _KINDS.values():
        for name, entry in _named(section[kind], kind).items():
            gate = GateRule(kind, "" if name == "default" else name)
            if entry.has_keys:
                entry.section(_KEYS, _INERT)
            if entry.is_off or not entry["enabled"].switch(True):
                entry.carry(f"The {gate.name} gate is off.")
                continue
            names = [item.name() for item in entry["flags"].items()]
            statuses.append(_status(entry, gate, [flag_paths[name] for name in names if name in flag_paths]))
    return statuses


def listed(entries: Entry, gate: GateRule, more_paths: Iterable[Entry] = ()) -> list[Status]:
    """A flag's or a component's `statuses`. Each starts from `gate`, and puts its prefix before that label."""
    statuses = []
    for entry in entries.items():
        entry.section([*_KEYS, "name_prefix", "type"], _INERT)
        if not entry["type"].given:
            raise entry["type"].unusable("one of " + ", ".join(_KINDS))
        prefix = entry["name_prefix"].name() if entry["name_prefix"].node.value else ""
        start = gate._replace(kind=entry["type"].choice(_KINDS, "patch"), label=prefix + gate.label)
        if entry["enabled"].switch(True):
            statuses.append(_status(entry, start, more_paths))
    return statuses


def announce(statuses: Iterable[Status]) -> None:
    """Records each gate as carried, and refuses a name that is used twice."""
    seen: dict[str, Entry] = {}
    for status in statuses:
        name, source = status.gate.name, status.source
        if first := seen.get(name.lower()):  # GitHub ignores case in the names of statuses
            raise source.error(
                f"makes a second gate named {name}; the first is on line {first.node.line}. "
                "Rename one, or give it a name_prefix."
            )
        seen[name.lower()] = source
        if source.given or name != "patch":
            source.carry(f"The {name} gate: {', '.join(_terms(status))}.")


def _named(entry: Entry, kind: GateKind) -> dict[str, Entry]:
    if not entry.has_keys:
        return {"default": entry} if entry.given or kind == "patch" else {}
    named = entry.members()
    for name, member in named.items():
        if not can_name_a_check(name):
            raise member.error(f"cannot name a check. Use up to {LONGEST_NAME} printable characters.")
        if (name in _KEYS or name in _INERT) and not member.has_keys:
            advice = f"Indent it under {entry['default'].key}."
            if member.given and str(member.node.value).lower() not in SWITCHES:
                raise member.error(f"stands where the name of a status belongs. {advice}")
            member.warn(f"is read as the name of a status, as Codecov reads it. {advice}")
    return named or {"default": entry["default"]}


def _status(entry: Entry, gate: GateRule, more_paths: Iterable[Entry]) -> Status:
    """Codecov adds the paths of a status's flags to its own."""
    threshold = entry["threshold"]
    entry.ledger.status_flags.update(dict.fromkeys(item.name() for item in entry["flags"].items()))
    gate = gate._replace(
        target=_target(entry["target"]),
        tolerance=threshold.percentage("percentage points, such as 0.5 or 1%") if threshold.given else Fraction(0),
        informational=entry["informational"].switch(),
        paths=patterns.paths(entry["paths"], *more_paths) if entry["paths"].items() else gate.paths,
        flags=patterns.flag_names(entry["flags"]) or gate.flags,
        without_base=entry["if_not_found"].choice(_WITHOUT_BASE, "skip"),
        removed_code=entry["removed_code_behavior"].choice(_REMOVED_CODE, "adjust_base"),
        only_pulls=entry["only_pulls"].switch(),
        branches=patterns.branches(entry["branches"]),
    )
    return Status(gate, entry)


def _target(entry: Entry) -> Fraction | None:
    wanted = "auto, or a percentage from 0 to 100 such as 80 or 79.5%"
    return entry.percentage(wanted) if entry.given and entry.text(wanted).lower() != "auto" else None


def _terms(status: Status) -> list[str]:
    gate = status.gate
    if gate.kind == "changes":
        terms = ["no indirect losses"]
    else:
        terms = ["target auto" if gate.target is None else f"target {float(gate.target):g}%"]
        if gate.tolerance:
            terms.append(f"tolerance {float(gate.tolerance):g}")
    for key in ("paths", "flags", "branches"):
        if items := status.source[key].items():
            terms.append(f"{key} {some([shown(item.text()) for item in items])}")
    remarks = {
        "informational": gate.informational,
        "only on pull requests": gate.only_pulls,
        "fails without a baseline": gate.without_base == "fail",
        f"removed_code_behavior {gate.removed_code}": gate.removed_code != "adjust_base",
    }
    return terms + [remark for remark, holds in remarks.items() if holds]
