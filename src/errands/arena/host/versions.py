"""Submissions: admitting them, reviewing them, and showing them to those who may see them."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from errands.arena.admission import Decision, admit
from errands.arena.db.tables import EntryRow, LeaseRow, RaceRow, SourceRow, UserRow, VersionRow
from errands.arena.host.arena import Arena, moment, one_line
from errands.arena.host.queries import (
    chosen_versions,
    disclosed_suites,
    leases_by_version,
    race_under_way,
    withdraw_leases,
)
from errands.arena.host.users import Caller
from errands.arena.host.workload import qualifying, workload
from errands.arena.shapes import Appearance, Feedback, Refusal, ReviewDecision, Status, Version
from errands.core.text import count
from errands.runs.run import Run

_STATUS: dict[Decision, Status] = {"accept": "qualifying", "review": "review", "reject": "rejected"}
_ADMITTED = frozenset({"qualifying", "qualified"})
_PATIENCE = 1.0
_REJECTED = "An operator rejected it."  # Everyone sees this. The reason is for its owner.
_ADVICE_ON_FLAGS = re.compile(r"; --[a-z][^;]*$")  # It is for whoever starts a run, which a participant does not.
_WANTS_A_MODEL = re.compile(r"OPENAI_[A-Z]|episode\.chat, but")
_LABEL = re.compile(r"version (\d+) of ")
_COOLDOWN_AFTER_REJECTION = 60.0  # No validator has worked for it, and it may have been a slip.


def submit(arena: Arena, owner: str, source: bytes) -> Version:
    """Sending the same file again gives the same version, so it is safe to repeat after a lost reply."""
    digest = hashlib.sha256(source).hexdigest()
    with _turn_to_admit(arena):
        with arena.db.reading() as session:
            if same := session.scalar(select(VersionRow).where(VersionRow.owner == owner, VersionRow.digest == digest)):
                return _shown(arena, session, [same])[0]
            _require_cooled_down(arena, session, owner)
            disclosed, others = disclosed_suites(arena, session), _others_sources(session, owner)
        # A running race's cohort is left out, since a finding would tell what is in it.
        admission = admit(source, [arena.folder.suite(each) for each in disclosed], others, arena.folder.starter())
        with arena.db.writing() as session:
            session.merge(SourceRow(digest=digest, content=source))
            session.flush()
            version = VersionRow(
                owner=owner,
                digest=digest,
                submitted=arena.clock(),
                status=_STATUS[admission.decision],
                findings=admission.findings,
            )
            session.add(version)
            session.flush()
            rules = ", ".join(sorted({finding.rule for finding in admission.findings}))
            arena.log(session, "admission", admission.decision, _label(version), rules or None)
            return _shown(arena, session, [version])[0]


def review(arena: Arena, by: Caller, version_id: int, verdict: ReviewDecision) -> Version:
    """An operator may also overrule admission, qualifying or an earlier review. What is rejected leaves its race."""
    with arena.db.writing() as session:
        version = _visible(session, by, version_id)
        if verdict.seen and verdict.seen != version.status and not {verdict.seen, version.status} <= _ADMITTED:
            now = f"{version.status} ({version.note})" if version.note else version.status
            raise Refusal(409, f"version {version_id} has become {now} since you looked, so nothing was changed")
        race = race_under_way(session)
        entry = session.get(EntryRow, (race.id, version_id)) if race else None
        if verdict.decision == "reject":
            version.status = "rejected"
            withdraw_leases(session, arena.clock(), LeaseRow.version_id == version_id)
            if entry and not entry.dropped:
                entry.dropped = _REJECTED
        elif version.status in _ADMITTED:
            raise Refusal(409, f"version {version_id} has been admitted already, and is {version.status}")
        else:
            version.status = "qualified" if version.public else "qualifying"
            if entry and entry.dropped == _REJECTED:
                entry.dropped = None
        version.note = one_line(verdict.reason)
        arena.log(session, by.name, verdict.decision, _label(version), verdict.reason)
        return _shown(arena, session, [version])[0]


def judge_qualifying(arena: Arena, version: VersionRow, played: LeaseRow) -> None:
    """Settle a version's status by its accepted run on the public suite."""
    version.public = played.scores.score
    report = Run(arena.folder.run_path(played.id)).report()
    score, needed = version.public["mean"] or 0.0, arena.rules.qualifying_score
    if not report["outcomes"].get("completed"):
        cause = next(iter(report["errors"]), "no cause is known")
        if _WANTS_A_MODEL.search(cause) and not arena.rules.conditions.models:
            cause = "it asks for a model, and this arena allows none"
        fault = f"it completed no episode: {_ADVICE_ON_FLAGS.sub('', cause)}"
    else:
        fault = f"it scored {score:.3f}, and {needed:g} is needed" if score < needed else ""
    version.status, version.note = ("failed", one_line(fault)) if fault else ("qualified", None)


