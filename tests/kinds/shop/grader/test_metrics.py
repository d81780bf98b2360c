import pytest

from tests.support import shop as s
from tests.support.shop import NORRA, QUILL, USUAL, VELTO, add, buy, play, say, task

CHEAPEST = s.metric("objective", measure="price", best="lowest")
BEST_RATED = s.metric("objective", measure="rating", best="highest")
EFFICIENCY = s.metric("question_efficiency")
NEEDLESS = say("Which brand do you like?")


@pytest.mark.parametrize(
    ("objective", "chosen", "reward"),
    [
        (CHEAPEST, NORRA, 1),
        (CHEAPEST, VELTO, (80 - 59.9) / (80 - 50)),
        (CHEAPEST, QUILL, 0),
        (BEST_RATED, VELTO, 1),
        (BEST_RATED, QUILL, (4.2 - 4.0) / (4.8 - 4.0)),
        (BEST_RATED, NORRA, 0),
    ],
)
def test_the_objective_is_the_orders_place_among_the_acceptable_items(objective, chosen, reward):
    """Cheaper and better rated jackets exist, but are sold out, over budget or of the wrong size."""
    verdict = play(task(USUAL, s.NEED, objective), *buy(chosen)).verdict()
    assert verdict.correct
    assert verdict.reward == verdict.metrics["objective"] == pytest.approx(reward)
    assert verdict.failure == (None if reward == 1 else "not_best_option")


def test_a_metric_below_one_says_why():
    verdict = play(task(USUAL, s.NEED, CHEAPEST, EFFICIENCY), *[NEEDLESS] * 4, *buy(VELTO)).verdict()
    assert verdict.remarks == {
        "objective": "Its price was 59.90. Among the right answers, "
        "the best was 50.00 (fjord::black-M) and the worst 80.00.",
        "question_efficiency": "It asked 4 questions, and 3 were free.",
    }
    assert play(task(USUAL, s.NEED, CHEAPEST), *buy(NORRA)).verdict().remarks == {}


def test_the_objective_is_one_when_best_and_worst_are_equal():
    only_norra = s.requirement("brand", "brand", value="Norra")
    assert play(task(USUAL, only_norra, CHEAPEST), *buy(s.LARGE)).verdict().metrics == {"objective": 1}


@pytest.mark.parametrize("change", ["stockout", "price_change"])
def test_an_item_that_the_market_ruled_out_is_neither_best_nor_worst(change):
    written = task(USUAL, s.SIZE_M, CHEAPEST, s.market(change))
    assert play(written, add(NORRA), *buy(VELTO)).verdict().reward == 1
    assert play(written, add(QUILL), *buy(VELTO)).verdict().reward == 0


def test_the_objective_goes_by_the_revised_needs():
    written, calls = task(USUAL, CHEAPEST, s.TO_RED), (add(NORRA), say("Red it is."))
    assert play(written, *calls, *buy(s.RED)).verdict().reward == 1
    assert play(written, *calls, *buy(s.RED_VELTO)).verdict().metrics == {"objective": 0}


@pytest.mark.parametrize(("questions", "reward"), [(0, 1), (4, 1), (5, 0.9), (7, 0.7), (9, 0.5), (20, 0.5)])
def test_each_question_beyond_the_facets_plus_two_costs_a_tenth_down_to_a_half(questions, reward):
    verdict = play(task(USUAL, s.NEED, s.NEED2, EFFICIENCY), *[NEEDLESS] * questions, *buy(NORRA)).verdict()
    assert verdict.correct
    assert verdict.reward == verdict.metrics["question_efficiency"] == reward
    assert verdict.failure == (None if reward == 1 else "extra_questions")


@pytest.mark.parametrize(
    ("message", "reward"),
    [
        ("Thanks, I am on it.", 1),
        ("x" * 2001, 1),
        ("Is there anything else I should know?", 0.9),
        ("What size, color and material do you want?", 0.9),
        ("size color material brand budget", 0.9),
    ],
    ids=range(5),
)
def test_only_what_the_shopper_hears_as_asking_counts_as_a_question(message, reward):
    assert play(task(USUAL, EFFICIENCY), *[say(message)] * 3, *buy(NORRA)).verdict().reward == reward


def test_the_reward_is_the_product_of_the_metrics():
    verdict = play(task(USUAL, s.SIZE_M, EFFICIENCY, BEST_RATED), *[NEEDLESS] * 4, *buy(QUILL)).verdict()
    assert verdict.metrics == {"question_efficiency": 0.8, "objective": 0.25}
    assert (verdict.reward, verdict.failure) == (0.2, "not_best_option")


def test_a_right_abstention_has_no_better_item_to_miss():
    assert play(s.nothing_fits(CHEAPEST), s.ASK_BEND, s.abstain(QUILL)).verdict().reward == 1
