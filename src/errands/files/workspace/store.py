"""Files kept by the hash of their content."""

import hashlib
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Annotated

import msgspec

from errands.core.codec import file_digest
from errands.core.storage import clear_abandoned, scratch_in, writing

_CHUNK = 1024 * 1024
_clear_once = lru_cache(maxsize=64)(clear_abandoned)  # To list the folder for each new file would take quadratic time.


class StoredFile(msgspec.Struct, frozen=True):
    """A file's name, and the hash under which its content is kept."""

    path: str
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    bytes: int


class FileStore:
    """A folder of files named by their SHA-256. Any number of processes may add to it at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, path: str, source: IO[bytes]) -> StoredFile:
        """Keep a copy of what `source` holds."""
        self.folder.mkdir(parents=True, exist_ok=True)
        _clear_once(self.folder)
        hasher, size = hashlib.sha256(), 0
        with scratch_in(self.folder, Path.touch) as scratch, writing(self.folder / PurePosixPath(path).name, scratch):
            with scratch.open("wb") as file:
                while chunk := source.read(_CHUNK):
                    hasher.update(chunk)
                    size += file.write(chunk)
            scratch.replace(self.folder / hasher.hexdigest())
        return StoredFile(path, hasher.hexdigest(), size)

    def locate(self, file: StoredFile) -> Path:
        """The path of a file's stored content."""
        return self.folder / file.sha256

    def fault(self, file: StoredFile) -> str | None:
        """What is wrong with the kept copy, if anything is."""
        if not self.locate(file).is_file():
            return "is missing"
        return None if file_digest(self.locate(file)) == file.sha256 else "has changed"
