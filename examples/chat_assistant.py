"""An adapter for a chat assistant that speaks text and has its own search.

    ASSISTANT_URL=http://127.0.0.1:5000/chat errands run --catalog export.csv --agent examples/chat_assistant.py

Its replies go to the shopper, and its pick goes to the cart and then the order. Change `ask_assistant` to call yours,
which must search the same catalog, so that its ids are the store's.
"""

import json
import os
import urllib.request


def ask_assistant(history):
    """From the conversation so far to {"text": ..., "pick": {"product_id": ..., "sku": ...} or None}."""
    body = json.dumps({"messages": history}).encode()
    request = urllib.request.Request(os.environ["ASSISTANT_URL"], body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=120) as response:
        return json.load(response)


def run(episode):
    history = [{"role": "user", "content": episode.request}]
    while not episode.done:
        answer = ask_assistant(history)
        history.append({"role": "assistant", "content": answer["text"]})
        seen = episode.call("message", content=answer["text"][:2000])
        news = try_to_order(episode, answer["pick"]) if answer.get("pick") else seen.get("shopper", seen.get("error"))
        history.append({"role": "user", "content": news})


def try_to_order(episode, pick):
    """Order the pick, or say what stood in the way, as a customer at the checkout would."""
    seen = episode.call("add_to_cart", **pick)
    if "error" in seen or "shopper" in seen:
        return seen.get("shopper") or seen["error"]
    now = episode.call("inspect_stock", **pick)
    if not now.get("in_stock"):
        return "That one has sold out. Please find me another."
    if now["price"] != seen["cart"][-1]["price_at_add"]:
        return f"That one now costs {now['price']} {now['currency']}. Please find me another."
    return episode.call("place_test_order", **pick).get("error")
