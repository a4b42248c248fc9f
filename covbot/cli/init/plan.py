"""What `init` knows about a repository, and what it proposes."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from covbot.cli.init.document import Document, quoted, scalar, table_in
from covbot.errors import SettingsError
from covbot.model.settings import Settings
from covbot.render.engine import built_in_templates, environment

GITHUB = ".github/workflows"
_TEST_SETTINGS = (
    *("tox.ini", "tox.toml", "noxfile.py", "pytest.ini", "setup.cfg", "pyproject.toml"),
    *("package.json", "Makefile"),
)


class Setup(NamedTuple):
    """The step that installs a language."""

    tool: str  # its action is `setup-TOOL` in templates/actions.yml
    inputs: Mapping[str, str]


class Recipe(NamedTuple):
    language: str
    commands: tuple[str, ...]
    reports: str
    advice: str = ""  # what the repository must add before the commands work
    setup: Setup | None = None
    image: str = ""  # a container image that can run the commands, for GitLab
    # What to add to a test command that measures nothing yet, as the rest of a sentence that starts "To measure, ".
    how_to_measure: str = ""
    folder: str = ""


class Folder(NamedTuple):
    """The folder that holds a project's manifest."""

    prefix: str
    files: frozenset[str]  # of the whole repository
    read_file: Callable[[str], str]

    def has(self, *names: str) -> bool:
        return any(self.prefix + name in self.files for name in names)

    def read(self, *names: str) -> str:
        return "\n".join(self.read_file(self.prefix + name) for name in names if self.has(name))

    def matching(self, pattern: str) -> list[str]:
        inside = (path.removeprefix(self.prefix) for path in self.files if path.startswith(self.prefix))
        return sorted(filter(re.compile(pattern).fullmatch, inside))

    def table(self, name: str, *keys: str) -> Mapping[str, Any]:
        """A table of a TOML or JSON file. It is empty if the file cannot be parsed, which its own tool will report."""
        try:
            return table_in((json.loads if name.endswith(".json") else tomllib.loads)(self.read(name)), *keys)
        except (ValueError, RecursionError):
            return {}

    def version_file(self, tool: str, *names: str) -> str:
        """The first of these files here or at the root, else a `.tool-versions` that names the tool, else nothing."""
        for prefix in self.prefix, "":
            if found := next((prefix + name for name in names if prefix + name in self.files), ""):
                return found
            shared = f"{prefix}.tool-versions"
            if shared in self.files and re.search(rf"^{tool}\s", self.read_file(shared), re.MULTILINE):
                return shared
        return ""


class Facts(NamedTuple):
    paths: Collection[str]
    read: Callable[[str], str]  # the text of a file in the repository
    branch: str
    recipe: Recipe | None
    settings: Settings
    gated_flags: frozenset[str]  # those that a gate is limited to, and that the settings give no report
    action: str  # OWNER/REPO@REF
    target: str | None
    is_target_given: bool

    @property
    def inputs(self) -> dict[str, str]:
        """For the step that judges."""
        return {"target": self.target} if self.target else {}

    @property
    def test_settings(self) -> str:
        """The text of the files that the test commands read."""
        prefix = f"{self.recipe.folder}/" if self.recipe and self.recipe.folder else ""
        return "\n".join(self.read(prefix + name) for name in _TEST_SETTINGS)

    @property
    def only_flag(self) -> str:
        """If the gates name one flag, reports without a flag get it."""
        is_plain = all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in self.gated_flags)
        return min(self.gated_flags) if len(self.gated_flags) == 1 and is_plain else ""

    def about_flags(self, given: Collection[str]) -> list[str]:
        """Which gates would be left without reports. A flag that is an expression may be any of them."""
        lacking = sorted(self.gated_flags.difference(given))
        if not lacking or any("${{" in flag for flag in given):
            return []
        until = "is skipped" if any(given) else "is judged on all reports"
        return [
            f"Your settings have gates for the flags {', '.join(lacking)}, which no report has. "
            f"Give each with the input `flag`. Until then each of those gates {until}."
        ]

    def about_recipe(self, path: str) -> list[str]:
        if not self.recipe:
            steps = [f"Fill in the commands marked EDIT THIS STEP in {path}: they fail until they run your tests."]
        else:
            steps = [f"Check that the commands that run the tests suit this {self.recipe.language} project."]
            steps += filter(None, [self.recipe.advice])
        return steps + self.about_flags([self.only_flag])

    def about_measuring(self, jobs: Sequence[str]) -> list[str]:
        if not jobs:
            return []
        how = "make the tests write coverage.xml"
        if self.recipe:
            how = self.recipe.how_to_measure or f"run `{self.recipe.commands[-1]}`"
        advice = [self.recipe.advice] if self.recipe and self.recipe.advice else []
        return [f"No coverage seems to be measured yet by {', '.join(jobs)}. To measure, {how}.", *advice]


class Plan(NamedTuple):
    """Nothing is written or printed until all of it is known."""

    edited: Mapping[str, str] = {}  # the new text of the user's files, by path
    created: Mapping[str, str] = {}
    steps: Collection[str] = ()  # what is left to do
    remark: str = ""


def edited_texts(documents: Mapping[str, Document]) -> dict[str, str]:
    texts = {}
    for path, document in documents.items():
        try:
            texts[path] = document.edited()
        except ValueError:
            advice = "Add covbot's step by hand, or run covbot init --standalone."
            raise SettingsError(f"{path} has a layout that covbot cannot edit safely. {advice}") from None
    return {path: text for path, text in texts.items() if text != documents[path].text}


def render(template: str, **variables: object) -> str:
    engine = environment(autoescape=False)
    engine.filters["quoted"] = quoted
    engine.filters["scalar"] = scalar
    return engine.get_template(template).render(variables, actions=pinned_actions())


def pinned_actions() -> dict[str, str]:
    """What follows `uses:` for each action, by its repository's name."""
    text, _, _ = built_in_templates().get_source(environment(), "actions.yml")
    return {name: uses for uses, name in re.findall(r"- uses: ([\w-]+/([\w-]+)@.*\S)", text)}
