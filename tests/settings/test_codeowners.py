"""CODEOWNERS, as GitHub's documentation says that it is read."""

import random

import pytest
from pathspec import GitIgnoreSpec

from covbot.errors import SettingsError
from covbot.settings.codeowners import CodeOwners


def read(text):
    return CodeOwners(text if isinstance(text, bytes) else text.encode(), "CODEOWNERS")


@pytest.mark.parametrize(
    "pattern, owned, others",
    [
        ("*", ["a.py", "x/y/.a"], []),
        ("*.js", ["a.js", "x/a.js"], ["a.jsx", "a.JS"]),
        ("/*", ["a.py"], ["x/a.py"]),
        ("web/*", ["web/a.js"], ["web/lib/a.js", "x/web/a.js"]),
        ("web/", ["web/a.js", "x/web/lib/a.js"], ["web", "cobweb/a.js"]),
        ("/web", ["web", "web/lib/a.js"], ["x/web/a.js", "webs/a.js"]),
        ("src/web", ["src/web/a.js"], ["x/src/web/a.js"]),
        ("**/log", ["log/a", "x/y/log/z/a"], ["x/logs/a"]),
        ("src/**", ["src/a", "src/x/a"], ["src", "x/src/a"]),
        ("src/**/?.c", ["src/a.c", "src/x/y/b.c"], ["src/ab.c"]),
        (r"my\ app/", ["my app/a.js"], ["my/a.js"]),
        (r"/pages/\[id\].js", ["pages/[id].js"], ["pages/i.js"]),
        ("/c#/", ["c#/a.cs"], ["c/a.cs"]),
        ("/", [], ["a.py"]),
    ],
)
def test_what_a_pattern_owns(pattern, owned, others):
    owners = read(f"{pattern} @ada")
    assert [path for path in owned + others if owners.of(path)] == owned and not owners.notices


def test_last_rule_wins_also_without_an_owner():
    owners = read("/api/v1/ @lost\n* @Ada\t@shop/all  # not @bob\n/api/ @ada ops@example.com\n/api/old\n  # /api/ @bob")
    assert [owners.of(path) for path in ("a.py", "api/v1/a.py", "api/old/a.py")] == [
        ("@Ada", "@shop/all"),
        ("@Ada", "ops@example.com"),
        (),
    ]


@pytest.mark.parametrize("line", ["!a.py @bob", "[a].py @bob", r"\#a.py @bob", "a.py bob", "a.py @bob,@cy", "*** @bob"])
def test_line_that_github_cannot_read_is_skipped_and_named(line):
    owners = read(f"* @ada\n{line}\n")
    assert (owners.of("a.py"), owners.of("#a.py")) == (("@ada",), ("@ada",))
    assert owners.notices[0].message.endswith(": 2.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_as_windows_saves_it(encoding):
    assert read("/é/ @ada \r\n\r\n*.c @bob".encode(encoding)).of("é/a.py") == ("@ada",)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_ends(line_end):
    owners = read(line_end.join(["# Who to ask", "* @ada", "*.c @bob", "!a @cy", ""]))
    assert (owners.of("a.py"), owners.of("a.c")) == (("@ada",), ("@bob",))
    assert owners.notices[0].message.endswith(": 4.")


def test_no_pattern_or_size_takes_long():
    assert read("**/a/" * 40 + "*a" * 40 + "*b* @ada").of("a/" * 80 + "a" * 200) == ()
    with pytest.raises(SettingsError, match="3 MB"):
        read("#" * (3 << 20))


def test_it_agrees_with_gitignore_where_the_two_are_alike():
    chance = random.Random(1)
    for _ in range(500):
        parts = [*chance.choices(["a", "b", "*", "**", "?b"], k=chance.randrange(3)), chance.choice(["a", "b*"])]
        pattern = chance.choice(["", "/"]) + "/".join(parts) + chance.choice(["", "/"])
        path = "/".join(chance.choices(["a", "b", "bb"], k=chance.randrange(1, 5)))
        assert bool(read(f"{pattern} @ada").of(path)) == GitIgnoreSpec.from_lines([pattern]).match_file(path), pattern
