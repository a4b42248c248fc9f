"""codecov.yml, said again as covbot's own settings. Nothing outside this package knows Codecov's keys."""

from collections.abc import Iterable
from typing import NamedTuple

from covbot import yaml_tree
from covbot.model.notice import Notice, counted
from covbot.model.settings import Settings
from covbot.settings.codecov import display, parts, patterns, statuses
from covbot.settings.codecov.entry import HOSTED, UNUSED, UPLOADS, WAITING, Entry, Ledger

# These are also read under `coverage`, where older files have them.
_MOVED = ("fixes", "flags", "ignore", "parsers")
_KEYS = (*_MOVED, "codecov", "comment", "component_management", "coverage", "flag_management", "github_checks")
_INERT = dict.fromkeys(
    ("ai_pr_review", "beta_groups", "bundle_analysis", "cli", "profiling", "slack_app", "test_analytics", "to_string"),
    HOSTED,
)
_COVERAGE_KEYS = (*_MOVED, "precision", "round", "status")
_COVERAGE_INERT = {"complexity": UNUSED, "notify": HOSTED, "range": "only colours Codecov's pages."}
_SERVICE_INERT = {
    **dict.fromkeys(("allow_coverage_offsets", "allow_pseudo_compare", "archive", "assume_all_flags"), HOSTED),
    **dict.fromkeys(("bot", "branch", "ci", "slug", "strict_yaml_branch", "token", "ui", "url"), HOSTED),
    "disable_default_path_fixes": "a path that no rule in `fixes` settles is resolved against the repository's files.",
    "max_report_age": "a report is checked against the code, not against the clock.",
    "require_ci_to_pass": WAITING,
}
_NOTIFY_INERT = {
    **dict.fromkeys(("countdown", "delay", "manual_trigger", "require_ci_to_pass", "wait_for_ci"), WAITING),
    "after_n_builds": UPLOADS,
    "notify_error": HOSTED,
}
_FORMATS = ("cobertura", "go", "jacoco", "lcov")
_OTHER_PARSERS = dict.fromkeys(("gcov", "javascript", "v1"), "covbot reads the branches that a report holds.")
_FORMAT_INERT = {"handle_missing_conditions": "merging reports never loses a branch that ran."}


class Translation(NamedTuple):
    settings: Settings  # covbot's defaults, changed by what the file says
    notices: tuple[Notice, ...]
    carried: tuple[str, ...]  # a sentence for each thing that holds in covbot
    dropped: tuple[str, ...]  # a sentence for each thing that does not
    status_flags: tuple[str, ...]  # the flags that a status is limited to


def translate(text: str, path: str) -> Translation:
    """Raises `SettingsError` rather than guess at a value."""
    ledger = Ledger(path)
    settings = _settings(Entry(ledger, "", yaml_tree.parse(text, path)))
    notices, flags = tuple(ledger.notices), tuple(ledger.status_flags)
    return Translation(settings, notices, tuple(ledger.carried), tuple(ledger.dropped), flags)


def _settings(root: Entry) -> Settings:
    root.section(_KEYS, _INERT)
    root["codecov"].section(("notify",), _SERVICE_INERT)["notify"].section((), _NOTIFY_INERT)
    coverage = root["coverage"].section(_COVERAGE_KEYS, _COVERAGE_INERT)
    moved = {key: (root[key], coverage[key]) for key in _MOVED}

    named_flags, other_flags = parts.flags(moved["flags"], root["flag_management"])
    component_rules, component_statuses = parts.components(root["component_management"])
    own_statuses = statuses.of_repository(coverage["status"], {flag.rule.name: flag.paths for flag in named_flags})
    gated = own_statuses + component_statuses
    statuses.announce(gated + [status for flag in (*named_flags, other_flags) for status in flag.statuses])

    for key, noun in (("ignore", "pattern"), ("fixes", "rule")):
        if count := sum(len(entry.items()) for entry in moved[key]):
            root.carry(f"{key}: {counted(count, noun)}, with Codecov's meaning.")
    settings = Settings(
        path_map=tuple(patterns.fix(item) for entry in moved["fixes"] for item in entry.items()),
        ignore=patterns.paths(*moved["ignore"]),
        partials_hit_in=_partials_hit_in(moved["parsers"]),
        flags=tuple(flag.rule for flag in named_flags),
        other_flags=other_flags.rule,
        components=tuple(component_rules),
        gates=tuple(status.gate for status in gated),
        rounding=display.rounding(coverage),
    )
    return display.with_checks(display.with_comment(settings, root["comment"]), root["github_checks"])


def _partials_hit_in(sections: Iterable[Entry]) -> frozenset[str]:
    formats = set()
    for parsers in sections:
        parsers.section(_FORMATS, _OTHER_PARSERS)
        for name in _FORMATS:
            if parsers[name].section(("partials_as_hits",), _FORMAT_INERT)["partials_as_hits"].switch():
                parsers.carry(f"Partial lines count as hits in {name} reports.")
                formats.add(name)
    return frozenset(formats)
