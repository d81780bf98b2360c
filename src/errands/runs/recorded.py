"""The suite of an imported run: what its archive says of each task, which is too little to play or grade one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import msgspec

from errands.core.codec import JsonObject, file_digest, plain
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.protocols import Chat
from errands.core.storage import PathLike, copy_file, new_folder, read_lines, read_manifest
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask

FORMAT_VERSION = 1
SUITE_MANIFEST, TASKS = "suite.json", "tasks.jsonl"
GENERIC = "generic"  # The kind of errand in an archive that is about neither shop nor desk.
NO_FAMILY = "unspecified"


class RecordedTask(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a recorded suite's `tasks.jsonl`. What the source does not say is empty."""

    id: str
    family: str = NO_FAMILY
    request: str = ""
    document: JsonObject = {}  # The source's own. In a desk suite it has the fields of a desk task.
    tools: list[JsonObject] = []

    @property
    def solution(self) -> list[JsonObject]:
        return []

    def to_dict(self) -> JsonObject:
        fields: JsonObject = plain(self.document or self)
        return fields


class RecordedManifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: str
    recorded: bool = True
    digest: str  # That of the suite which was played, if the source gives it.
    tasks: int
    description: str
    seal: str  # The SHA-256 of `tasks.jsonl`.


class RecordedSuite:
    """Tasks that were played elsewhere."""

    def __init__(self, folder: Path, manifest: RecordedManifest, tasks: Sequence[RecordedTask]) -> None:
        self.folder, self.kind = folder, manifest.kind
        self.digest, self.description = manifest.digest, manifest.description
        self.tasks = tuple(tasks)
        self._by_id = {task.id: task for task in tasks}

    def __repr__(self) -> str:
        return f"<recorded {self.kind} suite {self.digest[:12]}: {len(self.tasks)} tasks>"

    def task(self, task_id: str) -> RecordedTask:
        if task_id not in self._by_id:
            raise InputError(f"the suite has no task {task_id!r}; {self.folder / TASKS} lists those that it has")
        return self._by_id[task_id]

    def start(self, task_id: str, *, recorded: Ledger = (), helper: Chat | None = None) -> NoReturn:
        raise only_recorded(self.folder)

    def grade(self, task_id: str, ledger: Ledger) -> NoReturn:
        raise only_recorded(self.folder)

    def save(self, out: PathLike) -> None:
        with new_folder(Path(out)) as folder:
            for name in (SUITE_MANIFEST, TASKS):
                copy_file(self.folder / name, folder / name)


class RecordedDeskSuite(DeskSuite):
    """Desk tasks with their rubrics and tags, and with the names of their files but not the files."""

    def __init__(self, record: RecordedSuite) -> None:
        self.record, self.folder, self.digest, self.sources = record, record.folder, record.digest, {}
        self.tasks = tuple(desk_task(task, record.folder) for task in record.tasks)
        self._by_id = {task.id: task for task in self.tasks}

    @property
    def description(self) -> str:
        return self.record.description

    def start(
        self, task_id: str, *, recorded: Ledger = (), helper: Chat | None = None, kit: DeskSettings | None = None
    ) -> NoReturn:
        self.record.start(task_id)

    def grade(self, task_id: str, ledger: Ledger) -> NoReturn:
        self.record.grade(task_id, ledger)

    def save(self, out: PathLike) -> None:
        self.record.save(out)


def load_recorded(folder: Path) -> RecordedSuite | RecordedDeskSuite:
    manifest = read_manifest(folder, "suite", RecordedManifest, FORMAT_VERSION)
    tasks = [task for _, task in read_lines(folder / TASKS, RecordedTask)]
    if file_digest(folder / TASKS) != manifest.seal:
        raise InputError(f"{folder} has changed since it was sealed; import its source again")
    suite = RecordedSuite(folder, manifest, tasks)
    return RecordedDeskSuite(suite) if manifest.kind == "desk" else suite


def require_playable(suite: object) -> None:
    if isinstance(suite, RecordedSuite | RecordedDeskSuite):
        raise only_recorded(suite.folder)


def only_recorded(folder: Path | None) -> InputError:
    return InputError(
        f"{folder} was imported, and only records its tasks, so they cannot be played or graded; "
        "give the suite that they came from, or make one with `errands compose`"
    )


def desk_task(task: RecordedTask, folder: Path) -> DeskTask:
    try:
        return msgspec.convert(
            {"family": task.family, "request": task.request, **task.document, "id": task.id}, DeskTask
        )
    except msgspec.ValidationError as error:
        raise InputError(f"{folder / TASKS}: {task.id!r} is no desk task ({error}); import its source again") from error
