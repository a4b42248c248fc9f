"""Proving that statements differ only by a rename.

`total = price(x)` is `t = price(x)` renamed only if all of this holds:

- The change renames a *definition* from `t` to `total`. Calling another function that exists is no rename.
- No use of `t` is left in that definition's scope.
- `total` was not in use there before, so swapping two variables is no rename.
- Nothing else there becomes `total`, and `t` becomes nothing else, so neither is merging or splitting variables.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain

from covbot.analysis.edits.edit import Edit
from covbot.analysis.edits.renames_in_file import (
    Difference,
    Findings,
    Pair,
    Rename,
    callee,
    examine,
    family_of,
    is_dynamic,
)
from covbot.analysis.edits.scopes import CALL, Scopes, is_field_parameter, words_of
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import LABEL, MEMBER, VARIABLE, Statement, names
from covbot.languages.registry import LANGUAGES, language_name
from covbot.model.diff import FileDiff

_WITH_KEYWORD_ARGUMENTS = "python", "ruby", "php", "kotlin", "scala", "csharp", "swift"
# In the other dynamic languages, what a file defines is known everywhere.
_WITH_IMPORTS = "python", "javascript"
# If more files than this hold the name, it is too common to prove anything about.
_MOST_FILES = 60


def find_renames(edits: Sequence[tuple[FileDiff, Edit]], workspace: Workspace) -> dict[str, list[Pair]]:
    """For each file, its statements that are the same but for proven renames."""
    changes = [list(_changed_names(edit.lookalikes)) for _, edit in edits]
    redefined, read = set(), set()
    for before, after, old, new in chain.from_iterable(changes):
        if old[2:] not in before.defines:
            read.add(old)
        if _introduces(before, old[2:]) and _introduces(after, new[2:]):
            redefined.add((old[2:], new[2:]))
    # A proof starts from a renamed definition, so a change that only calls something else needs no file read again.
    files = [
        (diff, edit.lookalikes)
        for (diff, edit), changed in zip(edits, changes, strict=True)
        if any((old[2:], new[2:]) in redefined for _, _, old, new in changed)
    ]
    findings = workspace.for_each(
        files, lambda file: examine(file[0], workspace.lines(file[0].path or ""), file[1], read)
    )
    by_path = {diff.path or "": found for (diff, _), found in zip(files, findings, strict=True)}
    proof = _Proof(by_path, workspace)
    return {diff.path or "": proof.explained(diff.path or "", pairs) for diff, pairs in files}


def _changed_names(pairs: Sequence[Pair]) -> Iterator[tuple[Statement, Statement, str, str]]:
    for before, after in pairs:
        both = zip(names(before.key), names(after.key), strict=True)
        yield from ((before, after, old, new) for old, new in set(both) if old != new)


def _introduces(statement: Statement, name: str) -> bool:
    return name in statement.defines or name in statement.parameters


class _Proof:
    """The renames of one change."""

    def __init__(self, findings: Mapping[str, Findings], workspace: Workspace) -> None:
        self._findings, self._workspace = findings, workspace
        # Both by the old and the new name, and parameters also by the name of their function.
        self._shared = defaultdict[tuple[str, str], list[Rename]](list)
        self._parameters = defaultdict[tuple[str, str, str], list[tuple[str, range]]](list)
        for path, found in findings.items():
            for rename in found.definitions:
                self._shared[rename.old, rename.new].append(rename)
            for old, new, called_as, function in found.parameters if family_of(path) in _WITH_KEYWORD_ARGUMENTS else ():
                self._parameters[old, new, called_as].append((path, function))
        self._holds_elsewhere, self._others = cache(self._holds_in_other_files), cache(self._files_holding)
        self._with_keyword, self._beside_keyword = cache(self._files_with_keyword), cache(self._words_beside_keyword)
        self._names_module = cache(self._mentions_module)
        self._scopes = lru_cache(maxsize=2 * _MOST_FILES)(lambda path: Scopes(path, workspace.lines(path)))

    def explained(self, path: str, pairs: Sequence[Pair]) -> list[Pair]:
        found = self._findings[path]
        return [
            pair
            for pair, position, differences in zip(pairs, found.positions, found.differences, strict=True)
            if all(self._is_renamed(path, pair, position, difference) for difference in differences)
        ]

    def _is_renamed(self, path: str, pair: Pair, position: int, difference: Difference) -> bool:
        (before, after), old, new = pair, difference.old[2:], difference.new[2:]
        if difference.old_scope or difference.new_scope:
            if difference not in self._findings[path].local or self._leaves_a_keyword(path, before, old):
                return False
            if not is_field_parameter(before, old):
                return True
        if difference.old[:2] == LABEL:
            for word in words_of(after.key, language_name(path)):
                functions = self._parameters.get((old, new, word[2:]), ())
                if any(_is_call_of(word, path, position, *function) for function in functions):
                    return True
        renames = self._shared.get((old, new), ())
        return any(self._fits(rename, path, difference) and self._holds_elsewhere(rename) for rename in renames)

    def _fits(self, rename: Rename, path: str, difference: Difference) -> bool:
        """Whether this use can be one of the renamed definition."""
        if family_of(path) != family_of(rename.path) or difference in self._findings[path].clashes:
            return False
        if rename.is_member or not is_dynamic(path):
            return True
        is_bare = difference.old[:2] in (VARIABLE, CALL)
        if path == rename.path or (is_bare and family_of(path) not in _WITH_IMPORTS):
            return is_bare
        return difference.old[:2] != LABEL and self._names_module(path, rename.path)

    def _mentions_module(self, path: str, module: str) -> bool:
        pattern = rf"\b(?:{'|'.join(_module_names(module))})\b"
        return re.search(pattern, "\n".join(self._workspace.lines(path))) is not None

    def _leaves_a_keyword(self, path: str, header: Statement, name: str) -> bool:
        """Whether a call still passes this parameter by its old name. Elsewhere a compiler would say so."""
        if name not in header.parameters or not is_dynamic(path) or family_of(path) not in _WITH_KEYWORD_ARGUMENTS:
            return False
        called_as, name = callee(header), name.lstrip("$")
        others = self._with_keyword(name, family_of(path)).get(called_as, ())
        # In its own file, `other.get(wait=1)` is as likely to be a call of something else.
        calls = ((other, mark) for other in others for mark in (VARIABLE, CALL, *[MEMBER] * (other != path)))
        return any(mark + called_as in self._beside_keyword(other, name) for other, mark in calls)

    def _files_with_keyword(self, name: str, family: str | None) -> dict[str, list[str]]:
        """The files whose text may pass this keyword argument, by each word that they hold."""
        found = defaultdict(list)
        for path in self._workspace.files_holding(name, _endings(family)) or ():
            text = "\n".join(self._workspace.lines(path))
            if re.search(rf"\b{re.escape(name)}[=:]", text):
                for word in set(re.findall(r"\w+", text)):
                    found[word].append(path)
        return found

    def _words_beside_keyword(self, path: str, name: str) -> set[str]:
        scopes = self._scopes(path)
        return {word for words in map(scopes.words, scopes.holding(name)) if LABEL + name in words for word in words}

    def _holds_in_other_files(self, rename: Rename) -> bool:
        old, family = rename.old, family_of(rename.path)
        paths = self._others(old, family)
        if paths is None:
            return False
        others = {path: self._scopes(path) for path in paths if path != rename.path}
        namesakes = [other for other in others.values() if other.defines(old)]
        # Where something else has both names, a caller may have switched from one of those to the other.
        if any(other.defines(rename.new) for other in namesakes):
            return False
        if not is_dynamic(rename.path):
            return True
        marks = (MEMBER, CALL) if rename.is_member else (VARIABLE, MEMBER, CALL)
        users = [path for path, other in others.items() if other.shares(marks, old) or other.hides(old)]
        if rename.is_member:
            return bool(namesakes) or not users
        if family not in _WITH_IMPORTS and not namesakes:
            return not users
        use = _use_through_module(_module_names(rename.path)[0], re.escape(old))
        return not any(re.search(use, "\n".join(self._workspace.lines(path))) for path in users)

    def _files_holding(self, name: str, family: str | None) -> Sequence[str] | None:
        found = self._workspace.files_holding(name, _endings(family))
        return None if found is None or len(found) > _MOST_FILES else sorted(found)


def _is_call_of(word: str, path: str, position: int, home: str, function: range) -> bool:
    """Whether a word with this function's name can be a call of it, whose keyword arguments follow its parameters."""
    # In `def get(self, timeout): return self.session.get(timeout=timeout)`, the call is of another `get`.
    is_inside = path == home and position in function
    can_call = word[:2] in (VARIABLE, CALL) or (word[:2] == MEMBER and not is_inside)
    return can_call and family_of(path) == family_of(home)


def _use_through_module(module: str, name: str) -> str:
    """A pattern for `module.name`, and for an import of the name from that module."""
    return (
        rf"\b{module}(?:\.|::){name}\b"
        rf"|\b{module} import (?:\([^)]*|.*)\b{name}\b|\b{module} import \*"
        rf"|\{{[^{{}}]*\b{name}\b[^{{}}]*\}}\s*(?:from|= require\().*\b{module}\b"
    )


def _module_names(path: str) -> list[str]:
    """What other files call a module, as patterns: its own name, and that of a package which may pass it on."""
    parts = path.rpartition(".")[0].split("/")
    parts = parts[:-1] if parts[-1] in ("__init__", "index") and len(parts) > 1 else parts
    return [re.escape(part) for part in reversed(parts[-2:])]


def _endings(family: str | None) -> list[str]:
    return [f".{ending}" for ending in LANGUAGES if family_of(f"a.{ending}") == family]
