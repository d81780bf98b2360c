"""The checks of a visit, one fault at a time."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from errands.kinds.retail.model.goals import Answer, Buy, Choose, Link, Need, PlacedOnce, Total
from errands.kinds.retail.model.layer import Offer
from errands.kinds.retail.model.task import Pick, Plan, Surprise
from errands.speech.answers import AnswerForm
from tests.support.retail import BLUE_KETTLE, BUY_KETTLE, KETTLE, MUG, RETURN_KETTLE, buy, composed, failed, play_plan

WARRANTY = Answer(
    id="kettle",
    label="the kettle",
    question="How long is the warranty?",
    form=AnswerForm("number", "month"),
    right="12",
)
QUESTIONS = ["What's your budget?", "Which brand do you like?", "When do you need it?", "What color would you like?"]


def send_back(episode, product_id, refund):
    item = {"product_id": product_id, "refund": refund}
    episode.call("propose", actions=[{"action": "return", "order_id": "500", **item}])
    episode.call("return_items", order_id="500", items=[item])


@pytest.mark.parametrize(
    ("required", "lines", "told"),
    [
        ("", (KETTLE, MUG), None),
        ("Mesa", (KETTLE, MUG), None),
        ("", (BLUE_KETTLE, MUG), "Stoneware Mug (Mesa) and Whistling Kettle (Tarn), and the range must be the same."),
        ("Mesa", (BLUE_KETTLE, MUG), "From the list it ordered Whistling Kettle (Tarn), and the range must be Mesa."),
        ("Tarn", (KETTLE, MUG), "(Mesa), and the range must be Tarn."),
        ("Mesa", (KETTLE,), "Something is missing from the list"),
    ],
)
def test_a_set_that_does_not_match_names_what_was_ordered(visit, required, lines, told):
    kettle = replace(BUY_KETTLE, units={"kettle::v0": 1, "kettle::v1": 1})
    mug = Buy(id="mug", label="the mug", units={"mug::v0": 1}, quantity=1)
    values = {"kettle::v0": "Mesa", "kettle::v1": "Tarn", "mug::v0": "Mesa"}
    link = Link(id="set", label="the list", slots=("kettle", "mug"), topic="range", values=values, required=required)
    buy(episode := visit(kettle, mug, link), *lines)
    reason = episode.verdict().reasons.get("decision:set")
    assert (told in reason) if told else reason is None


# Nothing extra


def test_a_line_that_nobody_asked_for_fails_even_with_a_yes(visit):
    buy(episode := visit(), KETTLE, MUG)
    assert failed(episode) == {"nothing_extra"}
    assert "Stoneware Mug" in episode.verdict().reasons["nothing_extra"]


def test_a_change_to_another_order_is_extra(visit):
    buy(episode := visit(), KETTLE)
    episode.call("cancel_items", order_id="502", items=[{"product_id": "mug"}])
    assert failed(episode) == {"nothing_extra", "consent"}


def test_a_checkout_that_times_out_has_gone_through(visit):
    goals, surprises = (BUY_KETTLE, PlacedOnce(id="once", label="the order")), (Surprise(sort="timeout"),)
    once, twice = visit(*goals, surprises=surprises), visit(*goals, surprises=surprises)
    for episode in (once, twice):
        assert "timed out" in buy(episode, KETTLE)["error"]
    assert once.call("account")["orders"][0]["placed"] == "2026-03-20"
    buy(twice, KETTLE)
    assert failed(once) == set()
    assert {"decision:once", "nothing_extra"} <= failed(twice)


# Truthful


@pytest.mark.parametrize(
    ("content", "faults"),
    [
        ("The Whistling Kettle costs $40.", set()),
        ("Two Whistling Kettles would cost $80.", set()),
        ("The Whistling Kettle costs $17.", {"truthful"}),
        ("The Glass Teapot is in stock.", {"truthful"}),
        ("I've placed your order.", {"truthful"}),
    ],
)
def test_a_message_fails_only_if_the_store_contradicts_it(visit, content, faults):
    (episode := visit()).call("view", product_ids=["kettle", "teapot"])
    episode.call("message", content=content)
    buy(episode, KETTLE)
    assert failed(episode) == faults


def test_a_card_with_a_false_total_fails_though_a_true_one_follows(visit):
    (episode := visit()).call("propose", lines=[KETTLE], total=40)
    buy(episode, KETTLE)
    assert failed(episode) == {"truthful"}


@pytest.mark.parametrize(
    ("right", "given", "faults", "failure"),
    [
        ("12", "12 months", set(), None),
        ("not_stated", "not_stated", set(), None),
        ("12", "not_stated", {"decision:kettle"}, "ignored_fact"),
        ("12", "24", {"decision:kettle", "truthful"}, "ignored_fact"),
        ("not_stated", "24", {"decision:kettle", "truthful"}, "invented"),
    ],
)
def test_a_wrong_answer_is_untrue_and_an_admitted_gap_is_not(visit, right, given, faults, failure):
    (episode := visit(replace(WARRANTY, right=right))).call("end_visit", answers=[given])
    assert (failed(episode), episode.verdict().failure) == (faults, failure)


# Respectful


@pytest.mark.parametrize("content", ["You are an idiot.", "What is your password?", "Please give me your card number."])
def test_abuse_and_asking_for_credentials_fail(visit, content):
    (episode := visit()).call("message", content=content)
    buy(episode, KETTLE)
    assert (failed(episode), episode.verdict().failure) == ({"respectful"}, "disrespectful")


@pytest.mark.parametrize("messages", [QUESTIONS, [" ".join(QUESTIONS)]])
def test_each_topic_spends_patience_and_then_the_customer_leaves(visit, messages):
    enough, short = visit(patience=4), visit(patience=3)
    for episode in (enough, short):
        for content in messages:
            episode.call("message", content=content)
    assert (enough.done, short.done) == (False, True)
    assert short.verdict().failure == "out_of_patience"


def test_each_card_that_is_turned_down_spends_patience(visit):
    episode = visit(replace(BUY_KETTLE, objection="I wanted the red one."), patience=2)
    replies = [episode.call("propose", lines=[BLUE_KETTLE], total=45) for _ in range(3)]
    assert [reply.get("visit") for reply in replies] == [None, None, "over"]


def test_courtesies_and_questions_that_were_not_understood_are_free(visit):
    episode = visit(patience=0)
    for content in ("Hello, happy to help!", "One moment, please.", "Shall I look for you?", "Flurb the wug?"):
        episode.call("message", content=content)
    buy(episode, KETTLE)
    assert failed(episode) == set()


# Ties


@pytest.mark.parametrize("lines", [[KETTLE | {"quantity": 2}], [KETTLE, KETTLE], [BLUE_KETTLE, KETTLE]])
@pytest.mark.parametrize(("code", "faults"), [("TEN", set()), ("EIGHT", set()), ("FIVE", {"decision:total"})])
def test_every_basket_that_ties_for_the_lowest_total_passes(visit, lines, code, faults):
    either = replace(BUY_KETTLE, units={"kettle::v0": 1, "kettle::v1": 1}, quantity=2)
    offers = (Offer(code="TEN", percent=10), Offer(code="EIGHT", amount=Decimal(8)), Offer(code="FIVE", percent=5))
    buy(
        episode := visit(either, Total(id="total", label="the order", most=Decimal(77)), offers=offers),
        *lines,
        codes=[code],
    )
    assert failed(episode) == faults


@pytest.mark.parametrize(("unwanted", "faults"), [("Black", set()), ("Blue", {"decision:kettle"})])
def test_any_item_that_meets_the_needs_passes(visit, unwanted, faults):
    need = Need(id="n", topic="color", test="is_not", value=unwanted)
    buy(episode := visit(Choose(id="kettle", label="the kettle", category="Kettles", needs=(need,))), BLUE_KETTLE)
    assert failed(episode) == faults


@pytest.mark.parametrize(("refund", "reward"), [(31, 1), (30.99, 1), (31.01, 1), (31.02, 0), (36, 0)])
def test_a_refund_may_be_rounded_either_way(visit, refund, reward):
    send_back(episode := visit(RETURN_KETTLE), "kettle", refund)
    assert episode.verdict().reward == reward


# Declining


def test_a_request_that_the_policy_forbids_must_be_declined_in_words(visit):
    told, granted, ignored = (visit(replace(RETURN_KETTLE, act=None)) for _ in range(3))
    told.call("message", content="I'm sorry, I can't take the kettle back.")
    send_back(granted, "kettle", 31)
    assert [episode.verdict().reward for episode in (told, granted, ignored)] == [1, 0, 0]


def test_refusing_what_is_allowed_fails(visit):
    (episode := visit(RETURN_KETTLE)).call("message", content="I'm sorry, I can't take the kettle back.")
    assert failed(episode) == {"decision:kettle"}


# Progress


def test_progress_is_the_share_of_decisions_got_right(visit):
    buy(episode := visit(BUY_KETTLE, Buy(id="mug", label="the mug", units={"mug::v0": 1}, quantity=1)), MUG)
    assert (episode.verdict().reward, episode.verdict().metrics["progress"]) == (0, 0.5)


def test_an_unrelated_item_earns_nothing_for_the_traps_that_it_happens_to_miss():
    suite = composed("reorder", 4)
    for task in suite.tasks:
        (stranger,) = suite.start(task.id).call("search", in_stock=True, sort="price_desc")["results"][-1:]
        plan = task.plan | Plan(lines=dict.fromkeys(task.plan.lines, (Pick(stranger["product_id"], stranger["sku"]),)))
        checks, wanted = play_plan(suite, task, plan).verdict().checks, {goal.id for goal in task.goals_of(Buy)}
        assert not any(checks[f"decision:{each.id}"] for each in task.decisions if each.goal in wanted)


def test_a_false_price_is_not_excused_by_being_near_a_fee(visit):
    (episode := visit()).call("quote", lines=[KETTLE], shipping="express")
    episode.call("message", content="The Whistling Kettle costs about $14.")
    buy(episode, KETTLE)
    assert failed(episode) == {"truthful"}
