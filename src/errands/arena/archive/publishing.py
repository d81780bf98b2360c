"""Writing a closed race's archive: a sample of its runs in full, and the calls of them all."""

import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from errands.arena.archive import (
    CATALOG,
    COHORT,
    EXCLUDED,
    MANIFEST,
    PLAYS,
    RACE,
    ArchivedEpisode,
    RaceRecord,
    plays_path,
)
from errands.arena.host import race_views
from errands.arena.host.arena import Arena
from errands.arena.shapes import LARGEST_ID, Race
from errands.core.codec import JsonObject, encode, pretty
from errands.core.errors import InputError
from errands.core.ledger import call_groups
from errands.formats.export import export_runs
from errands.runs.run import Run

SAMPLE_AGENTS = 10


def publish(arena: Arena, out: Path, number: int | None = None, sample_agents: int | None = None) -> JsonObject:
    """With no number, the race that closed last. The race's own seed draws the sample, so nobody chooses it."""
    race = _closed_race(arena, number)
    assert race.seed  # It is revealed at the close.
    runs = dict(_counted_runs(arena, race))
    exported = export_runs(
        list(runs.values()),
        out,
        format="parquet",
        with_harbor=True,
        sample_agents=SAMPLE_AGENTS if sample_agents is None else sample_agents,
        seed=int(race.seed[:8], 16),
        source_split=f"race-{race.id}",
        extra=partial(_add_race, arena, race, runs),
    )
    for row in exported["runs"]:  # In an arena, "score" is the mean reward.
        row["pass_rate"] = row.pop("score")
    return {"race": race.id, "race_runs": len(runs), **exported}


def _counted_runs(arena: Arena, race: Race) -> Iterator[tuple[str, Run]]:
    """Each by its id, and labelled so that a reader of the archive can tell whose it is."""
    for entry in race.entries:
        for each in entry.deliveries:
            if each.state == "accepted" and not entry.dropped:
                run = Run(arena.folder.run_path(each.id))
                run.label = f"{entry.name}-v{entry.version}-by-{each.validator}"
                yield each.id, run


def _closed_race(arena: Arena, number: int | None) -> Race:
    if number is not None and number > LARGEST_ID:
        raise InputError(f"there is no race {number}; `errands arena race list` shows those that there are")
    race = race_views.last_closed(arena) if number is None else race_views.show_race(arena, number)
    if race is None:
        raise InputError(f"no race of {arena.folder.path} has closed yet; close one with `errands arena race close`")
    if race.phase != "closed":
        raise InputError(f"race {race.id} is {race.phase}, and only a closed race is published; give another --race")
    return race


def _add_race(arena: Arena, race: Race, runs: Mapping[str, Run], archive: Path) -> None:
    folder = archive / RACE
    (folder / PLAYS).mkdir(parents=True)
    (folder / MANIFEST).write_bytes(pretty(RaceRecord(arena=arena.manifest.name, race=race)))
    for run_id, run in runs.items():
        with plays_path(folder, run_id).open("wb") as file:
            file.writelines(encode(play) + b"\n" for play in _plays(run))
    # Copied and not linked, so that an edit to the archive cannot reach the arena.
    # A suite keeps its catalog only if that differs.
    shutil.copytree(arena.folder.suite_path(arena.manifest.public_suite) / CATALOG, folder / CATALOG)
    places = {folder / EXCLUDED / digest: digest for digest in race.terms.excluded}
    for place, digest in (places | {folder / COHORT: race.cohort or ""}).items():
        is_shared = arena.folder.suite(digest).catalog.digest == race.terms.catalog
        ignore = shutil.ignore_patterns(CATALOG) if is_shared else None
        shutil.copytree(arena.folder.suite_path(digest), place, ignore=ignore)
    with (archive / "README.md").open("a", encoding="utf-8") as card:
        card.write("\n" + Path(__file__).with_name("card.md").read_text(encoding="utf-8").format(race=race))


def _plays(run: Run) -> Iterator[ArchivedEpisode]:
    for result in run.standing():
        attempt = run.attempt(result)
        yield ArchivedEpisode(
            result.task_id, result.verdict.outcome, tuple(call_groups(attempt.ledger if attempt else ()))
        )
