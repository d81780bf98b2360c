"""Making the one-task suite that `errands do` plays, from a request, attachments and an earlier run's files."""

import logging
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from errands.core.codec import digest, file_digest
from errands.core.errors import InputError
from errands.files.errors import BombError, UnreadableError
from errands.files.workspace import OUTPUT, ConfinedFolder, FileStore, FolderError, StoredFile
from errands.files.zips import ZipArchive
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import MAX_ATTACHMENT_BYTES, MAX_UNPACKED_BYTES, DeskTask, EarlierRequest
from errands.kinds.desk.tools.context import WORK
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber
from errands.runs.delivery import Delivery
from errands.runs.records import WORKSPACE

_TITLE_LENGTH = 80

log = logging.getLogger(__name__)


class Earlier(NamedTuple):
    """The result of an earlier `errands do`, which a new request refines."""

    suite: DeskSuite
    delivery: Delivery
    store: FileStore
    folder: Path  # Of its run.


def request_suite(
    request: str, attach: Sequence[Path], earlier: Earlier | None = None, keys: Redactor | None = None
) -> DeskSuite:
    """A suite of one task. Credentials are taken out of the request: `keys`, and whatever looks like one."""
    scrubber = Scrubber(keys)
    attached = {path.resolve(): describe_attachment(path) for path in attach}
    sources = {file.sha256: path for path, file in attached.items()}
    request = scrubber.request(request.encode(errors="replace").decode(), "The request")
    task = DeskTask(
        id="", title=" ".join(request.split())[:_TITLE_LENGTH], request=request, attachments=tuple(attached.values())
    )
    if earlier:
        drafts = drafts_in(earlier.folder, earlier.delivery.files, earlier.store)
        work = _work_in(earlier.folder / WORKSPACE)
        task = replace(_refining(task, earlier, tuple(drafts)), work=tuple(work))
        asked = (replace(each, request=scrubber.request(each.request, "An earlier request")) for each in task.earlier)
        task = replace(task, earlier=tuple(asked))
        sources |= earlier.suite.sources | {file.sha256: path for file, path in (drafts | work).items()}
    suite = DeskSuite([replace(task, id=digest(task)[:12])], sources)
    for path in dict.fromkeys(attach):
        warn_if_unreadable(path)
    return suite


def _refining(task: DeskTask, earlier: Earlier, drafts: tuple[StoredFile, ...]) -> DeskTask:
    """A new attachment takes the place of an old one of the same name."""
    old, names = earlier.suite.tasks[0], {file.path.casefold() for file in task.attachments}
    return replace(
        task,
        attachments=(*(file for file in old.attachments if file.path.casefold() not in names), *task.attachments),
        earlier=(*old.earlier, EarlierRequest(old.request, earlier.delivery.answer)),
        drafts=drafts,
    )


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
    """Only a warning: code may still make something of the file, or the request may be to mend it."""
    from errands.files.documents import check_document, read_document

    # The check passes a format that the reader does not know, and the reading passes a formula's error.
    if check_document(path).problems:
        try:
            read_document(path)
        except InputError as error:
            log.warning(f"The agent may be unable to read the attachment {error}")


def _unpacked_size(path: Path) -> int:
    """A zip or Office file's unpacked size. 0 for any other file, or a damaged one."""
    try:
        with path.open("rb") as file:
            return ZipArchive(file).size
    except BombError as error:
        raise InputError(f"the attachment {path} {error}") from error
    except UnreadableError:
        return 0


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


def _work_in(folder: Path) -> dict[StoredFile, Path]:
    """The scratch files that an earlier run kept, and where they are. One that is beyond the limits is left behind."""
    try:
        files = ConfinedFolder(folder).scan(WORK).files if (folder / WORK).is_dir() else {}
    except FolderError as refusal:
        log.warning(f"{folder / WORK} is not carried over: {refusal}")
        return {}
    work, room = {}, MAX_ATTACHMENT_BYTES
    for path, found in sorted(files.items(), key=lambda item: item[1].st_size):
        if (room := room - found.st_size) < 0:
            log.warning(f"{folder / path} is not carried over: scratch files may come to 200 MB.")
        else:
            work[StoredFile(path, file_digest(folder / path), found.st_size)] = folder / path
    return dict(sorted(work.items(), key=lambda item: item[0].path))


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
        if (file_digest(run / path) != delivered[path].sha256 if path in delivered else not is_litter(path))
    ]
    for file in edited:
        log.info(f"Carrying over {run / file.path}, which you {'edited' if file.path in delivered else 'added'}.")
    return edited


def is_litter(path: str) -> bool:
    """Editors and file managers leave locks, backups and thumbnails beside the files that they open."""
    parts = PurePosixPath(path).parts
    is_hidden = any(part.startswith((".", "~$")) for part in parts)
    return is_hidden or path.endswith("~") or parts[-1].lower() in ("thumbs.db", "desktop.ini")


def _collide(one: str, other: str) -> bool:
    """They are one path, or one needs a folder where the other is a file."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
