"""Unpacking somebody else's zip. Every name and size is checked before a byte is written."""

import re
import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from errands.core.errors import InputError

_MAX_MEMBERS = 2_000_000
_FREE_BYTES = 256 * 1024**2
_MAX_RATIO = 200  # Trajectories pack about 20 to 1, and zeros 1,000 to 1.
_ENCRYPTED = 0x1
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


def unzip(archive: Path, into: Path) -> None:
    """zipfile stops at each member's stated size, so the stated sizes bound what is written."""
    try:
        with zipfile.ZipFile(archive) as packed:
            members = packed.infolist()
            for member in members:
                if fault := _fault(member):
                    raise InputError(f"{archive} is refused: {member.filename[:200]!r} {fault}; pack it again")
            _require_room(archive, members, into)
            for member in members:
                _extract(archive, packed, member, into)
    except InputError:
        raise
    except _BROKEN as error:
        raise InputError(f"{archive} is damaged or cut short ({error}); download it again") from error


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
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # Python unpacks the other methods without a bound on each step.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by a method other than Deflate"
    return None


def _require_room(archive: Path, members: list[zipfile.ZipInfo], into: Path) -> None:
    size, packed = sum(member.file_size for member in members), archive.stat().st_size
    if len(members) > _MAX_MEMBERS or size > max(_FREE_BYTES, _MAX_RATIO * packed):
        raise InputError(
            f"{archive} is refused as a zip bomb: its {packed:,} bytes unpack to {size:,}, in {len(members):,} files; "
            "if you trust it, unpack it yourself and give the folder"
        )
    if size > shutil.disk_usage(into).free:
        raise InputError(f"{archive} unpacks to {size:,} bytes, more than is free in {into.parent}; make room")


def _extract(archive: Path, packed: zipfile.ZipFile, member: zipfile.ZipInfo, into: Path) -> None:
    parts = _parts(member)
    if not parts or parts[0] == "__MACOSX" or member.filename.endswith(("/", "\\")):
        return
    target = into.joinpath(*parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
    except OSError as error:
        raise InputError(
            f"{archive} is refused: {member.filename[:200]!r} cannot be unpacked ({error.strerror}); pack it again"
        ) from error
    with file, packed.open(member) as content:
        shutil.copyfileobj(content, file)
