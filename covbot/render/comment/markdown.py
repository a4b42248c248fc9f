"""Keeping text from outside as text in GitHub's Markdown."""

import re

from markupsafe import Markup

from covbot.render.safe_text import visible

# Backslashes do not stop GitHub from linking a mention, an issue number or an address. A code span does.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&~$@#]|://|\bwww\.|:\w+:|\bGH-\d", re.I)
_WORD = re.compile(r"[^\s|]+")


def code(value: object) -> Markup:
    """A code span whose fence is longer than any run of backticks inside."""
    inner = visible(str(value)) or " "
    fence = "`" * (_longest_run(inner) + 1)
    padding = " " if inner.strip() and (inner[0] in "` " or inner[-1] in "` ") else ""
    return Markup(f"{fence}{padding}{inner}{padding}{fence}")


def cell(value: object) -> Markup:
    """A code span inside a table, where even there a pipe would end the cell."""
    return Markup(str(code(value)).replace("|", "\\|"))


def text(value: object) -> Markup:
    """Prose on one line. A word that Markdown or GitHub would act on goes into a code span."""

    def word(match: re.Match[str]) -> str:
        bare = match[0].rstrip(".,;")
        return str(code(bare)) + match[0][len(bare) :] if _ACTIVE.search(bare) else match[0]

    return Markup(_WORD.sub(word, visible(str(value))).replace("|", "\\|"))


def fenced(value: object, language: str = "") -> Markup:
    lines = "\n".join(visible(line.expandtabs(4)) for line in str(value).split("\n"))
    fence = "`" * max(3, _longest_run(lines) + 1)
    return Markup(f"{fence}{language}\n{lines}\n{fence}")


def _longest_run(inner: str) -> int:
    return max(map(len, re.findall(r"`+", inner)), default=0)
