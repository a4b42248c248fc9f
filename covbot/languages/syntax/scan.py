"""The words and lines of a statement as it is being read. This is all that a language's rewrites may call."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence, Set
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from covbot.languages.outline import HOLE, Decision, Key, Name, NameKind, Text, Word, shared_name
from covbot.text import line_starts

PUNCTUATION: Set[Word] = frozenset("()[]{},;?") | {"end", "</", "/>", ">"}
_TOKEN = re.compile(r"""\w+|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|\+\+|--|&&|\|\||[^\s\\]""")
# At the end of a string, these could take in the start of the next one: an escape, or a `$name`.
_OPEN_END = r'\\(?:[0-7]{1,2}|x\w*)"$|(?:[#{]|\$\w*)"$'
_QUOTED_BYTES = 400


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        # One character for each byte, so that the tree's offsets fit it.
        self.text = data.decode("latin-1")

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.data.split(b"\n"))

    def quote(self, start: int, stop: int) -> str:
        """Source to show to people."""
        return self.data[start : min(stop, start + _QUOTED_BYTES)].decode(errors="replace")


class Scan(ABC):
    def __init__(self, source: Source, comments: Set[str], root: Node) -> None:
        self.source, self._text, self.comments = source, source.text, comments
        self.words: list[Word] = []
        self.types: list[Word] = []
        self.annotations: list[Word] = []
        # Words before and after the key, which it leaves out only because of the statement's place in its block.
        self.unsaid: tuple[Key, Key] = (), ()
        self.defines: list[str] = []
        self.parameters: list[str] = []
        self.fields: list[str] = []
        self._read_to = root.start_byte
        self._first, last = place_of(root)
        self._is_one_line = last == self._first
        self._first_only = (self._first,)  # shared, since a large change holds many statements
        self._lines: dict[int, bool] = {}  # whether each holds more than brackets; empty for one line

    @abstractmethod
    def visit(self, node: Node) -> None:
        """Reads a node, by its rewrite if it has one."""

    @abstractmethod
    def visit_children(self, node: Node) -> None:
        """The usual way to read a node that has children."""

    @abstractmethod
    def visit_elsewhere(self, node: Node) -> None:
        """Reads a string that the tree keeps outside its statement, such as the body of a Ruby heredoc."""

    @abstractmethod
    def visit_as(self, node: Node, role: Literal["case", "unless"]) -> None:
        """Reads a construct with a header, whose type alone does not show that it is one."""

    @abstractmethod
    def visit_modified(self, body: Node, keyword: Node, condition: Node, decision: Decision) -> None:
        """Reads `body if condition` as `if condition then body end`."""

    @property
    def key(self) -> Key:
        words = self.words
        while words and words[-1] in (";", ","):
            words.pop()
        return tuple(words) if words != [HOLE] else ()

    @property
    def lines(self) -> tuple[int, ...]:
        return tuple(sorted(self._lines)) if self._lines else self._first_only

    @property
    def solid(self) -> tuple[int, ...]:
        if not self._lines:
            return self._first_only if self._is_one_line else ()
        return tuple([line for line in self.lines if self._lines[line]])

    def text(self, node: Node) -> str:
        """With one character for each byte."""
        start, stop = node.byte_range
        return self._text[start:stop]

    def spelling(self, node: Node) -> str:
        """With the characters that people see."""
        text = self.text(node)
        return text if text.isascii() else text.encode("latin-1").decode(errors="surrogateescape")

    def name(self, node: Node, kind: NameKind) -> Name:
        return shared_name(kind, self.spelling(node))

    def parts(self, node: Node) -> list[Node]:
        """Its children, without comments, keywords and punctuation."""
        return [child for child in node.named_children if child.type not in self.comments]

    def add(self, node: Node, *words: Word) -> None:
        """Lets these words, or none, stand for the whole node."""
        self.skip(node)
        self.words += words
        if words and not self._is_one_line and node.end_byte > node.start_byte:
            is_solid = words[0] not in PUNCTUATION
            first, last = place_of(node)
            for line in range(first, last + 1):
                self._lines[line] = is_solid or self._lines.get(line, False)

    def skip(self, node: Node) -> None:
        start, stop = node.byte_range
        self._pass_over(start, stop)

    def erase(self, node: Node) -> None:
        """A type is no part of the key, but its lines are the statement's."""
        self.types += tokens_of(self.text(node))
        self.add(node, "type")
        self.words.pop()

    def add_text(self, start: int, stop: int, value: str | None = None) -> None:
        """Adds the source from `start` to `stop` as the text of a string, or `value` in its place."""
        self._pass_over(start, stop)
        written = self._text[start:stop]
        text = written if value is None else value
        if not text:
            return
        self.words.append(Text(text))
        if not self._is_one_line:
            pieces = enumerate(written.removesuffix("\n").split("\n"), self.source.line_at(start))
            self._lines |= {number: True for number, piece in pieces if piece.strip() or value is None}

    def join_strings_from(self, start: int) -> None:
        """Makes one word of the strings that stand side by side from this word on."""
        parts = self.words[start:]
        del self.words[start:]
        for part in parts:
            if len(self.words) > start and (joined := joined_strings(self.words[-1], part)):
                self.words[-1] = joined
            else:
                self.words.append(part)

    def _pass_over(self, start: int, stop: int) -> None:
        if start > self._read_to and not self._text[self._read_to : start].isspace():
            self._catch_up(start)
        if stop > self._read_to:
            self._read_to = stop

    def _catch_up(self, position: int) -> None:
        """Some grammars hide tokens. Whatever lies between two nodes is code too."""
        if position > self._read_to:
            if hidden := self._text[self._read_to : position].strip(" \t\r\n\f\\;"):
                self.words += hidden.split()
            self._read_to = position


def tokens_of(text: str) -> tuple[str, ...]:
    """A key for code that is not worth a walk, or that the grammar leaves in one piece."""
    return tuple(_TOKEN.findall(text))


def joined_strings(left: Word, right: Word) -> Text | None:
    """The word for two plain strings as one, unless joining them could change what they mean."""
    if not (isinstance(left, Text) and isinstance(right, Text)):
        return None
    are_plain = all(text[:1] == text[-1:] == '"' and text[:3] != '"""' for text in (left.text, right.text))
    return Text(left.text[:-1] + right.text[1:]) if are_plain and not re.search(_OPEN_END, left.text) else None


def place_of(node: Node) -> tuple[int, int]:
    """Its first and its last line."""
    first, (row, column) = node.start_point[0], node.end_point
    return first + 1, row + 1 if column or row == first else row


def last_line(node: Node) -> int:
    return place_of(node)[1]


def lines_of(nodes: Sequence[Node]) -> range:
    return range(nodes[0].start_point[0] + 1, last_line(nodes[-1]) + 1) if nodes else range(0)