def choose(arena: Arena, caller: Caller, version_id: int | None) -> list[Version]:
    with arena.db.writing() as session:
        if version_id and (status := _visible(session, caller, version_id).status) != "qualified":
            raise Refusal(409, f"version {version_id} has the status {status}; choose one that has qualified")
        session.get_one(UserRow, caller.name).choice = version_id
    return list_versions(arena, caller)


def list_versions(arena: Arena, caller: Caller, status: Status | None = None) -> list[Version]:
    """A participant's own, or all for an operator, oldest first."""
    wanted = select(VersionRow).order_by(VersionRow.id)
    if caller.role != "operator":
        wanted = wanted.where(VersionRow.owner == caller.name)
    with arena.db.reading() as session:
        return _shown(
            arena, session, session.scalars(wanted.where(VersionRow.status == status) if status else wanted).all()
        )


def show_version(arena: Arena, caller: Caller, version_id: int) -> Version:
    with arena.db.reading() as session:
        return _shown(arena, session, [_visible(session, caller, version_id)])[0]


def source_of(arena: Arena, caller: Caller, version_id: int) -> bytes:
    with arena.db.reading() as session:
        return session.get_one(SourceRow, _visible(session, caller, version_id).digest).content


def compared_with(arena: Arena, version: Version) -> tuple[str, bytes] | None:
    """For an operator: what a version is said to copy, or else its owner's last admitted one, or the starter."""
    with arena.db.reading() as session:
        copied = (_LABEL.search(each.message) for each in version.findings if each.rule == "copying")
        earlier = select(VersionRow).where(VersionRow.owner == version.name, VersionRow.id < version.id)
        admitted = earlier.where(VersionRow.status.not_in(("review", "rejected"))).order_by(VersionRow.id.desc())
        found = next(copied, None)
        if other := session.get(VersionRow, int(found[1])) if found else session.scalar(admitted.limit(1)):
            return _label(other), session.get_one(SourceRow, other.digest).content
    return ("the starter agent", starter) if (starter := arena.folder.starter()) else None


def run_folder(arena: Arena, caller: Caller, run_id: str) -> Path:
    """A run holds its suite, so not even an operator's token fetches one from a race that is under way."""
    with arena.db.reading() as session:
        lease = session.get(LeaseRow, run_id)
        is_over = lease and (lease.race_id is None or session.get_one(RaceRow, lease.race_id).is_over)
        if not (lease and is_over and lease.state == "accepted" and _may_see(caller, lease.version)):
            raise Refusal(404, f"there is no run {run_id} that you may see; `errands arena status VERSION` lists them")
    return arena.folder.run_path(run_id)


@contextmanager
def _turn_to_admit(arena: Arena) -> Iterator[None]:
    """One at a time, or two copies that arrive together would miss each other. A queue would hold up heartbeats."""
    if not arena.admitting.acquire(timeout=_PATIENCE):
        raise Refusal(429, "other submissions are being checked; submit again in a moment", wait=2 * _PATIENCE)
    try:
        yield
    finally:
        arena.admitting.release()


