"""Ray with two nodes of one core each against `--jobs 2`, on work that never waits: the baseline on a stored suite.

The cluster's own start is not counted: it is up before the clock starts, as one that is joined with --address is. The
clock runs over the whole `errands run` command, so joining the cluster, starting the workers and sending them the suite
all count. Both nodes are on this machine, and share its cores with the writer and with Ray's own processes. Each round
has a new cluster and an empty cache, and the cluster is gone before `--jobs 2` is timed. It needs two idle cores.

Ray starts as in tests/runs/cluster/test_ray.py: the script runs itself again where there is no network but loopback.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness import ROOT, Cost, Row, cost_of_run, report, take_turns

import errands

sys.path.insert(0, str(ROOT))
from tests.runs.cluster.offline import kept_offline, two_nodes
from tests.runs.cluster.test_ray import OFFLINE


def on_two_nodes(suite: Path, repeats: int) -> tuple[Cost, dict[str, Any]]:
    with (
        tempfile.TemporaryDirectory() as home,
        kept_offline(Path(home)),
        patch.dict(os.environ, ERRANDS_CACHE=str(Path(home, "cache"))),
        redirect_stdout(sys.stderr),
        two_nodes() as nodes,
    ):
        return cost_of_run(suite, "--repeats", repeats, "--executor", "ray", "--address", nodes.address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.offline:
        sys.exit(subprocess.call([*OFFLINE, sys.executable, __file__, *sys.argv[1:], "--offline"]))

    episodes = args.tasks * args.repeats
    with tempfile.TemporaryDirectory() as folder:
        errands.compose(args.tasks, seed=0, out=(suite := Path(folder, "suite")))
        fars, nears = take_turns(
            args.rounds,
            lambda: on_two_nodes(suite, args.repeats),
            lambda: cost_of_run(suite, "--repeats", args.repeats, "--jobs", 2),
        )
    if any(scores["reward"] != nears[0][1]["reward"] for _, scores in fars + nears):
        sys.exit("the runs did not all earn the same reward")
    report(
        Row(
            "Ray, on two running nodes of one core",
            "episodes a second",
            [episodes / cost.seconds for cost, _ in fars],
            "`--jobs 2`",
            [episodes / cost.seconds for cost, _ in nears],
            at_least=0.8,
            details={
                "episodes": episodes,
                "cpu_seconds_of_the_writer": [round(cost.cpu_seconds, 2) for cost, _ in fars],
                "cpu_seconds_of_two_jobs": [round(cost.cpu_seconds, 2) for cost, _ in nears],
            },
        )
    )


if __name__ == "__main__":
    main()
