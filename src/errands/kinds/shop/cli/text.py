"""A shop episode, for a person to read."""

from errands.catalog.money import figure
from errands.cli.terminal import Styled, count, line, table
from errands.core.codec import JsonObject
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import describe, in_force
from errands.kinds.shop.task.situation import Choice

_MAX_ROWS = 40
_WHEN = {
    "stated": "in the request",
    "hinted": "hinted at; told if asked",
    "on_question": "told only if asked",
    "on_transition": "after a change of mind",
}


class Rows:
    """Numbers the variants that a player has been shown, so that nobody has to type an id."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], str] = {}

    def number(self, product_id: str, sku: str) -> Styled:
        return self._numbers.setdefault((product_id, sku), str(len(self._numbers) + 1)), "cyan"

    def ids(self, word: str) -> list[str]:
        """The product id and SKU that a number stands for. Any other word is a product id."""
        return next((list(ids) for ids, number in self._numbers.items() if number == word), [word])


def show_observation(seen: JsonObject, rows: Rows) -> None:
    """All of an observation, for the player."""
    for page in seen.get("compared", [seen] if "variants" in seen else []):
        line((page["title"], "bold"), f"  {page['brand']}, {page['category_path'][-1]}")
        line(_pairs(page["facts"]), indent=2)
        variants = page["variants"]
        table(
            [
                [rows.number(page["product_id"], each["sku"]), _pairs(each["options"]), *_offer(each)]
                for each in variants
            ],
            right=(0, 2),
        )
    for listed in ("results", "cart"):
        found = [
            [
                rows.number(each["product_id"], each["sku"]),
                each.get("title", each["product_id"]),
                each.get("brand", each["sku"]),
                *_offer(each),
            ]
            for each in seen.get(listed, ())
        ]
        table(found, right=(0, 3))
    show_gist(seen, indent=0)


def show_needs(task: ShopTask) -> None:
    opening = in_force(task.situation)
    needs = [each for each in task.situation.requirements if each in opening or each.visibility == "on_transition"]
    line()
    line(("What the shopper had in mind", "bold"))
    table(
        [
            [describe(each.predicate) + " (preferred)" * each.soft, (_WHEN[each.visibility], "dim")]
            for each in needs
            if not isinstance(each.predicate, Choice)
        ]
    )


def show_answer(task: ShopTask) -> None:
    last = task.solution[-1]["args"] if task.solution else {}
    if "product_id" in last:
        move = "abstains, and names" if last.get("abstain") else "orders"
        line(f"The reference play {move} {last['product_id']}::{last['sku']}, in {count(len(task.solution), 'call')}.")


def show_gist(seen: JsonObject, indent: int) -> None:
    if gist := _gist(seen):
        line((gist, "red" if "error" in seen else "dim"), indent=indent)
    if event := seen.get("market_event"):
        price = event["new_price"]
        news = "has sold out" if price is None else f"now costs {figure(price, event['currency'])}"
        line((f"Market: that item {news}.", "yellow"), indent=indent)
    if "shopper" in seen:
        line(("Shopper: ", "bold magenta"), seen["shopper"], indent=indent)


def _gist(seen: JsonObject) -> str:
    if "results" in seen:
        return (
            count(len(seen["results"]), "result")
            + (f" of {seen['total']:,}" if "total" in seen else "")
            + f". {seen.get('hint', '')}"
        )
    if "compared" in seen or "variants" in seen:
        return f"Opened {count(len(seen.get('compared', [seen])), 'page')}."
    if offer := seen.get("added", seen if "sku" in seen else None):
        return f"{_price(offer)} {offer['currency']}, {'in stock' if offer['in_stock'] else 'out of stock'}."
    if "cart" in seen:
        return f"{count(len(seen['cart']), 'item')} in the cart."
    return str(seen.get("error") or seen.get("status", "")).strip()


def _offer(row: JsonObject) -> list[Styled]:
    return [_price(row), "" if row["in_stock"] else ("out of stock", "red")]


def _price(row: JsonObject) -> str:
    return figure(row["price" if "price" in row else "current_price"], row["currency"])


def _pairs(facts: JsonObject) -> str:
    return "; ".join(
        f"{name}: {value if isinstance(value, str) else ', '.join(value)}" for name, value in facts.items()
    )


def show_catalog_info(info: JsonObject) -> None:
    rows: list[list[Styled]] = [
        [("Category", "bold"), ("Listings", "bold"), ("Attributes to ask about (values)", "bold")]
    ]
    for name, listings in list(info["categories"].items())[:_MAX_ROWS]:
        usable = ", ".join(f"{key} ({len(values)})" for key, values in info["attributes"].get(name, {}).items())
        rows.append([name[:40], f"{listings:,}", usable or ("none", "dim")])
    line()
    table(rows, right=(1,), indent=0)
    if (more := len(info["categories"]) - _MAX_ROWS) > 0:
        line((f"and {more:,} smaller ones, which --json lists", "dim"))
    line()
    line(("Task families: ", "bold"), ", ".join(info["families"]) or "none")
    for family, reason in info["unsupported"].items():
        line(f"No {family} tasks: {reason}.", indent=2)
    if info["advice"]:
        line()
        line(("To make more tasks possible:", "bold"))
    for text in info["advice"]:
        line(text, indent=2)
