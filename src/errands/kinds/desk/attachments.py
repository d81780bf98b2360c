"""Taking in a user's file as an attachment."""

import logging
from pathlib import Path

from errands.core.codec import file_digest
from errands.core.errors import InputError
from errands.files.errors import BombError, UnreadableError
from errands.files.workspace import StoredFile
from errands.files.zips import ZipArchive
from errands.kinds.desk.task import MAX_ATTACHMENT_BYTES, MAX_UNPACKED_BYTES

log = logging.getLogger(__name__)


def describe_attachment(path: Path, name: str | None = None) -> StoredFile:
    """The file by its hash, under `name` or its own. One that is beyond the limits is refused before it is read."""
    if path.is_dir():
        raise InputError(f"the attachment {path} is a folder; attach its files, or a zip of it")
    if not path.is_file():
        cause = "is not an ordinary file" if path.exists() else "does not exist"
        raise InputError(f"the attachment {path} {cause}; check the path")
    try:
        if (size := path.stat().st_size) > MAX_ATTACHMENT_BYTES:
            raise InputError(f"the attachment {path} is larger than 200 MB; attach only the part that is needed")
        if _unpacked_size(path) > MAX_UNPACKED_BYTES:
            raise InputError(f"the attachment {path} unpacks to more than 1 GB; attach only the part that is needed")
        return StoredFile(name or path.name, file_digest(path), size)
    except OSError as error:
        raise InputError(f"cannot read the attachment {path}: {error.strerror}; check its permissions") from error


def warn_if_unreadable(path: Path) -> None:
    """It is no error, since code may yet make something of the file, or the request may be to mend it."""
    from errands.files.documents import check_document, read_document

    # The check passes a format that the reader does not know, and the reading passes a formula's error.
    if check_document(path).problems:
        try:
            read_document(path)
        except InputError as error:
            log.warning(f"The agent may be unable to read the attachment {error}")


def _unpacked_size(path: Path) -> int:
    """Office files are zip archives too. A damaged file may be the very thing that the request is about."""
    try:
        with path.open("rb") as file:
            return ZipArchive(file).size
    except BombError as error:
        raise InputError(f"the attachment {path} {error}") from error
    except UnreadableError:
        return 0
