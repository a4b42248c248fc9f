"""Parsing with tree-sitter, within bounds."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from covbot.languages.outline import Outline
from covbot.languages.syntax.grammar import Grammar
from covbot.model.diff import FileDiff

if TYPE_CHECKING:
    from tree_sitter import Parser, Tree

# With more hunks than this, adjusting the new version's tree takes longer than parsing the old version afresh.
_MOST_HUNKS_TO_REUSE = 50


class SyntaxReader(NamedTuple):
    grammar: Grammar
    # For an extension that two languages share: tried when the first grammar finds errors.
    alternative: Grammar | None = None

    def outline(self, lines: Sequence[str]) -> Outline | None:
        source = _encoded(lines)
        grammar, tree = self._parse(source)
        return _walked(grammar, tree, source, len(lines), None)

    def folded_outlines(self, diff: FileDiff, lines: Sequence[str]) -> tuple[Outline, Outline] | None:
        old_lines = diff.old_lines(lines)
        source, old_source = _encoded(lines), _encoded(old_lines)
        grammar, tree = self._parse(source)
        if tree.root_node.has_error or len(diff.hunks) > _MOST_HUNKS_TO_REUSE:
            old_tree = _parser(grammar.module).parse(old_source)
        else:
            old_tree = _parser(grammar.module).parse(old_source, _with_change_undone(tree, diff, source))
        old_hunks = [(hunk.old_start, hunk.old_stop) for hunk in diff.hunks]
        new_hunks = [(hunk.new_start, hunk.new_stop) for hunk in diff.hunks]
        old = _walked(grammar, old_tree, old_source, len(old_lines), _clear_of(old_hunks))
        new = _walked(grammar, tree, source, len(lines), _clear_of(new_hunks))
        return (old, new) if old and new else None

    def is_indentation(self, lines: Sequence[str], numbers: Sequence[int]) -> bool:
        if self.grammar.indentation_matters:
            return False
        grammar, tree = self._parse(_encoded(lines))
        root = tree.root_node
        if root.has_error:
            return False
        for number in numbers:
            # What lies around the line break before this line
            node = root.descendant_for_point_range((number - 2, 1 << 30), (number - 1, 0)) if number > 1 else None
            while node is not None and node.type not in grammar.blocks:
                if node.type in grammar.strings or node.type.startswith("heredoc"):
                    return False
                node = node.parent
        return True

    def _parse(self, source: bytes) -> tuple[Grammar, "Tree"]:
        tree = _parser(self.grammar.module).parse(source)
        if tree.root_node.has_error and self.alternative:
            other = _parser(self.alternative.module).parse(source)
            if not other.root_node.has_error:
                return self.alternative, other
        return self.grammar, tree


@cache
def _parser(module: str) -> "Parser":
    from tree_sitter import Language, Parser

    name, _, function = module.partition(".")
    return Parser(Language(getattr(import_module(name), function)()))


def _encoded(lines: Sequence[str]) -> bytes:
    return ("\n".join(lines) + "\n").encode(errors="replace") if lines else b""


def _walked(
    grammar: Grammar, tree: "Tree", source: bytes, length: int, untouched: Callable[[int, int], bool] | None
) -> Outline | None:
    from covbot.languages.syntax.walker import Walker

    try:
        return Walker(grammar, source, untouched).outline(tree.root_node, length)
    except RecursionError:
        return None


def _clear_of(hunks: Sequence[tuple[int, int]]) -> Callable[[int, int], bool]:
    """Whether lines `first` to `last` hold no part of a hunk. A hunk without lines lies just before its start."""
    from bisect import bisect_right

    stops = [stop for _, stop in hunks]

    def is_clear(first: int, last: int) -> bool:
        index = bisect_right(stops, first)
        return index == len(hunks) or hunks[index][0] > last

    return is_clear


def _with_change_undone(tree: "Tree", diff: FileDiff, source: bytes) -> "Tree":
    """A copy of the new version's tree that knows where the old version differs, so that the rest is reused."""
    starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    undone = tree.copy()
    for hunk in reversed(diff.hunks):
        row, start = hunk.new_start - 1, starts[hunk.new_start - 1]
        undone.edit(
            start_byte=start,
            old_end_byte=starts[hunk.new_stop - 1],
            new_end_byte=start + len(_encoded(hunk.removed)),
            start_point=(row, 0),
            old_end_point=(hunk.new_stop - 1, 0),
            new_end_point=(row + len(hunk.removed), 0),
        )
    return undone
