"""From another engine's report to mutants of the repository's files. One made from other code proves nothing."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import msgspec

from covbot.errors import ReportError
from covbot.model.mutant import Mutant, Trial, quoted, replaced
from covbot.model.notice import Notice, some
from covbot.reports.content import Content
from covbot.reports.mutants.formats import Entry, MutationReport, parse
from covbot.reports.paths.index import FileIndex, normalise, tails
from covbot.reports.refusal import Refusal

_LONGEST_DESCRIPTION = 120
_SHORTEST_QUOTE = 5  # `>` or `false` says little without its line


def read_mutants(
    file: Path,
    name: str,
    folder: str,
    files: FileIndex,
    lines_of: Callable[[str], Sequence[str]],
    wanted: Collection[str],
) -> Trial:
    """The mutants of the `wanted` files. `folder` is the report's own, in the repository."""
    report = _read(file, name)
    mutants: list[Mutant] = []
    stale, ambiguous, is_ours = [], [], not report.entries
    for written, entries in report.entries.items():
        paths = _candidates(normalise(written), folder, files)
        is_ours = is_ours or bool(paths)
        concerned = [path for path in paths if path in wanted]
        if not concerned:
            continue
        source = report.sources.get(written)
        fitting = [path for path in paths if _fits(entries, source, path, lines_of(path))]
        if not fitting:
            stale.append(concerned[0])
        elif len(fitting) > 1:
            ambiguous.append(written)
        elif fitting[0] in wanted:
            lines = lines_of(fitting[0])
            mutants += (_mutant(entry, fitting[0], lines) for entry in entries if 0 < entry.start.line <= len(lines))
    if not is_ours:
        cause = f"none of its files is in this repository ({some(list(report.entries))})"
        raise ReportError(f"{name}: {cause}. Give --mutants the report of this project.")

    faults = []
    for path in stale:
        cause = f"{name} was made from another version of {path}, so its mutants prove nothing"
        faults.append(Notice("stale-report", f"{cause}. Run the engine again.", path))
    if ambiguous:
        cause = f"{name}: {some(ambiguous)} fits several files, so its mutants were left out"
        faults.append(Notice("ambiguous-path", f"{cause}. Keep the report in the folder of its project."))
    if report.tests_failed:
        cause = f"{name}: the tests failed without any mutant, so they prove nothing"
        faults.append(Notice("failing-tests", f"{cause}. Make them pass, and run the engine again."))
    return Trial(tuple(mutants), tuple(faults))


def _read(file: Path, name: str) -> MutationReport:
    cure = "Give --mutants the JSON of a Stryker, PIT's mutations.xml, or outcomes.json of cargo-mutants"
    if file.is_dir():
        raise ReportError(f"{name} is a folder. {cure}.")
    try:
        return parse(b"".join(Content(file).utf8()))
    except FileNotFoundError:
        raise ReportError(f"{name} does not exist. Run the mutation engine first, or check --mutants.") from None
    except Refusal as refusal:
        raise ReportError(refusal.message(name)) from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ReportError(f"{name} is not a whole mutation report ({str(error)[:200]}). {cure}.") from None


def _candidates(written: str, folder: str, index: FileIndex) -> list[str]:
    """The files that end in the path, or that an absolute path ends in. Of several, those nearest to the report."""
    if written.startswith(("/", "../")):
        found = next(([tail] for tail in tails(written.lstrip("/")) if tail in index.files), [])
    else:
        found = index.ending_in(written)

    def shared_folders(path: str) -> int:
        pairs = zip(path.split("/"), [*folder.split("/"), None], strict=False)
        return next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)

    nearest = max(map(shared_folders, found), default=0)
    found = [path for path in found if shared_folders(path) == nearest]
    from_root_of_project = [path for path in found if f"{folder}/".startswith(path.removesuffix(written))]
    return from_root_of_project or found


def _fits(entries: Sequence[Entry], source: str | None, path: str, lines: Sequence[str]) -> bool:
    if source is not None:
        return _as_ascii(source.split("\n")) == _as_ascii(lines)
    # Kotlin numbers the lines of a function that it inlines past the end of the file.
    inlined = len(lines) if path.endswith(".kt") else float("inf")
    return all(_is_in_place(entry, lines) for entry in entries if 0 < entry.start.line <= inlined)


def _as_ascii(lines: Sequence[str]) -> bytes:
    """The engine may have read the file in another encoding, or with other line ends."""
    return "\n".join(line.rstrip("\r") for line in lines).encode("ascii", "ignore").rstrip()


def _is_in_place(entry: Entry, lines: Sequence[str]) -> bool:
    if (entry.end or entry.start).line > len(lines):
        return False
    code = _original(entry, lines)
    if not code.strip() or code.startswith("//") or (entry.end and code != code.strip()):
        return False
    if entry.landmark:
        word, where = entry.landmark
        if not any(word in line for line in lines[max(where.start, 1) - 1 : where.stop - 1]):
            return False
    return entry.original in (None, code)


def _original(entry: Entry, lines: Sequence[str]) -> str:
    """The whole line, where the engine gives no columns."""
    if not entry.end or entry.end < entry.start:
        return lines[entry.start.line - 1].strip()
    span = list(lines[entry.start.line - 1 : entry.end.line])
    span[-1] = span[-1][: entry.end.column - 1]
    span[0] = span[0][entry.start.column - 1 :]
    return "\n".join(span)


def _mutant(entry: Entry, path: str, lines: Sequence[str]) -> Mutant:
    original = _original(entry, lines)
    if entry.replacement is None:
        description = " ".join(entry.description.replace("`", "'").split())[:_LONGEST_DESCRIPTION]
        change = f"if {quoted(original)} changes ({description[:1].lower()}{description[1:]})"
    else:
        line = lines[entry.start.line - 1].strip()
        needs_line = len(original) <= _SHORTEST_QUOTE < len(line)
        change = replaced(original, entry.replacement, within=line if needs_line else "")
    return Mutant(
        path=path,
        line=entry.start.line,
        end_line=max(entry.start, entry.end or entry.start).line,
        key=f"{entry.start.column} {entry.end and entry.end.column} {entry.key} {change}",
        status=entry.status,
        change=change,
        tests=entry.tests,
        of_string=bool(entry.end) and original.lstrip("$@").startswith(('"', "'", "`")),
    )
