"""The few telling ways to break a Python statement. A fault that is likely to change nothing is not proposed."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from covbot.model.mutant import Mutant, MutantStatus, quoted, replaced

# A `value` is made wrong as the code runs, when its type is known.
FaultKind = Literal["statement", "expression", "value"]

_MOST_PER_STATEMENT = 6
# For each operator: its sign, the sign that replaces it, and the node of that.
_BOUNDARIES: Mapping[type, tuple[str, str, ast.cmpop]] = {
    ast.Lt: ("<", "<=", ast.LtE()),
    ast.LtE: ("<=", "<", ast.Lt()),
    ast.Gt: (">", ">=", ast.GtE()),
    ast.GtE: (">=", ">", ast.Gt()),
}
_ARITHMETIC: Mapping[type, tuple[str, str, ast.operator]] = {
    ast.Add: ("+", "-", ast.Sub()),
    ast.Sub: ("-", "+", ast.Add()),
    ast.Mult: ("*", "/", ast.Div()),
    ast.Div: ("/", "*", ast.Mult()),
}
# Variables and keywords that hold words for people, or that tune how fast the same result comes.
_NOT_BEHAVIOUR = re.compile(
    r"(?:^|_)(?:msg|message|help|hint|description|doc|stacklevel|timeout|delay|(?:buffer|chunk|cache|max)_?size)s?$"
    r"|^__\w+__$|^TYPE_CHECKING$",
    re.IGNORECASE,
)
# Any hash that equal objects share is right, and a repr is a message.
_FREE_FUNCTIONS = ("__repr__", "__hash__", "__del__")
_ABOUT_THE_INTERPRETER = re.compile(r"\b(?:TYPE_CHECKING|__name__ ==|sys\.version_info|sys\.platform|os\.name)")
# No test can put a computed float just on a boundary.
_INEXACT = re.compile(r"\bmath\.(?!floor|ceil)|\b(?:time|monotonic|perf_counter|random)\(\)")
_CACHING = re.compile(r"cache|memo")
# These compile the function to machine code, which could not call the switch.
_COMPILING = re.compile(r"jit\b|vectorize\b")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Fault(NamedTuple):
    path: str
    statement: int  # its first line
    function: str
    span: tuple[int, int, int, int]  # as `ast` gives it
    kind: FaultKind
    replacement: str
    change: str  # see `Mutant.change`; for a value, the survey supplies the end
    lasts: bool  # its result is kept, so a test may depend on it without running it

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.statement

    def mutant(self, status: MutantStatus, ending: str) -> Mutant:
        change = f"{self.change} {ending}" if self.kind == "value" else self.change
        key = f"{self.span} {self.kind} {self.replacement}"
        return Mutant(self.path, self.statement, self.statement, key, status, change)


class Lines(NamedTuple):
    """What is known of a file's lines."""

    wanted: Collection[int]  # those of the statements to break
    added: Collection[int]
    gaps: Collection[int]  # those that coverage already names, as missed or partial

    def is_new(self, node: ast.stmt | ast.expr | ast.keyword) -> bool:
        return any(line in self.added for line in _lines(node))


class _Proposal(NamedTuple):
    node: ast.stmt | ast.expr
    kind: FaultKind
    replacement: str
    change: str


def find_faults(path: str, source: str, lines: Lines) -> list[Fault]:
    """For each statement, the most telling first. Raises `SyntaxError` for code that this Python cannot parse."""
    operators = _Operators(source, lines)
    faults = []
    for statement, function, is_last in _statements(ast.parse(source), None):
        own = operators.own_lines(statement)
        first = next((line for line in own if line in lines.wanted), None)
        if first is None:
            continue
        proposals = [*operators.propose(statement, function, is_last)]
        if any(line in lines.added for line in own):  # the rest of a long statement is not this author's
            proposals = [each for each in proposals if lines.is_new(each.node)]
        name, lasts = (function.name, _is_decorated(function, _CACHING)) if function else ("", True)
        for node, kind, replacement, change in proposals[:_MOST_PER_STATEMENT]:
            faults.append(Fault(path, first, name, _span(node), kind, replacement, change, lasts))
    return faults


