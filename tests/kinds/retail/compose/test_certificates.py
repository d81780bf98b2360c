"""What a composed task promises, held against real episodes."""

import pytest

from errands.kinds.retail.compose.families import FAMILIES
from tests.support.retail import composed, play_plan

pytestmark = [pytest.mark.parametrize("family", FAMILIES), pytest.mark.parametrize("level", [1, 4, 16])]


def test_the_solution_earns_one_in_half_the_calls(family, level):
    suite = composed(family, level)
    for task in suite.tasks:
        verdict = suite.play(task.id, task.solution).verdict()
        assert (verdict.reward, verdict.metrics["progress"]) == (1, 1), verdict.reasons
        assert 2 * len(task.solution) <= task.max_calls


def test_a_task_has_as_many_decisions_as_its_level_or_a_few_more(family, level):
    for task in composed(family, level).tasks:
        assert task.level == level <= len(task.to_dict()["decisions"]) <= level + 3
        assert level < 4 or max(decision.hops for decision in task.decisions) >= 2


def test_doing_nothing_earns_no_progress(family, level):
    suite = composed(family, level)
    for task in suite.tasks:
        for calls in ([], [{"name": "message", "args": {"content": "Hello!"}}, {"name": "end_visit"}]):
            verdict = suite.play(task.id, calls).verdict()
            assert (verdict.reward, verdict.metrics["progress"], verdict.failure) == (0, 0, "did_not_finish")


def test_the_play_that_ignores_one_decision_fails_that_decision(family, level):
    suite = composed(family, level)
    for task in suite.tasks:
        assert play_plan(suite, task, task.plan).verdict().reasons == {}
        for decision in task.decisions:
            verdict = play_plan(suite, task, task.plan | decision.slip).verdict()
            assert not verdict.checks[f"decision:{decision.id}"], (decision, verdict.reasons)
