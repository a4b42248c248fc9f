"""Gates, on reports written to give exact figures."""

import pytest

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
