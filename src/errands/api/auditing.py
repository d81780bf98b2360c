"""Attacking a suite, and comparing two."""

import tempfile
from pathlib import Path

from errands.api.running import run
from errands.audit.attack import audit_for
from errands.core.agent import Agent
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.storage import PathLike
from errands.core.suite import Suite
from errands.runs.recorded import require_playable
from errands.runs.suites import as_suite


def audit_suite(suite: Suite | PathLike, agent: Agent | PathLike | None = None) -> JsonObject:
    """Attack a suite with every shortcut, and with `agent`. The result is what `errands audit --json` prints."""
    audit = audit_for(loaded := _auditable(suite, "audit"))
    if agent is None:
        return audit.run()
    with tempfile.TemporaryDirectory(prefix="errands-audit-") as scratch:
        return audit.run(run(loaded, agent, out=Path(scratch, "run")))


def overlap(first: Suite | PathLike, second: Suite | PathLike) -> JsonObject:
    """The share of the second suite's tasks that the first shares, as `errands overlap --json` prints it."""
    seen, tested = _auditable(first, "overlap"), _auditable(second, "overlap")
    if seen.kind != tested.kind:
        raise InputError(f"one suite holds {seen.kind} tasks and the other {tested.kind} tasks; give two of one kind")
    return audit_for(tested).overlap_with(seen)


def _auditable(given: Suite | PathLike, purpose: str) -> Suite:
    require_playable(suite := as_suite(given))
    if suite.definition.delivers_files:
        raise InputError(
            f"{given} holds {suite.kind} tasks, which {purpose} does not take; give a suite of another kind"
        )
    return suite
