"""A report's content in pieces, however the file was saved."""

import codecs
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from covbot.reports import limits
from covbot.reports.refusal import Refusal, cut_short, over_limit
from covbot.text import evident_encoding

CHUNK_BYTES = 1 << 18

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]{1,40})["']""")
_LEGACY_ENCODINGS = ("iso8859", "cp", "koi8", "mac", "shift_jis", "euc", "gb", "big5")
# From the stand-ins that `surrogateescape` leaves for bytes that are not UTF-8.
_AS_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


T = TypeVar("T")


class Background(Protocol):
    def __call__(self, work: Callable[[], T], /) -> Callable[[], T]:
        """Starts the work, on another core if it can, and returns what waits for the result."""


def in_turn(work: Callable[[], T], /) -> Callable[[], T]:
    return work


class Excerpt(NamedTuple):
    """A part of a report that can be read again."""

    offset: int
    length: int
    checksum: int
    kept: bytes | None  # the text itself, compressed, where the file had to be unpacked or converted


class Content:
    """Each method reads from the start of the file. `name` is what messages call it."""

    def __init__(
        self, file: Path, chunk_bytes: int = CHUNK_BYTES, *, name: str = "", in_background: Background = in_turn
    ) -> None:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise Refusal("this is a directory", "Name the report inside it, or use a glob.")
        if not stat.S_ISREG(status.st_mode):
            raise Refusal("this is not a regular file", "Save the report to a file and name that.")
        if status.st_size > limits.REPORT_BYTES:
            raise _too_large()
        self.file = file.absolute()
        self.name = name or file.name
        self.in_background = in_background
        self._size = status.st_size
        self._chunk_bytes = chunk_bytes
        with file.open("rb") as stream:
            self._gzipped = stream.read(2) == b"\x1f\x8b"
        if self._gzipped:
            # Unpacking is far quicker than parsing, so the size is checked in a pass of its own.
            size = 0
            for chunk in self.raw():
                size += len(chunk)
                if size > limits.REPORT_BYTES:
                    raise _too_large()

    def raw(self) -> Iterator[bytes]:
        """The bytes, unpacked if gzipped."""
        return self._unpacked() if self._gzipped else self._stored()

    def utf8(self) -> Iterator[bytes]:
        """Valid UTF-8 without a byte order mark. No piece ends inside a character."""
        chunks = self.raw()
        head = b""
        while len(head) < 256 and (chunk := next(chunks, b"")):
            head += chunk
        encoding = evident_encoding(head) or _declared_encoding(head) or "utf-8"
        if encoding == "utf-8-sig":
            head, encoding = head.removeprefix(codecs.BOM_UTF8), "utf-8"
        native = encoding == "utf-8"
        decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if native else "replace")
        for chunk in chain([head], chunks):
            if native and chunk.isascii() and not decoder.getstate()[0]:
                yield chunk
            else:
                yield _encoded(decoder.decode(chunk))
        yield _encoded(decoder.decode(b"", final=True))

    def lines(self) -> Iterator[str]:
        """The lines, without their ends."""
        return chain.from_iterable(self._batches_of_lines())

    def part(self, start: int, stop: int | None) -> Iterator[bytes]:
        """The text from 0 or `middle`, for `excerpt`. It is UTF-8, but for stray bytes that `as_utf8` mends."""
        return self._stored(start, stop) if self._is_stored_as_text else self.utf8()

    def middle(self, ending: bytes, least_size: int) -> int | None:
        """Where to cut a report of that size or more in two: just after an `ending` near its middle."""
        if self._size < least_size or not self._is_stored_as_text:
            return None
        found = next(self._stored(self._size // 2), b"").find(ending)
        return self._size // 2 + found + len(ending) if found >= 0 else None

    def excerpt(self, offset: int, text: bytes) -> Excerpt:
        """Remembers the `text` that `part` gave at `offset`."""
        if self._is_stored_as_text:
            return Excerpt(offset, len(text), zlib.crc32(text), None)
        return Excerpt(offset, len(text), 0, zlib.compress(text, 1))

    def reread(self, excerpt: Excerpt) -> bytes:
        """The excerpt's text, as valid UTF-8."""
        if excerpt.kept is not None:
            return zlib.decompress(excerpt.kept)
        text = b""
        with suppress(OSError):
            text = b"".join(self._stored(excerpt.offset, excerpt.offset + excerpt.length))
        if (len(text), zlib.crc32(text)) != (excerpt.length, excerpt.checksum):
            raise Refusal("the report changed while covbot was reading it", "Run covbot after the tests have finished.")
        return as_utf8(text)

    @cached_property
    def _is_stored_as_text(self) -> bool:
        head = b"".join(self._stored(0, 256))
        return not self._gzipped and (evident_encoding(head) or _declared_encoding(head) or "utf-8") == "utf-8"

    def _batches_of_lines(self) -> Iterator[list[str]]:
        rest = ""
        count = 0
        for chunk in self.utf8():
            text = rest + chunk.decode()
            # The "\n" of a "\r\n" may be in the next piece.
            held = "\r" if text.endswith("\r") else ""
            batch = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n").split("\n")
            if len(batch[0]) > limits.TOKEN_BYTES:
                raise over_limit(f"a line is longer than {limits.TOKEN_BYTES // limits.MIB} MiB", count + 1)
            rest = batch.pop() + held
            count += len(batch)
            yield batch
        if rest:
            yield [rest.removesuffix("\r")]

    def _stored(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        left = (limits.REPORT_BYTES if stop is None else stop) - start
        with self.file.open("rb", buffering=0) as stream:
            stream.seek(start)
            while chunk := stream.read(min(self._chunk_bytes, left)):
                left -= len(chunk)
                yield chunk

    def _unpacked(self) -> Iterator[bytes]:
        import gzip

        try:
            with gzip.open(self.file) as stream:
                while chunk := stream.read(self._chunk_bytes):
                    yield chunk
        except EOFError:
            raise cut_short() from None
        except (gzip.BadGzipFile, zlib.error):
            raise Refusal("the gzip data is damaged", "Copy or compress the report again.") from None


def is_own_output(file: Path) -> bool:
    """Whether `--cobertura` wrote it. Found again by discovery or a glob, it would lend a run the last one's hits."""
    try:
        with file.open("rb") as stream:
            return b"<!-- Written by covbot -->" in stream.read(200)
    except OSError:
        return False


def _too_large() -> Refusal:
    return over_limit(f"the report is larger than {limits.REPORT_BYTES // limits.MIB:,} MiB")


def _declared_encoding(head: bytes) -> str | None:
    """An XML declaration's legacy encoding. .NET declares UTF-16 in files that it then saves as UTF-8."""
    declared = _DECLARED.match(head)
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else ""
    except LookupError:
        return None
    return name if name.startswith(_LEGACY_ENCODINGS) else None


def as_utf8(text: bytes) -> bytes:
    """Bytes that are not UTF-8 are taken for Windows-1252."""
    return text if text.isascii() else _encoded(text.decode(errors="surrogateescape"))


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.translate(_AS_WINDOWS_1252).encode()
