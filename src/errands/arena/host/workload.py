"""The runs that are due, and who is playing them. No queue is stored: it follows from the leases given so far."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from errands.arena.db.tables import LeaseRow, UserRow, VersionRow
from errands.arena.host import queries
from errands.arena.host.arena import Arena, moment
from errands.arena.rules import Conditions
from errands.arena.shapes import HeldRun, Qualifying, QueuedRuns, ValidatorStatus, Workload
from errands.core.text import count


class DueRuns(NamedTuple):
    race_id: int | None
    version_id: int
    suite: str
    conditions: Conditions
    wanted: int  # Runs, each by a different validator.
    leases: Sequence[LeaseRow]

    @property
    def lacking(self) -> int:
        return self.wanted - sum(lease.state == "accepted" for lease in self.leases)


def due_runs(arena: Arena, session: Session) -> Iterator[DueRuns]:
    """Those of the race first, and then those that qualify a version."""
    race = queries.race_under_way(session)
    if race and race.cohort:
        terms, leases = race.terms, queries.leases_by_version(session, LeaseRow.race_id == race.id)
        for version_id in (entry.version_id for entry in race.entries if not entry.dropped):
            yield DueRuns(race.id, version_id, race.cohort, terms.conditions, terms.validators, leases[version_id])
    waiting = select(VersionRow.id).where(VersionRow.status == "qualifying")
    leases = queries.leases_by_version(session, LeaseRow.race_id.is_(None), LeaseRow.version_id.in_(waiting))
    for version_id in session.scalars(waiting.order_by(VersionRow.id)).all():
        yield DueRuns(None, version_id, arena.manifest.public_suite, arena.rules.conditions, 1, leases[version_id])


def show_workload(arena: Arena) -> Workload:
    with arena.db.reading() as session:
        return workload(arena, session)


def workload(arena: Arena, session: Session) -> Workload:
    now, active = arena.clock(), set(session.scalars(queries.ACTIVE))
    held = {
        lease.validator: HeldRun(
            lease.validator, lease.race_id, lease.version_id, moment(lease.claimed), lease.progress
        )
        for lease in session.scalars(select(LeaseRow).where(LeaseRow.state == "held", LeaseRow.until > now))
    }
    ended = select(LeaseRow.validator, LeaseRow.state, func.count()).where(LeaseRow.state != "held")
    counts = session.execute(ended.group_by(LeaseRow.validator, LeaseRow.state)).all()
    validators = tuple(
        ValidatorStatus(
            name=user.name,
            active=user.name in active,
            last_contact=None if user.last_contact is None else moment(user.last_contact),
            silent=user.last_contact is None or now - user.last_contact >= arena.rules.lease_seconds,
            holding=held.get(user.name),
            runs={state: number for name, state, number in counts if name == user.name},
        )
        for user in session.scalars(select(UserRow).where(UserRow.role == "validator").order_by(UserRow.name))
    )
    queue = []
    for due in (each for each in due_runs(arena, session) if each.lacking):
        playing = tuple(run for run in held.values() if (run.race, run.version) == (due.race_id, due.version_id))
        spent = {lease.validator for lease in due.leases if lease.state_at(now) in ("held", "accepted", "refused")}
        queue.append(
            QueuedRuns(
                race=due.race_id,
                version=due.version_id,
                name=session.get_one(VersionRow, due.version_id).owner,
                lacking=due.lacking,
                held=playing,
                eligible=tuple(each.name for each in validators if each.active and each.name not in spent),
                voided=sum(lease.state == "void" for lease in due.leases),
            )
        )
    return Workload(validators, tuple(queue))


def qualifying(load: Workload) -> dict[int, Qualifying]:
    """For each version that awaits its run on the public suite."""
    found, ahead = {}, 0
    at_work = {each.name for each in load.validators if each.active and not each.silent}
    for due in load.queue:
        if due.race is None and due.held:
            progress = due.held[0].progress
            played = f": {progress.done} of {count(progress.total, 'episode')} played" if progress else ""
            found[due.version] = Qualifying(0, progress, f"A validator is running it{played}.")
        elif due.race is None:
            place = f"It is queued behind {count(ahead, 'run')}" if ahead else "It is next in the queue"
            stalled = "" if at_work.intersection(due.eligible) else ", but no validator that could run it is in contact"
            found[due.version] = Qualifying(ahead, None, f"{place}{stalled}.")
        ahead += due.lacking - len(due.held)
    return found
