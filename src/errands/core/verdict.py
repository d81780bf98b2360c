"""The verdict: how an episode went, and why."""

from typing import Literal, TypeAlias

import msgspec

from errands.core.codec import JsonObject, plain

Outcome: TypeAlias = Literal["completed", "agent_error", "environment_error"]


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """A pure function of a task and a ledger. `correct` and `reward` are None when the episode is unscored."""

    outcome: Outcome = "completed"
    correct: bool | None
    reward: float | None
    checks: dict[str, bool] = {}
    metrics: dict[str, float] = {}
    failure: str | None = None
    reasons: dict[str, str] = {}  # A sentence for each failed check.
    remarks: dict[str, str] = {}  # A sentence for each metric that is below 1.
    steps: dict[str, int] = {}  # The step at which each failed check went wrong.
    untriggered: tuple[str, ...] = ()  # Checks that passed because their event never happened.
    advisory: tuple[str, ...] = ()  # Checks that are recorded, but are not part of the gate.

    @classmethod
    def of_error(cls, outcome: Outcome) -> "Verdict":
        """An agent's crash scores 0. A fault of ours or a provider's is not scored at all."""
        if outcome == "agent_error":
            return cls(outcome=outcome, correct=False, reward=0.0, failure="did_not_finish")
        return cls(outcome=outcome, correct=None, reward=None, failure="infrastructure")

    def to_dict(self) -> JsonObject:
        """The verdict in JSON's own types."""
        fields: JsonObject = plain(self)
        return fields
