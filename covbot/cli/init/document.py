"""A YAML file that is changed through its data, and keeps its text wherever the data stays the same.

    document = Document("on: [push] # why\\n")
    document.data["on"].append("pull_request")
    document.edited()  # "on: [push, pull_request] # why\\n"

Every scalar is text, the key `on` included. An alias shares its anchor's data, and stays unless they come to differ.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, unified_diff
from itertools import zip_longest
from typing import Any, NamedTuple

import yaml

_MOST_VALUES = 200_000  # with every alias expanded
_MOST_LEVELS = 40
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_ENDS_A_FLOW_SCALAR = re.compile(r"[,\[\]{}?:]")


class Commented(str):
    """A new value that is followed by a comment."""

    comment: str


def commented(text: str, comment: str) -> Commented:
    value = Commented(text)
    value.comment = comment
    return value


class _Node(NamedTuple):
    data: Any
    start: int
    end: int
    children: Sequence["_Node"] = ()  # in a mapping, keys and values take turns
    keys: Sequence[str] = ()
    is_flow: bool = False
    anchor: str | None = None
    is_alias: bool = False
    size: int = 1


class _Entry(NamedTuple):
    """An item of a sequence, or a key with its value."""

    before: str  # the text since the entry before it
    head: str  # from the key or the dash up to the value
    node: _Node
    after: str  # in a block, the rest of its last line


class Document:
    def __init__(self, text: str) -> None:
        """Raises ValueError, with the cause, unless the text is one mapping."""
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._source = text if text.endswith("\n") else text + self._newline
        self._root = _parse(self._source)
        self.data: dict[str, Any] = self._root.data
        nested = re.findall(r"^[\w-]+:\s*\n( +)\w", text, re.MULTILINE)
        self._step = nested[-1] if nested else "  "
        self._anchors: dict[str, Any] = {}

    def edited(self) -> str:
        """The text that says what `data` now holds."""
        self._anchors = {}
        root = self._root
        body, tail = self._rewrite(root, self.data), self._source[root.end :]
        if body == self._source[root.start : root.end]:
            return self.text
        text = f"{self._source[: root.start]}{body}{tail if tail.strip() else self._newline}"
        if _parse(text).data != self.data:
            raise ValueError("its layout is too unusual to edit")
        return text

    def _rewrite(self, node: _Node, data: Any) -> str | None:
        """The node's text for this data, or none if nothing of it can stay."""
        if node.is_alias:
            is_same = node.anchor in self._anchors and self._anchors[node.anchor] == data
            return self._source[node.start : node.end] if is_same else None
        if node.children and data and isinstance(data, type(node.data)):
            text = self._collection(node, data)
        elif not node.children and node.data == data and (isinstance(data, str) or not data):
            text = self._source[node.start : node.end]
        else:
            return None
        if node.anchor:
            self._anchors[node.anchor] = data
        return text

    def _collection(self, node: _Node, data: dict[str, Any] | list[Any]) -> str:
        entries, end = self._entries(node)
        opening = entries[0].before
        first = node.start + len(opening)
        indent = " " * len(self._source[self._source.rfind("\n", 0, first) + 1 : first].lstrip("\ufeff"))
        if isinstance(data, dict):
            known = dict(zip(node.keys, entries, strict=True))
            rows: list[tuple[_Entry | None, Any, Any]] = [(known.get(key), data[key], {key: data[key]}) for key in data]
        else:
            rows = [(entry, item, [item]) for entry, item in _paired(entries, data)]
        is_spaced = any(re.search(r"\n\s*\n", entry.before) for entry in entries[1:])

        text = ""
        for entry, value, alone in rows:
            if not text:
                text = opening
            elif entry and entry is not entries[0]:
                text += entry.before
            elif node.is_flow:
                text += ", "
            else:
                text += self._newline * (2 if is_spaced and isinstance(value, dict) else 1) + indent
            kept = entry and self._rewrite(entry.node, value)
            if entry and kept is not None:
                text += entry.head + kept + entry.after
            elif node.is_flow:
                text += _flow(alone)[1:-1]
            else:
                lines = self._block(alone)
                text += self._newline.join([next(lines), *(line and indent + line for line in lines)])
        return text + self._source[end : node.end]

    def _entries(self, node: _Node) -> tuple[list[_Entry], int]:
        """The entries, and where the last one ends."""
        width = 2 if isinstance(node.data, dict) else 1
        source, position, entries = self._source, node.start, []
        for first, last in zip(node.children[::width], node.children[width - 1 :: width], strict=True):
            end = last.end if node.is_flow else _end_of_line(source, last.end)
            has_dash = width == 1 and not node.is_flow
            start = source.rfind("-", position, first.start) if has_dash else first.start
            entries.append(_Entry(source[position:start], source[start : last.start], last, source[last.end : end]))
            position = end
        return entries, position

    def _block(self, data: Any) -> Iterator[str]:
        """The lines of new data."""
        if isinstance(data, str) or not data:
            yield from self._leaf(data)
        elif isinstance(data, list):
            for item in data:
                lines = self._block(item)
                yield f"- {next(lines)}"
                yield from (line and f"  {line}" for line in lines)
        else:
            for key, value in data.items():
                name = key if key == "on" else scalar(key)
                is_words = isinstance(value, list) and all(isinstance(item, str) and " " not in item for item in value)
                if isinstance(value, str) or not value or is_words:
                    lines = self._leaf(value)
                    yield f"{name}: {next(lines)}".rstrip()
                    yield from lines
                else:
                    yield f"{name}:"
                    yield from (line and self._step + line for line in self._block(value))

    def _leaf(self, data: Any) -> Iterator[str]:
        if not isinstance(data, str):
            yield _flow(data)
        elif re.fullmatch(r"\S.*\n(?:\n*.+\n)*", data) and data.replace("\n", "").isprintable():
            yield "|"
            yield from (line and self._step + line for line in data.split("\n")[:-1])
        elif isinstance(data, Commented):
            yield f"{scalar(data)} # {data.comment}"
        else:
            yield data and scalar(data)


