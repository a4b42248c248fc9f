"""The result of a run: all that renderers and publishers may know. Its fields are the JSON document's keys."""

from typing import Literal, NamedTuple

from covbot.model.notice import Notice
from covbot.model.settings import SECTIONS
from covbot.model.tally import Rounding, Tally, Totals

FileState = Literal["measured", "unmeasured", "test", "ignored", "not-source"]
Mark = Literal["hit", "missed", "partial", "moved", "reformatted", "lost"]
# Why an added line is not in the patch.
Reason = Literal[
    "moved",
    "reformatted",
    "retyped",
    "renamed",
    "inherited",
    "test",
    "generated",
    "excluded",
    "unreachable",
    "ignored",
    "not-code",
]
Status = Literal["passed", "failed", "skipped"]


class Commits(NamedTuple):
    base: str | None = None
    head: str | None = None
    baseline: str | None = None


class Context(NamedTuple):
    """What the run was about."""

    name: str | None = None
    pr: int | None = None
    base_branch: str | None = None
    has_patch: bool = True  # a push has none
    baseline_behind: int = 0  # commits between the baseline and the base
    sections: tuple[str, ...] = SECTIONS
    uncommitted: bool = False  # the patch holds work that the head commit lacks
    changed_settings: tuple[str, ...] = ()  # the keys that the change edits in the settings that judge it
    loss_in_doubt: bool = False  # tests that did not run may be why coverage reads lower


class ReportUsed(NamedTuple):
    path: str
    format: str
    flag: str | None = None


class Range(NamedTuple):
    start: int
    end: int


class Uncounted(NamedTuple):
    reason: Reason
    lines: tuple[int, ...]


class ChangedFile(NamedTuple):
    path: str
    old_path: str | None
    state: FileState
    reason: str | None = None  # why the file is not measured
    patch: Tally = Tally()
    # A statement on several lines is listed once, by its first.
    missed_lines: tuple[int, ...] = ()
    partial_lines: tuple[int, ...] = ()
    moved_lines: tuple[int, ...] = ()
    reformatted_lines: tuple[int, ...] = ()
    missed_ranges: tuple[Range, ...] = ()
    inherited_lines: tuple[int, ...] = ()  # those missed and partial lines that had no better test before the change
    unlisted_lines: tuple[int, ...] = ()  # changed code of a measured file that no report has a row for
    uncounted: tuple[Uncounted, ...] = ()
    generated: bool = False  # why the state is `ignored`, if no setting is


class FileTotals(NamedTuple):
    """A file's coverage on both sides; none on a side whose reports lack it."""

    path: str
    head: Tally | None
    base: Tally | None


class Project(NamedTuple):
    head: Totals = Totals()
    base: Totals | None = None
    changes: tuple[FileTotals, ...] = ()  # the files whose tally differs, worst first


class IndirectChange(NamedTuple):
    path: str
    lost_lines: tuple[int, ...]
    gained_lines: tuple[int, ...]
    commit: str | None = None  # where the lines are, if the head lacks them


class FlakyLines(NamedTuple):
    """Lines outside the patch whose coverage keeps flipping on the base branch."""

    path: str
    lines: tuple[int, ...]


class Uncalled(NamedTuple):
    """A new or changed function that no test calls."""

    path: str
    function: str
    line: int


class Advice(NamedTuple):
    """What it takes to cover one gap."""

    path: str
    line: int
    text: str  # "`amount < 0` was never true"
    tests: tuple[str, ...] = ()  # those that came closest, the closest first
    code: str = ""  # what `text` quotes from the source, between backticks
    repeats: tuple[int, ...] = ()  # later lines that are uncovered for the same cause


class Unchecked(NamedTuple):
    """A changed statement that ran, and that can be broken without a test failing."""

    path: str
    line: int
    text: str  # "No test fails without `seen.clear()`"; the code itself holds no backtick
    tests: tuple[str, ...] = ()  # some of those that ran it, the closest first

    @property
    def sentence(self) -> str:
        return f"{self.text}. Extend {self.tests[0]}" if self.tests else self.text


class Mutants(NamedTuple):
    """Those in the changed statements that ran."""

    tried: int = 0
    survived: int = 0
    untried: int = 0


class Flag(NamedTuple):
    name: str
    head: Totals
    patch: Tally
    base: Totals | None = None
    carried: bool = False
    carried_from: str | None = None  # the commit on which the suite last ran
    carried_days: int | None = None


class Component(NamedTuple):
    name: str
    head: Totals
    patch: Tally
    base: Totals | None = None


class Gate(NamedTuple):
    name: str
    status: Status
    informational: bool
    actual: float | None
    target: float | None
    description: str
    waived: str | None = None  # what made this failed gate informational: "label coverage-waived", or a reason

    @property
    def blocks(self) -> bool:
        return self.status == "failed" and not self.informational


class Annotation(NamedTuple):
    path: str
    start_line: int
    end_line: int
    kind: Literal["missed", "partial", "unchecked"]
    message: str
    title: str
    advice: str = ""
    # Of a partial line, where the report counts them.
    branches_taken: int = 0
    branches: int = 0


class ExcerptLine(NamedTuple):
    number: int
    text: str
    missed: bool


class Excerpt(NamedTuple):
    """One of the largest missed ranges, with a little context."""

    path: str
    range: Range
    function: str | None
    lines: tuple[ExcerptLine, ...]


class Outcome(NamedTuple):
    commits: Commits = Commits()
    context: Context = Context()
    reports: tuple[ReportUsed, ...] = ()
    patch: Tally = Tally()
    project: Project = Project()
    files: tuple[ChangedFile, ...] = ()  # by path
    unmeasured: tuple[str, ...] = ()  # the files to name as having no data
    indirect: tuple[IndirectChange, ...] = ()
    flags: tuple[Flag, ...] = ()
    components: tuple[Component, ...] = ()
    gates: tuple[Gate, ...] = ()
    annotations: tuple[Annotation, ...] = ()
    annotations_omitted: int = 0
    excerpts: tuple[Excerpt, ...] = ()
    warnings: tuple[Notice, ...] = ()
    rounding: Rounding = Rounding()
    uncalled: tuple[Uncalled, ...] = ()
    advice: tuple[Advice, ...] = ()  # by path and line
    flaky: tuple[FlakyLines, ...] = ()
    removed_tests: tuple[str, ...] = ()  # the test files that the change deletes or shortens
    unreported: tuple[str, ...] = ()  # those of `unmeasured` that the baseline measured, which fail the patch gate
    unchecked: tuple[Unchecked, ...] = ()  # by path and line
    mutants: Mutants | None = None  # none where none were asked for
    deleted: tuple[str, ...] = ()  # the files that the change deletes, which `files` lacks

    @property
    def verdict(self) -> Literal["passed", "failed"]:
        return "failed" if any(gate.status == "failed" for gate in self.gates) else "passed"

    @property
    def exit_code(self) -> int:
        return int(any(gate.blocks for gate in self.gates))

    @property
    def unmeasured_files(self) -> list[ChangedFile]:
        named = set(self.unmeasured)
        return [file for file in self.files if file.path in named]

    @property
    def worst_files(self) -> list[ChangedFile]:
        """The files with lines that need tests, most first."""
        return sorted((file for file in self.files if file.patch.missing), key=lambda file: -file.patch.missing)
