import random

import pytest

from errands.runs.statistics import detectable_gap, interval, pass_hat_k


def test_single_tries_get_wilsons_interval():
    found = interval([[1.0]] * 81 + [[0.0]] * 182)
    assert (found["low"], found["high"]) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_none_and_all_passed_still_have_width():
    assert interval([[0.0]] * 20) == {"mean": 0, "low": 0, "high": pytest.approx(0.1611, abs=1e-4)}
    assert interval([[1.0]] * 20) == {"mean": 1, "low": pytest.approx(0.8389, abs=1e-4), "high": 1}


def test_nothing_scored_has_no_mean():
    assert interval([]) == {"mean": None, "low": None, "high": None}


def test_repeats_that_agree_add_no_certainty():
    once = [[1.0]] * 12 + [[0.0]] * 18
    assert interval([scores * 10 for scores in once]) == pytest.approx(interval(once))


@pytest.mark.parametrize(("tasks", "repeats", "shape"), [(30, 1, (2, 3)), (90, 4, (0.5, 0.5)), (60, 8, (1, 6))])
def test_the_interval_covers_the_true_mean_about_95_times_in_100(tasks, repeats, shape):
    rng, truth, covered = random.Random(1), shape[0] / sum(shape), 0
    for _ in range(1500):
        chances = [rng.betavariate(*shape) for _ in range(tasks)]
        found = interval([[float(rng.random() < chance) for _ in range(repeats)] for chance in chances])
        covered += found["low"] <= truth <= found["high"]
    assert 0.93 <= covered / 1500 <= 0.975


def test_pass_hat_k_is_the_chance_that_k_tries_all_pass():
    assert pass_hat_k([(3, 3), (2, 3), (0, 3)]) == pytest.approx({"1": 5 / 9, "2": 4 / 9, "3": 1 / 3})


def test_ninety_tasks_detect_a_gap_of_about_fifteen_points():
    assert detectable_gap(90, 0.5) == pytest.approx(0.148, abs=0.001)
