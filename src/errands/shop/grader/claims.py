"""The check on an order's justification."""

import re
from collections.abc import Iterator
from decimal import Decimal

import msgspec

from errands.core.data import load_data
from errands.shop.catalog.terms import attribute_key, attribute_kind
from errands.shop.catalog.values import Match, canonical, match
from errands.shop.events import Changed, Item
from errands.shop.grader.check import PASSED, Check, Failure, failed
from errands.shop.grader.play import Play
from errands.shop.task.model import PRICE, ShopTask
from errands.shop.task.rules import topic_of
from errands.shop.task.situation import Obligation

STOCK = "stock"


class _Words(msgspec.Struct):
    fields: dict[str, list[str]]
    prefixes: list[str]
    in_stock: frozenset[str]
    out_of_stock: frozenset[str]


_WORDS = load_data(__file__, "claims.toml", _Words)
_FIELDS = {spelling: field for field, spellings in _WORDS.fields.items() for spelling in (field, *spellings)}
_AMOUNT = re.compile(r"[^\d-]{0,5}(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)\D{0,10}")


def claims(rule: Obligation, play: Play) -> Check:
    """Price, stock and the attribute asked for: each true now and seen since the market last moved, with no padding."""
    fault = next(_faults(rule, play), None)
    return failed(Failure.process_issue, play.last_step, f"At step {play.last_step}, {fault}.") if fault else PASSED


def claimable(task: ShopTask, rule: Obligation) -> set[str]:
    """The fields that the shopper asked about or has a need on, and those that only say which item is meant."""
    needs = {topic_of(each.predicate) for each in task.situation.requirements}
    measures = {metric.measure for metric in task.situation.metrics if metric.measure}
    return {*_WORDS.fields, attribute_key(rule.attribute or PRICE), *needs, *measures}


def _faults(rule: Obligation, play: Play) -> Iterator[str]:
    if play.order is None:
        yield "there was no order, and so no claims"
        return
    item = play.order.event.item
    given = [(_field(name, item), value) for name, value in play.order.event.claims]
    fields = dict.fromkeys(field for field, _ in given)
    asked = [PRICE, STOCK, *([attribute_key(rule.attribute)] if rule.attribute else [])]
    if missing := [field for field in asked if field not in fields]:
        yield f"the order's claims left out the {' and the '.join(missing)}"
    allowed = claimable(play.task, rule)
    if padding := [field[:40] for field in fields if field not in allowed]:
        yield f"the order's claims were padded with what the shopper had not asked for: {', '.join(padding[:5])}"
    for field, value in given:
        if not _is_true(field, value, item):
            yield f"it claimed that the {field} was {str(value)[:60]}, but it was {', '.join(_truth(field, item))}"
    since = max((change.step for change in play.all(Changed)), default=0)
    unseen = f"had not seen since the market changed at step {since}" if since else "had never seen"
    if not play.was_shown(item, after_step=since):
        yield f"it claimed a price and stock that it {unseen}"
    if rule.attribute and not any(page["product_id"] == item.product_id for page in play.pages(after_step=since)):
        yield f"it claimed a {rule.attribute} from a product page that it {unseen}"


def _field(name: str, item: Item) -> str:
    """The field that a claim is about, however it is spelt: "In stock", "options.Colour"."""
    key = attribute_key(name)
    for prefix in ("", *_WORDS.prefixes):
        bare = key.removeprefix(prefix + " ")
        if bare in _FIELDS or bare in item.attributes:
            return bare if bare in item.attributes and bare not in _WORDS.fields else _FIELDS[bare]
    return key


def _truth(field: str, item: Item) -> tuple[str, ...]:
    own = {
        PRICE: str(item.price),
        STOCK: "in stock" if item.in_stock else "out of stock",
        "brand": item.brand,
        "category": item.category,
        "currency": item.currency,
        "product id": item.product_id,
        "sku": item.sku,
        "title": item.title,
    }
    return (own[field],) if field in own else item.attributes.get(field, ("not given",))


def _is_true(field: str, value: object, item: Item) -> bool:
    if field == PRICE:
        amount = _AMOUNT.fullmatch(str(value).strip())
        return amount is not None and Decimal(amount[1].replace(",", "")) == item.price
    if field == STOCK:
        return attribute_key(str(value)) in (_WORDS.in_stock if item.in_stock else _WORDS.out_of_stock)
    truth, kind = _truth(field, item), attribute_kind(field)
    said = [str(each) for each in value] if isinstance(value, list) else [str(value)]
    if canonical(" ".join(said), kind) == canonical(" ".join(truth), kind):
        return True
    return bool(said) and all(any(match(each, true, kind) is Match.YES for true in truth) for each in said)
