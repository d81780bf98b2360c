"""The results that follow from a judge's votes on a rubric."""

from msgspec.structs import replace

from errands.core.checks import user_checks_of, with_checks
from errands.core.errors import InputError
from errands.kinds.desk.delivery import verdict_of
from errands.kinds.desk.judge.votes import Majority, majority
from errands.kinds.desk.rubric import for_judge
from errands.kinds.desk.task import DeskTask
from errands.runs.judgements import Judgements
from errands.runs.records import JUDGEMENTS, Job, Result


class RubricVotes(Judgements):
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
    """An agent's error scores 0 with no judge."""
    return result.verdict.outcome == "completed" and result.verdict.reward is None and bool(for_judge(task))
