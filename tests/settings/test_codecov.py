"""What each key of codecov.yml becomes."""

from fractions import Fraction

import pytest

from covbot.model.settings import SECTIONS, FlagRule, GateRule, Settings
from covbot.model.tally import Rounding
from covbot.settings.codecov import translate
from covbot.settings.load import CODECOV_PLACES


def settings(text):
    translation = translate(text, "codecov.yml")
    assert translation.notices == ()
    return translation.settings


def gates(status, rest=""):
    return {gate.name: gate for gate in settings(f"coverage: {{status: {status}}}\n{rest}").gates}


def project_gate(keys):
    return gates(f"{{project: {{default: {{{keys}}}}}}}")["project"]


def test_the_root_is_tried_first():
    assert CODECOV_PLACES[:4] == ("codecov.yml", ".codecov.yml", "codecov.yaml", ".codecov.yaml")
    assert {".github/codecov.yml", ".github/.codecov.yaml", "dev/codecov.yml"} < set(CODECOV_PLACES[4:])


@pytest.mark.parametrize("text", ["", "\n", "# nothing yet\n", "---\n", "{}", "coverage:\ncomment:\nignore:\nflags:\n"])
def test_an_empty_file_changes_nothing(text):
    translation = translate(text, "codecov.yml")
    assert (translation.settings, translation.carried, translation.dropped) == (Settings(), (), ())


@pytest.mark.parametrize(
    ("status", "names"),
    [
        ("yes", ["patch"]),
        ("off", []),
        ("{patch: no}", []),
        ("{patch: {default: false}}", []),
        ("{patch: {default: {enabled: no, target: 90}}}", []),
        ("{project: on}", ["patch", "project"]),
        ("{project: {}}", ["patch", "project"]),
        ("{project: {default: }}", ["patch", "project"]),
        ("{project: False, changes: 'true'}", ["patch", "changes"]),
        ("{project: {core: {target: 90}}}", ["patch", "project/core"]),
        ("{patch: {core: {target: 90}}}", ["patch/core"]),
        ("{patch: {default: on, core: {target: 90}}}", ["patch", "patch/core"]),
        ("{patch: {default: off, 3.10: yes, no: yes}}", ["patch/3.10", "patch/no"]),
    ],
)
def test_which_gates_are_on(status, names):
    assert list(gates(status)) == names


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("80", 80),
        ("'80'", 80),
        ("80%", 80),
        ("80 %", 80),
        ("070", 70),
        ("0", 0),
        ("100.0%", 100),
        ("0.09", Fraction(9, 100)),
        (".5%", Fraction(1, 2)),
    ],
)
def test_numbers_are_exact(written, value):
    gate = project_gate(f"target: {written}, threshold: {written}")
    assert (gate.target, gate.tolerance) == (value, value)
    assert isinstance(gate.target, Fraction)


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        ("target: auto, threshold: null, paths: null, flags: [], branches: ~", {}),
        ("informational: yes", {"informational": True}),
        ("only_pulls: true", {"only_pulls": True}),
        ("if_not_found: success", {}),
        ("if_not_found: failure", {"without_base": "fail"}),
        ("removed_code_behavior: off", {"removed_code": "off"}),
        ("removed_code_behavior: false", {"removed_code": "off"}),
        ("removed_code_behavior: removals_only", {"removed_code": "removals_only"}),
        ("removed_code_behavior: fully_covered_patch", {"removed_code": "fully_covered_patch"}),
        ("base: auto, if_ci_failed: error, flag_coverage_not_uploaded_behavior: pass", {}),
    ],
)
def test_the_keys_of_a_status(keys, fields):
    assert project_gate(keys) == GateRule("project", **fields)


def test_a_status_takes_flags_by_their_whole_names():
    selected = project_gate("flags: [unit, py3.12]").flags
    assert list(filter(selected, ["unit", "unit-slow", "py3.12", "py3-12"])) == ["unit", "py3.12"]


def test_the_paths_of_a_flag_are_added_to_those_of_its_status():
    gate = gates("{patch: {default: {flags: [api], paths: [lib/]}}}", "flags: {api: {paths: [api/]}}")["patch"]
    assert list(filter(gate.paths, ["api/a.py", "lib/a.py", "web/a.py"])) == ["api/a.py", "lib/a.py"]


def test_anchors_and_merge_keys():
    found = gates(
        "{project: {default: &strict {target: 90, threshold: 1}, lax: &lax {threshold: 5, informational: on},"
        " same: *strict, both: {target: 70, <<: [*strict, *lax]}}}"
    )
    assert found["project/same"] == GateRule("project", "same", Fraction(90), Fraction(1))
    assert found["project/both"] == GateRule("project", "both", Fraction(70), Fraction(1), informational=True)


def test_the_last_of_a_repeated_key_holds():
    assert project_gate("target: 10, target: 20").target == 20


def test_flags_inherit_key_by_key_but_not_under_the_older_key():
    found = settings("""\
flags:
  old: {paths: [old/], ignore: [old/gen/]}
flag_management:
  default_rules:
    carryforward: true
    statuses: [{type: patch, target: 70}, {type: project, name_prefix: all-}]
  individual_flags:
    - {name: old, carryforward: true}
    - {name: slow, statuses: []}
    - {name: fast, carryforward: false}
""")
    usual = (GateRule("patch", target=Fraction(70)), GateRule("project", "all-"))
    assert found.flag_rule("unnamed") == FlagRule(carryforward=True, gates=usual)
    assert found.flag_rule("slow") == FlagRule("slow", carryforward=True)
    assert found.flag_rule("fast") == FlagRule("fast", gates=usual)
    old = found.flag_rule("old")
    assert (old.carryforward, old.gates) == (False, ())
    assert list(filter(old.paths, ["old/a.py", "old/gen/a.py", "new/a.py"])) == ["old/a.py"]
    assert found.gates == Settings().gates


