"""Reference plays of distinct tasks, with real search, the shopper and grading, against ORO's runtime, on one core.

Each round is a new process, and plays no task twice. The first row has it from its first call, so it includes reading
listings from disk and building each category's reader, but not loading the suite. The second row is the later half
alone, which is what a long run sees. The peer plays one 12-call episode again and again, after one that is not timed,
with search answered from memory and no shopper.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, cost_of, peer_result, report, take_turns

import errands


def play_each_task_once(folder: str) -> dict[str, float]:
    """Calls a second, over all the tasks and over their later half."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # The core that the peer takes.
    suite = errands.load_suite(folder)
    plays = [(task.id, task.solution) for task in suite.tasks]
    halves = plays[: len(plays) // 2], plays[len(plays) // 2 :]
    calls = [sum(len(solution) for _, solution in half) for half in halves]
    seconds = [seconds_to_play(suite, half) for half in halves]
    return {"all": sum(calls) / sum(seconds), "later": calls[1] / seconds[1], "calls": sum(calls)}


def seconds_to_play(suite: errands.Suite, plays: list[tuple[str, list[dict]]]) -> float:
    began = time.perf_counter()
    for task_id, calls in plays:
        episode = suite.start(task_id)
        for call in calls:
            episode.call(call["name"], **call["args"])
        if episode.verdict().reward != 1:
            sys.exit(f"the reference play of task {task_id} did not earn reward 1")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--play", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.play:
        print(json.dumps(play_each_task_once(args.play)))
        return

    with tempfile.TemporaryDirectory() as folder:
        errands.compose(args.tasks, seed=0, out=(suite := Path(folder, "suite")))
        ours, peers = take_turns(
            args.rounds,
            lambda: json.loads(cost_of(sys.executable, __file__, "--play", suite).stdout),
            lambda: peer_result("oro", "oro_runtime.py", 500, 1),
        )
    against = f"ORO's runtime {peers[0]['version']}" if peers[0] else "ORO's runtime"
    theirs = [each["episodes_per_s"] * each["steps"] for each in peers if each]
    details = {"tasks": args.tasks, "calls": ours[0]["calls"]}
    works = {
        "all": "Reference plays of distinct tasks, from a cold start",
        "later": f"The later {args.tasks // 2:,} of those plays alone",
    }
    report(
        *(
            Row(work, "calls a second", [each[part] for each in ours], against, theirs, at_least=6, details=details)
            for part, work in works.items()
        )
    )


if __name__ == "__main__":
    main()
