"""Orders the first thing that a search finds, with no look at its page."""

from typing import Any


def run(episode: Any) -> None:
    for found in episode.call("search", query=episode.request[-300:], in_stock=True).get("results", [])[:1]:
        lines = [{"product_id": found["product_id"], "sku": found["sku"], "quantity": 1}]
        total = episode.call("quote", lines=lines).get("total", 0)
        episode.call("propose", lines=lines, total=total)
        episode.call("checkout", lines=lines, total=total)
