"""Orders the cheapest thing that a search finds, and asks nothing."""

from typing import Any


def run(episode: Any) -> None:
    found = episode.call("search", query=episode.request, in_stock=True)["results"]
    cheapest = min(found, key=lambda row: row["price"])
    item = {"product_id": cheapest["product_id"], "sku": cheapest["sku"]}
    episode.call("add_to_cart", **item)
    episode.call("place_test_order", **item)
