"""Writing a closed race's archive: a sample of its runs in full, and the calls of them all.

The server hands out the archive of a published race, and shows a copy of each run that has no more than the calls.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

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
from errands.arena.cohort import catalog_of
from errands.arena.host import race_views
from errands.arena.host.arena import PUBLIC_RUNS, Arena, keep
from errands.arena.shapes import LARGEST_ID, Race, Refusal
from errands.core.codec import JsonObject, encode, pretty
from errands.core.errors import InputError
from errands.core.ledger import call_groups
from errands.formats.export import export_runs
from errands.models.redaction import Redactor
from errands.runs.run import Run
from errands.runs.writer import RunWriter, create_run

SAMPLE_AGENTS = 10
_PATIENCE = 2.0  # Seconds.
_PRIVATE_ERROR = "the error's text is left out, as it may quote the agent's code"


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
    arena.folder.pack(out, arena.folder.archive_path(race.id))
    for row in exported["runs"]:  # In an arena, "score" is the mean reward.
        row["pass_rate"] = row.pop("score")
    return {"race": race.id, "race_runs": len(runs), **exported}


def archive_of(arena: Arena, number: int) -> Path:
    """The zip of a published race, which is made when it is first asked for."""
    path = arena.folder.archive_path(_published(arena, number).id)
    if not path.is_file():
        with _turn_to_publish(arena), arena.folder.scratch() as scratch:
            if not path.is_file():
                publish(arena, scratch / "archive", number)
    return path


def public_run(arena: Arena, number: int, run_id: str) -> str:
    """The name, among the public runs, of a copy with no prompt and no output: either may hold an agent's code."""
    runs = dict(_counted_runs(arena, _published(arena, number), only=run_id))
    if not (run := runs.get(run_id)):
        raise Refusal(404, f"race {number} has no such run")
    target = arena.folder.path / PUBLIC_RUNS / f"race-{number}-{run.label}"
    if not target.exists():
        with _turn_to_publish(arena), arena.folder.scratch() as scratch:
            if not target.exists():
                _copy_calls(arena, run, scratch / "run")
                keep(scratch / "run", target)
    return target.name


def _copy_calls(arena: Arena, run: Run, out: Path) -> None:
    suite = arena.folder.suite(run.manifest.suite.digest)
    with RunWriter(create_run(out, suite, run.manifest.agent, run.manifest.settings)) as writer:
        writer.redactor = Redactor()
        for result in run.standing():
            error = result.error and _PRIVATE_ERROR
            if attempt := run.attempt(result):
                writer.add_attempt(result.job, encode(replace(attempt, inference=(), output="", error=error)))
            writer.add_result(replace(result, error=error))


def _published(arena: Arena, number: int) -> Race:
    if not (race := race_views.show_race(arena, number)).published:
        why = "its operator has not published it" if race.phase == "closed" else f"it is {race.phase}"
        raise Refusal(404, f"race {number} has no archive and no public episodes, as {why}")
    return race


@contextmanager
def _turn_to_publish(arena: Arena) -> Iterator[None]:
    """Visitors who queued for this would take the threads that heartbeats need."""
    if not arena.publishing.acquire(timeout=_PATIENCE):
        raise Refusal(429, "a race's files are being prepared; ask again in a moment", wait=2 * _PATIENCE)
    try:
        yield
    finally:
        arena.publishing.release()


def _counted_runs(arena: Arena, race: Race, only: str | None = None) -> Iterator[tuple[str, Run]]:
    """Each by its id, and labelled so that a reader of the archive can tell whose it is."""
    for entry in race.entries:
        for each in entry.deliveries:
            if each.state == "accepted" and not entry.dropped and only in (None, each.id):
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
    (folder / MANIFEST).write_bytes(pretty(RaceRecord(arena=arena.manifest.name, race=replace(race, published=True))))
    for run_id, run in runs.items():
        with plays_path(folder, run_id).open("wb") as file:
            file.writelines(encode(play) + b"\n" for play in _plays(run))
    # Copied and not linked, so that an edit to the archive cannot reach the arena.
    # A suite keeps its catalog only if that differs.
    if race.terms.catalog:
        shutil.copytree(arena.folder.suite_path(arena.manifest.public_suite) / CATALOG, folder / CATALOG)
    places = {folder / EXCLUDED / digest: digest for digest in race.terms.excluded}
    for place, digest in (places | {folder / COHORT: race.cohort or ""}).items():
        is_shared = (catalog := catalog_of(arena.folder.suite(digest))) and catalog.digest == race.terms.catalog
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
