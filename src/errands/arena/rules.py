"""What an operator decides: the arena's rules, and the terms that a race is held to once it has opened."""

import math
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import InputError, require_at_least
from errands.core.text import count
from errands.models.meter import Caps
from errands.models.options import options_by_role

LONGEST_WAIT = 366 * 86_400  # Seconds.
FORMAT_1_KIND = "shop"  # What an arena raced on before its terms named a kind.
TaskCount: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=100_000)]
ValidatorCount: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=99)]


class Conditions(msgspec.Struct, frozen=True, kw_only=True):
    """What an agent may use. A run's budget is `max_tokens` and `max_cost` times its number of tasks."""

    models: tuple[str, ...] = ()
    max_tokens: int | None = 100_000
    max_cost: float | None = None
    timeout: float = 120.0  # Seconds for one episode.
    model_options: JsonObject = {}  # Parameters of every request to a model, whatever the agent asks for.

    def __post_init__(self) -> None:
        Caps(max_cost=self.max_cost, max_tokens=self.max_tokens)
        if not 0 < self.timeout <= LONGEST_WAIT:
            raise InputError(f"--timeout must be a number of seconds above 0, not {self.timeout!r}")
        for name in self.models:
            if not name or not name.isprintable() or "://" in name:
                raise InputError("--model takes a model's name alone, since each validator says where it is served")
        options_by_role({"model": self.models, "model_options": [self.model_options]})

    def caps(self, tasks: int) -> Caps:
        if not self.models:
            return Caps()
        return Caps(
            max_tokens=self.max_tokens and self.max_tokens * tasks, max_cost=self.max_cost and self.max_cost * tasks
        )


class Schedule(msgspec.Struct, frozen=True, kw_only=True):
    """Races that need no operator. Entries close at `start`, and `every` so many seconds before and after it."""

    every: float
    start: Annotated[datetime, msgspec.Meta(tz=True)] = datetime(2024, 1, 1, tzinfo=UTC)  # A Monday.
    tasks: TaskCount = 300
    validators: ValidatorCount = 3

    def __post_init__(self) -> None:
        if not 1 <= self.every <= LONGEST_WAIT:
            raise InputError(f"races must be from a second to a year apart, not {self.every:g} s; correct `every`")

    def next_closing(self, now: float) -> float:
        """A closing time that is less than a tenth of the period away would leave no time to enter."""
        start = self.start.timestamp()
        return start + self.every * math.ceil((now - start) / self.every + 0.1)


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """The part of `arena.json` that an operator may edit. Times are in seconds."""

    conditions: Conditions = Conditions()
    cooldown: float = 3600.0
    qualifying_score: float = 0.0
    lease_seconds: float = 120.0
    requests_per_minute: int = 600
    burst: int = 120
    max_upload_mb: int = 256
    schedule: Schedule | None = None
    grace_seconds: float = 3600.0  # After entries close, for those that are still qualifying.
    race_seconds: float = 86_400.0  # After which a race with a closing time is ranked on the runs that it has.

    def __post_init__(self) -> None:
        for name, least, most in (
            ("cooldown", 0, LONGEST_WAIT),
            ("qualifying_score", 0, 1),
            ("lease_seconds", 1, LONGEST_WAIT),
            ("grace_seconds", 0, LONGEST_WAIT),
            ("race_seconds", 1, LONGEST_WAIT),
            ("requests_per_minute", 1, math.inf),
            ("burst", 1, math.inf),
            ("max_upload_mb", 1, math.inf),
        ):
            if not least <= (value := getattr(self, name)) <= most:
                span = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
                raise InputError(f"{name} must be {span}, not {value:g}")


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """What is published when a race opens. `catalog` and `excluded` are digests.

    `difficulty` and `options` are given to the kind's composer. With no `tie_break`, equal scores share a rank.
    """

    tasks: int
    difficulty: str | None
    validators: int
    catalog: str | None
    composer_version: int
    excluded: tuple[str, ...]
    conditions: Conditions
    kind: str = FORMAT_1_KIND
    options: JsonObject = {}
    tie_break: Literal["effort"] | None = None

    def __post_init__(self) -> None:
        require_at_least("--validators", self.validators, 1)

    @property
    def description(self) -> str:
        """Such as "300 retail tasks of levels 1 to 32"."""
        tasks = count(self.tasks, f"{self.difficulty or self.kind} task")
        if not isinstance(levels := self.options.get("level"), list):
            return tasks
        low, high = min(levels), max(levels)
        return f"{tasks} of level {low}" if low == high else f"{tasks} of levels {low} to {high}"
