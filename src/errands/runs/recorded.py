"""The suite of an imported run: what its archive says of each task, which is too little to play or grade one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from errands.core.codec import JsonObject, file_digest, plain
from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.registry import kind_for_reading
from errands.core.storage import PathLike, copy_file, new_folder, read_lines, read_manifest
from errands.core.suite import Suite

FORMAT_VERSION = 1
SUITE_MANIFEST, TASKS = "suite.json", "tasks.jsonl"
GENERIC = "generic"  # The kind of errand in an archive that is of none of our kinds.
NO_FAMILY = "unspecified"


class RecordedTask(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a recorded suite's `tasks.jsonl`. What the source does not say is empty."""

    id: str
    family: str = NO_FAMILY
    request: str = ""
    document: JsonObject = {}  # The source's own.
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


class RecordedSuite(Suite):
    """Tasks that were played elsewhere. Each is in the shape that its kind gives a record."""

    folder: Path

    def __init__(self, folder: Path, manifest: RecordedManifest, records: Sequence[RecordedTask]) -> None:
        kind = kind_for_reading(manifest.kind)
        try:
            super().__init__(kind, [kind.task_from_record(record) for record in records])
        except InputError as error:
            raise InputError(f"{folder / TASKS}: {error}") from error
        self.folder, self.digest, self._description = folder, manifest.digest, manifest.description
        self.records = {record.id: record for record in records}

    def __reduce__(self) -> tuple[Any, ...]:
        return load_recorded, (self.folder.resolve(),)

    @property
    def description(self) -> str:
        return self._description

    def task(self, task_id: str) -> Any:
        if task_id not in self.records:
            raise InputError(f"the suite has no task {task_id!r}; {self.folder / TASKS} lists those that it has")
        return super().task(task_id)

    def start(self, task_id: str, context: RunContext | None = None) -> NoReturn:
        raise only_recorded(self.folder)

    def grade(self, task_id: str, ledger: Ledger) -> NoReturn:
        raise only_recorded(self.folder)

    def save(self, out: PathLike) -> None:
        with new_folder(Path(out)) as folder:
            for name in (SUITE_MANIFEST, TASKS):
                copy_file(self.folder / name, folder / name)


def load_recorded(folder: Path) -> RecordedSuite:
    manifest = read_manifest(folder, "suite", RecordedManifest, FORMAT_VERSION)
    tasks = [task for _, task in read_lines(folder / TASKS, RecordedTask)]
    if file_digest(folder / TASKS) != manifest.seal:
        raise InputError(f"{folder} has changed since it was sealed; import its source again")
    return RecordedSuite(folder, manifest, tasks)


def require_playable(suite: object) -> None:
    if isinstance(suite, RecordedSuite):
        raise only_recorded(suite.folder)


def only_recorded(folder: Path | None) -> InputError:
    return InputError(
        f"{folder} was imported, and only records its tasks, so they cannot be played or graded; "
        "give the suite that they came from, or make one with `errands compose`"
    )
