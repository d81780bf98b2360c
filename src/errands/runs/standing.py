"""Reading the latest result of each episode of a run, and finding those whose ledgers are damaged."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

from msgspec.structs import replace

from errands.core.codec import encode
from errands.core.errors import InputError
from errands.core.storage import parse
from errands.core.verdict import Verdict
from errands.runs.judgements import Vote
from errands.runs.lines import READ_AHEAD, replace_file, whole_lines
from errands.runs.records import JUDGEMENTS, LEDGERS, VERDICTS, Attempt, Job, Result

T = TypeVar("T")
Lost: TypeAlias = Set[tuple[Job, int | None]]  # The episode and the offset of results that have lost their ledgers.
_LOST = f"its line in {LEDGERS} is cut off or damaged"


log = logging.getLogger(__name__)


def written(path: Path) -> Iterator[tuple[int, Result]]:
    """Each result in a file of verdicts, with the offset of its line."""
    for number, (offset, line) in enumerate(whole_lines(path), 1):
        yield offset, decoded(line, Result) or parse(line, Result, f"{path}, line {number}")


class LatestResults:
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
        return decoded(line := file.readline(), Result) or parse(line, Result, f"{self._path}, byte {offset}")


def readable(path: Path, shape: type[T]) -> Iterator[tuple[int, T | None]]:
    """Each line's offset and record. A damaged line has None."""
    return ((offset, decoded(line, shape)) for offset, line in whole_lines(path))


def lost_results(run: Path, results: Iterable[Result]) -> Lost:
    """The results whose attempts are not where they say."""
    saved = (result for result in results if result.offset is not None)
    if not (run / LEDGERS).is_file():
        return {(result.job, result.offset) for result in saved}
    lost = set[tuple[Job, int | None]]()
    with (run / LEDGERS).open("rb", buffering=READ_AHEAD) as file:
        for result in saved:
            file.seek(max(result.offset or 0, 0))
            attempt = decoded(line, Attempt) if (line := file.readline()).endswith(b"\n") else None
            if attempt is None or attempt.job != result.job:
                lost.add((result.job, result.offset))
    return lost


def as_lost(result: Result) -> Result:
    """Unscored, with only its cost kept."""
    return replace(result, verdict=Verdict.of_error("environment_error"), error=_LOST, delivery=None, offset=None)


def repair(run: Path) -> None:
    """Make the verdicts agree with the ledgers. Only the run's writer may, and before it appends anything."""
    if not (run / LEDGERS).exists():
        (run / LEDGERS).touch()
    is_damaged = False

    def results() -> Iterator[Result]:
        nonlocal is_damaged
        for _, result in readable(run / VERDICTS, Result):
            is_damaged |= result is None
            if result:
                yield result

    if not ((lost := lost_results(run, results())) or is_damaged):
        return
    # An attempt that has only shifted in its file is graded again by the writer, as is one whose verdict is damaged.
    claimed = {result.offset for result in results() if (result.job, result.offset) not in lost}
    unclaimed = (each for offset, each in readable(run / LEDGERS, Attempt) if each and offset not in claimed)
    shifted = {(each.job, each.outcome, each.seconds) for each in unclaimed}
    kept, replayed = [], set[Job]()
    for result in results():
        if (result.job, result.offset) not in lost:
            kept.append(result)
        elif (result.job, result.verdict.outcome, result.seconds) not in shifted:
            kept.append(as_lost(result))
            if result.is_scored:
                replayed.add(result.job)
    _void_votes(run / JUDGEMENTS, replayed)
    replace_file(run / VERDICTS, (encode(result) + b"\n" for result in kept))
    log.warning(f"{run} was damaged, and is repaired. Episodes that lost their ledger and score: {len(replayed):,}.")


def _void_votes(path: Path, jobs: set[Job]) -> None:
    """A vote on a lost episode must not score the one that is played in its place."""

    def voided(line: bytes) -> bytes:
        vote = decoded(line, Vote)
        return encode(replace(vote, marks=(), error=_LOST)) + b"\n" if vote and vote.job in jobs else line

    if jobs and path.exists():
        replace_file(path, (voided(line) for _, line in whole_lines(path)))


def decoded(line: bytes, shape: type[T]) -> T | None:
    """None if the line is damaged."""
    try:
        return parse(line, shape, "")
    except InputError:
        return None
