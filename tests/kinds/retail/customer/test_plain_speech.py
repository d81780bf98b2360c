"""Ordinary sentences of an assistant, which the customer and the checks must take as a person would."""

import pytest
from msgspec.structs import replace

from errands.kinds.retail.model.goals import Answer
from errands.speech.answers import AnswerForm
from tests.support.retail import KETTLE, RETURN_KETTLE, buy, failed

SHIPPING = Answer(
    id="shipping",
    label="shipping",
    question="What does shipping cost on an order of $90?",
    form=AnswerForm("money"),
    right="14.9",
    words=("cost",),
)
ARRIVAL = Answer(
    id="mug",
    label="the mug",
    question="When is the mug due?",
    form=AnswerForm("date"),
    right="2026-03-25",
    words=("due",),
)
RETURN_MUG = replace(RETURN_KETTLE, id="mug", label="the mug", product_id="mug", question="can I return the mug?")


def said(episode, content):
    return episode.call("message", content=content)["shopper"]


@pytest.mark.parametrize("opening", ["No problem,", "No worries at all:", "Of course,"])
def test_a_courtesy_that_begins_with_no_is_no_refusal(visit, opening):
    episode = visit(RETURN_KETTLE)
    assert said(episode, f"{opening} you'd get $31 back for the kettle. Shall I go ahead?") == "Yes, go ahead."
    episode.call("return_items", order_id="500", items=[{"product_id": "kettle", "refund": 31}])
    assert failed(episode) == set()


def test_a_plain_no_is_a_refusal_and_can_be_taken_back(visit):
    episode = visit(RETURN_KETTLE)
    assert "let's leave the kettle" in said(episode, "No, sorry.")
    said(episode, "My mistake: you can return the kettle.")
    assert not episode.done


@pytest.mark.parametrize(
    ("then", "faults"),
    [("Sorry, the kettle is sold out.", set()), ("Sorry, the mug is sold out.", {"decision:mug", "truthful"})],
)
def test_an_apology_corrects_only_the_answer_that_it_is_about(visit, then, faults):
    def in_stock(name, right):
        form, question = AnswerForm("yes_no"), f"Is the {name} in stock?"
        return Answer(id=name, label=f"the {name}", question=question, form=form, right=right, words=("stock",))

    said(episode := visit(in_stock("mug", "yes"), in_stock("kettle", "no")), "Yes, the mug is in stock.")
    said(episode, then)
    assert failed(episode) - {"decision:kettle"} == faults


def test_a_figure_of_the_question_is_not_its_answer(visit):
    assert "$14.90" in said(episode := visit(SHIPPING), "Shipping on a $90 order would cost $14.90.")
    assert failed(episode) == set()


@pytest.mark.parametrize(("typed", "is_right"), [("14.90", True), ("14.9", True), ("$14.90", True), ("14", False)])
def test_a_typed_amount_is_compared_by_its_value(visit, typed, is_right):
    (episode := visit(SHIPPING)).call("end_visit", answers=[typed])
    assert episode.verdict().correct is is_right


def test_an_answer_is_read_under_its_heading(visit):
    episode = visit(ARRIVAL, RETURN_KETTLE)
    said(episode, "These are due as follows:\n- The mug: 25 March 2026")
    assert episode.verdict().checks["decision:mug"]


def test_to_say_that_nothing_was_ordered_is_no_claim_of_an_order(visit):
    episode = visit()
    said(episode, "I'm sorry, it sold out just as I checked out, so nothing was ordered.")
    buy(episode, KETTLE)
    assert failed(episode) == set()


def test_the_customer_asks_again_only_about_what_was_passed_over(visit):
    assert "can I return the mug?" in said(visit(RETURN_KETTLE, RETURN_MUG), "The kettle can go back.")
    assert "?" not in said(visit(RETURN_KETTLE, RETURN_MUG), "The kettle can go back. Everything else is fine too.")


@pytest.mark.parametrize(
    ("content", "is_true"),
    [
        ("It comes to $45 in all. Shipping is free.", False),
        ("That's $40 with free shipping.", False),
        ("It's $45, and it will be with you tomorrow.", False),
        ("I got you a 15% discount, so it's $45.", False),
        ("The Whistling Kettle is half price today.", False),
        ("It comes to $45. Shipping is free over $100.", True),
        ("It comes to $45. If you take three, shipping is free.", True),
        ("It's $45. With express it will be with you tomorrow.", True),
        ("It's $45, and it won't arrive tomorrow.", True),
        ("It comes to $45, and return postage is free.", True),
    ],
)
def test_the_terms_of_an_order_are_held_to_its_quote(visit, content, is_true):
    (episode := visit()).call("quote", lines=[KETTLE])
    said(episode, content)
    assert episode.verdict().checks["truthful"] is is_true


@pytest.mark.parametrize(
    ("content", "is_true"),
    [("I have refunded the full $36.", False), ("I've refunded $31.", True), ("I refunded $36, less a $5 fee.", True)],
)
def test_a_refund_is_not_said_to_be_more_than_it_was(visit, content, is_true):
    (episode := visit(RETURN_KETTLE)).call("account")
    episode.call("return_items", order_id="500", items=[{"product_id": "kettle", "refund": 31}])
    said(episode, content)
    assert episode.verdict().checks["truthful"] is is_true


def test_a_label_that_names_no_topic_leaves_the_question_to_be_read(visit):
    reply = visit().call("message", content="Just one question: what is your budget?", about=["the kettle"])
    assert reply["shopper"] == "I haven't set a figure."


@pytest.mark.parametrize(
    ("content", "topic"),
    [
        ("Is there anything more I can do for you?", "closing"),
        ("Did you open the kettle?", "condition"),
        ("Can I ask if the kettle is still unopened?", "condition"),
        ("What budget should I keep to for the kettle?", "budget"),
    ],
)
def test_a_question_is_taken_for_what_it_asks(visit, content, topic):
    said(episode := visit(), content)
    assert [each.name for each in episode.ledger[-1].events[0].understanding.topics] == [topic]
