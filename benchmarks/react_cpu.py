"""Episodes for each CPU second: `react` on a loopback model of no latency, against Inspect's tool loop.

Ours is the whole `errands run` command with its default --jobs: start-up, every worker process, 12 model calls an
episode over HTTP, 12 calls to a real store, the journal, the record, grading and the report. The model's own process is
not counted. Inspect's is its `eval` alone, without its imports, with its default logging: 12 trivial tool calls and a
last answer for each sample, from a model inside its process. So each difference but that 13th answer counts against us.
"""

import argparse
import tempfile
from pathlib import Path

from harness import Row, peer_result, report, take_turns
from stub_model import CALLS, PREFIXES, TASKS, run_react, save_short_tasks, stub_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8, help=f"our episodes for each of {TASKS} tasks")
    parser.add_argument("--samples", type=int, default=80, help="Inspect's samples; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--api", choices=PREFIXES, default="chat", help="the others carry 1 KB of reasoning a reply")
    args = parser.parse_args()

    def theirs() -> dict | None:
        return peer_result("inspect", "inspect_runner.py", args.samples) if args.samples else None

    with tempfile.TemporaryDirectory() as folder:
        suite = save_short_tasks(Path(folder, "suite"))
        with stub_model(suite, latency=0, api=args.api) as url:
            runs, evals = take_turns(args.rounds, lambda: run_react(suite, url, args.repeats, api=args.api), theirs)
    episodes = TASKS * args.repeats
    report(
        Row(
            f"`react` making {CALLS} calls an episode, recorded and graded",
            "episodes per CPU second",
            [episodes / run.cpu_seconds for run in runs],
            f"Inspect {evals[0]['version']}" if evals[0] else "Inspect",
            [each["samples"] / each["cpu_s"] for each in evals if each],
            at_least=5,
            details={"episodes": episodes, "samples": args.samples},
        )
    )


if __name__ == "__main__":
    main()
