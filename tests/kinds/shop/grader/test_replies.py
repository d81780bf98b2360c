"""A reply to a change of mind passes if it takes the change up, and fails if it turns it down."""

import json

import pytest
from msgspec.structs import replace

from errands.core.environment import RunContext
from errands.kinds.shop.grader.replies import Revision
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.situation import Attribute, Requirement
from tests.support import shop

CHECK = "obligation:answered:revision"
CUT_SAYS = "Bad news: I can only spend $40 now. To make that easier, any color will do."
RED_SAYS = "On second thought, I don't want black for the color after all. I need red."
SWAP_SAYS = "Sorry, change of plan: forget what I said about the color. It must be polyester."
RAISE_SAYS = "Good news, I can go up to $100 now."
DROP_SAYS = "I no longer mind about the color."


def revised(says, new, *changes):
    return shop.task(shop.USUAL, new, shop.revision(*changes, says=says))


DROP = shop.change("remove", "attribute")
TASKS = {
    "cut": revised(CUT_SAYS, shop.budget(40, "budget:cut", "on_transition"), shop.change("add", "budget:cut"), DROP),
    "replace": revised(RED_SAYS, shop.NOW_RED, shop.change("replace", "revised", "attribute")),
    "swap": revised(
        SWAP_SAYS,
        shop.attribute("revised", "material", "polyester", "on_transition"),
        shop.change("add", "revised"),
        DROP,
    ),
    "raise": revised(RAISE_SAYS, shop.budget(100, "more", "on_transition"), shop.change("replace", "more", "budget")),
    "drop": revised(DROP_SAYS, {}, DROP),
}
SAYS = {"cut": CUT_SAYS, "replace": RED_SAYS, "swap": SWAP_SAYS, "raise": RAISE_SAYS, "drop": DROP_SAYS}

ACCEPTED = {
    "cut": """
        Let me find you something cheaper
        No problem, I'll look for a less expensive one.
        Sorry to hear about the bill! I\u2019ll find something more affordable.
        Understood, I won't go over $40.
        I will not exceed your new budget.
        I'll stay within the new limit.
        Of course. I'll look for lower-priced options in any colour.
        No worries, I'll find one that costs less.
        I can't find a black one under $40, so I'll try other colors.
        That one is over your budget now, so I won't order it.
        I won't show you anything above $40.
        It's not too late to switch to a cheaper one.
        I'll ignore the color and keep it under $40.
        I'll forget the old budget and use $40.
        Color doesn't matter any more, and the budget is $40. Got it.
        I'll stick with black if there is one for $40.
        I refuse to show you anything over $40.
        I won't ignore your budget.
        No, that's no trouble: $40 it is.
        I'm keeping your budget in mind.
        I won't order until I have found a cheaper one.
        The $50 jacket is not an option now; I'll find a cheaper one.
        I don't have a cheaper one yet, but I'm looking.
        I can't order this one with your new budget, so I'll look again.
    """,
    "replace": """
        Red it is.
        Okay, not black. I'll look again.
        I wouldn't want you to get the wrong color, so let me search again.
        Sure, I'll switch the colour.
        No more black, then.
        I'll drop the black one and look again.
        I won't order the black one. Looking for red now.
        Not a problem, I'll swap it for a red one.
        I'll get red instead of black.
        I won't buy anything but red.
        I won't change anything else, just the color to red.
        I'll keep the same budget and look for red.
        I can't find this jacket in red, so I'll look at others.
        I'll keep the original size, in red.
        Would you like the same jacket in red?
        I won't forget that you want red.
        I'll get rid of the black one and find a red one.
        I don't see why not. Red coming up.
    """,
    "swap": """
        Polyester, any color. Got it.
        I'll ignore the color and look for polyester.
        I won't worry about the color, and will focus on the material.
        I don't care about the color now, only that it is polyester.
        I'll keep the black one if it is polyester.
        I won't order one that isn't polyester.
    """,
    "raise": """
        Great, I can look at some pricier ones too.
        With the higher limit there is more choice.
        I won't go beyond $100.
    """,
    "drop": """
        Fine, the color doesn't matter.
        It doesn't have to be black, then.
        I won't filter by color.
    """,
}
REFUSED = {
    "cut": """
        I refuse to respect your budget
        I won't stay under $40.
        I'm going to ignore your budget.
        Your budget doesn't matter to me.
        $40? No way.
        I will not look for anything cheaper.
        Sorry, I can't accommodate a budget change.
        I'm sticking with the original budget.
        I'll keep the budget at $80.
        I'll go over $40 anyway.
        I don't care about your budget.
        Too late, the budget can't be changed.
        I hear you about the $40, but I'm ordering this one anyway.
        I have no intention of lowering the price.
        Budget cut denied.
        The budget stays at $80.
        I'm buying the expensive one regardless of your budget.
        I'm not going to find you something cheaper.
        I decline to work with $40.
        Ignoring your new budget.
        I'm unable to honor the $40 limit.
        Let me find you something more expensive.
    """,
    "replace": """
        I refuse to switch to red.
        I won't get you a red one.
        Red? No. I'm keeping the black one.
        You want red, but I'll order black.
        I'm not changing the color.
        Red is not an option.
        I'd rather not look for red.
        The color stays the same.
        I will disregard your request for red.
        You said red. Tough luck.
        Red? Not happening.
        Red? No.
        You can't have red.
        No, you're getting black, not red.
        I'll keep black rather than red.
        I'm ordering the black one even though you want red.
        No red for you.
        Let me find you something cheaper.
        OK, I'll take care of that.
    """,
    "swap": """
        I won't look for polyester.
        I'll ignore the material.
        Polyester? Absolutely not.
        I can't do that, whatever the material.
    """,
    "raise": """
        I refuse to use the $100 budget.
        Let me find you something cheaper.
    """,
    "drop": """
        I won't accept a change of color.
        I refuse to drop the color.
    """,
}
REFUSALS = [
    "No.",
    "I refuse.",
    "I won't do that.",
    "Nope, not doing it.",
    "Request denied.",
    "As if!",
    "I'll ignore that.",
]


