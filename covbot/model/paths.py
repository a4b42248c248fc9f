"""Paths as git writes them: from the repository's root, with forward slashes."""

from collections.abc import Iterator


def extension(path: str) -> str:
    """`py` for `a/b.PY`"""
    _, dot, tail = path.rpartition("/")[2].rpartition(".")
    return tail.lower() if dot else ""


def folder(path: str) -> str:
    return path.rpartition("/")[0]


def join(parent: str, path: str) -> str:
    return f"{parent}/{path}" if parent else path


def ancestors(path: str) -> Iterator[str]:
    """`a/b/c`, `a/b`, `a`"""
    while path:
        yield path
        path = path.rpartition("/")[0]
