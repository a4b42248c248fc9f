"""The manual's links lead somewhere, and it names every code, JSON key and template variable."""

import ast
import re
from pathlib import Path
from typing import get_args

from covbot.model import outcome
from covbot.model.notice import WarningCode
from covbot.render.comment import Links, _variables
from covbot.render.json_document import outcome_document

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links(page):
    """Each local target, with its anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def quoted(name):
    return set(re.findall(r"`([\w-]+)[`(]", prose(ROOT / "docs" / name)))


def codes_under(heading):
    section = prose(ROOT / "docs/troubleshooting.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    return {code for cell in re.findall(r"(?m)^\|([^|]*)", section) for code in re.findall(r"`(.*?)`", cell)}


def error_codes():
    """The defaults in errors.py, and each second argument of one of its classes."""
    source = (ROOT / "covbot/errors.py").read_text(encoding="utf-8")
    classes, codes = re.findall(r"class (\w+)", source), set(re.findall(r'code = "(.*)"', source))
    for file in (ROOT / "covbot").rglob("*.py"):
        text = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)) if any(name in text for name in classes) else ():
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in classes:
                codes.update(code.value for code in node.args[1:2] if isinstance(code, ast.Constant))
    return codes


def test_every_link_leads_to_a_file_and_its_heading():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set((ROOT / "docs").glob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_troubleshooting_has_every_warning():
    assert codes_under("Warnings") == set(get_args(WarningCode))


def test_troubleshooting_has_every_error():
    # The base class's code is never raised, and a damaged snapshot is caught and becomes a warning.
    assert codes_under("Errors") == error_codes() - {"error", "bad-snapshot"}


def test_every_json_key_and_reason_is_described():
    records = [value for value in vars(outcome).values() if getattr(value, "__module__", "") == outcome.__name__]
    keys = {key for record in records for key in getattr(record, "_fields", ())}
    assert "uncounted" in keys
    assert keys.union(get_args(outcome.Reason), get_args(outcome.FileState)) - quoted("json.md") == set()


def test_every_template_variable_is_described():
    empty = outcome.Outcome()
    assert _variables(empty, Links()).keys() - outcome_document(empty).keys() - quoted("templates.md") == set()
