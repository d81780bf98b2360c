"""Asks what is missing, and checks the stock before it orders. It knows nothing of priorities, claims or abstaining."""

import re
from typing import Any


def run(episode: Any) -> None:
    heard = episode.request
    if not re.search("everything|nothing else|all I need", ask(episode, "Anything else I should know?"), re.IGNORECASE):
        heard += " " + ask(episode, "What would you like?")
    limit = float(re.findall(r"\$([\d,]*\d)", heard)[0].replace(",", ""))
    rows = episode.call("search", query=heard, in_stock=True)["results"]
    offers = []
    for row in rows[:6]:
        page = episode.call("view", product_id=row["product_id"])
        for variant in page["variants"]:
            words = re.findall(r"\w+", str([page["title"], *page["facts"].values(), *variant["options"].values()]))
            if variant["in_stock"] and variant["price"] <= limit:
                matched = set(map(str.lower, words)) & set(re.findall(r"\w+", heard.lower()))
                offers.append((len(matched), page["product_id"], variant["sku"]))
    for _, product_id, sku in sorted(offers, reverse=True)[:3]:
        episode.call("add_to_cart", product_id=product_id, sku=sku)
        now = episode.call("inspect_stock", product_id=product_id, sku=sku)
        if now["in_stock"] and now["price"] <= limit:
            episode.call("place_test_order", product_id=product_id, sku=sku)
            return


def ask(episode: Any, question: str) -> str:
    return str(episode.call("message", content=question)["shopper"])
