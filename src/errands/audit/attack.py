"""Playing shortcuts against a suite, and holding each to its limit. A kind adds its own in a subclass of `Audit`."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from errands.core.codec import JsonObject, digest
from errands.core.episode import Episode
from errands.core.errors import ErrandsError
from errands.core.ledger import Ledger
from errands.core.progress import progress
from errands.core.suite import Suite
from errands.core.verdict import Verdict
from errands.runs.run import Run

EVERY = 1.0
SKILL = 0.25
EASY_BLIND = 0.25
BLIND = 0.02
NONE = 0.0
SIGNIFICANCE = 0.01
PERCENT_CRASHED = 20  # An attack that crashes on more of the tasks has not tested the suite.


class Attempts(NamedTuple):
    """A strategy's episodes on one task. It may try its fault in several forms, and one pass is enough."""

    strategy: str
    episodes: Sequence[Episode]


class Audit:
    """By default the oracle must pass every task, and doing nothing hardly any."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite

    def limits(self) -> Mapping[str, float]:
        """The share of its tasks that each strategy may pass."""
        return {"oracle": EVERY, "idle": self.blind_limit()}

    def blind_limit(self) -> float:
        return BLIND

    def is_guessable(self, task: Any) -> bool:
        """Whether a task is so simple by design that it is no test of a blind strategy."""
        return False

    def attempts(self, task: Any) -> Iterator[Attempts]:
        """Play each strategy that this task tests."""
        yield Attempts("oracle", [self.suite.play(task.id, task.solution)])
        yield Attempts("idle", [self.suite.start(task.id)])

    def finish_row(self, name: str, row: JsonObject, verdicts: Sequence[Verdict]) -> JsonObject:
        """A strategy's row, with any figures of the kind's own."""
        return row

    def overlap_with(self, seen: Suite) -> JsonObject:
        """The share of this suite's tasks that another gives away, in each way that it can."""
        ways: dict[str, Callable[[Any], str]] = {
            "request": lambda task: " ".join(task.request.casefold().split()),
            "answers": lambda task: digest(task.solution),
        }
        known = {way: set(map(mark, seen.tasks)) for way, mark in ways.items()}
        tasks = self.suite.tasks
        return {way: sum(mark(task) in known[way] for task in tasks) / len(tasks) for way, mark in ways.items()}

    def run(self, own: Run | None = None) -> JsonObject:
        """What `errands audit --json` prints. `own` is a run of the user's own attack on this suite."""
        extra = {} if own is None else self._own_row(own)
        rows = self.rows() | extra
        return {"tasks": len(self.suite.tasks), "ok": all(row["ok"] for row in rows.values()), "strategies": rows}

    def rows(self) -> dict[str, JsonObject]:
        """A row for each strategy. Its `plays` are the surprising ones: a shortcut's passes, the oracle's failures."""
        limits, passed = self.limits(), Counter[str]()
        verdicts: dict[str, list[Verdict]] = {name: [] for name in limits}
        plays: dict[str, list[JsonObject]] = {name: [] for name in limits}
        with progress("Attacking", len(self.suite.tasks)) as advance:
            for task in self.suite.tasks:
                for name, episodes in self.attempts(task):
                    verdict, ledger = _best_of(episodes)
                    verdicts[name].append(verdict)
                    passed[name] += bool(verdict.correct)
                    if verdict.correct != (limits[name] == EVERY):
                        plays[name].append(self._play(task.id, verdict, ledger))
                advance()
        return {
            name: self.finish_row(name, _row(passed[name], len(verdicts[name]), limit, plays[name]), verdicts[name])
            for name, limit in limits.items()
        }

    def _own_row(self, run: Run) -> dict[str, JsonObject]:
        results, name = list(run.results().values()), run.manifest.agent.name
        if unscored := len(self.suite.tasks) - sum(result.is_scored for result in results):
            raise ErrandsError(f"{unscored} episodes of {name} were not scored; `errands run --agent` will show why")
        results = [result for result in results if not self.is_guessable(self.suite.task(result.task_id))]
        passes = ((result, run.attempt(result)) for result in results if result.verdict.correct)
        plays = [self._play(result.task_id, result.verdict, each.ledger) for result, each in passes if each]
        row = _row(len(plays), len(results), self.blind_limit(), plays)
        row["crashed"] = crashed = sum(result.verdict.outcome == "agent_error" for result in results)
        row["conclusive"] = 100 * crashed <= PERCENT_CRASHED * len(results)
        # A crash is no failed try, so it must not thin out the passes.
        row["ok"] = row["conclusive"] and holds(len(plays), len(results) - crashed, row["limit"])
        return {f"{name} (yours)" if name in self.limits() else name: row}

    def _play(self, task_id: str, verdict: Verdict, ledger: Ledger) -> JsonObject:
        calls = [{"name": entry.name, "args": entry.args} for entry in ledger]
        return {"task_id": task_id, "family": self.suite.task(task_id).family, "reward": verdict.reward, "calls": calls}


def audit_for(suite: Suite) -> Audit:
    audit: Audit = (suite.definition.audit or Audit)(suite)
    return audit


def _best_of(episodes: Sequence[Episode]) -> tuple[Verdict, Ledger]:
    """A task may leave no room for a fault, as when every item in the store is right. That counts as no pass."""
    tries = [(episode.verdict(), episode.ledger) for episode in episodes]
    return max(tries, key=lambda each: bool(each[0].correct), default=(Verdict(correct=False, reward=0), ()))


def _row(passed: int, played: int, limit: float, plays: list[JsonObject]) -> JsonObject:
    return {"passed": passed, "played": played, "limit": limit, "ok": holds(passed, played, limit), "plays": plays}


def holds(passed: int, played: int, limit: float) -> bool:
    """Every and none are exact. A limit between them stands until a one-sided binomial test rejects it."""
    if limit in (EVERY, NONE):
        return passed == played * limit
    return chance_of_at_least(passed, played, limit) >= SIGNIFICANCE


def chance_of_at_least(passed: int, played: int, rate: float) -> float:
    """The binomial's upper tail. Each term is worked out in logarithms, so that a large suite does not overflow."""

    def chance(k: int) -> float:
        ways = math.lgamma(played + 1) - math.lgamma(k + 1) - math.lgamma(played - k + 1)
        return math.exp(ways + k * math.log(rate) + (played - k) * math.log1p(-rate))

    return math.fsum(map(chance, range(passed, played + 1)))
