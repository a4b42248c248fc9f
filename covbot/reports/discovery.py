"""Finds the reports that common tools leave in a repository."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from covbot.model.paths import ancestors
from covbot.reports.glance import languages_in

_MANIFESTS = {
    "package.json": "js",
    "deno.json": "js",
    "project.json": "js",
    "go.mod": "go",
    "go.work": "go",
    "pom.xml": "jvm",
    "build.gradle": "jvm",
    "build.gradle.kts": "jvm",
    "settings.gradle": "jvm",
    "settings.gradle.kts": "jvm",
    "build.sbt": "jvm",
    "pyproject.toml": "python",
    "setup.py": "python",
    "setup.cfg": "python",
    "tox.ini": "python",
    "requirements.txt": "python",
    "Gemfile": "ruby",
    "composer.json": "php",
    "Cargo.toml": "rust",
    "CMakeLists.txt": "c",
    "meson.build": "c",
    "pubspec.yaml": "dart",
    "mix.exs": "elixir",
}
_DOTNET_PROJECTS = (".csproj", ".fsproj", ".vbproj")
_DOTNET_SOLUTIONS = (".sln", ".slnx")

# Folders of test data and of other people's code.
_FOREIGN = {
    *("fixtures", "fixture", "__fixtures__", "test-fixtures", "test_fixtures", "testdata", "test-data", "test_data"),
    *("node_modules", "bower_components", "vendor", "third_party", "site-packages", ".venv", "venv", ".tox", ".nox"),
}

# Names that only a tool of another language writes.
_NEVER_PYTHON = ("coverage-final.json", ".resultset.json", "coverage.opencover.xml", "coverage.out", "cover.out")
# A folder gives one report for each language: the first of these that it has. The richer formats come first.
_NAMES = (
    *_NEVER_PYTHON,
    "coverage.xml",
    "lcov.info",
    "coverage.lcov",
    "coverage.info",
    "coverage.cobertura.xml",
    "cobertura-coverage.xml",
    "cobertura.xml",
    "jacoco.xml",
    "clover.xml",
    "coverage.json",
)
# Outside a Go module these are as likely to be something else.
_GO_NAMES = ("coverage.txt", "c.out", "profile.cov", "coverage.cov")
# The folders of a package in which those names are looked for.
_FOLDERS = (
    "",
    "coverage",
    "coverage/lcov",
    "cover",
    "reports",
    "reports/coverage",
    "build",
    "build/logs",
    "build/coverage",
    "build/meson-logs",
    "target",
    "target/llvm-cov",
)
# Each of these folders holds a run of its own, such as the unit or the integration tests.
_JVM_REPORTS = (
    "target/site/jacoco*/jacoco.xml",
    "target/site/cobertura/coverage.xml",
    "target/site/clover/clover.xml",
    "target/site/kover/report.xml",
    "target/scala-*/coverage-report/cobertura.xml",
    "build/reports/jacoco/*/*.xml",
    "build/reports/kover/report.xml",
    "build/reports/coverage/test/*/report.xml",
)


def discover(root: Path, files: Iterable[str]) -> list[Path]:
    """The reports under `root`, in order. `files`, the repository's paths, tell where its packages are."""
    packages = _packages(files)
    jvm = {folder: _jvm_reports(root / folder) for folder, kinds in packages.items() if "jvm" in kinds}
    found = _without_aggregated(jvm)
    for folder, kinds in packages.items():
        found += _package_reports(root, folder, kinds)
    # A link, or a package inside another's report folder, leads to one file twice.
    return sorted({os.path.realpath(report): report for report in sorted(found, reverse=True)}.values())


