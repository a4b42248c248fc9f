"""One file's source, and the tables that make the commonest nodes of its tree quick to read."""

from bisect import bisect_right
from collections.abc import Container, Sequence
from functools import cache, cached_property

from tree_sitter import Node

from covbot.languages.outline import MEMBER, VARIABLE
from covbot.languages.syntax.grammar import Grammar
from covbot.text import line_starts

_QUOTED_BYTES = 400


class NodeType:
    """What a grammar says about one type of node, gathered so that one lookup tells it all."""

    __slots__ = "groups", "is_ordinary", "is_plain_token", "is_set_aside", "mark"

    def __init__(self, name: str, grammar: Grammar) -> None:
        self.mark = VARIABLE if name in grammar.variables else MEMBER if name in grammar.members else ""
        # The tree shows how its operands are grouped, so the key must show that too.
        self.groups = name.endswith(("_expression", "binary", "unary", "conditional"))
        # It may hold statements, or is no part of the one that holds it.
        self.is_set_aside = _is_in(name, grammar.comments, grammar.annotations, grammar.blocks, grammar.roles)
        is_special = self.is_set_aside or _is_in(name, grammar.rewrites, grammar.erased, grammar.strings, {"ERROR"})
        # Without children, its text is its word.
        self.is_plain_token = not is_special
        # With children, its words are theirs and nothing else needs noting.
        noted = grammar.definitions, grammar.parameters, grammar.parentheses, grammar.labelled
        self.is_ordinary = not (is_special or self.mark or _is_in(name, *noted))


class NodeTypes(dict[str, NodeType]):
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar

    def __missing__(self, name: str) -> NodeType:
        found = self[name] = NodeType(name, self._grammar)
        return found


_node_types = cache(NodeTypes)


class Source:
    def __init__(self, data: bytes, grammar: Grammar) -> None:
        self.data = data
        # One character for each byte, so that the tree's offsets fit it.
        self.text = data.decode("latin-1")
        self.types = _node_types(grammar)

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.data.split(b"\n"))

    def quote(self, start: int, stop: int) -> str:
        """Source to show to people."""
        return self.data[start : min(stop, start + _QUOTED_BYTES)].decode(errors="ignore")


def place_of(node: Node) -> tuple[int, int]:
    """Its first and its last line."""
    first, (row, column) = node.start_point[0], node.end_point
    return first + 1, row + 1 if column or row == first else row


def last_line(node: Node) -> int:
    return place_of(node)[1]


def lines_of(nodes: Sequence[Node]) -> range:
    return range(nodes[0].start_point[0] + 1, last_line(nodes[-1]) + 1) if nodes else range(0)


def _is_in(name: str, *tables: Container[str]) -> bool:
    return any(name in table for table in tables)
