"""Gates, on reports written to give exact figures."""

from typing import get_args

import pytest

from covbot.analysis.gates import Circumstances, decide
from covbot.model.naming import ChangeGateKind, GateKind, is_gate_name
from covbot.model.outcome import Uncalled
from covbot.model.settings import Settings
from tests.support.project import Project, assignments, lcov


@pytest.fixture
def change(tmp_path):
    """Makes a change from the hits of an old file and those of a new one."""

    def make(old, new, base=None):
        project = Project.start(tmp_path / "work", {".gitignore": "*.info\n", "lib/old.py": assignments(len(old))})
        reports = {
            "lcov.info": lcov({"lib/old.py": old, "lib/new.py": new}),
            "base.info": lcov({"lib/old.py": base or old}),
        }
        return project.write({"lib/new.py": assignments(len(new), "fresh")}).write(reports)

    return make


@pytest.mark.parametrize(
    ("options", "status", "description"),
    [
        ("--target=66.66", "passed", "66.66% of diff hit (target 66.66%)"),
        ("--target=66.667", "failed", "66.66% of diff hit (target 66.66%)"),
        ("--target=70% --tolerance=3.34", "passed", "66.66% of diff hit (within 3.34% tolerance of 70.00%)"),
        ("--target=70 --tolerance=3.33", "failed", "66.66% of diff hit (target 70.00%)"),
        ("--target=70 --min-patch-lines=4", "skipped", "66.66% of diff hit (fewer than 4 lines, so not judged)"),
        ("--target=70 --precision=1 --round=nearest", "failed", "66.7% of diff hit (target 70.0%)"),
        ("--target=auto", "failed", "66.66% of diff hit (target 75.00%, the coverage outside the patch)"),
        ("--base-report=base.info", "passed", "66.66% of diff hit (target 50.00%)"),
    ],
)
def test_patch_gate(change, options, status, description):
    result = change([1, 1, 1, 0], [1, 1, 0], base=[1, 1, 0, 0]).check("lcov.info", *options.split())
    gate = result.gate("patch")
    assert (gate["status"], gate["description"], result.code) == (status, description, int(status == "failed"))


@pytest.mark.slow
def test_almost_everything_is_never_shown_as_all(change):
    result = change([1], [1] * 19999 + [0]).check("lcov.info", "--target=100")
    assert (result.code, result.json["patch"]["percent"]) == (1, 99.99)


def test_auto_with_nothing_to_go_by_is_skipped(change):
    assert change([], [0]).check("lcov.info").gate("patch")["status"] == "skipped"


def test_an_informational_failure_is_reported_and_does_not_block(change):
    result = change([1], [0]).check("lcov.info", "--informational")
    assert (result.code, result.json["verdict"]) == (0, "failed")
    assert result.gate("patch")["description"].endswith("(informational)")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--project-target=50", "passed"),
        ("--project-target=50.01", "failed"),
        ("--project-target=auto", "skipped"),
        ("--project-target=auto --base-report=base.info", "failed"),
        ("--project-target=auto --base-report=base.info --tolerance=25", "passed"),
        ("--project-target=auto --base-report=base.info --ignore=new.py", "passed"),
    ],
)
def test_project_gate(change, options, status):
    assert change([1, 1, 1, 0], [0, 0]).check("lcov.info", *options.split()).gate("project")["status"] == status


def test_components_and_flags_have_their_own_gates(change):
    project = change([1, 1, 1, 0], [1, 0]).write({"unit.info": lcov({"lib/new.py": [0, 1]})})
    settings = """
        target = "off"
        [flags.unit]
        reports = "unit.info"
        target = 60
        [flags.nightly]
        target = 60
        [components.old]
        paths = ["old.py"]
        project-target = 80
        informational = true
        [components.new]
        paths = "lib/new.py"
        target = 100
    """
    result = project.write({"covbot.toml": settings}).check("lcov.info")
    assert {gate["name"]: (gate["status"], gate["actual"], gate["informational"]) for gate in result.json["gates"]} == {
        "project/old": ("failed", 75, True),
        "patch/new": ("passed", 100, False),
        "patch/unit": ("failed", 50, False),
        "patch/nightly": ("skipped", None, False),
    }
    comment = project.comment("lcov.info")
    assert "| `unit` | 50.00% |  | 50.00% |" in comment
    assert "| `old` | 75.00% |  |  |" in comment


def test_a_component_without_files_is_said_aloud(change):
    project = change([1], [1]).write({"covbot.toml": '[components.api]\npaths = ["lbi/"]\ntarget = 100\n'})
    assert "empty-paths" in project.check("lcov.info").warnings
    assert "empty-paths" not in project.edit("covbot.toml", "lbi", "lib").check("lcov.info").warnings


def test_a_gate_name_used_twice_is_refused(change):
    project = change([1], [1]).write({"covbot.toml": "[flags.api]\ntarget = 1\n[components.api]\ntarget = 2\n"})
    assert project.check("lcov.info").refused("patch/api")


@pytest.mark.parametrize(
    ("key", "warning"), [("paths: [src/*]", "empty-paths"), ("flags: [unit]", "unflagged-reports")]
)
def test_a_status_that_can_judge_nothing_says_so(project, key, warning):
    project.land({"codecov.yml": f"coverage: {{status: {{patch: {{default: {{{key}}}}}}}}}\n"})
    assert project.measure().check().warnings == {warning}


