"""A shop run's tasks, read one at a time."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import starmap
from pathlib import Path

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.suite import CATALOG
from errands.core.errors import InputError
from errands.core.storage import parse
from errands.core.suite import TASKS
from errands.kinds.shop.suite import read_task, require_valid
from errands.kinds.shop.task.model import KeyTable, ShopTask
from errands.runs.lines import whole_lines
from errands.runs.run import Run
from errands.runs.withheld import suite_folder
from errands.viewer.tasks import TaskIndex, TaskText

_TABLES = "tables.jsonl"
_PLAIN_ID = re.compile(rb'\{"task_id":"([^"\\]*)"')  # A line begins so, and the rest need not be decoded.


class _TaskLine(msgspec.Struct):
    task_id: str
    goal_text: str


class _TableName(msgspec.Struct):
    id: str


class _TableKeys(msgspec.Struct):
    keys: list[str]


class ShopTaskIndex(TaskIndex):
    """A shop suite can be gigabytes of answers. Only the place of each task is kept, until it is wanted."""

    def __init__(self, run: Run) -> None:
        self._folder = suite_folder(run.path)
        self._path = self._folder / TASKS
        self._places = {
            found[1] if (found := _PLAIN_ID.match(line)) else self._parsed(at, line).task_id.encode(): at
            for at, line in whole_lines(self._path)
        }

    def text(self, task_id: str) -> TaskText:
        at = self._place_of(task_id)
        return TaskText("", self._parsed(at, _line_at(self._path, at)).goal_text)

    def texts(self) -> Iterator[tuple[str, TaskText]]:
        lines = starmap(self._parsed, whole_lines(self._path))
        return ((line.task_id, TaskText("", line.goal_text)) for line in lines)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self._folder / CATALOG)

    def task(self, task_id: str) -> ShopTask:
        at = self._place_of(task_id)
        task = read_task(_line_at(self._path, at), self._tables, place := f"{self._path}, byte {at}")
        require_valid(task, self.catalog, place)
        return task

    def _place_of(self, task_id: str) -> int:
        if (at := self._places.get(task_id.encode(errors="replace"))) is None:
            raise InputError(f"{self._path} has no task {task_id!r}; restore it from a copy")
        return at

    def _parsed(self, at: int, line: bytes) -> _TaskLine:
        return parse(line, _TaskLine, f"{self._path}, byte {at}")

    @cached_property
    def _tables(self) -> "_Tables":
        return _Tables(self._folder / _TABLES)


class _Tables(Mapping[str, KeyTable]):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._places = {parse(line, _TableName, f"{path}, byte {at}").id: at for at, line in whole_lines(path)}

    def __getitem__(self, name: str) -> KeyTable:
        at = self._places[name]
        return KeyTable(parse(_line_at(self._path, at), _TableKeys, f"{self._path}, byte {at}").keys)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def _line_at(path: Path, offset: int) -> bytes:
    return next(whole_lines(path, offset), (0, b""))[1]
