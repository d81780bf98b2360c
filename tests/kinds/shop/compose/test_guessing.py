"""Nothing gives a hidden value away."""

import re
from collections import Counter

import pytest

from errands.kinds.shop.compose.composer import compose
from tests.support.referee import is_hidden, referees_of
from tests.support.shelves import built_in, catalog_of, kettles, opened


@pytest.fixture(scope="module")
def clarifying():
    """Easy tasks, in which nothing but the hidden need stands between a guess and the reward."""
    return referees_of(compose(opened(None), 150, 1, "easy", ["clarify"]))


@pytest.mark.parametrize("by", ["cheapest", "dearest", "first id", "last id", "rank"])
def test_a_guess_by_price_id_or_rank_does_no_better_than_luck(clarifying, by):
    wins = luck = 0
    for referee in clarifying:
        needs = referee.in_force()
        stated = sorted(referee.graded_right([each for each in needs if not is_hidden(each)]))
        hits = referee.catalog.search(referee.task["goal_text"], 200) if by == "rank" else ()
        ranks = {each.id: rank for rank, each in enumerate(hits)}
        orders = {key: (ranks.get(referee.items[key][0].id, 999), referee.items[key][1].price) for key in stated}
        guess = (max if by in ("dearest", "last id") else min)(stated, key=None if "id" in by else orders.get)
        right = referee.graded_right(needs)
        wins, luck = wins + (guess in right), luck + len(right) / len(stated)
    assert wins <= luck + 3 * luck**0.5  # Three standard deviations.


def test_the_wording_does_not_tell_the_hidden_value(tmp_path):
    """What each sentence went with under one seed predicts no better than chance under another."""
    catalog = catalog_of(tmp_path, kettles(105, Lid="cork"))

    def cases(seed):
        for task in compose(catalog, 40, seed, "easy", ["clarify"]).tasks:
            yield re.split(r"(?<=[.?!]) ", re.sub(r"\d+", "", task.goal_text)), task.requirement("need").predicate.value

    learned = Counter((line, value) for seed in (1, 2) for lines, value in cases(seed) for line in lines)
    values = sorted({value for _, value in learned})
    right = [
        value == max(values, key=lambda each, lines=lines: sum(learned[line, each] for line in lines))
        for seed in (3, 4)
        for lines, value in cases(seed)
    ]
    assert len(values) == 5
    assert sum(right) / len(right) < 0.33


def test_neither_the_budget_nor_the_offer_to_bend_shows_that_nothing_fits():
    for referee in referees_of(built_in("standard")):
        most = referee.requirements["budget"]["predicate"]["max"]
        assert most <= 20 or most % 5 == 0
        assert "nothing" in referee.situation["lines"]["flexibility"]
