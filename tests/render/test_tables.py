from covbot.model.coverage import HIT, MISS, PARTIAL, FileCoverage, pack
from covbot.model.notice import Notice
from covbot.model.report import Placement, Report
from covbot.model.tally import Rounding, Tally
from covbot.render.terminal.style import Style
from covbot.render.terminal.tables import render_inspection, render_snapshots
from tests.render.samples import history

PIPE = Style()
COVERAGE = {
    "src/cart.py": FileCoverage(pack({1: HIT, 2: HIT, 3: MISS, 4: PARTIAL})),
    "src/tax.py": FileCoverage(pack({1: HIT})),
}
PLACED = Report(
    "coverage.xml",
    "cobertura",
    "unit",
    COVERAGE,
    (
        Placement("/ci/src/cart.py", "src/cart.py", "the only file with this ending"),
        Placement("src/tax.py", "src/tax.py", "as written"),
        Placement("util.py", None, "several files fit", ("a/util.py", "b/util.py")),
    ),
)


def snapshots(points, style=PIPE):
    return render_snapshots(points, Rounding(), style)


def test_inspection_gives_totals_then_the_unplaced_paths_then_the_others():
    assert render_inspection([PLACED], COVERAGE, [Notice("ambiguous-path", "Add a path map.")], PIPE).splitlines() == [
        "Coverage 60.00%  3 of 5 lines in 2 files, from 1 report; 1 missed, 1 partial",
        "1 path left out, marked ✗ below",
        "",
        "coverage.xml  cobertura, flag unit, 2 files",
        "",
        "  ✗ util.py  several files fit",
        "    It fits a/util.py, b/util.py",
        "",
        "  ✓ 1 path: the only file with this ending",
        "    File         Coverage  Lines  Missed  Partial  Written as",
        "    src/cart.py    50.00%      4       1        1  /ci/src/cart.py",
        "",
        "  ✓ 1 path: as written",
        "    File        Coverage  Lines",
        "    src/tax.py   100.00%      1",
        "",
        "Warnings",
        "  ! Add a path map.",
    ]


def test_outside_a_repository_files_are_listed_with_their_tallies():
    reports = [Report(f"{path}.info", "lcov", None, {path: file}) for path, file in COVERAGE.items()]
    each, merged = " ".join(render_inspection(reports, COVERAGE, [], PIPE).split()).split("Merged")
    for part in (each, merged):
        assert "src/cart.py 50.00% 4 1 1" in part and "src/tax.py 100.00% 1" in part


def test_a_placed_file_that_the_settings_drop_is_shown_as_left_out():
    text = render_inspection([PLACED._replace(coverage={})], {}, [], PIPE)
    assert text.startswith("No coverable lines") and "src/tax.py  left out" in text


def test_inspection_fits_a_narrow_window():
    text = render_inspection([PLACED], COVERAGE, [], Style(unicode=False, width=32))
    assert text.isascii() and max(map(len, text.splitlines())) <= 32
    assert "written as /ci/src/cart.py" in " ".join(text.split())


def test_control_characters_are_spelled_out():
    odd = "a\x1b[2J\udce9"
    placements = (Placement(odd, None, odd, (odd,)), Placement(odd + "!", odd, odd))
    report = Report(odd, "lcov", odd, {odd: FileCoverage()}, placements)
    text = render_inspection([report, report], report.coverage, [Notice("odd", odd)], PIPE)
    text += snapshots([(point, odd) for point in history(1, 2)])
    assert text.replace("\n", "").isprintable() and r"a\x1b[2J\xe9" in text


def test_snapshots_are_newest_first_and_change_within_their_branch():
    points = list(zip(history(800, 500, 870, 850), ["main", "release", "main", "main"], strict=True))
    assert snapshots(points).splitlines() == [
        "4 snapshots",
        "",
        "  main: 80.00% to 85.00% (+5.00%) over 3 snapshots",
        "  ▁█▆",
        "",
        "  Commit   Date (UTC)        Branch   Coverage  Change  Lines",
        "  0000004  2025-03-04 12:00  main       85.00%  -2.00%  1,000",
        "  0000003  2025-03-03 12:00  main       87.00%  +7.00%  1,000",
        "  0000002  2025-03-02 12:00  release    50.00%          1,000",
        "  0000001  2025-03-01 12:00  main       80.00%          1,000",
    ]


def test_a_snapshot_without_lines_or_a_sane_date_is_listed_but_makes_no_trend():
    first, second, third = history(800, 0, 800)
    text = snapshots([(first, ""), (second._replace(tally=Tally(), time=10**18), ""), (third, "")])
    assert "0000002 unknown no data 0" in " ".join(text.split())
    assert "80.00% to 80.00% (0.00%) over 2 snapshots\n  ▄▄\n" in text


def test_the_sparkline_shows_the_latest_snapshots_that_fit():
    text = snapshots([(point, "main") for point in history(*range(100))], Style(unicode=False, width=30))
    assert text.isascii() and max(map(len, text.splitlines())) <= 30
    assert "7.20% to 9.90% (+2.70%) over 28 snapshots" in " ".join(text.split())


def test_no_snapshots_says_how_to_store_one():
    assert "covbot baseline save" in snapshots([])
