"""Zip and gzip archives: each member is read in turn, as any other file would be. Nothing is written to disk."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable
from functools import partial

from errands.files.documents import limits
from errands.files.documents.archive_limits import check_archive, count_unpacked, load_member, open_archive
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.formats import read_source
from errands.files.documents.model import InputFile
from errands.files.encoding import guess_encoding
from errands.files.errors import BombError, UnreadableError, damaged, too_large

_LISTED = 2000
_UTF8_NAME = 0x800


def read_zip(source: InputFile, builder: DocumentBuilder) -> None:
    """List a zip archive's files, then read each."""
    check_depth(builder)
    archive = open_archive(source.data)
    broken = check_archive(archive, builder)
    if broken and len(broken) == len(archive.members):
        raise UnreadableError(next(iter(broken.values())))
    members = [
        (name, m) for name, m in zip(_names(archive.members), archive.members, strict=True) if not _is_system_file(name)
    ]
    if not members:
        builder.note_empty("holds no files")
    builder.heading(f"Archive of {len(members):,} file{'' if len(members) == 1 else 's'}")
    builder.write(*(f"{one_line(name)} ({member.file_size:,} bytes)" for name, member in members[:_LISTED]))
    if len(members) > _LISTED:
        builder.note(f"Only the first {_LISTED:,} files are listed.")
    for done, (name, member) in enumerate(members):
        if builder.members == limits.MEMBERS_READ:
            builder.note_unchecked(
                f"The last {len(members) - done:,} files were not read: the limit is {limits.MEMBERS_READ}."
            )
            break
        builder.members += 1
        with builder.part(name, following=min(len(members), limits.MEMBERS_READ) - done - 1):
            builder.heading(f"File: {name}")
            read_inner(name, partial(load_member, archive, member), builder)


def read_gzip(source: InputFile, builder: DocumentBuilder) -> None:
    """Read the one file in a gzip archive."""
    check_depth(builder)
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(source.data)).read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("its gzip data cannot be unpacked") from error
    if len(data) > limits.FILE_BYTES:
        raise too_large(limits.FILE_BYTES, "unpacks to more than")
    count_unpacked(len(data), builder)
    name = source.name.removesuffix(".gz")
    with builder.inside(name):
        read_source(InputFile(name, data), builder)


def read_inner(name: str, load: Callable[[], bytes], builder: DocumentBuilder) -> None:
    """Read a file that lies inside another. If it cannot be read, that is noted and the reading goes on."""
    with builder.inside(name):
        try:
            # An empty member, such as a package's __init__.py, is no fault of the archive's.
            if data := load():
                read_source(InputFile(name, data), builder)
        except BombError:
            raise
        except UnreadableError as error:
            builder.write("[not read]")
            builder.unreadable(error)


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Each member's name. Windows writes them in its own code page, and macOS in UTF-8, without saying so."""
    unmarked = {m: m.filename.encode("cp437", "replace") for m in members if not m.flag_bits & _UTF8_NAME}
    encoding = guess_encoding([b"\n".join(unmarked.values())])
    return [unmarked[m].decode(encoding, "replace") if m in unmarked else m.filename for m in members]


def check_depth(builder: DocumentBuilder) -> None:
    """Refuse an archive that lies inside too many others."""
    if len(builder.within) >= limits.ARCHIVE_DEPTH:
        raise UnreadableError(f"lies inside {limits.ARCHIVE_DEPTH} other archives; unpack those first")


def _is_system_file(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.rpartition("/")[2] in (".DS_Store", "Thumbs.db")
