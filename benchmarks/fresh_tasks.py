"""A fresh shop task, composed and then played eight times, as a trainer does for a group, against release 0.1.

Each play is the reference play, and is graded. A trainer takes tasks as it goes: from `errands.stream`, or in release
0.1, which has none, from `errands.compose` with a new seed, as many at a time as a stream composes. The second row has
both compose all the tasks at once. Each round is a new process, and the clock counts its CPU after `import errands`.
"""

import argparse
import sys
from functools import partial

from harness import Row, cost_of, peer_bin, report, take_turns

TRAINER = """
import itertools, sys, time, errands

n, batch = map(int, sys.argv[1:])

def tasks():
    if batch < n and hasattr(errands, "stream"):
        stream = errands.stream("shop")
        yield from ((task, stream.start) for task in stream)
    for seed in itertools.count():
        suite = errands.compose(batch, seed=seed)
        yield from ((task, suite.start) for task in suite.tasks)

began = time.process_time()
for task, start in itertools.islice(tasks(), n):
    calls = task.solution
    for _ in range(8):
        episode = start(task.id)
        for call in calls:
            episode.call(call["name"], **call["args"])
        assert episode.verdict().reward == 1
print(n / (time.process_time() - began))
"""
BATCH = 90


def tasks_a_second(python: object, tasks: int, batch: int) -> float:
    return float(cost_of(python, "-c", TRAINER, tasks, batch).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10 * BATCH)
    parser.add_argument("--rounds", type=int, default=3)
    args, pythons, rows = parser.parse_args(), (sys.executable, peer_bin("0.1") / "python"), []
    for python in pythons:  # The built-in catalog is made once, and cached.
        tasks_a_second(python, 8, 8)
    for work, batch, target in (
        ("A fresh shop task, composed and played eight times", BATCH, 2),
        (f"The same, with all {args.tasks:,} tasks composed at once", args.tasks, None),
    ):
        ours, theirs = take_turns(args.rounds, *(partial(tasks_a_second, each, args.tasks, batch) for each in pythons))
        rows.append(Row(work, "tasks for each CPU second", ours, "Release 0.1", theirs, at_least=target))
    report(*rows)


if __name__ == "__main__":
    main()
