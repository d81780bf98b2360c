"""Folders that appear whole or not at all, and the versioned files inside them."""

import codecs
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, TypeVar

import msgspec

from errands.core.errors import InputError

T = TypeVar("T")
PathLike: TypeAlias = str | os.PathLike[str]


def require_vacant(out: Path, called: str = "--out") -> None:
    """Refuse an output path that holds something, or cannot become a folder. The user knows it as `called`."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds something and is never overwritten; choose another {called}")
    if not (parent := _nearest_existing(out)).is_dir():
        raise InputError(f"cannot create {out}: {parent} is a file; choose another {called}")


@contextmanager
def new_folder(out: Path, called: str = "--out") -> Iterator[Path]:
    """Yield a scratch folder that becomes `out` if the block ends well, and vanishes if it does not."""
    require_vacant(out, called)
    target = out.resolve()
    scratch = _nearest_existing(target.parent) / f".partial-{uuid.uuid4().hex[:12]}"
    try:
        scratch.mkdir()
    except OSError as error:
        raise InputError(f"cannot create {out}: {error.strerror}; choose another {called}") from error
    try:
        yield scratch
        require_vacant(out, called)
        if target.exists():  # An empty folder may be a mount point or somebody's working folder, so it stays.
            for child in list(scratch.iterdir()):
                shutil.move(child, target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def link_or_copy(source: PathLike, target: PathLike) -> None:
    """Share a file that never changes by a hard link, or copy it where links do not reach."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


class _Stamp(msgspec.Struct):
    format_version: int


def read_manifest(folder: Path, name: str, shape: type[T], newest: int) -> T:
    """Read `<name>.json`, the file that says what a folder is, unless its format is newer than `newest`."""
    path = folder / f"{name}.json"
    if not folder.exists():
        raise InputError(f"{folder} does not exist; give the path of a {name} folder")
    if not path.is_file():
        raise InputError(f"{folder} is not a {name} folder: it has no {path.name}")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)  # Some editors add one.
    version = parse(data, _Stamp, str(path)).format_version
    if not 1 <= version <= newest:
        raise InputError(f"{path} has format version {version}, but this release reads up to {newest}; upgrade Errands")
    return parse(data, shape, str(path))


def read_lines(path: Path, shape: type[T]) -> Iterator[tuple[int, T]]:
    """Each record of a JSON Lines file, with its line number."""
    if not path.is_file():
        raise InputError(f"{path} is missing; restore it from a copy")
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, parse(line.removeprefix(codecs.BOM_UTF8), shape, f"{path}, line {number}")


def parse(data: bytes, shape: type[T], place: str) -> T:
    """Decode JSON into a typed value, or say where and why it is not one."""
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{place}: {error}; correct it or restore the file from a copy") from error


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())
