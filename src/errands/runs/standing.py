"""The result that stands for each episode of a run, read without holding them all."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from errands.core.storage import parse
from errands.runs.lines import whole_lines
from errands.runs.records import Result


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
        return self._read(sorted(self._places))

    def of_task(self, task_id: str) -> list[Result]:
        return list(self._read([task_id])) if task_id in self._places else []

    def _read(self, task_ids: list[str]) -> Iterator[Result]:
        with self._path.open("rb") as file:
            for task_id in task_ids:
                places = self._places[task_id]
                last = dict(zip(places[::2], places[1::2], strict=True))
                for repeat in sorted(last):
                    file.seek(last[repeat])
                    result = parse(file.readline(), Result, f"{self._path}, byte {last[repeat]}")
                    yield self._amend(result) if self._amend else result
