"""Files on their way between machines."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import ray

_CHUNK = 32 * 1024 * 1024


class File(NamedTuple):
    path: str
    mode: int
    chunks: list[Any]  # Bytes, or references to them in Ray's object store.


PackedFiles: TypeAlias = list[File]


def pack(root: Path, paths: Iterable[Path], *, by_reference: bool = False) -> PackedFiles:
    """The files at or under `paths`. `by_reference` leaves their content in the cluster, for whoever needs it."""
    parcel = []
    for path in dict.fromkeys(file for top in paths for file in _files(top)):
        with path.open("rb") as file:
            chunks = iter(partial(file.read, _CHUNK), b"")
            kept = [ray.put(chunk) if by_reference else chunk for chunk in chunks]
        parcel.append(File(path.relative_to(root).as_posix(), path.stat().st_mode & 0o777, kept))
    return parcel


def unpack(parcel: PackedFiles, root: Path) -> None:
    """Each file appears whole or not at all."""
    for file in parcel:
        path = root / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(f".partial-{path.name[:200]}")
        with scratch.open("wb") as out:
            out.writelines(chunk if isinstance(chunk, bytes) else ray.get(chunk) for chunk in file.chunks)
        scratch.chmod(file.mode)
        scratch.replace(path)


def _files(top: Path) -> Iterator[Path]:
    found = sorted(top.rglob("*")) if top.is_dir() else [top]
    return (path for path in found if path.is_file() and path.parent.name != "__pycache__")
