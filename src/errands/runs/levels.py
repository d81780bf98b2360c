"""The figures of a run whose tasks have levels: the pass rate at each, the horizon, and the effort of a pass.

They are read from each verdict's metrics `level`, `progress` and `turns`, so that no suite need be opened.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby
from statistics import fmean
from typing import Literal, TypedDict

from errands.core.codec import JsonObject
from errands.runs.records import Result
from errands.runs.statistics import interval

_SLOPES = [0.125 * 2 ** (step / 3) for step in range(18)]  # In log-odds for each doubling of the level.
_STEPS = 32  # Horizons tried within one doubling.
_REACH = 4  # Doublings beyond the levels that were run, within which a horizon is looked for.
_LIKELY = 1.92  # A 95% profile interval holds the horizons whose log-likelihood is this near the best.


class Horizon(TypedDict):
    """The level at which the pass rate falls to a half. An end of its interval is None beyond the levels run."""

    level: float
    low: float | None
    high: float | None
    bound: Literal["above", "below"] | None  # The run never crosses a half: the horizon is above or below `level`.


def level_figures(results: Iterable[Result]) -> JsonObject:
    """`levels`, `horizon`, `progress` and `effort`, if any task has a level. A task's results come together."""
    rates: defaultdict[int, list[float]] = defaultdict(list)
    progress, effort = [], Effort()
    for _, tries in groupby(results, lambda result: result.task_id):
        if scored := [each for each in tries if each.has_verdict and "level" in each.verdict.metrics]:
            rates[int(scored[0].verdict.metrics["level"])].append(fmean(bool(each.verdict.correct) for each in scored))
            progress.append(fmean(each.verdict.metrics.get("progress", 0.0) for each in scored))
            effort.add(scored)
    if not rates:
        return {}
    return {
        "levels": {
            str(level): {"tasks": len(some), "pass_rate": interval([rate] for rate in some)}
            for level, some in sorted(rates.items())
        },
        "horizon": horizon({level: (math.fsum(some), len(some)) for level, some in rates.items()}),
        "progress": interval([share] for share in progress),
        "effort": effort.means(),
    }


def horizon(counts: Mapping[int, tuple[float, int]]) -> Horizon:
    """A logistic fit of passing to the logarithm of the level. `counts` has each level's passes and tasks."""
    points = sorted((math.log2(level), passes, tasks) for level, (passes, tasks) in counts.items())
    first, last = points[0][0], points[-1][0]
    tried = [first - _REACH + step / _STEPS for step in range(round((last - first + 2 * _REACH) * _STEPS) + 1)]
    fits = {middle: max(_log_likelihood(points, middle, slope) for slope in _SLOPES) for middle in tried}
    best = max(fits, key=fits.__getitem__)
    likely = [middle for middle in tried if fits[middle] >= fits[best] - _LIKELY]
    low, high = (round(2**end, 1) if first <= end <= last else None for end in (likely[0], likely[-1]))
    if best > last or all(2 * passes > tasks for _, passes, tasks in points):
        return Horizon(level=max(counts), low=low, high=None, bound="above")
    if best < first or all(2 * passes < tasks for _, passes, tasks in points):
        return Horizon(level=min(counts), low=None, high=high, bound="below")
    return Horizon(level=round(2**best, 1), low=low, high=high, bound=None)


def horizon_text(found: Horizon) -> str:
    if found["bound"]:
        return f"{found['bound']} level {found['level']:g}"
    low, high = found["low"], found["high"]
    ends = f"{low:g} to {high:g}" if low and high else f"{low:g} or more" if low else f"up to {high:g}" if high else ""
    return f"level {found['level']:g} " + (f"(95% interval {ends})" if ends else "(too few tasks for an interval)")


def _log_likelihood(points: Iterable[tuple[float, float, int]], middle: float, slope: float) -> float:
    odds = ((slope * (middle - at), passes, tasks) for at, passes, tasks in points)
    return sum(passes * log_odds - tasks * math.log1p(math.exp(log_odds)) for log_odds, passes, tasks in odds)


class Effort:
    """What an episode that passed took, on average."""

    def __init__(self) -> None:
        self._passes = 0
        self._spent: dict[str, list[float]] = {"calls": [], "turns": [], "tokens": [], "cost": []}

    def add(self, results: Iterable[Result]) -> "Effort":
        for result in (each for each in results if each.verdict.correct):
            self._passes += 1
            usage = result.usage if result.usage and result.usage.calls else None
            cost = usage.cost if usage and not usage.unpriced_calls else None
            figures = (result.calls, result.verdict.metrics.get("turns"), usage.tokens if usage else None, cost)
            for values, figure in zip(self._spent.values(), figures, strict=True):
                values += [] if figure is None else [figure]
        return self

    def means(self) -> JsonObject:
        """A figure is None unless every pass has it."""
        known = {name: values for name, values in self._spent.items() if values and len(values) == self._passes}
        return {"passes": self._passes} | {name: fmean(known[name]) if name in known else None for name in self._spent}


def effort_text(effort: JsonObject) -> str:
    forms = {
        "calls": "{:,.1f} calls",
        "turns": "{:,.1f} customer turns",
        "tokens": "{:,.0f} tokens",
        "cost": "${:,.4f}",
    }
    return ", ".join(form.format(effort[name]) for name, form in forms.items() if effort[name] is not None)
