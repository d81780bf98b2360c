"""Finding the results whose ledgers were cut off or damaged, and marking those episodes to be played again."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from errands.core.codec import encode
from errands.core.errors import InputError
from errands.core.storage import parse
from errands.core.verdict import Verdict
from errands.runs.judgements import Vote
from errands.runs.lines import whole_lines
from errands.runs.records import JUDGEMENTS, LEDGERS, VERDICTS, Attempt, Job, Result
from errands.runs.rewrite import replace_file

T = TypeVar("T")
_LOST = f"its line in {LEDGERS} is cut off or damaged"

log = logging.getLogger(__name__)


def readable(path: Path, shape: type[T]) -> Iterator[tuple[int, T | None]]:
    """Each line's offset and record. A damaged line has None."""
    return ((offset, _decoded(line, shape)) for offset, line in whole_lines(path))


def lost_results(run: Path, results: Iterable[Result]) -> set[tuple[Job, int | None]]:
    """The episode and offset of each result whose attempt is not where it says."""
    saved = (result for result in results if result.offset is not None)
    if not (run / LEDGERS).is_file():
        return {(result.job, result.offset) for result in saved}
    lost = set[tuple[Job, int | None]]()
    with (run / LEDGERS).open("rb") as file:
        for result in saved:
            file.seek(max(result.offset or 0, 0))
            attempt = _decoded(line, Attempt) if (line := file.readline()).endswith(b"\n") else None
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
        vote = _decoded(line, Vote)
        return encode(replace(vote, marks=(), error=_LOST)) + b"\n" if vote and vote.job in jobs else line

    if jobs and path.exists():
        replace_file(path, (voided(line) for _, line in whole_lines(path)))


def _decoded(line: bytes, shape: type[T]) -> T | None:
    try:
        return parse(line, shape, "")
    except InputError:
        return None
