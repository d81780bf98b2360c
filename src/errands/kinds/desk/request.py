"""The suite of one task that `errands do` plays."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from errands.core.codec import digest
from errands.files.workspace import FileStore, StoredFile
from errands.kinds.desk.attachments import describe_attachment, warn_if_unreadable
from errands.kinds.desk.drafts import drafts_in
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask, Exchange
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber
from errands.runs.delivery import Delivery

_TITLE_LENGTH = 80


class Earlier(NamedTuple):
    """A result to refine."""

    suite: DeskSuite
    delivery: Delivery
    store: FileStore
    folder: Path  # Of its run.


def request_suite(
    request: str, attach: Sequence[Path], earlier: Earlier | None = None, keys: Redactor | None = None
) -> DeskSuite:
    """No credential in the request is kept, be it one of `keys` or only like one."""
    scrubber = Scrubber(keys)
    attached = {path.resolve(): describe_attachment(path) for path in attach}
    sources = {file.sha256: path for path, file in attached.items()}
    request = scrubber.request(request.encode(errors="replace").decode(), "The request")
    task = DeskTask(
        id="", title=" ".join(request.split())[:_TITLE_LENGTH], request=request, attachments=tuple(attached.values())
    )
    if earlier:
        drafts = drafts_in(earlier.folder, earlier.delivery.files, earlier.store)
        task = _refining(task, earlier, tuple(drafts))
        asked = (replace(each, request=scrubber.request(each.request, "An earlier request")) for each in task.earlier)
        task = replace(task, earlier=tuple(asked))
        sources |= earlier.suite.sources | {file.sha256: path for file, path in drafts.items()}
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
        earlier=(*old.earlier, Exchange(old.request, earlier.delivery.answer)),
        drafts=drafts,
    )
