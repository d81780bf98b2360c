"""`--jobs 2` against `--jobs 1`, on work that never waits: the baseline agent on a stored suite.

The clock runs over the whole `errands run` command, so what only one process can do counts against the ratio: starting,
loading the suite, writing the record and the report. It needs two idle cores.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import Row, cost_of_run, report, take_turns

import errands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()

    episodes = args.tasks * args.repeats
    with tempfile.TemporaryDirectory() as folder:
        errands.compose(args.tasks, seed=0, out=(suite := Path(folder, "suite")))
        sides = (partial(cost_of_run, suite, "--repeats", args.repeats, "--jobs", jobs) for jobs in (2, 1))
        twos, ones = take_turns(args.rounds, *sides)
    if any(scores["reward"] != ones[0][1]["reward"] for _, scores in ones + twos):
        sys.exit("the runs did not all earn the same reward")
    report(
        Row(
            "`--jobs 2` on CPU-bound work",
            "episodes a second",
            [episodes / cost.seconds for cost, _ in twos],
            "`--jobs 1`",
            [episodes / cost.seconds for cost, _ in ones],
            at_least=1.7,
            details={
                "episodes": episodes,
                "cpu_seconds": [round(cost.cpu_seconds, 2) for cost, _ in twos],
                "cpu_seconds_of_one_job": [round(cost.cpu_seconds, 2) for cost, _ in ones],
            },
        )
    )


if __name__ == "__main__":
    main()
