"""Code is the same only if the names that it takes from outside still mean the same.

They can change when it moves to another file, and when its own file imports them from somewhere else.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from covbot.analysis.edits.edit import outline_of
from covbot.analysis.edits.moves import Move
from covbot.analysis.workspace import Workspace
from covbot.languages.language import Binding
from covbot.languages.outline import Statement, names
from covbot.languages.registry import family_of, language_of
from covbot.model.diff import FileDiff

_UNLISTED = "*"
_FILES_KEPT = 256
_MOST_NAMESAKES = 20  # modules with one name; among more, the name of an import says nothing


class OutsideNames:
    def __init__(self, files: Sequence[FileDiff], workspace: Workspace) -> None:
        self._files, self._workspace = files, workspace
        self._before = lru_cache(_FILES_KEPT)(self._bindings_before)
        self._after = lru_cache(_FILES_KEPT)(self._bindings_after)
        self._means_the_same = cache(self._compare)

    def moves_that_hold(self, arrived: Sequence[Move], index: int) -> list[Move]:
        """Of those into one of the files. In a language whose imports are not read, all of them hold."""
        local = defaultdict[object, set[str]](set)
        for move in arrived:
            if move.new.home:
                local[move.new.home].update(move.new.parameters, () if move.new.function else move.new.defines)

        def holds(move: Move) -> bool:
            own = move.new.defines.union(*(local[span] for span in (move.new.home, *move.new.enclosing)))
            return all(self._means_the_same(name, move.origin, index) for name in _variables(move.new) - own)

        return [move for move in arrived if move.origin == index or holds(move)]

    def users_of_swapped_imports(self, index: int) -> Iterator[Statement]:
        """The statements in the file's functions that use a name which is now imported from somewhere else."""
        path = self._files[index].path or ""
        before, after = self._before(index), self._after(path)
        imported = (name for name in before if name in after and (before[name].module or after[name].module))
        swapped = {name for name in imported if not self._means_the_same(name, index, index)}
        if swapped and (outline := outline_of(path, self._workspace.lines(path))):
            statements = map(outline.statement, range(len(outline.places)))
            yield from (found for found in statements if found.enclosing and _variables(found) & swapped)

    def _compare(self, name: str, origin: int, index: int) -> bool:
        source, target = self._files[origin].path or "", self._files[index].path or ""
        before, after = self._before(origin), self._after(target)
        was, now = before.get(name), after.get(name)
        if was == now:
            return True
        if was is None or now is None:
            return _UNLISTED in (before if was is None else after)
        if not was.module and not now.module and name in self._before(index):  # the new file had one of its own
            return False
        if not self._is_of_the_project(was) or not self._is_of_the_project(now):
            return False
        # If the old definition is gone, it came along. If it still stands, the new one must be it, or a copy.
        old, new = self._definitions(name, was, source), self._definitions(name, now, target)
        return not old or not new or not old.isdisjoint(new)

    def _definitions(self, name: str, binding: Binding, path: str) -> set[Binding]:
        """Those in today's files that a file's name may mean."""
        paths = [path]
        if binding.module:
            name, module = binding.source, re.split(r"[./]", re.sub(r"(/.*)\.\w+$", r"\1", binding.module))[-1]
            paths = [other for other in self._modules.get(module, ()) if family_of(other) == family_of(path)]
        found = (self._after(other).get(name) for other in paths if len(paths) <= _MOST_NAMESAKES)
        return {definition for definition in found if definition and not definition.module}

    def _is_of_the_project(self, binding: Binding) -> bool:
        package = re.split(r"[./]", binding.module)[0]
        return not package.isidentifier() or package in self._packages

    @cached_property
    def _packages(self) -> set[str]:
        paths = (*self._workspace.files, *(file.old_path or "" for file in self._files))
        return {part.partition(".")[0] for path in paths for part in path.split("/")}

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._workspace.files:
            found[path.rpartition("/")[2].rpartition(".")[0]].append(path)
        return found

    def _bindings_before(self, index: int) -> Mapping[str, Binding]:
        file = self._files[index]
        lines = self._workspace.lines(file.path) if file.path else []
        return _bindings(file.path or file.old_path or "", file.old_lines(lines))

    def _bindings_after(self, path: str) -> Mapping[str, Binding]:
        return _bindings(path, self._workspace.lines(path)) if path else {}


def _bindings(path: str, lines: Sequence[str]) -> Mapping[str, Binding]:
    language = language_of(path)
    return language.names.bindings("\n".join(lines)) if language and language.names.bindings else {}


def _variables(statement: Statement) -> set[str]:
    return {word.text for word in names(statement.key) if word.kind == "variable"}
