"""The files that one path of a report could mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from covbot.analysis.paths.evidence import Evidence
from covbot.analysis.paths.index import FileIndex, ancestors, join, tails, under
from covbot.model.kinds import folder, language

# With more namesakes than this, only those that some evidence points to are looked at.
CROWD = 16
_JVM = frozenset({"java", "kotlin", "scala", "groovy"})
_INSTALLED = re.compile(r"(.*(?:^|/)(?:site|dist)-packages)/(.+)")
_THIRD_PARTY = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third[_-]party|_deps|\.cargo|\.rustup|pkg/mod|gems|lib/python[\d.]+)(?:/|$)"
    r"|^/usr/(?:local/)?include(?:/|$)|^/rustc/"
)


class Shift(NamedTuple):
    """From a report's paths to the repository's: one leading folder is dropped, and another put in its place."""

    drop: str
    add: str


class Candidate(NamedTuple):
    path: str
    shift: Shift
    rule: str = ""  # the reason, where a language's own rule names the file and not just a likeness
    whole: bool = True  # all of the path as written is in the file's
    shared: int = 0  # how many names the two paths end in alike


def is_jvm(path: str) -> bool:
    return language(path) in _JVM


def is_third_party(path: str) -> bool:
    return bool(_THIRD_PARTY.search(path) or _INSTALLED.match(path))


def by_rule(written: str, full: str, root: str, evidence: Evidence) -> list[Candidate] | None:
    """The answer, even if empty, where the path's own form settles what it may mean."""
    index = evidence.index
    inside = under(full, root)
    if inside in index.files:
        return [Candidate(inside, Shift(root, ""), "inside the repository")]
    if installed := _INSTALLED.match(full):
        return list(_installed(installed[1], installed[2], index))
    if language(written) == "go" and not written.startswith(("/", "_/")):
        for module in ancestors(folder(written)):
            if module in evidence.go_modules:
                places = [(home, join(home, written[len(module) + 1 :])) for home in evidence.go_modules[module]]
                rule = f"in the Go module {module}"
                return [Candidate(path, Shift(module, home), rule) for home, path in places if path in index.files]
        if evidence.go_modules and "." in folder(written).partition("/")[0].strip(".") and written not in index.files:
            return []
    if inside is not None and not is_jvm(written):
        return []
    return None


def by_likeness(written: str, full: str, homes: Sequence[str], evidence: Evidence) -> list[Candidate]:
    """`homes` are the folders that the report lies in."""
    index = evidence.index
    paths: Iterable[str] = index.named(full.rpartition("/")[2])
    if len(index.named(full.rpartition("/")[2])) > CROWD:
        near = (join(home, tail) for home in ("", *homes) for tail in tails(full))
        paths = dict.fromkeys([*(path for path in near if path in index.files), *_likest(full, index)[:CROWD]])
    found = [likeness(written, full, path) for path in paths]
    found = [candidate for candidate in found if not _THIRD_PARTY.search(candidate.shift.drop)]
    if is_jvm(written) and not written.startswith(("/", "../")):
        return _in_package(written, found, evidence)
    return found


def is_crowded(full: str, index: FileIndex) -> bool:
    """Whether `by_likeness` had to leave out files that are as like the path as those that it gave."""
    return len(_likest(full, index)) > CROWD


def _likest(full: str, index: FileIndex) -> list[str]:
    return next((paths for tail in tails(full) if (paths := index.ending_in(tail))), [])


def likeness(written: str, full: str, path: str) -> Candidate:
    theirs, ours = full.split("/"), path.split("/")
    shared = 1
    while shared < min(len(theirs), len(ours)) and theirs[-shared - 1] == ours[-shared - 1]:
        shared += 1
    drop = "/".join(theirs[:-shared]) or ("/" if full.startswith("/") else "")
    whole = not written.startswith("/") and shared >= sum(part != ".." for part in written.split("/"))
    return Candidate(path, Shift(drop, "/".join(ours[:-shared])), "", whole, shared)


def _in_package(written: str, found: list[Candidate], evidence: Evidence) -> list[Candidate]:
    """A JVM report names a file by its package, which Kotlin and Scala need not mirror in folders."""
    whole = [candidate for candidate in found if candidate.whole]
    if (len(whole) == 1 and folder(written)) or any(candidate.path == written for candidate in whole):
        return whole
    declaring = evidence.declaring(written)
    mirrored = [candidate for candidate in whole if candidate.path in declaring]
    rule = "declares that package"
    elsewhere = [Candidate(path, Shift(folder(written), folder(path)), rule) for path in declaring[: CROWD + 1]]
    # A path that declares no package of its own may just be relative to some folder.
    return mirrored or elsewhere or (whole if folder(written) else [])


def _installed(site: str, module: str, index: FileIndex) -> Iterator[Candidate]:
    for path in index.ending_in(module)[: CROWD + 1]:
        home = path[: -len(module)].rstrip("/")
        is_import_root = not home or join(home, "__init__.py") not in index.files
        # A lone module has no package path to match, so it must lie where modules are installed from.
        is_project = any(join(home, name) in index.files for name in ("pyproject.toml", "setup.py"))
        if is_import_root and ("/" in module or is_project or home.rpartition("/")[2] in ("", "src", "lib")):
            yield Candidate(path, Shift(site, home), "an installed copy with the same package path")
