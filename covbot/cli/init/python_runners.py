"""A Python project's own test command, where tox, nox or Hatch holds it."""

import configparser
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from covbot.cli.init.recipe import Folder, table_in

_RUNS_TESTS = re.compile(r"\b(?:py\.?test|unittest|runtests|coverage\W+run|(?:manage\.py|django(?:-admin)?)\W+test)\b")
_USUAL_NAMES = ("test", "tests", "unit", "pytest")
_TOX_MATRIX_ENV = re.compile(r"(?:py3\.?|3\.)(\d+)((?:-[\w.]+)*)", re.ASCII)
_UNRELEASED = re.compile(r"main|master|dev|nightly|tip|lint|typ|docs")
_MOST_TOX_ENVS = 1000


class Runner(NamedTuple):
    tool: str
    definition: str  # the text that says what it runs
    create: tuple[str, ...]  # makes its virtual environments, and runs no test
    environments: str  # shell text that expands to their folders; empty if the tool needs nothing added to them
    run: str
    python: str = ""  # the version that it needs, if any


def find_runner(folder: Folder) -> Runner | None:
    return _tox(folder) or _nox(folder) or _hatch(folder)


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
        script = next(
            (key for key in (*_USUAL_NAMES, "run", "default") if _RUNS_TESTS.search(str(scripts.get(key)))), ""
        )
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
