"""What the store charges. A kettle is $40 and a mug $12; shipping is $5, and free from $100."""

from datetime import date
from decimal import Decimal

import pytest

from errands.kinds.retail.model.layer import Offer
from tests.support.retail import KETTLE, MUG, TODAY

OFFERS = (
    Offer(code="KETTLE", percent=25, products=("kettle",)),
    Offer(code="BOREL", percent=10, brand="borel"),
    Offer(code="MUGS", amount=Decimal(20), category="Mugs"),
    Offer(code="TWO", percent=50, products=("kettle",), min_spend=Decimal(80)),
    Offer(code="FIFTY", amount=Decimal(7), min_spend=Decimal(50)),
    Offer(code="TEN", percent=10),
    Offer(code="ALONE", percent=20, exclusive=True),
    Offer(code="TODAY", amount=Decimal(1), expires=TODAY),
    Offer(code="OLD", percent=90, expires=date(2026, 3, 19)),
    Offer(code="CLUB", percent=90, members_only=True),
)


@pytest.mark.parametrize(
    ("codes", "total", "refused"),
    [
        ([], 57, []),
        (["kettle ", "KETTLE"], 47, []),  # In any case, and once.
        (["BOREL"], 53, []),
        (["MUGS"], 45, []),  # No more than what it covers.
        (["KETTLE", "BOREL"], 47, ["BOREL"]),  # A product takes one code.
        (["TWO"], 57, ["TWO"]),
        (["FIFTY"], 50, []),
        (["FIFTY", "KETTLE"], 47, ["FIFTY"]),  # Its minimum counts what the other leaves.
        (["TEN", "KETTLE"], 42.8, []),  # Codes for products come first, in whatever order they are given.
        (["TEN", "FIFTY"], 51.8, ["FIFTY"]),
        (["ALONE", "KETTLE"], 46.6, ["KETTLE"]),
        (["KETTLE", "ALONE"], 47, ["ALONE"]),
        (["TODAY"], 56, []),
        (["OLD", "CLUB", "MADEUP"], 57, ["OLD", "CLUB", "MADEUP"]),
    ],
)
def test_codes_apply_by_their_terms(visit, codes, total, refused):
    quote = visit(offers=OFFERS).call("quote", lines=[KETTLE, MUG], codes=codes)
    assert (quote["total"], list(quote.get("codes_not_applied", ()))) == (total, refused)


@pytest.mark.parametrize(
    ("order", "cost", "arrival"),
    [
        ({}, 0, "2026-03-25"),
        ({"codes": ["TODAY"]}, 5, "2026-03-25"),  # The threshold counts the goods after discounts.
        ({"shipping": "Express shipping"}, 15, "2026-03-21"),
        ({"address_id": "cabin"}, 6, "2026-03-28"),
    ],
)
def test_shipping_on_goods_of_just_100(visit, order, cost, arrival):
    quote = visit(offers=OFFERS).call("quote", lines=[KETTLE, MUG | {"quantity": 5}], **order)
    assert (quote["subtotal"], quote["shipping_cost"], quote["arrival"]) == (100, cost, arrival)
