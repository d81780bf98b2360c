"""The user's cache: things that are slow to build and safe to delete."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

from errands.core.storage import clear_abandoned, scratch_in, writing


def cache_root() -> Path:
    """`ERRANDS_CACHE`, else the platform's cache folder, else a temporary folder if that cannot be written."""
    root = Path(os.environ.get("ERRANDS_CACHE") or platformdirs.user_cache_dir("errands"))
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError:
        return _temporary_root()
    return root if os.access(root, os.W_OK) else _temporary_root()


def cached_folder(name: str, build: Callable[[Path], object]) -> Path:
    """The cache's folder of this name. If there is none, `build` fills a new, empty one."""
    root = cache_root()
    folder = root / name
    clear_abandoned(root)
    if not folder.is_dir():
        try:
            with scratch_in(root, lambda path: path.mkdir(0o700)) as scratch, writing(folder, scratch):
                build(scratch)
                scratch.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process built the same thing first.
                raise
    return folder


@cache
def _temporary_root() -> Path:
    root = Path(tempfile.mkdtemp(prefix="errands-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
