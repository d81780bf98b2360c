"""Folders that appear whole or not at all, and the versioned files inside them."""

import codecs
import errno
import fcntl
import hashlib
import os
import re
import shutil
import socket
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias, TypeVar

import msgspec

from errands.core.errors import InputError

T = TypeVar("T")
PathLike: TypeAlias = str | os.PathLike[str]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NAME = re.compile(r"\.partial-(?:(?P<host>[0-9a-f]{8})-[0-9a-f]{12}|[0-9a-f]{12}|\w{8})")
_HOST = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
_IDLE_SECONDS = 24 * 3600


def require_vacant(out: Path, called: str = "--out") -> None:
    """Refuse an output path that holds something, or cannot become a folder. The user knows it as `called`."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds something and is never overwritten; choose another {called}")
    if not (parent := _nearest_existing(out)).is_dir():
        raise InputError(f"cannot create {out}: {parent} is a file; choose another {called}")


@contextmanager
def new_folder(out: Path, called: str = "--out") -> Iterator[Path]:
    """Yield a scratch folder that becomes `out` if the block ends well, and vanishes if it does not."""
    clear_abandoned(out)
    require_vacant(out, called)
    target = out.resolve()
    clear_abandoned(parent := _nearest_existing(target.parent))
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(scratch_in(parent, Path.mkdir))
        except OSError as error:
            raise InputError(f"cannot create {out}: {error.strerror}; choose another {called}") from error
        with writing(out, scratch):
            yield scratch
            require_vacant(out, called)
            if target.exists():  # An empty folder may be a mount point or somebody's working folder, so it stays.
                for child in list(scratch.iterdir()):
                    shutil.move(child, target)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                scratch.rename(target)


@contextmanager
def writing(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """Give a write error the name of its file, which the system leaves out when a disk is full.

    `scratch` is where `path` is being built. A file in it is named by the place that it was meant for.
    """
    try:
        yield
    except OSError as error:
        named = Path(error.filename) if isinstance(error.filename, str | Path) else None
        if named and scratch and named.is_relative_to(scratch):
            error.filename = str(path / named.relative_to(scratch))
        elif not named and error.errno in NO_ROOM:
            error.filename = str(path)
        raise


def write_file(path: Path, data: bytes) -> None:
    """`Path.write_bytes`, with an error that names the file."""
    with writing(path):
        path.write_bytes(data)


def copy_file(source: Path, target: Path) -> None:
    """A copy that no edit of the source can reach. On Btrfs and XFS the two share their blocks until then."""
    with writing(target), source.open("rb", buffering=0) as old, target.open("wb") as new:
        if sys.platform == "linux":
            with suppress(OSError):  # It does not cross file systems.
                while os.copy_file_range(old.fileno(), new.fileno(), 2**30):
                    pass
        shutil.copyfileobj(old, new)


def link_or_copy(source: PathLike, target: PathLike) -> None:
    """A hard link, or a copy where links do not reach. An edit reaches both names, so keep it to what is disposable."""
    try:
        os.link(source, target)
    except OSError:
        copy_file(Path(source), Path(target))


class _FormatVersion(msgspec.Struct):
    format_version: int


def read_manifest(folder: Path, name: str, shape: type[T], newest: int) -> T:
    """Read `<name>.json`, the file that says what a folder is, unless its format is newer than `newest`."""
    path = folder / f"{name}.json"
    if not folder.exists():
        raise InputError(f"{folder} does not exist; give the path of a {name} folder")
    if not path.is_file():
        raise InputError(f"{folder} is not a {name} folder: it has no {path.name}")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)  # Some editors add one.
    version = parse(data, _FormatVersion, str(path)).format_version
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


@contextmanager
def scratch_in(parent: Path, create: Callable[[Path], object]) -> Iterator[Path]:
    """A new file or folder, made by `create`. It is removed at the end unless it has been renamed."""
    with ExitStack() as stack:
        while True:
            create(path := parent / f".partial-{_HOST}-{uuid.uuid4().hex[:12]}")
            with suppress(OSError):  # Where files cannot be locked, nobody clears them either.
                stack.enter_context(_locked(path, wait=True))
            if path.exists():  # Otherwise it was cleared in the moment before it was locked.
                break
        stack.callback(_remove, path)
        yield path


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch files and folders in `parent` whose process is gone."""
    with suppress(OSError):
        for path in parent.glob(".partial-*"):
            if (name := _NAME.fullmatch(path.name)) and not path.is_symlink():
                with suppress(OSError), _locked(path, wait=False):
                    # A lock taken on another machine may not show here.
                    if name["host"] == _HOST or _is_idle(path):
                        _remove(path)


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _is_idle(path: Path) -> bool:
    return all(time.time() - each.lstat().st_mtime > _IDLE_SECONDS for each in (path, *path.rglob("*")))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
