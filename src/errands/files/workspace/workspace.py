"""The workspace: `inputs/` to read, `output/` for deliverables, and scratch files anywhere else."""

import io
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from errands.core.codec import encode
from errands.files.workspace.folder import Folder, Refused, split
from errands.files.workspace.store import FileStore, StoredFile
from errands.files.workspace.temporary import TemporaryHome

INPUTS = "inputs"
OUTPUT = "output"
_SETTLED_NS = 2 * 10**9  # A file's times are coarse, so one that changed just now may change again unnoticed.


class _Snapshot(msgspec.Struct, frozen=True):
    files: list[StoredFile]
    folders: list[str]
    programs: list[str]


class Workspace(Folder):
    """It lies in a temporary folder of its own. Its snapshots may be kept elsewhere, and outlive it."""

    def __init__(self, snapshots: Path | None = None) -> None:
        self._home = TemporaryHome()
        super().__init__(self.private_folder("work"))
        self._store = FileStore(snapshots or self.private_folder("snapshots"))
        self._known: dict[str, tuple[tuple[int, ...], StoredFile]] = {}
        self.make_folder(INPUTS)
        self.make_folder(OUTPUT)

    def private_folder(self, name: str) -> Path:
        """A folder beside the workspace, which is in no snapshot and goes when the workspace does."""
        (folder := self._home.path / name).mkdir(exist_ok=True)
        return folder

    def attach(self, name: str, source: IO[bytes]) -> None:
        """Copy a file into `inputs/`."""
        super().write(f"{INPUTS}/{name}", source, 0o444)

    def write(self, path: str, source: IO[bytes], mode: int = 0o644) -> None:
        if "".join(split(path)[:1]).casefold() == INPUTS:
            raise Refused(f"{INPUTS}/ is read-only. Write deliverables to {OUTPUT}/, and scratch files elsewhere.")
        super().write(path, source, mode)

    def check_size(self) -> None:
        """Refused if the workspace holds too much."""
        self.scan(leave_out=INPUTS)

    def snapshot(self) -> str:
        """Keep all but `inputs/`, and return an id that depends on the content alone."""
        listing, files = self.scan(leave_out=INPUTS), []
        for path, entry in listing.files.items():
            with suppress(Refused):  # It has just gone, or its owner may not read it.
                files.append(self._kept(path, entry))
        programs = [path for path, entry in listing.files.items() if entry.st_mode & stat.S_IXUSR]
        return self._store.add("", io.BytesIO(encode(_Snapshot(files, listing.folders, programs)))).sha256

    def restore(self, snapshot: str) -> None:
        """Make all but `inputs/` as it was."""
        saved = self._read(snapshot)
        self.root.chmod(0o755)
        self._home.discard([path for path in self.root.iterdir() if path.name != INPUTS])
        for folder in saved.folders:
            self.make_folder(folder)
        for file in saved.files:
            with self._store.locate(file).open("rb") as source:
                super().write(file.path, source, 0o755 if file.path in saved.programs else 0o644)

    def close(self) -> None:
        self._home.remove()

    def _kept(self, path: str, entry: os.stat_result) -> StoredFile:
        mark = (entry.st_ino, entry.st_size, entry.st_mtime_ns, entry.st_ctime_ns)
        if path in self._known and self._known[path][0] == mark:
            return self._known[path][1]
        is_settled = time.time_ns() - entry.st_ctime_ns > _SETTLED_NS
        with self.open(path) as source:
            file = self._store.add(path, source)
        if is_settled:
            self._known[path] = mark, file
        return file

    def _read(self, snapshot: str) -> _Snapshot:
        unknown = Refused(f"There is no snapshot {snapshot[:64]}.")
        try:
            index = msgspec.convert({"path": "", "sha256": snapshot, "bytes": 0}, StoredFile)
            saved = msgspec.json.decode(self._store.locate(index).read_bytes(), type=_Snapshot)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            raise unknown from None
        if any(map(self._store.fault, [index, *saved.files])):
            raise unknown
        return saved
