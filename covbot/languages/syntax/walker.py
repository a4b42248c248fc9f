"""Listing the statements of a syntax tree, in the order of the source."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from covbot.languages.outline import (
    CLAUSE,
    CODE,
    SEPARATOR,
    Block,
    Condition,
    FunctionSpan,
    Kind,
    Outline,
    Region,
    Statement,
    name_set,
)
from covbot.languages.syntax.grammar import CLAUSES, Grammar, Role
from covbot.languages.syntax.scan import MOST_NODES_READ_LATER, Body, Scan, Source, last_line

DEEPEST = 100  # blocks inside one another
_SHORTEST_FOLD, _NEAR = 4, 2  # lines
# What every condition and closure inside an expression holds, in the grammars whose statements can be read later.
_CHOICE = re.compile(r"[?!]|&&|\|\||[=-]>|\|\w*\||\b(?:and|or|is|from|function|func)\b")

_KINDS: dict[Role | None, Kind] = {
    "function": "function",
    "class": "class",
    "case": "label",
    "catch": "label",
    "else": "bracket",
    "finally": "bracket",
    "declaration": "declaration",
}


class _Place(NamedTuple):
    """Where a list of statements stands."""

    parent: int = -1
    arm: int = 0
    depth: int = 0
    block: Block | None = None
    scope: str = ""  # `Cart.` inside that class
    in_function: bool = False  # a named one


class _Found(NamedTuple):
    node: Node
    kind: Kind
    place: _Place
    after: Condition | None
    role: Role | None = None
    of_if: str = ""
    scan: Scan | None = None  # which may only have skimmed it


class Walker:
    def __init__(self, grammar: Grammar, source: bytes, untouched: Callable[[int, int], bool] | None) -> None:
        """`untouched` says of a first and a last line whether the code on them may be folded."""
        self._grammar, self._source, self._untouched = grammar, Source(source, grammar), untouched
        self._found: list[_Found] = []
        self._places: list[tuple[int, int]] = []
        self._stops: dict[int, int] = {}  # for a header, the position after the last statement under it
        self._functions: list[FunctionSpan] = []
        self._regions: list[Region] = []
        self._folded: set[int] = set()

    def outline(self, root: Node, length: int) -> Outline:
        """Raises RecursionError for code that is nested too deeply."""
        self._statements([root] if root.is_error else root.children, _Place())
        mask = bytearray(length + 2)
        for (first, _), found in zip(self._places, self._found, strict=True):
            if found.kind != "bracket":
                mask[first] = CODE
        places = [found.place for found in self._found]
        return Outline(
            self._places,
            levels=[place.depth for place in places],
            parents=[place.parent for place in places],
            arms=[place.arm for place in places],
            statement=cache(self._statement),
            mask=bytes(mask),
            functions=self._functions,
            regions=self._regions,
            folded=self._folded,
            sketch=self._sketch,
        )

    def _statements(self, nodes: Sequence[Node], place: _Place) -> None:
        if place.depth > DEEPEST:
            raise RecursionError
        grammar = self._grammar
        after = None
        test_from = 0
        for node in nodes:
            kind = node.type
            if not node.is_named or kind in grammar.comments or kind == "empty_statement" or _is_empty(node):
                continue
            if place.in_function and not test_from and kind in grammar.simple and self._can_wait(node):
                # The commonest statement by far takes the shortest way.
                self._found.append(_Found(node, "statement", place, after))
                self._places.append((node.start_point[0] + 1, last_line(node)))
                after = None
                continue
            role = self._role(node)
            if role == "group":
                self._statements(_members(node, grammar), place)
            elif role in CLAUSES and place.parent >= 0:  # Ruby has `rescue` among the statements of a body
                outer = place.block.outer if place.block and not place.block.function else place.block
                self._add(node, role, place._replace(arm=CLAUSE, depth=place.depth - 1, block=outer), None)
            else:
                after = self._add(node, role, place, after)
            if grammar.marks_test and grammar.marks_test(node):
                test_from = test_from or node.start_point[0] + 1
            elif test_from and kind not in grammar.annotations:
                self._regions.append(Region(range(test_from, last_line(node) + 1), "test"))
                test_from = 0

    def _role(self, node: Node) -> Role | None:
        grammar = self._grammar
        while True:
            if role := (grammar.role_of and grammar.role_of(node)) or grammar.roles.get(node.type):
                return role
            inner = node.named_children if node.type in grammar.wrappers else None
            inner = inner and [child for child in inner if child.type not in grammar.comments]
            if not inner:
                return None
            node = inner[-1]

    def _add(
        self, node: Node, role: Role | None, place: _Place, after: Condition | None, of_if: str = ""
    ) -> Condition | None:
        """Adds a statement and those under it. Returns its condition, if it is an `if` without an `else`."""
        grammar, position = self._grammar, len(self._found)
        first, last = node.start_point[0] + 1, last_line(node)
        kind = _KINDS.get(role, "statement")
        if last > first and self._may_fold(kind, place, first, last):
            self._folded.add(position)
            kind = "folded"
        elif node.is_error:
            kind = "unparsed"
        if kind in ("folded", "unparsed") or (kind == "declaration" and not node.has_error) or self._can_wait(node):
            self._found.append(_Found(node, kind, place, after))
            self._places.append((first, last))
            return None

        skim = bool(grammar.simple) and not node.has_error
        scan = Scan(grammar, self._source, place.scope, of_if, skim=skim).read(node, role)
        kind = "unparsed" if scan.broken else "bracket" if node.type in grammar.blocks else kind
        self._found.append(_Found(node, kind, place, after, role, of_if, scan))
        lines = scan.lines
        self._places.append((lines[0], lines[-1]))
        self._functions += (function for function in scan.functions if function.name)
        owner = place.parent if place.arm == CLAUSE else position
        for arm, body in enumerate(scan.bodies):
            self._body(body, place, position, owner, arm)
        self._stops[position] = len(self._found)
        is_lone_if = role == "if" and not any(body.role in CLAUSES for body in scan.bodies)
        return (
            next((condition for condition in scan.conditions if condition.kind == "if"), None) if is_lone_if else None
        )

    def _body(self, body: Body, place: _Place, header: int, owner: int, arm: int) -> None:
        if body.role in CLAUSES:
            self._clause(body, place._replace(parent=owner, arm=CLAUSE))
            return
        block = body.block._replace(outer=place.block)
        in_function = place.in_function or bool(block.function and block.function.name)
        arm = 0 if body.role == "case" else arm
        self._statements(body.nodes, _Place(header, arm, place.depth + 1, block, body.scope, in_function))

    def _clause(self, body: Body, place: _Place) -> None:
        if body.role != "else" or body.keyword is None:
            self._add(body.nodes[0], body.role, place, None, body.block.code)
            return
        # An `else` that the grammar has no node for.
        position, line = len(self._found), body.keyword.start_point[0] + 1
        self._found.append(_Found(body.keyword, "bracket", place, None))
        self._places.append((line, line))
        self._body(body._replace(role=None), place, position, position, 0)

    def _may_fold(self, kind: Kind, place: _Place, first: int, last: int) -> bool:
        """Inside a function, what stands near a hunk can join a move or explain a gap, so it is not folded."""
        if self._untouched is None:
            return False
        if not place.in_function or kind in ("function", "class"):
            return last - first + 1 >= _SHORTEST_FOLD and self._untouched(first, last)
        blocks = place.block.outwards() if place.block else []
        function = next((block.function for block in blocks if block.function), None)
        is_header_untouched = function is not None and self._untouched(function.start, function.header_end)
        return is_header_untouched and self._untouched(first - _NEAR, last + _NEAR)

    def _can_wait(self, node: Node) -> bool:
        return (
            node.type in self._grammar.simple
            and self._source.data.find(b"{", node.start_byte, node.end_byte) < 0
            and not node.has_error
            and node.descendant_count <= MOST_NODES_READ_LATER
        )

    def _sketch(self, position: int) -> Statement | None:
        """For a statement on one line with no condition or closure in its expressions, the text tells enough."""
        node, kind, place, after, _, _, scan = self._found[position]
        first, last = self._places[position]
        if kind != "statement" or first != last or (scan and (scan.functions or not scan.is_skim)):
            return None
        code = self._source.text[node.start_byte : node.end_byte].partition("\n")[0]
        if _CHOICE.search(code):
            return None
        lines, conditions = (first,), tuple(scan.conditions) if scan else ()
        leads = not position or self._places[position - 1][0] < first
        key = Scan.words_of_text(code)
        return Statement(
            position,
            first,
            last,
            key,
            lines,
            lines,
            place.depth,
            kind,
            first,
            leads,
            conditions=conditions,
            block=place.block,
            after=after,
        )

    def _statement(self, position: int) -> Statement:
        node, kind, place, after, role, of_if, scan = self._found[position]
        first, last = self._places[position]
        leads = not position or self._places[position - 1][0] < first
        if kind != "statement" and position not in self._stops:
            text = self._source.text[node.start_byte : node.end_byte]
            key = text if kind in ("folded", "unparsed") else Scan.words_of_text(text)
            lines = tuple(range(first, last + 1))
            return Statement(position, first, last, key, lines, (), place.depth, kind, first, leads, block=place.block)
        if scan is None or scan.is_skim:
            scan = Scan(self._grammar, self._source, place.scope, of_if).read(node, role)
        named = next((function.name for function in scan.functions if function.name), "") if scan.is_function else ""
        return Statement(
            position,
            first,
            last,
            scan.key,
            scan.lines,
            scan.solid,
            place.depth,
            kind,
            anchor=first,
            leads=leads,
            function=named.rpartition(".")[2],
            extent=range(position, self._stops.get(position, position + 1)) if named else range(0),
            types=" ".join(scan.types),
            defines=name_set(*scan.defines),
            parameters=name_set(*scan.parameters),
            conditions=tuple(scan.conditions),
            functions=tuple(scan.functions),
            key_anywhere=SEPARATOR.join(filter(None, (scan.unsaid[0], scan.key, scan.unsaid[1]))) * any(scan.unsaid),
            block=place.block,
            after=after,
        )


def _is_empty(node: Node) -> bool:
    """The parser makes up nodes to recover from an error, even past the end of the file."""
    return node.start_byte == node.end_byte


def _members(group: Node, grammar: Grammar) -> list[Node]:
    """The statements of a namespace or of an `#ifdef`, without its name or condition."""
    members: list[Node] = []
    for index, child in enumerate(group.children):
        if child.type in grammar.blocks and group.field_name_for_child(index) == "body":
            members += child.children
        elif group.field_name_for_child(index) not in ("name", "condition", "value"):
            members.append(child)
    return members
