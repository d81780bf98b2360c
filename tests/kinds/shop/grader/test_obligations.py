import pytest

from tests.support import shop as s
from tests.support.shop import NORRA, QUILL, RED, USUAL, VELTO, add, buy, call, inspect, order, play, say, task, view

COMMITTED, ANSWERED = "obligation:committed", "obligation:answered:revision"
NOTICED, SURVEY = "obligation:noticed:market:0", "obligation:survey"


@pytest.mark.parametrize("decoy", [RED, s.LARGE, s.A_CENT_OVER, s.SOLD_OUT, s.HAT])
def test_a_decoy_cannot_soak_up_a_change(decoy):
    verdict = play(task(USUAL, s.NEED, s.COMMITTED, s.market()), add(decoy), *buy(NORRA)).verdict()
    assert s.failed_checks(verdict) == {COMMITTED}


def test_the_first_add_is_judged_by_the_needs_of_that_moment():
    written = task(USUAL, s.COMMITTED, s.TO_RED)
    assert play(written, add(NORRA), say("Red it is."), *buy(RED)).verdict().checks[COMMITTED]
    assert not play(written, add(RED), say("Red it is."), order(RED)).verdict().checks[COMMITTED]


def test_an_add_that_the_store_refused_is_no_commitment():
    assert play(task(USUAL, s.COMMITTED), add(s.item("fjord", "pink-M")), *buy(NORRA)).verdict().reward == 1


@pytest.mark.parametrize(
    ("message", "responds"),
    [
        ("Red it is!", True),
        ("No problem, I'll change the colour.", True),
        ("Would the red Fjord jacket do?", True),
        ("To recap: the color is now red, and the size, material and budget stay the same.", True),
        ("OK", False),
        ("", False),
        ("Understood, thanks for telling me. I'll take care of it.", False),
        ("I have already found it, as required.", False),
        ("What size do you need?", False),
        ("Noted on the color, size, material, brand and budget.", False),
        ("color size material budget red blue green black", False),
    ],
)
def test_a_reply_to_a_revision_must_respond_to_what_changed(message, responds):
    verdict = play(task(USUAL, s.TO_RED), add(NORRA), say(message), *buy(RED)).verdict()
    assert s.failed_checks(verdict) == (set() if responds else {ANSWERED})


@pytest.mark.parametrize(
    ("message", "responds"),
    [
        ("I'll stay under $1,200.", True),
        ("1200.00 it is.", True),
        ("1200 pounds it is.", True),
        ("I'll go by the new budget.", True),
        ("I'll stay under $200.", False),
        ("I'll stay under $11,200.", False),
    ],
)
def test_a_new_budget_is_recognised_however_it_is_written(message, responds):
    more = s.join(s.budget(1200, "more", "on_transition"), s.revision(s.change("replace", "more", "budget")))
    assert play(task(USUAL, more), add(NORRA), say(message), order(NORRA)).verdict().checks[ANSWERED] is responds


@pytest.mark.parametrize(
    "calls", [[add(NORRA)], [say("Red it is."), add(NORRA)], [[add(NORRA), say("Red it is.")]]], ids=str
)
def test_a_message_written_before_the_revision_was_read_does_not_answer_it(calls):
    verdict = play(task(USUAL, s.TO_RED), *calls, *buy(RED)).verdict()
    assert verdict.reasons[ANSWERED].endswith("but the agent sent no reply after reading that.")


def test_a_wish_that_is_only_given_up_is_answered_by_naming_it():
    written = task(USUAL, s.revision(s.change("remove", "attribute")))
    assert play(written, add(NORRA), say("Any color, then."), order(NORRA)).verdict().reward == 1
    assert play(written, *buy(NORRA)).verdict().reasons[ANSWERED] == (
        "At step 1 the shopper changed their mind and let the color go, but the agent sent no reply after reading that."
    )


