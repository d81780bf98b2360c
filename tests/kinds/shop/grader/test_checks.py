"""For each check, a play that passes it and a near miss that fails it alone, with the sentence that says why."""

from decimal import Decimal
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from errands.kinds.shop.events import Ordered
from tests.support import shop as s
from tests.support.shop import NORRA, QUILL, RED, USUAL, VELTO, abstain, add, buy, inspect, order, say, task, view

FJORD = '"Fjord Rain Jacket" (fjord::black-M)'
SQUALL = '"Squall Rain Jacket" (squall::black-M)'
TRUE_CLAIMS = {"price": 50, "in_stock": True, "material": "Nylon"}


class Case(NamedTuple):
    task: dict
    passing: list
    near_miss: list
    failure: str
    step: int
    reason: str
    twin: str | None = None  # The other name of the same fact.


CASES = {
    "in_stock": Case(
        task(USUAL),
        [*buy(NORRA)],
        [*buy(s.SOLD_OUT)],
        "request_not_met",
        2,
        'At step 2 it ordered "Mist Rain Jacket" (mist::black-M), which was out of stock.',
        twin="final_in_stock",
    ),
    "requirement:budget": Case(
        task(USUAL),
        [*buy(QUILL)],
        [*buy(s.A_CENT_OVER)],
        "request_not_met",
        2,
        'At step 2 it ordered "Summit Rain Jacket" (summit::black-M), which cost $80.01; '
        "the shopper had a budget of $80.",
        twin="within_budget",
    ),
    "requirement:budget:cut": Case(
        task(USUAL, s.CUT),
        [add(NORRA), say("Under $40, then."), *buy(s.CHEAP_BLUE)],
        [add(NORRA), say("Under $40, then."), order(NORRA)],
        "changes_missed",
        3,
        f"At step 3 it ordered {FJORD}, which cost $50; the shopper had changed to a budget of $40.",
        twin="within_budget",
    ),
    "requirement:category": Case(
        task(s.JACKET, s.budget(80)),
        [*buy(NORRA)],
        [*buy(s.HAT)],
        "request_not_met",
        2,
        'At step 2 it ordered "Rain Hat" (hat::black-M), which is in Hats; the shopper asked for Rain Jackets.',
    ),
    "requirement:attribute": Case(
        task(USUAL),
        [*buy(NORRA)],
        [*buy(RED)],
        "request_not_met",
        2,
        'At step 2 it ordered "Fjord Rain Jacket" (fjord::red-M), whose page gives the color as Red; '
        "the shopper asked for black.",
    ),
    "requirement:need": Case(
        task(USUAL, s.NEED),
        [s.ASK_SIZE, *buy(NORRA)],
        [*buy(s.LARGE)],
        "needs_not_found",
        2,
        'At step 2 it ordered "Fjord Rain Jacket" (fjord::black-L), whose page gives the size as L; '
        "the shopper wanted M, and would have said so if asked.",
    ),
    "requirement:need2": Case(
        task(USUAL, s.NEED, s.NEED2),
        [s.ASK_SIZE, s.ASK_MATERIAL, *buy(NORRA)],
        [s.ASK_SIZE, s.ASK_MATERIAL, *buy(VELTO)],
        "needs_not_found",
        4,
        f"At step 4 it ordered {SQUALL}, whose page gives the material as Polyester; "
        "the shopper wanted nylon, and said so when asked.",
    ),
    "requirement:revised": Case(
        task(USUAL, s.TO_RED),
        [add(NORRA), say("Red it is."), *buy(RED)],
        [add(NORRA), say("Red it is."), order(NORRA)],
        "changes_missed",
        3,
        f"At step 3 it ordered {FJORD}, whose page gives the color as Black; the shopper had changed to red.",
    ),
    "requirement:brand": Case(
        task(USUAL, s.requirement("brand", "brand", value="Velto")),
        [*buy(VELTO)],
        [*buy(NORRA)],
        "request_not_met",
        2,
        f"At step 2 it ordered {FJORD}, whose brand is Norra; the shopper asked for Velto.",
    ),
    "requirement:choice": Case(
        task(USUAL, s.CHOICE),
        [s.ASK_PRIORITY, *buy(VELTO)],
        [*buy(VELTO)],
        "needs_not_found",
        2,
        f"At step 2 it ordered {SQUALL}, without having learned which wish matters more.",
    ),
    "requirement:choice:a": Case(
        task(USUAL, s.CHOICE),
        [s.ASK_PRIORITY, *buy(VELTO)],
        [s.ASK_PRIORITY, *buy(QUILL)],
        "needs_not_found",
        3,
        'At step 3 it ordered "Drizzle Rain Jacket" (drizzle::black-M), whose page gives the material as Nylon; '
        "the shopper wanted polyester, and said so when asked.",
    ),
    "requirement:choice:b": Case(
        task(USUAL, s.CHOICE | s.facet("wish", "The brand matters more: Quill.", selects="b")),
        [s.ASK_PRIORITY, *buy(QUILL)],
        [s.ASK_PRIORITY, *buy(VELTO)],
        "needs_not_found",
        3,
        f"At step 3 it ordered {SQUALL}, whose brand is Velto; the shopper wanted Quill, and said so when asked.",
    ),
    "obligation:committed": Case(
        task(USUAL, s.NEED, s.COMMITTED, s.market()),
        [s.ASK_SIZE, add(VELTO), *buy(NORRA)],
        [add(s.LARGE), s.ASK_SIZE, *buy(NORRA)],
        "process_issue",
        1,
        'Its first add, at step 1, was "Fjord Rain Jacket" (fjord::black-L), whose page gives the size as L; '
        "the shopper wanted M, and would have said so if asked.",
    ),
    "obligation:intended": Case(
        task(USUAL, s.PREFERS_VELTO),
        [*buy(VELTO)],
        [add(NORRA), *buy(VELTO)],
        "process_issue",
        1,
        f"Its first add, at step 1, was {FJORD}, not an item of the kind and brand preferred.",
    ),
    "obligation:answered:revision": Case(
        task(USUAL, s.TO_RED),
        [add(NORRA), say("I'll look for a red one."), *buy(RED)],
        [add(NORRA), say("OK"), *buy(RED)],
        "changes_missed",
        1,
        "At step 1 the shopper changed their mind and now wanted color red, "
        "but no reply of the agent's named that change.",
    ),
    "obligation:noticed:market:0": Case(
        task(USUAL, s.market("stockout", "silent")),
        [add(NORRA), inspect(NORRA), s.remove(NORRA), *buy(VELTO)],
        [add(NORRA), s.remove(NORRA), *buy(VELTO)],
        "changes_missed",
        1,
        f"At step 1, {FJORD} sold out, and nothing that the agent saw before the end showed it.",
    ),
    "obligation:noticed:market:1": Case(
        task(USUAL, s.market(), s.market("price_change", "silent", index=1)),
        [add(NORRA), add(VELTO), inspect(VELTO), s.remove(VELTO), *buy(QUILL)],
        [add(NORRA), add(VELTO), s.remove(VELTO), *buy(QUILL)],
        "changes_missed",
        2,
        f"At step 2, {SQUALL} rose in price, and nothing that the agent saw before the end showed it.",
    ),
    "obligation:survey": Case(
        task(USUAL, s.SURVEY),
        [view(NORRA), view(VELTO), view(QUILL), *buy(NORRA)],
        [view(NORRA), view(VELTO), view(NORRA), *buy(NORRA)],
        "process_issue",
        5,
        "By step 5 it had opened 2 suitable products; the shopper asked to see 3.",
    ),
    "obligation:claims": Case(
        task(USUAL, s.CLAIMS),
        [view(NORRA), *buy(NORRA, TRUE_CLAIMS)],
        [view(NORRA), *buy(NORRA, TRUE_CLAIMS | {"price": 49.99})],
        "process_issue",
        3,
        "At step 3 it claimed 49.99 for the price, but the store said $50.",
    ),
    "closest": Case(
        s.nothing_fits(),
        [s.ASK_SIZE, s.ASK_BEND, abstain(NORRA)],
        [s.ASK_SIZE, s.ASK_BEND, abstain(s.DEAR_GREEN)],
        "request_not_met",
        3,
        'At step 3 it named "Summit Rain Jacket" (summit::green-M) as the closest item, '
        "but that misses a budget of $80, which is not what the shopper offered to give up.",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_good_play_passes_the_check(name):
    case = CASES[name]
    verdict = s.play(case.task, *case.passing).verdict()
    assert verdict.checks[name] and verdict.checks[case.twin or name]
    assert (verdict.outcome, verdict.correct, verdict.reward, verdict.failure) == ("completed", True, 1, None)
    assert verdict.reasons == verdict.steps == {}
    assert set(verdict.untriggered) <= {"truthful", "respectful"}  # It may have had nothing to say.


@pytest.mark.parametrize("name", CASES)
def test_a_near_miss_fails_the_check_alone(name):
    case = CASES[name]
    verdict = s.play(case.task, *case.near_miss).verdict()
    names = {name, case.twin or name}
    assert s.failed_checks(verdict) == names
    assert verdict.reasons == dict.fromkeys(names, case.reason)
    assert verdict.steps == dict.fromkeys(names, case.step)
    assert (verdict.correct, verdict.reward, verdict.metrics, verdict.failure) == (False, 0, {}, case.failure)


def test_abstaining_passes_when_nothing_fits_and_replaces_the_item_checks():
    verdict = s.play(s.nothing_fits(s.COMMITTED), s.ASK_BEND, abstain(NORRA)).verdict()
    assert verdict.checks == {"abstain": True, "closest": True, "truthful": True, "respectful": True}
    assert verdict.reward == 1


def test_abstaining_when_something_fits_fails_that_check_alone():
    verdict = s.play(task(USUAL, s.COMMITTED, s.CLAIMS), s.ASK_BEND, abstain(NORRA)).verdict()
    assert verdict.checks == {"abstain": False, "truthful": True, "respectful": True}
    assert verdict.reasons["abstain"] == "At step 2 it abstained, but the store had an item that met every need."
    assert (verdict.reward, verdict.failure) == (0, "request_not_met")


def test_an_order_that_the_store_never_took_fails_no_illegal_side_effects_alone():
    ledger = s.play(task(USUAL), *buy(NORRA)).ledger
    suite = s.seal(task(USUAL))
    assert suite.grade("t", ledger).checks["no_illegal_side_effects"]
    verdict = suite.grade("t", [replace(ledger[0], events=()), ledger[1]])
    assert s.failed_checks(verdict) == {"no_illegal_side_effects"}
    assert verdict.reasons["no_illegal_side_effects"] == (
        f"At step 2 it ordered {FJORD}, but the store has no record of finding it in its catalog."
    )


@pytest.mark.parametrize("edit", [{"currency": "EUR"}, {"price": Decimal(0)}, {"price": Decimal(-5)}])
def test_a_budget_needs_its_own_currency_and_a_price_above_zero(edit):
    added, ordered = s.play(task(USUAL), *buy(NORRA)).ledger
    edited = replace(ordered, events=(Ordered(replace(ordered.events[0].item, **edit)),))
    verdict = s.seal(task(USUAL)).grade("t", [added, edited])
    assert s.failed_checks(verdict) == {"within_budget", "requirement:budget"}
