"""Export and import of ten times the episodes, against the smaller run: the time and the peak memory of each command.

The shop runs are the oracle's on 90 tasks, repeated. The desk runs are copies of one delivered and checked episode.

The Parquet export is also held against the whole `errands run` that made the larger number of episodes, on a suite of
those 90 tasks and with one job. The oracle's run is the quickest. The default agent's has only one round.
"""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from harness import ERRANDS, Cost, Row, cost_of, report, take_turns
from msgspec.structs import replace

import errands
from errands.core.codec import encode, pretty

MEASURES = ("seconds", "seconds", 11), ("MB", "peak_mb", 2)
MOST_MB = 225


def repeated(source: errands.Run, out: Path, times: int) -> Path:
    """The run with each episode played this often."""
    source.suite.save(out / "suite")
    if (source.path / "files").exists():
        (out / "files").symlink_to(source.path / "files")
    settings = replace(source.manifest.settings, repeats=times)
    (out / "run.json").write_bytes(pretty(replace(source.manifest, settings=settings)))
    with (out / "ledgers.jsonl").open("wb") as ledgers, (out / "verdicts.jsonl").open("wb") as verdicts:
        for result in source.standing():
            attempt = source.attempt(result)
            for repeat in range(times):
                verdicts.write(encode(replace(result, repeat=repeat, offset=ledgers.tell())) + b"\n")
                ledgers.write(encode(replace(attempt, repeat=repeat, started=attempt.started + repeat)) + b"\n")
    return out


def there_and_back(run: Path, form: str) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        costs = {"export": cost_of(ERRANDS, "export", run, "--format", form, "--out", f"{folder}/out")}
        if form != "chat":
            costs["import"] = cost_of(ERRANDS, "import", f"{folder}/out", "--out", f"{folder}/back")
    return costs


def run_and_export(suite: Path, agent: str, repeats: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        run = cost_of(ERRANDS, "run", suite, "--agent", agent, "--repeats", repeats, "--out", f"{folder}/run")
        return run, cost_of(ERRANDS, "export", f"{folder}/run", "--format", "parquet", "--out", f"{folder}/out")


def against_the_run(source: errands.Run, episodes: int, rounds: int) -> Iterator[Row]:
    suite, tasks = source.path / "suite", len(source.suite.tasks)
    repeats = max(1, episodes // tasks)
    for agent, times in (("oracle", rounds), ("baseline", 1)):
        runs, exports = zip(*(run_and_export(suite, agent, repeats) for _ in range(times)), strict=True)
        work = f"`export`, parquet, {repeats * tasks:,} episodes of `{agent}`"
        ours, theirs = ([each.seconds for each in side] for side in (exports, runs))
        cpu = {"cpu_seconds": [[each.cpu_seconds for each in side] for side in (exports, runs)]}
        yield Row(work, "seconds", ours, "The run", theirs, at_most=0.5, details=cpu)
        yield Row("Its memory", "MB", [each.peak_mb for each in exports], "The limit", [MOST_MB] * times, at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=900, help="of the smaller run")
    parser.add_argument("--rounds", type=int, default=3)
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        shop = errands.run(agent="oracle", n=90, out=Path(folder, "shop"))
        desk = errands.run(agent="oracle", kind="desk", n=1, sandbox=False, out=Path(folder, "desk"))
        rows += against_the_run(shop, 10 * args.episodes, args.rounds)
        for source, forms in ((shop, ("parquet", "harbor", "chat")), (desk, ("oneday",))):
            times = max(1, args.episodes // len(source.suite.tasks))
            runs = [repeated(source, Path(folder, f"{forms[0]}{n}"), n) for n in (times, 10 * times)]
            against = f"{times * len(source.suite.tasks):,} episodes"
            for form in forms:
                smalls, larges = take_turns(args.rounds, *(partial(there_and_back, run, form) for run in runs))
                for job, (unit, field, most) in product(smalls[0], MEASURES):
                    ours, theirs = ([getattr(each[job], field) for each in side] for side in (larges, smalls))
                    work = f"`{job}`, {form}, ten times the episodes"
                    rows.append(Row(work, unit, ours, against, theirs, at_most=most))
    report(*rows)


if __name__ == "__main__":
    main()
