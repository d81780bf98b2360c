"""What anyone may know of the arena and its races. This is the one place where a seed leaves the database."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from errands.arena.db.tables import EntryRow, LeaseRow, RaceRow
from errands.arena.host import queries
from errands.arena.host.arena import Arena, moment
from errands.arena.host.users import count_with_tokens
from errands.arena.shapes import About, LeaseOutcome, Race, RaceEntry, Refusal
from errands.core.text import count
from errands.core.version import VERSION


def about(arena: Arena) -> About:
    with arena.db.reading() as session:
        return About(
            id=arena.manifest.id,
            name=arena.manifest.name,
            errands_version=VERSION,
            public_suite=arena.manifest.public_suite,
            rules=arena.rules,
            champion=queries.champion(session),
            race=session.scalar(select(RaceRow.id).order_by(RaceRow.id.desc()).limit(1)),
        )


def list_races(arena: Arena) -> list[Race]:
    with arena.db.reading() as session:
        return [view_of(session, race) for race in session.scalars(select(RaceRow).order_by(RaceRow.id)).all()]


def show_race(arena: Arena, number: int, *, is_operator: bool = False) -> Race:
    with arena.db.reading() as session:
        return view_of(session, queries.race_numbered(session, number), is_operator=is_operator)


def last_closed(arena: Arena) -> Race | None:
    with arena.db.reading() as session:
        race = queries.last_closed_race(session)
        return view_of(session, race) if race else None


def disclosed_suite(arena: Arena, digest: str) -> Path:
    with arena.db.reading() as session:
        if digest not in queries.disclosed_suites(arena, session):
            raise Refusal(404, "no such suite has been disclosed; a race's cohort is, once the race is over")
    return arena.folder.suite_path(digest)


def view_of(session: Session, race: RaceRow, *, is_operator: bool = False) -> Race:
    leases = queries.leases_by_version(session, LeaseRow.race_id == race.id)
    return Race(
        id=race.id,
        phase=race.phase,
        commitment=race.commitment,
        terms=race.terms,
        opened=moment(race.opened),
        frozen=None if race.frozen is None else moment(race.frozen),
        ended=None if race.ended is None else moment(race.ended),
        champion=race.champion,
        entries=tuple(_entry(each, leases[each.version_id], is_operator or race.is_over) for each in race.entries),
        waiting_for=_waiting_for(session, race, leases),
        note=race.note,
        seed=race.seed if race.is_over else None,
        cohort=race.cohort if race.is_over else None,
        standings=race.standings,
    )


def lacking_runs(race: RaceRow, leases: Mapping[int, Sequence[LeaseRow]]) -> int:
    racing = [entry.version_id for entry in race.entries if not entry.dropped]
    return sum(race.terms.validators - _in_state(leases[version_id], "accepted") for version_id in racing)


def _entry(entry: EntryRow, leases: Sequence[LeaseRow], in_full: bool) -> RaceEntry:
    """Why a run was voided or refused may name a task, or quote the agent."""
    return RaceEntry(
        name=entry.version.owner,
        version=entry.version_id,
        digest=entry.version.digest,
        public=entry.version.public,
        runs=_in_state(leases, "accepted"),
        voided=_in_state(leases, "void"),
        dropped=entry.dropped,
        deliveries=tuple(LeaseOutcome(each.id, each.validator, each.state, each.reason) for each in leases if in_full),
    )


def _in_state(leases: Sequence[LeaseRow], state: str) -> int:
    return sum(lease.state == state for lease in leases)


def _waiting_for(session: Session, race: RaceRow, leases: Mapping[int, Sequence[LeaseRow]]) -> str | None:
    if race.is_over:
        return None
    needed, there = race.terms.validators, count_with_tokens(session, "validator")
    few = f"; each version needs {count(needed, 'validator')}, and the arena has {there}" if there < needed else ""
    if race.phase != "running":
        return ("the operator to freeze it" if race.phase == "open" else "its cohort to be composed") + few
    lacking = lacking_runs(race, leases)
    return f"{count(lacking, 'more run')}{few}" if lacking else "the operator to close it"
