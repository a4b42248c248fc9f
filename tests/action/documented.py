"""The whole workflows that the README and the docs show."""

import re
import textwrap

from tests.action.supplies import ROOT

_YAML_BLOCK = re.compile(r"^( *)```ya?ml\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def documented_workflows():
    """By a name that says where each stands."""
    found = {}
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text(encoding="utf-8")
        for block in _YAML_BLOCK.finditer(text):
            workflow = textwrap.dedent(block[2])
            if re.search(r"^jobs:", workflow, re.MULTILINE) and re.search(r"^on:", workflow, re.MULTILINE):
                line = text.count("\n", 0, block.start()) + 1
                found[f"{page.name}-line-{line}"] = workflow
    return found
