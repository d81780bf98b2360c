"""Many episodes at once on a slow model, against the ideal: every slot always waiting on the model.

The clock runs over the whole `errands run` command, so start-up, recording, grading and the report all count as lost
time. Each slot plays two episodes of 12 calls, one after the other; a longer run would hide the start-up. The model's
process shares the machine's cores.
"""

import argparse
import tempfile
from pathlib import Path

from harness import Row, report
from stub_model import CALLS, TASKS, run_react, save_short_tasks, stub_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=256, help=f"episodes at once, a multiple of {TASKS}")
    parser.add_argument("--waves", type=int, default=2, help="episodes for each slot")
    parser.add_argument("--latency", type=float, default=1.0, help="seconds a call")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.jobs % TASKS:
        parser.error(f"--jobs must be a multiple of {TASKS}")

    episodes = args.jobs * args.waves
    with tempfile.TemporaryDirectory() as folder:
        suite = save_short_tasks(Path(folder, "suite"))
        with stub_model(suite, args.latency) as url:
            runs = [run_react(suite, url, episodes // TASKS, "--jobs", args.jobs) for _ in range(args.rounds)]
    report(
        Row(
            f"{args.jobs} episodes at once on a model that takes {args.latency:g} s a call",
            "calls a second",
            [episodes * CALLS / run.seconds for run in runs],
            "the ideal",
            [args.jobs / args.latency for _ in runs],
            at_least=0.9,
            details={"episodes": episodes, "cpu_seconds": [round(run.cpu_seconds, 2) for run in runs]},
        )
    )


if __name__ == "__main__":
    main()
