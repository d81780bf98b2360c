"""Zip and gzip archives: each member is read in turn, as any other file would be. Nothing is written to disk."""

import gzip
import io
import zipfile
import zlib

from errands.files.documents import limits
from errands.files.documents.archive import check_archive, count_unpacked, load_member, open_archive
from errands.files.documents.formats import read_source
from errands.files.documents.model import InputFile
from errands.files.documents.reading import DocumentBuilder, one_line
from errands.files.encoding import guess_encoding
from errands.files.errors import BombError, UnreadableError, damaged, too_large
from errands.files.zips import ZipArchive

_LISTED = 2000
_UTF8_NAME = 0x800


def read_zip(source: InputFile, reading: DocumentBuilder) -> None:
    _check_depth(reading)
    archive = open_archive(source.data)
    broken = check_archive(archive, reading)
    if broken and len(broken) == len(archive.members):
        raise UnreadableError(next(iter(broken.values())))
    members = [
        (name, m) for name, m in zip(_names(archive.members), archive.members, strict=True) if not _is_litter(name)
    ]
    if not members:
        reading.empty("holds no files")
    reading.heading(f"Archive of {len(members):,} file{'' if len(members) == 1 else 's'}")
    reading.write(*(f"{one_line(name)} ({member.file_size:,} bytes)" for name, member in members[:_LISTED]))
    if len(members) > _LISTED:
        reading.note(f"Only the first {_LISTED:,} files are listed.")
    for done, (name, member) in enumerate(members):
        if reading.members == limits.MEMBERS_READ:
            reading.doubt(f"The last {len(members) - done:,} files were not read: the limit is {limits.MEMBERS_READ}.")
            break
        reading.members += 1
        with reading.part(name, following=min(len(members), limits.MEMBERS_READ) - done - 1):
            reading.heading(f"File: {name}")
            _read_member(archive, member, name, reading)


def read_gzip(source: InputFile, reading: DocumentBuilder) -> None:
    _check_depth(reading)
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(source.data)).read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("its gzip data cannot be unpacked") from error
    if len(data) > limits.FILE_BYTES:
        raise too_large(limits.FILE_BYTES, "unpacks to more than")
    count_unpacked(len(data), reading)
    name = source.name.removesuffix(".gz")
    with reading.inside(name):
        read_source(InputFile(name, data), reading)


def _read_member(archive: ZipArchive, member: zipfile.ZipInfo, name: str, reading: DocumentBuilder) -> None:
    with reading.inside(name):
        try:
            # An empty member, such as a package's __init__.py, is no fault of the archive's.
            if data := load_member(archive, member):
                read_source(InputFile(name, data), reading)
        except BombError:
            raise
        except UnreadableError as error:
            reading.write("[not read]")
            reading.unreadable(error)


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Each member's name. Windows writes them in its own code page, and macOS in UTF-8, without saying so."""
    unmarked = {m: m.filename.encode("cp437", "replace") for m in members if not m.flag_bits & _UTF8_NAME}
    encoding = guess_encoding([b"\n".join(unmarked.values())])
    return [unmarked[m].decode(encoding, "replace") if m in unmarked else m.filename for m in members]


def _check_depth(reading: DocumentBuilder) -> None:
    if len(reading.within) >= limits.ARCHIVE_DEPTH:
        raise UnreadableError(f"lies inside {limits.ARCHIVE_DEPTH} other archives; unpack those first")


def _is_litter(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.rpartition("/")[2] in (".DS_Store", "Thumbs.db")
