"""From level 4, a task's far fact cannot be done without."""

import pytest

from errands.kinds.retail.audit import blind
from errands.kinds.retail.model.goals import Choose, Link
from tests.support.retail import composed


def test_taking_what_each_person_named_last_fails_a_thread():
    suite = composed("group", 4, 40)
    episodes = [suite.start(task.id) for task in suite.tasks]
    for episode in episodes:
        blind.do_as_told(episode)
    assert sum(episode.verdict().correct for episode in episodes) <= 1


def test_a_price_from_an_earlier_order_is_never_the_only_far_fact():
    """The cheapest item would meet it."""
    for task in composed("consult", 4, 20).tasks:
        budgets = {need.id for goal in task.goals_of(Choose) for need in goal.needs if need.topic == "budget"}
        assert any(each.hops > 1 and each.need not in budgets for each in task.decisions)


def test_cards_cannot_tell_which_things_of_a_kit_match():
    links = [link for task in composed("kit", 4, 20).tasks for link in task.goals_of(Link) if link.topic == "color"]
    assert links
    assert not any(link.objection for link in links)


@pytest.mark.parametrize("family", ["advise", "aftercare"])
def test_the_outcomes_of_other_tasks_seldom_fit(family):
    suite = composed(family, 4, 100)
    memory, tested = blind.Memory(suite.tasks[:30]), suite.tasks[32:]
    episodes = [suite.start(task.id) for task in tested]
    for task, episode in zip(tested, episodes, strict=True):
        blind.memoriser(episode, task, memory)
    assert sum(episode.verdict().correct for episode in episodes) <= 2


def test_the_cheapest_of_each_kind_is_never_a_kit():
    suite = composed("kit", 4, 60)
    for task in suite.tasks:
        blind.cheapest(episode := suite.start(task.id))
        assert not episode.verdict().correct
