"""Unpacking somebody else's zip. Every name and size is checked before a byte is written."""

import re
import shutil
import stat
import zipfile
from pathlib import Path

from errands.core.errors import InputError
from errands.files.errors import UnreadableError
from errands.files.text import is_bomb
from errands.files.zips import ZipArchive, check_member

_FREE_BYTES = 256 * 1024**2


def unzip(archive: Path, into: Path) -> None:
    """Unpack an archive into an empty folder, or raise InputError."""
    try:
        with archive.open("rb") as file:
            packed = ZipArchive(file)
            for member in packed.zip.infolist():
                if fault := _fault(member):
                    raise InputError(f"{archive} is refused: {member.filename[:200]!r} {fault}; pack it again")
                check_member(member)
            _require_room(archive, packed, into)
            for member in packed.members:
                _extract(archive, packed, member, into)
    except UnreadableError as error:
        raise InputError(f"{archive} {error}") from error


def _parts(member: zipfile.ZipInfo) -> list[str]:
    return [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".")]


def _fault(member: zipfile.ZipInfo) -> str | None:
    parts = _parts(member)
    if member.filename.startswith(("/", "\\")) or any(re.match(r"[A-Za-z]:", part) for part in parts):
        return "is an absolute path"
    if any(not part.strip(". ") for part in parts):  # Windows drops the space from ".. ".
        return "leads out of the archive"
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device, not a file"
    return None


def _require_room(archive: Path, packed: ZipArchive, into: Path) -> None:
    size, on_disk = packed.size, archive.stat().st_size
    if is_bomb(size, on_disk, _FREE_BYTES):
        raise InputError(
            f"{archive} is refused as a zip bomb: its {on_disk:,} bytes unpack to {size:,}; "
            "if you trust it, unpack it yourself and give the folder"
        )
    if size > shutil.disk_usage(into).free:
        raise InputError(f"{archive} unpacks to {size:,} bytes, more than is free in {into.parent}; make room")


def _extract(archive: Path, packed: ZipArchive, member: zipfile.ZipInfo, into: Path) -> None:
    parts = _parts(member)
    if not parts or parts[0] == "__MACOSX" or member.filename.endswith("\\"):
        return
    target = into.joinpath(*parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
    except OSError as error:
        raise InputError(
            f"{archive} is refused: {member.filename[:200]!r} cannot be unpacked ({error.strerror}); pack it again"
        ) from error
    with file:
        file.writelines(packed.chunks(member))
