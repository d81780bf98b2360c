"""A desk run, summed up: its score with every breakdown, where the rest went, and what was delivered."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean, median

from errands.core.codec import JsonObject, plain
from errands.core.suite import Suite
from errands.kinds.desk.judge.votes import RubricVotes, awaits_judge
from errands.kinds.desk.task import BREAKDOWNS, DeskTask, groups_of
from errands.models.usage import Usage
from errands.runs.delivery import Delivery
from errands.runs.levels import level_figures
from errands.runs.records import Manifest, Result
from errands.runs.report import heading
from errands.runs.standing import LatestResults
from errands.runs.statistics import Interval, interval


def build_desk_report(
    path: str, manifest: Manifest, suite: Suite[DeskTask], played: Collection[Result], votes: RubricVotes, usage: Usage
) -> JsonObject:
    """`played` are the results before any judge."""
    settings = manifest.settings
    judge = settings.judge_name

    def as_judged(name: str, wanted: int) -> list[Result]:
        return [votes.judged(name, wanted, suite.task(result.task_id), result) for result in played]

    results = as_judged(judge, settings.votes) if judge else list(played)
    scored = [result for result in results if result.verdict.reward is not None]
    totals = desk_totals(manifest, suite, results)
    groups = {breakdown: _grouped(suite, scored, breakdown) for breakdown in BREAKDOWNS}
    others = {name: as_judged(name, _votes_cast(votes, name, played)) for name in votes.judges if name != judge}
    return {
        **heading(path, manifest),
        "tasks": manifest.suite.tasks,
        **{name: totals[name] for name in ("episodes", "unscored", "unjudged")},
        "outcomes": _counted(result.verdict.outcome for result in results),
        "usage": plain(usage),
        "has_rubric": bool(scored) or any(task.criteria for task in suite.tasks),
        "score": totals["score"],
        **level_figures(sorted(results, key=lambda result: result.job)),
        "latency": _latency([result for result in results if result.is_scored]),
        "by": {name: {value: _score(group) for value, group in each.items()} for name, each in groups.items()},
        "groups": {name: {value: _size(group) for value, group in each.items()} for name, each in groups.items()},
        "families": {name: _score(group) for name, group in _grouped(suite, scored, "family").items()},
        "losses": _losses(scored),
        "judge": _judge(judge, settings.votes, suite, results, votes) if judge else None,
        "other_judges": {
            name: {"score": _score(theirs), "unjudged": _unjudged(suite, theirs), "usage": plain(votes.usage(name))}
            for name, theirs in others.items()
        },
        "errors": _counted(result.error for result in results if result.error),
        "deliveries": [delivery_row(suite.task(result.task_id), result) for result in results],
    }


def desk_totals(manifest: Manifest, suite: Suite[DeskTask], results: Collection[Result] | LatestResults) -> JsonObject:
    """The head of a report. `unscored` counts all that `resume` or `judge` has yet to finish."""
    episodes, unjudged = len(results), _unjudged(suite, results)
    return {
        "kind": manifest.kind,
        "episodes": episodes,
        "unscored": manifest.planned(episodes) - sum(result.is_scored for result in results) + unjudged,
        "unjudged": unjudged,
        "score": _score(results),
    }


def delivery_row(task: DeskTask, result: Result) -> JsonObject:
    delivery = result.delivery or Delivery()
    marks = {mark.index: mark for mark in delivery.marks if result.verdict.outcome == "completed"}
    return {
        **result.job._asdict(),
        "outcome": result.verdict.outcome,
        "error": result.error,
        "seconds": result.seconds,
        "complete": result.verdict.outcome == "completed" and delivery.is_complete,
        **{name: value for name, value in plain(delivery).items() if name != "marks"},
        "score": result.verdict.reward,
        "criteria": [
            {
                "content": criterion.content,
                "weight": criterion.weight,
                "satisfied": marks[index].satisfied if index in marks else None,
                "reasoning": marks[index].reasoning if index in marks else None,
            }
            for index, criterion in enumerate(task.criteria)
        ],
    }


def _by_task(results: Iterable[Result]) -> Collection[list[Result]]:
    tasks = defaultdict(list)
    for result in results:
        if result.verdict.reward is not None:
            tasks[result.task_id].append(result)
    return tasks.values()


def _score(results: Iterable[Result]) -> Interval:
    """The mean reward, with its interval. It keeps no result in memory."""
    rewards = defaultdict(list)
    for result in results:
        if result.verdict.reward is not None:
            rewards[result.task_id].append(result.verdict.reward)
    return interval(rewards.values())


def _latency(results: Sequence[Result]) -> JsonObject:
    """The agent's seconds for an episode. Judging is no part of them."""
    if not (seconds := sorted(result.seconds for result in results)):
        return dict.fromkeys(("mean", "median", "p90"))
    return {"mean": fmean(seconds), "median": median(seconds), "p90": seconds[math.ceil(0.9 * len(seconds)) - 1]}


def _size(results: Sequence[Result]) -> JsonObject:
    return {"tasks": len(_by_task(results)), "latency": _latency(results)}


def _grouped(suite: Suite[DeskTask], scored: Iterable[Result], breakdown: str) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in scored:
        for value in groups_of(suite.task(result.task_id), breakdown):
            groups[value].append(result)
    return {value: groups[value] for value in (*BREAKDOWNS.get(breakdown, ()), *sorted(groups)) if value in groups}


def _losses(scored: Iterable[Result]) -> JsonObject:
    """For each kind of failure, costliest first: how much of the overall score went there, and its worst episode."""
    tasks, kinds = _by_task(scored), defaultdict(list)
    for repeats in tasks:
        for result in repeats:
            if failure := result.verdict.failure:
                kinds[failure].append(((1 - (result.verdict.reward or 0.0)) / len(repeats) / len(tasks), result.job))
    losses: JsonObject = {
        failure: {
            "episodes": len(costs),
            "cost": math.fsum(cost for cost, _ in costs),
            "example": max(costs, key=lambda each: each[0])[1]._asdict(),
        }
        for failure, costs in sorted(kinds.items())
    }
    return dict(sorted(losses.items(), key=lambda item: -item[1]["cost"]))


def _judge(name: str, wanted: int, suite: Suite[DeskTask], results: Sequence[Result], votes: RubricVotes) -> JsonObject:
    found = (votes.majority(name, wanted, suite.task(result.task_id), result.job) for result in results)
    agreements = [each.agreement for each in found if each]
    return {
        "model": name,
        "votes": wanted,
        "agreement": fmean(agreements) if agreements and wanted > 1 else None,
        "usage": plain(votes.usage(name)),
        "cuts": [
            {**result.job._asdict(), "cuts": cuts}
            for result in results
            if (cuts := list(dict.fromkeys(cut for vote in votes.cast(name, result.job) for cut in vote.cuts)))
        ],
    }


def _unjudged(suite: Suite[DeskTask], results: Iterable[Result]) -> int:
    return sum(awaits_judge(suite.task(result.task_id), result) for result in results)


def _votes_cast(votes: RubricVotes, judge: str, results: Iterable[Result]) -> int:
    """The most votes that every episode which this judge has judged has."""
    return min(filter(None, (len(votes.cast(judge, result.job)) for result in results)), default=1)


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())
