"""The time and memory of a run of 100,000 episodes, against those of one of 10,000.

Each is the whole `errands run` command with two jobs, report included. The oracle plays 100 easy tasks, so that the
runner's own share is as large as it can be. Memory is the peak of all its processes together. The long run writes about
1.5 GB to a temporary folder.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from harness import Row, cost_of_run, report, take_turns

import errands

TASKS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100, help=f"of each of {TASKS} tasks, in the short run")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        errands.compose(TASKS, seed=0, difficulty="easy", out=(suite := Path(folder, "suite")))
        run = partial(cost_of_run, suite, "--agent", "oracle", "--jobs", 2, "--repeats")
        longs, shorts = take_turns(args.rounds, lambda: run(10 * args.repeats)[0], lambda: run(args.repeats)[0])
    short = TASKS * args.repeats
    measures = ("time", "seconds", "seconds", 11), ("memory", "MB", "peak_mb", 1.5)
    report(
        *(
            Row(
                f"The {measure} of {10 * short:,} episodes",
                unit,
                [getattr(cost, field) for cost in longs],
                f"{short:,} episodes",
                [getattr(cost, field) for cost in shorts],
                at_most=most,
                details={"cpu_seconds": [round(cost.cpu_seconds, 2) for cost in longs + shorts]},
            )
            for measure, unit, field, most in measures
        )
    )


if __name__ == "__main__":
    main()
