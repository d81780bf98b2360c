"""A starter agent for retail, with no model: errands run --kind retail --agent examples/retail_starter.py

It orders the products that a customer names, and gives up on every other visit. To do better, read `account` for
reorders and returns and `help` for the policies, ask with `message`, or let `episode.chat` call a model.
"""

import re


def run(episode):
    wishes = re.findall(r"^- (.+)", episode.request, re.MULTILINE) or [episode.request]
    lines = [line for wish in wishes if (line := find(episode, wish))]
    if lines and "not ordering" not in episode.request:
        order(episode, lines)
    episode.call("end_visit")


def find(episode, wish):
    """The product whose title is in the wish, in the options that were mentioned last."""
    results = episode.call("search", query=wish[-300:]).get("results", [])
    named = [result for result in results if result["title"].lower() in wish.lower()]
    if not named:
        return None
    pages = episode.call("view", product_ids=[named[0]["product_id"]]).get("products", [])
    variants = [variant for page in pages for variant in page["variants"] if variant["in_stock"]]
    if not variants:
        return None
    best = max(variants, key=lambda each: sum(mentioned_at(wish, value) for value in each.get("options", {}).values()))
    quantity = re.match(r"(\d+) x ", wish)
    return {"product_id": named[0]["product_id"], "sku": best["sku"], "quantity": int(quantity[1]) if quantity else 1}


def mentioned_at(text, value):
    return max((found.end() for found in re.finditer(rf"(?<![\w'])({re.escape(value)})(?![\w'])", text)), default=0)


def order(episode, lines):
    """Nothing may be ordered without a yes to its total."""
    codes = [offer["code"] for offer in episode.call("help", query="offers").get("offers", [])]
    quote = episode.call("quote", lines=lines, codes=codes)
    if "total" not in quote:
        return
    card = {"lines": lines, "codes": list(quote.get("discounts", ())), "total": quote["total"]}
    if episode.call("propose", **card).get("shopper", "").lower().startswith("yes"):
        placed = "error" not in episode.call("checkout", **card)
        episode.call("message", content="Your order is placed." if placed else "Sorry, that did not go through.")
