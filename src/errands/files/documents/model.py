"""What goes into the reader, and what comes out."""

from pathlib import PurePosixPath
from typing import Literal, Protocol, TypeAlias

import msgspec

from errands.core.errors import ErrandsError
from errands.files.documents import limits

Target: TypeAlias = Literal["xlsx", "docx", "pptx", "pdf"]


class Image(msgspec.Struct, frozen=True):
    """A page or picture that takes vision to read: a PNG or JPEG of a size that models accept."""

    label: str
    media_type: str
    data: bytes


class Document(msgspec.Struct, frozen=True):
    """All that could be read of a file. `notes` says what was cut or could not be read."""

    kind: str
    text: str
    images: tuple[Image, ...] = ()
    notes: tuple[str, ...] = ()


class DocumentCheck(msgspec.Struct, frozen=True):
    """What is wrong with a deliverable, and what could not be checked. Each sentence starts with the file's name."""

    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class OfficeError(ErrandsError):
    """A conversion failed. The message is a clause, such as "LibreOffice could not open it"."""


class Office(Protocol):
    """LibreOffice, wherever it is safe to run it."""

    def convert(self, data: bytes, kind: str, target: Target, /, *, pages: int | None = None) -> bytes:
        """A file of this kind in another format, with its formulas recalculated. A PDF stops after `pages`."""


class Source(msgspec.Struct, frozen=True):
    """A file, or a member of an archive."""

    name: str
    data: bytes
    kind: str = ""  # Once it is known.

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower().removeprefix(".")


class Unreadable(Exception):
    """The cause and the fix, worded to follow the file's name: "is encrypted; ..."."""


class Refused(Unreadable):
    """The file is built to exhaust its reader, so no part of it is worth going on with."""


class Unsupported(Unreadable):
    """The file may well be sound, but this reader cannot tell."""


def too_large(verb: str = "is over", most: int = limits.FILE_BYTES) -> Unreadable:
    return Unreadable(f"{verb} the limit of {most // limits.MB} MB; split it or shorten it")


def entities() -> Refused:
    return Refused("declares XML entities, which can expand without bound; save it again without them")


def damaged(cause: str) -> Unreadable:
    return Unreadable(f"is damaged or cut short ({cause}); save or copy it again")


def encrypted() -> Unreadable:
    return Unreadable("is encrypted; save a copy without the password")
