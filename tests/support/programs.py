"""Random programs, as trees that can be edited, moved and printed in different styles."""

import subprocess
from dataclasses import dataclass, field

from covbot.git.unified import parse_diff
from covbot.model.diff import FileDiff
from tests.support.project import clean_environment


@dataclass
class Call:
    """`target = callee(arguments)`; with a body, the condition of an `if`. Strings are the arguments in a list."""

    target: str
    callee: str
    arguments: list
    body: list = field(default_factory=list)


@dataclass
class Function:
    name: str
    body: list


@dataclass(frozen=True)
class Layout:
    quote: str = "'"
    indent: str = "    "
    width: int = 100
    semicolon: str = ";"


def random_functions(random, count, prefix="f"):
    """Few distinct statements, so that git and covbot meet many that are alike."""

    def statement(depth):
        arguments = [random.choice(["a", "b", "1", ["two words"]]) for _ in range(random.randint(1, 4))]
        body = block(depth + 1) if depth < 2 and random.random() < 0.25 else []
        return Call(random.choice("xy"), random.choice(["load", "save"]), arguments, body)

    def block(depth):
        return [statement(depth) for _ in range(random.randint(1, 6 - 2 * depth))]

    return [Function(f"{prefix}{number}", block(0)) for number in range(count)]


def statements(body):
    for call in body:
        yield call
        yield from statements(call.body)


def printed(functions, layout, script=False):
    """The lines in Python or JavaScript, and the range of lines of each statement by its id."""
    lines, places = [], {}

    def block(body, indent):
        for call in body:
            start = len(lines) + 1
            words = [f"{layout.quote}{a[0]}{layout.quote}" if isinstance(a, list) else a for a in call.arguments]
            if call.body:
                opening, closing = (f"if ({call.callee}(", ")) {") if script else (f"if {call.callee}(", "):")
            else:
                opening, closing = f"{call.target} = {call.callee}(", ")" + (layout.semicolon if script else "")
            flat = indent + opening + ", ".join(words) + closing
            spread = [indent + opening, *(f"{indent}{layout.indent}{word}," for word in words), indent + closing]
            lines.extend([flat] if len(flat) <= layout.width else spread)
            places[id(call)] = range(start, len(lines) + 1)
            block(call.body, indent + layout.indent)
            lines.extend([indent + "}"] if script and call.body else [])

    for function in functions:
        lines.append(f"function {function.name}(a, b) {{" if script else f"def {function.name}(a, b):")
        block(function.body, layout.indent)
        lines.extend(["}", ""] if script else [""])
    return lines, places


def git_diff(folder, path, old, new, context=0):
    """What git makes of two versions, given as lines."""
    for name, lines in ("old", old), ("new", new):
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    command = ["git", "diff", "--no-index", f"--unified={context}", "old", "new"]
    output = subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True).stdout
    return FileDiff(path, path, tuple(hunk for file in parse_diff(output, "git") for hunk in file.hunks))