def test_a_flag_that_is_not_joined_is_warned_about():
    (notice,) = translate("flags: {nightly: {joined: false}}", "codecov.yml").notices
    assert notice.code == "unsupported-setting"
    assert "flags.nightly.joined" in notice.message


def test_components_and_their_gates_go_by_the_display_name():
    found = settings("""\
component_management:
  default_rules:
    flag_regexes: [unit.*]
    statuses: [{type: project, threshold: 2}]
  individual_components:
    - {component_id: pkg_billing, name: Billing API, paths: [billing/**]}
    - component_id: web
      paths: [web/]
      flag_regexes: [jest]
      statuses:
        - {type: patch, name_prefix: new-, paths: [web/app/]}
        - {type: changes, enabled: false}
""")
    billing, web = found.components
    _, inherited, own = found.gates
    assert (billing.name, web.name) == ("Billing API", "web")
    assert inherited == GateRule("project", "Billing API", None, Fraction(2), paths=billing.paths, flags=billing.flags)
    assert list(filter(billing.flags, ["unit-py", "slow-unit", "jest"])) == ["unit-py"]
    assert (own.name, own.flags) == ("patch/new-web", web.flags)
    assert list(filter(own.paths, ["web/app/a.js", "web/b.js"])) == ["web/app/a.js"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("coverage: {precision: 1, round: nearest}", {"rounding": Rounding(1, "nearest")}),
        ("coverage: {precision: 0}", {"rounding": Rounding(0)}),
        ("comment: off", {"comment": "never"}),
        ("comment: true", {}),
        ("comment: {require_changes: no, behavior: default}", {}),
        ("comment: {require_changes: yes}", {"comment": "changes"}),
        (
            "comment: {require_changes: coverage_drop or uncovered_patch AND any_change}",
            {"comment": "changes", "comment_when": ({"coverage_drop", "uncovered_patch"}, {"any_change"})},
        ),
        ("comment: {layout: 'reach,diff, flags'}", {"sections": ("files", "excerpts", "diff", "flags")}),
        ("comment: {layout: ' header, files:20'}", {"sections": ("files", "excerpts", "indirect")}),
        ("comment: {layout: 'diff, flags, tree, components'}", {"sections": SECTIONS}),
        ("comment: {hide_project_coverage: yes}", {"sections": ("files", "excerpts", "flags", "components")}),
        ("github_checks: false", {"gates_as": "statuses", "annotations": "none"}),
        ("github_checks: {annotations: false}", {"annotations": "none"}),
        ("github_checks: {annotations: true}", {}),
        ("github_checks: true", {}),
        ("parsers: {go: {partials_as_hits: yes}, lcov: {partials_as_hits: no}}", {"partials_hit_in": {"go"}}),
        (
            "parsers: {jacoco: {partials_as_hits: on}}\ncoverage: {parsers: {cobertura: {partials_as_hits: on}}}",
            {"partials_hit_in": {"jacoco", "cobertura"}},
        ),
    ],
)
def test_other_settings(text, fields):
    assert settings(text) == Settings(**fields)


def test_hosted_keys_are_quiet_and_listed_without_their_values():
    text = """\
codecov:
  token: 0b7e-upload-secret
  notify: {after_n_builds: 4}
coverage:
  range: 60...90
  notify: {slack: {default: {url: "secret:abc"}}}
bundle_analysis: {status: informational}
"""
    translation = translate(text, "codecov.yml")
    dropped = dict(sentence.split(": ", 1) for sentence in translation.dropped)
    assert settings(text) == Settings()
    assert set(dropped) == {
        "codecov.token",
        "codecov.notify.after_n_builds",
        "coverage.range",
        "coverage.notify",
        "bundle_analysis",
    }
    assert "expect-reports" in dropped["codecov.notify.after_n_builds"]
    assert "secret" not in repr(translation)


def test_an_unknown_key_is_named_and_the_rest_holds():
    text = "coverage:\n  status:\n    patch:\n      default:\n        treshold: 5\n        target: 10\n"
    translation = translate(text, ".github/codecov.yml")
    (notice,) = translation.notices
    assert (notice.code, notice.path) == ("unknown-setting", ".github/codecov.yml")
    assert notice.message == (
        ".github/codecov.yml, line 5: coverage.status.patch.default.treshold is not a known key, and is ignored. "
        "Did you mean threshold?"
    )
    assert translation.settings.gates == (GateRule("patch", target=Fraction(10)),)


def test_an_unknown_word_of_the_layout_is_named():
    translation = translate("comment: {layout: 'diff, graph'}", "codecov.yml")
    assert ['"graph"' in notice.message for notice in translation.notices] == [True]
    assert "diff" in translation.settings.sections


def test_a_switch_in_the_place_of_a_status_is_a_status_with_a_warning():
    translation = translate("coverage: {status: {project: {informational: true}}}", "codecov.yml")
    assert [gate.name for gate in translation.settings.gates] == ["patch", "project/informational"]
    assert "Indent it under coverage.status.project.default" in translation.notices[0].message


def test_what_is_carried_is_said():
    text = """\
coverage:
  status:
    patch: off
    project:
      core: {target: 62.5, threshold: 0.09, paths: [src/], informational: yes}
ignore: [a, b]
comment: no
"""
    assert translate(text, "codecov.yml").carried == (
        "The patch gate is off.",
        "The project/core gate: target 62.5%, tolerance 0.09, paths src/, informational.",
        "ignore: 2 patterns, with Codecov's meaning.",
        "No comment is posted.",
    )
