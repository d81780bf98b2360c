"""`errands --help` and the whole default `errands run`, each against `inspect --help`.

All three are whole commands by the clock, on the same Python with bytecode compiled, after one start that is not timed.
For `errands run` that start builds the sample catalog in an empty cache. Nothing else is kept: every timed run composes
its 90 tasks, plays them with the baseline, grades them, writes a new run folder and prints the report.
"""

import argparse
import compileall
import os
import tempfile
from functools import partial
from pathlib import Path

from harness import ERRANDS, Row, cost_of, peer_bin, report, take_turns

import errands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--no-peer", action="store_true", help="leave Inspect out")
    args = parser.parse_args()

    compileall.compile_dir(Path(errands.__file__).parent, quiet=1)
    commands = [(ERRANDS, "--help"), (ERRANDS, "run")]
    if not args.no_peer:
        commands.append((peer_bin("inspect") / "inspect", "--help"))
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"ERRANDS_CACHE": str(Path(folder, "cache"))}
        sides = [partial(cost_of, *command, cwd=folder, env=env) for command in commands]
        take_turns(1, *sides)
        helps, runs, *peers = take_turns(args.rounds, *sides)
    theirs = [cost.seconds for costs in peers for cost in costs]
    rows = ("`errands --help`", helps, 0.1), ("The whole default `errands run`, with the catalog cached", runs, 1.0)
    report(
        *(
            Row(work, "seconds", [cost.seconds for cost in costs], "`inspect --help`", theirs, at_most=most)
            for work, costs, most in rows
        )
    )


if __name__ == "__main__":
    main()
