"""The outline of a Python file, from its syntax tree."""

import ast
import functools
import warnings
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from covbot.languages.outline import CODE, PROSE, Outline, Unit
from covbot.model.coverage import Function

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
_NAMED = (*_FUNCTIONS, ast.ClassDef)
_IMPORTS = ast.Import, ast.ImportFrom
_HAS_BLOCKS = ast.stmt, ast.ExceptHandler, ast.match_case
_BLOCKS = "body", "handlers", "orelse", "finalbody", "cases", "decorator_list"
_NO_MEANING = "ctx", "kind", "type_comment"  # `kind` is the `u` prefix
_SIMPLE = frozenset(kind for kind in ast.stmt.__subclasses__() if not {"body", "cases"} & set(kind._fields))


class _Entry(NamedTuple):
    node: ast.AST | None
    word: str  # for what the tree does not spell out: `@`, `elif`, `else`, `finally`
    depth: int
    arm: str


def python_outline(lines: Sequence[str]) -> Outline | None:
    """None if the file does not parse."""
    text = "\n".join(lines) + "\n"
    if "\r" in text:  # Python ends a line there and git does not
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        walk = _Walk(lines)
        walk.block(tree.body, 0, "body", "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    declarations_only = all(map(_is_declaration, tree.body))
    unit = functools.cache(walk.unit)
    return Outline(
        walk.places, walk.levels, unit, walk.mask(), tuple(walk.functions), declarations_only, True, walk.documented
    )


def is_blank(line: str) -> bool:
    """Whether a line outside any string holds no code."""
    return line.lstrip()[:1] in ("", "#")


class _Walk:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.documented: dict[int, int] = {}
        self.places: list[tuple[int, int]] = []
        self.levels: list[int] = []
        self.folded = 0  # blocks of `else:` around this point that the tree shows as `elif`
        self.entries: list[_Entry] = []
        self.docstrings: list[tuple[int, int]] = []
        self.functions: list[Function] = []
        self.extents: dict[int, range] = {}
        self.starts: dict[int, int] = {}

    def block(self, body: Sequence[Any], depth: int, arm: str, scope: str) -> None:
        for node in body:
            if type(node) not in _SIMPLE:
                self._compound(node, depth, arm, scope)
            elif _is_docstring(node):
                self.docstrings.append((node.lineno, node.end_lineno))
            else:
                self._add(node.lineno, node.end_lineno, _Entry(node, "", depth, arm))

    def unit(self, position: int) -> Unit:
        (first, last), (node, word, depth, arm) = self.places[position], self.entries[position]
        lines: tuple[int, ...] = (first,)
        solid = lines
        if last > first:
            lines = tuple(number for number in range(first, last + 1) if not is_blank(self.lines[number - 1]))
            solid = tuple(number for number in lines if self.lines[number - 1].partition("#")[0].strip("()[]{},: \t"))
        # coverage.py lists all the statements of a logical line on its first.
        start = position
        while start and self.places[start - 1][1] >= self.places[start][0]:
            start = self.starts.get(start - 1, start - 1)
        self.starts[position] = start
        return Unit(
            position,
            first,
            last,
            f"{word} {_shape(node)}",
            lines,
            () if isinstance(node, _IMPORTS) else solid,
            depth,
            arm,
            anchor=self.places[start][0],
            leads=start == position,
            bracket=node is None,
            function=node.name if isinstance(node, _FUNCTIONS) else "",
            extent=self.extents.get(position, range(0)),
        )

    def mask(self) -> bytes:
        mask = bytearray(len(self.lines) + 1)
        for first, last in self.docstrings:
            mask[first : last + 1] = bytes([PROSE]) * (last + 1 - first)
        for first, last in self.places:
            mask[first] = CODE
            for number in range(first + 1, last + 1):
                mask[number] = PROSE if is_blank(self.lines[number - 1]) else CODE
        return bytes(mask)

    def _add(self, first: int, last: int, entry: _Entry) -> None:
        self.places.append((first, last))
        self.levels.append(entry.depth + self.folded)
        self.entries.append(entry)

    def _compound(self, node: Any, depth: int, arm: str, scope: str) -> None:
        start = len(self.places)
        for decorator in getattr(node, "decorator_list", ()):
            self._add(self._above(decorator.lineno, "@"), decorator.end_lineno, _Entry(decorator, "@", depth, arm))
        header = len(self.places)
        children: Sequence[Any] = node.cases if isinstance(node, ast.Match) else node.body
        self._add(self._own_line(node), self._header_end(children[0], node), _Entry(node, "", depth, arm))
        self.block(children, depth + 1, "body", f"{scope}{node.name}." if type(node) in _NAMED else scope)
        if type(node) in _FUNCTIONS:
            self.extents[header] = range(start, len(self.places))
            self.functions.append(Function(scope + node.name, self.places[start][0], node.end_lineno))
            if _is_docstring(children[0]):
                self.documented[children[0].lineno] = header
            return
        self.block(getattr(node, "handlers", ()), depth, arm, scope)
        folded = self.folded
        while isinstance(node, ast.If) and len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            self.folded += node.orelse[0].col_offset > node.col_offset
            node = node.orelse[0]
            self._add(node.lineno, self._header_end(node.body[0], node), _Entry(node, "elif", depth, arm))
            self.block(node.body, depth + 1, "body", scope)
        for field, word in ("orelse", "else"), ("finalbody", "finally"):
            if body := getattr(node, field, None):
                line = self._header_end(body[0])
                self._add(line, line, _Entry(None, word, depth, arm))
                self.block(body, depth + 1, field, scope)
        self.folded = folded

    def _own_line(self, node: Any) -> int:
        return self._above(node.pattern.lineno, "case") if isinstance(node, ast.match_case) else node.lineno

    def _header_end(self, child: Any, header: Any = None) -> int:
        """The line of the colon before a block's first statement."""
        decorators = getattr(child, "decorator_list", None)
        line = self._above(decorators[0].lineno, "@") if decorators else self._own_line(child)
        if type(child) in _SIMPLE and self.lines[line - 1].encode()[: child.col_offset].strip():
            return line
        line -= 1
        while line > 1 and is_blank(self.lines[line - 1]):
            if header and ":" in self.lines[line - 1] and line <= _last_line(header):
                break  # it only looks like a comment: a string of the header ends here
            line -= 1
        return line

    def _above(self, line: int, opening: str) -> int:
        while line > 1 and not self.lines[line - 1].lstrip().startswith(opening):
            line -= 1
        return line


def _is_docstring(node: Any) -> bool:
    """Any string that stands alone: formatters treat them all alike."""
    return type(node) is ast.Expr and type(node.value) is ast.Constant and type(node.value.value) is str


@functools.cache
def _children(kind: Any) -> Callable[[Any], Sequence[Any]]:
    skipped = _NO_MEANING + (_BLOCKS if issubclass(kind, _HAS_BLOCKS) else ())
    names = [name for name in kind._fields if name not in skipped]
    # `attrgetter` gives a tuple only for several names.
    return attrgetter(*names) if len(names) > 1 else lambda node: [getattr(node, name) for name in names]


def _last_line(header: ast.AST) -> int:
    items: list[Any] = [header]
    for item in items:
        kind: Any = type(item)
        items += item if kind is list else _children(kind)(item) if isinstance(item, ast.AST) else ()
    return max((getattr(item, "end_lineno", 0) for item in items[1:]), default=0)


def _shape(node: ast.AST | None) -> str:
    """The tree of a statement without its blocks, level by level. Long chains of operators forbid recursion."""
    if type(node) is ast.Delete and len(node.targets) == 1 and type(node.targets[0]) is ast.Tuple:
        node = ast.Delete(node.targets[0].elts)  # formatters add and drop these parentheses
    parts: list[str] = []
    items: list[Any] = [node]
    for item in items:
        kind: Any = type(item)
        if kind is ast.Name:
            parts.append("$" + item.id)
        elif kind is ast.Constant:
            # Python refuses to print a very long integer in decimal.
            parts.append("=" + (hex(item.value) if type(item.value) is int else repr(item.value)))
        elif kind is list:
            parts.append(f"[{len(item)}")
            items += item
        elif isinstance(item, ast.AST):
            parts.append(kind.__name__)
            items += _children(kind)(item)
        else:
            parts.append(f":{item!r}")
    return "\0".join(parts)


def _is_declaration(node: ast.stmt) -> bool:
    """Imports, docstrings and types: nothing that a test could get wrong."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
        case ast.ClassDef(body=body):
            return all(map(_is_declaration, body))
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body):
            return all(isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant) for part in body)
        case ast.If(test=test, orelse=orelse):
            return _last_name(test) == "TYPE_CHECKING" and all(map(_is_declaration, orelse))
        case ast.AnnAssign(target=target, annotation=annotation):
            return _last_name(annotation) == "TypeAlias" or _last_name(target) == "__all__"
        case ast.Assign(targets=[ast.Name(id="__all__")]):
            return True
        case ast.Assign(value=ast.Call(func=maker)):
            return _last_name(maker) in ("TypeVar", "NewType", "ParamSpec", "TypeVarTuple", "TypedDict", "NamedTuple")
        case ast.Assign(value=ast.Subscript(value=generic)):
            return _last_name(generic) in _GENERICS
    return type(node).__name__ == "TypeAlias"


_GENERICS = frozenset(
    {"Annotated", "Callable", "Dict", "List", "Literal", "Mapping", "Optional", "Sequence", "Tuple", "Union"}
    | {"dict", "frozenset", "list", "set", "tuple", "type"}
)


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
