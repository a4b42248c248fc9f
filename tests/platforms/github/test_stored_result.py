"""A fork's run and the relay may use different releases. These files never change; a new format adds its own."""

import json
from pathlib import Path

import pytest

from covbot.model.tally import Rounding
from covbot.platforms.relay import open_result
from covbot.render.comment import COMMENT, Links, render_markdown
from covbot.render.json_document import plain

STORED = Path(__file__).parents[2] / "fixtures" / "stored"
RESULT = STORED / "result-1.json"


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, repr(value)


@pytest.mark.parametrize("file", [RESULT, STORED / "no-verdict-1.json"], ids=lambda file: file.name)
def test_opens_whole(file):
    posting, document = open_result(file.read_bytes()), json.loads(file.read_bytes())
    del document["format"]
    opened = plain(posting, posting.outcome.rounding if posting.outcome else Rounding())
    assert set(leaves(document)) - set(leaves(opened)) == set()


def test_gives_its_checks_and_comment():
    posting = open_result(RESULT.read_bytes())
    assert [(check.name, check.conclusion, len(check.annotations)) for check in posting.checks] == [
        ("covbot/linux/patch", "failure", 2),
        ("covbot/linux/project", "failure", 0),
        ("covbot/linux/patch/stock", "neutral", 0),
    ]
    comment = render_markdown(posting.outcome, Links(), COMMENT)
    assert all(part in comment for part in ("33.3%", "Coverage Diff", "3 days old", "lib/tool.py", "def restock"))


def test_keys_of_a_later_release_are_ignored():
    document = json.loads(RESULT.read_bytes())
    document["outcome"]["files"][0]["owner"] = document["signature"] = "new"
    assert open_result(json.dumps(document).encode()) == open_result(RESULT.read_bytes())
