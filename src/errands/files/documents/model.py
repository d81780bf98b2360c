"""The document reader's input and result types."""

from pathlib import PurePosixPath
from typing import Literal, Protocol, TypeAlias

import msgspec

from errands.core.errors import ErrandsError

Target: TypeAlias = Literal["xlsx", "docx", "pptx", "pdf"]
# Which pictures a reading has: none, the usual ones (of sheets, only those with charts), or every sheet too.
Pictures: TypeAlias = Literal["none", "usual", "all"]


class Image(msgspec.Struct, frozen=True):
    """A rendered page or a picture, as a PNG or JPEG of a size that models accept."""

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
    """Converts Office files. In practice it is LibreOffice, run in the sandbox."""

    def convert(self, data: bytes, kind: str, target: Target, /, *, pages: int | None = None) -> bytes:
        """A file of this kind in another format, with its formulas recalculated. A PDF stops after `pages`."""


class InputFile(msgspec.Struct, frozen=True):
    """The name and content of a file, or of a member of an archive."""

    name: str
    data: bytes
    kind: str = ""  # Once it is known.

    @property
    def suffix(self) -> str:
        """The name's suffix, in lower case and without the dot."""
        return PurePosixPath(self.name).suffix.lower().removeprefix(".")
