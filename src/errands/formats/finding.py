"""Searching a folder for runs and archives, and hashing its files."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import file_digest

_DEPTH = 5
_NEVER_RUNS = ("__pycache__", "node_modules", "site-packages")


class Found(NamedTuple):
    format: str
    path: Path


def find(root: Path, format_of: Callable[[Path], str | None]) -> list[Found]:
    """In the order of their paths. Loose files count only where no folder does: beside runs they are other things."""
    if own := format_of(root):
        return [Found(own, root)]
    folders: list[Found] = []
    plain = list(_descend(root, format_of, folders, _DEPTH, set())) if root.is_dir() else []
    if folders:
        return folders
    files = (path for folder in plain for path in _children(folder) if path.is_file())
    return [Found(name, path) for path in files if (name := format_of(path))]


def _descend(
    folder: Path, format_of: Callable[[Path], str | None], found: list[Found], depth: int, seen: set[Path]
) -> Iterator[Path]:
    """Yields the folders that are nothing in themselves."""
    yield folder
    # Links come last, so that `latest` does not stand in for the run that it points at.
    for child in sorted(filter(os.path.isdir, _children(folder)), key=Path.is_symlink) if depth else ():
        if (real := child.resolve()) in seen or child.name in _NEVER_RUNS or not os.access(child, os.R_OK | os.X_OK):
            continue
        seen.add(real)
        if name := format_of(child):
            found.append(Found(name, child))
        else:
            yield from _descend(child, format_of, found, depth - 1, seen)


def _children(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def files_under(folder: Path) -> Iterator[Path]:
    """Every ordinary file, in a fixed order, but for those in hidden folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))


def content_digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of a folder's files. Dates and sizes can deceive."""
    if not path.is_dir():
        return file_digest(path)
    hasher = hashlib.sha256()
    for file in files_under(path):
        hasher.update(f"{file_digest(file)}  ".encode() + os.fsencode(file.relative_to(path).as_posix()) + b"\n")
    return hasher.hexdigest()
