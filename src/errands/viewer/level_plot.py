"""Where the points of the plot of pass rate against level go."""

import math
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.runs.levels import effort_text, horizon_text
from errands.runs.statistics import Interval


class LevelPoint(NamedTuple):
    level: int
    tasks: int
    rate: Interval


class LevelPlot:
    """Places are shares of the picture, so that it fits any width."""

    def __init__(self, report: JsonObject) -> None:
        levels = report["levels"].items()
        self.points = [LevelPoint(int(level), each["tasks"], each["pass_rate"]) for level, each in levels]
        self.horizon, self.effort = horizon_text(report["horizon"]), effort_text(report["effort"])

    def x(self, level: int) -> str:
        first, last = self.points[0].level, self.points[-1].level
        along = math.log(level / first, last / first) if last > first else 0.5
        return f"{14 + 81 * along:.1f}%"

    def y(self, share: float) -> str:
        return f"{86 - 80 * share:.1f}%"
