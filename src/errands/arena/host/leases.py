"""Leasing runs to validators, and taking in what they upload.

An accepted upload is kept as an ordinary run folder, with the server's own verdicts.
"""

import secrets
from collections.abc import Iterable
from pathlib import Path

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from errands.arena.db.tables import LeaseRow, SourceRow, UserRow, VersionRow
from errands.arena.host import queries
from errands.arena.host.arena import Arena, keep, one_line
from errands.arena.host.versions import judge_qualifying
from errands.arena.host.workload import DueRuns, due_runs
from errands.arena.regrading import Forged, Void, regrade
from errands.arena.shapes import Lease, LeaseOutcome, LeaseState, Refusal, RunProgress
from errands.arena.standings import RunScores
from errands.core.codec import digest, encode
from errands.core.version import VERSION
from errands.models.endpoints import Endpoint
from errands.models.redaction import Redactor
from errands.runs.options import RunOptions
from errands.runs.records import AgentInfo
from errands.runs.writer import RunWriter, create_run

_MOST_DOUBLINGS = 12


def claim(arena: Arena, validator: str, release: str) -> Lease | None:
    """A validator holds one lease at a time. If it asks again, after a kill or a lost reply, it gets the same one."""
    if release != VERSION:
        raise Refusal(409, f"the arena runs Errands {VERSION}, and you run {one_line(release)}; install the same")
    with arena.db.writing() as session:
        now = session.get_one(UserRow, validator).last_contact = arena.clock()
        queries.withdraw_leases(session, now, LeaseRow.until <= now)
        lease = session.scalar(select(LeaseRow).where(LeaseRow.validator == validator, LeaseRow.state == "held"))
        if not lease:
            due = [
                work for work in due_runs(arena, session) if _is_due(work, validator, now, arena.rules.lease_seconds)
            ]
            if not (work := min(due, key=lambda work: _priority(work, validator), default=None)):
                return None
            lease = LeaseRow(
                id=secrets.token_hex(8),
                race_id=work.race_id,
                version_id=work.version_id,
                validator=validator,
                suite=work.suite,
                conditions=work.conditions,
                state="held",
                claimed=now,
            )
            session.add(lease)
        return _extend(arena, session, lease)


def heartbeat(arena: Arena, validator: str, lease_id: str, progress: RunProgress) -> Lease:
    with arena.db.writing() as session:
        lease = held_lease(arena, session, validator, lease_id)
        lease.progress = progress if progress.total else lease.progress
        session.get_one(UserRow, validator).last_contact = arena.clock()
        return _extend(arena, session, lease)


def give_up(arena: Arena, validator: str, lease_id: str, reason: str) -> LeaseOutcome:
    with arena.db.writing() as session:
        if done := delivered(session, validator, lease_id):
            return done
        return end_lease(arena, session, held_lease(arena, session, validator, lease_id), "void", reason)


def leased_source(arena: Arena, validator: str, lease_id: str) -> bytes:
    with arena.db.reading() as session:
        return session.get_one(SourceRow, held_lease(arena, session, validator, lease_id).version.digest).content


def leased_suite(arena: Arena, validator: str, lease_id: str) -> Path:
    with arena.db.reading() as session:
        return arena.folder.suite_path(held_lease(arena, session, validator, lease_id).suite)


def extend_all(arena: Arena) -> None:
    """No heartbeat could arrive while the server was down, which is no fault of the validators."""
    with arena.db.writing() as session:
        for lease in session.scalars(select(LeaseRow).where(LeaseRow.state == "held")):
            lease.until = arena.clock() + arena.rules.lease_seconds


def held_lease(arena: Arena, session: Session, validator: str, lease_id: str) -> LeaseRow:
    lease = _own(session, validator, lease_id)
    if lease.state_at(arena.clock()) != "held":
        raise Refusal(409, f"the lease {lease_id} has ended, so nothing was changed; claim another")
    return lease


def delivered(session: Session, validator: str, lease_id: str) -> LeaseOutcome | None:
    """The lease's outcome, if its validator has already uploaded a run or given it up."""
    lease = _own(session, validator, lease_id)
    return None if lease.state in ("held", "expired") else LeaseOutcome(lease.id, validator, lease.state, lease.reason)


def end_lease(arena: Arena, session: Session, lease: LeaseRow, state: LeaseState, reason: str | None) -> LeaseOutcome:
    lease.state, lease.until, lease.reason = state, arena.clock(), reason and one_line(reason)
    session.get_one(UserRow, lease.validator).last_contact = lease.until
    if state != "accepted":
        where = f"race {lease.race_id}" if lease.race_id else "qualifying"
        subject = f"{lease.validator}'s run of version {lease.version_id} in {where}"
        arena.log(session, "server", "void" if state == "void" else "refuse", subject, reason)
    if state == "void" and lease.race_id is None:
        lease.version.note = f"a run was voided, and will be tried again: {lease.reason}"
    return LeaseOutcome(lease.id, lease.validator, state, lease.reason)


