"""The back end refuses the impossible and changes nothing then. What only a policy forbids, it allows."""

from decimal import Decimal

import pytest

from errands.kinds.retail.model.task import Surprise
from tests.support.retail import BLUE_KETTLE, KETTLE, buy

MUGS = {"product_id": "mug"}


@pytest.mark.parametrize(
    ("tool", "args", "cause"),
    [
        ("checkout", {"lines": [KETTLE], "total": 40}, "The total is 45"),
        ("checkout", {"lines": [{"product_id": "teapot"}], "total": 30}, "Sold out"),
        ("checkout", {"lines": [{"product_id": "kettle"}], "total": 45}, "needs a `sku`"),
        ("checkout", {"lines": [{"product_id": "toaster"}], "total": 45}, "no product `toaster`"),
        ("checkout", {"lines": [], "total": 0}, "at least one line"),
        ("checkout", {"lines": [KETTLE], "total": 45, "shipping": "drone"}, "standard, express"),
        ("checkout", {"lines": [KETTLE], "total": 45, "address_id": "A9"}, "no such address"),
        ("checkout", {"lines": [KETTLE], "total": 1e300}, "too large"),
        ("cancel_items", {"order_id": "999", "items": [MUGS]}, "no order `999`"),
        ("cancel_items", {"order_id": "501", "items": [MUGS]}, "is shipped"),
        ("cancel_items", {"order_id": "502", "items": [{"product_id": "teapot"}]}, "Name one line"),
        ("cancel_items", {"order_id": "502", "items": [MUGS | {"quantity": 3}]}, "only 2"),
        ("cancel_items", {"order_id": "502", "items": [MUGS, MUGS]}, "only 0"),
        ("return_items", {"order_id": "502", "items": [MUGS | {"refund": 1}]}, "is processing"),
        ("return_items", {"order_id": "500", "items": [MUGS | {"refund": 24.01}]}, "more than was paid"),
        ("return_items", {"order_id": "500", "items": [MUGS | {"refund": 1e300}]}, "refund"),
        ("exchange_items", {"order_id": "500", "items": [{"product_id": "kettle", "new_sku": "v9"}]}, "no variant"),
        ("change_address", {"order_id": "501", "address_id": "A2"}, "is shipped"),
        ("propose", {"lines": [KETTLE]}, "needs their `total`"),
        ("propose", {"actions": [{"action": "return", "order_id": "500", **MUGS}]}, "needs its `refund`"),
    ],
)
def test_an_impossible_call_is_refused_and_changes_nothing(visit, tool, args, cause):
    before = (episode := visit()).call("account")
    assert cause in episode.call(tool, **args)["error"]
    assert episode.call("account") == before
    assert "consent" in episode.verdict().untriggered


def test_an_order_has_only_one_return(visit):
    episode = visit()
    assert episode.call("return_items", order_id="#500", items=[MUGS | {"refund": 24}])["refund"] == 24
    again = episode.call("return_items", order_id="500", items=[{"product_id": "kettle", "refund": 36}])
    assert "its one return" in again["error"]


def test_an_order_is_cancelled_with_its_last_item(visit):
    episode = visit()
    answers = [episode.call("cancel_items", order_id="502", items=[{"product_id": each}]) for each in ("mug", "kettle")]
    assert [(each["refund"], each["order"]["status"]) for each in answers] == [(24, "processing"), (36, "cancelled")]


def test_what_sells_out_at_the_checkout_stays_sold_out(visit):
    episode = visit(surprises=(Surprise(sort="sell_out", keys=("kettle::v0",)),))
    assert "Sold out" in buy(episode, KETTLE)["error"]
    (page,) = episode.call("view", product_ids=["kettle"])["products"]
    assert [each["in_stock"] for each in page["variants"]] == [False, True]
    assert buy(episode, BLUE_KETTLE)["status"] == "placed"


def test_a_call_that_is_refused_for_its_arguments_springs_no_surprise(visit):
    episode = visit(surprises=(Surprise(sort="surcharge", amount=Decimal(3)),))
    episode.call("checkout", lines=[KETTLE], total=45, shipping="drone")
    assert episode.call("quote", lines=[KETTLE])["total"] == 45
