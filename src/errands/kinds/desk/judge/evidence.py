"""All that the judge may be shown of one episode, read through the document reader."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, TypeAlias

import msgspec

from errands.core.codec import file_digest
from errands.core.errors import InfrastructureError, InputError
from errands.core.extras import MissingExtraError
from errands.core.storage import link_or_copy
from errands.files.documents import Image, read_document
from errands.files.workspace import StoredFile
from errands.kinds.desk.grading import for_judge
from errands.kinds.desk.judge.prompting import phrase
from errands.kinds.desk.office import find_office
from errands.kinds.desk.task import Criterion, DeskTask
from errands.runs.delivery import Delivery

Role: TypeAlias = Literal["attachment", "draft", "reference", "deliverable", "answer", "listing", "findings"]
Locate: TypeAlias = Callable[[StoredFile], Path]

MAX_FILES = 200  # Of one role. An agent may deliver a whole folder of libraries.


class EvidenceItem(msgspec.Struct, frozen=True):
    """A file or text that the judge is shown, fenced as data. Nothing in it is trusted, not even its name."""

    role: Role
    name: str
    text: str
    images: tuple[Image, ...] = ()


class JudgeInput(msgspec.Struct, frozen=True, kw_only=True):
    """The request, the criteria and the evidence of one episode."""

    request: str
    criteria: tuple[Criterion, ...]  # Those that no code checks.
    background: tuple[EvidenceItem, ...]  # What the agent was given, and the reference.
    work: tuple[EvidenceItem, ...]  # What it handed over.
    unseen: tuple[str, ...] = ()  # A sentence for each thing that could not be read.


def read_material(task: DeskTask, delivery: Delivery, given: Locate, delivered: Locate) -> JudgeInput:
    unseen: list[str] = []

    def read(role: Role, files: Sequence[StoredFile], locate: Locate) -> list[EvidenceItem]:
        nearest = sorted(files, key=lambda file: file.path.count("/"))
        if len(files) > MAX_FILES:
            unseen.append(phrase("unread_files", count=len(files) - MAX_FILES, role=role))
        return [_read(role, file, locate(file), unseen) for file in nearest[:MAX_FILES]]

    described = task.reference.description.strip()
    background = (
        *read("attachment", task.attachments, given),
        *read("draft", task.drafts, given),
        *([EvidenceItem("reference", phrase("reference_name"), described)] if described else []),
        *read("reference", task.reference.files, given),
    )
    listing = [*(f"{file.path} ({file.bytes:,} bytes)" for file in delivery.files), *delivery.problems]
    work = (
        EvidenceItem("listing", phrase("listing_name"), "\n".join(listing) or phrase("no_files")),
        *read("deliverable", delivery.files, delivered),
        EvidenceItem("answer", phrase("answer_name"), delivery.answer or phrase("no_answer")),
    )
    criteria = tuple(task.criteria[index] for index in for_judge(task))
    return JudgeInput(request=task.briefing, criteria=criteria, background=background, work=work, unseen=tuple(unseen))


def _read(role: Role, file: StoredFile, stored: Path, unseen: list[str]) -> EvidenceItem:
    """A file as evidence, even if it does not open. One that the run has lost raises InfrastructureError."""
    if not stored.is_file() or file_digest(stored) != file.sha256:
        raise InfrastructureError(f"{stored}, which holds {file.path}, is missing or has changed; restore it")
    with tempfile.TemporaryDirectory(prefix="errands-judge-") as folder:
        link_or_copy(stored, named := Path(folder, PurePosixPath(file.path).name))  # The reader goes by suffixes too.
        try:
            document = read_document(named, find_office())
        except MissingExtraError:
            raise
        except InputError as error:
            cause = str(error).replace(f"{named}: ", "").replace(folder, "")
            unseen.append(f"{file.path}: {cause}")
            return EvidenceItem(role, file.path, phrase("unreadable", cause=cause))
    unseen += [f"{file.path}: {note}" for note in document.notes]
    notes = [phrase("reader_note", note=note) for note in document.notes]
    return EvidenceItem(role, file.path, "\n".join([*notes, document.text]), document.images)
