"""Holding races with no operator: those of the arena's schedule, and any other whose entries have a closing time."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from errands.arena.db.tables import LeaseRow, RaceRow
from errands.arena.host import queries, races
from errands.arena.host.arena import Arena, moment
from errands.arena.host.race_views import deadline_of, lacking_runs, show_race
from errands.arena.shapes import NewRace
from errands.core.errors import InputError

BY = "schedule"
_TICK, _AFTER_A_FAULT = 1.0, 60.0  # Seconds.

log = logging.getLogger(__name__)


@contextmanager
def keeping_time(arena: Arena) -> Iterator[None]:
    """Call `advance` in the background for the length of the block. All its state is stored, so a kill loses none."""
    stop = threading.Event()

    def keep() -> None:
        pause = 0.0
        while not stop.wait(pause):
            try:
                advance(arena)
                pause = _TICK
            except Exception as error:  # A full disk, or a database that is away, must not end the schedule.
                log.warning(f"The schedule is held up: {error}. Trying again in {_AFTER_A_FAULT:g} s.")
                pause = _AFTER_A_FAULT

    threading.Thread(target=keep, name="schedule", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def advance(arena: Arena) -> None:
    """Take the one step that is due, if there is any."""
    with arena.db.reading() as session:
        race = queries.race_under_way(session)
        is_due = race is not None and _is_due(arena, session, race)
    if race is None and (schedule := arena.rules.schedule):
        closes = moment(schedule.next_closing(arena.clock()))
        races.open_race(arena, BY, NewRace(schedule.tasks, schedule.validators, closes=closes))
    elif race and is_due:
        (_freeze if race.phase == "open" else _close)(arena, race.id)


def _is_due(arena: Arena, session: Session, race: RaceRow) -> bool:
    if race.closes is None:
        return False
    if (deadline := deadline_of(arena, race)) is not None:
        runs = queries.leases_by_version(session, LeaseRow.race_id == race.id)
        return arena.clock() >= deadline or (race.phase == "running" and not lacking_runs(race, runs))
    grace = arena.rules.grace_seconds if queries.unsettled(session, race, "qualifying") else 0
    return arena.clock() >= race.closes + grace


def _freeze(arena: Arena, number: int) -> None:
    """Validators pay for every run, so a schedule waits for a challenger before it races the champion again."""
    with arena.db.writing() as session:
        race, title = queries.race_numbered(session, number), queries.champion(session)
        challengers = [each for each in queries.entrants(session, race) if not title or each.id != title.version]
        if race.phase == "open" and not challengers and (schedule := arena.rules.schedule):
            race.closes = schedule.next_closing(arena.clock())
            arena.log(session, BY, "postpone", f"race {number}", "no challenger has qualified")
            return
    try:
        races.freeze(arena, BY, number, "entries have closed")
    except InputError as error:
        if show_race(arena, number).phase in ("open", "frozen"):  # Or an operator was quicker.
            races.cancel(arena, BY, number, str(error).partition("; ")[0])


def _close(arena: Arena, number: int) -> None:
    with arena.db.reading() as session:
        race = queries.race_numbered(session, number)
        runs = queries.leases_by_version(session, LeaseRow.race_id == number, LeaseRow.state == "accepted")
        has_runs = any(runs[entry.version_id] for entry in race.entries if not entry.dropped)
        is_short = lacking_runs(race, runs)
    if has_runs:
        races.close(arena, BY, number, "the deadline has passed" if is_short else None)
    else:
        races.cancel(arena, BY, number, "it has no run to rank")