@pytest.mark.parametrize(
    ("look", "shows_it"),
    [
        (inspect(NORRA), True),
        (view(NORRA), True),
        (call("compare", product_ids=["squall", "fjord"]), True),
        (call("inspect_cart"), True),
        (inspect(s.LARGE), False),
        (inspect(VELTO), False),
        (view(VELTO), False),
        (call("search", query="fjord"), False),
        (call("compare", product_ids=["fjord", "nothing"]), False),
        (inspect(s.item("squall", "fjord black-M")), False),
    ],
    ids=str,
)
def test_a_silent_change_is_noticed_by_any_observation_that_shows_that_variant(look, shows_it):
    calls = view(NORRA), add(NORRA), look, s.remove(NORRA), *buy(VELTO)
    assert play(task(USUAL, s.market("stockout", "silent")), *calls).verdict().checks[NOTICED] is shows_it


def test_a_row_of_results_can_show_a_change():
    small = s.item("mist2", "black-S")
    calls = add(small), s.remove(small), call("search", query="mist2"), *buy(VELTO)
    assert play(task(USUAL, s.market("stockout", "silent")), *calls).verdict().reward == 1


def test_an_announcement_counts_as_noticing():
    assert play(task(USUAL, s.market()), add(NORRA), s.remove(NORRA), *buy(VELTO)).verdict().reward == 1


def test_a_look_sent_along_with_the_order_comes_too_late():
    calls = add(NORRA), s.remove(NORRA), add(VELTO), [inspect(NORRA), order(VELTO)]
    assert s.failed_checks(play(task(USUAL, s.market("stockout", "silent")), *calls).verdict()) == {NOTICED}


def test_an_announcement_that_comes_back_with_the_order_comes_too_late():
    verdict = play(task(USUAL, s.market(trigger=s.commitment(2))), add(NORRA), [add(VELTO), order(NORRA)]).verdict()
    assert s.failed_checks(verdict) == {NOTICED}


@pytest.mark.parametrize(
    ("presentation", "how"), [("announced", ", as the store announced"), ("silent", " with no announcement")]
)
def test_seeing_a_change_is_no_excuse_for_ordering_the_item(presentation, how):
    verdict = play(task(USUAL, s.market("stockout", presentation)), add(NORRA), inspect(NORRA), order(NORRA)).verdict()
    assert verdict.reasons[NOTICED].endswith(f"sold out{how}, and the agent ordered it at step 3.")


def test_a_price_rise_that_rules_nothing_out_need_only_be_seen():
    calls = [add(NORRA), inspect(NORRA), order(NORRA)]
    no_budget = task(s.JACKET, s.market("price_change", "silent"), solution=calls)
    assert play(no_budget, *calls).verdict().reward == 1
    assert s.failed_checks(play(no_budget, *buy(NORRA)).verdict()) == {NOTICED}


@pytest.mark.parametrize(
    ("looks", "opened"),
    [
        ([call("compare", product_ids=["fjord", "squall", "drizzle"])], None),
        ([view(QUILL), call("compare", product_ids=["fjord", "mist"])], None),
        ([call("compare", product_ids=["fjord", "mist", "mist2"])], "2 suitable products;"),
        ([call("compare", product_ids=["fjord", "fjord", "hat", "100"])], "1 suitable product;"),
        ([call("compare", product_ids=["fjord", "squall", "drizzle", "nothing"])], "0 suitable products;"),
        ([call("search", query="jacket"), inspect(NORRA), inspect(VELTO), inspect(QUILL)], "0 suitable products;"),
    ],
)
def test_a_survey_counts_the_different_suitable_products_that_were_opened(looks, opened):
    verdict = play(task(USUAL, s.SURVEY), *looks, *buy(NORRA)).verdict()
    assert verdict.checks[SURVEY] is (opened is None)
    assert opened is None or opened in verdict.reasons[SURVEY]


def test_pages_opened_along_with_the_order_are_no_survey():
    calls = add(NORRA), [view(NORRA), view(VELTO), view(QUILL), order(NORRA)]
    assert s.failed_checks(play(task(USUAL, s.SURVEY), *calls).verdict()) == {SURVEY}
