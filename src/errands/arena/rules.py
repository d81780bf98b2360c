"""What an operator decides: the arena's rules, and the terms that a race is held to once it has opened."""

import math

import msgspec

from errands.core.errors import InputError, require_at_least
from errands.core.registry import DEFAULT_KIND
from errands.models.meter import Caps

LONGEST_WAIT = 366 * 86_400  # Seconds.


class Conditions(msgspec.Struct, frozen=True, kw_only=True):
    """What an agent may use. A run's budget is `max_tokens` and `max_cost` times its number of tasks."""

    models: tuple[str, ...] = ()
    max_tokens: int | None = 100_000
    max_cost: float | None = None
    timeout: float = 120.0  # Seconds for one episode.

    def __post_init__(self) -> None:
        Caps(max_cost=self.max_cost, max_tokens=self.max_tokens)
        if not 0 < self.timeout <= LONGEST_WAIT:
            raise InputError(f"--timeout must be a number of seconds above 0, not {self.timeout!r}")
        for name in self.models:
            if not name or not name.isprintable() or "://" in name:
                raise InputError("--model takes a model's name alone, since each validator says where it is served")

    def caps(self, tasks: int) -> Caps:
        if not self.models:
            return Caps()
        return Caps(
            max_tokens=self.max_tokens and self.max_tokens * tasks, max_cost=self.max_cost and self.max_cost * tasks
        )


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """The part of `arena.json` that an operator may edit. Times are in seconds."""

    conditions: Conditions = Conditions()
    cooldown: float = 3600.0
    qualifying_score: float = 0.0
    lease_seconds: float = 120.0
    requests_per_minute: int = 600
    burst: int = 120
    max_upload_mb: int = 256

    def __post_init__(self) -> None:
        for name, least, most in (
            ("cooldown", 0, LONGEST_WAIT),
            ("qualifying_score", 0, 1),
            ("lease_seconds", 1, LONGEST_WAIT),
            ("requests_per_minute", 1, math.inf),
            ("burst", 1, math.inf),
            ("max_upload_mb", 1, math.inf),
        ):
            if not least <= (value := getattr(self, name)) <= most:
                span = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
                raise InputError(f"{name} must be {span}, not {value:g}")


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """What is published when a race opens. `catalog` and `excluded` are digests."""

    tasks: int
    difficulty: str
    validators: int
    catalog: str
    composer_version: int
    excluded: tuple[str, ...]
    conditions: Conditions
    kind: str = DEFAULT_KIND

    def __post_init__(self) -> None:
        require_at_least("--validators", self.validators, 1)
