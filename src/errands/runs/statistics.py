"""Means with honest intervals. A task is the unit: its repeats are not independent of each other."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, repeat
from statistics import NormalDist
from typing import NamedTuple, Self, TypedDict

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
    return interval_of_means(Counter(math.fsum(scores) / len(scores) for scores in scores_by_task))


def interval_of_means(tasks: Mapping[float, int]) -> Interval:
    """The same, from how many tasks have each mean score."""
    if not (total := sum(tasks.values())):
        return Interval(mean=None, low=None, high=None)
    mean = _sum(tasks, tasks.values()) / total
    if (least := min(0.0, min(tasks))) < 0 or max(tasks) > 1:  # An archive's rewards may be on any scale.
        span = max(1.0, max(tasks)) - least
        scaled = interval([(each - least) / span] for each, alike in tasks.items() for _ in range(alike))
        low, high = (least + span * (end or 0.0) for end in (scaled["low"], scaled["high"]))
        return Interval(mean=mean, low=low, high=high)
    most = mean * (1 - mean)
    spread = _sum(((each - mean) ** 2 for each in tasks), tasks.values())
    share = (spread / most + _PRIOR_TASKS) / (total + _PRIOR_TASKS) if most > 0 else 1.0
    n = total / share
    centre = mean + _Z**2 / (2 * n)
    radius = _Z * math.sqrt(most / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * radius) / (1 + _Z**2 / n) for sign in (-1, 1))
    return Interval(mean=mean, low=0.0 if mean == 0 else min(low, mean), high=1.0 if mean == 1 else max(high, mean))


def _sum(values: Iterable[float], times: Iterable[int]) -> float:
    """Of each value so many times. A product would round."""
    return math.fsum(chain.from_iterable(map(repeat, values, times)))


def pass_hat_k(counts: Iterable[tuple[int, int]]) -> dict[str, float]:
    """For each k, the chance that k tries at a task all pass, over the tasks that were tried that often.

    `counts` has each task's passes and tries.
    """
    tasks = Counter(counts)
    curves = [(_all_pass(*count), alike) for count, alike in tasks.items()]
    chances = {}
    for k in range(1, max((tries for _, tries in tasks), default=0) + 1):
        each, times = zip(*((curve[k - 1], alike) for curve, alike in curves if len(curve) >= k), strict=True)
        chances[str(k)] = _sum(each, times) / sum(times)
    return chances


def _all_pass(passed: int, tries: int) -> list[float]:
    """The chance that one, two, three and so on of a task's tries, drawn without replacement, are all passes."""
    curve, chance = [0.0] * tries, Fraction(1)
    for drawn in range(passed):
        chance *= Fraction(passed - drawn, tries - drawn)
        curve[drawn] = float(chance)
        if not curve[drawn]:  # Too small for a float, as are the rest, whose fractions would grow very long.
            break
    return curve


def detectable_gap(tasks: int, rate: float) -> float:
    """How far from `rate` a true pass rate must be for this many tasks to show it, four times in five."""
    rate = (rate * tasks + 2) / (tasks + 4)  # Agresti and Coull's adjustment, so that 0 and 1 do not look certain.
    return min(1.0, (_Z + _Z_POWER) * math.sqrt(rate * (1 - rate) / max(tasks, 1)))


class Differences(NamedTuple):
    """How far one run's score lies above another's, from -1 to 1, summed up over the tasks that both played.

    The interval holds each true difference that a score test would not reject, and `p` is that test at 0, so the two
    always agree. For passes and fails the test is McNemar's, and for scores that vary it is close to the paired t test.
    Either is blind to what a sample happens not to hold. So the variance is never taken to be less than it would be if
    a few unseen tasks, each differing by `step`, made up the distance from the true difference.
    """

    tasks: int
    mean: float
    variance: float
    step: float  # The mean size of a difference that is not a tie, with one imagined task of the full size.

    @classmethod
    def of(cls, differences: Sequence[float]) -> Self:
        tasks, total = Counter(differences), len(differences)
        mean = math.fsum(differences) / total
        variance = _sum(((each - mean) ** 2 for each in tasks), tasks.values()) / total
        sizes = [1.0, *map(abs, filter(None, differences))]
        return cls(total, without_noise(mean), variance, math.fsum(sizes) / len(sizes))

    def interval(self) -> Interval:
        low = self.mean - self._reach(_Z, self.step + self.mean)
        high = self.mean + self._reach(_Z, self.step - self.mean)
        return Interval(mean=self.mean, low=max(low, -1.0), high=min(high, 1.0))

    def p(self) -> float:
        """The chance of a mean this far from 0, either way, if the runs are equally good."""
        return math.erfc(math.sqrt(self.tasks * self._evidence() / 2))

    def tasks_to_settle(self) -> int | None:
        """How many tasks in all would show this difference four times in five, if it is real. None if it is 0."""
        return math.ceil((_Z + _Z_POWER) ** 2 / self._evidence()) if self.mean else None

    def detectable_gap(self) -> float:
        """The smallest true difference that this many tasks, varying as these do, would show four times in five."""
        return min(1.0, self._reach(_Z + _Z_POWER, self.step))

    def _evidence(self) -> float:
        """What each task adds to the test's chi-squared."""
        gap = abs(self.mean)
        return gap**2 / max(self.variance + gap**2, gap * self.step) if gap else 0.0

    def _reach(self, z: float, to_unseen: float) -> float:
        """How far from the mean the test's statistic comes to `z`, on the side of unseen tasks that far away."""
        if self.tasks <= z**2:
            return math.inf
        return max(z * math.sqrt(self.variance / (self.tasks - z**2)), to_unseen * z**2 / (self.tasks + z**2))


def without_noise(value: float) -> float:
    """Floating point must not turn a tie into a win, or a margin that is just met into one that is missed."""
    return round(value, 12) + 0.0  # Adding 0 takes the sign from -0.0.
