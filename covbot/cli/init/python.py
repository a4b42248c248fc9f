"""The recipe for a Python project. It always measures the checkout, never a copy in site-packages."""

import re

from covbot.cli.init.python_runners import Runner, find_runner
from covbot.cli.init.recipe import Folder, Recipe, Setup

REPORT = "coverage.json"  # XML loses files of the same name under several source folders
_PIP = "python -m pip install"
_COVERAGE_SETTINGS = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")
_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", "pyproject.toml")
_TEST_GROUPS = ("dev", "test", "tests", "testing")
_NOT_PRODUCT = re.compile(r"tests?|testing|docs?|examples?|benchmarks?|tasks")
_RUNS_COVERAGE = re.compile(r"\bcoverage\W+run\b")  # as a command, or as a list of words
# From Python 3.14 on, coverage.py's default tracer cannot record which test ran a line.
_KEEP_CONTEXTS = "export COVERAGE_CORE=ctrace # records which tests ran each line"
# What stands before a minor version, in each kind of file.
_PYTHON_VERSIONS = {
    ("pyproject.toml", "setup.cfg", "setup.py"): r":: Python :: 3\.",
    ("runtime.txt", "Dockerfile"): r"^(?:python-|FROM python:)3\.",
    ("noxfile.py",): r"[\"']3\.",
    ("tox.ini", "tox.toml", "pyproject.toml"): r"\bpy3\.?",
}
_PYTEST_AND_ITS_DEPENDENCIES = ("pytest", "iniconfig", "packaging", "pluggy", "pygments")


def python_recipe(folder: Folder) -> Recipe:
    runner = find_runner(folder)
    commands, advice = _through_runner(folder, runner) if runner else (_directly(folder), "")
    version = (runner and runner.python) or _newest_supported(folder)
    file = "" if runner and runner.python else folder.version_file("python", ".python-version")
    setup = Setup("python", {"python-version-file": file} if file else {"python-version": version or "3.x"})
    if under_coverage := _under_coverage(folder):
        how = f"install coverage, and run `{'` and `'.join(under_coverage[-2:])}`"
    else:
        how = f"install pytest-cov where pytest runs, and give pytest `{_pytest_options(folder, contexts=False)}`"
    return Recipe("Python", tuple(commands), REPORT, advice, setup, f"python:{version or 3}", how)


def _directly(folder: Folder) -> list[str]:
    if under_coverage := _under_coverage(folder):
        tool, exports, tests = "coverage", [], under_coverage
    else:
        tool, exports, tests = "pytest-cov", [_KEEP_CONTEXTS], [f"pytest {_pytest_options(folder)}"]
    groups = [f"--group {name}" for name in _TEST_GROUPS if name in folder.table("pyproject.toml", "dependency-groups")]
    if folder.has("uv.lock"):
        # `uv run --with` could import the index's copy of a project that pytest itself depends on.
        install = [f"{_PIP} uv", " ".join(["uv sync --all-extras", *groups]), f"uv pip install {tool}"]
        prefix = "uv run --no-sync "
    elif folder.has("poetry.lock"):
        install = [f"{_PIP} poetry", "poetry install --all-extras", f"poetry run pip install {tool}"]
        prefix = "poetry run "
    else:
        # `--group` needs pip 25.1.
        install = [f"{_PIP} --upgrade pip"] if groups else []
        install.append(" ".join([_PIP, *(f"-r {name}" for name in _requirements(folder)), *groups, tool]))
        if _is_package(folder):
            declared = folder.table("pyproject.toml", "project", "optional-dependencies")
            extras = ",".join(name for name in _TEST_GROUPS if name in declared)
            install.append(f"{_PIP} -e '.[{extras}]'" if extras else f"{_PIP} -e .")
        prefix = ""
    return [*install, *exports, *(f"{prefix}python -m {command}" for command in tests)]


def _through_runner(folder: Folder, runner: Runner) -> tuple[list[str], str]:
    """The commands and the advice. The runner makes its environment, and the checkout and a measuring tool join it."""
    tool, advice = "coverage", ""
    # Without files to combine, `combine` fails.
    report = ["coverage combine --quiet --append || true", f"coverage json --fail-under=0 -o {REPORT}"]
    if _RUNS_COVERAGE.search(runner.definition):
        run = [runner.run]
        if not re.search(r"--branch|branch\s*=\s*(?i:true|1)|covdefaults", runner.definition + _settings(folder)):
            advice = "Set branch = true in coverage.py's settings, so that a branch that no test takes shows."
    elif re.search(r"\bpy\.?test\b", runner.definition) and _suits_pytest_cov(folder, runner.definition):
        options = _pytest_options(folder, runner.definition)
        tool, report = "pytest-cov", []
        run = [_KEEP_CONTEXTS, f"export PYTEST_ADDOPTS='{options} --cov-append'", runner.run]
    else:
        # coverage.py starts itself in every Python process that has this variable.
        settings = rf"[run]\nbranch = true\nparallel = true\nsource = {','.join(_sources(folder)) or '.'}\n"
        run = [
            f"printf '{settings}' > covbot.coveragerc",
            f'COVERAGE_PROCESS_START="$PWD/covbot.coveragerc" {runner.run}',
        ]
    if not runner.environments:
        return [f"{_PIP} {runner.tool} {tool}", *run, *(f"python -m {command}" for command in report)], advice
    # The checkout comes last, since pytest may depend on a release of it.
    wanted = [tool, "-e ."] if _is_package(folder) else [tool]
    add = [f'python -m pip --python "$env" install {item}' for item in wanted]
    if runner.environments.endswith("*"):
        add = [f"for env in {runner.environments}; do", *(f"  {line}" for line in add), "done"]
    else:
        add = [f"env={runner.environments}", *add]
    finish = [f'"$env/bin/python" -m {command}' for command in report]
    return [f"{_PIP} {runner.tool}", *runner.create, *add, *run, *finish], advice


