"""Keeping text from outside as text in the Markdown of GitHub, Gitea and GitLab."""

import html
import re
from collections.abc import Callable, Sequence

from markupsafe import Markup

from covbot.render.safe_text import visible

# A word that matches goes into a code span, since a backslash does not stop a forge from linking a mention or a number.
_ACTIVE = re.compile(
    r"""
      [\\`*_\[\]<>&~$@#]              # Markdown, HTML, mathematics, mentions and issue numbers
    | :// | \bwww\b | \bGH-\d         # what is linked without any markup
    | :[\w+-]+:                       # an emoji
    | [!%^][\w"] | \{[-+]             # GitLab's merge requests, milestones, alerts and inline diffs
    """,
    re.IGNORECASE | re.VERBOSE,
)
# At the start of a line, the character after a match would make a list, a rule, a heading or a table. GitLab runs a
# line such as `/merge` as a command. A backslash is enough against these.
_BEFORE_MARKER = re.compile(r"^\s*(?:(?=[-+=:]+(?!\S)|/)|\d{1,9}(?=[.)](?!\S)))")
_WORD = re.compile(r"[^\s|]+")
# cmark-gfm ignores a code span's fence of over 80 backticks, and takes a block's fence of over 255 for one of 255.
_LONGEST_RUN = 16
_FENCE = re.compile(r"`{3,}(?=[^`]*$)")


def code(value: object) -> Markup:
    """A code span whose fence is longer than any run of backticks inside."""
    inner = _short_runs(visible(str(value))) or " "
    fence = "`" * (_longest_run(inner) + 1)
    padding = " " if inner.strip(" ") and (inner[0] in "` " or inner[-1] in "` ") else ""
    return Markup(f"{fence}{padding}{inner}{padding}{fence}")


def cell(value: object) -> Markup:
    """A code span inside a table, where even there a pipe would end the cell."""
    return Markup(str(code(value)).replace("|", "\\|"))


def text(value: object) -> Markup:
    """Prose on one line. A word that Markdown or a forge would act on goes into a code span."""
    prose = re.sub(r"^ +", " ", _prose(str(value), code))  # four spaces would start a code block
    return Markup(_BEFORE_MARKER.sub(r"\g<0>\\", prose).replace("|", "\\|"))


def advice(pieces: Sequence[str]) -> Markup:
    """Prose with code spans inside, from words and code in turns."""
    sentence = ""
    for index, piece in enumerate(pieces):
        if piece:
            written = str(code(piece) if index % 2 else text(piece))
            # Two code spans that touch would run their fences together.
            touches = sentence.endswith("`") and written.startswith("`")
            sentence += f" {written}" if touches else written
    return Markup(sentence)


def quoting(sentence: str) -> Markup:
    """Prose with code between backticks, where the code itself holds none."""
    return advice(sentence.split("`"))


def advice_in_html(pieces: Sequence[str]) -> Markup:
    """As `advice`, for a `<summary>`, where Markdown is not read but mentions are."""

    def tagged(inner: str) -> str:
        return f"<code>{html.escape(visible(inner))}</code>"

    return Markup("".join(tagged(piece) if index % 2 else _prose(piece, tagged) for index, piece in enumerate(pieces)))


def fenced(value: object, language: str = "") -> Markup:
    """A code block. A line that GitLab could take for a command is indented by a space."""
    lines = (_short_runs(visible(line.expandtabs(4))) for line in str(value).split("\n"))
    block = "\n".join(f" {line}" if line.startswith("/") else line for line in lines)
    fence = "`" * max(3, _longest_run(block) + 1)
    return Markup(f"{fence}{language}\n{block}\n{fence}")


def shortened(document: str, size: int) -> str:
    """At most `size` bytes from the start, ending outside every code span, code block and fold."""
    room = size
    while len((start := _closed(document.encode()[:room].decode(errors="ignore"))).encode()) > size:
        room = max(room - (len(start.encode()) - size), 0)
    return start


def _closed(start: str) -> str:
    """Drops any code span, tag or link on the last line, which may be incomplete, and closes what is still open."""
    *lines, unfinished = start.split("\n")
    lines.append(re.split(r"[`<\[]", unfinished)[0])
    fence, folds = "", 0
    for line in lines:
        if fence:
            fence = "" if line.startswith(fence) and not line.strip("` ") else fence
        elif opening := _FENCE.match(line):
            fence = opening[0]
        else:
            folds = max(folds + line.startswith("<details") - line.startswith("</details>"), 0)
    return "\n".join([*lines, *([fence] if fence else []), *["\n</details>"] * folds])


def _prose(sentence: str, span: Callable[[str], str]) -> str:
    def word(match: re.Match[str]) -> str:
        bare = match[0].rstrip(".,;" if "(" in match[0] else ".,;)")
        return str(span(bare)) + match[0][len(bare) :] if _ACTIVE.search(bare) else match[0]

    return _WORD.sub(word, visible(sentence))


def _short_runs(inner: str) -> str:
    """Breaks up a run of backticks that no fence could enclose, by spelling some of them as `\\x60`."""
    return inner.replace("`" * (_LONGEST_RUN + 1), "`" * _LONGEST_RUN + "\\x60")


def _longest_run(inner: str) -> int:
    return max(map(len, re.findall(r"`+", inner)), default=0)
