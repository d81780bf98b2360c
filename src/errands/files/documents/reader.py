"""The document reader's entry points: `read_document` and `check_document`."""

import stat
from pathlib import Path

from errands.core.errors import InputError
from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.formats import read_source
from errands.files.documents.model import Document, DocumentCheck, InputFile, Office, Pictures
from errands.files.errors import UnreadableError, too_large


def read_document(path: Path, office: Office | None = None, pictures: Pictures = "usual") -> Document:
    """All that can be read of a file, whatever its format. InputError if nothing can."""
    builder = DocumentBuilder(office, pictures=pictures)
    try:
        return builder.document(read_source(_load(path), builder))
    except UnreadableError as error:
        raise InputError(one_line(f"{path}: {error}")) from error


def check_document(path: Path, office: Office | None = None) -> DocumentCheck:
    """Whether a file is fit to hand over: it is not empty, it opens as its type, and no formula gives an error."""
    builder = DocumentBuilder(office, checking=True)
    try:
        read_source(_load(path), builder)
    except UnreadableError as error:
        builder.unreadable(error)
    name = one_line(path.name)
    return DocumentCheck(
        tuple(f"{name}: {fault}" for fault in builder.faults[: limits.NOTES]),
        tuple(f"{name}: {note}" for note in builder.unchecked[: limits.NOTES]),
    )


def _load(path: Path) -> InputFile:
    try:
        found = path.stat()
        if stat.S_ISDIR(found.st_mode):
            raise UnreadableError("is a folder, not a file; name a file in it")
        if not stat.S_ISREG(found.st_mode):
            raise UnreadableError("is a pipe or a device; save it to a file first")
        if found.st_size > limits.FILE_BYTES:
            raise too_large(limits.FILE_BYTES)
        with path.open("rb") as file:
            return InputFile(path.name, file.read(found.st_size))
    except FileNotFoundError:
        raise UnreadableError("no such file; check the path") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror}); check the path and its permissions") from None
