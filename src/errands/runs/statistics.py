"""Means with honest intervals. A task is the unit: its repeats are not independent of each other."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import TypedDict

_Z = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.8)
_PRIOR_TASKS = 2


class Interval(TypedDict):
    """A mean with its 95% interval. All three are None when nothing was scored."""

    mean: float | None
    low: float | None
    high: float | None


def interval(scores_by_task: Iterable[Sequence[float]]) -> Interval:
    """The mean over tasks of scores from 0 to 1, with a Wilson interval.

    Wilson's interval assumes scores of 0 or 1, the most that they can vary. Scores that vary less, such as means of
    repeats, count as that many more observations. Two imagined tasks of the full variance keep a small, uniform sample
    from looking exact.
    """
    means = [math.fsum(scores) / len(scores) for scores in scores_by_task]
    if not means:
        return Interval(mean=None, low=None, high=None)
    mean = math.fsum(means) / len(means)
    most = mean * (1 - mean)
    spread = math.fsum((each - mean) ** 2 for each in means)
    share = (spread / most + _PRIOR_TASKS) / (len(means) + _PRIOR_TASKS) if most > 0 else 1.0
    n = len(means) / share
    centre = mean + _Z**2 / (2 * n)
    radius = _Z * math.sqrt(most / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * radius) / (1 + _Z**2 / n) for sign in (-1, 1))
    return Interval(mean=mean, low=0.0 if mean == 0 else min(low, mean), high=1.0 if mean == 1 else max(high, mean))


def pass_hat_k(passes_by_task: Sequence[Sequence[float]]) -> dict[str, float]:
    """For each k, the chance that k tries at a task all pass, over the tasks that were tried that often."""
    counts = [(int(sum(passes)), len(passes)) for passes in passes_by_task]
    chances = {}
    for k in range(1, max((tries for _, tries in counts), default=0) + 1):
        each = [math.comb(passed, k) / math.comb(tries, k) for passed, tries in counts if tries >= k]
        chances[str(k)] = math.fsum(each) / len(each)
    return chances


def detectable_gap(tasks: int, rate: float) -> float:
    """How far from `rate` a true pass rate must be for this many tasks to show it, four times in five."""
    rate = (rate * tasks + 2) / (tasks + 4)  # Agresti and Coull's adjustment, so that 0 and 1 do not look certain.
    return min(1.0, (_Z + _Z_POWER) * math.sqrt(rate * (1 - rate) / max(tasks, 1)))
