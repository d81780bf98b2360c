"""The suite of one task that `errands do` plays."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from errands.core.codec import digest
from errands.core.errors import InputError
from errands.desk.attachments import describe_attachment
from errands.desk.delivery import Delivery
from errands.desk.suite import DeskSuite
from errands.desk.task import DeskTask, Exchange
from errands.files.workspace import FileStore

_TITLE_LENGTH = 80


class Earlier(NamedTuple):
    """A result to refine."""

    suite: DeskSuite
    delivery: Delivery
    store: FileStore


def request_suite(request: str, attach: Sequence[Path], earlier: Earlier | None = None) -> DeskSuite:
    attached = {path.resolve(): describe_attachment(path) for path in attach}
    sources = {file.sha256: path for path, file in attached.items()}
    request = request.encode(errors="replace").decode()
    task = DeskTask(
        id="", title=" ".join(request.split())[:_TITLE_LENGTH], request=request, attachments=tuple(attached.values())
    )
    if earlier:
        task = _refining(task, earlier)
        sources |= earlier.suite.sources | {file.sha256: earlier.store.locate(file) for file in task.drafts}
    return DeskSuite([replace(task, id=digest(task)[:12])], sources)


def _refining(task: DeskTask, earlier: Earlier) -> DeskTask:
    """A new attachment takes the place of an old one of the same name."""
    old, names = earlier.suite.tasks[0], {file.path.casefold() for file in task.attachments}
    for file in earlier.delivery.files:
        if fault := earlier.store.fault(file):
            raise InputError(f"{earlier.store.locate(file)}, which holds {file.path}, {fault}; restore it from a copy")
    return replace(
        task,
        attachments=(*(file for file in old.attachments if file.path.casefold() not in names), *task.attachments),
        earlier=(*old.earlier, Exchange(old.request, earlier.delivery.answer)),
        drafts=earlier.delivery.files,
    )
