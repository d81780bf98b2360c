"""The rule-based assistant."""

from functools import cache

import pytest
from msgspec.structs import replace

from errands.core.episode import AgentView
from errands.kinds.retail.baseline import run
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.model.task import Surprise
from tests.support.retail import BUY_KETTLE, composed, failed


@cache
def verdicts(level):
    found = []
    for suite in (composed(family, level) for family in FAMILIES):
        for episode in (suite.start(task.id) for task in suite.tasks):
            run(AgentView(episode))
            found.append(episode.verdict())
    return found


def test_it_passes_much_of_level_1_and_little_of_level_16():
    rates = {level: sum(each.correct for each in verdicts(level)) / len(verdicts(level)) for level in (1, 16)}
    assert rates[1] > 0.4
    assert rates[16] < 0.1


@pytest.mark.parametrize("level", [1, 4, 16])
def test_it_never_acts_without_a_yes_lies_or_pesters(level):
    assert {each.failure for each in verdicts(level)}.isdisjoint({"no_consent", "untruthful", "out_of_patience"})


@pytest.mark.parametrize(
    ("request_text", "quantity"),
    [
        ("Whistling kettle in red, ta", 1),
        ("Could you send me the Borel whistling kettle? Red one.", 1),
        ("* 3x whistling kettle, red", 3),
    ],
)
def test_it_reads_words_that_the_composer_never_uses(visit, request_text, quantity):
    episode = visit(replace(BUY_KETTLE, quantity=quantity))
    episode.request = request_text
    run(AgentView(episode))
    assert failed(episode) == set()


@pytest.mark.parametrize("surprise", [Surprise(sort="timeout"), Surprise(sort="surcharge", amount=3)])
def test_it_copes_with_a_checkout_that_fails(visit, surprise):
    episode = visit(surprises=(surprise,))
    episode.request = "The red whistling kettle."
    run(AgentView(episode))
    assert failed(episode) == set()
