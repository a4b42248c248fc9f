"""The files that one path of a report could mean. One that is known to be a dependency or build output means none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from covbot.languages.registry import VENDORED, language_name
from covbot.model.paths import ancestors, extension, folder, join
from covbot.reports.paths.evidence import PathEvidence
from covbot.reports.paths.index import FileIndex, tails, under

# A name such as `__init__.py` can have thousands of files. Past this many, only the likely ones become candidates.
MANY_NAMESAKES = 16
_OTHER_GO_MODULE = "it is in no Go module of this repository"
_JVM = frozenset({"java", "kotlin", "scala", "groovy"})

_INSTALLED = r"(.*(?:^|/)(?:site|dist)-packages)/(.+)"
_DEPENDENCY = "it belongs to a dependency"

_SYSTEM = r"/usr/(?:local/)?include/|/rustc/"
_THIRD_PARTY = rf"(?:^|/)(?:{'|'.join(VENDORED)}|_deps|\.cargo|\.rustup|pkg/mod|gems|lib/python[\d.]+)(?:/|$)"
_COMPILED = r"(?:^|/)(?:dist|\.next|\.nuxt)(?:/|$)"
# Containers also keep whole checkouts in folders such as `/build` and `/tmp/build`.
_MAYBE_COMPILED = r"^(?:build|out|lib)(?:/|$)|[^/]/(?:build|out|lib)(?:/(?:esm?|cjs))?$"


class Shift(NamedTuple):
    """Turns a report's paths into the repository's. `Shift("/app", "api")` makes `/app/a.py` into `api/a.py`."""

    drop: str
    add: str

    @property
    def meaning(self) -> str:
        return (
            f"{self.drop} stands for {self.add or 'the root'}"
            if self.drop
            else f"paths start at {self.add or 'the root'}"
        )


class Candidate(NamedTuple):
    path: str
    shift: Shift
    rule: str = ""  # the rule that names this file; empty if the two paths only end the same way
    whole: bool = True  # the file's path ends with the whole of the path as written
    shared: int = 0  # how many names, counted from the end, the two paths share


class Finding(NamedTuple):
    candidates: list[Candidate]
    why_none: str = ""


def is_jvm(path: str) -> bool:
    return language_name(path) in _JVM


def by_rule(written: str, full: str, root: str, homes: Sequence[str], evidence: PathEvidence) -> Finding | None:
    """The candidates where a rule settles them, which may be none at all. None if no rule applies.

    The rules cover paths inside the checkout, installed Python packages, Go import paths, and files that git ignores.
    """
    index = evidence.index
    inside = under(full, root)
    if inside in index.files:
        return Finding([Candidate(inside, Shift(root, ""), "inside the repository")])
    if installed := re.match(_INSTALLED, full):
        why = f"{_DEPENDENCY}: no package of the repository has {installed[2]}"
        return Finding(list(_installed(installed[1], installed[2], index)), why)
    if language_name(written) == "go" and not written.startswith(("/", "_/")) and (found := _in_go(written, evidence)):
        return found
    if unlisted := on_disk(inside or full, () if inside else homes, evidence):
        linked = [Candidate(unlisted, Shift("", ""), "through a symbolic link")] if unlisted in index.files else []
        return Finding(linked, _why_unlisted(unlisted, evidence))
    if inside is not None and not is_jvm(written):
        return Finding([], _why_unlisted(inside, evidence))
    return None


def _in_go(written: str, evidence: PathEvidence) -> Finding | None:
    files, modules = evidence.index.files, evidence.go_modules
    for module in ancestors(folder(written)):
        if module in modules:
            places = [(home, join(home, written[len(module) + 1 :])) for home in modules[module]]
            rule = f"in the Go module {module}"
            found = [Candidate(path, Shift(module, home), rule) for home, path in places if path in files]
            return Finding(found, _why_unlisted(places[0][1], evidence))
    if modules and "." in folder(written).partition("/")[0].strip(".") and written not in files:
        return Finding([], _OTHER_GO_MODULE)
    return None


def by_ending(written: str, full: str, near: Sequence[str], evidence: PathEvidence) -> Finding:
    """The files whose paths end as this one does. `near` are the folders that the report lies in or is named after."""
    index = evidence.index
    name = full.rpartition("/")[2]
    paths: Iterable[str] = index.named(name)
    if not paths:
        return Finding([], why_foreign(full, folder(full), evidence) or f"no file in the repository is named {name}")
    if len(index.named(name)) > MANY_NAMESAKES:
        places = (join(home, tail) for home in ("", *near) for tail in tails(full))
        paths = dict.fromkeys(
            [*(path for path in places if path in index.files), *longest_matches(full, index)[:MANY_NAMESAKES]]
        )
    found = [match_ending(written, full, path) for path in paths]
    closest = max(found, key=lambda candidate: candidate.shared)
    if why := why_foreign(full, closest.shift.drop, evidence):
        return Finding([], why)
    found = [candidate for candidate in found if not why_foreign(full, candidate.shift.drop, evidence)]
    if is_jvm(written) and not written.startswith(("/", "../")):
        package = folder(written).replace("/", ".")
        why = f"every {name} declares a package" if not package else f"no {name} declares the package {package}"
        return Finding(_in_package(written, found, evidence), why)
    if (
        language_name(written) == "go"
        and evidence.go_modules
        and written == full
        and not full.startswith(("/", "../", "_/"))
    ):
        # The standard library's import paths look like relative ones.
        homes = {"", *(home for places in evidence.go_modules.values() for home in places)}
        return Finding([c for c in found if c.shift.drop or c.shift.add in homes], _OTHER_GO_MODULE)
    return Finding(found)


def has_more_namesakes(full: str, index: FileIndex) -> bool:
    """Whether `by_ending` left out files that match the path as well as those that it returned."""
    return len(longest_matches(full, index)) > MANY_NAMESAKES


def longest_matches(full: str, index: FileIndex) -> list[str]:
    return next((paths for tail in tails(full) if (paths := index.ending_in(tail))), [])


def match_ending(written: str, full: str, path: str) -> Candidate:
    theirs, ours = full.split("/"), path.split("/")
    shared = 1
    while shared < min(len(theirs), len(ours)) and theirs[-shared - 1] == ours[-shared - 1]:
        shared += 1
    drop = "/".join(theirs[:-shared]) or ("/" if full.startswith("/") else "")
    whole = not written.startswith("/") and shared >= sum(part != ".." for part in written.split("/"))
    return Candidate(path, Shift(drop, "/".join(ours[:-shared])), "", whole, shared)


def _in_package(written: str, found: list[Candidate], evidence: PathEvidence) -> list[Candidate]:
    """A JVM report names a file by its package, which Kotlin and Scala need not mirror in folders."""
    whole = [candidate for candidate in found if candidate.whole]
    if (len(whole) == 1 and folder(written)) or any(candidate.path == written for candidate in whole):
        return whole
    declaring = evidence.declaring(written)
    mirrored = [candidate for candidate in whole if candidate.path in declaring]
    # scoverage names a file from its source root, whatever its package, and the report gives that root.
    under_root = [candidate for candidate in whole if candidate.shared > written.count("/") + 1]
    rule = "declares that package"
    elsewhere = [
        Candidate(path, Shift(folder(written), folder(path)), rule) for path in declaring[: MANY_NAMESAKES + 1]
    ]
    # A path that declares no package of its own may just be relative to some folder.
    return mirrored or under_root or elsewhere or (whole if folder(written) else [])


def _installed(site: str, module: str, index: FileIndex) -> Iterator[Candidate]:
    for path in index.ending_in(module)[: MANY_NAMESAKES + 1]:
        home = path[: -len(module)].rstrip("/")
        is_import_root = not home or join(home, "__init__.py") not in index.files
        # `site-packages/util.py` could be any `util.py`, so it must lie where top-level modules are installed from.
        is_project = any(join(home, name) in index.files for name in ("pyproject.toml", "setup.py"))
        if is_import_root and ("/" in module or is_project or home.rpartition("/")[2] in ("", "src", "lib")):
            yield Candidate(path, Shift(site, home), "an installed copy with the same package path")


def is_third_party(path: str) -> bool:
    return bool(re.search(_THIRD_PARTY, path) or re.match(_SYSTEM, path) or re.match(_INSTALLED, path))


def why_foreign(full: str, drop: str, evidence: PathEvidence) -> str:
    """Why the path's leading folder `drop` cannot stand for a folder of the repository. Empty if it can."""
    if not drop:
        return ""
    if re.search(_THIRD_PARTY, drop) or re.match(_SYSTEM, full):
        return _DEPENDENCY
    if extension(full) in ("js", "mjs", "cjs"):
        is_checkout = drop.startswith("/") and full.startswith(f"{drop}/src/")
        if re.search(_COMPILED, drop) or (re.search(_MAYBE_COMPILED, drop) and not is_checkout):
            return "it is build output; measure the source, or turn source maps on"
    submodule = evidence.submodule_in(drop)
    return f"it lies in the submodule {submodule}" if submodule else ""


def on_disk(full: str, homes: Sequence[str], evidence: PathEvidence) -> str | None:
    """The file that the path leads to in the work tree, if git does not list it under that name."""
    for tail in tails(full.lstrip("/")):
        if tail.startswith("../") or ("/" not in tail and tail != full):
            continue
        for home in (*homes, ""):
            path = join(home, tail)
            if path in evidence.index.files:
                return None
            if evidence.is_folder(folder(path)) and (real := evidence.disk.real_file(path)):
                return real
    return None


def _why_unlisted(path: str, evidence: PathEvidence) -> str:
    """Why git does not list this path, which starts at the repository's root."""
    if submodule := next((place for place in ancestors(folder(path)) if evidence.is_submodule(place)), None):
        return f"it lies in the submodule {submodule}"
    if is_third_party(path):
        return _DEPENDENCY
    if evidence.disk.real_file(path):
        return f"git ignores {path}"
    return f"there is no {path} in the repository"
