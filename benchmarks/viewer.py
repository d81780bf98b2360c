"""The viewer's pages for a run of 100,000 episodes against one of 1,000, and for an episode of 5,000 steps against 100.

Each run is 100 real episodes, copied with their ledgers under new task ids, so its suite has as many tasks as it has
episodes. The two long runs take 3 GB.

First visits are held against release 0.1's. In each round `errands view` is started anew, and asked for a run, its
episodes and a comparison, in that order. Its cache is that of a viewer which has shown the short runs, and never the
long ones. With `--alone`, it is started anew for each of those pages.

Later visits are to a viewer that has read the runs and checked their ledgers. Each round asks for pages of the list and
for episodes that it has not been asked for before. The long episode is timed in Chromium, until it has loaded.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import psutil
from harness import ERRANDS, ROOT, Row, peer_bin, report, take_turns
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

import errands
from errands.core.codec import encode
from errands.kinds.shop.suite import ShopSuite
from errands.runs.run import Run

REAL, SMALL = 100, 1000
PAGES = {
    "The list of runs": "/",
    "A run": "/runs/a",
    "A page of its episodes": "/runs/a/episodes?page={page}",
    "The episodes that failed a check": "/runs/a/episodes?check=obligation:claims&page={page}",
    "An episode": "/runs/a/episode?task={task}",
    "A comparison": "/compare?run=a&run=b&page={page}",
}
_READ_ALL = ("A run", "A page of its episodes", "A comparison")  # Each of these reads the verdicts when first visited.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def enlarge(run: Run, out: Path, episodes: int, suite: Path | None = None) -> None:
    """`suite` is one that is enlarged already."""
    shutil.copytree(run.path, out)
    suffixes = ["", *(f"-{number}" for number in range(1, episodes // REAL))]
    results, tasks = list(run.standing()), [(task.id.encode(), task.to_json()) for task in run.suite.tasks]
    attempts = [encode(run.attempt(result)) + b"\n" for result in results]
    with (out / "verdicts.jsonl").open("ab") as verdicts, (out / "ledgers.jsonl").open("ab") as ledgers:
        for suffix in suffixes[1:]:
            for result, attempt in zip(results, attempts, strict=True):
                copied = replace(result, task_id=result.task_id + suffix, offset=ledgers.tell())
                ledgers.write(attempt.replace(result.task_id.encode(), copied.task_id.encode(), 1))
                verdicts.write(encode(copied) + b"\n")
    (lines := out / "suite" / "tasks.jsonl").unlink()
    if suite:
        lines.hardlink_to(suite / "tasks.jsonl")
    else:
        with lines.open("wb") as file:
            for suffix in suffixes:
                file.writelines(line.replace(name, name + suffix.encode(), 1) + b"\n" for name, line in tasks)
    (out / "run.json").write_bytes(encode(replace(run.manifest, suite=replace(run.manifest.suite, tasks=episodes))))


@contextmanager
def viewer(path: Path, cache: Path, command: Path = ERRANDS) -> Iterator[tuple[str, int]]:
    argv, env = [command, "view", path, "--port", "0"], os.environ | {"ERRANDS_CACHE": str(cache)}
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0], process.pid
        finally:
            process.terminate()


def milliseconds(address: str) -> float:
    began = time.perf_counter()
    with _direct.open(address) as response:
        response.read()
    return 1000 * (time.perf_counter() - began)


def first_visits(folder: Path, episodes: int, rounds: int, names: Sequence[str]) -> Iterator[Row]:
    def visits(command: Path, size: int, cache: Path) -> Iterator[tuple[float, int]]:
        with viewer(folder / str(size), cache, command) as (site, pid):
            milliseconds(f"{site}/static/icon.svg")  # It is listening.
            cpu_times = psutil.Process(pid).cpu_times
            for name in names:
                before, took = sum(cpu_times()[:2]), milliseconds(site + PAGES[name].format(page=1))
                yield took, round(1000 * (sum(cpu_times()[:2]) - before))

    def side(command: Path) -> list[tuple[float, int]]:
        with tempfile.TemporaryDirectory() as cache:
            list(visits(command, SMALL, Path(cache)))
            return list(visits(command, episodes, Path(cache)))

    sides = take_turns(rounds, partial(side, ERRANDS), partial(side, peer_bin("0.1") / "errands"))
    for place, name in enumerate(names):
        (ours, our_cpu), (theirs, their_cpu) = (zip(*(each[place] for each in found), strict=True) for found in sides)
        work = f"Viewer, {episodes:,} episodes: {name.lower()}, first visit"
        yield Row(work, "ms", ours, "Release 0.1", theirs, at_most=0.2, details={"cpu_ms": [our_cpu, their_cpu]})


def write_runs(folder: Path, suite: ShopSuite, episodes: int) -> None:
    a = errands.run(suite, ROOT / "examples" / "rule_based.py", out=folder / "a")
    b = errands.run(suite, "baseline", out=folder / "b")
    for size in (episodes, SMALL):
        enlarge(a, folder / str(size) / "a", size)
        enlarge(b, folder / str(size) / "b", size, folder / str(size) / "a" / "suite")


def later_visits(folder: Path, suite: ShopSuite, episodes: int, rounds: int) -> Iterator[Row]:
    def addresses(site: str, pattern: str) -> Iterator[str]:
        return (site + pattern.format(page=number, task=task.id) for number, task in enumerate(suite.tasks, 1))

    with (
        viewer(folder / str(episodes), folder / "cache") as (large, pid),
        viewer(folder / str(SMALL), folder / "cache") as (small, _),
    ):
        asked = {name: [addresses(site, pattern) for site in (large, small)] for name, pattern in PAGES.items()}
        for site in (large, small):
            while re.search("Reading</span>|Checking ledgers", _direct.open(site).read().decode()):
                time.sleep(1)
        for each in chain.from_iterable(asked.values()):
            milliseconds(next(each))
        for name in PAGES:
            ours, theirs = take_turns(rounds, *(lambda each=each: milliseconds(next(each)) for each in asked[name]))
            details = {"server_mb": round(psutil.Process(pid).memory_info().rss / 1e6)}
            work = f"Viewer, {episodes:,} episodes: {name.lower()}"
            yield Row(work, "ms", ours, f"{SMALL:,} episodes", theirs, at_most=3, details=details)


def long_episode(folder: Path, suite: ShopSuite, rounds: int) -> Row:
    task = replace(suite.tasks[0], max_calls=5000)

    def browse(steps: int, episode) -> None:
        for _ in range(steps // 2):
            found = episode.call("search", query=task.goal_text)["results"]
            episode.call("view", product_id=found[0]["product_id"])

    for steps in (5000, 100):
        errands.run(
            ShopSuite(suite.catalog, [task]), lambda e, n=steps: browse(n, e), out=folder / "steps" / str(steps)
        )
    with viewer(folder / "steps", folder / "cache") as (site, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def load(steps: int) -> float:
            page.goto("about:blank")
            began = time.perf_counter()
            page.goto(f"{site}/runs/{steps}/episode?task={task.id}&step={steps}#step-{steps}")
            took = 1000 * (time.perf_counter() - began)
            assert page.locator(f"#step-{steps}").is_visible()
            return took

        sides = partial(load, 5000), partial(load, 100)
        details = {"first_visit_ms": [round(side()) for side in sides]}
        ours, theirs = take_turns(rounds, *sides)
    return Row(
        "Viewer, in Chromium: the last of 5,000 steps", "ms", ours, "100 steps", theirs, at_most=3, details=details
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--first-rounds", type=int, default=3, help="of the first visits")
    parser.add_argument("--alone", action="store_true", help="visit each page first, in a viewer of its own")
    args = parser.parse_args()
    suite = errands.compose(n=REAL, seed=0)
    with tempfile.TemporaryDirectory() as name:
        write_runs(folder := Path(name), suite, args.episodes)
        sequences = [[each] for each in _READ_ALL] if args.alone else [_READ_ALL]
        first = [row for names in sequences for row in first_visits(folder, args.episodes, args.first_rounds, names)]
        later = list(later_visits(folder, suite, args.episodes, args.rounds))
        report(*first, *later, long_episode(folder, suite, args.rounds))


if __name__ == "__main__":
    main()
