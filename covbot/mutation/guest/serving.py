"""Serves the changed files at import, with each fault behind a switch. No file of the project is written.

It starts as `sitecustomize`, so the Python programs that a test starts get the same fault.
"""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType
from typing import Any

PLAN, LOG, ACTIVE = "COVBOT_MUTANT_PLAN", "COVBOT_MUTANT_LOG", "COVBOT_MUTANT"
MARK = "covbot-answer:"
NO_FAULT = -1
# A wrong path must lead to nothing that the code could write or delete.
_NO_FILE = f"{os.devnull}{os.sep}X"
# Bound now, since a test may replace `os.write`.
_write, _read = os.write, os.read


class Switches:
    """Says which fault is on, and logs the faults that the code reaches. All processes of one run share the log."""

    def __init__(self, log: str) -> None:
        self.active = int(os.environ.get(ACTIVE, NO_FAULT))
        self._out = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._in = os.open(log, os.O_RDONLY)
        self._changeable: set[int] = set()
        self._arrived: set[int] = set()

    def activate(self, fault: int) -> None:
        self.active = fault
        os.environ[ACTIVE] = str(fault)

    def is_on(self, fault: int) -> bool:
        if fault not in self._changeable:
            self._changeable.add(fault)
            self.log(str(fault), "reached")
        return fault == self.active

    def arrive(self, fault: int) -> int:
        """Comes before the value is worked out, which may raise."""
        if fault not in self._arrived:
            self._arrived.add(fault)
            self.log(str(fault), "")
        return fault

    def wrong_if_on(self, fault: int, value: Any) -> Any:
        if fault in self._changeable and fault != self.active:
            return value
        other, words = wrong(value)
        if words and fault not in self._changeable:
            self._changeable.add(fault)
            self.log(str(fault), words)
        return other if fault == self.active else value

    def log(self, key: str, words: str) -> None:
        _write(self._out, f"{key}\t{words}\n".encode("utf-8", "replace"))

    def take(self) -> dict[str, str]:
        """What was logged since the last call. The words are empty for a value that could not be made wrong."""
        self._changeable.clear()
        self._arrived.clear()
        data = b"".join(iter(lambda: _read(self._in, 65536), b""))
        found: dict[str, str] = {}
        for line in data.decode("utf-8", "replace").splitlines():
            key, _, words = line.rpartition("\t")
            found[key] = found.get(key) or words
        return found


def wrong(value: Any) -> tuple[Any, str]:
    """Another value of the same type, and the words for it. `None` would not do: any crash would notice that."""
    kind = type(value)
    name = f"{kind.__module__}.{kind.__name__}"
    if kind is bool:
        return not value, "is negated"
    if kind in (int, float) or name in ("decimal.Decimal", "fractions.Fraction"):
        return _one_more(value)
    if kind is str and value not in ("X", _NO_FILE):
        return (_NO_FILE if os.sep in value else "X"), "is some other text"
    if kind is bytes and value != b"X":
        return b"X", "is some other bytes"
    if kind in (list, dict, set, frozenset) and value:
        return kind(), "is empty"
    if name in ("datetime.date", "datetime.datetime", "datetime.timedelta") and value != kind.max:
        return _a_day_later(value)
    if kind is tuple:
        for index, item in enumerate(value):
            other, words = wrong(item)
            if words:
                return (*value[:index], other, *value[index + 1 :]), "has a wrong item"
    return value, ""


def _one_more(number: Any) -> tuple[Any, str]:
    try:
        if number - 1 < number < number + 1:  # which infinity and NaN are not
            return number + 1, "is off by one"
    except ArithmeticError:
        pass
    return number, ""


def _a_day_later(moment: Any) -> tuple[Any, str]:
    try:
        return moment + type(moment.resolution)(days=1), "is off by a day"
    except OverflowError:
        return moment, ""


class _Inserter(ast.NodeTransformer):
    """The original nodes keep their positions, so tracebacks and warnings name the same lines as ever."""

    def __init__(self, faults: list[dict[str, Any]]) -> None:
        self._faults: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        for fault in faults:
            self._faults.setdefault((fault["kind"] == "statement", *fault["span"]), []).append(fault)

    def visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, (ast.stmt, ast.expr)):
            return self.generic_visit(node)
        place = isinstance(node, ast.stmt), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        faults = self._faults.pop(place, [])
        self.generic_visit(node)
        for fault in faults:
            node = _switch(fault, node)
        return node


def _switch(fault: dict[str, Any], original: Any) -> Any:
    number, replacement = fault["number"], fault["replacement"]
    switch: Any
    if fault["kind"] == "statement":
        switch = _parsed(f"if __covbot_on__({number}): {replacement}", original)
        switch.orelse = [original]
    elif fault["kind"] == "expression":
        switch = _parsed(f"({replacement}) if __covbot_on__({number}) else None", original).value
        switch.orelse = original
    else:
        switch = _parsed(f"__covbot_wrong__(__covbot_at__({number}))", original).value
        switch.args.append(original)
    return switch


def _parsed(code: str, place: ast.AST) -> Any:
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def _planned(files: list[dict[str, Any]], path: str) -> dict[str, Any] | None:
    """The changed file that is being imported. An installed copy with the same content stands for it."""
    namesakes = [file for file in files if path.endswith(file["name"])]
    if not namesakes or not Path(path).is_file():
        return None
    loaded = Path(path).resolve()
    for file in namesakes:
        if loaded.samefile(file["location"]):
            return file
    if loaded.name == namesakes[0]["name"] and {"site-packages", "dist-packages"} & set(loaded.parts):
        return next((file for file in namesakes if loaded.read_bytes() == Path(file["location"]).read_bytes()), None)
    return None


def install() -> None:
    global switches
    switches = Switches(os.environ[LOG])
    vars(builtins).update(
        __covbot_on__=switches.is_on, __covbot_at__=switches.arrive, __covbot_wrong__=switches.wrong_if_on
    )
    files = json.loads(Path(os.environ[PLAN]).read_bytes())
    usual = SourceFileLoader.get_code

    # Every finder of source files ends here, those of editable installs too. The bytecode cache is passed by.
    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        file = _planned(files, str(loader.path))
        if file is None:
            return usual(loader, fullname)
        tree = _Inserter(file["faults"]).visit(ast.parse(loader.get_data(loader.path), loader.path))
        code: CodeType = compile(tree, loader.path, "exec", dont_inherit=True)  # type: ignore[call-overload]
        switches.log(file["path"], "loaded")
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]


def run_hidden_sitecustomize(our_folder: str) -> None:
    """Ours is first on the path, and hides any that the interpreter has."""
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != our_folder])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


switches: Switches
