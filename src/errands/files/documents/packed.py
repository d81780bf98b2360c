"""Zip and gzip archives: each member is read in turn, as any other file would be. Nothing is written to disk."""

import gzip
import io
import zipfile
import zlib

from errands.files.documents import limits
from errands.files.documents.archive import Archive, count_unpacked
from errands.files.documents.formats import read_source
from errands.files.documents.model import Refused, Source, Unreadable, damaged, too_large
from errands.files.documents.reading import Reading, one_line

_LISTED = 2000


def read_zip(source: Source, reading: Reading) -> None:
    _check_depth(reading)
    archive = Archive(source.data)
    broken = archive.admit(reading)
    if broken and len(broken) == len(archive.members):
        raise Unreadable(next(iter(broken.values())))
    members = [(name, m) for name, m in zip(archive.names(), archive.members, strict=True) if not _is_litter(name)]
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


def read_gzip(source: Source, reading: Reading) -> None:
    _check_depth(reading)
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(source.data)).read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("its gzip data cannot be unpacked") from error
    if len(data) > limits.FILE_BYTES:
        raise too_large("unpacks to more than")
    count_unpacked(len(data), reading)
    name = source.name.removesuffix(".gz")
    with reading.inside(name):
        read_source(Source(name, data), reading)


def _read_member(archive: Archive, member: zipfile.ZipInfo, name: str, reading: Reading) -> None:
    with reading.inside(name):
        try:
            # An empty member, such as a package's __init__.py, is no fault of the archive's.
            if data := archive.read(member):
                read_source(Source(name, data), reading)
        except Refused:
            raise
        except Unreadable as error:
            reading.write("[not read]")
            reading.unreadable(error)


def _check_depth(reading: Reading) -> None:
    if len(reading.within) >= limits.ARCHIVE_DEPTH:
        raise Unreadable(f"lies inside {limits.ARCHIVE_DEPTH} other archives; unpack those first")


def _is_litter(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.rpartition("/")[2] in (".DS_Store", "Thumbs.db")
