"""Rewrites action.yml's inputs and the table in docs/cli.md from covbot/settings/options.py.

Run `uv run python -m scripts.options` after you add or change an option. A test fails until you do.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from action.launch import NOT_GIVEN, variable
from covbot.settings.options import OPTIONS, Option

ROOT = Path(__file__).resolve().parent.parent
START, END = "scripts/options.py writes from here", "to here"


def inputs() -> Iterator[str]:
    for option in OPTIONS:
        yield f"{option.name}:"
        yield f"  description: {json.dumps(option.help + _takes(option))}"
        if option.name in NOT_GIVEN:
            yield f"  default: {json.dumps(NOT_GIVEN[option.name])}"


def _takes(option: Option) -> str:
    if option.kind == "list":
        return f" Takes one {option.metavar} a line."
    *others, last = ["true", "false"] if option.kind == "switch" else option.metavar.split("|")
    return f" Takes {', '.join('a number' if word == 'N' else word for word in others)} or {last}." if others else ""


def variables() -> Iterator[str]:
    for option in OPTIONS:
        yield f"{variable(option.name)}: ${{{{ inputs.{option.name} }}}}"


def table() -> Iterator[str]:
    yield from ("", "| Option | Meaning |", "| --- | --- |")
    for group, options in groupby(OPTIONS, lambda option: option.group):
        yield f"| **{group.capitalize()}** | |"
        for option in options:
            usage = f"--{option.name} {option.metavar}".strip().replace("|", "\\|")
            yield f"| `{usage}` | {option.help}{' Repeatable.' if option.repeats else ''} |"
    yield ""


def refill(text: str, *blocks: Iterator[str]) -> str:
    """Replaces what stands between each pair of marks with the next block, indented like the marks."""
    remaining = iter(blocks)

    def block(match: re.Match[str]) -> str:
        return match["start"] + "".join(f"{match['indent']}{line}\n" for line in next(remaining)) + match["end"]

    marks = rf"^(?P<start>(?P<indent> *)[^\n]*{START}[^\n]*\n).*?^(?P<end> *(?:#|<!--) {END})"
    filled, count = re.subn(marks, block, text, flags=re.MULTILINE | re.DOTALL)
    if count != len(blocks):
        raise ValueError(f"Expected {len(blocks)} blocks between '{START}' and '{END}', but found {count}.")
    return filled


def files() -> dict[Path, str]:
    """Each generated file, with the text that it should hold."""
    blocks = {ROOT / "action.yml": (inputs(), variables()), ROOT / "docs" / "cli.md": (table(),)}
    return {file: refill(file.read_text(encoding="utf-8"), *blocks[file]) for file in blocks}


if __name__ == "__main__":
    for file, text in files().items():
        file.write_text(text, encoding="utf-8", newline="\n")
