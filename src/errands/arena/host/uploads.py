"""Taking in a validator's run. What is kept is an ordinary run folder, with the server's own verdicts."""

from collections.abc import Iterable
from pathlib import Path

from errands.arena.db.tables import LeaseRow
from errands.arena.host.arena import Arena
from errands.arena.host.folder import keep
from errands.arena.host.leases import delivered, end_lease, held_lease
from errands.arena.host.versions import judge_qualifying
from errands.arena.regrading import Forged, Void, regrade
from errands.arena.shapes import Delivery, LeaseState
from errands.arena.standings import Scores
from errands.core.codec import digest, encode
from errands.models.endpoints import Endpoint
from errands.models.redaction import Redactor
from errands.runs.options import RunOptions
from errands.runs.records import AgentInfo
from errands.runs.writer import RunWriter, create_run


def earlier_delivery(arena: Arena, validator: str, lease_id: str) -> Delivery | None:
    """The answer to a repeated upload, or None if one is awaited. A late one is refused."""
    with arena.db.reading() as session:
        if not (done := delivered(session, validator, lease_id)):
            held_lease(arena, session, validator, lease_id)
        return done


def deliver(arena: Arena, validator: str, lease_id: str, lines: Iterable[bytes]) -> Delivery:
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


def _write_run(arena: Arena, lease: LeaseRow, agent: AgentInfo, lines: Iterable[bytes], out: Path) -> Scores:
    suite, conditions = arena.folder.suite(lease.suite), lease.conditions
    models = [Endpoint(name, base_url="") for name in conditions.models]  # The address is the validator's business.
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
    return Scores.of(writer.run.standing())
