"""One key of the file, read as the type that it should have, and the record of what became of each."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import TypeVar

from covbot.errors import SettingsError
from covbot.model.notice import Notice, WarningCode
from covbot.settings import values
from covbot.yaml_tree import Node

T = TypeVar("T")

SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
LONGEST_NAME = 100
_MAX_NOTICES = 100
_MAX_TEXT = 1000
_MAX_READS = 300_000

# Why a key that Codecov accepts does nothing in covbot.
HOSTED = "belongs to the hosted service."
UPLOADS = "counts uploads, which are not reports; run covbot once, after all suites, and set expect-reports."
WAITING = "covbot runs where its step stands; order the jobs with `needs`."
NO_FLAG_DATA = "a gate whose flags have no data is skipped, and says why."
UNUSED = "has no counterpart."


class Ledger:
    """Dictionaries serve as ordered sets: an inherited key is read once for each heir."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.notices: dict[Notice, None] = {}
        self.carried: dict[str, None] = {}
        self.dropped: dict[str, None] = {}
        self.status_flags: dict[str, None] = {}
        self.reads = 0

    def count_reads(self, reads: int) -> None:
        """`default_rules` multiply as aliases do."""
        self.reads += reads
        if self.reads > _MAX_READS:
            raise SettingsError(f"{self.path} makes too many rules once its default_rules are applied. Shorten it.")


class Entry:
    """A key that is absent reads like one with no value."""

    def __init__(self, ledger: Ledger, key: str, node: Node) -> None:
        self.ledger = ledger
        self.key = key  # in full: `coverage.status.patch`
        self.node = node

    @property
    def given(self) -> bool:
        return self.node.value is not None

    @property
    def has_keys(self) -> bool:
        return isinstance(self.node.value, dict)

    @property
    def is_off(self) -> bool:
        """For a section that may also be a plain `true` or `false`."""
        if self.has_keys or not self.given:
            return False
        return not self.choice(SWITCHES, True, "true, false, or keys indented under it")

    def __getitem__(self, name: str) -> "Entry":
        self.ledger.count_reads(1)
        value, absent = self.node.value, Node(None, self.node.line)
        key = f"{self.key}.{shown(name)}" if self.key else shown(name)
        return Entry(self.ledger, key, value.get(name, absent) if isinstance(value, dict) else absent)

    def otherwise(self, fallback: "Entry") -> "Entry":
        return self if self.given else fallback

    def members(self) -> dict[str, "Entry"]:
        if not self.given:
            return {}
        if not isinstance(self.node.value, dict):
            raise self.unusable("keys and their values, such as `key: value`")
        return {name: self[name] for name in self.node.value}

    def section(self, known: Collection[str], inert: Mapping[str, str] | None = None) -> "Entry":
        """Names the unknown keys, and records why each inert one does nothing."""
        inert = inert or {}
        for name, member in self.members().items():
            if name in inert:
                member.drop(inert[name])
            elif name not in known:
                member.unknown(name, [*known, *inert])
        return self

    def items(self) -> list["Entry"]:
        """A lone value stands for a list of one."""
        if not isinstance(self.node.value, list):
            return [self] if self.given else []
        self.ledger.count_reads(len(self.node.value))
        items = (Entry(self.ledger, f"{self.key}[{index}]", node) for index, node in enumerate(self.node.value))
        return [item for item in items if item.given]

    def text(self, wanted: str = "text") -> str:
        value = self.node.value
        if not isinstance(value, str) or len(value) > _MAX_TEXT:
            raise self.unusable(wanted)
        return value.strip()

    def name(self) -> str:
        wanted = f"a name of up to {LONGEST_NAME} printable characters"
        text = self.text(wanted)
        if not can_name_a_check(text):
            raise self.unusable(wanted)
        return text

    def choice(self, meanings: Mapping[str, T], default: T, wanted: str = "") -> T:
        if not self.given:
            return default
        wanted = wanted or "one of " + ", ".join(meanings)
        word = self.text(wanted).lower()
        if word not in meanings:
            raise self.unusable(wanted)
        return meanings[word]

    def switch(self, default: bool = False) -> bool:
        return self.choice(SWITCHES, default, "true or false")

    def percentage(self, wanted: str) -> Fraction:
        try:
            return values.percent(self.text(wanted).removeprefix("+"))
        except ValueError:
            raise self.unusable(wanted) from None

    def carry(self, sentence: str) -> None:
        self.ledger.carried[sentence] = None

    def drop(self, reason: str) -> None:
        self.ledger.dropped[f"{self.key}: {reason}"] = None

    def warn(self, problem: str, code: WarningCode = "unknown-setting") -> None:
        if len(self.ledger.notices) < _MAX_NOTICES:
            self.ledger.notices[Notice(code, f"{self._place} {problem}", self.ledger.path)] = None

    def unknown(self, name: str, known: Collection[str]) -> None:
        if len(self.ledger.notices) < _MAX_NOTICES:
            from difflib import get_close_matches

            close = get_close_matches(shown(name), known, 1, 0.75)
            advice = f"Did you mean {close[0]}?" if close else "Check its spelling and indentation."
            self.warn(f"is not a known key, and is ignored. {advice}")
        self.drop("not a known key.")

    def error(self, problem: str) -> SettingsError:
        return SettingsError(f"{self._place} {problem}")

    def unusable(self, wanted: str) -> SettingsError:
        found = "has keys under it"
        match self.node.value:
            case None:
                found = "is missing"
            case str(text):
                found = f'is "{shown(text)}"'
            case list():
                found = "is a list"
        return self.error(f"{found}. Give {wanted}.")

    @property
    def _place(self) -> str:
        return f"{self.ledger.path}, line {self.node.line}: {self.key or 'the whole file'}"


def can_name_a_check(text: str) -> bool:
    return 0 < len(text) <= LONGEST_NAME and text.isprintable()


def shown(text: str) -> str:
    """Short, and on one line."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:60]) + ("..." if text[60:] else "")
