"""Text as people really save it: with a byte order mark, or as UTF-16 from PowerShell."""

import codecs
import contextlib
import re
from collections.abc import Iterable, Sized
from itertools import accumulate, count
from operator import add

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ESCAPED_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
# Pairs of bytes that are common in Shift JIS and very rare in Western text.
_JAPANESE = re.compile(rb"[\x81-\x9f][\x80-\xfc\\]|\x83[\x40-\x7e]")


def evident_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away, if they do."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4:
        if head[0] and head[2] and not head[1] and not head[3]:
            return "utf-16-le"
        if head[1] and head[3] and not head[0] and not head[2]:
            return "utf-16-be"
    return None


def decode(data: bytes) -> str:
    """A file's text with `\\n` line ends. What is not Unicode is read as Windows-1252."""
    encoding = evident_encoding(data[:4])
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", "replace")
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as git numbers them: only `\\n` ends one."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def line_starts(lines: Iterable[Sized]) -> list[int]:
    """Where each line starts once they are joined with `\\n`, and where a further one would."""
    return [0, *map(add, accumulate(map(len, lines)), count(1))]


def is_wide(data: bytes) -> bool:
    """Whether this is UTF-16 or UTF-32, where the byte 0x0A can be half of a letter such as 上."""
    return evident_encoding(data[:4]) not in (None, "utf-8-sig")


def decode_source(data: bytes) -> str:
    """A whole source file, with the lines that its compiler sees, `\\n` line ends and no byte order mark."""
    if is_wide(data):
        data = data.decode(evident_encoding(data[:4]) or "utf-16", "replace").encode()
    return without_mark(decode_lines(data))


def decode_lines(data: bytes) -> str:
    """Some lines of source. Each is read on its own, so that it reads the same in a diff as in its file.

    Dropping NUL bytes keeps UTF-16 readable where git has already cut it into lines.
    """
    data = data.replace(b"\0", b"")
    if b"\r" in data:  # far quicker to look for than two bytes
        data = data.replace(b"\r\n", b"\n")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return "\n".join(map(_decode_line, data.split(b"\n")))


def _decode_line(line: bytes) -> str:
    """UTF-8, else Shift JIS where it looks like that, else Latin-1. Lines that differ stay different."""
    with contextlib.suppress(UnicodeError):
        return line.decode()
    # Read as Latin-1, the second byte of 表 is a backslash, which would escape the quote after it.
    with contextlib.suppress(UnicodeError):
        if _JAPANESE.search(line) and (text := line.decode("cp932")).encode("cp932") == line:
            return text
    return line.decode(errors="surrogateescape").translate(_ESCAPED_AS_LATIN_1)


def without_mark(line: str) -> str:
    """A first line from `decode_lines`, less its byte order mark."""
    return line.removeprefix("\ufeff").removeprefix("\xff\xfe").removeprefix("\xfe\xff")


def encodable(text: str) -> str:
    """Without lone surrogates, which JSON can escape and an undecodable file name leaves, and no output can carry."""
    return text if text.isascii() else text.encode(errors="replace").decode()
