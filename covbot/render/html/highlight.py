"""Source lines as HTML with syntax colours."""

import posixpath
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from covbot.render.safe_text import source_line

LONGEST_LINE = 400
# Some lexers take quadratic time on one long line. The rest of such a line is never shown in any case.
_LONGEST_LEXED = 2_000

# The first that holds a token gives its class in the style sheet.
_CLASSES = (
    (Comment.Preproc, "k"),
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword.Constant, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Builtin, "n"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Name.Exception, "f"),
    (Name.Tag, "f"),
)
# Extensions that several of Pygments' lexers claim.
_PREFERRED = {
    ".h": "cpp",
    ".hh": "cpp",
    ".m": "objective-c",
    ".pl": "perl",
    ".r": "r",
    ".sql": "sql",
    ".html": "html",
    ".fs": "fsharp",
}


def plain(line: str) -> Markup:
    return _markup([("", source_line(line, LONGEST_LINE))])


def coloured(path: str, lines: Sequence[str]) -> list[Markup]:
    """The lines must start at the top of the file, since a string or comment may span many."""
    lexer = _lexer(posixpath.splitext(path)[1].lower())
    if lexer is None:
        return [plain(line) for line in lines]
    texts = [source_line(line, _LONGEST_LEXED) for line in lines]
    rows: list[list[tuple[str, str]]] = [[]]
    for token, value in lexer.get_tokens("\n".join(texts) + "\n"):
        first, *others = value.split("\n")
        rows[-1].append((_class(token), first))
        rows += [[(_class(token), other)] for other in others]
    # A lexer that drops or rewrites text costs the colours, never the code.
    if ["".join(text for _, text in row) for row in rows[: len(texts)]] != texts:
        return [plain(line) for line in lines]
    return [_markup(row) for row in rows[: len(texts)]]


def _markup(pieces: Sequence[tuple[str, str]]) -> Markup:
    parts, room = [], LONGEST_LINE
    for kind, group in groupby(pieces, key=lambda piece: piece[0]):
        text = "".join(text for _, text in group)
        shown = escape(text[:room])
        parts.append(f'<span class="{kind}">{shown}</span>' if kind and shown else str(shown))
        room -= len(text)
        if room < 0:
            parts.append('<span class="c"> … (line cut short)</span>')
            break
    return Markup("".join(parts))


@cache
def _class(token: _TokenType) -> str:
    return next((name for family, name in _CLASSES if token[: len(family)] == family), "")


@cache
def _lexer(extension: str) -> Lexer | None:
    """Pygments' own lookup by file name imports every installed plugin, which may be the project under test."""
    claims = (names[0] for _, names, globs, _ in get_all_lexers(plugins=False) if names and f"*{extension}" in globs)
    name = _PREFERRED.get(extension) or next(claims, None)
    return find_lexer_class_by_name(name)(stripnl=False) if name else None
