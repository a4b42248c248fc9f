"""A repository from a list of names, and where `covbot inspect` puts a report's paths in it."""

from tests.support.project import Project, assignments, lcov

IGNORED = "*.info\n*.xml\n*.out\n.coverage\n__pycache__/\n/dist/\n"
AMBIGUOUS = "ambiguous"


def repository(tmp_path, names, contents=None):
    """The named files have the same three lines, so that only their paths tell them apart."""
    files = dict.fromkeys(names.split(), assignments(3))
    return Project.start(tmp_path / "checkout", {".gitignore": IGNORED} | files | (contents or {}))


def inspect(project, *arguments):
    return project.covbot("inspect", "--format", "json", *arguments)


def placements(project, *arguments):
    return [path for report in inspect(project, *arguments).json["reports"] for path in report["paths"]]


def places(project, *arguments):
    """For each path as written: its file, AMBIGUOUS or None."""
    return {
        path["written"]: AMBIGUOUS if path["candidates"] else path["path"] for path in placements(project, *arguments)
    }


def placed(project, paths, *options, report="lcov.info"):
    project.write({report: lcov({path: [1] for path in paths})})
    return places(project, report, *options)


def hits(project, *arguments):
    return {file["path"]: file["hits"] for file in inspect(project, *arguments).json["files"]}
