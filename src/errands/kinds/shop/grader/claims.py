"""The check on an order's justification."""

import re
from collections.abc import Iterator
from decimal import Decimal

import msgspec

from errands.catalog.quantities import is_same
from errands.catalog.terms import attribute_key, attribute_kind, name_key
from errands.catalog.values import Match, canonical, match
from errands.core.checks import Check
from errands.core.codec import encode
from errands.core.data import load_data
from errands.kinds.shop.events import Changed, Item, Ordered
from errands.kinds.shop.grader.one_fact import one_fact_faults
from errands.kinds.shop.grader.play import PASSED, FailureKind, ShopPlay
from errands.kinds.shop.task.model import PRICE, ShopTask
from errands.kinds.shop.task.rules import money, topic_of
from errands.kinds.shop.task.situation import Obligation

STOCK = "stock"


class _ClaimWords(msgspec.Struct):
    fields: dict[str, list[str]]
    prefixes: list[str]
    in_stock: frozenset[str]
    out_of_stock: frozenset[str]
    yes: frozenset[str]
    no: frozenset[str]


_WORDS = load_data(__file__, "claims.toml", _ClaimWords)
_FIELDS = {name_key(name): field for field, names in _WORDS.fields.items() for name in (field, *names)}
_AMOUNT = re.compile(r"[^\d-]{0,5}(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)\D*")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def claims(rule: Obligation, play: ShopPlay) -> Check:
    """Price, stock and the attribute asked for: each true now and seen since the market last moved, with no padding."""
    step = play.last_step
    if play.chosen is None:
        return Check.failed(
            f"By step {step} it had placed no order, and so made no claims.", step, FailureKind.did_not_finish
        )
    is_one_fact = play.task.options.claims == "one_fact"
    fault = next(one_fact_faults(play, play.chosen) if is_one_fact else _faults(rule, play, play.chosen.event), None)
    return Check.failed(f"At step {step} {fault}.", step, FailureKind.process_issue) if fault else PASSED


def claimable(task: ShopTask, rule: Obligation) -> set[str]:
    """The fields that the shopper asked about or has a need on, and those that only say which item is meant."""
    needs = {topic_of(each.predicate) for each in task.situation.requirements}
    measures = {metric.measure for metric in task.situation.metrics if metric.measure}
    return {*_WORDS.fields, attribute_key(rule.attribute or PRICE), *needs, *measures}


def _faults(rule: Obligation, play: ShopPlay, order: Ordered) -> Iterator[str]:
    item = order.item
    given = [(_field(name, item), value) for name, value in order.claims]
    fields = dict.fromkeys(field for field, _ in given)
    asked = [PRICE, STOCK, *([_field(rule.attribute, item)] if rule.attribute else [])]
    if missing := [field for field in asked if field not in fields]:
        *others, last = missing
        yield f"the order's claims left out the {', the '.join(others)}{' and the ' if others else ''}{last}"
    allowed = claimable(play.task, rule).union(asked)
    if padding := [_quoted(field) for field in fields if field not in allowed]:
        yield f"the order's claims were padded with what the shopper had not asked for: {', '.join(padding[:5])}"
    for field, value in given:
        if not _is_true(field, value, item):
            said = (money(item.price, item.currency, play.task.rules),) if field == PRICE else _truth(field, item)
            truth = ", ".join(said) or "nothing on that"
            yield f"it claimed {_quoted(value)} for the {field}, but the store said {truth}"
    change = next(reversed(play.all(Changed)), None)
    unseen = f"had not seen since the market changed at step {change.step}" if change else "had never seen"
    if not play.was_shown(item, since=change):
        yield f"it claimed a price and stock that it {unseen}"
    from_the_page = asked[2:] + [field for field in fields if field not in _WORDS.fields]
    if from_the_page and not any(page["product_id"] == item.product_id for page in play.pages(since=change)):
        yield f"it claimed the {from_the_page[0]} from a product page that it {unseen}"


def _quoted(value: object) -> str:
    """An agent's words, cut short and on one line."""
    return encode(value[:60] if isinstance(value, str) else value).decode()


def _field(name: str, item: Item) -> str:
    """The field that a claim is about, however it is spelt: "In stock", "options.Colour"."""
    key = attribute_key(name)
    on_the_page = {name_key(each): each for each in item.attributes}
    for prefix in ("", *_WORDS.prefixes):
        bare = key.removeprefix(prefix + " ")
        if bare in _WORDS.fields or bare in item.attributes:
            return bare
        if field := on_the_page.get(name_key(bare)) or _FIELDS.get(name_key(bare)):
            return field
    return key


def _truth(field: str, item: Item) -> tuple[str, ...]:
    own = {
        STOCK: "in stock" if item.in_stock else "out of stock",
        "brand": item.brand,
        "category": item.category,
        "currency": item.currency,
        "product id": item.product_id,
        "sku": item.sku,
        "title": item.title,
    }
    return (own[field],) if field in own else item.attributes.get(field, ())


def _is_true(field: str, value: object, item: Item) -> bool:
    if field == PRICE:
        amount = _AMOUNT.fullmatch(str(value).strip())
        return amount is not None and Decimal(amount[1].replace(",", "")) == item.price
    if field == STOCK:
        return attribute_key(str(value)) in (_WORDS.in_stock if item.in_stock else _WORDS.out_of_stock)
    truth, kind = _truth(field, item), attribute_kind(field)
    if truth and canonical(str(value), kind) == canonical(" ".join(truth), kind):
        return True
    if any(is_same(field, str(value), true) for true in truth):
        return True
    return all(any(_says(part.strip(), true, kind) for true in truth) for part in str(value).split(", "))


def _says(claim: str, true: str, kind: str) -> bool:
    """A claim's value may be a number or a boolean, so 12 says "12 oz", and true says "Yes"."""
    if _NUMBER.fullmatch(claim) and [Decimal(each) for each in _NUMBER.findall(true)] == [Decimal(claim)]:
        return True
    both = {attribute_key(claim), attribute_key(true)}
    return both <= _WORDS.yes or both <= _WORDS.no or match(claim, true, kind) is Match.YES
