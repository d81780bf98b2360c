"""A snapshot's list of files and folders, stored in pieces so that a small change writes little."""

import hashlib
import io
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from errands.core.codec import encode
from errands.files.workspace.store import FileStore, StoredFile

_MAX_IN_PIECE = 64


class SnapshotEntry(NamedTuple):
    """What lies at a path: a file, or else a folder."""

    file: StoredFile | None = None
    is_program: bool = False


class IndexNode(msgspec.Struct, frozen=True, omit_defaults=True):
    """A stored part of the list. It holds entries, or the hashes of smaller pieces."""

    files: list[StoredFile]
    folders: list[str]
    programs: list[str]
    pieces: list[str] = []


class SnapshotIndex:
    """Entries by path. Too many for one piece are shared out by the hashes of their paths, so order never matters."""

    def __init__(self, depth: int = 0) -> None:
        self.entries: dict[str, SnapshotEntry] = {}
        self.bytes = 0
        self._depth = depth
        self._branches: list[SnapshotIndex] = []
        self._saved: str | None = None

    def put(self, path: str, entry: SnapshotEntry | None) -> None:
        """Set what lies at a path. None removes it."""
        if (old := self.entries.get(path)) == entry:
            return
        self.bytes += _size(entry) - _size(old)
        self._saved = None
        if entry is None:
            del self.entries[path]
        else:
            self.entries[path] = entry
        if len(self.entries) <= _MAX_IN_PIECE:
            self._branches = []
        elif self._branches:
            self._branch(path).put(path, entry)
        else:
            self._branches = [SnapshotIndex(self._depth + 1) for _ in range(16)]
            for name, each in self.entries.items():
                self._branch(name).put(name, each)

    def save(self, store: FileStore) -> str:
        """Store the pieces that have changed, and return a hash of the whole."""
        if self._saved is None:
            self._saved = store.add("", io.BytesIO(encode(self._piece(store)))).sha256
        return self._saved

    def _piece(self, store: FileStore) -> IndexNode:
        if self._branches:
            return IndexNode([], [], [], [branch.save(store) for branch in self._branches])
        entries = sorted(self.entries.items(), key=lambda item: item[0].split("/"))
        return IndexNode(
            [entry.file for _, entry in entries if entry.file],
            [path for path, entry in entries if not entry.file],
            [path for path, entry in entries if entry.is_program],
        )

    def _branch(self, path: str) -> "SnapshotIndex":
        return self._branches[hashlib.sha256(path.encode()).digest()[self._depth] % len(self._branches)]


def read_pieces(store: FileStore, sha256: str) -> Iterator[IndexNode]:
    """All the pieces of a saved list. Raises ValueError or DecodeError if one is missing or damaged."""
    stored = msgspec.convert({"path": "", "sha256": sha256, "bytes": 0}, StoredFile)
    if fault := store.fault(stored):
        raise ValueError(f"{sha256} {fault}")
    yield (piece := msgspec.json.decode(store.locate(stored).read_bytes(), type=IndexNode))
    for each in piece.pieces:
        yield from read_pieces(store, each)


def _size(entry: SnapshotEntry | None) -> int:
    return entry.file.bytes if entry and entry.file else 0