def _own(session: Session, validator: str, lease_id: str) -> LeaseRow:
    lease = session.get(LeaseRow, lease_id)
    if not lease or lease.validator != validator:
        raise Refusal(404, f"you have had no lease {lease_id}; claim one")
    return lease


def _extend(arena: Arena, session: Session, lease: LeaseRow) -> Lease:
    lease.until = arena.clock() + arena.rules.lease_seconds
    return Lease(
        id=lease.id,
        race=lease.race_id,
        version=lease.version_id,
        agent=session.get_one(VersionRow, lease.version_id).digest,
        suite=lease.suite,
        conditions=lease.conditions,
        seconds=arena.rules.lease_seconds,
    )


def _is_due(work: DueRuns, validator: str, now: float, pause: float) -> bool:
    """A validator may try again at once after one voided run. After more, it waits twice as long each time."""
    own = [lease for lease in work.leases if lease.validator == validator]
    if any(lease.state in ("accepted", "refused") for lease in own):
        return False
    voided = [lease.until for lease in own if lease.state == "void"]
    if len(voided) > 1 and now < max(voided) + pause * 2 ** min(len(voided) - 2, _MOST_DOUBLINGS):
        return False
    return sum(lease.state in ("held", "accepted") for lease in work.leases) < work.wanted


def _priority(work: DueRuns, validator: str) -> tuple[int, bool, bool, int]:
    """What it has voided comes last. Otherwise the race comes first, and in it the run that it had already begun."""
    own = [lease.state for lease in work.leases if lease.validator == validator]
    return own.count("void"), work.race_id is None, "expired" not in own, work.version_id


def earlier_delivery(arena: Arena, validator: str, lease_id: str) -> LeaseOutcome | None:
    """The answer to a repeated upload, or None if one is awaited. A late one is refused."""
    with arena.db.reading() as session:
        if not (done := delivered(session, validator, lease_id)):
            held_lease(arena, session, validator, lease_id)
        return done


def deliver(arena: Arena, validator: str, lease_id: str, lines: Iterable[bytes]) -> LeaseOutcome:
    """Regrading is slow, so it is done between two transactions, and the second looks at the lease again."""
    with arena.db.reading() as session:
        if done := delivered(session, validator, lease_id):
            return done
        lease = held_lease(arena, session, validator, lease_id)
        agent = _agent_of(lease)
    state: LeaseState
    with arena.folder.scratch() as scratch:
        try:
            scores, state, reason = _write_run(arena, lease, agent, lines, scratch / "run"), "accepted", None
        except (Forged, Void) as fault:
            scores, state, reason = None, "refused" if isinstance(fault, Forged) else "void", str(fault)
        with arena.db.writing() as session:
            if done := delivered(session, validator, lease_id):
                return done
            lease = held_lease(arena, session, validator, lease_id)
            if scores:
                keep(scratch / "run", arena.folder.run_path(lease_id))
                lease.scores = scores
                if lease.race_id is None:
                    judge_qualifying(arena, lease.version, lease)
            return end_lease(arena, session, lease, state, reason)


def _agent_of(lease: LeaseRow) -> AgentInfo:
    """Its digest is the one that `errands run` gives the same file."""
    version = lease.version
    name = f"{version.owner}-v{version.id}"
    return AgentInfo(name=name, kind="file", target=f"{name}.py", digest=digest([None, version.digest]))


def _write_run(arena: Arena, lease: LeaseRow, agent: AgentInfo, lines: Iterable[bytes], out: Path) -> RunScores:
    suite, conditions = arena.folder.suite(lease.suite), lease.conditions
    options = conditions.model_options or msgspec.UNSET
    models = [Endpoint(name, "", options=options) for name in conditions.models]  # The address is the validator's.
    settings = RunOptions(
        model=models[0] if models else None,
        allowed_models=tuple(models[1:]),
        timeout=conditions.timeout,
        sandbox=True,
        caps=conditions.caps(len(suite.tasks)),
    )
    with RunWriter(create_run(out, suite, agent, settings)) as writer:
        writer.redactor = (
            Redactor()
        )  # An agent that guessed a value in this process's environment would spoil a replay.
        for attempt, result in regrade(suite, conditions, lines):
            if attempt:
                writer.add_attempt(result.job, encode(attempt))
            writer.add_result(result)
    return RunScores.of(writer.run.standing())
