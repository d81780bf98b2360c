"""The files of a desk episode. An address names one of these, and never a path on the disk."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from errands.files.workspace import INPUTS, FileStore, StoredFile
from errands.kinds.desk.task import DeskTask
from errands.runs.records import FILES, SUITE
from errands.runs.withheld import suite_folder
from errands.viewer.library import NotFound
from errands.viewer.record import Record


class Kept(NamedTuple):
    role: str  # "deliverable", "attachment" or "reference".
    path: str  # As an address gives it.
    file: StoredFile
    place: Path | None  # None if the run does not hold it.

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


def files_of(record: Record) -> list[Kept]:
    run, task = record.opened.run.path, record.task
    delivery = record.result and record.result.delivery
    found = (
        [Kept("deliverable", file.path, file, _place(run, run, file)) for file in delivery.files] if delivery else []
    )
    if isinstance(task, DeskTask):
        given = (("attachment", INPUTS, task.attachments), ("reference", "reference", task.reference.files))
        suite = suite_folder(run)
        top = run if suite == run / SUITE else suite
        for role, folder, files in given:
            found += (Kept(role, f"{folder}/{file.path}", file, _place(top, suite, file)) for file in files)
    return found


def kept_file(record: Record, path: str) -> tuple[Kept, Path]:
    kept = next((each for each in files_of(record) if each.path == path), None)
    if kept is None:
        raise NotFound(f"this episode has no file {path!r}")
    if kept.place is None:
        raise NotFound(f"{record.opened.name} names {path!r}, but does not hold it")
    return kept, kept.place


def _place(run: Path, holder: Path, file: StoredFile) -> Path | None:
    """A run may come from anybody, and a link in it could point at any file of the reader's."""
    try:
        place = FileStore(holder / FILES).locate(file).resolve(strict=True)
    except (OSError, RuntimeError):
        return None
    return place if place.is_relative_to(run.resolve()) and place.is_file() else None
