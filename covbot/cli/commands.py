"""The commands, with the options and the help of each."""

from typing import NamedTuple

from covbot.settings.options import GROUPS, OPTIONS


class Command(NamedTuple):
    runs: str  # a module of this package, and a function in it
    summary: str
    options: tuple[str, ...]
    takes_reports: bool
    examples: str
    first_options: tuple[str, ...] = ()  # those that the help explains, where there are too many to explain all
    formats: str = ""  # the choices of `--format`, where the command has only some


_ALL = tuple(option.name for option in OPTIONS)
_COUNTING = tuple(option.name for option in GROUPS["counting"])
_STORE = "remote", "name", "config"
_FOR_A_VERDICT = "target", "project-target", "base", "ignore", "inherited", "flag", "path-map", "mutate"

COMMANDS = {
    "check": Command(
        "check.run",
        "Judge your change locally. Posts and pushes nothing.",
        tuple(name for name in _ALL if name not in ("dry-run", "site-branch")),
        True,
        """covbot check                               find the report and the base
covbot check coverage.xml --target 80      want 80% of the changed lines covered
covbot check 'shards/*.xml' --base develop merge shards, compare with develop
covbot check --html report.html            also write a page to browse""",
        (*_FOR_A_VERDICT, "format", "explain", "html", "literal"),
    ),
    "publish": Command(
        "publish.run",
        "Judge, then post the comment, checks and annotations. On a push, store the snapshot.",
        _ALL,
        True,
        """covbot publish --target 80     in a CI job that has the forge's token
covbot publish --dry-run       print what would be posted""",
        (*_FOR_A_VERDICT, "informational", "comment", "name", "dry-run"),
    ),
    "pack": Command(
        "pack.run",
        "In each test job: put its reports into one file, for the job that judges them all.",
        ("flag", "shard", "out", "path-map", "mutate", "mutate-seconds", "mutants", "base", "config"),
        True,
        """covbot pack                       find the report, and write it to covbot-packs/
covbot pack --flag api            name the suite
covbot pack --shard 2/4           there is no verdict until all four have packed""",
    ),
    "relay": Command(
        "relay.run",
        "On workflow_run: post the result that a fork's read-only run saved.",
        ("template", "comment", "gates-as", "waiver-label", "config"),
        False,
        "covbot relay     covbot init --relay writes the workflow that runs it",
    ),
    "report": Command(
        "report.run",
        "Show a branch's coverage, its trend and what got worse, from the stored snapshots. Runs no test.",
        ("since", "by", *_COUNTING, "format", "html", "html-source", "badge", "precision", "round", *_STORE),
        False,
        """covbot report                          the default branch, by folder
covbot report --since 90d --by owner   what got worse this quarter, and whose it is
covbot report release --since v1.2     another branch, since a tag
covbot report --html report.html       also write a page to browse""",
        formats="text|markdown|json",
    ),
    "inspect": Command(
        "inspect.run",
        "Show what reports hold, and where each of their paths went.",
        ("path-map", "format", "config"),
        True,
        """covbot inspect coverage.xml                    why is my file missing?
covbot inspect lcov.info --path-map /app=src   try a path map""",
        formats="text|json",
    ),
    "baseline save": Command(
        "baseline.save",
        "Store HEAD's snapshot on the remote.",
        ("flag", "carryforward", "path-map", "expect-reports", "stale", "keep-snapshots", *_STORE),
        True,
        "covbot baseline save coverage.xml",
    ),
    "baseline list": Command(
        "baseline.show",
        "List the stored snapshots, with their trend.",
        ("format", "ignore", "partials", *_STORE),
        False,
        "covbot baseline list",
        formats="text|json",
    ),
    "baseline prune": Command(
        "baseline.prune",
        "Delete old snapshots.",
        ("keep-snapshots", *_STORE),
        False,
        """covbot baseline prune --keep-snapshots 50
covbot baseline prune --name old --keep-snapshots 0     delete all of one name""",
    ),
    "init": Command(
        "init.command.run",
        "Add covbot to this repository's CI. Writes a new workflow, or prints a patch for yours.",
        (),
        False,
        """covbot init
covbot init | git apply             apply the patch
covbot init --relay --target 90     also judge pull requests from forks""",
    ),
}