def _packages(files: Iterable[str]) -> dict[str, set[str]]:
    """The kinds of manifest in each folder that has any, and in the root."""
    packages: defaultdict[str, set[str]] = defaultdict(set, {"": set()})
    environments = set()
    for path in files:
        folder, _, name = path.rpartition("/")
        if name in _MANIFESTS:
            packages[folder].add(_MANIFESTS[name])
        elif name.endswith(_DOTNET_PROJECTS):
            packages[folder].add("dotnet")
        elif name.endswith(_DOTNET_SOLUTIONS):
            packages[folder].add("solution")
        elif name == "pyvenv.cfg" and folder:
            environments.add(folder)
    return {
        folder: kinds
        for folder, kinds in packages.items()
        if _FOREIGN.isdisjoint(folder.lower().split("/"))
        and "/test/resources/" not in f"/{folder}/"
        and environments.isdisjoint(ancestors(folder))
    }


def _package_reports(root: Path, folder: str, kinds: set[str]) -> list[Path]:
    package = root / folder
    entries = _entries(package)
    names = (*_NEVER_PYTHON, *_GO_NAMES, *_NAMES) if "go" in kinds else _NAMES
    places = [package / place for place in _FOLDERS if not place or place.partition("/")[0] in entries]
    if folder and "js" in kinds:
        # Nx gathers the packages' reports under the root.
        places.append(root / "coverage" / folder)
    found = [report for place in places for report in _one_for_each_language(place, names)]
    if ".coverage" in entries and not any(_may_be_python(report, package) for report in found):
        found += filter(_is_file, [package / ".coverage"])
    if "TestResults" in entries:
        found += _dotnet_reports(package / "TestResults", one_project="dotnet" in kinds)
    return found


def _one_for_each_language(folder: Path, names: Iterable[str]) -> list[Path]:
    """One run often writes several formats. A report that measures other languages is of another run."""
    entries = _entries(folder)
    reports = [folder / name for name in dict.fromkeys(names) if name in entries and _is_file(folder / name)]
    if len(reports) < 2:
        return reports
    taken, measured = reports[:1], languages_in(reports[0])
    for report in reports[1:]:
        languages = languages_in(report)
        if measured and languages and measured.isdisjoint(languages):
            taken.append(report)
            measured |= languages
    return taken


def _may_be_python(report: Path, package: Path) -> bool:
    if languages := languages_in(report):
        return "python" in languages
    return report.name not in _NEVER_PYTHON or report.parent == package


def _dotnet_reports(results: Path, one_project: bool) -> list[Path]:
    """`dotnet test` makes a new folder for each run of each project, and leaves the old ones."""
    runs = [results, *(results / run for run in sorted(_entries(results)))]
    found = [report for run in runs if (report := _first(run, _NAMES))]
    return [max(found, key=os.path.getmtime)] if one_project and found else found


def _jvm_reports(module: Path) -> list[Path]:
    built = _entries(module) & {"target", "build"}
    patterns = [pattern for pattern in _JVM_REPORTS if pattern.partition("/")[0] in built]
    return [report for pattern in patterns for report in module.glob(pattern) if _is_file(report)]


def _without_aggregated(modules: dict[str, list[Path]]) -> list[Path]:
    """An aggregate report repeats the runs of its build's other modules, so it stands in for theirs."""
    builds = {folder: [above for above in (*ancestors(folder), "") if above in modules][-1] for folder in modules}
    aggregators = {folder for folder, reports in modules.items() if any(map(_is_aggregate, reports))}
    aggregated = {builds[folder] for folder in aggregators}
    found = []
    for folder, reports in modules.items():
        if builds[folder] not in aggregated:
            found += reports
        elif folder in aggregators:
            # Gradle's takes in the module that makes it. Maven's does not.
            gradle = [report for report in reports if report.name.endswith("CodeCoverageReport.xml")]
            found += gradle or reports
    return found


def _is_aggregate(report: Path) -> bool:
    return report.parent.name == "jacoco-aggregate" or report.name.endswith("CodeCoverageReport.xml")


def _first(folder: Path, names: Iterable[str]) -> Path | None:
    entries = _entries(folder)
    return next((folder / name for name in names if name in entries and _is_file(folder / name)), None)


def _entries(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in os.scandir(folder)}
    except OSError:
        return set()


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
