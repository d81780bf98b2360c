import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errands.runs.statistics import Differences

TRIALS = 1500
GAPS = st.lists(st.integers(-6, 6).map(lambda sixths: sixths / 6) | st.sampled_from([0, 0.01, 1]), min_size=1)


def passes(rng, chance):
    return float(rng.random() < chance)


def rubric(rng, chance):
    """Three criteria of unequal weight."""
    return 0.5 * (rng.random() < chance) + 0.3 * (rng.random() < chance) + 0.2 * (rng.random() < chance)


def simulate(score, tasks, repeats, skill):
    """Many comparisons, and the true difference: that over all the tasks from which each suite is drawn."""
    rng, gaps = random.Random(f"{score.__name__} {tasks} {repeats} {skill}"), []
    for _ in range(5000):
        chance = rng.betavariate(2, 1)
        a, b = (sum(score(rng, chance * each) for _ in range(repeats)) / repeats for each in (1, skill))
        gaps.append(b - a)
    if skill == 1:
        gaps += [-gap for gap in gaps]  # Equal agents could have changed places.
    return [Differences.of(rng.choices(gaps, k=tasks)) for _ in range(TRIALS)], math.fsum(gaps) / len(gaps)


def designs(test):
    test = pytest.mark.parametrize(("tasks", "repeats"), [(30, 1), (30, 3), (90, 1), (300, 1), (300, 3)])(test)
    return pytest.mark.parametrize("score", [passes, rubric])(test)


@designs
def test_equal_agents_are_called_different_about_5_times_in_100(score, tasks, repeats):
    trials, _ = simulate(score, tasks, repeats, skill=1)
    assert 0.03 <= sum(trial.p() < 0.05 for trial in trials) / TRIALS <= 0.07


@designs
def test_the_interval_covers_the_true_difference_about_95_times_in_100(score, tasks, repeats):
    trials, truth = simulate(score, tasks, repeats, skill=0.8)
    intervals = [trial.interval() for trial in trials]
    assert 0.93 <= sum(each["low"] <= truth <= each["high"] for each in intervals) / TRIALS <= 0.97


def test_the_tasks_said_to_settle_a_gap_show_it_about_four_times_in_five():
    rng, seen = random.Random(1), [1] * 8 + [-1] * 4 + [0] * 18
    needed = Differences.of(seen).tasks_to_settle()
    trials = [Differences.of(rng.choices(seen, k=needed)) for _ in range(TRIALS)]
    assert 0.76 <= sum(trial.p() < 0.05 for trial in trials) / TRIALS <= 0.85
    assert sum(trial.detectable_gap() for trial in trials) / TRIALS == pytest.approx(4 / 30, abs=0.005)


@given(GAPS)
def test_the_interval_leaves_out_zero_just_when_p_is_below_5_percent(gaps):
    summed = Differences.of(gaps)
    mean, low, high = summed.interval().values()
    assert -1 <= low <= mean <= high <= 1
    assert low < high
    assert (low > 0 or high < 0) == (summed.p() < 0.05)


@given(GAPS)
def test_order_changes_nothing_and_swapping_the_runs_only_the_sign(gaps):
    summed = Differences.of(gaps)
    swapped = Differences.of([-gap for gap in reversed(gaps)])
    assert (swapped.p(), swapped.interval()["low"]) == (summed.p(), -summed.interval()["high"])


def test_passes_and_fails_get_mcnemars_test():
    # Chi-squared is (15 - 5)^2 / (15 + 5) = 5, however many tasks tie.
    assert Differences.of([1] * 15 + [-1] * 5 + [0] * 70).p() == pytest.approx(0.025347, abs=1e-6)


def test_all_ties_leave_room_for_differences_that_were_not_seen():
    summed = Differences.of([0] * 20)
    # Wilson's limit for 0 of 20.
    assert summed.interval() == pytest.approx({"mean": 0, "low": -0.1611, "high": 0.1611}, abs=1e-4)
    assert (summed.p(), summed.tasks_to_settle()) == (1, None)


def test_the_same_gap_on_every_task_is_clear_only_with_enough_tasks():
    _, low, high = Differences.of([0.1] * 30).interval().values()
    assert 0.05 < low < 0.1 < high < 0.15
    assert Differences.of([1] * 3).p() > 0.05
