"""A folder whose content untrusted code controls, opened so that no path leads out of it.

A path is walked one name at a time from an open folder, and a link is never followed. So it does no harm if a program
swaps a folder for a link between the check and the use.
"""

import errno
import os
import re
import shutil
import stat
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, NamedTuple

MAX_ENTRIES = 20_000
MAX_BYTES = 2 * 1024**3
MAX_DEPTH = 32

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_SAFELY = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_SYMBOLIC = "is a symbolic link, which is never followed"
_SPECIAL = "is not an ordinary file"
_LINKED = "is a hard link to a file elsewhere"


class FolderError(Exception):
    """An operation on the folder was refused or failed. The message is a sentence that an agent can be shown."""


class FolderScan(NamedTuple):
    """The files, folders and unusable entries under a folder, by path."""

    files: dict[str, os.stat_result]
    folders: list[str]
    strays: dict[str, str]  # What cannot be kept, with the rest of a sentence that says why.


def split(path: str) -> tuple[str, ...]:
    """The names in a relative path that stays inside."""
    parsed = PurePath(path)
    if parsed.anchor or ".." in parsed.parts:
        raise FolderError(f"{path[:200]} may lead out of the workspace. Give a relative path with no `..`.")
    if not _is_text(path) or len(parsed.parts) > MAX_DEPTH:
        raise FolderError(f"A path must be printable text, and at most {MAX_DEPTH} folders deep.")
    return parsed.parts


class ConfinedFolder:
    """Reads and writes files under `root`, and never outside it. Failures are FolderErrors."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        """An ordinary file, for reading."""
        *folders, name = split(path) or (".",)
        with _explained(path), self._descend(folders) as place:
            _require_file(path, os.lstat(name, dir_fd=place))
            descriptor = os.open(name, os.O_RDONLY | _SAFELY, dir_fd=place)
        with ExitStack() as stack:
            stack.callback(os.close, descriptor)
            _require_file(path, found := os.fstat(descriptor))
            if found.st_nlink > 1 and "/".join([*folders, name]) not in self.scan().files:
                raise FolderError(f"{path} {_LINKED}.")
            yield stack.enter_context(os.fdopen(descriptor, "rb", closefd=False))

    def write(self, path: str, source: IO[bytes], mode: int = 0o644) -> None:
        """Put a new file in the place of the old one, whole or not at all. Folders are made as needed."""
        *folders, name = split(path) or (".",)
        with _explained(path), self._descend(folders, create=True) as place:
            with suppress(FileNotFoundError):
                _require_file(path, os.lstat(name, dir_fd=place))
            scratch = f".partial-{uuid.uuid4().hex[:12]}"
            try:
                with os.fdopen(
                    os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _SAFELY, mode, dir_fd=place), "wb"
                ) as file:
                    shutil.copyfileobj(source, file)
                os.replace(scratch, name, src_dir_fd=place, dst_dir_fd=place)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(scratch, dir_fd=place)

    def make_folder(self, path: str) -> None:
        """Make a folder and its missing parents."""
        with _explained(path), self._descend(split(path), create=True):
            pass

    def has_file(self, path: str) -> bool:
        """Whether the path is an ordinary file that may be opened."""
        with suppress(FolderError), self.open(path):
            return True
        return False

    def scan(self, path: str = "", leave_out: str | None = None) -> FolderScan:
        """List everything under a folder, sorted by path. Raises FolderError if that is over the limits."""
        found = FolderScan({}, [], {})
        with _explained(path or "."), self._descend(parts := split(path)) as place:
            for count, (name, entry) in enumerate(self._walk(place, parts, leave_out), 1):
                if count > MAX_ENTRIES:
                    raise FolderError(f"The workspace may hold {MAX_ENTRIES:,} files and folders at most.")
                if isinstance(entry, str):
                    found.strays[name] = entry
                elif stat.S_ISDIR(entry.st_mode):
                    found.folders.append(name)
                else:
                    found.files[name] = entry
        if sum(entry.st_size for entry in found.files.values()) > MAX_BYTES:
            raise FolderError(f"The workspace may hold {MAX_BYTES / 1024**3:g} GB at most.")
        for name in self._linked_outside(found, is_whole=not parts):
            del found.files[name]
            found.strays[name] = _LINKED
        return found

    def _linked_outside(self, found: FolderScan, *, is_whole: bool) -> list[str]:
        """A file with several names is the folder's own only if all of them are in it."""
        shared = {name: entry for name, entry in found.files.items() if entry.st_nlink > 1}
        if shared and not is_whole:
            own = self.scan().files
            return [name for name in shared if name not in own]
        names = Counter(entry.st_ino for entry in shared.values())
        return [name for name, entry in shared.items() if names[entry.st_ino] < entry.st_nlink]

    def _walk(
        self, place: int, parts: Sequence[str], leave_out: str | None
    ) -> Iterator[tuple[str, os.stat_result | str]]:
        for name in sorted(os.listdir(place)):
            path = "/".join([*parts, name])
            try:
                entry = os.lstat(name, dir_fd=place)
                if not _is_text(name):
                    yield ascii(path), "has a name that is not printable text"
                elif len(parts) == MAX_DEPTH:
                    yield path, f"lies more than {MAX_DEPTH} folders deep"
                elif stat.S_ISLNK(entry.st_mode):
                    yield path, _SYMBOLIC
                elif not stat.S_ISDIR(entry.st_mode):
                    yield path, entry if stat.S_ISREG(entry.st_mode) else _SPECIAL
                elif path != leave_out:
                    with _entered(place, name) as inner:
                        yield path, entry
                        yield from self._walk(inner, [*parts, name], leave_out)
            except OSError:
                yield path, "cannot be read"

    @contextmanager
    def _descend(self, folders: Sequence[str], *, create: bool = False) -> Iterator[int]:
        with ExitStack() as stack:
            place = stack.enter_context(_entered(None, str(self.root.resolve())))
            for depth, name in enumerate(folders, 1):
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=place)
                if stat.S_ISLNK(os.lstat(name, dir_fd=place).st_mode):
                    raise FolderError(f"{'/'.join(folders[:depth])} {_SYMBOLIC}.")
                place = stack.enter_context(_entered(place, name))
            yield place


@contextmanager
def _entered(place: int | None, name: str) -> Iterator[int]:
    """The descriptor of a folder in the open folder `place`."""
    handle = os.open(name, os.O_RDONLY | os.O_DIRECTORY | _SAFELY, dir_fd=place)
    try:
        yield handle
    finally:
        os.close(handle)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    """Turn an OSError into a FolderError, except for a full or failing disk, which is not the agent's fault."""
    try:
        yield
    except FileNotFoundError:
        raise FolderError(f"{path} does not exist.") from None
    except NotADirectoryError:
        raise FolderError(f"{path} treats a file as a folder.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
            raise
        raise FolderError(f"{path[:200]} cannot be used: {error.strerror}.") from None


def _require_file(path: str, entry: os.stat_result) -> None:
    if stat.S_ISLNK(entry.st_mode):
        raise FolderError(f"{path} {_SYMBOLIC}.")
    if not stat.S_ISREG(entry.st_mode):
        raise FolderError(f"{path or '.'} {'is a folder' if stat.S_ISDIR(entry.st_mode) else _SPECIAL}.")


def _is_text(name: str) -> bool:
    """No control character, and no byte that is not UTF-8."""
    return not _UNPRINTABLE.search(name)
