"""Appending to a run's files, and replacing them, so that they survive a kill at any moment."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from errands.core.errors import InputError

READ_AHEAD = 2**17  # Bytes. With the default, a long line takes several system calls.


def whole_lines(path: Path, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset. A last line with no end is still being written, or was cut off by a kill."""
    if not path.is_file():
        raise InputError(f"{path} is missing; restore the run from a copy")
    with path.open("rb", buffering=READ_AHEAD) as file:
        file.seek(offset)
        for line in file:
            if line.endswith(b"\n"):
                yield offset, line
            offset += len(line)


class Appender:
    """A file that only ever ends in a whole line, or in the start of one that the next writer drops."""

    def __init__(self, path: Path) -> None:
        self.size = sum(len(line) for _, line in whole_lines(path))
        self._file = path.open("r+b", buffering=0)
        self._file.truncate(self.size)

    def append(self, line: bytes) -> int:
        """Returns the line's offset."""
        offset, rest = self.size, memoryview(line + b"\n")
        self._file.seek(offset)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            self._file.truncate(offset)
            error.filename = self._file.name
            raise
        self.size += len(line) + 1
        return offset

    def sync(self) -> None:
        with suppress(OSError):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def replace_file(path: Path, content: Iterable[bytes]) -> None:
    """A kill at any moment leaves either the old file or the new one."""
    scratch = path.with_name(f".{path.name}")
    with scratch.open("wb") as file:
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)
