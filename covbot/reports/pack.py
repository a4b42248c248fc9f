"""A pack as bytes: one job's reports, with what only that job knows. docs/formats.md defines the format.

A pack may come from a stranger's run, so every value is held to its type and every size to a limit. The stored packs
in the tests must open in every later release: a field may be added at the end, with a default, and none may change.
"""

import contextlib
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from covbot.errors import ReportError
from covbot.model.coverage import Branches, FileCoverage, Fingerprint, Function, Span, from_letters, to_letters
from covbot.model.job import Job
from covbot.model.mutant import Trial
from covbot.model.naming import LONGEST_NAME, MOST_PACKS, PACK_START
from covbot.model.notice import Notice
from covbot.model.report import Placement, Report, TestsByLine

FORMAT = 1
LARGEST_PACK = 256 << 20  # unpacked; 100,000 lines take 0.2 to 5 MiB
_LONGEST_HEADER = 1 << 20

_Number = Annotated[int, Meta(ge=0)]
_Shard = Annotated[int, Meta(ge=1, le=MOST_PACKS)]


class Listed(Struct, frozen=True):
    """One of a pack's reports."""

    path: str
    format: Annotated[str, Meta(max_length=LONGEST_NAME)]
    flag: Annotated[str, Meta(max_length=LONGEST_NAME, pattern=r"\A[^\x00-\x1f\x7f]+\Z")] | None
    modified: _Number  # nanoseconds
    is_committed: bool = False  # it is just as the checkout brought it


class Header(Struct, frozen=True):
    """What can be known of a pack without unpacking it."""

    workflow: str
    job: str
    matrix: str
    attempt: _Number
    shard: tuple[_Shard, _Shard] | None
    folder: str  # in which the job ran, from the repository's root
    commit: Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{40}|[0-9a-f]{64})\Z")]
    reports: Annotated[tuple[Listed, ...], Meta(min_length=1)]
    size: _Number = 0  # of the body, unpacked
    is_called: bool = False
    is_parallel: bool = False  # the CI system made the shards, so all of them have this job's name
    lacking: tuple[str, ...] = ()  # the reports that the settings name and that this job did not have

    @property
    def step(self) -> tuple[object, ...]:
        """The same for each attempt of one step of one job."""
        flags = sorted({report.flag or "" for report in self.reports})
        return self.workflow, self.job, self.matrix, self.shard, self.folder, *flags

    @property
    def key(self) -> tuple[object, ...]:
        """A later attempt replaces the packs with its key. In a called workflow, those may be another caller's."""
        return (*self.step, self.attempt) if self.is_called else self.step


class Contents(Struct):
    """What one report measured. A file's entry stays unread until it is known to differ from those of other packs."""

    files: dict[str, Raw]
    tests: dict[str, Raw]  # for the files with gaps, the lines that each test ran
    unplaced: tuple[Placement, ...]
    notices: tuple[Notice, ...]


class Body(Struct):
    digests: dict[str, str]  # of each file that was measured, or that differed from the commit's
    reports: tuple[Contents, ...]
    trials: tuple[Trial, ...] = ()


class _Classes(Struct, array_like=True):
    letters: str
    branches: dict[_Number, Branches]


class _Entry(_Classes, array_like=True):
    statements: tuple[Span, ...]
    blocks: tuple[Span, ...]
    functions: tuple[Function, ...]
    fingerprint: Fingerprint


_read_classes = msgspec.json.Decoder(_Classes).decode
_read_entry = msgspec.json.Decoder(_Entry).decode


def header_for(
    job: Job, folder: str, commit: str, reports: Sequence[Report], committed: Collection[str] = ()
) -> Header:
    listed = tuple(
        Listed(report.path, report.format, report.flag, max(report.modified, 0), report.path in committed)
        for report in reports
    )
    names = job.workflow, job.name, job.matrix
    return Header(*names, job.attempt, job.shard, folder, commit, listed, is_called=job.is_called)


