"""The workspace: `inputs/` to read, `output/` for deliverables, and scratch files anywhere else."""

import os
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec

from errands.files.workspace import folder
from errands.files.workspace.folder import ConfinedFolder, FolderError, split
from errands.files.workspace.index import IndexNode, SnapshotEntry, SnapshotIndex, read_pieces
from errands.files.workspace.store import FileStore
from errands.files.workspace.temporary import PrivateTempDir

INPUTS = "inputs"
OUTPUT = "output"


class TrackedFolder(ConfinedFolder):
    """An episode's working folder, in a temporary directory, with snapshots that it can be restored to."""

    def __init__(self, snapshots: Path | None = None) -> None:
        self._home = PrivateTempDir()
        super().__init__(self.private_folder("work"))
        self._store = FileStore(snapshots or self.private_folder("snapshots"))
        self._index = SnapshotIndex()  # As of the last snapshot.
        self._marks: dict[str, tuple[int, ...]] = {}  # How each file looked when it was kept.
        self._strays = 0
        self._written: set[str] | None = None  # Since the last snapshot. None if more than that may have changed.
        self.make_folder(INPUTS)
        self.make_folder(OUTPUT)

    def private_folder(self, name: str) -> Path:
        """A folder beside the workspace, which is in no snapshot and goes when the workspace does."""
        (path := self._home.path / name).mkdir(exist_ok=True)
        return path

    def attach(self, name: str, source: IO[bytes]) -> None:
        """Copy a file into `inputs/`."""
        super().write(f"{INPUTS}/{name}", source, 0o444)

    def write(self, path: str, source: IO[bytes], mode: int = 0o644) -> None:
        """Write a file anywhere but in `inputs/`."""
        parts = split(path)
        if "".join(parts[:1]).casefold() == INPUTS:
            raise FolderError(f"{INPUTS}/ is read-only. Write deliverables to {OUTPUT}/, and scratch files elsewhere.")
        written, self._written = self._written, None  # A write that fails may yet have made folders.
        name = "/".join(parts)
        is_alias = name not in self._index.entries and self.has_file(path)  # As where case is ignored.
        super().write(path, source, mode)
        if written is not None and not is_alias:
            written.add(name)
            self._written = written

    def check_size(self) -> None:
        """Raise FolderError if the folder holds too many files or bytes."""
        self.scan(leave_out=INPUTS)

    def snapshot(self, *, rescan: bool = True) -> str:
        """Keep all but `inputs/`, and return an id that depends on the content alone.

        Pass `rescan=False` if only `write` and `restore` can have changed the files since the last snapshot. The cost
        is then that of the changes, however many files there are.
        """
        written, self._written = self._written, None
        if rescan or written is None or not self._took_in(written):
            self._rescan()
        self._written = set()
        return self._index.save(self._store)

    def restore(self, snapshot: str) -> None:
        """Make all but `inputs/` as it was."""
        pieces = self._read(snapshot)
        self._written = None
        self.root.chmod(0o755)
        self._home.discard([path for path in self.root.iterdir() if path.name != INPUTS])
        for piece in pieces:
            for name in piece.folders:
                self.make_folder(name)
            for file in piece.files:
                with self._store.locate(file).open("rb") as source:
                    super().write(file.path, source, 0o755 if file.path in piece.programs else 0o644)

    def files_of(self, snapshot: str) -> dict[str, Path]:
        """Where the content of each file of a snapshot is kept."""
        return {file.path: self._store.locate(file) for piece in self._read(snapshot) for file in piece.files}

    def close(self) -> None:
        """Delete the folder. Snapshots that are stored elsewhere remain."""
        self._home.remove()

    def _took_in(self, written: set[str]) -> bool:
        """Add these files to the index. False if the workspace may now be beyond its limits."""
        for path in written:
            for parent in PurePosixPath(path).parents[:-1]:
                self._index.put(str(parent), SnapshotEntry())
            self._keep(path)
        return len(self._index.entries) + self._strays <= folder.MAX_ENTRIES and self._index.bytes <= folder.MAX_BYTES

    def _rescan(self) -> None:
        now = self._now()
        listing = self.scan(leave_out=INPUTS)
        self._strays = len(listing.strays)
        for path in self._index.entries.keys() - listing.files.keys() - set(listing.folders):
            self._index.put(path, None)
            self._marks.pop(path, None)
        for path in listing.folders:
            self._index.put(path, SnapshotEntry())
            self._marks.pop(path, None)
        for path, entry in listing.files.items():
            mark = (entry.st_ino, entry.st_size, entry.st_mtime_ns, entry.st_ctime_ns)
            if self._marks.get(path) != mark:
                self._keep(path)
                # A file's times are coarse, so one that changed in this very tick may change again unnoticed.
                if entry.st_ctime_ns < now:
                    self._marks[path] = mark

    def _now(self) -> int:
        """The time by the file system's own clock."""
        (clock := self._home.path / "clock").touch()
        return clock.stat().st_ctime_ns

    def _keep(self, path: str) -> None:
        self._marks.pop(path, None)
        try:
            with self.open(path) as source:
                is_program = bool(os.fstat(source.fileno()).st_mode & stat.S_IXUSR)
                self._index.put(path, SnapshotEntry(self._store.add(path, source), is_program))
        except FolderError:  # It has just gone, or its owner may not read it.
            self._index.put(path, None)

    def _read(self, snapshot: str) -> list[IndexNode]:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            pieces = list(read_pieces(self._store, snapshot))
            if not any(self._store.fault(file) for piece in pieces for file in piece.files):
                return pieces
        raise FolderError(f"There is no snapshot {snapshot[:64]}.")
