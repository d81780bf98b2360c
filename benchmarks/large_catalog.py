"""A catalog of ORO's size: importing it, composing and running 90 tasks on it, and searching it.

The export is in ORO's own format, ShoppingBench's JSON Lines. Its products are the built-in generator's, with about
four variants each and an HTML description of varied length. Half are in 64 huge categories, and the rest in thousands
of others, most of them small. A tenth of them are invented, and the rest repeat those with other brands and prices.

Import, compose and run are the whole commands, with an empty cache. Memory is the peak resident size of all their
processes, mapped files included. The run is the default one: the baseline agent, with one job. The import's time is
held against that of an export a tenth the size.

Search is the store's `search` tool, from the call to the page of ten results. Raw tantivy parses the same words and
finds the top ten in the same index, and neither counts the matches nor reads a listing. The queries are those of the
tasks' reference plays, categories' names and listings' titles. Each is asked once in a round, of a newly opened suite.

The full size needs about 15 GB under TMPDIR, which is freed at the end.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import tantivy
from harness import ERRANDS, Cost, Row, cost_of, cost_of_run, report, take_turns
from store_exports import write_jsonl, write_tenfold

import errands
from errands.catalog.folder import INDEX
from errands.catalog.index import analyzer
from errands.catalog.terms import words

TASKS = 90
QUERIES_OF_A_KIND = 90
PAGE = 10


def imported(export: Path, size: int) -> Cost:
    out = export.with_suffix("")
    cost = cost_of(ERRANDS, "catalog", "import", export, "--currency", "USD", "--out", out, "--json")
    export.unlink()
    print(f"Imported {size:,} listings in {cost.seconds:.0f} s and {cost.peak_mb:.0f} MB.", file=sys.stderr)
    if (kept := json.loads(cost.stdout)["listings"]) != size:
        raise SystemExit(f"{kept:,} of {size:,} listings were imported")
    return cost


def queries_for(folder: Path, seed: int) -> list[str]:
    suite, rng = errands.load_suite(folder), random.Random(seed)
    played = [call["args"]["query"] for task in suite.tasks for call in task.solution if call["name"] == "search"]
    categories = list(suite.catalog.manifest.categories)[:QUERIES_OF_A_KIND]
    titles = [listing.title for listing in islice(suite.catalog, QUERIES_OF_A_KIND)]
    queries = sorted({" ".join(words(text)) for text in (*played[:QUERIES_OF_A_KIND], *categories, *titles)})
    return rng.sample(queries, len(queries))


def our_search(folder: Path, queries: list[str]) -> float:
    suite = errands.load_suite(folder)
    episodes = [suite.start(suite.tasks[0].id) for _ in range(len(queries) + 1)]
    episodes.pop().call("search", query="opens the index")
    return milliseconds(lambda query: episodes.pop().call("search", query=query)["results"], queries)


def raw_search(folder: Path, queries: list[str]) -> float:
    index = tantivy.Index.open(str(folder / INDEX))
    index.register_tokenizer("english", analyzer())
    searcher = index.searcher()
    return milliseconds(
        lambda query: searcher.search(index.parse_query_lenient(query, ["text"])[0], PAGE, count=False).hits, queries
    )


def milliseconds(search: Callable[[str], list[object]], queries: list[str]) -> float:
    """The mean CPU time of a query, so that a few slow ones count in full."""
    began = time.process_time()
    if not all(map(search, queries)):
        raise SystemExit("a query found nothing")
    return 1000 * (time.process_time() - began) / len(queries)


def memory_row(work: str, cost: Cost, limit_mb: int) -> Row:
    details = {"seconds": round(cost.seconds, 1), "cpu_seconds": round(cost.cpu_seconds, 1)}
    return Row(f"The memory of {work}", "MB", [cost.peak_mb], "the limit", [limit_mb], at_most=1, details=details)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=2_500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3, help="of search")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ERRANDS_CACHE"] = str(Path(scratch, "cache"))
        catalog, suite = Path(scratch, "catalog"), Path(scratch, "suite")
        small, large = Path(scratch, "tenth.jsonl"), catalog.with_suffix(".jsonl")
        write_jsonl(small, args.listings // 10, args.seed)
        write_tenfold(large, small)
        tenth, whole = imported(small, args.listings // 10), imported(large, args.listings // 10 * 10)
        composing = cost_of(ERRANDS, "compose", "--catalog", catalog, "-n", TASKS, "--seed", args.seed, "--out", suite)
        running, _ = cost_of_run(suite)
        queries = queries_for(suite, args.seed)
        ours, raw = take_turns(args.rounds, partial(our_search, suite, queries), partial(raw_search, catalog, queries))
    size = f"{args.listings:,} listings"
    report(
        memory_row(f"importing {size}", whole, 4000),
        Row(
            f"The time of importing {size}",
            "seconds",
            [whole.seconds],
            f"{args.listings // 10:,} listings",
            [tenth.seconds],
            at_most=12,
            details={"cpu_seconds": [round(cost.cpu_seconds, 1) for cost in (whole, tenth)]},
        ),
        memory_row(f"composing {TASKS} tasks on {size}", composing, 1000),
        memory_row(f"running {TASKS} tasks on {size}", running, 1000),
        Row(f"A search of {size}", "ms", ours, "raw tantivy", raw, at_most=3, details={"queries": len(queries)}),
    )


if __name__ == "__main__":
    main()
