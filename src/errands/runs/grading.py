"""From a saved attempt to its result."""

from collections.abc import Callable

from errands.core.protocols import Suite
from errands.core.verdict import Verdict
from errands.models.track import total_usage
from errands.runs.records import Attempt, Job, Result


def result_of(suite: Suite, attempt: Attempt, grade: Callable[[], Verdict] | None = None) -> Result:
    """`grade` is a live episode's own way to the same verdict, which spares decoding its ledger."""
    error = attempt.error
    if attempt.outcome != "completed":
        verdict = Verdict.of_error(attempt.outcome)
    else:
        try:
            verdict = grade() if grade else suite.grade(attempt.task_id, attempt.ledger)
        except Exception as fault:  # A defect in the grader is ours, and must not cost the rest of the run.
            verdict, error = Verdict.of_error("environment_error"), f"the grader failed: {fault!r}"
    return Result(
        task_id=attempt.task_id,
        repeat=attempt.repeat,
        family=suite.task(attempt.task_id).family,
        verdict=verdict,
        error=error,
        calls=len(attempt.ledger),
        seconds=attempt.seconds,
        usage=total_usage(attempt.inference) if attempt.inference else None,
    )


def unscored(suite: Suite, job: Job, error: str) -> Result:
    """The result of an episode that left no attempt."""
    family, verdict = suite.task(job.task_id).family, Verdict.of_error("environment_error")
    return Result(task_id=job.task_id, repeat=job.repeat, family=family, verdict=verdict, error=error)
