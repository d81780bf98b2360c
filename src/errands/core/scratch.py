"""The `.partial-*` files and folders in which output is built, and the clearing of those that a killed process left.

Each is locked while it is in use, and the system frees a lock however its holder dies.
"""

import fcntl
import hashlib
import os
import re
import shutil
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\.partial-(?:(?P<host>[0-9a-f]{8})-[0-9a-f]{12}|[0-9a-f]{12}|\w{8})")
_HOST = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
_IDLE_SECONDS = 24 * 3600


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
