"""Grading an imported run again, with each check set beside the one that was recorded."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from errands.core.codec import JsonObject, plain
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.progress import progress
from errands.core.verdict import Verdict
from errands.runs.grading import Difference
from errands.runs.recorded import RecordedSuite
from errands.runs.records import Result
from errands.runs.run import Run
from errands.runs.standing import LatestResults

_PLACES = 5  # Of a reward. Others round theirs.


def regrade(run: Run, results: LatestResults | Sequence[Result], tasks: Mapping[str, JsonObject]) -> JsonObject:
    """What `errands replay --json` prints for an imported run. `tasks` stand in for those that it lacks."""
    suite = run.suite
    assert isinstance(suite, RecordedSuite)

    @lru_cache(256)
    def grader(task_id: str) -> Callable[[Ledger], Sequence[Verdict]]:
        made: Callable[[Ledger], Sequence[Verdict]] = run.kind.regrader(
            task_id, tasks.get(task_id) or suite.records[task_id].document
        )
        return made

    regraded, left_out, differences = [], [], []
    with progress("Regrading", len(results)) as advance:
        for result in results:
            episode = {"task_id": result.task_id, "repeat": result.repeat}
            try:
                regraded.append(
                    episode | (found := _side_by_side(result.verdict, grader(result.task_id)(_trace(run, result))))
                )
            except InputError as error:
                left_out.append(episode | {"why": str(error)})
            else:
                pairs = {name: found[name] for name in ("correct", "reward")} | found["checks"]
                if unlike := [name for name, pair in pairs.items() if pair["status"] == "differs"]:
                    differences.append(Difference(*result.job, None, f"the verdict differs in: {', '.join(unlike)}"))
            advance()
    if left_out and not regraded:
        raise InputError(
            f"{run.label} is only a record, and no episode can be graded again: for {left_out[0]['task_id']}, "
            f"{left_out[0]['why']}; give the tasks with --tasks, or read it with `errands report`"
        )
    summary = {"run": run.label, "episodes": len(regraded), "ok": not differences, "differences": plain(differences)}
    return summary | {"regraded": regraded, "not_regraded": left_out}


def _trace(run: Run, result: Result) -> Ledger:
    if result.verdict.outcome != "completed":
        raise InputError("it ended in an error, and was never graded")
    attempt = run.attempt(result)
    if attempt is None or not attempt.ledger:
        raise InputError("it has no trace")
    return attempt.ledger


def _side_by_side(recorded: Verdict, possible: Sequence[Verdict]) -> JsonObject:
    names = dict.fromkeys(name for verdict in (recorded, *possible) for name in verdict.checks)
    return {
        "correct": _pair(recorded.correct, [each.correct for each in possible]),
        "reward": _pair(recorded.reward, [each.reward for each in possible]),
        "checks": {
            name: _pair(recorded.checks.get(name), [each.checks.get(name) for each in possible]) for name in names
        },
    }


def _pair(recorded: Any, possible: Sequence[Any]) -> JsonObject:
    """A value is settled if every reading of the trace gives it."""
    regraded = possible[0] if len(set(possible)) == 1 else None
    if regraded is None or recorded is None:
        status = "unsettled" if regraded is None else "not_recorded"
    else:
        status = "differs" if round(regraded - recorded, _PLACES) else "agrees"
    return {"recorded": recorded, "regraded": regraded, "status": status}
