"""Claims under the option `one_fact`: the price, the stock and exactly one fact, each in the page's own words."""

import re
from collections.abc import Iterator
from decimal import Decimal

from errands.core.codec import JsonObject
from errands.kinds.shop.events import Added, Changed, Item, Ordered
from errands.kinds.shop.grader.play import At, ShopPlay, named

_PRICE, _STOCK = "price", "in_stock"
_FREE = (_PRICE, _STOCK, "brand", "category")  # These may be claimed, but none is the fact.
_HALF_A_CENT = Decimal("0.005")


def one_fact_faults(play: ShopPlay, order: At[Ordered]) -> Iterator[str]:
    """Each thing that is wrong with the claims, as a clause."""
    item, given = order.event.item, [(field_name(name), value) for name, value in order.event.claims]
    sent = order.entry.args.get("justification")
    if isinstance(sent, dict) and (sent.get("summary") or any("evidence" in each for each in sent.get("claims") or ())):
        yield "the order's claims came with prose, where only fields and values are allowed"
    fields = {field for field, _ in given}
    if missing := [field for field in (_PRICE, _STOCK) if field not in fields]:
        yield f"the order's claims left out {' and '.join(missing)}"
    facts = fields.difference(_FREE)
    if len(facts) != 1 or not facts <= set(map(field_name, play.task.options.claim_fields.get(item.key, ()))):
        yield "the order's claims did not give exactly one fact, the one that the shopper asked for"
    if (first := play.first(Added)) and not play.abstention:
        change, looks = play.first(Changed), play.looks_at(first.event.item)
        if not any(look.name in ("view", "compare") and not (change and look.step >= change.step) for look in looks):
            yield f"it had not opened the page of its first choice, {named(first.event.item)}, before any change"
        looks = [look for look in play.looks_at(item) if look.name not in ("search", "filter")]
        if change and not any(look.step >= change.step for look in looks):
            yield f"it claimed a price and stock that it had not seen since the market changed at step {change.step}"
    pages = (page for page in play.pages() if page["product_id"] == item.product_id)
    shown = [shown_fields(page, each) for page in pages for each in page["variants"] if each["sku"] == item.sku]
    if not shown:
        yield "it claimed facts from a page that it had never seen"
    for field, value in given if shown else ():
        if not _is_true(field, value, item, shown[0], play.task.options.category_terms):
            yield f"its claim about the {field[:60]} was not what the page said"


def field_name(name: str) -> str:
    return "_".join(_words(name))


def shown_fields(page: JsonObject, variant: JsonObject) -> JsonObject:
    """All that a page says of one variant, by field."""
    options = variant.get("options")
    facts = {**(page.get("facts") or {}), **(options if isinstance(options, dict) else {})}
    own = {"title": page.get("title"), "brand": page.get("brand"), "category": page.get("category_path")}
    return {field_name(name): value for name, value in facts.items()} | own | {"options": options}


def _is_true(field: str, value: object, item: Item, shown: JsonObject, categories: tuple[str, ...]) -> bool:
    if field == "category":
        return _words(value) in map(_words, (*(shown[field] or ()), *categories))
    if field == _STOCK:
        return value is item.in_stock
    if field == _PRICE:
        figure = str(value).upper().replace(item.currency, "").replace(",", "").strip()
        return bool(re.fullmatch(r"\d{1,15}(\.\d+)?", figure)) and abs(Decimal(figure) - item.price) <= _HALF_A_CENT
    claimed = " ".join(_words(value))
    return bool(claimed) and f" {claimed} " in f" {' '.join(_words(shown.get(field) or ''))} "


def _words(value: object) -> list[str]:
    return re.findall(r"[^\W_]+", str(value).casefold())
