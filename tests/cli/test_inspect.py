import pytest

from tests.reports.paths.placing import inspect, placements, repository
from tests.support.project import STOCK, Project, cobertura, lcov, run_covbot

FILES = "setup.py src/shop/cart.py src/shop/tax.py api/util.py jobs/util.py src/index.js main.go"


def reason(tmp_path, paths, *options):
    """Of the first path."""
    project = repository(tmp_path, FILES, {"go.mod": "module example.com/shop\n"}).write({"dist/app.py": "A = 1\n"})
    project.write({"lcov.info": lcov({path.format(root=project.root): [1] for path in paths.split()})})
    return placements(project, *options)[0]["reason"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("src/shop/cart.py", "the exact path"),
        ("{root}/src/shop/cart.py", "inside the repository"),
        ("/app/src/shop/cart.py", "/app stands for the root"),
        ("/app/shop/cart.py", "/app stands for src"),
        ("shop/cart.py", "relative to src"),
        ("/env/site-packages/shop/cart.py", "an installed copy with the same package path"),
        ("example.com/shop/main.go", "in the Go module example.com/shop"),
        ("util.py", "nothing tells which of several files it is"),
        ("src/shop/gone.py", "no file in the repository is named gone.py"),
        ("{root}/src/cart.py", "there is no src/cart.py in the repository"),
        ("/app/dist/app.py", "git ignores dist/app.py"),
        ("node_modules/x/src/index.js", "it belongs to a dependency"),
        ("/env/site-packages/x/cart.py", "it belongs to a dependency: no package of the repository has x/cart.py"),
        ("dist/index.js", "it is build output; measure the source, or turn source maps on"),
        ("example.com/other/main.go", "it is in no Go module of this repository"),
        ("old/cart.py", "not taken for src/shop/cart.py: they share only the file name"),
        (
            "/app/old/shop/cart.py /app/src/shop/tax.py",
            "not taken for src/shop/cart.py: in this report /app stands for the root, which lacks it",
        ),
    ],
)
def test_each_path_has_its_reason(tmp_path, paths, expected):
    assert reason(tmp_path, paths) == expected


def test_a_path_map_that_misses_says_where_it_led(tmp_path):
    found = reason(tmp_path, "/app/old.py /app/cart.py", "--path-map", "/app=src/shop")
    assert found == "the path map makes it src/shop/old.py, which is no file of the repository"


def test_settings_that_keep_a_file_out_are_named(tmp_path):
    settings = 'ignore:\n  - "api/"\nflags:\n  unit:\n    paths: ["api/"]\n'
    project = repository(tmp_path, FILES, {"codecov.yml": settings, "covbot.toml": 'flag = ["unit=unit.info"]\n'})
    ignored, outside = placements(project.write({"unit.info": lcov({"api/util.py": [1], "jobs/util.py": [1]})}))
    assert "the ignore setting" in ignored["reason"]
    assert "outside the paths of the flag unit" in outside["reason"]


def test_totals_of_a_discovered_report(project):
    document = inspect(project.measure()).json
    assert document["totals"] == {"files": 3, "lines": 14, "hits": 10, "misses": 4, "partials": 0, "percent": 71.42}
    assert [(report["path"], report["format"]) for report in document["reports"]] == [("coverage.xml", "cobertura")]


def test_the_text_shows_paths_with_their_reasons(project):
    result = project.write({"lcov.info": lcov({f"/app/{STOCK}": [1, 0], "/app/gone.py": [1]})}).covbot("inspect")
    assert result.code == 0
    for text in "50.00%", "1 path left out", "/app stands for the root", "is named gone.py", f"/app/{STOCK}":
        assert text in result.out


def test_a_report_that_check_refuses_is_still_shown(project):
    project.write({"lcov.info": lcov({"other/main.py": [1]})})
    assert project.check().refused("covbot inspect")
    result = inspect(project)
    assert (result.code, result.json["totals"]["files"], result.warnings) == (0, 0, {"unresolved-path"})


def test_a_missing_report_is_named(project):
    assert inspect(project).refused("No coverage report was found")
    assert inspect(project, "nowhere.xml").refused("nowhere.xml")


def test_a_path_too_long_for_the_file_system(project):
    project.write(
        {"lcov.info": lcov({f"{'a' * 300}/{'b' * 300}.py": [1], f"src/{'b' * 300}.py": [1], "src/\0/a.py": [1]})}
    )
    assert [path["path"] for path in placements(project)] == [None] * 3


def test_outside_a_repository_paths_stay_as_written(tmp_path):
    folder = Project(tmp_path).write(
        {"a.info": lcov({"C:\\app\\a.c": [1, 0]}), "b.xml": cobertura({"c:/app/a.c": [0, 1]})}
    )
    result = inspect(folder, "a.info", "b.xml")
    assert [(file["path"], file["hits"]) for file in result.json["files"]] == [("C:/app/a.c", 2)]
    assert not result.warnings
    assert inspect(folder).refused("Name the report")


def test_outside_a_repository_namesakes_are_kept_apart(tmp_path):
    package = '<package name="a"><sourcefile name="B.java"><line nr="1" ci="1"/></sourcefile></package>'
    group = '<group name="{}">' + package + "</group>"
    folder = Project(tmp_path).write({"all.xml": f"<report>{group.format('x')}{group.format('y')}</report>"})
    result = inspect(folder, "all.xml")
    assert [file["path"] for file in result.json["files"]] == ["a/B.java", "a/B.java (2)"]
    assert result.warnings == {"ambiguous-path"}


def test_outside_a_repository_coveragepys_data_needs_the_source(project, tmp_path):
    folder = Project(tmp_path).write({"data": (project.measure(".coverage").root / ".coverage").read_bytes()})
    assert inspect(folder, "data").json["totals"]["lines"] == 14
    project.write({STOCK: "def (\n"})
    assert inspect(folder, "data").refused(STOCK, "does not parse")
    project.write({STOCK: None})
    assert inspect(folder, "data").refused(STOCK, "is not here")


def test_without_git_it_reads_the_report_and_says_why_nothing_is_placed(project, tmp_path):
    project.write({"lcov.info": lcov({f"/app/{STOCK}": [1]})})
    result = run_covbot("inspect", "lcov.info", "--format=json", cwd=project.root, env={"PATH": str(tmp_path / "none")})
    assert [file["path"] for file in result.json["files"]] == [f"/app/{STOCK}"]
    assert result.warnings == {"no-git"}
    assert "Install git" in result.out


def test_a_format_that_it_lacks_is_refused_unless_the_settings_chose_it_for_verdicts(project):
    project.write({"lcov.info": lcov({STOCK: [1]}), "covbot.toml": 'format = "markdown"\n'})
    assert project.covbot("inspect", "--format", "gaps").refused("no format gaps. Choose one of text, json")
    assert project.covbot("inspect").out.startswith("Coverage 100.00%")
