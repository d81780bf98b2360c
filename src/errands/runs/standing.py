"""The result that stands for each episode of a run, read without holding them all."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from errands.core.storage import parse
from errands.runs.lines import whole_lines
from errands.runs.records import Job, Result


def written(path: Path) -> Iterator[tuple[int, Result]]:
    """Each result in a file of verdicts, with the offset of its line."""
    for number, (offset, line) in enumerate(whole_lines(path), 1):
        yield offset, parse(line, Result, f"{path}, line {number}")


class Standing:
    """Each episode's last result when this was made, in the order of task id and repeat. It can be read many times.

    Only the place of each line is kept, so a long run takes little more memory than a short one.
    """

    def __init__(self, path: Path, amend: Callable[[Result], Result] | None = None) -> None:
        self._path, self._amend = path, amend
        self._places: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))  # Repeat, offset, repeat, ...
        for offset, result in written(path):
            self._places[result.task_id].extend((result.repeat, offset))

    def __len__(self) -> int:
        return sum(len(set(places[::2])) for places in self._places.values())

    def __iter__(self) -> Iterator[Result]:
        return self._read(self.task_ids)

    @property
    def task_ids(self) -> list[str]:
        return sorted(self._places)

    def of_task(self, task_id: str) -> list[Result]:
        return list(self._read([task_id])) if task_id in self._places else []

    def attempts(self) -> Iterator[list[Result]]:
        """For each episode, all its results as they were written. The last is the one that stands."""
        with self._path.open("rb") as file:
            for offsets in self._offsets(self.task_ids):
                yield [self._at(file, offset) for offset in offsets]

    def of_job(self, job: Job) -> Result | None:
        places = self._places.get(job.task_id, array("q"))
        if (offset := dict(zip(places[::2], places[1::2], strict=True)).get(job.repeat)) is None:
            return None
        with self._path.open("rb") as file:
            result = self._at(file, offset)
        return self._amend(result) if self._amend else result

    def _read(self, task_ids: list[str]) -> Iterator[Result]:
        with self._path.open("rb") as file:
            for offsets in self._offsets(task_ids):
                result = self._at(file, offsets[-1])
                yield self._amend(result) if self._amend else result

    def _offsets(self, task_ids: list[str]) -> Iterator[list[int]]:
        for task_id in task_ids:
            places = self._places[task_id]
            for _, lines in groupby(sorted(zip(places[::2], places[1::2], strict=True)), itemgetter(0)):
                yield [offset for _, offset in lines]

    def _at(self, file: IO[bytes], offset: int) -> Result:
        file.seek(offset)
        return parse(file.readline(), Result, f"{self._path}, byte {offset}")
