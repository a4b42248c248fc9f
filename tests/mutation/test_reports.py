"""`--mutants` and `--format ranges`: other engines' reports, from the file to the findings."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covbot.errors import ReportError
from covbot.reports.mutants import read_mutants
from covbot.reports.paths.index import FileIndex
from tests.support.project import Project

FIXTURES = Path(__file__).parents[1] / "fixtures/mutants"
STRYKER = (FIXTURES / "stryker.json").read_text(encoding="utf-8")
ROOMS = "src/rooms.js"
SOURCE = json.loads(STRYKER)["files"][ROOMS]["source"]
COVERAGE = (FIXTURES / "node.lcov").read_text(encoding="utf-8").partition("end_of_record")[0] + "end_of_record\n"
FOUND = [
    (7, "No test fails if `guests > room.beds` becomes `guests >= room.beds`"),
    (10, "No test fails if `true` becomes `false` in `room.booked = true;`"),
]


def changed(root, path, before, after, coverage, **others):
    project = Project.start(root, {".gitignore": "*.info\n*.json\n*.xml\n*.gz\n*.html\n", path: before, **others})
    return project.write({path: after}).commit().write({"lcov.info": coverage})


def all_ran(path, *lines):
    return f"SF:{path}\n" + "".join(f"DA:{line},1\n" for line in lines) + "end_of_record\n"


def check(project, report, *options, **named):
    return project.check("lcov.info", "--mutants", report, *options, **named)


def found(result):
    return [(entry["line"], entry["text"]) for entry in result.json["unchecked"]]


@pytest.fixture
def rooms(tmp_path):
    project = changed(tmp_path / "app", ROOMS, SOURCE.partition("\n\n")[0] + "\n", SOURCE, COVERAGE)
    return project.write({"m.json": STRYKER})


def test_strykers_survivors_without_logging_and_messages(rooms):
    result = check(rooms, "m.json")
    assert (result.code, found(result)) == (0, FOUND)
    assert result.json["mutants"] == {"tried": 8, "survived": 2, "untried": 0}
    assert result.json["unchecked"][0]["tests"] == ["test/rooms.test.js"]


def test_every_view_shows_them(rooms):
    options = "check", "lcov.info", "--mutants", "m.json"
    comment = rooms.covbot(*options, "--format", "markdown").out
    assert "✅" not in comment and f"`{ROOMS}:7`: {FOUND[0][1]}. Extend `test/rooms.test.js`." in comment
    terminal = rooms.covbot(*options, "--html", "page.html").out
    assert f"{ROOMS}:7  {FOUND[0][1]}" in terminal
    assert "No test fails if <code>guests &gt; room.beds</code> becomes <code>guests" in rooms.read("page.html")
    assert all("6 of 8 mutants" in view for view in (comment, terminal, rooms.read("page.html")))
    gaps = rooms.covbot(*options, "--format", "gaps").out.splitlines()
    assert [row.partition(". Extend")[0] for row in gaps] == [f"{ROOMS}:{line}: {text}" for line, text in FOUND]
    note = check(rooms, "m.json").json["annotations"][0]
    assert (note["kind"], note["start_line"]) == ("unchecked", 7) and note["message"].startswith(FOUND[0][1])


def test_a_page_without_source_quotes_none(rooms):
    check(rooms, "m.json", "--html", "page.html", "--html-source", "none")
    assert "No test fails" in rooms.read("page.html") and "room.b" not in rooms.read("page.html")


def test_the_gate_fails_and_can_be_waived(rooms):
    result = check(rooms, "m.json", "--unchecked", "fail")
    assert (result.code, result.gate("unchecked")["status"]) == (1, "failed")
    assert check(rooms, "m.json", "--unchecked", "fail", "--waive", "later").code == 0


def test_a_gate_that_cannot_fail_is_refused(rooms):
    assert rooms.check("lcov.info", "--unchecked", "fail").refused("--mutate", "--mutants")
    assert rooms.check("lcov.info").json["mutants"] is None


def test_mutants_that_are_all_pending_give_no_pass(rooms):
    rooms.write({"m.json": STRYKER.replace('"Killed"', '"Pending"').replace('"Survived"', '"Pending"')})
    assert check(rooms, "m.json").json["mutants"] == {"tried": 0, "survived": 0, "untried": 8}
    assert check(rooms, "m.json", "--unchecked", "fail").refused("No mutant")


def test_a_mutant_that_another_report_kills_is_killed(rooms):
    rooms.write({"other.json": STRYKER.replace('"Survived"', '"Killed"')})
    result = check(rooms, "m.json", "--mutants", "other.json", "--unchecked", "fail")
    assert (result.code, result.json["mutants"]["tried"], found(result)) == (0, 8, [])


def test_a_report_of_other_code_proves_nothing(rooms):
    rooms.write({"m.json": STRYKER.replace("room.price * guests", "room.price + guests")})
    assert check(rooms, "m.json").refused("m.json", ROOMS)
    result = check(rooms, "m.json", "--stale", "warn")
    assert found(result) == [] and "stale-report" in result.warnings


@pytest.mark.parametrize(
    "saved",
    [
        STRYKER.encode("utf-8-sig"),
        STRYKER.encode("utf-16"),
        gzip.compress(STRYKER.encode()),
        STRYKER.replace("\\n", "\\r\\n").encode(),
        STRYKER.replace(f'"{ROOMS}"', json.dumps("C:\\build\\app\\src\\rooms.js")).encode(),
    ],
    ids=["mark", "utf-16", "gzip", "crlf", "windows"],
)
def test_however_it_was_saved(rooms, saved):
    assert found(check(rooms.write({"m.json": saved}), "m.json")) == FOUND


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "does not exist"),
        ("", "not a whole mutation report"),
        (STRYKER[:500], "not a whole mutation report"),
        (COVERAGE, "not a whole mutation report"),
        ("[" * 100_000, "not a whole mutation report"),
        ("<coverage/>", "its root is <coverage>"),
        ("<mutations><mutation status='KILLED'/></mutations>", "lacks its status, file"),
        (STRYKER.replace("Survived", "survived"), "unknown status 'survived'"),
        (STRYKER.replace(ROOMS, "lib/beds.js"), "none of its files"),
    ],
    ids=range(9),
)
def test_bad_reports_are_refused(rooms, content, words):
    assert check(rooms.write({"m.json": content}), "m.json").refused("m.json", words)


def test_settings_cannot_name_a_report_outside_or_start_a_program(rooms):
    assert rooms.write({"covbot.toml": 'mutants = ["../m.json"]'}).check("lcov.info").refused("mutants")
    assert rooms.write({"covbot.toml": 'mutate = "pytest"'}).check("lcov.info").refused("--mutate")


def test_a_project_in_a_folder_beside_its_twin(tmp_path):
    path, coverage = f"web/{ROOMS}", COVERAGE.replace(ROOMS, f"web/{ROOMS}")
    project = changed(tmp_path / "app", path, SOURCE.partition("\n\n")[0] + "\n", SOURCE, coverage, **{ROOMS: SOURCE})
    assert found(check(project.write({"web/reports/m.json": STRYKER}), "web/reports/m.json")) == FOUND


def test_ranges_hold_whole_blocks_and_need_no_mutation_report(rooms):
    result = rooms.covbot("check", "lcov.info", "--format", "ranges", "--mutants", "later.json")
    assert (result.code, result.out) == (0, f"{ROOMS}:5-12\n")


def test_mutants_travel_in_a_pack(rooms):
    assert rooms.covbot("pack", "lcov.info", "--mutants", "m.json", "--out", "../packs").code == 0
    result = rooms.write({"m.json": None, "lcov.info": None}).check("../packs", "--unchecked", "fail")
    assert (result.code, found(result)) == (1, FOUND)
    assert found(rooms.append(ROOMS, "// later\n").check("../packs", "--stale", "warn")) == []


@pytest.mark.slow
def test_a_forks_findings_are_relayed_with_their_annotations(github, rooms):
    fork = github.runner.pull_request(rooms, fork=True).write({"lcov.info": COVERAGE, "m.json": STRYKER})
    assert fork.publish("lcov.info", "--mutants=m.json", "--unchecked=fail").code == 1
    fork.upload_result()
    relay = github.runner.workflow_run(fork, conclusion="failure", permissions={"actions": "read"})
    assert relay.covbot("relay", "--mutate=true").refused("--mutate") and relay.covbot("relay").code == 0
    assert [check.conclusion for check in github.checks] == ["success", "failure"] and FOUND[1][1] in github.comment
    notes = [(note["start_line"], note["message"].partition(". Extend")[0]) for note in github.checks[0].annotations]
    assert notes == FOUND


def test_stale_mutants_in_a_pack_are_refused(rooms):
    rooms.write({"m.json": STRYKER.replace("room.price * guests", "room.price + guests")})
    assert "another version" in rooms.covbot("pack", "lcov.info", "--mutants", "m.json", "--out", "../packs").err
    assert rooms.check("../packs").refused("m.json", ROOMS)


def test_code_stays_text_in_the_comment(rooms):
    report = STRYKER.replace("guests >= room.beds", "`@team` <b>[x](y)</b>\\n# z")
    comment = rooms.write({"m.json": report}).comment("lcov.info", "--mutants", "m.json")
    assert "becomes `'@team' <b>[x](y)</b> # z`." in comment


JAVA = "src/main/java/inn/Room.java"
ROOM = """\
package inn;

