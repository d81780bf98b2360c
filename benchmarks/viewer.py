"""The viewer's pages for a run of 100,000 episodes against one of 1,000, and for an episode of 5,000 steps against 100.

Each run is 100 real episodes, copied under new task ids, so its suite has as many tasks as it has episodes. Only the
originals have ledgers: a ledger is read at its offset, whatever the size of its file.

A run is read once, on the first visit, which is timed apart. After that each round asks `errands view` for pages of the
list and for episodes that it has not been asked for before. The long episode is timed in Chromium, until it has loaded.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from harness import ERRANDS, ROOT, Row, report, take_turns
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
    with (out / "verdicts.jsonl").open("ab") as file:
        for suffix in suffixes[1:]:
            file.writelines(encode(replace(r, task_id=r.task_id + suffix, offset=None)) + b"\n" for r in results)
    (lines := out / "suite" / "tasks.jsonl").unlink()
    if suite:
        lines.hardlink_to(suite / "tasks.jsonl")
    else:
        with lines.open("wb") as file:
            for suffix in suffixes:
                file.writelines(line.replace(name, name + suffix.encode(), 1) + b"\n" for name, line in tasks)
    (out / "run.json").write_bytes(encode(replace(run.manifest, suite=replace(run.manifest.suite, tasks=episodes))))


@contextmanager
def viewer(path: Path) -> Iterator[tuple[str, int]]:
    with subprocess.Popen([ERRANDS, "view", path, "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0], process.pid
        finally:
            process.terminate()


def milliseconds(address: str) -> float:
    began = time.perf_counter()
    with _direct.open(address) as response:
        response.read()
    return 1000 * (time.perf_counter() - began)


def long_runs(folder: Path, suite: ShopSuite, episodes: int, rounds: int) -> Iterator[Row]:
    a = errands.run(suite, ROOT / "examples" / "rule_based.py", out=folder / "a")
    b = errands.run(suite, "baseline", out=folder / "b")
    for size in (episodes, SMALL):
        enlarge(a, folder / str(size) / "a", size)
        enlarge(b, folder / str(size) / "b", size, folder / str(size) / "a" / "suite")

    def addresses(site: str, pattern: str) -> Iterator[str]:
        return (site + pattern.format(page=number, task=task.id) for number, task in enumerate(suite.tasks, 1))

    with viewer(folder / str(episodes)) as (large, pid), viewer(folder / str(SMALL)) as (small, _):
        names = [*list(PAGES)[1:], "The list of runs"]  # The list does not wait for a run that is being read.
        asked = {name: [addresses(site, PAGES[name]) for site in (large, small)] for name in names}
        first = {name: [round(milliseconds(next(each))) for each in asked[name]] for name in names}
        while "Reading</span>" in _direct.open(large).read().decode():
            pass
        for name in PAGES:
            ours, theirs = take_turns(rounds, *(lambda each=each: milliseconds(next(each)) for each in asked[name]))
            details = {"server_mb": round(psutil.Process(pid).memory_info().rss / 1e6)}
            work = f"Viewer, {episodes:,} episodes: {name.lower()}"
            yield Row(work, "ms", ours, f"{SMALL:,} episodes", theirs, at_most=3, details=details)
            if name in _READ_ALL:
                yield Row(
                    f"{work}, first visit", "ms", first[name][:1], f"{SMALL:,} episodes", first[name][1:], at_most=3
                )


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
    with viewer(folder / "steps") as (site, _), sync_playwright() as playwright:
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
    args = parser.parse_args()
    suite = errands.compose(n=REAL, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        rows = list(long_runs(Path(folder), suite, args.episodes, args.rounds))
        report(*rows, long_episode(Path(folder), suite, args.rounds))


if __name__ == "__main__":
    main()
