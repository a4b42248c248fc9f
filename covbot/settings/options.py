"""The options of `check` and `publish`. Settings keys and the Action's inputs are spelled the same."""

from typing import Literal, NamedTuple

from covbot.settings import values
from covbot.settings.values import Parser, each, one_of, text, whole


class Option(NamedTuple):
    name: str
    group: str
    metavar: str  # empty for a switch
    parse: Parser
    help: str
    repeats: bool = False

    @property
    def kind(self) -> Literal["value", "list", "switch"]:
        return "list" if self.repeats else "value" if self.metavar else "switch"


def _choice(name: str, group: str, choices: str, help: str) -> Option:
    return Option(name, group, choices, one_of(*choices.split("|")), help)


def _switch(name: str, group: str, help: str) -> Option:
    return Option(name, group, "", values.switch, help)


def _list(name: str, group: str, metavar: str, parse: Parser, help: str) -> Option:
    return Option(name, group, metavar, each(parse), help, repeats=True)


_GATES, _CHANGE, _REPORTS, _COUNTING, _OUTPUT = "gates", "the change", "reports", "counting", "output"

OPTIONS = (
    Option(
        "target",
        _GATES,
        "N|auto",
        values.target,
        "Patch target in percent. Default: auto, the base's project coverage.",
    ),
    Option("project-target", _GATES, "N|auto", values.target, "Turns the project gate on, with this target."),
    Option("tolerance", _GATES, "N", values.percent, "Percentage points by which a gate may fall short. Default: 0."),
    Option("min-patch-lines", _GATES, "N", whole(0), "A patch with fewer coverable lines skips the patch gate."),
    _switch("informational", _GATES, "Report a failed gate, but exit 0 and do not block."),
    _choice("unmeasured", _GATES, "warn|fail", "Whether a changed file that no report lists fails. Default: warn."),
    Option("file-target", _GATES, "N", values.percent, "Turns the files gate on: each changed file must reach N."),
    _choice("uncalled", _GATES, "warn|fail", "Whether a changed function that no test calls fails. Default: warn."),
    Option(
        "waiver-label", _GATES, "NAME", values.label, "The label that waives failed gates. Default: coverage-waived."
    ),
    Option("waive", _GATES, "REASON", values.text, "Report failed gates with this reason, and exit 0."),
    Option(
        "base",
        _CHANGE,
        "REF",
        text,
        "Compare from the merge base with REF. Default: the event's base, else the default branch.",
    ),
    Option("remote", _CHANGE, "NAME", text, "Where the base and snapshots come from. Default: upstream, else origin."),
    _switch("offline", _CHANGE, "Never contact the remote."),
    _switch("committed", _CHANGE, "Judge the commits alone, without uncommitted work."),
    Option("diff", _CHANGE, "FILE", text, "Use this unified diff (- is standard input) instead of asking git."),
    _list("base-report", _REPORTS, "FILE", text, "The base's report, instead of a stored snapshot."),
    _list("flag", _REPORTS, "NAME=REPORT", values.flagged_report, "A report that belongs to a named suite."),
    _switch(
        "carryforward", _REPORTS, "A flag with no report in this run takes the baseline's data, for project totals."
    ),
    _list("path-map", _REPORTS, "FROM=TO", values.path_map, "Rewrite a prefix of the paths in reports."),
    Option("expect-reports", _REPORTS, "N", whole(0), "With fewer reports, exit 2 and store nothing."),
    _choice("stale", _REPORTS, "fail|warn", "What a report made from other code does. Default: fail, with exit 2."),
    Option(
        "keep-snapshots",
        _REPORTS,
        "N",
        whole(0, 1000),
        "Snapshots kept of the default branch, and as many of the others. Default: 200.",
    ),
    _list("ignore", _COUNTING, "GLOB", values.pattern, "Leave paths out (gitignore syntax)."),
    _choice("partials", _COUNTING, "miss|hit", "How a line with a branch not taken counts. Default: miss."),
    _switch("count-tests", _COUNTING, "Keep measured test files in the patch."),
    _list(
        "tests", _COUNTING, "GLOB", values.pattern, "Paths that are test code, or with ! are not (gitignore syntax)."
    ),
    _choice(
        "inherited", _COUNTING, "count|excuse", "Whether an edit to a line that had no test counts. Default: count."
    ),
    _switch("literal", _COUNTING, "Count as Codecov and diff-cover do: the added lines that the report lists."),
    _choice("format", _OUTPUT, "text|markdown|json", "What standard output carries. Default: text."),
    Option("html", _OUTPUT, "FILE", text, "Also write a self-contained HTML report."),
    _choice("html-source", _OUTPUT, "all|changed|none", "Which files' source the HTML report holds. Default: all."),
    Option("cobertura", _OUTPUT, "FILE", text, "Also write the merged coverage as Cobertura XML."),
    _switch("explain", _OUTPUT, "Print the ruling on every changed line."),
    Option("badge", _OUTPUT, "FILE", text, "Also write an SVG badge of project coverage."),
    Option("template", _OUTPUT, "FILE", text, "A Jinja template for the comment."),
    _choice("comment", _OUTPUT, "always|changes|never", "When to start a comment. Default: always."),
    _choice(
        "annotations", _OUTPUT, "missed|all|none", "Which lines to annotate; all adds partial lines. Default: missed."
    ),
    Option(
        "max-annotations", _OUTPUT, "N", whole(0, 1000), "Annotate only this many of the largest ranges. Default: 50."
    ),
    _choice("gates-as", _OUTPUT, "checks|statuses", "Post gates as checks or as commit statuses. Default: checks."),
    Option("name", _OUTPUT, "NAME", values.name, "Keeps this run's comment, checks and snapshots apart from others."),
    Option("pr", _OUTPUT, "N", whole(1), "The pull request's number, where no event gives it."),
    Option("precision", _OUTPUT, "N", whole(0, 10), "Decimal places of percentages. Default: 2."),
    _choice("round", _OUTPUT, "down|up|nearest", "How percentages are rounded for display. Default: down."),
    Option("config", _OUTPUT, "FILE", text, "The settings file. Default: covbot.toml, else pyproject.toml."),
    _switch("dry-run", _OUTPUT, "Print the comment, checks and annotations instead of posting them."),
)
BY_NAME = {option.name: option for option in OPTIONS}