def _statements(parent: ast.AST, function: _Function | None) -> Iterator[tuple[ast.stmt, _Function | None, bool]]:
    """Each statement, the function around it, and whether it ends that function's body."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Function) and (node.name in _FREE_FUNCTIONS or _is_decorated(node, _COMPILING)):
            continue
        if isinstance(node, ast.ClassDef) and any(_name(base).endswith(("Enum", "Flag")) for base in node.bases):
            node = ast.Module([each for each in node.body if isinstance(each, _Function)], [])
        if isinstance(node, ast.stmt):
            yield node, function, bool(function and node is function.body[-1])
        if not isinstance(node, ast.expr):
            yield from _statements(node, node if isinstance(node, _Function) else function)


class _Operators:
    def __init__(self, source: str, lines: Lines) -> None:
        self._source, self._lines = source.split("\n"), lines

    def own_lines(self, statement: ast.stmt) -> range:
        """Without those of the statements inside it."""
        inner = [*getattr(statement, "body", ()), *(case.pattern for case in getattr(statement, "cases", ()))]
        if inner:
            return range(statement.lineno, max(statement.lineno + 1, inner[0].lineno))
        return _lines(statement)

    def propose(self, statement: ast.stmt, function: _Function | None, is_last: bool) -> Iterator[_Proposal]:
        if isinstance(statement, _Function):
            yield from self._defaults(statement.args)
        elif function:
            yield from self._in_function(statement, function, is_last)
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value and _is_setting(statement.value):
            yield from self._assignment(statement, statement.value)
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            yield self._dropped(statement)

    def _in_function(self, statement: ast.stmt, function: _Function, is_last: bool) -> Iterator[_Proposal]:
        match statement:
            case ast.If() if _memo(statement) and _memo(statement) in _stores(function):
                return
            case ast.Assign([ast.Subscript(store)], value) if ast.unparse(store) in _memos(function):
                yield from self._value(value, self._quoted(value))
            case ast.If(test) | ast.While(test) if not _ABOUT_THE_INTERPRETER.search(self._text(test)):
                yield from self._branch(statement, test)
            case ast.For(iter=items) if statement.body[0].lineno not in self._lines.gaps:
                yield _Proposal(items, "expression", "()", f"if the loop over {self._quoted(items)} is skipped")
                yield from self._inside(items)
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    yield from self._inside(item.context_expr)
            case ast.Return(ast.expr() as value) | ast.Expr(ast.Yield(ast.expr() as value)):
                is_plain = isinstance(value, ast.Constant)
                subject = f"the result of {quoted(function.name)}" if is_plain else self._quoted(value)
                yield from self._value(value, subject)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                yield from self._assignment(statement, value)
            case ast.AugAssign(target, value=value) if not _NOT_BEHAVIOUR.search(_name(target)):
                yield self._dropped(statement)
                yield from self._inside(value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
                return  # often that of `object`
            case ast.Expr(ast.Call() | ast.Await() | ast.YieldFrom() as value):
                yield self._dropped(statement)
                yield from self._inside(value)
            case ast.Raise() | ast.Continue():
                yield self._dropped(statement)
            case ast.Delete(targets) if not all(isinstance(target, ast.Name) for target in targets):
                yield self._dropped(statement)
            case ast.Return() if not is_last:
                yield self._dropped(statement)

    def _defaults(self, arguments: ast.arguments) -> Iterator[_Proposal]:
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        for argument, default in pairs:
            if default and _is_setting(default) and not _NOT_BEHAVIOUR.search(argument.arg):
                yield _Proposal(default, "value", "", f"if the default of {quoted(argument.arg)}")

    def _assignment(self, statement: ast.Assign | ast.AnnAssign, value: ast.expr) -> Iterator[_Proposal]:
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if _NOT_BEHAVIOUR.search(_name(target)):
            return
        if isinstance(target, ast.Attribute | ast.Subscript):
            yield self._dropped(statement)
        yield from self._value(value, self._quoted(target))

    def _value(self, value: ast.expr, subject: str) -> Iterator[_Proposal]:
        yield _Proposal(value, "value", "", f"if {subject}")
        yield from self._inside(value)
        # There is no telling what a wrong object is, except that it was made from a wrong value.
        if isinstance(value, ast.Call) and _makes_an_object(value) and not _is_message(value):
            named = [each.value for each in value.keywords if each.arg and not _NOT_BEHAVIOUR.search(each.arg)]
            for argument in [*value.args, *named]:
                if not isinstance(argument, ast.Starred | ast.Constant | ast.GeneratorExp):
                    yield _Proposal(argument, "value", "", f"if {self._quoted(argument)}")

    def _branch(self, statement: ast.If | ast.While, test: ast.expr) -> Iterator[_Proposal]:
        """That a branch was never taken is coverage's to say."""
        gaps = self._lines.gaps
        if isinstance(test, ast.Constant) or statement.body[0].lineno in gaps:
            return
        if not _is_shortcut(statement):
            yield self._forced(test, False)
        is_taken_both_ways = not any(each.lineno in gaps for each in [statement, *statement.orelse[:1]])
        if isinstance(statement, ast.If) and is_taken_both_ways and not _computes_once(statement):
            yield self._forced(test, True)
        yield from self._inside(test, boundaries=not _only_limits(test, statement.body))

    def _inside(self, node: ast.AST, boundaries: bool = True) -> Iterator[_Proposal]:
        match node:
            case ast.JoinedStr() | ast.Constant():
                return
            case ast.Call(func, [_, value]) if _name(func) == "cast":
                yield from self._inside(value)
                return
            case ast.Call() if _is_message(node):
                return
            case ast.Call():
                yield from self._without_keywords(node)
            case ast.Compare() if boundaries and not _INEXACT.search(ast.unparse(node)):
                yield from self._boundaries(node)
            case ast.BoolOp():
                yield from self._without_operands(node)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC and not _is_sequence(left, right):
                sign, new_sign, new = _ARITHMETIC[type(operator)]
                yield self._swapped(node, ast.BinOp(left, new, right), sign, new_sign)
            case ast.IfExp(test, body, orelse):
                yield from (self._forced(test, False), self._forced(test, True))
                boundaries = not _only_limits(test, [ast.Return(body)]) and not _only_limits(test, [ast.Return(orelse)])
            case ast.comprehension(ifs=filters):
                yield from (self._forced(test, True) for test in filters)
        for child in ast.iter_child_nodes(node):
            yield from self._inside(child, boundaries)

    def _boundaries(self, comparison: ast.Compare) -> Iterator[_Proposal]:
        for index, operator in enumerate(comparison.ops):
            if type(operator) in _BOUNDARIES:
                sign, new_sign, new = _BOUNDARIES[type(operator)]
                operators = [*comparison.ops[:index], new, *comparison.ops[index + 1 :]]
                other = ast.Compare(comparison.left, operators, comparison.comparators)
                if len(operators) > 1:  # `0 < n < 9` has the sign twice
                    code = ast.unparse(other)
                    yield _Proposal(comparison, "expression", code, replaced(self._text(comparison), code))
                else:
                    yield self._swapped(comparison, other, sign, new_sign)

    def _without_operands(self, chain: ast.BoolOp) -> Iterator[_Proposal]:
        """One that only asks whether something is there mostly repeats what other code has made sure of."""
        for operand in chain.values:
            rest = ast.BoolOp(chain.op, [each for each in chain.values if each is not operand])
            word = "and" if isinstance(chain.op, ast.And) else "or"
            text = f"({self._text(operand)})" if isinstance(operand, ast.BoolOp) else self._text(operand)
            dropped = f"{text} {word}" if operand is chain.values[0] else f"{word} {text}"
            if self._lines.is_new(operand) and not _tests_presence(operand):
                yield _Proposal(chain, "expression", ast.unparse(rest), replaced(dropped, ""))

    def _without_keywords(self, call: ast.Call) -> Iterator[_Proposal]:
        for keyword in call.keywords:
            if keyword.arg and self._lines.is_new(keyword) and not _NOT_BEHAVIOUR.search(keyword.arg):
                rest = ast.Call(call.func, call.args, [each for each in call.keywords if each is not keyword])
                yield _Proposal(call, "expression", ast.unparse(rest), replaced(self._text(keyword), ""))

    def _dropped(self, statement: ast.stmt) -> _Proposal:
        return _Proposal(statement, "statement", "pass", replaced(self._text(statement), ""))

    def _forced(self, test: ast.expr, result: bool) -> _Proposal:
        """The condition still runs, since it may bind a name or move something on."""
        code = f"({ast.unparse(test)}, {result})[1]"
        return _Proposal(test, "expression", code, f"if {self._quoted(test)} is {'always' if result else 'never'} true")

    def _swapped(self, node: ast.expr, other: ast.expr, sign: str, new_sign: str) -> _Proposal:
        return _Proposal(node, "expression", ast.unparse(other), replaced(sign, new_sign, within=self._text(node)))

    def _quoted(self, node: ast.expr) -> str:
        return quoted(self._text(node))

    def _text(self, node: ast.stmt | ast.expr | ast.keyword) -> str:
        """`ast.get_source_segment` would split the whole file each time."""
        first, start, last, end = _span(node)
        lines = [line.encode() for line in self._source[first - 1 : last]]
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
        return b"\n".join(lines).decode()


