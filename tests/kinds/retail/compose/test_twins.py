"""Twins differ in one fact, so that no fixed policy wins both."""

import pytest

from errands.kinds.retail.model.goals import Action, Answer
from tests.support.retail import composed, play_plan


def twins(family, level):
    """Neighbours that one draw made: the same customer on the same day."""
    suite = composed(family, level, 60)
    pairs = [
        (one, other)
        for one, other in zip(suite.tasks, suite.tasks[1:], strict=False)
        if (one.layer.account.name, one.layer.today) == (other.layer.account.name, other.layer.today)
    ]
    assert pairs
    return suite, pairs


def test_one_aftercare_twin_is_allowed_and_the_other_declined():
    _, pairs = twins("aftercare", 1)
    for pair in pairs:
        assert {task.goals_of(Action)[0].act is None for task in pair} == {True, False}


def test_the_answer_to_one_advice_twin_fails_the_other():
    suite, pairs = twins("advise", 1)
    for one, other in pairs:
        assert one.goals[0].question == other.goals[0].question
        assert "not_stated" in {task.goals_of(Answer)[0].right for task in (one, other)}
        assert play_plan(suite, one, other.plan).verdict().reward == 0


@pytest.mark.parametrize("family", ["consult", "reorder"])
def test_a_fact_is_on_the_account_for_one_twin_and_must_be_asked_of_the_other(family):
    _, pairs = twins(family, 2)
    asked = [[sum(each.sources[0].startswith("said:") for each in task.decisions) for task in pair] for pair in pairs]
    assert any(one != other for one, other in asked)
