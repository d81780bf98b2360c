"""Keeping a run's copy of its suite from an agent that is not isolated, for as long as that agent plays.

The readable copy is in the cache meanwhile. The run folder holds a scrambled archive, which no search or listing
reveals anything of, and from which a killed run resumes on any machine. It is not encryption.
"""

import io
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from errands.core.cache import cached_folder
from errands.core.codec import file_digest
from errands.core.errors import InputError
from errands.core.storage import new_folder
from errands.runs.records import SUITE

_PACKED = ".suite"
_INVERTED = bytes(range(255, -1, -1))
_CHUNK = 64 * 1024


class _Scrambled(io.FileIO):
    """A file whose bits are all inverted on disk."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size).translate(_INVERTED)

    def write(self, data: Any, /) -> int:
        left = bytes(data).translate(_INVERTED)
        while left:
            left = left[super().write(left) :]
        return len(data)


def suite_folder(run: Path) -> Path:
    """Where the suite that a run carries can be read."""
    try:
        name = _cached_name(packed := run.resolve() / _PACKED, packed.stat().st_mtime_ns)
    except FileNotFoundError:
        return run / SUITE
    return cached_folder(name, partial(_unpack, packed))


@contextmanager
def withheld(run: Path) -> Iterator[None]:
    """Take `suite/` out of a run folder, and put it back afterwards. A kill at any point leaves one whole copy."""
    packed, scratch = run / _PACKED, run / f"{_PACKED}.partial"
    if (run / SUITE).is_symlink():  # It is the user's own suite, and not a copy.
        yield
        return
    if not packed.exists() and (run / SUITE).is_dir():
        with _Scrambled(scratch, "w") as file, tarfile.open(fileobj=file, mode="w|", bufsize=_CHUNK) as archive:
            archive.dereference = True
            archive.add(run / SUITE, ".", filter=_undated)
        scratch.replace(packed)
    shutil.rmtree(run / SUITE, ignore_errors=True)
    try:
        yield
    finally:
        if packed.exists():
            with new_folder(run / SUITE) as folder:
                _unpack(packed, folder)
            packed.unlink()


def _undated(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """So that runs of one suite share one copy in the cache."""
    member.mtime = 0
    return member


def _unpack(packed: Path, folder: Path) -> None:
    try:
        with _Scrambled(packed) as file, tarfile.open(fileobj=file, mode="r|", bufsize=_CHUNK) as archive:
            for member in archive:
                member.mtime = None  # type: ignore[assignment]  # The files are dated now.
                archive.extract(member, folder, filter="data")
    except tarfile.TarError as error:
        raise InputError(f"{packed} is damaged; remove it, and copy the suite to {packed.with_name(SUITE)}") from error


@lru_cache
def _cached_name(packed: Path, _changed: int) -> str:
    return f"withheld-{file_digest(packed)}"
