"""The deliverables of an earlier run, as its user has left them."""

import logging
from pathlib import Path, PurePosixPath

from errands.core.codec import file_digest
from errands.core.errors import InputError
from errands.files.workspace import OUTPUT, ConfinedFolder, FileStore, FolderError, StoredFile
from errands.kinds.desk.attachments import describe_attachment

log = logging.getLogger(__name__)


def drafts_in(run: Path, delivered: tuple[StoredFile, ...], store: FileStore) -> dict[StoredFile, Path]:
    """Each draft, and where its content is. One that is gone from `output/` may only have been moved, so it stays."""
    edited = _edited(run, {file.path: file for file in delivered})
    drafts = {file: run / file.path for file in edited}
    for file in delivered:
        if any(_collide(file.path, other.path) for other in edited):
            continue
        if fault := store.fault(file):
            raise InputError(f"{store.locate(file)}, which holds {file.path}, {fault}; restore it from a copy")
        drafts[file] = store.locate(file)
    return dict(sorted(drafts.items(), key=lambda item: item[0].path))


def _edited(run: Path, delivered: dict[str, StoredFile]) -> list[StoredFile]:
    """The files in `output/` that the user has changed or added."""
    if not (run / OUTPUT).is_dir():
        return []
    try:
        listing = ConfinedFolder(run).scan(OUTPUT)
    except FolderError as refusal:
        raise InputError(f"cannot carry over {run / OUTPUT}: {refusal} Leave only the deliverables there") from None
    for path, why in listing.strays.items():
        log.warning(f"{run / path} {why}, so it is not carried over.")
    edited = [
        describe_attachment(run / path, path)
        for path in listing.files
        if (file_digest(run / path) != delivered[path].sha256 if path in delivered else not _is_litter(path))
    ]
    for file in edited:
        log.info(f"Carrying over {run / file.path}, which you {'edited' if file.path in delivered else 'added'}.")
    return edited


def _is_litter(path: str) -> bool:
    """Editors and file managers leave locks, backups and thumbnails beside the files that they open."""
    parts = PurePosixPath(path).parts
    is_hidden = any(part.startswith((".", "~$")) for part in parts)
    return is_hidden or path.endswith("~") or parts[-1].lower() in ("thumbs.db", "desktop.ini")


def _collide(one: str, other: str) -> bool:
    """They are one path, or one needs a folder where the other is a file."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
