"""Choosing each task's level so that a learner passes about half of its tasks."""

import random

_TARGET = 0.5
_WINDOW = 40  # A level's pass rate follows about this many of its latest results.
_DOUBT = 3  # A level begins as if it had been failed this often, so that a lucky pass does not skip it.


class AutoLevel:
    """Mixes the easiest level that is mostly failed with the one below it. A level is given by its place, from 0.

    Each level has its own pass rate, so results may come late, and hundreds at a time.
    """

    def __init__(self, levels: int, seed: int) -> None:
        self._rates, self._results = [0.0] * levels, [_DOUBT] * levels
        self._rng = random.Random(f"levels {seed}")

    def choose(self) -> int:
        hard = next((at for at, rate in enumerate(self._rates) if rate < _TARGET), None)
        if hard is None:
            return len(self._rates) - 1
        if hard == 0:
            return 0
        above, below = self._rates[hard - 1], self._rates[hard]
        return hard if self._rng.random() < (above - _TARGET) / (above - below) else hard - 1

    def report(self, at: int, *, passed: bool) -> None:
        if at < len(self._rates):
            self._results[at] = min(self._results[at] + 1, _WINDOW)
            self._rates[at] += (passed - self._rates[at]) / self._results[at]

    def stop_below(self, at: int) -> None:
        """Never again choose this level, or a higher one."""
        del self._rates[at:], self._results[at:]
