"""Text from outside as a reader sees it: which characters show, and how wide they are."""

import unicodedata

# The zero-width non-joiner and joiner are part of ordinary Persian words and of emoji.
_JOINERS = "\u200c\u200d"


def visible(text: str) -> str:
    """Spells out control characters, direction overrides and the bytes of an undecodable file name."""
    return text if text.isprintable() else "".join(map(_spelled, text))


def source_line(text: str, most: int) -> str:
    """A line of code with its tabs expanded. A long line is cut after `most` + 1 characters, to stay too long."""
    return visible(text[: most + 1].removesuffix("\r").expandtabs(4))


def cells(text: str) -> int:
    """The width in a terminal."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def cut(text: str, room: int, ellipsis: str = "…") -> str:
    if cells(text) <= room:
        return text
    used = len(ellipsis)
    for index, character in enumerate(text):
        used += _cells(character)
        if used > room:
            text = text[:index]
            break
    return text + ellipsis


def _spelled(character: str) -> str:
    if character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs":
        return character
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
