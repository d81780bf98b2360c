"""What anyone may know of the arena and its races. This is the one place where a seed leaves the database."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from errands.arena.db.tables import EntryRow, LeaseRow, RaceRow
from errands.arena.host import queries
from errands.arena.host.arena import Arena, moment
from errands.arena.host.workload import workload
from errands.arena.shapes import About, ExpectedEntry, LeaseOutcome, Race, RaceEntry, Refusal, ValidatorStatus, Workload
from errands.arena.standings import title_reason
from errands.core.text import count
from errands.core.version import VERSION

_MOST_NAMED = 5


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
            kind=arena.folder.public_suite.kind,
            contact=arena.manifest.contact,
        )


def list_races(arena: Arena) -> list[Race]:
    with arena.db.reading() as session:
        return [view_of(arena, session, race) for race in session.scalars(select(RaceRow).order_by(RaceRow.id)).all()]


def show_race(arena: Arena, number: int, *, is_operator: bool = False) -> Race:
    with arena.db.reading() as session:
        return view_of(arena, session, queries.race_numbered(session, number), is_operator=is_operator)


def last_closed(arena: Arena) -> Race | None:
    with arena.db.reading() as session:
        race = queries.last_closed_race(session)
        return view_of(arena, session, race) if race else None


def disclosed_suite(arena: Arena, digest: str) -> Path:
    with arena.db.reading() as session:
        if digest not in queries.disclosed_suites(arena, session):
            raise Refusal(404, "no such suite has been disclosed; a race's cohort is, once the race is over")
    return arena.folder.suite_path(digest)


def view_of(arena: Arena, session: Session, race: RaceRow, *, is_operator: bool = False) -> Race:
    leases = queries.leases_by_version(session, LeaseRow.race_id == race.id)
    now, in_full = arena.clock(), is_operator or race.is_over
    expected = queries.entrants(session, race) if race.phase == "open" else []
    deadline = deadline_of(arena, race)
    is_published = arena.manifest.publish_races or arena.folder.archive_path(race.id).is_file()
    return Race(
        id=race.id,
        phase=race.phase,
        commitment=race.commitment,
        terms=race.terms,
        opened=moment(race.opened),
        frozen=None if race.frozen is None else moment(race.frozen),
        ended=None if race.ended is None else moment(race.ended),
        champion=race.champion,
        entries=tuple(_entry(each, leases[each.version_id], now, in_full) for each in race.entries),
        waiting_for=None if race.is_over else _waiting_for(arena, session, race, bool(expected)),
        note=race.note,
        seed=race.seed if race.is_over else None,
        cohort=race.cohort if race.is_over else None,
        standings=race.standings,
        title_reason=title_reason(race.standings, race.champion) if race.standings else None,
        closes=None if race.closes is None else moment(race.closes),
        deadline=None if deadline is None or race.is_over else moment(deadline),
        expected=tuple(ExpectedEntry(version.owner, version.id, version.public) for version in expected),
        published=race.phase == "closed" and is_published,
    )


def deadline_of(arena: Arena, race: RaceRow) -> float | None:
    """When a race that needs no operator stops waiting for runs."""
    return None if race.closes is None or race.frozen is None else race.frozen + arena.rules.race_seconds


def lacking_runs(race: RaceRow, leases: Mapping[int, Sequence[LeaseRow]]) -> int:
    racing = [entry.version_id for entry in race.entries if not entry.dropped]
    return sum(race.terms.validators - _in_state(leases[version_id], "accepted") for version_id in racing)


def _entry(entry: EntryRow, leases: Sequence[LeaseRow], now: float, in_full: bool) -> RaceEntry:
    """Why a run was voided or refused may name a task, or quote the agent."""
    return RaceEntry(
        name=entry.version.owner,
        version=entry.version_id,
        digest=entry.version.digest,
        public=entry.version.public,
        runs=_in_state(leases, "accepted"),
        voided=_in_state(leases, "void"),
        dropped=entry.dropped,
        deliveries=tuple(
            LeaseOutcome(each.id, each.validator, each.state_at(now), each.reason) for each in leases if in_full
        ),
    )


def _in_state(leases: Sequence[LeaseRow], state: str) -> int:
    return sum(lease.state == state for lease in leases)


def _waiting_for(arena: Arena, session: Session, race: RaceRow, has_entrants: bool) -> str:
    load = workload(arena, session)
    needed, there = race.terms.validators, sum(each.active for each in load.validators)
    few = f"; each version needs {count(needed, 'validator')}, and the arena has {there}" if there < needed else ""
    if race.phase == "open":
        return _before_freezing(arena, session, race, has_entrants) + few
    if race.phase == "frozen":
        return f"its cohort to be composed{few}"
    if not (lacking := sum(due.lacking for due in load.queue if due.race == race.id)):
        return "the operator to close it" if race.closes is None else "its standings to be worked out"
    return f"{count(lacking, 'more run')}{_whose(load, race.id)}{few}"


def _before_freezing(arena: Arena, session: Session, race: RaceRow, has_entrants: bool) -> str:
    if race.closes is not None and arena.clock() < race.closes:
        return f"entries, until {_time(moment(race.closes))}"
    reviews = 0 if race.closes else queries.unsettled(session, race, "review")
    qualifying = queries.unsettled(session, race, "qualifying")
    steps = [f"the operator to review {count(reviews, 'version')}"] * bool(reviews)
    steps += [f"{count(qualifying, 'version')} to qualify"] * bool(qualifying)
    if steps or not has_entrants:
        return " and ".join(steps) or "its first entry"
    return "the operator to freeze it" if race.closes is None else "its entries to be frozen"


def _whose(load: Workload, race: int) -> str:
    """The entrants that lack runs, and the validators that could supply them."""
    queue = [due for due in load.queue if due.race == race]
    owing = {run.validator for due in queue for run in due.held}
    owing |= {name for due in queue if due.lacking > len(due.held) for name in due.eligible}
    validators = _listed([_standing(each) for each in load.validators if each.name in owing])
    source = f"from {validators}" if validators else "which no validator is left to play"
    return f" of {_listed([*dict.fromkeys(due.name for due in queue)])}, {source}"


def _standing(validator: ValidatorStatus) -> str:
    if validator.holding or not validator.silent:
        return f"{validator.name} (at work)"
    if not validator.last_contact:
        return f"{validator.name} (never in contact)"
    return f"{validator.name} (silent since {_time(validator.last_contact)})"


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _time(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M} UTC"
