"""A sandboxed episode's start, against bare bubblewrap and Python with the same imports.

Ours is a whole `errands.run` with `sandbox=True`, divided by its episodes. The agent makes one call and returns, so
beside the start this counts the end of the sandbox, the record, grading and a share of setting the run up. The bare
side is bubblewrap with new namespaces and one mount, around a Python that imports what an agent's process does and
ends without cleaning up.
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, report, take_turns

import errands

AGENT = "def run(episode):\n    episode.call('inspect_cart')\n"
BARE = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", sys.executable, "-c"]
IMPORTS = "import os, errands.bridges.remote.__main__; os._exit(0)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=50, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    def ours() -> float:
        with tempfile.TemporaryDirectory() as folder:
            (agent := Path(folder, "agent.py")).write_text(AGENT)
            began = time.perf_counter()
            run = errands.run(suite, agent, out=Path(folder, "run"), repeats=args.episodes, sandbox=True)
            seconds = time.perf_counter() - began
            if [result.calls for result in run.standing() if not result.error] != [1] * args.episodes:
                sys.exit("the agent did not make its call in each episode")
        return 1000 * seconds / args.episodes

    def bare() -> float:
        began = time.perf_counter()
        for _ in range(args.episodes):
            subprocess.run([*BARE, IMPORTS], check=True)
        return 1000 * (time.perf_counter() - began) / args.episodes

    compileall.compile_dir(Path(errands.__file__).parent, quiet=1)
    suite = errands.compose(1, seed=0)
    starts, bares = take_turns(args.rounds, ours, bare)
    report(Row("A sandboxed episode's start", "ms", starts, "bare bubblewrap and Python", bares, at_most=1.5))


if __name__ == "__main__":
    main()
