"""`checksums.sha256`, in the form that `sha256sum -c` reads."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from errands.core.codec import file_digest
from errands.core.errors import InputError
from errands.core.text import defused

CHECKSUMS = "checksums.sha256"
_LINE = re.compile(r"(?P<escaped>\\?)(?P<sha256>[0-9a-fA-F]{64}) [ *]?(?P<name>.+)")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r"}
_LEVELS = 4  # How far below the top of an export a trajectory lies.


def write_checksums(folder: Path) -> int:
    """List every file under the folder. Returns how many there are."""
    count = 0
    with (folder / CHECKSUMS).open("wb") as listing:
        for name in names_under(folder):
            if name != CHECKSUMS:
                spelled = name.translate(str.maketrans(_ESCAPES))
                listing.write(os.fsencode("\\" * (spelled != name) + f"{file_digest(folder / name)}  {spelled}\n"))
                count += 1
    return count


def verify_checksums(path: Path) -> int:
    """Refuse a folder, or a part of one, that differs from its checksums. Returns how many files were checked."""
    if (path / CHECKSUMS).is_file():
        return _verify(path, PurePosixPath())
    whole = path.resolve()
    top = next((folder for folder in whole.parents[:_LEVELS] if (folder / CHECKSUMS).is_file()), None)
    return _verify(top, PurePosixPath(whole.relative_to(top).as_posix())) if top else 0


def names_under(folder: Path, prefix: str = "") -> Iterator[str]:
    """The name of each file, from the folder down, in an order that is the same everywhere."""
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 - a job may hold 100,000 trials, and names are lighter.
        if (folder / name).is_dir():
            yield from names_under(folder / name, f"{prefix}{name}/")
        else:
            yield prefix + name


def _verify(top: Path, part: PurePosixPath) -> int:
    count = 0
    for place, sha256, name in _entries(top / CHECKSUMS, strict=not part.parts):
        if not name.is_relative_to(part) or str(name) == CHECKSUMS:
            continue
        file = top / name
        if ".." in name.parts or PureWindowsPath(name).anchor or not file.resolve().is_relative_to(top.resolve()):
            raise InputError(f"{place} names a file outside {top}; get the archive again from its source")
        if fault := "is missing" if not file.is_file() else "has changed" * (file_digest(file) != sha256):
            raise InputError(
                f"{defused(str(file))} {fault}, so it fails its checksum ({place}); get the archive again, "
                f"or remove {CHECKSUMS} if the change is yours"
            )
        count += 1
    return count


def _entries(listing: Path, strict: bool) -> Iterator[tuple[str, str, PurePosixPath]]:
    """A listing further up may be somebody else's, so its odd lines are passed over."""
    plain = {spelled: char for char, spelled in _ESCAPES.items()}
    with listing.open("rb") as file:
        for number, raw in enumerate(file, 1):
            line, place = os.fsdecode(raw.removeprefix(b"\xef\xbb\xbf")).rstrip("\r\n"), f"{listing}, line {number}"
            if (entry := _LINE.fullmatch(line)) and "\0" not in line:
                name = re.sub(r"\\[\\nr]", lambda found: plain[found[0]], entry["name"]) if entry["escaped"] else None
                yield place, entry["sha256"].lower(), PurePosixPath(name or entry["name"])
            elif strict and line.strip() and not line.startswith("#"):
                raise InputError(f"{place} is not a SHA-256 and a file's name; get the archive again from its source")
