"""Text from a stranger stays text in the whole comment, as GitHub's own Markdown parser reads it."""

import html
import re
import typing

import cmarkgfm
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from covbot.model.outcome import Context, Excerpt, ExcerptLine, Gate, IndirectChange, Range
from covbot.model.posting import Failure
from covbot.render import markdown
from covbot.render.comment import COMMENT, Links, OwnTemplate, Room, render_failure, render_markdown
from tests.render.samples import CART, GUIDED, SHOP_FILES

LINKS = Links("http://127.0.0.1/acme/depot")
FULL = GUIDED._replace(
    context=Context("name", 12, "main"),
    project=GUIDED.project._replace(changes=SHOP_FILES),
    indirect=(IndirectChange(CART, (6,), (9,), "commit"),),
    excerpts=(Excerpt(CART, Range(1, 1), "refund", (ExcerptLine(1, "pay()", True),)),),
)
PIECES = [
    *"|`\\*_[]()<>&#@~$!%^{}+-=/:.\"' a1\n\r\t\0\u00a0\u202e\udce9",
    *("<img src=x>", "<!--", "</details>", "</summary>", "</code>", "&amp;", "[a](b)", "[a]: b", "![a](b)", "**a**"),
    *("www.a.com", "a@b.co", "http://a.com", "@octo", "#1", "GH-1", ":+1:", "!1", "~bug", "%v1", "$1", "&1", "{+a+}"),
    *("/merge", "\n/merge\n", "\n\n", "    ", "- ", "1. ", "---", "\n```\n", "~~~", "```", "`" * 80, "`" * 255),
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
# What a forge acts on after it has rendered the Markdown, anywhere but in code.
REFERENCE = re.compile(r"[@#!~%$&]\w|\bGH-\d|:\+1:|\{\+|\bwww\.\w|://")
SEEDED = settings(max_examples=40, derandomize=True, deadline=None)


def page(text):
    return cmarkgfm.github_flavored_markdown_to_html(text, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)


def with_text(value, text):
    """The value with the text in every string field, whatever fields the model has."""
    if hasattr(value, "_fields"):
        hints = typing.get_type_hints(type(value))
        free = {str: text, str | None: text, tuple[str, ...]: (text, text)}
        return type(value)(*(free.get(hints[name]) or with_text(getattr(value, name), text) for name in value._fields))
    return tuple(with_text(item, text) for item in value) if isinstance(value, tuple) else value


def comment(text, room=COMMENT, gate="patch/{}", own=None):
    outcome = with_text(FULL, text)
    outcome = outcome._replace(
        context=outcome.context._replace(sections=FULL.context.sections),
        gates=(Gate(gate.format(text), "failed", False, 1.0, 2.0, text), *outcome.gates),
        uncalled=outcome.uncalled[:1],
        advice=(outcome.advice[0]._replace(text=f"{text}`{text}`{text}"), *outcome.advice),
    )
    return render_markdown(outcome, LINKS, room, own)


def structure(shown):
    """The tags, but for the code spans that keep words inert. A path with `..` in it gets no link."""
    return [tag for tag in re.findall(r"<(/?[\w!]+)", shown) if tag.strip("/") not in ("code", "a")]


def assert_inert(text):
    shown = page(text)
    assert not re.search(r"(?m)^/", text)
    assert shown.count("<code>") == shown.count("</code>")
    assert all(address.startswith(f"{LINKS.repository}/blob/") for address in re.findall(r'<a href="(.*?)"', shown))
    prose = html.unescape(re.sub(r"(?s)<code>.*?</code>|<[^>]*>", " ", shown))
    assert "`" not in prose and not REFERENCE.search(prose)
    return shown


@pytest.fixture(scope="module")
def harmless():
    return structure(page(comment("plain")))


@SEEDED
@given(text=HOSTILE, gate=st.sampled_from(["patch/{}", "uncalled", "{}"]))
@example(text="`" * 80 + " <img src=x> @octo", gate="uncalled")
@example(text="\n" + "`" * 255 + "\n<img src=x> @octo", gate="{}")
@example(text="/merge !1 ~bug %v1 $1 &1", gate="{}")
def test_every_field_of_the_comment(harmless, text, gate):
    assert structure(assert_inert(comment(f"{text}x", Room(10**7, COMMENT.rows), gate))) == harmless


@SEEDED
@given(text=HOSTILE, size=st.integers(200, 3000))
def test_at_and_past_the_size_limit(harmless, text, size):
    cut = comment(f"{text} <img src=x> @octo " * 3, Room(size, 1))
    shown = assert_inert(cut)
    assert len(cut.encode()) <= size and set(structure(shown)) <= {*harmless, "em", "/em"}
    assert shown.count("<details>") == shown.count("</details>")


def test_a_cut_at_any_byte_leaves_nothing_open():
    whole = comment("é`` @octo", Room(10**6, 1))
    for size in range(0, len(whole.encode()), 7):
        cut = markdown.shortened(whole, size)
        shown = assert_inert(f"{cut}\n\nThe end")
        assert len(cut.encode()) <= size and shown.endswith("<p>The end</p>\n")
        assert shown.count("<details>") == shown.count("</details>")


def test_the_limit_itself_with_texts_as_long_as_a_saved_result_allows():
    cut = comment(("`" * 90 + " @octo <img src=x> ") * 90)
    assert len(cut.encode()) <= COMMENT.size and "size limit" in cut and "<img" not in assert_inert(cut)
    whole = comment("@octo")
    exact = Room(len(whole.encode()), COMMENT.rows)
    assert comment("@octo", exact) == whole != comment("@octo", exact._replace(size=exact.size - 1))


@settings(SEEDED, max_examples=300)
@given(HOSTILE)
def test_text_at_the_start_of_a_line(text):
    shown = assert_inert(f"Before\n{markdown.text(text + ' x')}\n\n{markdown.text(text)} x\n\n{markdown.fenced(text)}")
    assert structure(shown) == ["p", "/p", "p", "/p", "pre", "/pre"]


@settings(SEEDED, max_examples=300)
@given(HOSTILE.filter(lambda text: text.isprintable() and "`" * 17 not in text))
def test_no_character_is_lost(text):
    def read(shown):
        return html.unescape(re.sub(r"<[^>]*>", "", shown))

    assert read(page(f"({markdown.code(text)})")) == f"({text})\n"
    assert f"\n({text})\n" in read(page(f"| a |\n| - |\n| ({markdown.cell(text)}) |"))
    assert read(page(markdown.text(f"see {text} here"))) == f"see {text} here\n"
    assert read(page(markdown.text(f"{text} here"))).strip() == f"{text} here".strip()


@pytest.mark.parametrize("text", ["/merge", "- [ ] a", "    a", "1. a", "===", "`" * 80 + " @octo"])
def test_a_failure_and_a_template_of_ones_own(text):
    assert structure(assert_inert(render_failure(Failure("code", text)))) == ["h3", "/h3", "p", "/p"]
    own = OwnTemplate("own.j2", "Before\n{{ advice[1].text }}\n")
    about_changed_settings = ["blockquote", "p", "/p", "/blockquote"]
    assert structure(assert_inert(comment(text, own=own))) == [*about_changed_settings, "p", "/p"]
