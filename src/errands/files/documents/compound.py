"""Compound files, which hold Office documents from before 2007 and every encrypted one since."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import olefile

from errands.files.documents import limits
from errands.files.errors import UnsupportedError, damaged, encrypted

Compound: TypeAlias = "olefile.OleFileIO[str]"

_DOC_ENCRYPTED, _DOC_SECOND_TABLE = 0x0100, 0x0200
_DOC_PIECE_TABLE = 0x01A2
_DOC_NARROW_PIECE = 0x4000_0000
_XLS_PASSWORD = b"\x2f\x00"
_PPT_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*\x14?|[\x01-\x06\x08\x14\x15\x1f]")


def compound_kind(data: bytes, streams: dict[str, str]) -> str:
    """The format of a compound file, such as "doc", told from the names of its streams."""
    with _open(data) as file:
        name = next((name for name in streams if file.exists(name)), None)
        if file.exists("EncryptedPackage") or (name and _is_encrypted(file, name, streams[name])):
            raise encrypted()
    if name is None:
        raise UnsupportedError("is an Outlook, Visio or other compound file, which cannot be read; save it as PDF")
    return streams[name]


def doc_text(data: bytes) -> str:
    """The bare text of a Word 97 document, which is stored as a list of pieces ([MS-DOC] 2.4.1)."""
    with _open(data) as file:
        main = _stream(file, "WordDocument")
        table = _stream(file, "1Table" if _doc_flags(main) & _DOC_SECOND_TABLE else "0Table")
    (at,) = struct.unpack_from("<I", main, _DOC_PIECE_TABLE)
    while table[at] == 1:  # Formatting comes first.
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    starts = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    text = io.StringIO()
    for n in range(count):
        (place,) = struct.unpack_from("<I", table, at + 5 + 4 * len(starts) + 8 * n + 2)
        length = max(starts[n + 1] - starts[n], 0)
        if place & _DOC_NARROW_PIECE:
            place = (place ^ _DOC_NARROW_PIECE) // 2
            text.write(main[place : place + length].decode("cp1252", "replace"))
        else:
            text.write(main[place : place + 2 * length].decode("utf-16-le", "replace"))
        if text.tell() > 2 * limits.TEXT_CHARS:
            break
    return _FIELD_CODE.sub("", text.getvalue()).replace("\x07\x07", "\n").replace("\x07", " | ").replace("\x1e", "-")


@contextmanager
def _open(data: bytes) -> Iterator[Compound]:
    # olefile takes the header's word for how much to read, and would follow a loop of sectors that many times.
    shift, _, _, tables, _, _, _, _, small_tables, _, table_lists = struct.unpack_from("<HH6x9I", data, 30)
    if shift not in (9, 12) or max(tables, small_tables, table_lists) > len(data) >> shift:
        raise damaged("its header does not fit its size")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            sizes = [getattr(file, "root").size, *map(file.get_size, file.listdir())]  # noqa: B009 - not in the stubs
            if max(sizes) > len(data):
                raise damaged("a stream is longer than the file")
            yield file
    except (OSError, AttributeError) as error:
        raise damaged("its directory cannot be read") from error


def _stream(file: Compound, name: str) -> bytes:
    return file.openstream(name).read()


def _doc_flags(main: bytes) -> int:
    return int.from_bytes(main[10:12], "little")


def _is_encrypted(file: Compound, name: str, kind: str) -> bool:
    if kind == "ppt":
        return file.exists("Current User") and _stream(file, "Current User")[12:16] == _PPT_ENCRYPTED
    main = _stream(file, name)
    if kind == "doc":
        return bool(_doc_flags(main) & _DOC_ENCRYPTED)
    second = 4 + int.from_bytes(main[2:4], "little")  # The password's record is the second, or follows an empty one.
    return _XLS_PASSWORD in (main[second : second + 2], main[second + 4 : second + 6])