class Room {
    int price(int nights) {
        if (LOG.isDebugEnabled()) {
            LOG.debug("nights: {}", nights);
        }
        return %s;
    }
}
"""


def pit(*mutations):
    rows = (
        f"<mutation detected='false' status='{status}'><sourceFile>Room.java</sourceFile>"
        f"<mutatedClass>inn.Room$1</mutatedClass><mutatedMethod>price</mutatedMethod><lineNumber>{line}</lineNumber>"
        f"<mutator>M</mutator><indexes><index>{index}</index></indexes><coveringTests>inn.RoomTest."
        "[engine:junit-jupiter]/[class:inn.RoomTest]/[method:cheap()]|inn.OldTest.dear(inn.OldTest)</coveringTests>"
        "<description>replaced int return with 0 for inn/Room::price</description></mutation>"
        for index, (line, status) in enumerate(mutations)
    )
    return {"mutations.xml": f'<?xml version="1.0" encoding="UTF-8"?>\n<mutations>{"".join(rows)}</mutations>'}


@pytest.fixture
def inn(tmp_path):
    return changed(tmp_path / "app", JAVA, "package inn;\n", ROOM % "40 * nights", all_ran(JAVA, 3, 5, 6, 8))


def test_pits_survivors(inn):
    inn.write(pit((5, "SURVIVED"), (6, "SURVIVED"), (8, "KILLED"), (8, "SURVIVED"), (8, "NO_COVERAGE")))
    result = check(inn, "mutations.xml")
    assert found(result) == [(8, "No test fails if `return 40 * nights;` changes (replaced int return with 0)")]
    assert result.json["unchecked"][0]["tests"] == ["RoomTest.cheap", "OldTest.dear"]
    assert result.json["mutants"]["tried"] == 2


def test_engine_that_found_no_tests_gives_no_pass(inn):
    inn.write(pit((8, "NO_COVERAGE")))
    assert "mutants-not-loaded" in check(inn, "mutations.xml").warnings
    assert check(inn, "mutations.xml", "--unchecked", "fail").refused("reached no mutant")


def test_job_that_does_not_reach_a_mutant_leaves_it_to_the_others(inn):
    inn.write({"other.xml": pit((8, "SURVIVED"))["mutations.xml"], **pit((8, "NO_COVERAGE"))})
    assert check(inn, "mutations.xml", "--mutants", "other.xml", "--unchecked", "fail").code == 1


def test_folder_of_reports_is_refused(inn):
    assert check(inn, "src").refused("src is a folder", "mutations.xml")


@pytest.mark.parametrize("line", [2, 40])
def test_pit_on_a_line_without_code_is_stale(inn, line):
    assert check(inn.write(pit((8, "KILLED"), (line, "KILLED"))), "mutations.xml").refused("Room.java")


RUST = "pub fn fits(guests: u32) -> bool {\n    let beds = 2;\n    guests < beds\n}\n"


def cargo(baseline="Success", operator="<"):
    def span(*numbers):
        return {"start": {"line": numbers[0], "column": numbers[1]}, "end": {"line": numbers[2], "column": numbers[3]}}

    def outcome(summary, name, where, replacement):
        function = {"function_name": "fits", "return_type": "-> bool", "span": span(1, 1, 4, 2)}
        mutant = {"name": f"src/lib.rs:3:12: {name}", "file": "src/lib.rs", "function": function}
        return {"scenario": {"Mutant": mutant | {"span": where, "replacement": replacement}}, "summary": summary}

    outcomes = [
        {"scenario": "Baseline", "summary": baseline},
        outcome("MissedMutant", "replace fits -> bool with true", span(2, 5, 3, 18), "true"),
        outcome("MissedMutant", f"replace {operator} with <= in fits", span(3, 12, 3, 13), "<="),
        outcome("Unviable", f"replace {operator} with + in fits", span(3, 12, 3, 13), "+"),
    ]
    return {"outcomes.json": json.dumps({"outcomes": outcomes})}


@pytest.fixture
def crate(tmp_path):
    return changed(tmp_path / "app", "src/lib.rs", RUST.replace("<", "=="), RUST, all_ran("src/lib.rs", 1, 2, 3, 4))


def test_cargo_mutants_narrowest_survivor(crate):
    result = check(crate.write(cargo()), "outcomes.json")
    assert found(result) == [(3, "No test fails if `<` becomes `<=` in `guests < beds`")]


def test_cargo_mutants_of_other_code_or_failing_tests(crate):
    assert check(crate.write(cargo(operator=">")), "outcomes.json").refused("src/lib.rs")
    assert check(crate.write(cargo("Failure")), "outcomes.json", "--unchecked", "fail").refused("failed without")


NUMBERS = st.integers(-2, 14) | st.just(10**30)


@given(NUMBERS, NUMBERS, NUMBERS, NUMBERS)
def test_any_position_gives_a_mutant_inside_the_file_or_none(tmp_path_factory, line, column, end_line, end_column):
    report = json.loads(STRYKER)
    location = {"start": {"line": line, "column": column}, "end": {"line": end_line, "column": end_column}}
    report["files"][ROOMS]["mutants"] = [{"mutatorName": "M", "status": "Survived", "location": location}]
    file = tmp_path_factory.getbasetemp() / "positions.json"
    file.write_text(json.dumps(report))
    try:
        trial = read_mutants(file, "m.json", "", FileIndex([ROOMS]), lambda _: SOURCE.splitlines(), [ROOMS])
    except ReportError:
        assert 10**30 in (line, column, end_line, end_column)
    else:
        assert [mutant.line for mutant in trial.mutants] == [line] * (1 <= line <= 12)
