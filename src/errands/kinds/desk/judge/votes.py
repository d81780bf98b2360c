"""Counting a judge's votes: the majority on each criterion, and the result that follows from it."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from errands.core.checks import user_checks_of, with_checks
from errands.core.errors import InputError
from errands.kinds.desk.grading import for_judge, verdict_of
from errands.kinds.desk.task import DeskTask
from errands.runs.delivery import Mark
from errands.runs.judgements import Judgements
from errands.runs.records import JUDGEMENTS, Job, Result


class Majority(NamedTuple):
    marks: tuple[Mark, ...]  # Each with the reasoning of the first vote on the winning side.
    agreement: float  # The share of votes on the winning side, as a mean over the criteria.
    votes: int


def majority(votes: Sequence[Sequence[Mark]], wanted: int) -> Majority | None:
    """The majority of the first `wanted` votes, and of one more if they tie. None if there are too few."""
    for counted in (wanted, wanted + 1):
        if len(votes) < counted:
            break
        sides = [_winning_side(marks) for marks in zip(*votes[:counted], strict=True)]
        if all(sides):
            return Majority(tuple(side[0] for side in sides), fmean(len(side) / counted for side in sides), counted)
    return None


def _winning_side(marks: Sequence[Mark]) -> list[Mark]:
    sides = ([mark for mark in marks if mark.satisfied is found] for found in (True, False))
    return next((side for side in sides if 2 * len(side) > len(marks)), [])


class RubricVotes(Judgements):
    """A run's stored votes, applied to the rubrics of its tasks."""

    def majority(self, judge: str, votes: int, task: DeskTask, job: Job) -> Majority | None:
        cast = [vote.marks for vote in self.cast(judge, job)]
        if any([mark.index for mark in marks] != for_judge(task) for marks in cast):
            raise InputError(f"{self.run / JUDGEMENTS} does not fit the rubric of {task.id}; restore it from a copy")
        return majority(cast, votes)

    def judged(self, judge: str, votes: int, task: DeskTask, result: Result) -> Result:
        """The result as this judge has it. If the judge has failed, the result stays unscored and says why."""
        if not (result.delivery and awaits_judge(task, result)):
            return result
        if found := self.majority(judge, votes, task, result.job):
            marks = sorted(result.delivery.marks + found.marks, key=lambda mark: mark.index)
            delivery = replace(result.delivery, marks=tuple(marks))
            verdict = with_checks(verdict_of(task, delivery), user_checks_of(result.verdict))
            return replace(result, delivery=delivery, verdict=verdict)
        tries = self.tries(judge, result.job)
        return replace(result, error=tries[-1].error) if tries else result


def awaits_judge(task: DeskTask, result: Result) -> bool:
    """Whether the result has no score until a judge votes. An agent's error scores 0 without one."""
    return result.verdict.outcome == "completed" and result.verdict.reward is None and bool(for_judge(task))