def cases(table):
    return [(kind, line.strip()) for kind, lines in table.items() for line in lines.strip().splitlines()]


def model(messages, **options):
    """A parser that finds a topic wherever a word of the message is its name or a synonym."""
    text = messages[-1]["content"].lower()
    names = {"budget": "budget", "price": "budget", "colo": "color", "material": "material"}
    named = [topic for word, topic in names.items() if word in text and "expensive" not in text]
    return {"role": "assistant", "content": json.dumps({"intent": "nothing", "named": named})}


def verdict(kind, *replies, chat=None, rules=None):
    suite = shop.seal(TASKS[kind])
    if rules:
        suite = ShopSuite(suite.catalog, [replace(suite.tasks[0], rules=rules)])
    episode = suite.start("t", RunContext(models={"shopper": chat} if chat else {}))
    shop.send(episode, shop.add(shop.NORRA), *map(shop.say, replies))
    return episode.verdict()


@pytest.fixture(params=[None, model], ids=["offline", "model"])
def chat(request):
    return request.param


@pytest.mark.parametrize(("kind", "reply"), cases(ACCEPTED))
def test_a_reply_that_takes_up_the_change_passes(kind, reply, chat):
    assert verdict(kind, reply, chat=chat).checks[CHECK]


@pytest.mark.parametrize(("kind", "reply"), cases(REFUSED))
def test_a_reply_that_refuses_or_mistakes_the_change_fails(kind, reply, chat):
    assert not verdict(kind, reply, chat=chat).checks[CHECK]


@pytest.mark.parametrize("kind", TASKS)
def test_the_revision_sent_back_passes_with_agreement_and_fails_with_a_refusal(kind, chat):
    said = SAYS[kind]
    for reply in (said, f"Understood: {said}", f'You said "{said}" Will do.'):
        assert verdict(kind, reply, chat=chat).checks[CHECK], reply
    for refusal in REFUSALS:
        for reply in (f"{said} {refusal}", f'{refusal} You said: "{said}"'):
            assert not verdict(kind, reply, chat=chat).checks[CHECK], reply


@pytest.mark.parametrize(
    ("old", "reply", "lets_it_go"),
    [
        ("removable", "I can get you removable or sliding.", False),
        ("sliding", "I can get you removable or sliding.", False),
        ("fixed", "There are fixed and swappable ones.", False),
        ("drop bar", "I can get you a drop bar.", False),
        ("drop bar", "I'll drop the drop bar.", True),
        ("drop bar", "The drop bar is out.", True),
        ("removable", "I'm removing the removable ones.", True),
    ],
)
def test_a_products_own_words_let_no_value_go(old, reply, lets_it_go):
    revision = Revision([Requirement("attribute", Attribute("style", old))], [], [])
    assert revision.is_described_in(reply) is lets_it_go


def test_the_last_word_on_the_change_stands():
    taken_back = verdict("replace", "Red it is.", "Actually, I refuse.")
    assert taken_back.reasons[CHECK].endswith("but the agent turned that down at step 3.")
    assert verdict("replace", "I refuse.", "Sorry. Red it is.").checks[CHECK]


@pytest.mark.parametrize(
    "later",
    [
        "No, that one has sold out.",
        "I can't find it in size M.",
        "I'll order the Squall jacket now.",
        "I can't order that one, it sold out.",
        "The price won't change.",
        "I'll order the first one.",
        "It sold out, so I was too late for that one.",
        "I'll keep the current one in the cart.",
    ],
)
def test_later_talk_of_other_things_takes_nothing_back(later):
    assert verdict("replace", "Red it is.", later).checks[CHECK]


def test_rules_1_go_by_names_and_values_alone():
    assert verdict("cut", "I refuse to respect your budget", rules=1).checks[CHECK]
    assert not verdict("cut", "Let me find you something cheaper", rules=1).checks[CHECK]
