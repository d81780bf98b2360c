"""A private temporary folder that goes away, whatever a program has left in it and however its owner ends."""

import fcntl
import os
import stat
import tempfile
import uuid
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PREFIX = "errands-desk-"
_TRASH = "trash"


class PrivateTempDir:
    """A temporary folder, locked while in use. One whose owner was killed is removed when the next is made."""

    def __init__(self) -> None:
        _sweep()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        self.remove = weakref.finalize(self, _remove, self.path, _lock(self.path), os.getpid())
        (self.path / _TRASH).mkdir()

    def discard(self, paths: Iterable[Path]) -> None:
        """Delete these files and folders, without following links."""
        _discard(paths, self.path / _TRASH)


def _discard(paths: Iterable[Path], trash: Path) -> None:
    """Each entry is first moved where no program can swap it for a link. That also flattens a tree of any depth."""
    waiting = [_moved(path, trash) for path in paths]
    while waiting:
        path = waiting.pop()
        if stat.S_ISDIR(path.lstat().st_mode):
            path.chmod(0o700)
            waiting += [_moved(entry, trash) for entry in list(path.iterdir())]
            path.rmdir()
        else:
            path.unlink()


def _moved(path: Path, trash: Path) -> Path:
    target = trash / uuid.uuid4().hex
    try:
        return path.rename(target)
    except PermissionError:  # Moving a folder needs leave to write in it.
        path.chmod(0o700, follow_symlinks=False)
        return path.rename(target)


def _remove(home: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:  # A forked process inherits the duty, and must not do it.
        with suppress(OSError):
            trash = home / _TRASH
            _discard([*trash.iterdir(), *(path for path in home.iterdir() if path != trash)], trash)
            trash.rmdir()
            home.rmdir()
    if lock is not None:
        os.close(lock)


def _lock(home: Path) -> int | None:
    descriptor = os.open(home, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def _sweep() -> None:
    for home in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            # The trash is made after the lock is taken, so a folder that is only just being made is left alone.
            if home.lstat().st_uid == os.getuid() and (home / _TRASH).is_dir() and (lock := _lock(home)) is not None:
                _remove(home, lock, os.getpid())
