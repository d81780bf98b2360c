"""Grading a saved attempt, and finding where a replay of it differs from the record."""

from itertools import zip_longest

import msgspec

from errands.core.codec import JsonObject, plain
from errands.core.ledger import Ledger
from errands.core.suite import Suite
from errands.core.user_code import describe_error
from errands.core.verdict import Verdict
from errands.models.track import total_usage
from errands.runs.records import Attempt, Job, Result


def result_of(suite: Suite, attempt: Attempt) -> Result:
    error, task, kind = attempt.error, suite.task(attempt.task_id), suite.definition
    if attempt.outcome != "completed":
        verdict = kind.verdict_of_error(task, attempt.outcome)
    else:
        try:
            verdict = suite.grade(attempt.task_id, attempt.ledger)
            error = verdict.reasons.get("unscored") if verdict.outcome == "environment_error" else error
        except Exception as fault:  # A defect in a grader is not the agent's, and must not cost the rest of the run.
            verdict, error = Verdict.of_error("environment_error"), f"the grader failed: {describe_error(fault)}"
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
        delivery=kind.delivery(attempt.ledger),
    )


def unscored(suite: Suite, job: Job, error: str) -> Result:
    """The result of an episode that left no attempt."""
    family, verdict = suite.task(job.task_id).family, Verdict.of_error("environment_error")
    return Result(task_id=job.task_id, repeat=job.repeat, family=family, verdict=verdict, error=error)


class Difference(msgspec.Struct, frozen=True):
    task_id: str
    repeat: int
    step: int | None  # None when the calls agree, and something else does not.
    what: str


def ledger_difference(attempt: Attempt, replayed: Ledger) -> Difference | None:
    pairs = zip_longest(plain(attempt.ledger), plain(replayed), fillvalue=JsonObject())
    for step, (recorded, again) in enumerate(pairs, 1):
        if fields := unequal_fields(recorded, again):
            return Difference(*attempt.job, step, f"the ledger differs in: {fields}")
    return None


def verdict_difference(result: Result, verdict: Verdict) -> Difference | None:
    # The wording of a reason may improve from one release to the next.
    unworded = dict.fromkeys(("reasons", "remarks"))
    if fields := unequal_fields(result.verdict.to_dict() | unworded, verdict.to_dict() | unworded):
        return Difference(*result.job, None, f"the verdict differs in: {fields}")
    return None


def unequal_fields(one: JsonObject, other: JsonObject) -> str:
    return ", ".join(name for name in one | other if one.get(name) != other.get(name))
