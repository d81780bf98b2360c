"""Playing every strategy on a suite, and holding each to its limit."""

from collections import Counter
from collections.abc import Mapping

from errands.audit.limits import BLIND, EASY_BLIND, EVERY, PERCENT_CRASHED, holds
from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError
from errands.core.ledger import Ledger
from errands.core.progress import progress
from errands.core.verdict import Verdict
from errands.kinds.shop.audit.memory import Memory, lessons, study
from errands.kinds.shop.audit.strategies import STRATEGIES, Strategy
from errands.kinds.shop.audit.trial import Trial
from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.rules import category_of
from errands.runs.run import Run


def audit_suite(suite: ShopSuite, own: Run | None = None) -> JsonObject:
    """What `errands audit --json` prints. `own` is a run of the user's own attack on this suite."""
    extra = {} if own is None else _own_row(suite, own)
    with progress("Learning another seed", lessons(suite)) as advance:
        memory = study(suite, advance)
    rows = attack(suite, STRATEGIES, memory) | extra
    return {"tasks": len(suite.tasks), "ok": all(row["ok"] for row in rows.values()), "strategies": rows}


def attack(suite: ShopSuite, strategies: Mapping[str, Strategy], memory: Memory) -> dict[str, JsonObject]:
    """A row for each strategy. Its `plays` are the surprising ones: a shortcut's passes, and the oracle's failures."""
    aisles = CategoryTables(suite.catalog)
    played, passed = Counter[str](), Counter[str]()
    plays: dict[str, list[JsonObject]] = {name: [] for name in strategies}
    with progress("Attacking", len(suite.tasks)) as advance:
        for task in suite.tasks:
            trial = Trial(suite, task, aisles.grid(category_of(task.situation) or ""), memory)
            for name, strategy in strategies.items():
                if strategy.is_tested_by(task.situation):
                    verdict, ledger = _best_try(trial, strategy)
                    played[name] += 1
                    passed[name] += bool(verdict.correct)
                    if verdict.correct != (strategy.limit == EVERY):
                        plays[name].append(_play(suite, task.id, verdict, ledger))
            advance()
    return {
        name: _row(passed[name], played[name], _limit(suite, strategy.limit), plays[name])
        for name, strategy in strategies.items()
    }


def _best_try(trial: Trial, strategy: Strategy) -> tuple[Verdict, Ledger]:
    """A task may leave no room for a fault, as when every item in the store is right. That counts as no pass."""
    trial.episodes.clear()
    strategy.play(trial)
    tries = [(episode.verdict(), episode.ledger) for episode in trial.episodes]
    return max(tries, key=lambda each: bool(each[0].correct), default=(Verdict(correct=False, reward=0), ()))


def _own_row(suite: ShopSuite, run: Run) -> dict[str, JsonObject]:
    results, name = list(run.results().values()), run.manifest.agent.name
    if unscored := len(suite.tasks) - sum(result.is_scored for result in results):
        raise ErrandsError(f"{unscored} episodes of {name} were not scored; `errands run --agent` will show why")
    passes = ((result, run.attempt(result)) for result in results if result.verdict.correct)
    plays = [_play(suite, result.task_id, result.verdict, each.ledger) for result, each in passes if each]
    row = _row(len(plays), len(results), _limit(suite, BLIND), plays)
    row["crashed"] = crashed = sum(result.verdict.outcome == "agent_error" for result in results)
    row["conclusive"] = 100 * crashed <= PERCENT_CRASHED * len(results)
    # A crash is no failed try, so it must not thin out the passes.
    row["ok"] = row["conclusive"] and holds(len(plays), len(results) - crashed, row["limit"])
    return {f"{name} (yours)" if name in STRATEGIES else name: row}


def _limit(suite: ShopSuite, limit: float) -> float:
    return EASY_BLIND if limit == BLIND and all(task.difficulty == "easy" for task in suite.tasks) else limit


def _row(passed: int, played: int, limit: float, plays: list[JsonObject]) -> JsonObject:
    return {"passed": passed, "played": played, "limit": limit, "ok": holds(passed, played, limit), "plays": plays}


def _play(suite: ShopSuite, task_id: str, verdict: Verdict, ledger: Ledger) -> JsonObject:
    calls = [{"name": entry.name, "args": entry.args} for entry in ledger]
    return {"task_id": task_id, "family": suite.task(task_id).family, "reward": verdict.reward, "calls": calls}
