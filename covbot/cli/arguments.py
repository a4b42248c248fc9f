"""From the command line to a command and its checked options."""

import argparse
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NoReturn

from covbot import __version__
from covbot.cli.commands import COMMANDS, Command
from covbot.errors import SettingsError
from covbot.settings.options import BY_NAME, GROUPS
from covbot.settings.values import checked

_EXIT_CODES = "exit codes: 0 passed, 1 a gate failed, 2 no verdict"
_EXIT_CODES_WITHOUT_GATES = "exit codes: 0 done, 2 something went wrong"
_HELP_WIDTH = 100


class Answered(Exception):
    """The command line asked only for this text."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.", "usage")


def parse(arguments: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    """Options that were not given are left out, so that settings files can fill them in."""
    words = 2 if arguments[:1] == ["baseline"] else 1
    name, rest = " ".join(arguments[:words]), list(arguments[words:])
    if name in ("--version", "-V"):
        raise Answered(f"covbot {__version__}")
    if name.removeprefix("baseline ") in ("--help", "-h", "help"):
        raise Answered(_overview())
    if name not in COMMANDS:
        problem = f"There is no command {name!r}" if name and name != "baseline" else "Name a command"
        raise SettingsError(f"{problem}: {', '.join(COMMANDS)}. See covbot --help.", "usage")
    command = COMMANDS[name]
    # argparse cannot mix options with names that follow `--`.
    split = rest.index("--") if "--" in rest else len(rest)
    typed = {word.partition("=")[0] for word in rest[:split]}
    named = [key for key in command.options if {f"--{key}", f"--no-{key}"} & typed]
    if {"--help", "-h"} & typed:
        raise Answered(_help(name, named))
    parser = _parser(name, named)
    given = vars(parser.parse_intermixed_args(rest[:split]))
    reports = [*given.pop("reports", ()), *rest[split + 1 :]]
    if reports and not command.takes_reports:
        parser.error(f"unrecognized arguments: {' '.join(reports)}")
    options = given | {key: checked(BY_NAME[key].parse, given[key], f"--{key}") for key in given if key in named}
    formats = command.formats.split("|")
    if command.formats and options.get("format", "text") not in formats:
        parser.error(f"this command has no format {options['format']}. Choose one of {', '.join(formats)}")
    if reports:
        options["reports"] = reports
    return command, options


def _parser(name: str, options: Collection[str]) -> _Parser:
    """Knows only these of the command's options."""
    command = COMMANDS[name]
    operands = {"report": " [REF]"}.get(name, " [REPORT ...]" if command.takes_reports else "")
    parser = _Parser(
        prog=f"covbot {name}",
        usage=f"%(prog)s{operands} [OPTION ...]",
        description=command.summary,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH, max_help_position=30),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=False,
    )
    if command.takes_reports:
        text = "A report in any format, or a glob. Default: where the common tools write theirs."
        parser.add_argument("reports", nargs="*", metavar="REPORT", help=text)
    if name == "report":
        text = "A branch, tag or commit. Default: the default branch."
        parser.add_argument("ref", nargs="?", metavar="REF", help=text)
    for option in (BY_NAME[key] for key in options):
        how: dict[str, Any] = {"action": "append" if option.repeats else "store", "metavar": option.metavar}
        if option.name == "format" and command.formats:
            how["metavar"] = command.formats
        if option.kind == "switch":
            how = {"action": argparse.BooleanOptionalAction}
        text = option.help + (" Repeatable." if option.repeats else "")
        parser.add_argument(f"--{option.name}", dest=option.name, help=text, **how)
    if name == "init":
        parser.add_argument("--relay", action="store_true", help="Judge in a workflow that also serves forks.")
        parser.add_argument("--target", metavar="N", help="The patch target. Default: your settings', else 80.")
        parser.add_argument("--standalone", action="store_true", help="Write a workflow even if one runs the tests.")
        parser.add_argument("--action", metavar="OWNER/REPO@REF", help="Where covbot's Action is hosted.")
    return parser


def _help(name: str, asked_about: Sequence[str]) -> str:
    """Explains the options that were typed beside `--help`, or else those that most people need. Lists the rest."""
    command = COMMANDS[name]
    explained = asked_about or command.first_options or command.options
    parts = [_parser(name, explained).format_help().rstrip()]
    if not asked_about and (others := [key for key in command.options if key not in explained]):
        parts.append(f"more options, each explained by covbot {name} --OPTION --help:\n{_by_group(others)}")
    parts.append(_examples(command))
    parts.append(_EXIT_CODES if "target" in command.options else _EXIT_CODES_WITHOUT_GATES)
    return "\n\n".join(parts)


def _by_group(options: Sequence[str]) -> str:
    import textwrap

    groups = {title: [f"--{each.name}" for each in group if each.name in options] for title, group in GROUPS.items()}
    wrapper = textwrap.TextWrapper(_HELP_WIDTH, subsequent_indent=" " * 24, break_on_hyphens=False)
    return "\n".join(wrapper.fill(f"  {group:<22}{' '.join(names)}") for group, names in groups.items())


def _examples(command: Command) -> str:
    return "examples:\n  " + command.examples.replace("\n", "\n  ")


def _overview() -> str:
    commands = "".join(f"  {name:<16}{command.summary}\n" for name, command in COMMANDS.items())
    return (
        "usage: covbot COMMAND [OPTION ...]\n\nPatch coverage on pull requests, with no server and no account.\n\n"
        f"commands:\n{commands}\n{_examples(COMMANDS['check'])}\n\n"
        f"covbot COMMAND --help lists the options.\n{_EXIT_CODES}"
    )
