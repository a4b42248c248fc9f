"""Questions about many files at once: their attributes, and which of them hold a word."""

import os
from collections.abc import Collection, Iterable, Sequence

from covbot.git.repository import Repository

_TRUTH = {"set": True, "true": True, "unset": False, "false": False}
# Outside the cone of a sparse checkout, git would not read `.gitattributes` from the index.
_SAME_EVERYWHERE = (
    *((key, "false") for key in ("core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse")),
    ("core.attributesFile", os.devnull),
)
_GREP = "grep", "-l", "-z", "--word-regexp", "--fixed-strings", "--no-color", "--no-recurse-submodules", "-f", "-"


def attributes(repository: Repository, paths: Collection[str], names: Sequence[str]) -> dict[str, dict[str, bool]]:
    """For each attribute, the paths that turn it on or off. Paths that do neither are left out.

    `*.pb.go linguist-generated` gives `{"linguist-generated": {"api/a.pb.go": True}}`.
    """
    found: dict[str, dict[str, bool]] = {name: {} for name in names}
    if not paths or not any(path.endswith(".gitattributes") for path in repository.files()):
        return found
    git = repository.git.with_config(_SAME_EVERYWHERE).with_env(GIT_ATTR_NOSYSTEM="1")
    fields = git.names("check-attr", "-z", "--stdin", *names, stdin=b"".join(os.fsencode(p) + b"\0" for p in paths))
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value in _TRUTH:
            found[name][path] = _TRUTH[value]
    return found


def files_mentioning(
    repository: Repository, words: Iterable[str], commit: str | None = None, suffixes: Sequence[str] = ()
) -> set[str]:
    """The files that hold any of these as a whole word. Raises GitError if a file cannot be searched.

    Without a commit it searches the work tree, with its untracked files and those that a sparse checkout leaves out.
    `suffixes`, such as `.go`, narrow the search, which spares a partial clone from downloading the other files.
    """
    patterns = "".join(f"{word}\n" for word in words if word).encode(errors="replace")
    if not patterns:
        return set()

    def grep(*where: str) -> set[str]:
        git = repository.git.with_default_pathspecs()
        return set(git.names(*_GREP, *where, "--", *(f"*{end}" for end in suffixes), stdin=patterns, may_be_none=True))

    left_out = {path for path in repository.left_out if path.endswith(tuple(suffixes) or "")}
    repository.download(commit or repository.head, left_out)
    if commit:
        return {name.removeprefix(f"{commit}:") for name in grep(commit)}
    found = grep()
    if repository.untracked:  # this form skips tracked files that an ignore rule matches, so it cannot serve alone
        found |= grep("--untracked").intersection(repository.untracked)
    if left_out:
        found |= {name.removeprefix(f"{repository.head}:") for name in grep(repository.head)} & left_out
    return found
