"""Reading `--store`: a merchant's own return rules, shipping rates and offers."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import get_args

from errands.catalog.catalog import Catalog
from errands.catalog.money import money_text
from errands.catalog.query import Filter
from errands.kinds.retail.compose.draft import StoreRules
from errands.kinds.retail.compose.offers import with_terms
from errands.kinds.retail.compose.pool import product_name
from errands.kinds.retail.compose.returns import Clause, Rule
from errands.kinds.retail.merchant.form import Form
from errands.kinds.retail.merchant.names import brand_named, category_named, products_named
from errands.kinds.retail.model.layer import Offer, ShippingRate
from errands.kinds.retail.store.pricing import ZERO, method_name

_RULES: tuple[Rule, ...] = get_args(Rule)
_OFFER = ("category", "brand", "products", "min_spend", "expires", "members_only", "exclusive")


def read_rules(path: Path, catalog: Catalog) -> StoreRules:
    """A section that the file leaves out is still drawn for each task."""
    form = Form.read(path, catalog.currency)
    form.expect(optional=("returns", "shipping", "offers", "today"))
    if not any(name in form for name in ("returns", "shipping", "offers")):
        raise form.error("it has no rules; add [[returns]], [[shipping]] or [[offers]], as docs/retail.md shows")
    return StoreRules(
        clauses=_clauses(form, catalog) if "returns" in form else None,
        rates=_rates(form) if "shipping" in form else None,
        offers=_offers(form, catalog) if "offers" in form else None,
        today=form.day("today"),
    )


# Returns


def _clauses(form: Form, catalog: Catalog) -> tuple[Clause, ...]:
    given: dict[tuple[object, ...], tuple[Clause, Form]] = {}
    for section in form.sections("returns"):
        section.expect(optional=(*_RULES, "category", "since"))
        category, since = category_named(section, catalog), section.day("since")
        values = {rule: value for rule in _RULES if (value := _value(section, rule)) is not None}
        if not values:
            raise section.error("this section has no rule; add one, such as window_days = 30")
        if category and "member_extra_days" in values:
            raise section.error("`member_extra_days` holds in every category; move it to the general [[returns]]")
        for rule, value in values.items():
            first, where = given.setdefault((rule, category, since), (Clause(rule, value, category, since), section))
            if first.value != value:
                raise section.error(f"`{rule}` contradicts {where.place}, which has the same scope; keep one")
    if ("window_days", "", None) not in given:
        raise form.error("the returns need a section with `window_days` and no `category` or `since`; add one")
    # Policies go by the narrowest category. What is said of one comes before what is said of a wider one.
    spread: dict[tuple[object, ...], tuple[Clause, Form]] = {}
    narrower = {clause: _narrowest(clause.category, section, catalog) for clause, section in given.values()}
    for clause, section in sorted(given.values(), key=lambda each: len(narrower[each[0]])):
        for name in narrower[clause]:
            own = Clause(clause.rule, clause.value, name, clause.since)
            spread.setdefault((clause.rule, name, clause.since), (own, section))
    clauses = tuple(clause for clause, _ in spread.values())
    for clause, section in spread.values():
        _require_consistent(clause, clauses, section)
    return clauses


def _value(section: Form, rule: Rule) -> Decimal | None:
    readers = {"days": section.days, "percent": section.percent, "fee": section.money, "limit": section.money}
    value = readers.get(rule.rpartition("_")[2], section.flag)(rule)
    if value == 0 and rule in ("cancel_days", "redirect_limit"):
        raise section.error(f"`{rule}` cannot be 0; give a limit, or leave it out to allow that until an order ships")
    return None if value is None else Decimal(value)


def _narrowest(category: str, section: Form, catalog: Catalog) -> list[str]:
    """The categories at the end of the paths that go through this one."""
    if not category:
        return [""]
    found = []
    for name, size in catalog.manifest.categories.items():
        within = catalog.filter(Filter(category=f"{category}>{name}"), 0, 1)[1]
        if 0 < within < size:
            raise section.error(f"only some of {name} are in {category}; name the categories in {category} one by one")
        found += [name] * bool(within)
    return found


def _require_consistent(clause: Clause, clauses: tuple[Clause, ...], section: Form) -> None:
    """Terms of one scope must not both forbid a return and say what it costs."""
    peers = {
        each.rule: each.value for each in clauses if (each.category, each.since) == (clause.category, clause.since)
    }
    if clause.rule == "opened_fee_percent" and clause.value and peers.get("unopened_only"):
        raise section.error("`opened_fee_percent` contradicts `unopened_only`, which takes nothing opened; keep one")
    is_for_returns = clause.rule in ("opened_fee_percent", "return_fee", "member_extra_days")
    if is_for_returns and clause.value and peers.get("window_days") == 0:
        raise section.error(f"`{clause.rule}` contradicts window_days = 0, which allows no returns; keep one")


# Shipping


def _rates(form: Form) -> tuple[ShippingRate, ...]:
    """Several sections of one method are its bands."""
    days: dict[str, int] = {}
    bands: dict[str, dict[Decimal, Decimal]] = {}
    places: dict[str, Form] = {}
    for section in form.sections("shipping"):
        section.expect("price", optional=("method", "days", "min_spend", "free_from"))
        method, taken = method_name(section.text("method")) or "standard", section.days("days")
        if taken is not None and days.setdefault(method, taken) != taken:
            raise section.error(f"`days` contradicts the {days[method]} given for {method} shipping; keep one")
        places.setdefault(method, section)
        for least, price in _bands(section):
            if bands.setdefault(method, {}).setdefault(least, price) != price:
                raise section.error(f"{method} shipping has two prices from a spend of {least}; keep one")
    if not bands:
        raise form.error("`shipping` has no method; add one, or leave it out")
    for method, section in places.items():
        prices = [price for _, price in sorted(bands[method].items())]
        if method not in days:
            raise section.error("it has no `days`; say how many calendar days the order takes to arrive")
        if ZERO not in bands[method]:
            raise section.error(f"{method} shipping has no price for small orders; add one with no `min_spend`")
        if any(prices[prices.index(ZERO) :] if ZERO in prices[1:] else ()):
            raise section.error(f"{method} shipping is free from one spend and has a price from a higher; keep one")
    return tuple(ShippingRate(method, days[method], tuple(sorted(own.items()))) for method, own in bands.items())


def _bands(section: Form) -> Iterator[tuple[Decimal, Decimal]]:
    yield section.money("min_spend") or ZERO, section.money("price") or ZERO
    if (least := section.money("free_from")) is not None:
        yield least, ZERO


# Offers


def _offers(form: Form, catalog: Catalog) -> tuple[Offer, ...]:
    offers: dict[str, Offer] = {}
    for section in form.sections("offers"):
        offer = _offer(section, catalog)
        if offers.setdefault(offer.code, offer) != offer:
            raise section.error(f"the code {offer.code} has other terms above; keep one")
    return tuple(offers.values())


def _offer(section: Form, catalog: Catalog) -> Offer:
    section.expect("code", "off", optional=_OFFER)
    if not re.fullmatch(r"[\w-]{1,40}", code := section.text("code").upper()):
        raise section.error("`code` must be one word of letters and digits; write it as a customer types it")
    products = [each for name in section.texts("products") for each in products_named(section, catalog, name)]
    is_share = bool(re.search(r"%|per ?cent", section.text("off"), re.I))
    offer = Offer(
        code=code,
        percent=section.percent("off") or 0 if is_share else 0,
        amount=ZERO if is_share else section.money("off") or ZERO,
        products=tuple(dict.fromkeys(each.id for each in products)),
        brand=brand_named(section, catalog),
        category=category_named(section, catalog),
        min_spend=section.money("min_spend") or ZERO,
        expires=section.day("expires"),
        members_only=bool(section.flag("members_only")),
        exclusive=bool(section.flag("exclusive")),
    )
    if re.fullmatch(r"[\d.,]+", section.text("off")):
        raise section.error(f"`off` may be a share or an amount; write {section.text('off')}%, or add the currency")
    if not (offer.percent or offer.amount):
        raise section.error("`off` takes nothing off; write a share such as 10%, or an amount")
    scope = Filter(category=offer.category, brand=offer.brand)
    if outside := next((each for each in products if not scope.covers(each)), None):
        raise section.error(f"{outside.title} is not of the offer's `brand` and `category`; remove one or the other")
    if offer.brand and offer.category and not catalog.filter(scope, 0, 1)[1]:
        raise section.error(f"{offer.brand} has no {offer.category}, so the offer covers nothing; correct it")
    names = list(dict.fromkeys(map(product_name, products)))
    return with_terms(offer, partial(money_text, currency=catalog.currency), names)
