"""Reading a text file however it was saved: gzipped or not, in any usual encoding, with any line endings."""

import gzip
import io
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import msgspec

from errands.core.errors import InputError
from errands.files.encoding import evident_encoding, guess_encoding

MAX_LINE_CHARS = 16 * 1024 * 1024

_MAX_PACKING = 200  # Real exports unpack to between 3 and 50 times their size.
_FREE_GZIP_BYTES = 128 * 1024 * 1024
_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 64 * 1024
_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook or another Office file; save the sheet as CSV",
    b"%PDF-": "a PDF, not text; export the data as CSV",
}
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")


class LongLineError(InputError):
    """A line is too long to hold in memory."""


class TextFile(msgspec.Struct, frozen=True):
    """A file whose encoding is known. It can be read any number of times."""

    path: Path
    encoding: str

    @property
    def guessed(self) -> bool:
        """Whether the encoding is a code page, which can only be guessed."""
        return not self.encoding.startswith("utf-")

    def lines(self) -> Generator[str, None, None]:
        """Each line, ending in "\\n" unless it is the last and the file does not."""
        return self._read(MAX_LINE_CHARS)

    def pieces(self) -> Generator[str, None, None]:
        """The text in short pieces, for formats that may be all on one line."""
        return self._read(_CHUNK_BYTES)

    def _read(self, most: int) -> Generator[str, None, None]:
        with open_bytes(self.path) as raw, io.TextIOWrapper(raw, self.encoding) as text:
            number = 0
            try:
                while line := text.readline(most):
                    self._check(line, number + 1)
                    number += line.endswith("\n")
                    yield line.lstrip("\ufeff")  # Files joined with `cat` have byte order marks in the middle too.
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    number += error.object[: error.start].count(b"\n")
                raise InputError(
                    f"{self.path}, near line {number + 1}: is not valid {self.encoding.upper()}, so the file is cut "
                    "short or mixes encodings; save it again as UTF-8"
                ) from None

    def _check(self, line: str, number: int) -> None:
        if len(line) == MAX_LINE_CHARS:
            raise LongLineError(f"{self.path}, line {number}: is over 16 MB long; shorten it")
        if "\0" in line:
            raise InputError(f"{self.path}, line {number}: holds binary data (a zero byte); export the file again")


def open_text(path: Path) -> TextFile:
    """Find a file's encoding, and refuse a file that is not text."""
    with open_bytes(path) as raw:
        head = raw.read(_CHUNK_BYTES)
    if not head:
        raise InputError(f"{path}: is empty; export it again")
    for magic, what in _CONTAINERS.items():
        if head.startswith(magic):
            raise InputError(f"{path}: is {what}")
    check_gzip(path)
    if encoding := evident_encoding(head):
        return TextFile(path, encoding)
    if len(_BINARY.findall(head)) > len(head) / 50:
        raise InputError(f"{path}: is a binary file, not text; export the data as CSV")
    return TextFile(path, guess_encoding(_chunks(path)))


def is_bomb(unpacked: int, packed: int, free: int) -> bool:
    """Whether data is compressed more tightly than real data is. Up to `free` unpacked bytes are always allowed."""
    return unpacked > max(free, packed * _MAX_PACKING)


def check_packing(path: Path, unpacked: int, packed: int, free: int) -> None:
    """Refuse a compression bomb."""
    if is_bomb(unpacked, packed, free):
        raise InputError(
            f"{path}: unpacks to over {_MAX_PACKING} times its size, like a compression bomb; "
            "if you trust it, save it as a plain, uncompressed file"
        )


def check_gzip(path: Path) -> None:
    """Refuse a gzip bomb before any slower work starts on it."""
    with open_bytes(path) as raw:
        if isinstance(raw, gzip.GzipFile):
            packed = cast(IO[bytes], raw.fileobj)
            while raw.read(16 * _CHUNK_BYTES):
                check_packing(path, raw.tell(), packed.tell(), _FREE_GZIP_BYTES)


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, for formats that are read out of order. A gzipped file is unpacked to a temporary one."""
    check_gzip(path)
    with open_bytes(path) as raw:
        if not isinstance(raw, gzip.GzipFile):
            yield raw
            return
        with tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(raw, unpacked)
            unpacked.seek(0)
            yield unpacked


def _chunks(path: Path) -> Iterator[bytes]:
    """The file in pieces that end with a line, so that no character is cut in two."""
    with open_bytes(path) as raw:
        while chunk := raw.read(_CHUNK_BYTES):
            yield chunk + raw.readline(_CHUNK_BYTES)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if gzipped. A failure to read them, at any point, is an InputError."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(f"{path}: is a folder, not a file; name the files in it")
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: is a pipe or a device, which cannot be read twice; save it to a file first")
        with path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(_GZIP) else raw
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is damaged or cut short; copy the file again") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path and its permissions") from None
