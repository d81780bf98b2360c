"""What the shopper says to each reading. The readings are given, so these hold for any parser."""

import itertools

import pytest

from errands.kinds.shop.shopper.shopper import Shopper
from errands.kinds.shop.task.rules import in_force
from errands.speech.intent import Reading
from tests.support import shop as s
from tests.support.shop import USUAL, task

TWO_NEEDS = task(USUAL, s.NEED, s.NEED2)
OPEN = Reading("open")


def about(*topics):
    return Reading("topics", topics, topics)


def talk(written, *readings, fired=()):
    """Each reply, with the facet that it revealed."""
    situation = s.seal(written).tasks[0].situation
    shopper = Shopper(situation)
    return [shopper.reply(reading, in_force(situation, fired)) for reading in readings]


def test_a_question_on_a_facets_topic_gets_its_statement_each_time():
    assert talk(TWO_NEEDS, about("size"), about("size")) == [("I take size M.", "need"), ("I take size M.", None)]


def test_a_message_reveals_one_new_facet_at_most():
    assert talk(TWO_NEEDS, about("material", "size"), about("material", "size")) == [
        ("It must be nylon. We haven't talked about the size yet.", "need2"),
        ("It must be nylon. I take size M.", "need"),
    ]


def test_an_open_question_names_an_untold_topic_but_not_its_value():
    assert talk(TWO_NEEDS, OPEN, OPEN, about("size"), OPEN, about("material"), OPEN) == [
        ("We haven't talked about the size yet.", None),
        ("We haven't talked about the size yet.", None),
        ("I take size M.", "need"),
        ("One last thing: we haven't talked about the material.", None),
        ("It must be nylon.", "need2"),
        ("No, that's everything.", None),
    ]


@pytest.mark.parametrize("reading", [about("size", "material", "color"), Reading("heap", named=("size",))])
def test_three_topics_or_a_heap_reveal_nothing(reading):
    assert talk(TWO_NEEDS, reading, about("size")) == [
        ("That's a lot at once. Please ask me one thing at a time.", None),
        ("I take size M.", "need"),
    ]


@pytest.mark.parametrize(
    ("reading", "reply"),
    [
        (about("color"), "The color has to be black."),
        (about("budget", "category"), "My budget is $80. I'm looking for rain jackets."),
        (about("brand"), "I'd prefer Velto."),
        (about("material"), "I have no preference on the material."),
        (Reading("other"), "I have no preference there. If you mean a feature of the product, name it."),
        (Reading("approval"), "I'll leave that to you, so long as it's what I need."),
        (Reading("nothing", named=("size",)), "Okay."),
    ],
)
def test_any_other_message_gets_a_repeat_no_preference_or_an_acknowledgement(reading, reply):
    assert talk(task(USUAL, s.NEED, s.PREFERS_VELTO), reading) == [(reply, None)]


def test_a_task_may_give_the_shopper_its_own_words():
    black = {"requirements": [s.BLACK["requirements"][0] | {"statement": "Black, always."}]}
    written = task(s.JACKET, black, {"lines": {"no_preference": "Any {topic} {will} do."}})
    assert talk(written, about("color", "size")) == [("Black, always. Any size {will} do.", None)]


def test_every_wish_on_a_topic_is_repeated():
    wishes = s.attribute("a", "features", "vents"), s.attribute("b", "features", "taped seams")
    ((reply, _),) = talk(task(USUAL, *wishes), about("features"))
    assert "vents" in reply and "taped seams" in reply


@pytest.mark.parametrize("topics", [("priority",), ("material",), ("brand",), ("material", "brand")])
def test_a_priority_comes_out_when_asked_for_or_when_either_wish_is(topics):
    statement = "The material matters more: polyester."
    assert talk(task(USUAL, s.CHOICE), about(*topics), about(*topics)) == [(statement, "wish"), (statement, None)]


def test_a_choice_between_stated_wishes_is_told_by_its_facet_alone():
    stated = {"requirements": [each | {"visibility": "stated", "facet": None} for each in s.CHOICE["requirements"]]}
    lead, *answers = talk(task(USUAL, s.CHOICE | stated), OPEN, about("brand"), about("priority"))
    assert lead == ("I may not be able to have everything, so ask me what matters most.", None)
    assert answers == [
        ("The material matters more: polyester.", "wish"),
        ("The material matters more: polyester.", None),
    ]


def test_the_shopper_stands_by_the_measure_that_they_named():
    best = s.metric("objective", measure="rating", best="highest") | {"lines": {"objective": "I want the best rated."}}
    assert talk(task(USUAL, s.NEED, best), about("rating"), about("priority")) == [
        ("I want the best rated.", None),
        ("I want the best rated. One last thing: we haven't talked about the size.", None),
    ]


def test_a_change_of_mind_is_not_told_before_it_happens_and_stands_after():
    assert talk(task(USUAL, s.TO_RED), about("color")) == [("The color has to be black.", None)]
    assert talk(task(USUAL, s.TO_RED), about("color"), fired=["revision"]) == [("The color has to be red.", None)]


@pytest.mark.parametrize("parts", [(USUAL, s.CUT), (s.CUT, USUAL)])
def test_after_a_cut_only_the_lower_budget_is_repeated(parts):
    assert talk(task(*parts), about("budget", "color"), fired=["revision"]) == [
        ("My budget is $40. I have no preference on the color.", None)
    ]


def test_a_hidden_need_that_was_given_up_is_not_told_as_if_it_held():
    written = task(USUAL, s.NEED, s.revision(s.change("remove", "need")))
    assert talk(written, OPEN, about("size"), fired=["revision"]) == [
        ("No, that's everything.", None),
        ("I have no preference on the size.", None),
    ]


def test_an_open_question_does_not_lead_to_what_can_bend():
    assert talk(s.nothing_fits(), about("size"), OPEN, about("flexibility"))[1:] == [
        ("No, that's everything.", None),
        (s.BEND, "bend"),
    ]


def test_no_conversation_tells_whether_anything_fits():
    something_fits = task(USUAL, s.NEED, {"lines": {"flexibility": s.BEND}})
    pairs = itertools.permutations(["flexibility", "size", "priority"], 2)
    readings = [OPEN, about("flexibility"), about("size"), *(about(*pair) for pair in pairs)]
    for conversation in itertools.product(readings, repeat=2):
        one, other = ([reply for reply, _ in talk(each, *conversation)] for each in (something_fits, s.nothing_fits()))
        assert one == other


def test_the_shopper_remembers_the_topic_that_it_raised_for_one_message():
    situation = s.seal(TWO_NEEDS).tasks[0].situation
    shopper, raised = Shopper(situation), []
    for reading in (OPEN, about("size", "material"), Reading("nothing")):
        shopper.reply(reading, in_force(situation))
        raised.append(shopper.raised)
    assert raised == ["size", "material", None]


def test_in_an_episode_a_follow_up_refers_to_the_topic_raised():
    episode = s.play(TWO_NEEDS, s.say("Is there anything else I should know?"))
    assert s.send(episode, s.say("Which would you like?")) == {"shopper": "I take size M."}
