"""Which functions are no longer the same, whether or not anything in them is left to count.

A function is the same if it has the same statements, in the same order and nesting, under the same annotations. The
matcher has paired only statements that keep their order and their block. So one rule is left: a function has changed
if a statement came into it, or went out of it, other than together with the function itself, or if a name that it
uses is now imported from somewhere else.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache

from covbot.analysis.edits.edit import Edit, Edits
from covbot.analysis.edits.outside_names import OutsideNames
from covbot.analysis.patch.mechanical import Excuse, Excuses
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import FunctionSpan, Statement
from covbot.languages.registry import language_of
from covbot.model.diff import Diff, FileDiff, by_old_path

_Line = tuple[str, int]  # a path, and a line in it


def changed_code(diff: Diff, edits: Edits, excuses: Excuses, workspace: Workspace) -> Mapping[str, list[int]]:
    """For each file, a line or more of each function that has changed, and of other code that lost its guard."""
    files = by_old_path(diff)
    headers = {
        (excuse.old_path, old.start): (path, new.start)
        for path, found in excuses.items()
        for excuse in found
        if excuse.old.functions
        for old, new in zip(excuse.old.functions, excuse.new.functions, strict=False)
    }
    accounted_for = {(excuse.old_path, excuse.old.position) for found in excuses.values() for excuse in found}

    @cache
    def now_at(old_path: str, function: FunctionSpan | None) -> _Line | None:
        """None for a function that is gone, or whose header was edited and shows the change by itself."""
        if function is None:
            return None
        file = files[old_path]
        line = file.new_line(function.start)
        return headers.get((old_path, function.start)) or ((file.path, line) if file.path and line else None)

    def changes_in(file: FileDiff, edit: Edit) -> Iterator[_Line | None]:
        path, old_path = file.path or "", file.old_path or ""
        for position in edit.old.unpaired:
            statement = edit.old.statements[position]
            if (old_path, position) not in accounted_for and _acts(statement, old_path):
                yield now_at(old_path, edit.old.home(statement) or next(iter(statement.enclosing), None))
                if statement.function:
                    yield now_at(old_path, next((span for span in statement.enclosing if span.name), None))

        excused, added = {excuse.new.position for excuse in excuses.get(path, ())}, set(file.added_lines())
        for position in edit.new.unpaired - excused:
            statement = edit.new.statements[position]
            if statement.annotates and (home := edit.new.home(statement)):
                yield path, home.start
            elif _acts(statement, path):
                yield from ((path, line) for line in _in_functions(statement, added))

        for excuse in filter(_may_change_a_function, excuses.get(path, ())):
            origin = edits[excuse.old_path, files[excuse.old_path].path]
            assert origin
            home = edit.new.home(excuse.new)
            was, now = now_at(excuse.old_path, origin.old.home(excuse.old)), (path, home.start) if home else None
            if was != now and excuse.reason == "moved" and _acts(excuse.new, path):
                yield from (was, now)
            if excuse.old.annotations != excuse.new.annotations:
                yield now
            is_unwrapped = excuse.old.depth > excuse.new.depth and excuse.new.position not in edit.new.unpaired
            if is_unwrapped and not home and excuse.new.kind == "statement":
                yield path, excuse.new.first

    changed, outside = defaultdict(list), OutsideNames(diff, workspace)
    for index, file in enumerate(diff):
        if edit := edits.get((file.old_path, file.path)):
            for path, line in filter(None, changes_in(file, edit)):
                changed[path].append(line)
            removed = (edit.old.statements[position] for position in edit.old.unpaired)
            if file.path and any(not statement.depth and not statement.function for statement in removed):
                changed[file.path].extend(statement.first for statement in outside.users_of_swapped_imports(index))
    return changed


def _may_change_a_function(excuse: Excuse) -> bool:
    return excuse.reason == "moved" or excuse.old.annotations != excuse.new.annotations


def shrunk_closures(file: FileDiff, edit: Edit, excuses: Sequence[Excuse]) -> Iterator[FunctionSpan]:
    """The functions without a name, such as a route's handler, that lost a statement, where they are now."""
    own = [excuse for excuse in excuses if excuse.old_path == file.old_path]
    removed = (edit.old.statements[p] for p in edit.old.unpaired - {excuse.old.position for excuse in own})
    around = (span for statement in removed if _acts(statement, file.path or "") for span in statement.enclosing)
    closures = {span for span in around if not span.name}
    if not closures:
        return
    excused = {old: new for each in own for old, new in zip(each.old.functions, each.new.functions, strict=False)}
    for closure in closures:
        start, end = file.new_line(closure.start), file.new_line(closure.end)
        if closure in excused:
            yield excused[closure]
        elif start and end:
            header_end = file.nearest_line(closure.header_end)
            yield closure._replace(start=start, header_end=header_end, body=header_end + 1, end=end)


def _acts(statement: Statement, path: str) -> bool:
    """Structure, types and declarations do nothing, but for one that makes a variable global."""
    if statement.kind != "declaration":
        return not statement.bracket and not statement.only_types
    language = language_of(path)
    return statement.annotates or (language is not None and language.names.reach(statement) == "file")


def _in_functions(statement: Statement, added: Set[int]) -> list[int]:
    """Its changed lines that lie in a function. An object's other methods are not changed along with one."""
    lines = [line for line in statement.lines if line in added] or [statement.first]
    if statement.home:
        return lines
    return [line for line in lines if any(span.name and span.start <= line <= span.end for span in statement.functions)]
