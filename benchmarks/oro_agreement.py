"""Whether `errands replay` grades ORO's tasks as `oro-env-runtime` 3.3.0 does. It exits with 1 on any disagreement.

    python -m venv /tmp/oro && /tmp/oro/bin/pip install oro-env-runtime==3.3.0
    python benchmarks/oro_agreement.py /tmp/oro/bin/python

Each play is regraded twice: from ORO's whole ledger, and from only what the agent saw.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import errands
from errands.runs.replay import replay


def without_hidden_fields(whole, out):
    out.mkdir()
    shutil.copy(whole / "private_tasks.jsonl", out)
    with (whole / "episode_results.jsonl").open() as lines, (out / "episode_results.jsonl").open("w") as file:
        for document in map(json.loads, lines):
            del document["episode"]["ledger"], document["episode"]["render_budget"]
            print(json.dumps(document), file=file)
    return out


def agrees(folder):
    (run,) = errands.import_runs(folder, folder.with_suffix(".run"))
    found = replay(run, run.standing())
    episodes = found["regraded"]
    rewards = Counter(
        "0" if not (r := each["reward"]["recorded"]) else "1" if r == 1 else "between" for each in episodes
    )
    print(
        f"{folder.name}: {len(episodes)} regraded, {len(found['not_regraded'])} not; recorded rewards {dict(rewards)}"
    )
    for name in ("correct", "reward"):
        print(f"  {name}: {dict(Counter(each[name]['status'] for each in episodes))}")
    checks = [(name, pair) for each in episodes for name, pair in each["checks"].items()]
    print(f"  checks: {dict(Counter(pair['status'] for _, pair in checks))}")
    print(f"  recorded as failed: {dict(Counter(name for name, pair in checks if pair['recorded'] is False))}")
    print(f"  not compared: {dict(Counter(n for n, pair in checks if pair['status'] not in ('agrees', 'differs')))}")
    for each in [*found["differences"], *found["not_regraded"]][:25]:
        print(f"  {each['task_id']}: {each.get('what') or each['why']}")
    return found["ok"] and not found["not_regraded"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="A Python that has oro-env-runtime 3.3.0")
    parser.add_argument("--plays", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the tasks and episodes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (whole := (options.keep or Path(scratch)) / "whole").mkdir(parents=True)
        script = Path(__file__).with_name("oro_plays.py")
        subprocess.run([options.python, script, whole, str(options.plays), str(options.seed)], check=True)
        results = [agrees(whole), agrees(without_hidden_fields(whole, whole.with_name("seen")))]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
