from xml.etree import ElementTree

import pytest

from covbot.model.tally import Rounding, Tally
from covbot.render.badge import render_badge


def badge(tally, rounding=None):
    return ElementTree.fromstring(render_badge(tally, rounding or Rounding()))


def colour(tally):
    return badge(tally).findall("{*}path")[1].get("fill")


def contrast_with_white(fill):
    """By WCAG 2's formula."""
    channels = [value / 255 for value in bytes.fromhex(fill[1:])]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


@pytest.mark.parametrize(
    ("tally", "rounding", "value"),
    [
        (Tally(19_999, 1), Rounding(), "99.99%"),
        (Tally(5), Rounding(), "100.00%"),
        (Tally(0, 5), Rounding(), "0.00%"),
        (Tally(2, 0, 1), Rounding(0, "nearest"), "67%"),
        (Tally(), Rounding(), "unknown"),
    ],
)
def test_the_value_is_shown_and_spoken(tally, rounding, value):
    svg = badge(tally, rounding)
    texts = svg.findall(".//{*}text")
    assert [text.text for text in texts] == ["coverage", value]
    assert svg.get("role") == "img"
    assert svg.get("aria-label") == svg.findtext("{*}title") == f"coverage: {value}"
    assert int(texts[1].get("x")) + int(texts[1].get("textLength")) < int(svg.get("width"))


def test_the_colour_changes_at_the_exact_figure():
    assert colour(Tally(90, 10)) == colour(Tally(1)) != colour(Tally(89_999, 10_001))


def test_every_colour_is_legible():
    fills = {colour(Tally(hits, 100 - hits)) for hits in range(50, 101, 10)} | {colour(Tally())}
    assert len(fills) == 6
    assert min(map(contrast_with_white, fills)) >= 4.5
