"""A suite of desk tasks, in memory and on disk."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from errands.core.codec import encode, pretty
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.protocols import Chat
from errands.core.storage import PathLike, copy_file, new_folder, read_lines, read_manifest, write_file
from errands.core.verdict import Verdict
from errands.files.workspace import FileStore
from errands.kinds.desk.delivery import grade
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.task import DeskTask, faults
from errands.kinds.desk.task_lines import read_task

FORMAT_VERSION = 1
_MANIFEST, _TASKS, _FILES = "suite.json", "tasks.jsonl", "files"


class _Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: Literal["desk"]
    digest: str
    tasks: int


class DeskSuite:
    """A sealed set of desk tasks, with the files that they name."""

    kind = "desk"
    folder: Path | None = None

    def __init__(self, tasks: Sequence[DeskTask], sources: Mapping[str, Path]) -> None:
        """`sources` says where the file with each hash is."""
        self.tasks = tuple(tasks)
        self.sources = dict(sources)
        self._by_id = {task.id: task for task in tasks}
        # Loading keeps them as they were read, so that a later release, with more fields, finds the same digest.
        self._lines = [encode(task) for task in tasks]
        if not tasks:
            raise InputError("the suite has no task; add one")
        for task_id, times in Counter(task.id for task in tasks).items():
            if times > 1:
                raise InputError(f"{times} tasks have the id {task_id!r}; give each its own")
        for task in tasks:
            if fault := next(faults(task), None):
                raise InputError(fault if len(tasks) == 1 else f"task {task.id}: {fault}")

    def __repr__(self) -> str:
        return f"<desk suite {self.digest[:12]}: {len(self.tasks)} tasks>"

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the tasks, which hold the hashes of their files."""
        return hashlib.sha256(b"\n".join(self._lines)).hexdigest()

    @property
    def description(self) -> str:
        noun = "desk task" if len(self.tasks) == 1 else "desk tasks"
        return noun + ("" if any(task.criteria for task in self.tasks) else " with no rubric")

    def task(self, task_id: str) -> DeskTask:
        if not isinstance(task_id, str):
            raise InputError(f"a task is named by its id, not by a {type(task_id).__name__}; pass task.id")
        if task_id not in self._by_id:
            raise InputError(f"the suite has no task {task_id!r}; its first task is {self.tasks[0].id}")
        return self._by_id[task_id]

    def start(
        self, task_id: str, *, recorded: Ledger = (), helper: Chat | None = None, kit: DeskSettings | None = None
    ) -> Episode:
        """Begin an episode in a new workspace. Calls are answered from `recorded` while they are the same calls."""
        from errands.kinds.desk.environment import Desk

        task, kit = self.task(task_id), kit or DeskSettings()
        sources = {file.sha256: kit.suite / _FILES / file.sha256 for file in task.files} if kit.suite else self.sources
        desk = Desk(task, sources, kit, recorded)
        return Episode(desk, premises=desk)

    def grade(self, task_id: str, ledger: Ledger) -> Verdict:
        return grade(self.task(task_id), ledger)

    def save(self, out: PathLike) -> None:
        """Write the suite, with its files, to a new folder."""
        with new_folder(Path(out)) as folder:
            (store := FileStore(folder / _FILES)).folder.mkdir()
            for file in {file.sha256: file for task in self.tasks for file in task.files}.values():
                source = self.sources[file.sha256]
                if self.folder and source.name == file.sha256:
                    copy_file(source, store.locate(file))
                    continue
                with source.open("rb") as content:  # A user's file may have changed since it was described.
                    if store.add(file.path, content) != file:
                        raise InputError(f"{source} changed while it was being read; try again")
            write_file(folder / _TASKS, b"".join(line + b"\n" for line in self._lines))
            manifest = _Manifest(kind="desk", digest=self.digest, tasks=len(self.tasks))
            write_file(folder / _MANIFEST, pretty(manifest))

    @classmethod
    def load(cls, folder: Path) -> "DeskSuite":
        """Read a suite, and refuse it if any part is faulty or has changed since it was sealed."""
        manifest = read_manifest(folder, "suite", _Manifest, FORMAT_VERSION)
        path, store = folder / _TASKS, FileStore(folder.resolve() / _FILES)
        lines = {f"{path}, line {number}": bytes(line) for number, line in read_lines(path, msgspec.Raw)}
        tasks = [read_task(line, place) for place, line in lines.items()]
        files = {file.sha256: file for task in tasks for file in task.files}
        try:
            suite = cls(tasks, {sha256: store.locate(file) for sha256, file in files.items()})
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        suite.folder, suite._lines = folder, list(lines.values())
        if suite.digest != manifest.digest:
            raise InputError(f"{folder} has changed since it was sealed; restore it from a copy")
        for file in files.values():
            if fault := store.fault(file):
                raise InputError(f"{store.locate(file)}, which holds {file.path!r}, {fault}; restore it from a copy")
        return suite
