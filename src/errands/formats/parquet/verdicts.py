"""A verdict as the columns of `episodes`, and back."""

from collections.abc import Iterator

from msgspec.structs import replace

from errands.core.codec import JsonObject, encode
from errands.core.registry import installed_kinds
from errands.core.verdict import Outcome, Verdict
from errands.formats.foreign import fields_of, name_of, number_of, truth_of, unquoted
from errands.runs.recorded import GENERIC

OUTCOMES: tuple[Outcome, ...] = ("completed", "agent_error", "environment_error")


def oro_kind() -> str:
    """The kind of errand in ORO Bench's datasets."""
    return next((name for name, kind in installed_kinds().items() if "oro" in kind.datasets), GENERIC)


def verdict_columns(verdict: Verdict, kind: str) -> JsonObject:
    """As ORO has them: an error has no verdict, and only a passed gate has a reward."""
    is_graded = verdict.outcome == "completed"
    is_paid = is_graded and (verdict.correct or verdict.reward or kind != oro_kind())
    return {
        "outcome": verdict.outcome,
        "verdict_correct": verdict.correct if is_graded else None,
        "aggregate_reward": verdict.reward if is_paid else None,
        "verdict_checks": encode(verdict.checks).decode(),
        "reward_components": encode(verdict.metrics).decode(),
    }


def outcome_of(row: JsonObject) -> Outcome:
    """An outcome of another name is the agent's fault only if it says so."""
    name = (name_of(row.get("outcome")) or "completed").lower()
    if known := next((outcome for outcome in OUTCOMES if outcome == name), None):
        return known
    if "agent" in name:
        return "agent_error"
    return "environment_error" if truth_of(row.get("verdict_correct")) is None else "completed"


def verdict_of(row: JsonObject) -> Verdict:
    """A null reward is 0 after a failed gate or an agent's error, and unknown otherwise or with no such column."""
    if (outcome := outcome_of(row)) != "completed":
        verdict = Verdict.of_error(outcome)
        return verdict if "aggregate_reward" in row else replace(verdict, reward=None)
    correct, reward = truth_of(row.get("verdict_correct")), number_of(row.get("aggregate_reward"))
    if "verdict_correct" not in row and "aggregate_reward" in row:
        correct = reward is not None
    metrics = {name: number_of(value) for name, value in _named(row.get("reward_components"))}
    return Verdict(
        correct=correct,
        reward=0.0 if correct is False and reward is None and "aggregate_reward" in row else reward,
        checks={name: value for name, value in _named(row.get("verdict_checks")) if isinstance(value, bool)},
        metrics={name: value for name, value in metrics.items() if value is not None},
        failure=name_of(row.get("failure")) if not correct else None,
    )


def _named(cell: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    """The values in an object, a map or a list of `{"name", "passed"}`. A nested name is joined by colons."""
    given = cell if prefix else unquoted(cell)
    pairs = [*given.items()] if isinstance(given, dict) else [*map(_pair, given)] if isinstance(given, list) else []
    for name, value in pairs:
        if isinstance(value, dict) and "passed" not in value and prefix.count(":") < 4:
            yield from _named(value, f"{prefix}{name}:")
        elif name:
            yield f"{prefix}{name}", value.get("passed") if isinstance(value, dict) else value


def _pair(item: object) -> tuple[str | None, object]:
    if isinstance(item, tuple):
        return name_of(item[0]), item[-1]
    fields = fields_of(item)
    return name_of(fields.get("name")), fields.get("passed", fields.get("value"))
