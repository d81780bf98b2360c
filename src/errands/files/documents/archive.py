"""A zip archive whose size is known to be bounded, whatever its headers claim. Office files are such archives."""

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator

from errands.files.documents import limits
from errands.files.documents.model import Refused, Unreadable, damaged, encrypted, too_large
from errands.files.documents.reading import Reading
from errands.files.encoding import guess_encoding

_CHUNK = 64 * 1024
_ENTRY = b"PK\x01\x02"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Archive:
    """Opening one reads only its directory."""

    def __init__(self, data: bytes) -> None:
        if data.count(_ENTRY) > limits.ARCHIVE_ENTRIES:  # Counted first: listing millions would itself take minutes.
            raise Refused(f"holds more than {limits.ARCHIVE_ENTRIES:,} files; send only those that are needed")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN as error:
            raise damaged("its zip directory cannot be read") from error
        self.members = [member for member in self._zip.infolist() if not member.filename.endswith("/")]
        self.size = sum(member.file_size for member in self.members)
        self._by_name = {member.filename.replace("\\", "/").lstrip("/").lower(): member for member in self.members}

    def find(self, name: str) -> zipfile.ZipInfo | None:
        return self._by_name.get(name.lower())

    def admit(self, reading: Reading) -> dict[str, str]:
        """Refuse an archive that is too large or lies about its size. Gives what is wrong with each bad member."""
        count_unpacked(self.size, reading)
        broken = {}
        for member in self.members:
            try:
                for _ in self.chunks(member):
                    pass
            except Refused:
                raise
            except Unreadable as error:
                broken[member.filename] = str(error)
        return broken

    def read(self, member: zipfile.ZipInfo) -> bytes:
        if member.file_size > limits.FILE_BYTES:
            raise too_large()
        return b"".join(self.chunks(member))

    def chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        if member.flag_bits & _ENCRYPTED:
            raise encrypted()
        # Python unpacks the other methods without a bound on each step.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("is packed by a method other than Deflate; pack it again as an ordinary zip")
        # Left to itself, zipfile stops at the stated size, and a lie would pass for damage.
        unbounded, size = copy.copy(member), 0
        unbounded.file_size += 2 * _CHUNK
        try:
            with self._zip.open(unbounded) as file:
                while chunk := file.read(_CHUNK):
                    size += len(chunk)
                    if size > member.file_size:
                        raise Refused(
                            f"is damaged or a zip bomb: {member.filename} unpacks to more than the "
                            f"{member.file_size:,} bytes that it states; pack it again"
                        )
                    yield chunk
        except _BROKEN as error:
            raise damaged(f"{member.filename} cannot be unpacked") from error

    def names(self) -> list[str]:
        """Each member's name. Windows writes them in its own code page, and macOS in UTF-8, without saying so."""
        unmarked = {m: m.filename.encode("cp437", "replace") for m in self.members if not m.flag_bits & _UTF8_NAME}
        encoding = guess_encoding([b"\n".join(unmarked.values())])
        return [unmarked[m].decode(encoding, "replace") if m in unmarked else m.filename for m in self.members]


def count_unpacked(size: int, reading: Reading) -> None:
    """Archives inside archives share one allowance."""
    reading.unpacked += size
    if reading.unpacked > limits.UNPACKED_BYTES:
        raise Refused(f"unpacks to more than the limit of {limits.UNPACKED_BYTES >> 30} GB; split it or shorten it")
