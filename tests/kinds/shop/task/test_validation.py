"""Each fault that a task can have, found as a user would find it: by sealing the task."""

import pytest

from errands.core.errors import InputError
from tests.support import shop as s
from tests.support.shop import USUAL, change, commitment, obligation, task, transition, utterance

HI = utterance("Hi.")
STOCKOUT = {"kind": "market", "change": "stockout"}


def after(name):
    return {"kind": "after", "transition": name}


def turn(number):
    return {"kind": "solver_turn", "turn": number}


def rise(multiplier):
    return transition("x", commitment(), {"kind": "market", "change": "price_change", "price_multiplier": multiplier})


def choice(branches, resolved_by="wish"):
    return s.requirement("choice", "choice", branches=branches, resolved_by=resolved_by)


def edited(part, **fields):
    return {"requirements": [part["requirements"][0] | fields]}


WISH = s.facet("wish", "The first.", selects="a")
FAULTS = [
    # Nothing to say, or nothing to check
    (task(USUAL, goal_text=" "), "goal_text is empty"),
    (task(USUAL, task_id=""), "task_id is empty"),
    (task(USUAL, s.attribute("x", "size", "")), "the value of requirement 'x' is empty"),
    (task(USUAL, s.facet("", "Hi.", topics=["size"])), "the id of a facet is empty"),
    (task(USUAL, s.facet("x", "", topics=["size"])), "the statement of facet 'x' is empty"),
    (task(USUAL, transition("x", commitment(), utterance(""))), "an utterance of transition 'x' is empty"),
    (task(USUAL, max_calls=1), "max_calls is below 2"),
    (task(), "it has no checks"),
    (task(s.requirement("brand", "brand", value="Velto", soft=True)), "it has no checks"),
    # Ids
    (task(USUAL, s.BLACK), "the id 'attribute' is used 2 times"),
    (task(USUAL, s.NEED, s.facet("need", "Again.")), "the id 'need' is used 2 times"),
    (task(USUAL, s.market(), s.market()), "the id 'market:0' is used 2 times"),
    (task(USUAL, s.CLAIMS, s.CLAIMS), "the id 'claims' is used 2 times"),
    (task(USUAL, s.metric("correct"), s.metric("correct")), "the id 'correct' is used 2 times"),
    (task(USUAL, s.attribute("x", "size", "M", "hinted", "y")), "requirement 'x' names the facet 'y'"),
    (task(USUAL, choice({"a": []}, "y")), "requirement 'choice' names the facet 'y'"),
    (task(USUAL, WISH, choice({"a": ["y"]})), "requirement 'choice' names the requirement 'y'"),
    (task(s.BLACK), "requirement 'attribute' names the table 'attribute'"),
    (task(USUAL, transition("x", after("y"), HI)), "transition 'x' names the transition 'y'"),
    (task(USUAL, transition("x", {"kind": "on_question", "facet": "y"}, HI)), "transition 'x' names the facet 'y'"),
    (task(USUAL, s.revision(change("add", "y"))), "transition 'revision' names the requirement 'y'"),
    (task(USUAL, s.NOW_RED, s.revision(change("replace", "revised", "y"))), "names the requirement 'y'"),
    (task(USUAL, obligation("x", "answered_question", after="y")), "obligation 'x' names the transition 'y'"),
    (task(USUAL, obligation("x", "intended_commitment", table="y")), "obligation 'x' names the table 'y'"),
    (task(USUAL, {"abstain": "y"}), "abstain names the facet 'y'"),
    (task(USUAL, s.facet("bend", s.BEND), {"abstain": "bend"}), "abstain names the table 'closest'"),
    # Requirements and facets
    (task(USUAL, s.attribute("x", "size", "M", "hinted")), "'x' is hidden, but no question reveals it"),
    (task(USUAL, s.attribute("x", "size", "M", "on_question")), "'x' is hidden, but no question reveals it"),
    (task(USUAL, s.facet("x", "Hi.")), "no question reveals facet 'x'"),
    (task(USUAL, s.NOW_RED), "'revised' is not active and no transition adds it"),
    (task(USUAL, s.TO_RED | edited(s.NOW_RED, active=True)), "'revised' would hold before the shopper has said it"),
    *[(task(s.JACKET, s.budget(amount)), "must be an amount above 0") for amount in (0, -1, "NaN", "Infinity", 1e30)],
    (task(s.JACKET, s.requirement("x", "budget", max=80, currency="EUR")), "in the catalog's currency, USD"),
    (task(USUAL, WISH, choice({"b": []})), "'choice' is never resolved"),
    (task(USUAL, s.CHOICE, s.revision(change("remove", "choice"))), "'choice' is a choice, which holds throughout"),
    # Transitions
    *[
        (task(USUAL, transition("x", trigger, HI)), "transition 'x' cannot fire")
        for trigger in (turn(0), turn(40), commitment(0), commitment(30), after("x"))
    ],
    (task(USUAL, transition("x", after("y"), HI), transition("y", after("x"), HI)), "transition 'x' cannot fire"),
    (task(USUAL, transition("y", turn(39), HI), transition("x", after("y"), HI)), "transition 'x' cannot fire"),
    (task(USUAL, transition("x", commitment(), STOCKOUT, STOCKOUT)), "changes the market twice"),
    *[(task(USUAL, rise(multiplier)), "a price_multiplier above 1") for multiplier in (None, 1, 0.5, "NaN", 1e30)],
    (task(USUAL, s.NOW_RED, s.revision(change("replace", "revised"))), "`replaces` exactly when its op is replace"),
    (task(USUAL, s.NOW_RED, s.revision(change("add", "revised", "attribute"))), "`replaces` exactly when"),
    (task(USUAL, transition("x", commitment(), change("remove", "attribute"))), "without telling the agent"),
    # Obligations and metrics
    (task(USUAL, obligation("x", "noticed_market_change")), "a transition that changes the market"),
    (task(USUAL, s.TO_RED, obligation("x", "noticed_market_change", after="revision")), "that changes the market"),
    (task(USUAL, s.market(), obligation("x", "answered_question", after="market:0")), "that changes a requirement"),
    (task(USUAL, obligation("x", "intended_commitment")), "'x' needs a table"),
    (task(USUAL, obligation("x", "observed_distinct", count=3)), "'x' needs a table"),
    (task(USUAL, obligation("x", "observed_distinct", table="category")), "'x' needs a count of at least 1"),
    (task(USUAL, s.metric("objective", measure="price")), "needs `best` and a `measure`"),
    (task(USUAL, s.metric("objective", measure="material", best="lowest")), "needs `best` and a `measure`"),
    (task(USUAL, grading={"situation_values": {"price": {"a::b": "NaN"}}}), "'price' are not all numbers"),
    # Shape
    (task(USUAL, goal="Hi."), "unknown field `goal`"),
    (task(USUAL, edited(s.SIZE_M, visiblity="public")), "in situation.requirements[3]; did you mean `visibility`?"),
    (task(USUAL, task_id="a\nb", max_calls=1), "task a b: max_calls"),
    (task(USUAL, edited(s.SIZE_M, visibility="secret")), "`$.situation.requirements[3].visibility`"),
    (task(USUAL, s.requirement("x", "colour", value="red")), "`$.situation.requirements[3].predicate.kind`"),
    ({"task_id": "t"}, "missing required field"),
]


@pytest.mark.parametrize(("written", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_faulty_task_is_refused_in_one_line_that_names_the_place_and_cause(written, cause):
    with pytest.raises(InputError) as error:
        s.seal(written)
    (line,) = str(error.value).splitlines()
    assert "tasks.jsonl, line 1: " in line
    assert cause in line


def test_a_transition_may_fire_as_late_as_the_call_before_the_last():
    assert s.seal(task(USUAL, transition("y", turn(38), HI), transition("x", after("y"), HI))).tasks
