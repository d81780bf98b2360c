"""Composing and running retail tasks, against the shop's.

Composing is timed in CPU seconds within one process, after a first suite has warmed the catalog's indexes. Growth is
the power of the level that the time for a task follows from level 16 to 256, in the families that reach it. The
default runs are whole commands, by the clock.
"""

import argparse
import math
import time
from functools import partial
from itertools import count
from typing import Any

from harness import Row, cost_of_run, report, take_turns

import errands

SEEDS = count()
LARGEST = ("advise", "aftercare", "group", "reorder")


def milliseconds_a_task(n: int, **options: Any) -> float:
    start = time.process_time()
    errands.compose(n, seed=next(SEEDS), **options)
    return 1000 * (time.process_time() - start) / n


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds

    retail = partial(milliseconds_a_task, kind="retail")
    sides = partial(retail, 140, level=(4,)), partial(milliseconds_a_task, 140)
    take_turns(1, *sides)
    fours, shops = take_turns(rounds, *sides)
    highs, lows = take_turns(
        rounds, partial(retail, 4, level=(256,), families=LARGEST), partial(retail, 40, level=(16,), families=LARGEST)
    )
    visits, shopping = take_turns(rounds, *(partial(cost_of_run, f"--kind={kind}") for kind in ("retail", "shop")))
    powers = [round(math.log(high / low, 16), 2) for high, low in zip(highs, lows, strict=True)]
    report(
        Row("Composing a retail task of level 4", "ms", fours, "A shop task", shops, at_most=5),
        Row("One of level 256", "ms", highs, "Level 16", lows, at_most=16**2, details={"power_of_the_level": powers}),
        Row(
            "The default retail run",
            "s",
            [cost.seconds for cost, _ in visits],
            "The default shop run",
            [cost.seconds for cost, _ in shopping],
            at_most=10,
        ),
    )


if __name__ == "__main__":
    main()
