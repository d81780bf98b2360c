"""The caps on a whole run: money, tokens and requests a minute."""

import math
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import msgspec

from errands.core.errors import FatalError, InputError, require_at_least
from errands.core.options import Option
from errands.models.endpoints import Endpoint
from errands.models.usage import Usage, has_price

_TOKENS, _COST, _UNPRICED, _NEXT_SLOT = range(4)
_LOCK_PATIENCE = 3.0


class Caps(msgspec.Struct, frozen=True, kw_only=True):
    """None means no cap."""

    max_cost: Annotated[float | None, Option("Stop once the models have cost this much.", "USD", on_resume=True)] = None
    max_tokens: Annotated[
        int | None, Option("Stop once the models have used this many tokens.", "N", on_resume=True)
    ] = None
    rpm: Annotated[float | None, Option("Model requests a minute, at most.", "N", on_resume=True)] = None

    def __post_init__(self) -> None:
        if self.max_tokens is not None:
            require_at_least("--max-tokens", self.max_tokens, 1)
        for flag, value in (("--max-cost", self.max_cost), ("--rpm", self.rpm)):
            if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
                raise InputError(f"{flag} must be a number above 0, not {value!r}")


class Meter:
    """Holds a run to its caps. Threads share it, and so do processes that are given it when they start."""

    def __init__(self, caps: Caps | None = None, spent: Usage | None = None) -> None:
        self.caps = caps or Caps()
        self._capped = self.caps != Caps()
        if self._capped:  # Otherwise there is nothing to share, and no need for multiprocessing's helper process.
            context = multiprocessing.get_context("spawn")  # What it makes also survives a fork; not the reverse.
            self._totals = context.RawArray("d", 4)
            self._lock = context.Lock()
        self.add(spent or Usage())

    def require_price(self, endpoint: Endpoint) -> None:
        """Refuse a model on which the cap on cost could not be kept."""
        if self.caps.max_cost is not None and not has_price(endpoint):
            raise InputError(
                f"--max-cost cannot be kept, as model {endpoint.model} has no known price; use --max-tokens"
            )

    def add(self, usage: Usage) -> None:
        if self._capped:
            with self._locked():
                self._totals[_TOKENS] += usage.tokens
                self._totals[_COST] += usage.cost or 0
                self._totals[_UNPRICED] += usage.unpriced_calls

    def check(self) -> None:
        """Raise FatalError if a cap is spent."""
        if not self._capped:
            return
        caps, (tokens, cost, unpriced, _) = self.caps, self._totals[:]
        if caps.max_tokens is not None and tokens >= caps.max_tokens:
            raise FatalError(
                f"{tokens:,.0f} tokens are spent, and --max-tokens is {caps.max_tokens:,}; raise it to go on"
            )
        if caps.max_cost is not None and round(cost, 12) >= caps.max_cost:
            raise FatalError(f"${cost:g} is spent, and --max-cost is ${caps.max_cost:g}; raise it to go on")
        if caps.max_cost is not None and unpriced:
            raise FatalError("--max-cost cannot be kept, as a call had no known price; use --max-tokens")

    def take_turn(self) -> float:
        """Reserve a time for the next request under `--rpm`, and return the seconds until then."""
        if self.caps.rpm is None:
            return 0.0
        with self._locked():
            now = time.monotonic()
            slot: float = max(now, self._totals[_NEXT_SLOT])
            self._totals[_NEXT_SLOT] = slot + 60 / self.caps.rpm
        return slot - now

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A worker can be killed while it holds the lock. Whoever then waits in vain goes on, and frees it."""
        self._lock.acquire(timeout=_LOCK_PATIENCE)
        try:
            yield
        finally:
            with suppress(ValueError):
                self._lock.release()
