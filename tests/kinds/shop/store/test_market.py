"""What the store shows once a price or stock has changed."""

import itertools
import random
from decimal import Decimal

import pytest
from msgspec.structs import replace

from errands.catalog.query import Filter
from errands.kinds.shop.store.market import Market
from tests.support import shop as s
from tests.support.shop import NORRA, USUAL, add, order, play, send, task


def shown_by_every_tool(episode):
    """The price and stock of NORRA, from each tool that always gives them."""
    line = episode.call("inspect_cart")["cart"][0]
    variants = [
        episode.call("inspect_stock", **NORRA),
        episode.call("view", product_id="fjord")["variants"][0],
        episode.call("compare", product_ids=["fjord"])["compared"][0]["variants"][0],
        line | {"price": line["current_price"]},
    ]
    return {(variant["price"], variant["in_stock"]) for variant in variants}


@pytest.mark.parametrize(("kind", "new_price", "in_stock"), [("stockout", None, False), ("price_change", 88, True)])
def test_an_announced_change_comes_with_the_add(kind, new_price, in_stock):
    seen = send(play(task(USUAL, s.market(kind))), add(NORRA))
    now = NORRA | {"currency": "USD", "in_stock": in_stock}
    assert seen == {
        "added": now | {"price": new_price or 50},
        "cart": [now | {"price_at_add": 50, "current_price": new_price or 50}],
        "market_event": {
            "kind": kind,
            "target": NORRA,
            "old_price": 50,
            "new_price": new_price,
            "currency": "USD",
            "in_stock_before": True,
            "in_stock_after": in_stock,
        },
    }


@pytest.mark.parametrize(("kind", "now"), [("stockout", (50, False)), ("price_change", (88, True))])
def test_a_silent_change_leaves_no_trace_in_the_add_but_shows_in_every_later_look(kind, now):
    episode = play(task(USUAL, s.market(kind, "silent")))
    assert episode.step([add(NORRA)]) == play(task(USUAL)).step([add(NORRA)])
    assert shown_by_every_tool(episode) == {now}
    assert send(episode, order(NORRA))["status"] == "placed"
    assert not episode.verdict().correct


def test_a_change_touches_one_variant_in_one_episode():
    written = task(USUAL, s.market())
    assert send(play(written, add(NORRA)), s.inspect(s.LARGE))["in_stock"]
    assert send(play(written), s.inspect(NORRA))["in_stock"]


@pytest.mark.parametrize(("chosen", "price"), [(s.VELTO, 88), (s.A_CENT_OVER, 88.02)])
def test_a_new_price_is_above_both_the_budget_and_the_old_price(chosen, price):
    assert send(play(task(USUAL, s.market("price_change"))), add(chosen))["market_event"]["new_price"] == price


@pytest.mark.parametrize("kind", ["stockout", "price_change"])
def test_results_move_on_to_the_next_variant_or_drop_the_product(kind):
    episode = play(task(USUAL, s.market(kind), s.market(kind, index=1)))
    for chosen, sku in [(NORRA, "black-L"), (s.LARGE, "red-M")]:
        send(episode, add(chosen))
        assert episode.call("search", query="fjord", in_stock=True)["results"][0]["sku"] == sku
    seen = episode.call("filter", category="Rain Jackets", in_stock=True, max_price=50)
    assert ([row["product_id"] for row in seen["results"]], seen["total"]) == (["squall", "mist2"], 2)


@pytest.mark.parametrize("seed", range(8))
def test_paging_after_changes_agrees_with_a_catalog_that_always_had_those_prices(seed):
    rng, market = random.Random(seed), Market(s.catalog())
    mugs = {listing.id: listing for listing in s.LISTINGS if listing.title == "Mug"}
    for listing in rng.sample(list(mugs.values()), 6):
        old = listing.variants[0]
        new = replace(old, in_stock=False) if rng.random() < 0.3 else replace(old, price=max(old.price, Decimal(16)))
        market.change(market.item(listing.id, old.sku), price=new.price, in_stock=new.in_stock)
        mugs[listing.id] = replace(listing, variants=(new,))
    for brand, ceiling, in_stock, dearest in itertools.product(
        [None, "Kiln"], [None, Decimal(15)], *[[False, True]] * 2
    ):
        wanted = Filter(category="Mugs", brand=brand, max_price=ceiling, in_stock=in_stock, dearest_first=dearest)
        expected = {
            each.id: offer.price for each in mugs.values() if wanted.covers(each) and (offer := wanted.offer(each))
        }
        pages = [market.filter(wanted, start, start + 2) for start in range(0, 26, 2)]
        offers = [offer for page, _ in pages for offer in page]
        assert {total for _, total in pages} == {len(expected)}
        assert {listing.id: variant.price for listing, variant in offers} == expected
        assert [variant.price for _, variant in offers] == sorted(expected.values(), reverse=dearest)
    found = [listing.id for start in range(0, 26, 2) for listing, _ in market.search("mug", True, start, start + 2)]
    assert found == [listing.id for listing in mugs.values() if listing.variants[0].in_stock]
