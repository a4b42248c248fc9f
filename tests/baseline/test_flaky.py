"""Flaky lines, from the pushes that store them to the gates that pass over them."""

import gzip
import json

import pytest

from tests.baseline.remotes import PREFIX, bare_remote, document, plant
from tests.platforms.github.scenes import BEFORE, reported, store
from tests.support.project import ROUTES, Project, assignments, lcov

LIB = "lib.py"
FLAKY = [{"path": LIB, "lines": [2]}]


@pytest.fixture
def work(tmp_path):
    project = Project.start(tmp_path / "work", {".gitignore": "*.info\n", LIB: assignments(4)}).switch("main")
    bare_remote(project)
    return project


def save(project, hits, *arguments):
    result = project.write({"lcov.info": lcov({LIB: hits})}).covbot("baseline", "save", "lcov.info", *arguments)
    assert result.code == 0, result.err


def push(project, *lucks):
    """One commit and snapshot for each. Line 2 runs or not."""
    for luck in lucks:
        save(project.commit(), [1, luck, 1, 0])


def listed(project):
    return json.loads(project.covbot("baseline", "list", "--format=json").out)["flaky"]


def judged(project, hits, *arguments, path=LIB):
    return project.write({"lcov.info": lcov({path: hits})}).check("lcov.info", "--base=HEAD", *arguments)


def test_a_flaky_line_is_no_loss_to_any_gate_and_excuses_no_other(work):
    push(work, 0, 1, 0, 1)
    assert f"1 flaky line at {work.sha()[:7]}\n  lib.py: line 2" in work.covbot("baseline", "list").out
    work.write({"codecov.yml": "coverage: {status: {changes: true}}\n"})

    result = judged(work, [1, 0, 1, 0], "--project-target=auto")
    assert (result.code, result.json["indirect"], result.json["flaky"]) == (0, [], FLAKY)
    assert result.gate("project")["description"].endswith("passed because the drop comes from flaky lines")
    assert (result.gate("changes")["status"], result.json["project"]["head"]["hits"]) == ("passed", 2)

    fixed = judged(work, [1, 0, 1, 0], "--project-target=75").gate("project")
    assert fixed["description"] == "50.00%, or 75.00% with flaky lines as in the baseline (target 75.00%)"
    assert fixed["status"] == "passed"

    result = judged(work, [1, 0, 0, 0], "--project-target=auto")
    assert (result.gate("project")["status"], result.json["indirect"][0]["lost_lines"]) == ("failed", [3])

    work.write({LIB: None, "moved.py": "# A comment.\n" + assignments(4)})
    result = judged(work, {2: 1, 3: 0, 4: 1, 5: 0}, "--project-target=auto", path="moved.py")
    assert (result.code, result.json["flaky"]) == (0, [{"path": "moved.py", "lines": [3]}])

    work.write({"moved.py": None, LIB: assignments(4).replace("= 1", "= 9")})
    result = judged(work, [1, 0, 1, 0], "--target=100")
    assert (result.code, result.patch, result.json["flaky"]) == (1, (0, 1), [])


def test_a_lucky_run_hides_no_loss(work):
    push(work, 1, 0, 1, 0)
    result = judged(work, [1, 1, 0, 0], "--project-target=auto")
    assert result.code == 1
    assert result.gate("project")["description"].endswith("failed because the gain comes from flaky lines")


def test_a_line_that_flips_between_hit_and_partial_can_still_lose_its_test(work):
    def report(ran, other_branch):
        branches = f"BRDA:2,0,0,{ran}\nBRDA:2,0,1,{other_branch}\nend_of_record"
        return {"lcov.info": lcov({LIB: [1, ran, 1, 0]}).replace("end_of_record", branches)}

    for luck in 0, 1, 0, 1:
        assert work.commit().write(report(1, luck)).covbot("baseline", "save", "lcov.info").code == 0
    arguments = "lcov.info", "--base=HEAD", "--project-target=auto"
    assert work.write(report(1, 0)).check(*arguments).code == 0
    assert work.write(report(0, 0)).check(*arguments).code == 1


def test_a_line_can_be_flaky_under_one_flag_alone(work):
    settings = '[flags.e2e]\nreports = "e2e.info"\nproject-target = "auto"\n'
    work.write({"covbot.toml": settings + '[components.both]\nflags = ["e2e", "unit"]\nproject-target = "auto"\n'})
    for luck in 0, 1, 0, 1:
        save(work.commit().write({"e2e.info": lcov({LIB: [1, luck, 1, 0]})}), [1, 1, 1, 0], "--flag=unit=lcov.info")
    work.write({"e2e.info": lcov({LIB: [1, 0, 1, 0]})})
    result = judged(work, [1, 1, 1, 0], "--flag=unit=lcov.info")
    assert (result.code, result.json["flaky"], listed(work)) == (0, FLAKY, FLAKY)
    result = judged(work, [1, 0, 1, 0], "--flag=unit=lcov.info", "--project-target=auto")
    assert {gate["name"] for gate in result.json["gates"] if gate["status"] == "failed"} == {"project", "project/both"}


def test_the_next_push_takes_in_one_that_was_late_or_ran_again(work):
    push(work, 0)
    late = work.commit().sha()
    push(work, 0, 1)
    assert listed(work) == []
    work.git("checkout", "--quiet", "-B", "late", late)
    save(work, [1, 1, 1, 0])
    push(work.switch("main"), 1)
    assert listed(work) == FLAKY
    save(work.switch("late"), [1, 0, 1, 0])
    push(work.switch("main"), 1)
    assert listed(work) == []


def test_snapshots_without_a_history_seed_it_from_a_checkout_of_depth_one(github, project):
    def files(luck):
        return BEFORE | {ROUTES: BEFORE[ROUTES] | {6: luck}}

    for luck, spoil in [(1, None), (0, {"history": 7}), (0, {"files": 7}), (0, None), (1, {"history": None})]:
        store(github, project.land({}), files=files(luck))
        if spoil:
            data = gzip.compress(json.dumps(document(github.origin, project.sha()) | spoil).encode())
            plant(github.origin, PREFIX + project.sha(), data)
    store(github, project.land({}).land({}), files=files(0))
    result = reported(github.runner.pull_request(project.commit()), files(1)).publish("--format=json")
    assert (result.json["flaky"], result.json["indirect"]) == ([{"path": ROUTES, "lines": [6]}], [])
