"""Bytes as text. A byte order mark or a source file's own declaration names the encoding; otherwise it is UTF-8."""

import codecs
import contextlib
from collections.abc import Iterable, Sized
from io import BytesIO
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


def evident_encoding(head: bytes) -> str | None:
    """The encoding that a file's byte order mark names, if it has one."""
    return next((encoding for mark, encoding in _MARKS if head.startswith(mark)), None)


def decode(data: bytes) -> str:
    """The text of a file of settings, with `\\n` line ends."""
    return data.decode(evident_encoding(data) or "utf-8", "replace").replace("\r\n", "\n").replace("\r", "\n")


def source_encoding(data: bytes) -> str:
    """Source can also declare its encoding in its first two lines: https://peps.python.org/pep-0263/"""
    if marked := evident_encoding(data):
        return marked
    if not data.isascii():
        from tokenize import detect_encoding

        with contextlib.suppress(SyntaxError):  # it names no known encoding
            return detect_encoding(BytesIO(data).readline)[0]
    return "utf-8"


def decode_source(data: bytes, encoding: str | None = None) -> str:
    """Source with `\\n` line ends. Undecodable bytes become lone surrogates, so lines that differ stay different."""
    try:
        text = data.decode(encoding or source_encoding(data), "surrogateescape")
    except (UnicodeError, LookupError):  # it is not in the encoding that it names
        text = data.decode("utf-8", "surrogateescape")
    return text.replace("\r\n", "\n") if "\r" in text else text  # one character is far quicker to look for than two


def encode_source(text: str) -> bytes:
    """As UTF-8, with the bytes that could not be decoded as they were."""
    return text.encode(errors="surrogateescape")


def split_lines(text: str) -> list[str]:
    """Lines as git numbers them: only `\\n` ends one."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def line_starts(lines: Iterable[Sized]) -> list[int]:
    """Where each line starts once they are joined with `\\n`, and where a further one would."""
    return [0, *map(add, accumulate(map(len, lines)), count(1))]


def encodable(text: str) -> str:
    """Without lone surrogates, which undecodable source and file names leave, and no output can carry."""
    return text if text.isascii() else text.encode(errors="replace").decode()