def table_in(value: object, *keys: str) -> Mapping[str, Any]:
    """The mapping under these keys. It is empty where a key is missing or holds something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def text_in(table: object, *keys: str) -> str:
    value = table_in(table, *keys[:-1]).get(keys[-1])
    return value if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    """A text, or all the texts in nested lists."""
    if isinstance(value, list):
        return [text for item in value for text in texts(item)]
    return [value] if isinstance(value, str) else []


def put_before(table: dict[str, Any], later: str, key: str, value: object) -> None:
    """Sets a key. A new one goes before `later`."""
    keys = list(table)
    table[key] = value
    if key not in keys:
        for moved in keys[keys.index(later) :]:
            table[moved] = table.pop(moved)


def scalar(text: str) -> str:
    """The text on one line, in quotes only if it needs them."""
    if not text.isprintable():
        return json.dumps(text)
    try:
        read = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        read = None
    is_plain = isinstance(read, str | int | float) and text in (str(read), str(read).lower())
    return text if text and is_plain else quoted(text)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _flow(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(_flow, data)) + "]"
    return json.dumps(data, ensure_ascii=not data.isprintable()) if _ENDS_A_FLOW_SCALAR.search(data) else scalar(data)


def _paired(entries: Sequence[_Entry], items: Sequence[Any]) -> Iterator[tuple[_Entry | None, Any]]:
    """Each item, with the entry that it equals or takes the place of."""
    old = [repr(entry.node.data) for entry in entries]
    matcher = SequenceMatcher(None, old, [repr(item) for item in items], autojunk=False)
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        yield from zip_longest(entries[old_start:old_end][: end - start], items[start:end])


def _end_of_line(text: str, position: int) -> int:
    rest = _REST_OF_LINE.match(text, position)
    return rest.end() if rest else position


def _parse(text: str) -> _Node:
    # libyaml is quicker, but does not count a byte order mark in its positions.
    events: Iterator[Any] = yaml.parse(text, yaml.BaseLoader)
    anchors: dict[str, _Node] = {}

    def read(event: Any, level: int) -> _Node:
        start, end, line = event.start_mark.index, event.end_mark.index, event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ValueError(f"line {line} has an alias without an anchor")
            return anchors[event.anchor]._replace(start=start, end=end, children=(), is_alias=True)
        if isinstance(event, yaml.ScalarEvent):
            # A block scalar's end lies after the blank lines that follow it.
            node = _Node(event.value, start, start + len(text[start:end].rstrip()))
        else:
            node = read_collection(event, level)
        if event.anchor:
            node = anchors[event.anchor] = node._replace(anchor=event.anchor)
        return node

    def read_collection(opening: Any, level: int) -> _Node:
        if level > _MOST_LEVELS:
            raise ValueError(f"it has more than {_MOST_LEVELS} levels")
        children = []
        for event in events:
            closing = event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(read(event, level + 1))
        size = 1 + sum(child.size for child in children)
        if size > _MOST_VALUES:
            raise ValueError(f"it has more than {_MOST_VALUES:,} values")
        data: Any = [child.data for child in children]
        table: dict[str, Any] = {}
        if isinstance(opening, yaml.MappingStartEvent):
            for key, value in zip(map(str, data[::2]), data[1::2], strict=True):
                # GitLab lets a key repeat, and `<<` often does.
                table[f"{key} {len(table)}" if key in table else key] = value
            data = table
        end = closing if opening.flow_style else _end_of_line(text, children[-1].end)
        return _Node(data, opening.start_mark.index, end, children, list(table), bool(opening.flow_style), size=size)

    try:
        roots = [read(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1} is not valid YAML") from None
    except yaml.YAMLError:
        raise ValueError("it is not text in UTF-8") from None
    # A GitLab file may start with a document that declares its inputs.
    if not roots or not isinstance(roots[-1].data, dict):
        raise ValueError("it holds no keys")
    return roots[-1]


def patch(path: str, old: str | None, new: str) -> str:
    """The change to one file as `git apply` reads it. Without an old text, the file is new."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old or "", new))
    lines = unified_diff(before, after, "/dev/null" if old is None else f"a/{path}", f"b/{path}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
