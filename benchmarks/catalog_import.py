"""Importing a store's export, against release 0.1.

Each side runs the whole `errands catalog import` command on the same file, and may use every core. The figure is wall
time, so it needs two idle cores; CPU time and peak memory are in the details. One export is the JSON Lines of
`large_catalog.py`. The other is a Shopify CSV of a tenth as many such products, with a row for each variant.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from harness import ERRANDS, Cost, Row, cost_of, peer_bin, report, take_turns
from store_exports import write_jsonl, write_shopify_csv


def imported(errands: Path, export: Path, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "catalog")
        cost = cost_of(errands, "catalog", "import", export, "--currency", "USD", "--out", out, "--json")
    if (kept := json.loads(cost.stdout)["listings"]) != size:
        raise SystemExit(f"{errands} imported {kept:,} of {size:,} listings")
    return cost


def row(name: str, export: Path, size: int, rounds: int, at_most: float) -> Row:
    commands = (ERRANDS, peer_bin("0.1") / "errands")
    sides = take_turns(rounds, *(partial(imported, errands, export, size) for errands in commands))
    ours, theirs = ([cost.seconds for cost in side] for side in sides)
    details = {
        "cpu_seconds": [round(min(cost.cpu_seconds for cost in side), 1) for side in sides],
        "peak_mb": [round(max(cost.peak_mb for cost in side)) for side in sides],
    }
    work = f"Importing {size:,} listings from {name}"
    return Row(work, "seconds", ours, "release 0.1", theirs, at_most=at_most, details=details)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=250_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        write_jsonl(jsonl := Path(scratch, "products.jsonl"), args.listings, args.seed)
        write_shopify_csv(table := Path(scratch, "products.csv"), args.listings // 10, args.seed)
        report(
            row("JSON Lines", jsonl, args.listings, args.rounds, at_most=0.333),
            row("a Shopify CSV", table, args.listings // 10, args.rounds, at_most=1),
        )


if __name__ == "__main__":
    main()
