"""Rewrites that several languages share. Each gives one key to two spellings that formatters swap."""

import re
from collections.abc import Callable

from tree_sitter import Node

from covbot.languages.syntax.grammar import Rewrite
from covbot.languages.syntax.scan import Scan


def number(text: str) -> str:
    """`0XFF` is `0xff`, and `1_000` is `1000`."""
    return text.lower().replace("_", "")


def adjacent_strings(scan: Scan, node: Node) -> bool:
    """`"a" "b"` is `"ab"`."""
    start = len(scan.words)
    scan.visit_children(node)
    scan.join_strings_from(start)
    return True


def any_order(*modifiers: str) -> dict[str, Rewrite]:
    """`static public` is `public static`."""

    def rewrite(scan: Scan, node: Node) -> bool:
        scan.add(node, node.type)
        start = len(scan.words) - 1
        while start and scan.words[start - 1] in modifiers:
            start -= 1
        scan.words[start:] = sorted(scan.words[start:], key=str)
        return True

    return dict.fromkeys(modifiers, rewrite)


def only(scan: Scan, node: Node, *kept: Node) -> bool:
    """Reads these children of a node, and passes over its others."""
    for child in node.children:
        if child in kept:
            scan.visit(child)
        else:
            scan.skip(child)
    return True


def inside(*holders: str) -> Rewrite:
    """Directly in one of these nodes, `(a)` is `a`: a closure's one parameter, or a condition."""

    def rewrite(scan: Scan, node: Node) -> bool:
        found = scan.parts(node)
        return len(found) == 1 and is_under(node, *holders) and only(scan, node, *found)

    return rewrite


def empty(is_optional: Callable[[Node], bool]) -> Rewrite:
    """`new Cart()` is `new Cart`."""
    return lambda scan, node: not node.named_child_count and is_optional(node) and only(scan, node)


def last_return(*functions: str) -> Rewrite:
    """As the last statement of one of these nodes' bodies, `return a` is `a`."""

    def rewrite(scan: Scan, node: Node) -> bool:
        body, values = node.parent, scan.parts(node)
        if len(values) != 1 or node.children[0].type != "return" or not body:
            return False
        scan.add(node.children[0], "return")  # if the word goes, its line is still the statement's
        if is_under(body, *functions) and scan.parts(body)[-1] == node:
            scan.unsaid = (scan.words.pop(),), ()
        is_wrapped = values[0].type == "argument_list" and values[0].named_child_count == 1  # as in Ruby
        return only(scan, values[0], *values[0].named_children) if is_wrapped else only(scan, node, *values)

    return rewrite


def is_under(node: Node, *kinds: str) -> bool:
    return node.parent is not None and node.parent.type in kinds


def margin(text: str, *, with_last_line: bool) -> int:
    """The indentation that all lines of a long string share. Its last line holds the closing quotes."""
    lines = text.split("\n")[1 : None if with_last_line else -1]
    return min((len(line) - len(line.lstrip(" \t")) for line in lines if line.strip()), default=0)


def margin_after(opening: str) -> Callable[[Scan, Node], int]:
    """For strings that start like this and lose their shared indentation, as Java's text blocks do."""
    return lambda scan, node: margin(scan.text(node), with_last_line=True) if re.match(opening, scan.text(node)) else 0


def is_empty_function(node: Node) -> bool:
    """Whether it has a body with nothing in it, and no parameters."""
    parts = [node.child_by_field_name("parameters"), node.child_by_field_name("body")]
    inside = (child for part in parts if part for child in part.named_children)
    return parts[1] is not None and all(child.type.endswith("comment") for child in inside)


def starts_like(node: Node, pattern: bytes) -> bool:
    return re.match(pattern, node.text or b"") is not None
