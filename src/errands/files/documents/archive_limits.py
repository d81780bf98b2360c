"""The document reader's limits on zip archives. Archives inside archives count towards the same limits."""

import io
import zipfile

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder
from errands.files.errors import BombError, UnreadableError, too_large
from errands.files.zips import ZipArchive


def open_archive(data: bytes) -> ZipArchive:
    """Read an archive's directory, unless it has too many entries."""
    return ZipArchive(io.BytesIO(data), limits.ARCHIVE_ENTRIES)


def check_archive(archive: ZipArchive, builder: DocumentBuilder) -> dict[str, str]:
    """Refuse an archive that is too large or understates its size. Returns the fault of each damaged member."""
    count_unpacked(archive.size, builder)
    broken = {}
    for member in archive.members:
        try:
            for _ in archive.chunks(member):
                pass
        except BombError:
            raise
        except UnreadableError as error:
            broken[member.filename] = str(error)
    return broken


def load_member(archive: ZipArchive, member: zipfile.ZipInfo) -> bytes:
    """A member's content, unless it is over the limit for one file."""
    if member.file_size > limits.FILE_BYTES:
        raise too_large(limits.FILE_BYTES)
    return archive.read(member)


def count_unpacked(size: int, builder: DocumentBuilder) -> None:
    """Add to the bytes unpacked from one file, and refuse it once they are over the limit."""
    builder.unpacked += size
    if builder.unpacked > limits.UNPACKED_BYTES:
        raise BombError(f"unpacks to more than the limit of {limits.UNPACKED_BYTES >> 30} GB; split it or shorten it")
