"""Files in the shapes that well-known projects use, from codecov.yml to the verdict."""

import pytest

from covbot.settings.load import CODECOV_PLACES
from tests.support.project import Project, assignments, cobertura, lcov

CORE = "pkg/core.py"


def hits(covered, lines):
    return [1] * covered + [0] * (lines - covered)


def changed(root, text, files, place="codecov.yml"):
    """From `{path: (hits of its lines on main, hits of the lines that the topic appends)}`."""
    names = {path: f"v{number}_" for number, path in enumerate(files)}
    sources = {path: assignments(len(old), names[path]) for path, (old, _) in files.items()}
    project = Project.start(root, {".gitignore": "*.info\n*.xml\n", place: text, **sources})
    project.write({path: assignments(len(old + new), names[path]) for path, (old, new) in files.items()}).commit()
    base = lcov({path: old for path, (old, _) in files.items()})
    return project.write(
        {"base.info": base, "head.info": lcov({path: old + new for path, (old, new) in files.items()})}
    )


def check(project):
    return project.check("head.info", "--base-report", "base.info")


def gates(result):
    assert not result.warnings & {"unknown-setting", "unsupported-setting"}
    return {gate["name"]: (gate["status"], gate["actual"], gate["target"]) for gate in result.json["gates"]}


def test_numeric_targets_with_a_threshold_as_in_paddlenlp(tmp_path):
    text = """\
codecov: {notify: {wait_for_ci: false}}
coverage:
  status:
    patch:
      default: {target: 80%}
    project:
      default: {threshold: 1%, target: 58%}
"""
    result = check(changed(tmp_path, text, {CORE: (hits(50, 90), hits(7, 10))}, ".github/codecov.yml"))
    assert (result.code, gates(result)) == (1, {"patch": ("failed", 70, 80), "project": ("passed", 57, 58)})


def test_keys_beside_an_empty_default_are_refused(tmp_path):
    text = "coverage:\n  status:\n    project:\n      default:\n      target: 75%\n"
    result = check(changed(tmp_path, text, {CORE: ([1], [1])}))
    assert result.refused("codecov.yml, line 5", "Indent it under coverage.status.project.default")


@pytest.mark.parametrize(("covered", "status", "actual"), [(1791, "passed", 89.95), (1790, "failed", 89.9)])
def test_a_strict_gate_on_some_paths_as_in_home_assistant(tmp_path, covered, status, actual):
    text = """\
comment: false
flags:
  whole-suite: {carryforward: true}
coverage:
  status:
    project:
      default: {target: 90, threshold: 0.09}
    patch:
      default: {target: auto}
      flows: {target: 100, paths: [pkg/parts/*/config_flow.py]}
"""
    files = {CORE: (hits(covered, 1990), [1] * 6), "pkg/parts/lamp/config_flow.py": ([0, 0], [1, 1])}
    assert gates(check(changed(tmp_path, text, files))) == {
        "patch": ("passed", 100, 89.9 if covered == 1791 else 89.85),
        "patch/flows": ("passed", 100, 100),
        "project": (status, actual, 90),
    }


def test_auto_targets_and_ignores_as_in_scikit_learn(tmp_path):
    text = """\
comment: false
ignore: [pkg/extern, "**/setup.py"]
coverage:
  status:
    project: {default: {target: auto, threshold: 1%}}
    patch: {default: {target: auto, threshold: 1%}}
"""
    files = {CORE: (hits(81, 100), hits(4, 5)), "pkg/externals/six.py": ([0], [0]), "pkg/setup.py": ([0], [0])}
    result = check(changed(tmp_path, text, files, ".codecov.yml"))
    assert gates(result) == {"patch": ("passed", 80, 81), "project": ("passed", 80.95, 81)}
    assert [result.file(path)["state"] for path in files] == ["measured", "ignored", "ignored"]


def test_quoted_targets_and_no_annotations_as_in_pandas(tmp_path):
    text = """\
codecov: {branch: main, notify: {after_n_builds: 10}}
comment: false
github_checks: {annotations: false}
coverage:
  status:
    patch: {default: {target: '50'}}
    project: {default: {target: '72'}}
"""
    result = check(changed(tmp_path, text, {CORE: (hits(70, 98), [1, 0])}))
    assert gates(result) == {"patch": ("passed", 50, 50), "project": ("failed", 71, 72)}
    assert result.json["annotations"] == []


