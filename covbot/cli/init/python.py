"""The recipe for a Python project. It always measures the checkout, never a copy in site-packages."""

import configparser
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from covbot.cli.init.document import table_in
from covbot.cli.init.plan import Folder, Recipe, Setup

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
_RUNS_TESTS = re.compile(r"\b(?:py\.?test|unittest|runtests|coverage\W+run|(?:manage\.py|django(?:-admin)?)\W+test)\b")
_USUAL_NAMES = ("test", "tests", "unit", "pytest")
_TOX_MATRIX_ENV = re.compile(r"(?:py3\.?|3\.)(\d+)((?:-[\w.]+)*)", re.ASCII)
_UNRELEASED = re.compile(r"main|master|dev|nightly|tip|lint|typ|docs")
_MOST_TOX_ENVS = 1000


class Runner(NamedTuple):
    """A project's own test command, where tox, nox or Hatch holds it."""

    tool: str
    definition: str  # the text that says what it runs
    create: tuple[str, ...]  # makes its virtual environments, and runs no test
    environments: str  # shell text that expands to their folders; empty if the tool needs nothing added to them
    run: str
    python: str = ""  # the version that it needs, if any


def python_recipe(folder: Folder) -> Recipe:
    runner = _tox(folder) or _nox(folder) or _hatch(folder)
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
    scope = []
    if not _uses_pytest_cov(folder, command):
        scope = [f"--cov={source}" for source in _sources(folder)] or ["--cov"]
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
    names_pytest = "pytest" in folder.read(*_PYTEST_SETTINGS, *_requirements(folder))
    return folder.has("manage.py") and not names_pytest and not folder.has("pytest.ini", "conftest.py")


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


def _tox(folder: Folder) -> Runner | None:
    for section, name, definition, listed in _tox_sections(folder):
        if not _RUNS_TESTS.search(definition):
            continue
        name, python = (name, "") if name else _tox_matrix_env(listed)
        run = f"tox run -e {name} --skip-pkg-install -x '{section}.pass_env+=PYTEST_ADDOPTS,COVERAGE_*'"
        if "COVERAGE_FILE" in definition:
            run += f' -x "{section}.set_env+=COVERAGE_FILE=$PWD/.coverage"'
        tool = "tox"
        if "uv-venv" in definition:
            # Another sync would remove pytest-cov again.
            tool, run = "tox tox-uv", f"{run} --skip-uv-sync"
        return Runner(tool, definition, (f"tox run -e {name} --notest",), f".tox/{name}", run, python)
    return None


def _tox_sections(folder: Folder) -> Iterator[tuple[str, str, str, str]]:
    """Each section that may run the tests: its name in overrides, its environment, its text and the `env_list`."""
    for file in "tox.ini", "setup.cfg":
        ini = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            ini.read_string(folder.read(file))
        except configparser.Error:
            continue
        listed = ",".join(
            ini.get(top, key, fallback="") for top in ("tox", "tox:tox") for key in ("envlist", "env_list")
        )
        for name in "", *_USUAL_NAMES:
            section = f"testenv:{name}" if name else "testenv"
            if ini.has_option(section, "commands"):
                options = ("commands", "setenv", "set_env", "runner")
                yield section, name, "\n".join(ini.get(section, key, fallback="") for key in options), listed
    for file, keys in ("pyproject.toml", ("tool", "tox")), ("tox.toml", ()):
        tox = folder.table(file, *keys)
        listed = ",".join(re.findall(r"[\w.-]+", str(tox.get("env_list", ""))))
        for name in "", *_USUAL_NAMES:
            path = ("env", name) if name else ("env_run_base",)
            table = table_in(tox, *path)
            if "commands" in table:
                definition = str([table.get(key) for key in ("commands", "set_env", "runner")])
                yield ".".join((*keys, *path)), name, definition, listed


def _tox_matrix_env(listed: str) -> tuple[str, str]:
    """The environment to run, and its Python.

    That is `py`, unless the dependencies hang on further factors. Of `py{312,313}-dj{52,main}` it is `py313-dj52`.
    """
    patterns = re.findall(r"(?:[^\s,{]|\{[^{}]*\})+", listed)
    names = islice((name for pattern in patterns if len(pattern) < 500 for name in _expand(pattern)), _MOST_TOX_ENVS)
    found = [match for name in names if (match := _TOX_MATRIX_ENV.fullmatch(name)) and not _UNRELEASED.search(name)]
    if not found or not all(match[2] for match in found):
        return "py", ""
    newest = max(reversed(found), key=lambda match: int(match[1]))
    return newest[0], f"3.{newest[1]}"


def _expand(pattern: str) -> Iterator[str]:
    """`py{39,310}` gives `py39` and `py310`. Of a range such as `py3{10-14}` it gives the two ends."""
    group = re.search(r"\{([^{}]*)\}", pattern)
    if not group:
        yield pattern
        return
    for choice in re.split(r",|(?<=\d)-(?=\d)", group[1]):
        yield from _expand(pattern[: group.start()] + choice.strip() + pattern[group.end() :])


def _nox(folder: Folder) -> Runner | None:
    noxfile = folder.read("noxfile.py")
    for name in _USUAL_NAMES:
        # A function ends at the next line that is neither indented nor the end of its parameters.
        session = re.search(rf"^def {name}\(.*?(?=^[^\s)#]|\Z)", noxfile, re.MULTILINE | re.DOTALL)
        if session and _RUNS_TESTS.search(session[0]):
            nox = f"nox --session {name} --force-python python"
            return Runner("nox", session[0], (f"{nox} --install-only",), f".nox/{name}*", f"{nox} -R")
    return None


def _hatch(folder: Folder) -> Runner | None:
    envs = folder.table("hatch.toml", "envs") or folder.table("pyproject.toml", "tool", "hatch", "envs")
    if "hatch-test" in envs:
        return Runner("hatch", "coverage run -m pytest", (), "", "hatch test --cover")
    for name in *_USUAL_NAMES, "default":
        scripts = table_in(envs, name, "scripts")
        testing = (key for key in (*_USUAL_NAMES, "run", "default") if _RUNS_TESTS.search(str(scripts.get(key))))
        script = next(testing, "")
        python = _hatch_python(table_in(envs, name).get("matrix"))
        if script and python is not None:
            env = f"{name}.py{python}" if python else name
            create, run = f"hatch env create {env}", f"hatch run {env}:{script}"
            return Runner("hatch", str(scripts[script]), (create,), f'"$(hatch env find {env})"', run, python)
    return None


def _hatch_python(matrix: object) -> str | None:
    """The last version of a matrix of Pythons, and empty without a matrix. None for a matrix of anything else."""
    match matrix:
        case None:
            return ""
        case [{"python": [*_, str(last)], **others}] if not others and re.fullmatch(r"3\.[0-9]+", last):
            return last
    return None
