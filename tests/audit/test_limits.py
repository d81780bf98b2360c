from fractions import Fraction
from math import comb

import pytest

from errands.audit.attack import chance_of_at_least, holds


@pytest.mark.parametrize(("passed", "played", "rate"), [(0, 0, 0.02), (0, 9, 0.25), (6, 90, 0.02), (40, 120, 0.25)])
def test_the_tail_is_the_exact_binomial(passed, played, rate):
    p = Fraction(str(rate))
    exact = sum(comb(played, k) * p**k * (1 - p) ** (played - k) for k in range(passed, played + 1))
    assert chance_of_at_least(passed, played, rate) == pytest.approx(float(exact))


@pytest.mark.parametrize(("most", "played", "limit"), [(5, 90, 0.02), (31, 1000, 0.02), (35, 100, 0.25), (0, 10**5, 0)])
def test_a_limit_breaks_at_one_pass_more_than_chance_explains(most, played, limit):
    assert holds(most, played, limit)
    assert not holds(most + 1, played, limit)


def test_the_oracle_may_miss_nothing():
    assert holds(1000, 1000, 1)
    assert not holds(999, 1000, 1)


def test_a_strategy_that_no_task_tests_breaks_nothing():
    assert all(holds(0, 0, limit) for limit in (0, 0.02, 0.25))
