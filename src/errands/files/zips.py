"""Reading a zip archive from an untrusted source. Office files are zip archives too."""

import copy
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from errands.files.errors import BombError, UnreadableError, damaged, encrypted

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)

_MAX_ENTRIES = 2_000_000
_CHUNK = 64 * 1024
_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1


class ZipArchive:
    """A zip archive that never unpacks to more than `size` bytes, whatever its headers claim.

    Opening one reads only its directory, so the caller can compare `size` with its own limit before anything is
    unpacked. Every fault is an UnreadableError. The caller closes `file`.
    """

    def __init__(self, file: IO[bytes], max_entries: int = _MAX_ENTRIES) -> None:
        if _count_entries(file) > max_entries:
            raise BombError(f"holds more than {max_entries:,} files; send only those that are needed")
        try:
            self.zip = zipfile.ZipFile(file)
        except ZIP_ERRORS as error:
            raise damaged("its zip directory cannot be read") from error
        self.members = [member for member in self.zip.infolist() if not member.filename.endswith("/")]
        self.size = sum(member.file_size for member in self.zip.infolist())
        self._by_name = {member.filename.replace("\\", "/").lstrip("/").lower(): member for member in self.members}

    def find(self, name: str) -> zipfile.ZipInfo | None:
        """The member of this name, in any letter case."""
        return self._by_name.get(name.lower())

    def read(self, member: zipfile.ZipInfo) -> bytes:
        """A member's whole content."""
        return b"".join(self.chunks(member))

    def chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        """A member's content, in pieces of bounded size."""
        check_member(member)
        # Left to itself, zipfile stops at the stated size, and a false size would pass for damage.
        unbounded, size = copy.copy(member), 0
        unbounded.file_size += 2 * _CHUNK
        try:
            with self.zip.open(unbounded) as file:
                while chunk := file.read(_CHUNK):
                    size += len(chunk)
                    if size > member.file_size:
                        raise BombError(
                            f"is damaged or a zip bomb: {member.filename} unpacks to more than the "
                            f"{member.file_size:,} bytes that it states; pack it again"
                        )
                    yield chunk
        except ZIP_ERRORS as error:
            raise damaged(f"{member.filename} cannot be unpacked") from error


def check_member(member: zipfile.ZipInfo) -> None:
    """Refuse a member that is encrypted, or that Python would unpack without a bound on each step."""
    if member.flag_bits & _ENCRYPTED:
        raise encrypted()
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("is packed by a method other than Deflate; pack it again as an ordinary zip")


def _count_entries(file: IO[bytes]) -> int:
    """Count the directory's entries by their signature, since listing millions of them would take minutes."""
    file.seek(0)
    return sum(chunk.count(_ENTRY_SIGNATURE) for chunk in iter(lambda: file.read(_CHUNK), b""))
