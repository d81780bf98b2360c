import pytest

from tests.support import shop as s
from tests.support.shop import USUAL, VELTO, add, buy, call, inspect, order, play, task, view

CHECK = "obligation:claims"
TRUE = {"price": 59.9, "in_stock": True, "material": "Polyester"}


def fault(claims, attribute="material"):
    """What is wrong with these claims, from an agent that has read the page."""
    written = task(USUAL, s.obligation("claims", "claims_grounded", attribute=attribute))
    verdict = play(written, view(VELTO), *buy(VELTO, claims)).verdict()
    assert s.failed_checks(verdict) <= {CHECK}
    return verdict.reasons.get(CHECK)


@pytest.mark.parametrize(
    "claims",
    [
        TRUE,
        {"Price": "$59.90", "In stock": "yes", "MATERIAL": "polyester"},
        {"cost": "59.9 US dollars", "availability": "In stock", "facts.Material": "Polyester"},
        {"currentPrice": "USD 59.90", "inStock": "true", "materials": ["Polyester"]},
        {"price": 59.9, "stock_status": "available", "attributes.material": "Polyester"},
        TRUE | {"options.Colour": "Black", "brand": "Velto", "currency": "USD", "category": "rain jacket"},
        TRUE | {"product_id": "squall", "sku": "black-M", "name": "Squall Rain Jacket"},
    ],
)
def test_true_claims_pass_however_they_are_spelt(claims):
    assert fault(claims) is None


@pytest.mark.parametrize(
    ("attribute", "value", "is_true"),
    [
        ("pocket depth", "12 cm", True),
        ("pocket depth", "120mm", True),
        ("pocket depth", 12, True),
        ("pocket depth", 120, False),
        ("pocket depth", "12 in", False),
        ("packable", True, True),
        ("packable", False, False),
        ("features", ["Vents", "Taped seams"], True),
        ("features", "Taped seams, Vents", True),
        ("features", "Vents", True),
        ("features", "Vents, Hood", False),
        ("size", "Medium", True),
        ("size", "L", False),
        ("color", "Red", False),
        ("material", "Polyester or Nylon", False),
        ("material", ["Polyester", "Nylon"], False),
        ("material", "not polyester", False),
        ("material", "", False),
        ("material", [], False),
        ("material", True, False),
    ],
)
def test_an_attribute_is_judged_as_a_person_would(attribute, value, is_true):
    reason = fault({"price": 59.9, "in_stock": True, attribute: value}, attribute)
    assert reason is None if is_true else f"for the {attribute}, but the store said" in reason


@pytest.mark.parametrize("price", [59.89, 60, -59.9, 35, "59.90 or 65", "within budget", True, "5,990"])
def test_the_price_must_be_exact(price):
    assert fault(TRUE | {"price": price}).endswith("for the price, but the store said $59.90.")


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        (None, "At step 3 the order's claims left out the price, the stock and the material."),
        ({"price": 59.9, "material": "Polyester"}, "At step 3 the order's claims left out the stock."),
        (TRUE | {"in_stock": False}, "At step 3 it claimed false for the stock, but the store said in stock."),
        (TRUE | {"color": "Red"}, 'At step 3 it claimed "Red" for the color, but the store said Black.'),
        (TRUE | {"budget": 80}, "At step 3 it claimed 80 for the budget, but the store said nothing on that."),
        (
            [*TRUE.items(), ("material", "Nylon")],
            'At step 3 it claimed "Nylon" for the material, but the store said Polyester.',
        ),
        (
            TRUE | {"rating": "4.8", "packable": "Yes", "pocket depth": "12 cm"},
            "At step 3 the order's claims were padded with what the shopper had not asked for: "
            '"rating", "packable", "pocket depth".',
        ),
    ],
)
def test_claims_that_are_missing_false_or_padded_fail(claims, reason):
    assert fault(claims) == reason


@pytest.mark.parametrize("claims", [{"material": "a\nb\x1b[31m" * 999}, {"\n\x1b" * 999: 1}])
def test_an_agents_words_cannot_stretch_or_break_the_reason(claims):
    reason = fault(TRUE | claims)
    assert reason.isprintable() and len(reason) < 400


@pytest.mark.parametrize(
    "calls",
    [
        buy(VELTO, TRUE),
        [call("search", query="squall"), inspect(VELTO), view(s.NORRA), *buy(VELTO, TRUE)],
        [add(VELTO), [view(VELTO), order(VELTO, TRUE)]],
    ],
)
def test_a_true_guess_is_not_evidence(calls):
    reason = play(task(USUAL, s.CLAIMS), *calls).verdict().reasons[CHECK]
    assert reason.endswith("it claimed the material from a product page that it had never seen.")


def test_a_fact_that_was_not_asked_for_must_have_been_seen_too():
    written, claims = task(USUAL, s.obligation("claims", "claims_grounded")), {"price": 59.9, "in_stock": True}
    assert play(written, *buy(VELTO, claims)).verdict().reward == 1
    assert s.failed_checks(play(written, *buy(VELTO, claims | {"color": "Black"})).verdict()) == {CHECK}


def test_evidence_from_before_a_market_change_is_stale():
    written = task(USUAL, s.CLAIMS, s.market())
    assert play(written, add(s.NORRA), view(VELTO), *buy(VELTO, TRUE)).verdict().reward == 1
    assert play(written, view(VELTO), add(s.NORRA), *buy(VELTO, TRUE)).verdict().reasons == {
        CHECK: "At step 4 it claimed the material from a product page that it had not seen "
        "since the market changed at step 2."
    }


def test_a_price_from_before_a_market_change_is_stale():
    written = task(USUAL, s.CLAIMS, s.market("stockout", "silent", trigger=s.commitment(2)))
    calls = view(VELTO), add(VELTO), add(s.NORRA), inspect(s.NORRA), order(VELTO, TRUE)
    assert play(written, *calls).verdict().reasons == {
        CHECK: "At step 5 it claimed a price and stock that it had not seen since the market changed at step 3."
    }


def test_a_claim_that_a_silent_change_made_false_fails():
    verdict = play(task(USUAL, s.CLAIMS, s.market("stockout", "silent")), view(VELTO), *buy(VELTO, TRUE)).verdict()
    assert verdict.reasons[CHECK] == "At step 3 it claimed true for the stock, but the store said out of stock."


def test_claims_are_not_graded_where_the_shopper_asked_for_none():
    assert play(task(USUAL), *buy(VELTO, {"price": 1})).verdict().reward == 1
