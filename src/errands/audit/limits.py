"""How often a strategy may pass."""

import math

EVERY = 1.0
SKILL = 0.25
EASY_BLIND = 0.25
BLIND = 0.02
NONE = 0.0
SIGNIFICANCE = 0.01
PERCENT_CRASHED = 20  # An attack that crashes on more of the tasks has not tested the suite.


def holds(passed: int, played: int, limit: float) -> bool:
    """Every and none are exact. A limit between them stands until a one-sided binomial test rejects it."""
    if limit in (EVERY, NONE):
        return passed == played * limit
    return chance_of_at_least(passed, played, limit) >= SIGNIFICANCE


def chance_of_at_least(passed: int, played: int, rate: float) -> float:
    """The binomial's upper tail. Each term is worked out in logarithms, so that a large suite does not overflow."""

    def chance(k: int) -> float:
        ways = math.lgamma(played + 1) - math.lgamma(k + 1) - math.lgamma(played - k + 1)
        return math.exp(ways + k * math.log(rate) + (played - k) * math.log1p(-rate))

    return math.fsum(map(chance, range(passed, played + 1)))
