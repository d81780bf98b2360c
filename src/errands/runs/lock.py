"""One writer for each run. The system frees the lock when its holder dies, however it dies."""

import os
import threading
from pathlib import Path

from errands.core.errors import InputError

_held: set[Path] = set()  # A POSIX lock belongs to the process, so it would not stop a second writer in this one.
_guard = threading.Lock()


class RunLock:
    def __init__(self, folder: Path, if_busy: str | None = None) -> None:
        """`if_busy` is the error, for a folder that is not a run's."""
        self._path = folder.resolve() / ".lock"
        busy = InputError(if_busy or f"{folder} is being written by another process; wait for it to finish, or stop it")
        with _guard:
            if self._path in _held:
                raise busy
            try:
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
            except OSError as error:
                raise InputError(f"cannot write to {folder}: {error.strerror}; work on a copy of it") from error
            try:
                os.lockf(self._descriptor, os.F_TLOCK, 0)  # Unlike flock's, forked workers do not inherit it.
            except (BlockingIOError, PermissionError):
                os.close(self._descriptor)
                raise busy from None
            _held.add(self._path)

    def release(self) -> None:
        with _guard:
            os.close(self._descriptor)
            _held.discard(self._path)


def is_being_written(folder: Path) -> bool:
    """It only asks: to take the lock for a moment could turn a writer away."""
    path = folder.resolve() / ".lock"
    with _guard:
        if path in _held:  # And closing the file here would free the lock.
            return True
        try:
            file = path.open("rb", buffering=0)
        except OSError:
            return False
        with file:
            try:
                os.lockf(file.fileno(), os.F_TEST, 0)
            except OSError as error:
                return isinstance(error, BlockingIOError | PermissionError)
    return False
