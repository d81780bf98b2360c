"""Audit full-size suites at every difficulty. `docs/measurements.md` has the results.

python benchmarks/audit_limits.py
python benchmarks/audit_limits.py --catalog products_export.csv -n 90 --seeds 1
"""

import argparse
import json
import sys
import time
from pathlib import Path

import errands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", type=Path)
    parser.add_argument("-n", type=int, default=1000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--difficulties", nargs="+", default=["easy", "standard", "hard"])
    options = parser.parse_args()
    held = []
    for seed in options.seeds:
        for difficulty in options.difficulties:
            suite = errands.compose(options.n, seed, catalog=options.catalog, difficulty=difficulty)
            began = time.process_time()
            rows = errands.audit_suite(suite)["strategies"]
            broken = [name for name, row in rows.items() if not row["ok"]]
            result = {
                "difficulty": difficulty,
                "seed": seed,
                "cpu_seconds": round(time.process_time() - began, 1),
                "broken": broken,
                "passed_of_played": {name: [row["passed"], row["played"]] for name, row in rows.items()},
            }
            print(json.dumps(result), flush=True)
            held.append(not broken)
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
