"""The votes of judges, as a run stores them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from errands.core.storage import parse
from errands.models.track import Inference
from errands.models.usage import Usage
from errands.runs.delivery import Mark
from errands.runs.lines import whole_lines
from errands.runs.records import JUDGE_CALLS, JUDGEMENTS, Job


class Vote(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of `judgements.jsonl`: one judge's answer on one episode, or why it gave none."""

    task_id: str
    repeat: int
    judge: str  # Its model's name, or NAME@URL if a judge at another address has that name.
    marks: tuple[Mark, ...] = ()  # Indexed as in the task.
    error: str | None = None
    cuts: tuple[str, ...] = ()  # What the judge did not see whole.
    notes: dict[str, tuple[Mark, ...]] = {}  # Its answers on parts of the work, by the digest of their request.
    usage: Usage = Usage()
    offset: int | None = None  # Where its inference track starts in `judge_calls.jsonl`.

    @property
    def job(self) -> Job:
        return Job(self.task_id, self.repeat)


class Judgements:
    """Every vote, of every judge."""

    def __init__(self, run: Path, votes: Iterable[Vote] | None = None) -> None:
        """By default the votes are those in the run's folder."""
        self.run = run
        self._votes: defaultdict[tuple[str, Job], list[Vote]] = defaultdict(list)
        for vote in _stored(run / JUDGEMENTS) if votes is None else votes:
            self._votes[vote.judge, vote.job].append(vote)
        self.judges = list(dict.fromkeys(judge for judge, _ in self._votes))

    def on(self, job: Job) -> list[Vote]:
        """Every judge's tries at one episode."""
        return [vote for judge in self.judges for vote in self.tries(judge, job)]

    def has_answered(self, judge: str) -> bool:
        return any(
            vote.judge == judge and (vote.marks or vote.notes) for votes in self._votes.values() for vote in votes
        )

    def usage(self, judge: str | None = None) -> Usage:
        """What one judge has used, or all of them."""
        votes = (vote for votes in self._votes.values() for vote in votes if judge in (None, vote.judge))
        return sum((vote.usage for vote in votes), Usage())

    def tries(self, judge: str, job: Job) -> list[Vote]:
        """Those that failed too."""
        return self._votes.get((judge, job), [])

    def cast(self, judge: str, job: Job) -> list[Vote]:
        return [vote for vote in self.tries(judge, job) if not vote.error]

    def track(self, vote: Vote) -> tuple[Inference, ...]:
        if vote.offset is None:
            return ()
        _, line = next(whole_lines(path := self.run / JUDGE_CALLS, vote.offset), (0, b""))
        return parse(line, tuple[Inference, ...], f"{path}, byte {vote.offset}")


def _stored(path: Path) -> Iterator[Vote]:
    for number, (_, line) in enumerate(whole_lines(path) if path.exists() else (), 1):
        yield parse(line, Vote, f"{path}, line {number}")