def _span(node: ast.stmt | ast.expr | ast.keyword) -> tuple[int, int, int, int]:
    return node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0


def _lines(node: ast.stmt | ast.expr | ast.keyword) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _name(node: ast.expr) -> str:
    """`c` for `a.b.c`"""
    return getattr(node, "attr", "") or getattr(node, "id", "")


def _is_decorated(function: _Function, name: re.Pattern[str]) -> bool:
    return any(name.search(ast.unparse(decorator)) for decorator in function.decorator_list)


def _is_setting(value: ast.expr) -> bool:
    """A number or a truth value that is written out. Other values outside functions mostly declare things."""
    leaves = [node for node in ast.walk(value) if isinstance(node, ast.Constant | ast.Name | ast.Call)]
    numbers = (isinstance(leaf, ast.Constant) and isinstance(leaf.value, int | float) for leaf in leaves)
    return bool(leaves) and all(numbers)


def _makes_an_object(call: ast.Call) -> bool:
    return _name(call.func)[:1].isupper() or _name(call.func) == "cls"


def _is_message(call: ast.Call) -> bool:
    return _name(call.func).endswith(("Error", "Exception", "Warning"))


def _is_sequence(*operands: ast.expr) -> bool:
    """`"a" - b` only raises, which shows nothing."""
    texts = (isinstance(each, ast.Constant) and isinstance(each.value, str | bytes) for each in operands)
    return any(texts) or any(isinstance(each, ast.JoinedStr | ast.List | ast.Tuple) for each in operands)


