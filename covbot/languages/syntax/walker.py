"""Listing the statements of a syntax tree, in the order of the source."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from covbot.languages.outline import (
    CLAUSE,
    CODE,
    Block,
    Condition,
    FunctionSpan,
    Key,
    Kind,
    Name,
    Outline,
    Region,
    Statement,
    Text,
    name_set,
    shared_key,
)
from covbot.languages.syntax.grammar import CLAUSES, Grammar, Role
from covbot.languages.syntax.scan import last_line, lines_of, place_of, tokens_of
from covbot.languages.syntax.statement import Body, File, StatementScan, acting_words

DEEPEST = 100  # blocks inside one another
_NO_EXTENT = range(0)  # shared, since a large change holds many statements
_SHORTEST_FOLD = 4  # lines
# Code with more nodes than this could be nested too deeply to read, which must show before it is too late.
_MOST_NODES_READ_LATER = 200

_KINDS: dict[Role | None, Kind] = {
    "function": "function",
    "class": "class",
    "case": "label",
    "catch": "label",
    "else": "bracket",
    "finally": "bracket",
    "declaration": "declaration",
    "field": "declaration",
}


class _Place(NamedTuple):
    """Where a list of statements stands."""

    parent: int = -1
    arm: int = 0
    depth: int = 0
    block: Block | None = None
    scope: str = ""  # `Cart.` inside that class
    in_function: bool = False  # a named one


class Walker:
    def __init__(self, file: File, untouched: Callable[[int, int], bool] | None) -> None:
        """`untouched` says of a first and a last line whether the code on them may be folded."""
        self._file, self._grammar, self._source, self._untouched = file, file.grammar, file.source, untouched
        # For each statement: its node, its kind, where it stands, and the `if` just before it.
        self._found: list[tuple[Node, Kind, _Place, Condition | None]] = []
        self._places: list[tuple[int, int]] = []
        # The statements read at once, since they may hold others, and the position after the last of those.
        self._headers: dict[int, tuple[StatementScan, int]] = {}
        self._functions: list[FunctionSpan] = []
        self._regions: list[Region] = []
        self._folded: set[int] = set()

    def outline(self, length: int) -> Outline:
        """Raises RecursionError for code that is nested too deeply."""
        root = self._file.root
        self._statements([root] if root.is_error else root.children, _Place())
        mask = bytearray(length + 2)
        for (first, _), (_, kind, _, _) in zip(self._places, self._found, strict=True):
            if kind != "bracket":
                mask[first] = CODE
        places = [place for _, _, place, _ in self._found]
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
        )

    def _statements(self, nodes: Sequence[Node], place: _Place) -> None:
        if place.depth > DEEPEST:
            raise RecursionError
        grammar = self._grammar
        simple = grammar.simple if place.in_function else ()
        after = None
        test_from = 0
        for node in nodes:
            kind = node.type
            if kind in simple and not test_from and self._can_wait(node):
                # The commonest statement by far takes the shortest way.
                self._found.append((node, "statement", place, after))
                self._places.append(place_of(node))
                after = None
                continue
            if not node.is_named or kind in grammar.comments or kind == "empty_statement" or _is_empty(node):
                continue
            role = self._role(node)
            if role == "group":
                self._statements(_members(node, grammar), place)
            elif role in CLAUSES and place.parent >= 0:  # Ruby has `rescue` among the statements of a body
                outer = place.block.outer if place.block and not place.block.function else place.block
                self._add(node, role, place._replace(arm=CLAUSE, depth=place.depth - 1, block=outer), None)
            else:
                after = self._add(node, role, place, after)
            if grammar.is_test and not place.depth and grammar.is_test(node):
                self._regions.append(Region(lines_of([node]), "test"))
            if grammar.marks_test and grammar.marks_test(node):
                test_from = test_from or node.start_point[0] + 1
            elif test_from and kind not in grammar.annotations:
                self._regions.append(Region(range(test_from, last_line(node) + 1), "test"))
                test_from = 0

    def _role(self, node: Node) -> Role | None:
        grammar = self._grammar
        while True:
            kind = node.type
            if role := (grammar.role_of and grammar.role_of(node)) or grammar.roles.get(kind):
                return role
            for child in reversed(node.named_children) if kind in grammar.wrappers else ():
                if child.type not in grammar.comments:
                    node = child
                    break
            else:
                return None

    def _add(
        self, node: Node, role: Role | None, place: _Place, after: Condition | None, of_if: str = ""
    ) -> Condition | None:
        """Adds a statement and those under it. Returns its condition, if it is an `if` without an `else`."""
        grammar, position = self._grammar, len(self._found)
        first, last = place_of(node)
        kind = _KINDS.get(role, "statement")
        if last > first and self._may_fold(kind, place, first, last):
            self._folded.add(position)
            kind = "folded"
        elif node.is_error:
            kind = "unparsed"
        is_unread = kind in ("folded", "unparsed") or (role == "declaration" and not node.has_error)
        if is_unread or (node.type in grammar.simple and self._can_wait(node)):
            self._found.append((node, kind, place, after))
            self._places.append((first, last))
            return None

        scan = self._file.scan(node, role, place.scope, of_if)
        kind = "unparsed" if scan.broken else "bracket" if node.type in grammar.blocks else kind
        self._found.append((node, kind, place, after))
        lines = scan.lines
        self._places.append((lines[0], lines[-1]))
        if role == "field":  # it is read only for the name that it defines
            scan.functions.clear()
            scan.bodies.clear()
        if scan.functions:
            self._functions += (function for function in scan.functions if function.name)
        owner = place.parent if place.arm == CLAUSE else position
        for arm, body in enumerate(scan.bodies):
            self._body(body, place, position, owner, arm)
        self._headers[position] = scan, len(self._found)
        if role != "if" or any(body.role in CLAUSES for body in scan.bodies):
            return None
        return next((condition for condition in scan.conditions if condition.kind == "if"), None)

    def _body(self, body: Body, place: _Place, header: int, owner: int, arm: int) -> None:
        if body.role in CLAUSES:
            self._clause(body, place._replace(parent=owner, arm=CLAUSE))
            return
        block = body.block._replace(outer=place.block) if place.block else body.block
        in_function = place.in_function or bool(block.function and block.function.name)
        arm = 0 if body.role == "case" else arm
        self._statements(body.nodes, _Place(header, arm, place.depth + 1, block, body.scope, in_function))

    def _clause(self, body: Body, place: _Place) -> None:
        if body.role != "else" or body.keyword is None:
            self._add(body.nodes[0], body.role, place, None, body.block.code)
            return
        # An `else` that the grammar has no node for.
        position, line = len(self._found), body.keyword.start_point[0] + 1
        self._found.append((body.keyword, "bracket", place, None))
        self._places.append((line, line))
        self._body(body._replace(role=None), place, position, position, 0)

    def _may_fold(self, kind: Kind, place: _Place, first: int, last: int) -> bool:
        """A function that the change touches is read whole, but for the functions and classes in it."""
        if self._untouched is None or (place.in_function and kind not in ("function", "class")):
            return False
        # An attribute that stands above a type, such as `#[derive(Debug)]`, brings that type into the change.
        top = first - 1 if self._grammar.annotations and kind != "function" else first
        return last - first + 1 >= _SHORTEST_FOLD and self._untouched(top, last)

    def _can_wait(self, node: Node) -> bool:
        """Whether a node of a simple type surely holds no other statement, and can be read when it is asked for."""
        start, stop = node.byte_range
        is_sound = start < stop and not node.has_error and node.descendant_count <= _MOST_NODES_READ_LATER
        return is_sound and "{" not in self._source.text[start:stop]

    def _statement(self, position: int) -> Statement:
        (node, kind, place, after), (first, last) = self._found[position], self._places[position]
        scan, stop = self._headers.get(position, (None, position + 1))
        leads = not position or self._places[position - 1][0] < first
        if scan is None and kind != "statement":
            text = self._source.text[node.start_byte : node.end_byte]
            whole = (Text(text),) if kind in ("folded", "unparsed") else tokens_of(text)
            lines = tuple(range(first, last + 1))
            found = Statement(position, first, last, whole, lines, (), place.depth, kind, first, leads)
            return found._replace(block=place.block, annotates=self._annotates(position))
        scan = scan or self._file.scan(node, None, place.scope)
        named = next((function.name for function in scan.functions if function.name), "") if scan.is_function else ""
        key, (before, behind) = scan.key, scan.unsaid
        fields = scan.parameters if kind == "class" else scan.fields
        annotations: Key = ()
        if (named or scan.types) and self._is_annotated(position, scan):  # a framework can read the types and names
            key += tuple(scan.types)
            annotations = (*scan.annotations, named.rpartition(".")[2], *scan.parameters)
        return Statement(
            position,
            first,
            last,
            shared_key(key),
            scan.lines,
            scan.solid,
            place.depth,
            kind,
            anchor=first,
            leads=leads,
            function=named.rpartition(".")[2],
            extent=range(position, stop) if named else _NO_EXTENT,
            types=tuple(scan.types),
            defines=name_set(*scan.defines),
            parameters=name_set(*scan.parameters),
            fields=name_set(*fields),
            conditions=tuple(scan.conditions),
            functions=tuple(scan.functions),
            key_anywhere=before + key + behind if before or behind else (),
            block=place.block,
            after=after,
            annotates=self._annotates(position),
            annotations=annotations,
        )

    def _annotates(self, position: int) -> bool:
        """Some grammars have an annotation as a statement of its own, before what it belongs to."""
        node = self._found[position][0]
        if node.type in self._grammar.annotations:
            return bool(acting_words(self._source.text[node.start_byte : node.end_byte], self._grammar))
        return node.type == "decorator"

    def _is_annotated(self, position: int, scan: StatementScan) -> bool:
        if scan.annotations or "@" in scan.words:
            return True
        for before in reversed(range(position)):
            if self._annotates(before):
                return True
            if self._found[before][0].type not in self._grammar.annotations:
                break
        # A decorated class has its constructor's arguments chosen by their types.
        owner = self._headers.get(self._found[position][2].parent)
        return owner is not None and Name("member", "constructor") in scan.words[:2] and "@" in owner[0].words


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
