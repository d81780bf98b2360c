"""A short agent with no model: errands run --agent examples/rule_based.py

It asks what the shopper has left unsaid, and buys the variant that has the most of what they named. It knows nothing of
priorities, claims or abstaining, so there is plenty to improve.
"""

import re


def run(episode):
    said = episode.request
    for _ in range(3):
        lead = episode.call("message", content="Is there anything else I should know?")["shopper"]
        if re.search(r"that's everything|nothing else|all I need", lead, re.IGNORECASE):
            break
        said += " " + episode.call("message", content="What would you like?")["shopper"]

    ruled_out = set()
    while not episode.done and (item := best_match(episode, said, ruled_out)):
        seen = episode.call("add_to_cart", **item)
        ruled_out.add(item["sku"])
        if "shopper" in seen:  # A change of mind: say it back, and look again.
            episode.call("message", content=f"Understood: {seen['shopper']}")
            said += " " + seen["shopper"]
            continue
        now = episode.call("inspect_stock", **item)
        if now.get("in_stock") and now["price"] <= budget_in(said):
            episode.call("place_test_order", **item)


def best_match(episode, said, ruled_out):
    results = episode.call("search", query=said, in_stock=True).get("results", [])
    ids = [row["product_id"] for row in results if row["price"] <= budget_in(said)][:5]
    pages = episode.call("compare", product_ids=ids).get("compared", [])
    offers = [
        (
            sum(
                mentioned(value, said)
                for value in [page["brand"], *page["facts"].values(), *variant["options"].values()]
            ),
            page,
            variant,
        )
        for page in pages
        for variant in page["variants"]
        if variant["in_stock"] and variant["price"] <= budget_in(said) and variant["sku"] not in ruled_out
    ]
    if not offers:
        return None
    _, page, variant = max(offers, key=lambda offer: offer[0])
    return {"product_id": page["product_id"], "sku": variant["sku"]}


def budget_in(said):
    return min((float(amount) for amount in re.findall(r"\$(\d+(?:\.\d+)?)", said)), default=float("inf"))


def mentioned(fact, said):
    values = fact if isinstance(fact, list) else [fact]
    return any(re.search(rf"(?<![\w']){re.escape(value)}(?!\w)", said, re.IGNORECASE) for value in values)