def _tests_presence(test: ast.expr) -> bool:
    """`a is None`, `a is not None`, or `a.b`"""
    match test:
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]) | ast.Attribute():
            return True
    return False


def _is_shortcut(statement: ast.If | ast.While) -> bool:
    """`if not items: return []`. Where the tests pass without it, the rest of the function gives the same."""
    match statement.test, statement.body:
        case ast.UnaryOp(ast.Not(), ast.Name()) | ast.Compare(ast.Name(), [ast.Is()]), [ast.Return(value)]:
            return value is None or ast.unparse(value) in ("None", "[]", "{}", "()", "''", "0")
    return False


def _memo(statement: ast.AST) -> str:
    """`known` for `if n in known: return known[n]`"""
    match statement:
        case ast.If(ast.Compare(_, [ast.In()], [store]), [ast.Return(ast.Subscript(read))]):
            return ast.unparse(store) if ast.dump(store) == ast.dump(read) else ""
    return ""


def _memos(function: _Function) -> set[str]:
    return set(map(_memo, ast.walk(function)))


def _stores(function: _Function) -> set[str]:
    """`known` for `known[n] = 1`"""
    items = (node for node in ast.walk(function) if isinstance(node, ast.Subscript))
    return {ast.unparse(item.value) for item in items if isinstance(item.ctx, ast.Store)}


def _computes_once(statement: ast.If) -> bool:
    """`if self._size is None: self._size = measure()`, or `if n not in known: known[n] = measure(n)`"""
    match statement.test, statement.body[-1]:
        case ast.Compare(ast.Attribute() as kept, [ast.Is()], [ast.Constant(None)]), ast.Assign([target], ast.Call()):
            return ast.unparse(target) == ast.unparse(kept)
        case ast.Compare(_, [ast.NotIn()], [store]), ast.Assign([ast.Subscript(target)], ast.Call(args=[_, *_])):
            return ast.unparse(target) == ast.unparse(store)
    return False


def _only_limits(test: ast.expr, body: list[ast.stmt]) -> bool:
    """In `if n > most: n = most`, it makes no difference whether `>` is `>=`."""
    if not isinstance(test, ast.Compare) or len(body) != 1 or not isinstance(body[0], ast.Assign | ast.Return):
        return False
    result = body[0].value
    return result is not None and ast.dump(result) in map(ast.dump, [test.left, *test.comparators])
