"""Proving that statements differ only by a rename.

`total = price(x)` is `t = price(x)` renamed only if all of this holds:

- The change renames a *definition* from `t` to `total`. Calling another function that exists is no rename.
- No use of `t` is left in that definition's scope.
- `total` was not in use there before, so swapping two variables is no rename.
- Nothing else there becomes `total`, and `t` becomes nothing else, so neither is merging or splitting variables.
- Where no compiler checks names, the use cannot be of a library's member or key that is also called `t`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import cache, cached_property, lru_cache

from covbot.analysis.edits.edit import Edit, examine_names, outline_of
from covbot.analysis.edits.renames_in_file import BARE, USES, Difference, Findings, Pair, Rename, callee
from covbot.analysis.edits.scopes import Scopes, first_word, rules_for, words_of
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import WORD, Name, NameKind, Statement, names
from covbot.languages.registry import LANGUAGES, family_of, language_of
from covbot.model.diff import FileDiff

# If more files than this hold the name, it is too common to prove anything about.
_MOST_FILES = 60
_QUALIFIED = r"\bMODULE(?:\.|::)NAME\b"


def find_renames(edits: Sequence[tuple[FileDiff, Edit]], workspace: Workspace) -> dict[str, list[Pair]]:
    """For each file, its statements that are the same but for proven renames."""
    changes = [(diff, edit, edit.names) for diff, edit in edits if edit.names]
    redefined = {pair for _, _, found in changes for pair in found.redefined}
    read = {word for _, _, found in changes for word in found.read}
    findings, lookalikes = {}, {}
    for diff, edit, found in changes:
        # A proof starts from a renamed definition, so a change that only calls something else needs no file read again.
        if diff.path and not redefined.isdisjoint(found.changed):
            findings[diff.path] = found.findings or examine_names(edit, diff, workspace.lines(diff.path))
            lookalikes[diff.path] = edit.lookalikes
    proof = _Proof(findings, read, workspace)
    return {path: proof.explained(path, pairs) for path, pairs in lookalikes.items()}


class _Proof:
    """The renames of one change."""

    def __init__(self, findings: Mapping[str, Findings], read: Set[str], workspace: Workspace) -> None:
        self._findings, self._workspace = findings, workspace
        # Both by the old and the new name, and parameters also by the name of their function.
        self._shared = defaultdict[tuple[str, str], list[Rename]](list)
        self._parameters = defaultdict[tuple[str, str, str], list[tuple[str, range]]](list)
        for path, found in findings.items():
            for rename in found.definitions:
                if not rename.needs_a_use or rename.old in read:
                    self._shared[rename.old, rename.new].append(rename)
            for old, new, called_as, function in found.parameters if rules_for(path).keyword_arguments else ():
                self._parameters[old, new, called_as].append((path, function))
        self._holds_elsewhere = cache(self._holds_in_other_files)
        self._with_keyword, self._beside_keyword = cache(self._files_with_keyword), cache(self._words_beside_keyword)
        self._names_module = cache(self._mentions_module)
        self._scopes = lru_cache(maxsize=2 * _MOST_FILES)(self._read_scopes)

    def explained(self, path: str, pairs: Sequence[Pair]) -> list[Pair]:
        found = self._findings[path]
        return [
            pair
            for pair, position, differences in zip(pairs, found.positions, found.differences, strict=True)
            if all(self._is_renamed(path, pair, position, difference) for difference in differences)
        ]

    def _read_scopes(self, path: str) -> Scopes:
        lines = self._workspace.lines(path)
        return Scopes(path, lines, outline_of(path, lines))

    def _is_renamed(self, path: str, pair: Pair, position: int, difference: Difference) -> bool:
        (before, after), old, new = pair, difference.old.text, difference.new.text
        if difference.old_scope or difference.new_scope:
            if difference not in self._findings[path].local or self._leaves_a_keyword(path, before, old):
                return False
            if old not in before.fields:
                return True
        if difference.old.kind == "label":
            for word in words_of(after.key, rules_for(path)):
                functions = self._parameters.get((old, new, word.text), ())
                if any(_is_call_of(word, path, position, *function) for function in functions):
                    return True
        renames = (
            each
            for each in self._shared.get((old, new), ())
            if not self._may_be_anothers(each, path, after, position, difference)
        )
        return any(self._fits(rename, path, difference) and self._holds_elsewhere(rename) for rename in renames)

    def _may_be_anothers(
        self, rename: Rename, path: str, statement: Statement, position: int, difference: Difference
    ) -> bool:
        """Where no compiler checks it, whether this use of a member's name may mean a library's key or member."""
        rules = rules_for(path)
        if not rules.dynamic or not rename.is_member:
            return False
        if difference.old.kind == "label":  # only the constructor takes a field by its name
            return all(word.text != rename.owner_name for word in names(statement.key))
        if (position, rename.new) not in self._findings[path].of_others or not rename.old[0].isalpha():
            return False
        # In `def append(self, job): self.items.append(job)`, the class hands the work to another type's method.
        is_in_its_class = path == rename.path and any(block.header_end == rename.owner for block in statement.blocks)
        return is_in_its_class or rename.old in rules.common_members

    def _fits(self, rename: Rename, path: str, difference: Difference) -> bool:
        """Whether this use can be one of the renamed definition."""
        if family_of(path) != family_of(rename.path) or difference in self._findings[path].clashes:
            return False
        if rename.is_member or not rules_for(path).dynamic:
            return True
        is_bare = difference.old.kind in BARE
        if path == rename.path or (is_bare and not rules_for(path).use_through_module):
            return is_bare
        return difference.old.kind != "label" and self._names_module(path, rename.path)

    def _mentions_module(self, path: str, module: str) -> bool:
        pattern = rf"\b(?:{'|'.join(_module_names(module))})\b"
        return re.search(pattern, "\n".join(self._workspace.lines(path))) is not None

    def _leaves_a_keyword(self, path: str, header: Statement, name: str) -> bool:
        """Whether a call still passes this parameter by its old name. Elsewhere a compiler would say so."""
        if name not in header.parameters or not rules_for(path).dynamic or not rules_for(path).keyword_arguments:
            return False
        called_as, name = callee(header, path), name.lstrip("$")
        others = self._with_keyword(name, family_of(path)).get(called_as, ())
        # In its own file, `other.get(wait=1)` is as likely to be a call of something else.
        calls = ((other, kind) for other in others for kind in (BARE if other == path else USES))
        return any(Name(kind, called_as) in self._beside_keyword(other, name) for other, kind in calls)

    def _files_with_keyword(self, name: str, family: str | None) -> dict[str, list[str]]:
        """The files whose text may pass this keyword argument, by each word that they hold."""
        found = defaultdict(list)
        for path in self._files_holding(name, family) or ():
            text = "\n".join(self._workspace.lines(path))
            if re.search(rf"\b{re.escape(name)}[=:]", text):
                for word in set(WORD.findall(text)):
                    found[word].append(path)
        return found

    def _words_beside_keyword(self, path: str, name: str) -> set[Name]:
        scopes = self._scopes(path)
        statements = map(scopes.words, scopes.holding(name))
        return {word for words in statements if Name("label", name) in words for word in words}

    def _holds_in_other_files(self, rename: Rename) -> bool:
        old, rules = rename.old, rules_for(rename.path)
        paths = self._files_holding(old, family_of(rename.path))
        if paths is None or len(paths) > _MOST_FILES:
            return False
        others = {path: self._scopes(path) for path in paths if path != rename.path}
        namesakes = [other for other in others.values() if other.defines(old)]
        # Where something else has both names, a caller may have switched from one of those to the other.
        if any(other.defines(rename.new) for other in namesakes):
            return False
        if not rules.dynamic:
            return True
        kinds: Sequence[NameKind] = ("member", "call") if rename.is_member else USES
        users = [path for path, other in others.items() if other.shares(kinds, old) or other.hides(old)]
        if rename.is_member:
            return bool(namesakes) or not users
        if not rules.use_through_module and not namesakes:
            return not users
        parts = {"MODULE": _module_names(rename.path)[0], "NAME": re.escape(old)}
        use = re.sub("MODULE|NAME", lambda found: parts[found[0]], rules.use_through_module or _QUALIFIED)
        return not any(re.search(use, "\n".join(self._workspace.lines(path))) for path in users)

    def _files_holding(self, name: str, family: str | None) -> list[str] | None:
        """None if the repository cannot be searched."""
        if self._files_by_word is None:
            return None
        paths = [path for path in self._files_by_word.get(first_word(name), ()) if family_of(path) == family]
        if name.isidentifier():
            return paths
        return [path for path in paths if any(name in line for line in self._workspace.lines(path))]  # `@size`

    @cached_property
    def _files_by_word(self) -> dict[str, list[str]] | None:
        """For every old name that another file may use. One search of the repository serves them all."""
        old_names = {old for old, _ in self._shared}
        for path, found in self._findings.items():
            if rules_for(path).dynamic and rules_for(path).keyword_arguments:
                old_names.update(parameter.old for parameter in found.parameters)
        words, families = set(map(first_word, old_names)), set(map(family_of, self._findings))
        endings = [f".{ending}" for ending in LANGUAGES if family_of(f"a.{ending}") in families]
        paths = self._workspace.files_holding(sorted(words), endings)
        if paths is None:
            return None
        by_word = defaultdict(list)
        for path in sorted(paths):
            for word in words.intersection(WORD.findall("\n".join(self._workspace.lines(path)))):
                by_word[word].append(path)
        return by_word


def _is_call_of(word: Name, path: str, position: int, home: str, function: range) -> bool:
    """Whether a word with this function's name can be a call of it, whose keyword arguments follow its parameters."""
    # In `def get(self, timeout): return self.session.get(timeout=timeout)`, the call is of another `get`.
    is_inside = path == home and position in function
    can_call = word.kind in BARE or (word.kind == "member" and not is_inside)
    return can_call and family_of(path) == family_of(home)


def _module_names(path: str) -> list[str]:
    """What other files call a module, as patterns: its own name, and that of a package which may pass it on."""
    parts = path.rpartition(".")[0].split("/")
    language = language_of(path)
    if language and parts[-1] == language.package_file and len(parts) > 1:
        parts.pop()
    return [re.escape(part) for part in reversed(parts[-2:])]
