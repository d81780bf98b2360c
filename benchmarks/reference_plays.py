"""Time reference plays, with real search and grading, beside ORO's runtime. `docs/measurements.md` has the method.

python benchmarks/reference_plays.py --peer ../shared/peers/oro_runtime.py
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import errands

PEER_PACKAGE = "oro-env-runtime==3.3.0"


def play_each_task_once(folder: str) -> float:
    """Calls a second, in a process that has played nothing before, so that every cache starts cold."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # The core that the peer takes.
    suite = errands.load_suite(folder)
    plays = [(task.id, task.solution) for task in suite.tasks]
    began = time.perf_counter()
    for task_id, calls in plays:
        episode = suite.start(task_id)
        for call in calls:
            episode.call(call["name"], **call["args"])
        if episode.verdict().reward != 1:
            sys.exit(f"the reference play of task {task_id} did not earn reward 1")
    return sum(len(calls) for _, calls in plays) / (time.perf_counter() - began)


def install_peer(folder: Path) -> Path:
    """The peer gets an environment of its own, on the same Python."""
    uv = [sys.executable, "-m", "uv", "-q"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, PEER_PACKAGE], check=True)
    return folder / "bin" / "python"


def output_of(*argv: object) -> str:
    return subprocess.run([str(word) for word in argv], check=True, stdout=subprocess.PIPE, text=True).stdout


def summary(values: list[float], digits: int | None = None) -> dict[str, float]:
    measures = {"median": statistics.median, "min": min, "max": max}
    return {name: round(measure(values), digits) for name, measure in measures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="the script that times ORO's runtime")
    parser.add_argument("--tasks", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--play", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.play:
        print(play_each_task_once(options.play))
        return
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        suite = errands.compose(options.tasks, seed=0, out=Path(scratch, "suite"))
        peer_python = options.peer and install_peer(Path(scratch, "peer"))
        for _ in range(options.rounds):  # Turn by turn, so that both meet the same load on the machine.
            ours.append(float(output_of(sys.executable, __file__, "--play", Path(scratch, "suite"))))
            if peer_python:
                timed = json.loads(output_of(peer_python, "-B", options.peer, 500, 1))
                theirs.append(timed["episodes_per_s"] * timed["steps"])
    result = {
        "python": platform.python_version(),
        "tasks": options.tasks,
        "calls": sum(len(task.solution) for task in suite.tasks),
        "errands_calls_per_s": summary(ours),
    }
    if theirs:
        result["oro_calls_per_s"] = summary(theirs)
        result["ratio"] = summary([one / other for one, other in zip(ours, theirs, strict=True)], 2)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
