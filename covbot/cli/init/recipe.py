"""How to run a repository's tests with coverage."""

from typing import NamedTuple


class Recipe(NamedTuple):
    language: str
    commands: tuple[str, ...]
    reports: str
    advice: str = ""  # what the repository must add before the commands work
    version_file: str = ""
    folder: str = ""
