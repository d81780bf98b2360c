"""Checking a validator's upload. No score is trusted: the server replays every call and grades it again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from errands.arena.rules import Conditions
from errands.core.codec import encode
from errands.core.errors import InfrastructureError
from errands.core.ledger import call_groups
from errands.core.suite import Suite
from errands.core.verdict import Verdict
from errands.models.meter import Caps
from errands.models.usage import Usage
from errands.runs.grading import ledger_difference, result_of, unscored, verdict_difference
from errands.runs.records import Attempt, Job, Result
from errands.runs.run import Run

MAX_UNSCORED = 0.02  # The share of a run's tasks. An agent might provoke errors on the tasks that it would fail.
OVER_BUDGET = "the agent had spent the run's budget"


class UploadLine(msgspec.Struct, frozen=True):
    """A line of an upload: an attempt, and the verdict that the validator claims for it."""

    attempt: Attempt
    verdict: Verdict


class Forged(Exception):
    """The upload is not what playing this suite would have given."""


class Void(Exception):
    """Too little of the run was scored, through no fault of the agent."""


def upload_lines(run: Run) -> Iterator[bytes]:
    """Every attempt in the order played. Those that were tried again count towards the budget."""
    for result in run.history():
        if attempt := run.attempt(result):
            yield encode(UploadLine(attempt, result.verdict)) + b"\n"


def lost_attempt(task_id: str, error: str, when: float) -> Attempt:
    """An episode that the agent forfeited without playing it."""
    return Attempt(task_id=task_id, repeat=0, outcome="agent_error", error=error, started=when, seconds=0, ledger=())


def regrade(suite: Suite, conditions: Conditions, lines: Iterable[bytes]) -> Iterator[tuple[Attempt | None, Result]]:
    """The run as the server finds it, with a last result for every task. Raises Forged or Void on the way."""
    due = dict.fromkeys(task.id for task in suite.tasks)
    errors: dict[str, str] = {}
    spent, last_start = Usage(), 0.0
    for number, line in enumerate(lines, 1):
        with _readable(number):
            played = msgspec.json.decode(line, type=UploadLine)
        attempt = played.attempt
        if attempt.task_id not in due or attempt.repeat or attempt.resumed:
            raise Forged(f"line {number} is not the one scored attempt at a task of this suite")
        if others := {record.model for record in attempt.inference}.difference(conditions.models):
            raise Forged(f"line {number} calls the model {min(others)[:100]}, which is not allowed")
        with _readable(number):  # An observation is kept as text, and is first read here.
            result = _replayed(suite, played)
        spent, last_start = spent + (result.usage or Usage()), attempt.started
        if result.is_scored:
            del due[attempt.task_id]
        else:
            errors[attempt.task_id] = result.error or "no cause was given"
        yield attempt, result
    if _is_spent(conditions.caps(len(suite.tasks)), spent):
        forfeited = (lost_attempt(task_id, OVER_BUDGET, last_start) for task_id in due)
        yield from ((attempt, result_of(suite, attempt)) for attempt in forfeited)
    elif len(due) > MAX_UNSCORED * len(suite.tasks):
        causes = Counter(errors[task_id] for task_id in due if task_id in errors).most_common(1)
        raise Void(f"{len(due)} of {len(suite.tasks)} tasks are unscored: {causes[0][0] if causes else 'not played'}")
    else:
        yield from ((None, unscored(suite, Job(task_id, 0), "not played")) for task_id in due if task_id not in errors)


@contextmanager
def _readable(number: int) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Forged(f"line {number} cannot be read: {error}") from error


def _replayed(suite: Suite, played: UploadLine) -> Result:
    """Unlike `errands replay`, it reads each message afresh: a ledger's word for what the shopper heard is no proof."""
    attempt = played.attempt
    episode = suite.start(attempt.task_id)
    try:
        for calls in call_groups(attempt.ledger):
            episode.send(calls)
    except InfrastructureError as error:
        raise Void(f"task {attempt.task_id} cannot be replayed: {error}") from error
    result = result_of(suite, msgspec.structs.replace(attempt, ledger=episode.ledger))
    claimed = msgspec.structs.replace(result, verdict=played.verdict)
    if difference := ledger_difference(attempt, episode.ledger) or verdict_difference(claimed, result.verdict):
        step = f", step {difference.step}" if difference.step else ""
        raise Forged(f"task {attempt.task_id}{step}: {difference.what}")
    return result


def _is_spent(caps: Caps, spent: Usage) -> bool:
    if caps.max_tokens is not None and spent.tokens >= caps.max_tokens:
        return True
    return caps.max_cost is not None and (spent.cost or 0) >= caps.max_cost
