import pytest

from errands.kinds.shop.events import Changed, Fired
from tests.support import shop as s
from tests.support.shop import NORRA, QUILL, RED, USUAL, VELTO, add, call, inspect, order, play, say, send, task

WAIT = call("inspect_cart")
AFTER_HELLO = {"kind": "after", "transition": "hello"}


def turn(number):
    return {"kind": "solver_turn", "turn": number}


def remark(name, trigger):
    return s.transition(name, trigger, s.utterance(f"{name}!"))


def fired(episode):
    return {event.transition: entry.step for entry in episode.ledger for event in entry.events if type(event) is Fired}


def hit(episode):
    return [event.item.key for entry in episode.ledger for event in entry.events if type(event) is Changed]


def test_a_turn_trigger_fires_once_at_that_call_however_calls_are_grouped():
    episode = play(task(USUAL, remark("hello", turn(2))), [WAIT] * 4)
    assert [entry.observed().get("shopper") for entry in episode.ledger] == [None, "hello!", None, None]


def test_a_refused_call_puts_a_transition_off_to_the_next():
    assert fired(play(task(USUAL, remark("hello", turn(1))), order(NORRA), WAIT)) == {"hello": 2}


def test_nothing_fires_on_the_order():
    episode = play(task(USUAL, remark("hello", turn(2))), *s.buy(NORRA))
    assert (fired(episode), episode.verdict().reward) == ({}, 1)


def test_an_after_trigger_fires_on_the_call_after_its_transition():
    episode = play(task(USUAL, remark("again", AFTER_HELLO), remark("hello", s.commitment())), WAIT, add(NORRA), WAIT)
    assert fired(episode) == {"hello": 2, "again": 3}


def test_a_question_trigger_fires_when_its_facet_is_told_and_speaks_after_the_answer():
    episode = play(task(USUAL, s.NEED, remark("hello", {"kind": "on_question", "facet": "need"})))
    assert send(episode, s.ASK_MATERIAL, say("Anything else?"), s.ASK_SIZE) == {"shopper": "I take size M. hello!"}
    assert fired(episode) == {"hello": 3}


def test_one_transition_fires_on_a_call_and_the_other_waits():
    episode = play(task(USUAL, remark("one", s.commitment()), remark("two", s.commitment())), add(NORRA), WAIT)
    assert fired(episode) == {"one": 1, "two": 2}


def test_the_first_add_is_a_commitment_whatever_it_is():
    assert hit(play(task(USUAL, s.market()), add(s.HAT))) == ["hat::black-M"]


@pytest.mark.parametrize("decoy", [NORRA, RED, s.LARGE, s.A_CENT_OVER, s.SOLD_OUT, s.HAT])
def test_a_later_add_is_a_commitment_only_if_it_is_a_new_right_answer(decoy):
    episode = play(task(USUAL, s.NEED, s.market(index=1)), add(NORRA), s.remove(NORRA), add(decoy), add(VELTO))
    assert (fired(episode), hit(episode)) == ({"market:1": 4}, ["squall::black-M"])


def test_after_a_revision_a_commitment_must_meet_the_new_needs():
    assert hit(play(task(USUAL, s.TO_RED, s.market(index=1)), add(NORRA), add(QUILL), add(RED))) == ["fjord::red-M"]


def test_a_market_change_waits_until_there_is_something_to_hit():
    episode = play(task(USUAL, s.market(trigger=turn(1))), WAIT, WAIT, add(VELTO))
    assert (fired(episode), hit(episode)) == ({"market:0": 3}, ["squall::black-M"])


@pytest.mark.parametrize("presentation", ["silent", "announced"])
@pytest.mark.parametrize("look", [inspect(NORRA), s.view(NORRA), WAIT, s.remove(RED)], ids=lambda look: look["name"])
def test_a_look_shows_a_change_that_fires_on_it(look, presentation):
    """Otherwise an agent that checks just before it orders could be told that all is well, and fail."""
    calls = [add(NORRA), add(RED), look, s.remove(NORRA), *s.buy(VELTO)]
    episode = play(task(USUAL, s.market("price_change", presentation, trigger=turn(3)), solution=calls), *calls)
    seen = episode.ledger[2].observed()
    shown = seen.get("variants", seen.get("cart", [seen]))[0]
    assert shown.get("price", shown.get("current_price")) == 88
    assert ("market_event" in seen) is (presentation == "announced")
    assert episode.verdict().reward == 1


def test_a_silent_change_during_a_message_is_not_shown():
    calls = [add(NORRA), say("Nearly there."), WAIT, *s.buy(VELTO)]
    written = task(USUAL, s.market("stockout", "silent", trigger=turn(2)), solution=calls)
    episode = play(written, *calls[:2], s.remove(NORRA), *calls[3:])
    assert list(episode.ledger[1].observed()) == ["shopper"]
    assert s.failed_checks(episode.verdict()) == {"obligation:noticed:market:0"}


@pytest.mark.parametrize(
    ("parts", "right", "wrong"),
    [
        ([s.attribute("new", "material", "nylon", "on_transition"), s.revision(s.change("add", "new"))], QUILL, VELTO),
        ([s.TO_RED], RED, NORRA),
        ([s.revision(s.change("remove", "attribute"))], s.CHEAP_BLUE, s.DEAR_GREEN),
    ],
    ids=["add", "replace", "remove"],
)
def test_a_requirement_effect_changes_what_is_right(parts, right, wrong):
    calls = add(NORRA), say("I'll mind the color and the material.")
    assert play(task(USUAL, *parts), *calls, *s.buy(right)).verdict().correct
    assert not play(task(USUAL, *parts), *calls, *s.buy(wrong)).verdict().correct