def encode(
    header: Header, reports: Sequence[Report], digests: Mapping[str, str], trials: Sequence[Trial] = ()
) -> bytes:
    try:
        body = msgspec.json.encode(Body(dict(digests), tuple(map(_contents, reports)), tuple(trials)))
    except UnicodeError as error:
        raise ReportError(f"A name in the reports is not UTF-8, so no pack can hold it ({error}). Rename it.") from None
    if len(body) > LARGEST_PACK:
        raise ReportError(f"The pack would be larger than the limit of {LARGEST_PACK >> 20} MiB. Pack fewer reports.")
    about = msgspec.json.encode(msgspec.structs.replace(header, size=len(body)))
    return b"%b%d %08x\n%b\n%b" % (PACK_START, FORMAT, zlib.crc32(about), about, zlib.compress(body, 1))


class Pack:
    """A pack's file. `name` is what messages call it."""

    def __init__(self, file: Path, name: str) -> None:
        self.file, self.name = file, name

    @cached_property
    def header(self) -> Header:
        name = self.name
        with refusing_damage(name), self.file.open("rb") as stream:
            version, _, checksum = stream.readline(_LONGEST_HEADER).removeprefix(PACK_START).partition(b" ")
            if int(version) > FORMAT:
                raise ReportError(f"{name} is a pack from a newer covbot. Use the same version in every job.")
            about = stream.readline(_LONGEST_HEADER).removesuffix(b"\n")
            header = msgspec.json.decode(about, type=Header)
            if int(checksum, 16) != zlib.crc32(about) or (header.shard and header.shard[0] > header.shard[1]):
                raise ValueError
            if max(header.size, self.file.stat().st_size) > LARGEST_PACK:
                raise ReportError(f"{name} is larger than the limit of {LARGEST_PACK >> 20} MiB for a pack. Split it.")
            return header

    def read_body(self) -> Body:
        """Like the functions below, it is to be called inside `refusing_damage`."""
        _, _, packed = self.file.read_bytes().split(b"\n", 2)
        unpacker = zlib.decompressobj()
        body = msgspec.json.decode(unpacker.decompress(packed, self.header.size + 1), type=Body)
        if not unpacker.eof or unpacker.unused_data or len(body.reports) != len(self.header.reports):
            raise ValueError
        return body


def read_file(entry: Raw, *, detailed: bool) -> FileCoverage:
    found = _read_entry(entry) if detailed else _read_classes(entry)
    lines = from_letters("." + found.letters)
    if not isinstance(found, _Entry):
        return FileCoverage(lines, branches=found.branches)
    return FileCoverage(
        lines,
        branches=found.branches,
        statements=found.statements,
        blocks=found.blocks,
        functions=found.functions,
        fingerprint=found.fingerprint,
    )


def read_tests(entry: Raw) -> dict[str, list[int]]:
    return msgspec.json.decode(entry, type=dict[str, list[int]])


@contextlib.contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, zlib.error, RecursionError):
        advice = "Run the job that made it again, and copy the pack as a binary file."
        raise ReportError(f"{name}: this pack is damaged or cut short. {advice}") from None
    except OSError as error:
        raise ReportError(f"{name}: cannot be read ({error.strerror}). Check the path and its permissions.") from None


def _contents(report: Report) -> Contents:
    files, tests = {}, {}
    for path, file in report.coverage.items():
        letters = to_letters(file.lines[1:])
        entry = _Entry(letters, dict(file.branches), file.statements, file.blocks, file.functions, file.fingerprint)
        files[path] = Raw(msgspec.json.encode(entry))
        if file.tally.missing and file.tally.hits and (by_test := _by_test(report.tests_by_line(path))):
            tests[path] = Raw(msgspec.json.encode(by_test))
    unplaced = tuple(placement for placement in report.placements if not placement.path)
    return Contents(files, tests, unplaced, report.notices)


def _by_test(by_line: TestsByLine) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for line, tests in by_line.items():
        for test in tests:
            found.setdefault(test, []).append(line)
    return found
