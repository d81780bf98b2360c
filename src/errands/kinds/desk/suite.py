"""A suite of desk tasks, in memory and on disk."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.core.fields import unknown_field, unknown_fields
from errands.core.kind import Kind
from errands.core.storage import copy_file, parse
from errands.core.suite import TASKS, Suite, SuiteManifest, require_distinct
from errands.files.workspace import FileStore
from errands.kinds.desk.environment import DeskEnvironment
from errands.kinds.desk.kind import DESK
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.task import DeskTask, faults, rules_fault
from errands.runs.recorded import RecordedTask

_FILES = "files"

_CALL_FIELDS = ("name", "args")


class DeskSuite(Suite[DeskTask]):
    """A sealed set of desk tasks, with the files that they name by their hashes."""

    format_1_tools = Path(__file__).with_name("tools-format-1.json")

    def __init__(self, tasks: Sequence[DeskTask], sources: Mapping[str, Path], kind: Kind = DESK) -> None:
        """`sources` says where the file with each hash is."""
        super().__init__(kind, tasks)
        self.sources = dict(sources)
        if not tasks:
            raise InputError("the suite has no task; add one")
        require_distinct(tasks)
        for task in tasks:
            if fault := next(faults(task), None):
                raise InputError(fault if len(tasks) == 1 else f"task {task.id}: {fault}")

    @property
    def description(self) -> str:
        return super().description + ("" if any(task.criteria for task in self.tasks) else " with no rubric")

    def environment(self, task: DeskTask, context: RunContext) -> DeskEnvironment:
        """In a new workspace. Calls are answered from an interrupted attempt while they are the same calls."""
        settings: DeskSettings = context.extras or DeskSettings()
        saved = settings.suite
        sources = {file.sha256: saved / _FILES / file.sha256 for file in task.files} if saved else self.sources
        return DeskEnvironment(task, sources, settings, context.interrupted)

    def save_shared(self, folder: Path) -> None:
        (store := FileStore(folder / _FILES)).folder.mkdir()
        for file in {file.sha256: file for task in self.tasks for file in task.files}.values():
            source = self.sources[file.sha256]
            if self.folder and source.name == file.sha256:
                copy_file(source, store.locate(file))
                continue
            with source.open("rb") as content:  # A user's file may have changed since it was described.
                if store.add(file.path, content) != file:
                    raise InputError(f"{source} changed while it was being read; try again")

    @classmethod
    def read(cls, kind: Kind, folder: Path, manifest: SuiteManifest, lines: Mapping[str, bytes]) -> "DeskSuite":
        store, tasks = FileStore(folder.resolve() / _FILES), [read_task(line, place) for place, line in lines.items()]
        files = {file.sha256: file for task in tasks for file in task.files}
        try:
            suite = cls(tasks, {sha256: store.locate(file) for sha256, file in files.items()}, kind)
        except InputError as error:
            raise InputError(f"{folder / TASKS}: {error}") from error
        for file in files.values():
            if fault := store.fault(file):
                raise InputError(f"{store.locate(file)}, which holds {file.path!r}, {fault}; restore it from a copy")
        return suite


class _RulesVersion(msgspec.Struct):
    rules: int = 1


def read_task(line: bytes, place: str) -> DeskTask:
    """The version of its rules is looked at first, since a newer task may well have fields that are unknown here."""
    fault = rules_fault(parse(line, _RulesVersion, place).rules)
    if fault := fault or next(unknown_fields(parse(line, object, place), DeskTask), None):
        raise InputError(f"{place}: {fault}")
    task = parse(line, DeskTask, place)
    if fault := next(_unknown_inner_fields(task), None):
        raise InputError(f"{place}: {fault}")
    return task


def _unknown_inner_fields(task: DeskTask) -> Iterator[str]:
    """Those in the parts that a task holds as plain JSON."""
    for index, call in enumerate(task.solution):
        yield from (
            unknown_field(name, _CALL_FIELDS, f"solution[{index}]") for name in call if name not in _CALL_FIELDS
        )
    if not task.key and any(criterion.check for criterion in task.criteria):
        from errands.kinds.desk.samples.checking import unknown_check_fields

        yield from unknown_check_fields(task)


def recorded_task(record: RecordedTask) -> DeskTask:
    """An imported task, with its rubric and tags, and with the names of its files but not the files."""
    fields = {"family": record.family, "request": record.request, **record.document, "id": record.id}
    try:
        return msgspec.convert(fields, DeskTask)
    except msgspec.ValidationError as error:
        raise InputError(f"{record.id!r} is no desk task ({error}); import its source again") from error
