"""Database queries that several of the arena's operations share."""

from collections import defaultdict

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from errands.arena.db.tables import LeaseRow, RaceRow, TokenRow, UserRow, VersionRow
from errands.arena.host.arena import Arena
from errands.arena.shapes import Refusal, Status
from errands.arena.standings import Title

WORKS = TokenRow.revoked.is_(None)
ACTIVE = select(TokenRow.owner).where(WORKS)  # The names of those who have a token.


def race_numbered(session: Session, number: int) -> RaceRow:
    if not (race := session.get(RaceRow, number)):
        raise Refusal(404, f"there is no race {number}; `errands arena race list` shows those that there are")
    return race


def race_under_way(session: Session) -> RaceRow | None:
    """There is at most one."""
    return session.scalar(select(RaceRow).where(RaceRow.ended.is_(None)))


def last_closed_race(session: Session) -> RaceRow | None:
    return session.scalar(select(RaceRow).where(RaceRow.phase == "closed").order_by(RaceRow.id.desc()).limit(1))


def champion(session: Session) -> Title | None:
    """A version loses its title if an operator rejects it, or revokes its owner."""
    race = last_closed_race(session)
    if not (race and race.standings and (title := race.standings.title)):
        return None
    is_rejected = session.get_one(VersionRow, title.version).status == "rejected"
    return None if is_rejected or title.name not in session.scalars(ACTIVE).all() else title


def disclosed_suites(arena: Arena, session: Session) -> list[str]:
    """The digests of the public suite and of every cohort whose seed has been revealed."""
    cohorts = session.scalars(select(RaceRow.cohort).where(RaceRow.ended.is_not(None)).order_by(RaceRow.id))
    return [arena.manifest.public_suite, *filter(None, cohorts)]


def chosen_versions(session: Session, until: float | None = None) -> dict[str, VersionRow]:
    """What each active participant would race with: their choice, or else their newest version that has qualified.

    With `until`, only what was submitted by then counts.
    """
    chosen: dict[str, VersionRow] = {}
    qualified = (
        select(VersionRow, UserRow.choice).join(UserRow).where(VersionRow.status == "qualified", _in_time(until))
    )
    for version, choice in session.execute(qualified.where(UserRow.name.in_(ACTIVE)).order_by(VersionRow.id)):
        if version.owner not in chosen or chosen[version.owner].id != choice:
            chosen[version.owner] = version
    return chosen


def entrants(session: Session, race: RaceRow) -> list[VersionRow]:
    """The versions that freezing an open race would take. The title is defended by the very file that won it."""
    entered = {version.id for version in chosen_versions(session, race.closes).values()}
    entered |= {title.version} if (title := champion(session)) else set()
    return [session.get_one(VersionRow, version_id) for version_id in sorted(entered)]


def unsettled(session: Session, race: RaceRow, *statuses: Status) -> int:
    """How many of the versions that were submitted in time for an open race have one of these statuses."""
    return session.scalar(select(func.count()).where(VersionRow.status.in_(statuses), _in_time(race.closes))) or 0


def _in_time(until: float | None) -> ColumnElement[bool]:
    return true() if until is None else VersionRow.submitted <= until


def leases_by_version(session: Session, *where: ColumnElement[bool]) -> defaultdict[int, list[LeaseRow]]:
    found: defaultdict[int, list[LeaseRow]] = defaultdict(list)
    for lease in session.scalars(select(LeaseRow).where(*where).order_by(LeaseRow.claimed, LeaseRow.id)):
        found[lease.version_id].append(lease)
    return found


def withdraw_leases(session: Session, now: float, *where: ColumnElement[bool]) -> None:
    """End leases on work that is no longer wanted. Their validators learn of it at the next heartbeat."""
    for lease in session.scalars(select(LeaseRow).where(LeaseRow.state == "held", *where)).all():
        lease.state, lease.until = "expired", min(now, lease.until)
    session.flush()