def _require_cooled_down(arena: Arena, session: Session, owner: str) -> None:
    cooldown = arena.rules.cooldown
    earlier = session.execute(select(VersionRow.submitted, VersionRow.status).where(VersionRow.owner == owner))
    ends = (
        when + (min(cooldown, _COOLDOWN_AFTER_REJECTION) if status == "rejected" else cooldown)
        for when, status in earlier
    )
    if (wait := max(ends, default=-math.inf) - arena.clock()) > 0:
        left = count(math.ceil(wait / 60), "minute") if wait > 120 else count(math.ceil(wait), "second")
        raise Refusal(429, f"your last submission is too recent; submit again in {left}", wait)


def _others_sources(session: Session, owner: str) -> dict[str, bytes]:
    others = select(VersionRow, SourceRow.content).join(SourceRow)
    admitted = others.where(VersionRow.owner != owner, VersionRow.status != "rejected").order_by(VersionRow.id)
    return {_label(version): content for version, content in session.execute(admitted)}


def _label(version: VersionRow) -> str:
    return f"version {version.id} of {version.owner}"


def _may_see(caller: Caller, version: VersionRow) -> bool:
    return caller.role == "operator" or version.owner == caller.name


def _visible(session: Session, caller: Caller, version_id: int) -> VersionRow:
    version = session.get(VersionRow, version_id)
    if not (version and _may_see(caller, version)):
        raise Refusal(404, f"there is no version {version_id} that you may see; `errands arena status` lists them")
    return version


def _runs(session: Session, versions: Sequence[VersionRow]) -> dict[int, list[LeaseRow]]:
    owners = select(VersionRow.id).where(VersionRow.owner.in_({version.owner for version in versions}))
    return leases_by_version(session, LeaseRow.version_id.in_(owners), LeaseRow.state == "accepted")


def _public_run(leases: Sequence[LeaseRow]) -> LeaseRow | None:
    return next((lease for lease in leases if lease.race_id is None), None)


def _shown(arena: Arena, session: Session, versions: Sequence[VersionRow]) -> list[Version]:
    chosen, leases = {version.id for version in chosen_versions(session).values()}, _runs(session, versions)
    queued = qualifying(workload(arena, session)) if any(each.status == "qualifying" for each in versions) else {}
    pinned = chosen.intersection(session.scalars(select(UserRow.choice)))
    entered = (
        select(EntryRow.version_id, EntryRow.dropped, RaceRow.id, RaceRow.ended).join(RaceRow).order_by(RaceRow.id)
    )
    races: dict[int, list[Appearance]] = {version.id: [] for version in versions}
    for version_id, dropped, race_id, ended in session.execute(entered).all():
        if version_id in races:
            races[version_id].append(_appearance(race_id, ended is not None, dropped, leases[version_id]))
    return [
        Version(
            id=version.id,
            name=version.owner,
            digest=version.digest,
            submitted=moment(version.submitted),
            status=version.status,
            note=version.note,
            chosen=version.id in chosen,
            pinned=version.id in pinned,
            findings=version.findings,
            public=_feedback(_public_run(leases[version.id])),
            races=tuple(races[version.id]),
            qualifying=queued.get(version.id),
            kind=arena.folder.public_suite.kind,
        )
        for version in versions
    ]


def _feedback(played: LeaseRow | None) -> Feedback | None:
    if not played:
        return None
    scores = played.scores
    return Feedback(played.id, scores.score, scores.pass_rate, scores.failures, scores.agent_errors)


def _appearance(race_id: int, is_over: bool, dropped: str | None, leases: Sequence[LeaseRow]) -> Appearance:
    runs = [lease for lease in leases if lease.race_id == race_id]
    failures = sum((Counter(run.scores.failures) for run in runs), Counter[str]())
    errors, run_ids = sum(run.scores.agent_errors for run in runs), tuple(run.id for run in runs if is_over)
    return Appearance(race_id, len(runs), dict(failures.most_common()), errors, run_ids, dropped)
