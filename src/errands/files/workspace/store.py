"""Files kept by the hash of their content."""

import hashlib
import uuid
from pathlib import Path
from typing import IO, Annotated

import msgspec

from errands.core.codec import file_digest

_CHUNK = 1024 * 1024


class StoredFile(msgspec.Struct, frozen=True):
    """A file's name, and the hash under which its content is kept."""

    path: str
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    bytes: int


class FileStore:
    """Any number of processes may add to it at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, path: str, source: IO[bytes]) -> StoredFile:
        """Keep a copy of what `source` holds."""
        self.folder.mkdir(parents=True, exist_ok=True)
        scratch, hasher, size = self.folder / f".partial-{uuid.uuid4().hex[:12]}", hashlib.sha256(), 0
        try:
            with scratch.open("xb") as file:
                while chunk := source.read(_CHUNK):
                    hasher.update(chunk)
                    size += file.write(chunk)
            scratch.replace(self.folder / hasher.hexdigest())
        finally:
            scratch.unlink(missing_ok=True)
        return StoredFile(path, hasher.hexdigest(), size)

    def locate(self, file: StoredFile) -> Path:
        return self.folder / file.sha256

    def fault(self, file: StoredFile) -> str | None:
        """What is wrong with the kept copy, if anything is."""
        if not self.locate(file).is_file():
            return "is missing"
        return None if file_digest(self.locate(file)) == file.sha256 else "has changed"
