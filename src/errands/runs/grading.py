"""From a saved attempt to its result."""

from collections.abc import Callable

from msgspec.structs import replace

from errands.core.protocols import Suite, Task
from errands.core.verdict import Outcome, Verdict
from errands.kinds.desk.delivery import delivery_of
from errands.kinds.desk.task import DeskTask
from errands.models.track import total_usage
from errands.runs.records import Attempt, Job, Result


def result_of(suite: Suite, attempt: Attempt, grade: Callable[[], Verdict] | None = None) -> Result:
    """`grade` is a live episode's own way to the same verdict, which spares decoding its ledger."""
    error, task = attempt.error, suite.task(attempt.task_id)
    if attempt.outcome != "completed":
        verdict = verdict_of_error(task, attempt.outcome)
    else:
        try:
            verdict = grade() if grade else suite.grade(attempt.task_id, attempt.ledger)
        except Exception as fault:  # A defect in the grader is ours, and must not cost the rest of the run.
            verdict, error = Verdict.of_error("environment_error"), f"the grader failed: {fault!r}"
    return Result(
        task_id=attempt.task_id,
        repeat=attempt.repeat,
        family=task.family,
        verdict=verdict,
        error=error,
        calls=len(attempt.ledger),
        seconds=attempt.seconds,
        usage=total_usage(attempt.inference) if attempt.inference else None,
        resumed=attempt.resumed,
        delivery=delivery_of(attempt.ledger) if isinstance(task, DeskTask) else None,
    )


def verdict_of_error(task: Task, outcome: Outcome) -> Verdict:
    """A task with no rubric has no score, not even 0."""
    verdict = Verdict.of_error(outcome)
    return replace(verdict, correct=None, reward=None) if isinstance(task, DeskTask) and not task.criteria else verdict


def unscored(suite: Suite, job: Job, error: str) -> Result:
    """The result of an episode that left no attempt."""
    family, verdict = suite.task(job.task_id).family, Verdict.of_error("environment_error")
    return Result(task_id=job.task_id, repeat=job.repeat, family=family, verdict=verdict, error=error)