def _pytest_options(folder: Folder, command: str = "", *, contexts: bool = True) -> str:
    scope = [] if _uses_pytest_cov(folder, command) else [f"--cov={source}" for source in _sources(folder)] or ["--cov"]
    per_test = ["--cov-context=test"] if contexts and "dynamic_context" not in _settings(folder) else []
    return " ".join([*scope, "--cov-branch", *per_test, f"--cov-report=json:{REPORT}"])


def _under_coverage(folder: Folder) -> list[str]:
    """What follows `python -m`, for tests that pytest-cov cannot measure. Empty for all others."""
    is_django = _uses_django_runner(folder)
    if not is_django and _suits_pytest_cov(folder):
        return []
    scope = f" --source={','.join(sources)}" if (sources := _sources(folder)) else ""
    program = "manage.py test" if is_django else "-m pytest"
    # With this storage, a template that names a static file fails until the files are collected.
    has_manifest = is_django and "ManifestStaticFilesStorage" in folder.read(*folder.matching(r"[^/]+/settings\.py"))
    collect = ["manage collectstatic --noinput"] if has_manifest else []
    return [*collect, f"coverage run --branch{scope} {program}", f"coverage json -o {REPORT}"]


def _suits_pytest_cov(folder: Folder, command: str = "") -> bool:
    """pytest imports its plugins and its own dependencies before pytest-cov starts, so their `def` lines go unseen."""
    is_plugin = "pytest11" in folder.read("pyproject.toml", "setup.cfg", "setup.py")
    is_dependency = str(folder.table("pyproject.toml", "project").get("name")).lower() in _PYTEST_AND_ITS_DEPENDENCIES
    return not (is_plugin or is_dependency) or _uses_pytest_cov(folder, command)


def _uses_pytest_cov(folder: Folder, command: str) -> bool:
    return bool(re.search(r"--cov(?![\w-])", command + folder.read(*_PYTEST_SETTINGS)))


def _sources(folder: Folder) -> list[str]:
    """The folders to measure. Naming them makes coverage.py list files that no test imports.

    The list is empty where the project's own settings choose, or where the code lies in no package.
    """
    packages = [path.partition("/")[0] for path in folder.matching(r"[A-Za-z_][\w]*/__init__\.py")]
    found = ["src"] if folder.matching(r"src/.*\.py") else []
    found += [name for name in packages if name not in found and not _NOT_PRODUCT.fullmatch(name)]
    chosen = re.findall(r"^(?:source(?:_pkgs|_dirs)?|include)\s*=(.*(?:\n[ \t]+.*)*)", _settings(folder), re.MULTILINE)
    own_names = {".", *found, *(path.split("/")[1].removesuffix(".py") for path in folder.matching(r"src/.*\.py"))}
    return [] if own_names & set(re.findall(r"\w+|(?<![\w.*])\.(?![\w./])", " ".join(chosen))) else found


def _settings(folder: Folder) -> str:
    """The text of coverage.py's `run` section, in whichever file it is."""
    section = r"^\[(?:tool\.coverage\.|coverage:)?run\]\s*$(.*?)(?=^\[|\Z)"
    return "\n".join(re.findall(section, folder.read(*_COVERAGE_SETTINGS), re.MULTILINE | re.DOTALL))


def _uses_django_runner(folder: Folder) -> bool:
    uses_pytest = folder.has("pytest.ini", "conftest.py") or "pytest" in folder.read(
        *_PYTEST_SETTINGS, *_requirements(folder)
    )
    return folder.has("manage.py") and not uses_pytest


def _requirements(folder: Folder) -> list[str]:
    return folder.matching(r"(?:requirements(?:[-_/](?:dev|tests?|testing))?|(?:dev|test)[-_]requirements)\.txt")


def _is_package(folder: Folder) -> bool:
    declared = {"project", "build-system"} & folder.table("pyproject.toml").keys()
    return folder.has("setup.py") or bool(declared)


def _newest_supported(folder: Folder) -> str:
    """The newest Python that the project names. Its tests or its pinned dependencies often fail on a later one."""
    named = [
        minor
        for files, pattern in _PYTHON_VERSIONS.items()
        for minor in re.findall(pattern + r"([0-9]{1,2})\b", folder.read(*files), re.MULTILINE)
    ]
    newest = max(map(int, named), default=0)
    # A list that ends earlier is more likely forgotten than meant, and current runners cannot install such a Python.
    return f"3.{newest}" if newest >= 10 else ""
