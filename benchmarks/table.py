"""Run the benchmarks one after another, and print the table of docs/measurements.md.

Each script's own docstring gives its method. Run this on a machine that is doing nothing else.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

BENCHMARKS = (
    "reference_plays",
    "fresh_tasks",
    "react_cpu",
    "long_episode",
    "many_at_once",
    "openenv_step",
    "start_up",
    "retail",
    "two_jobs",
    "ray_nodes",
    "sandbox_start",
    "catalog_import",
    "large_catalog",
    "long_run",
    "archives",
    "viewer",
)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(row: dict[str, Any]) -> str:
    ours, theirs, ratio = (row[name] for name in ("ours", "theirs", "ratio"))
    target = f"at least {row['at_least']:g}" if row["at_least"] is not None else ""
    target = f"at most {row['at_most']:g}" if row["at_most"] is not None else target
    cells = [row["work"], f"{figure(ours['median'])} {row['unit']}", f"{row['against']}: not timed", "", target]
    if ratio:
        spread = f" ({figure(ratio['min'])} to {figure(ratio['max'])})" if ratio["min"] < ratio["max"] else ""
        cells[2:4] = f"{row['against']}: {figure(theirs['median'])}", figure(ratio["median"]) + spread
        cells[4] += "" if row["met"] or not target else ": **missed**"
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these of {', '.join(BENCHMARKS)}")
    names, failed = parser.parse_args().names or BENCHMARKS, []
    if unknown := sorted(set(names) - set(BENCHMARKS)):
        parser.error(f"there is no benchmark {unknown[0]}")
    print("| Work | Errands | Against | Ratio (range) | Target |\n|---|---|---|---|---|", flush=True)
    for name in names:
        script = Path(__file__).with_name(f"{name}.py")
        done = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, check=False)
        failed += [name] * bool(done.returncode)
        for row in [] if done.returncode else json.loads(done.stdout):
            print(line(row), flush=True)
    sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