def test_three_plain_switches_as_in_pytest(tmp_path):
    text = "comment: off\ncoverage: {status: {changes: true, patch: true, project: true}}\n"
    project = changed(tmp_path, text + "codecov: {notify: {after_n_builds: 6}}\n", {CORE: (hits(3, 4), [1])})
    assert {name: gate[0] for name, gate in gates(check(project)).items()} == dict.fromkeys(
        ("patch", "project", "changes"), "passed"
    )
    project.write({"head.info": lcov({CORE: [1, 0, 1, 0, 1]})})
    assert {name: gate[0] for name, gate in gates(check(project)).items()} == {
        "patch": "passed",
        "project": "failed",
        "changes": "failed",
    }


def test_a_patch_gate_for_each_flag_as_in_sentry(tmp_path):
    text = """\
comment: {after_n_builds: 22, layout: "diff, components"}
coverage:
  ignore: [server/legacy]
  status:
    project: false
    patch:
      default: false
      browser: {flags: [browser], target: 60%, only_pulls: true}
      server: {flags: [server], target: 90%, only_pulls: true}
flags:
  browser: {paths: [web/], carryforward: true}
  server: {paths: [server/], carryforward: true}
component_management:
  individual_components:
    - {component_id: server_api, name: API, paths: [server/api/**]}
"""
    files = {"web/a.js": ([1], hits(3, 5)), "server/api/a.py": ([1], hits(4, 5)), "server/legacy/a.py": ([0], [0])}
    project = changed(tmp_path, text, files)
    result = project.write({"web.info": project.read("head.info")}).check(
        "--flag", "browser=web.info", "--flag", "server=head.info"
    )
    assert gates(result) == {"patch/browser": ("passed", 60, 60), "patch/server": ("failed", 80, 90)}
    assert [(part["name"], part["patch"]["percent"]) for part in result.json["components"]] == [("API", 80)]


def test_enabled_and_generated_code_as_in_opentelemetry_collector(tmp_path):
    text = """\
coverage:
  range: "70...100"
  status:
    patch: {default: {enabled: yes, target: 95%}}
    project: {default: {enabled: yes, target: 90%}}
ignore: ["wire/gen/**/*", "**/generated_*.py"]
"""
    files = {CORE: (hits(71, 80), hits(19, 20)), "wire/gen/v1/a.py": ([0], [0]), "pkg/generated_a.py": ([0], [0])}
    result = check(changed(tmp_path, text, files))
    assert (result.code, gates(result)) == (0, {"patch": ("passed", 95, 95), "project": ("passed", 90, 90)})


def test_default_rules_give_each_flag_its_gate(tmp_path):
    text = "flag_management: {default_rules: {statuses: [{type: patch, name_prefix: new-, target: 60}]}}\n"
    result = changed(tmp_path, text, {CORE: ([1], [1, 0])}).check("--flag", "unit=head.info")
    assert gates(result)["patch/new-unit"] == ("failed", 50, 60)


def test_a_fix_settles_a_path_that_fits_two_files(tmp_path):
    project = changed(tmp_path, 'fixes: ["::b/"]\n', {"a/util.py": ([1], [1]), "b/util.py": ([1], [1])})
    result = project.write({"head.info": lcov({"util.py": [1, 0]})}).check("head.info")
    assert result.file("b/util.py")["missed_lines"] == [2]


def test_partials_are_hits_only_in_the_format_that_is_named(tmp_path):
    project = changed(tmp_path, "parsers: {lcov: {partials_as_hits: true}}\n", {CORE: ([1], [1])})
    branching = '"2" hits="1" branch="true" condition-coverage="50% (1/2)"'
    project.write({"head.xml": cobertura({CORE: [1, 1]}).replace('"2" hits="1"', branching)})
    project.edit("head.info", "end_of_record", "BRDA:2,0,0,1\nBRDA:2,0,1,0\nend_of_record")
    assert (project.check("head.info").patch, project.check("head.xml").patch) == ((1, 1), (0, 1))


def test_the_first_place_that_has_a_file_holds(tmp_path):
    project = changed(tmp_path, "", {CORE: ([1], [1])})
    project.write(
        {
            place: f"coverage: {{status: {{patch: {{default: {{target: {n}}}}}}}}}"
            for n, place in enumerate(CODECOV_PLACES)
        }
    )
    for number, place in enumerate(CODECOV_PLACES):
        assert check(project).gate("patch")["target"] == number
        project.write({place: None})