def test_a_sparse_checkout_keeps_its_settings(project):
    project.land({".github/codecov.yml": "coverage: {status: {patch: {default: {target: 12}}}}\n"})
    project.git("sparse-checkout", "set", "src", "tests")
    assert not (project.root / ".github").exists() and project.measure().check().gate("patch")["target"] == 12


@pytest.mark.parametrize(
    ("options", "status", "description"),
    [
        ("--file-target=25", "passed", "Each changed file reaches 25.00%"),
        ("--file-target=26", "failed", "1 file below 26.00%: lib/worst.py (25.00%)"),
        ("--file-target=51", "failed", "2 files below 51.00%: lib/worst.py (25.00%), lib/new.py (50.00%)"),
        ("--file-target=30 --tolerance=5", "passed", "Each changed file is within 5.00% tolerance of 30.00%"),
        ("--file-target=30 --min-patch-lines=7", "skipped", "Fewer than 7 lines, so not judged"),
        ("--file-target=30 --min-patch-lines=6", "failed", "1 file below 30.00%: lib/worst.py (25.00%)"),
    ],
)
def test_files_gate(change, options, status, description):
    project = change([1], [1, 0]).write({"lib/worst.py": assignments(4, "poor")})
    project.append("lcov.info", lcov({"lib/worst.py": [1, 0, 0, 0]}))
    result = project.check("lcov.info", "--target=off", *options.split())
    gate = result.gate("files")
    assert (gate["status"], gate["description"], result.code) == (status, description, int(status == "failed"))


def test_files_gate_can_be_informational(change):
    result = change([1], [0]).check("lcov.info", "--file-target=1", "--informational")
    assert (result.code, result.gate("files")["status"]) == (0, "failed")


@pytest.mark.parametrize(
    ("has_patch", "names", "status", "description"),
    [
        (True, "", "passed", "No changed function is left uncalled"),
        (True, "abcde", "failed", "No test calls a, b, c and 2 more"),
        (False, "", "skipped", "A push has no patch to judge"),
    ],
)
def test_uncalled_gate(has_patch, names, status, description):
    uncalled = [Uncalled("lib.py", name, 1) for name in names]
    now = Circumstances(has_patch, True, (), None, 1, (), "the base", False, (), uncalled, True, {}, 0)
    (gate,) = decide([], None, now, Settings(uncalled="fail"))
    assert (gate.name, gate.status, gate.description) == ("uncalled", status, description)
    assert list(decide([], None, now, Settings())) == []


def test_every_gate_has_a_name_that_the_relay_accepts():
    assert all(map(is_gate_name, [*get_args(GateKind), *get_args(ChangeGateKind), "patch/a/b"]))
    assert not any(map(is_gate_name, ["", "lint", "patch/", "files/a", "patch/a\nb", "patch/" + "a" * 121]))


@pytest.mark.parametrize(
    ("file", "settings", "gate"),
    [
        ("codecov.yml", "coverage: {status: {patch: {default: {target: 90, flags: [unit]}}}}", "patch"),
        ("codecov.yml", "coverage: {status: {project: {default: {target: 90, flags: [unit]}}}}", "project"),
        ("codecov.yml", "flag_management: {default_rules: {statuses: [{type: patch, target: 90}]}}", "patch/unflagged"),
        ("covbot.toml", "[flags.unit]\ntarget = 90", "patch/unit"),
        ("covbot.toml", '[components.api]\nflags = ["unit"]\ntarget = 90', "patch/api"),
    ],
)
def test_without_any_flag_a_flags_gate_is_judged_on_all_reports(change, file, settings, gate):
    result = change([1], [1, 0]).write({file: settings}).check("lcov.info")
    assert result.gate(gate)["status"] == "failed"
    assert "unflagged-reports" in result.warnings


def test_reports_that_stand_in_for_a_flag_count_only_within_its_paths(change):
    project = change([1], [0]).write({"covbot.toml": '[flags.unit]\npaths = ["old.py"]\nproject-target = 100'})
    assert project.check("lcov.info").gate("project/unit")["status"] == "passed"


def test_a_component_without_a_gate_also_says_that_all_reports_stand_in(change):
    result = change([1], [0]).write({"covbot.toml": '[components.api]\nflags = ["unit"]'}).check("lcov.info")
    assert (result.json["components"][0]["head"]["lines"], result.warnings) == (
        2,
        {"unflagged-reports", "settings-changed"},
    )


def test_a_mistyped_flag_is_named(change):
    project = change([1], [0]).write({"covbot.toml": "[flags.uint]\ntarget = 90"})
    result = project.check("--flag=unit=lcov.info")
    (warning,) = (warning for warning in result.json["warnings"] if warning["code"] == "unknown-flag")
    assert "patch/uint" in warning["message"]
    assert "unknown-flag" not in project.check("--flag=uint=lcov.info").warnings


@pytest.mark.parametrize(
    ("hits", "description"),
    [
        ([1, 0], "Coverage not affected"),
        ([0, 0], "No new lines to cover (project coverage changed)"),
        ([0, 1], "No new lines to cover (project coverage changed)"),
    ],
)
def test_coverage_is_not_affected_only_if_the_projects_stayed(change, hits, description):
    result = change(hits, [], base=[1, 0]).check("lcov.info", "--base-report=base.info")
    assert result.gate("patch")["description"] == description
