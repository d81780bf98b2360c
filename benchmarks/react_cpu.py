"""Episodes for each CPU second: `react` on a loopback model of no latency, against Inspect's tool loop.

Ours is the whole `errands run` command with its default --jobs: start-up, every worker process, 12 model calls an
episode over HTTP, 12 calls to a real store, the journal, the record, grading and the report. The model's own process is
not counted. Inspect's is its `eval` alone, without its imports, with its default logging: 12 trivial tool calls and a
last answer for each sample, from a model inside its process. So each difference but that 13th answer counts against us.
There is a row for each API. Over Responses and Messages, every reply carries 1 KB of reasoning, which is sent back.
"""

import argparse
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import Row, peer_result, report, take_turns
from stub_model import CALLS, TASKS, run_react, save_short_tasks, stub_model

TARGETS = {"chat": ("Chat Completions", 8), "responses": ("Responses", 5), "messages": ("Messages", 5)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8, help=f"our episodes for each of {TASKS} tasks")
    parser.add_argument("--samples", type=int, default=80, help="Inspect's samples; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--apis", nargs="+", choices=TARGETS, default=list(TARGETS))
    args = parser.parse_args()

    def theirs() -> dict | None:
        return peer_result("inspect", "inspect_runner.py", args.samples) if args.samples else None

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        suite = save_short_tasks(Path(folder, "suite"))
        urls = {api: stack.enter_context(stub_model(suite, latency=0, api=api)) for api in args.apis}
        ours = (partial(run_react, suite, url, args.repeats, api=api) for api, url in urls.items())
        *columns, evals = take_turns(args.rounds, *ours, theirs)
    episodes = TASKS * args.repeats
    report(
        *(
            Row(
                f"`react` over {TARGETS[api][0]}, {CALLS} calls an episode, recorded and graded",
                "episodes per CPU second",
                [episodes / run.cpu_seconds for run in runs],
                f"Inspect {evals[0]['version']}" if evals[0] else "Inspect",
                [each["samples"] / each["cpu_s"] for each in evals if each],
                at_least=TARGETS[api][1],
                details={"episodes": episodes, "samples": args.samples},
            )
            for api, runs in zip(urls, columns, strict=True)
        )
    )


if __name__ == "__main__":
    main()
