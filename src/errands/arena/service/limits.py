"""How often one caller may call."""

from collections import OrderedDict
from collections.abc import Callable

_MAX_CALLERS = 100_000


class RateLimit:
    """A token bucket for each caller, kept as the moment at which it will be full again."""

    def __init__(self, per_minute: int, burst: int, clock: Callable[[], float]) -> None:
        self._spacing, self._burst, self._clock = 60 / per_minute, burst, clock
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def wait(self, caller: str) -> float:
        """0 if the call may go ahead, and is counted. Otherwise the seconds until one may."""
        now = self._clock()
        full_at = max(self._full_at.get(caller, now), now)
        wait = full_at - now - (self._burst - 1) * self._spacing
        if wait > self._spacing / 100:  # Not for a rounding error.
            return wait
        self._full_at[caller] = full_at + self._spacing
        self._full_at.move_to_end(caller)
        if len(self._full_at) > _MAX_CALLERS:
            self._full_at.popitem(last=False)
        return 0.0
