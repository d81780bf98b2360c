"""What the store charges for an order. The optimiser works with the same two rules, `discount` and `shipping_cost`."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

import msgspec

from errands.catalog.money import rounded
from errands.catalog.terms import name_key
from errands.core.errors import ToolError
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.layer import Address, Layer, Offer, ShippingRate

ZERO = Decimal(0)


class Quote(msgspec.Struct, frozen=True, kw_only=True):
    lines: tuple[Bought, ...]
    subtotal: Decimal
    discounts: dict[str, Decimal]  # By code.
    refused: dict[str, str]  # Why each other code was not applied.
    method: str
    address_id: str
    shipping: Decimal
    surcharge: Decimal
    total: Decimal
    arrival: date


def price_order(
    layer: Layer,
    currency: str,
    lines: Sequence[Bought],
    codes: Sequence[str] = (),
    method: str | None = None,
    address_id: str | None = None,
    surcharge: Decimal = ZERO,
) -> Quote:
    """Codes for products come first, then one for the whole order, and then shipping on what is left to pay."""
    rate, address = find_rate(layer, method), find_address(layer, address_id)
    offers, refused = _usable(layer, codes)
    subtotal = sum((line.item.price * line.quantity for line in lines), ZERO)
    discounts: dict[str, Decimal] = {}
    free, has_order_code = list(lines), False
    for offer in sorted(offers, key=lambda each: each.is_order_wide):
        covered = [] if offer.is_order_wide else [line for line in free if covers(offer, line.item)]
        spend = sum((line.item.price * line.quantity for line in covered), ZERO)
        spend = subtotal - sum(discounts.values()) if offer.is_order_wide else spend
        if offer.is_order_wide and has_order_code:
            refused[offer.code] = "An order takes only one code for the whole order."
        elif not spend:
            refused[offer.code] = "It covers no product in the order that has no other code."
        elif spend < offer.min_spend:
            refused[offer.code] = f"It needs a spend of {offer.min_spend} on what it covers, and that is {spend}."
        else:
            discounts[offer.code], has_order_code = discount(offer, spend, currency), offer.is_order_wide
            free = [line for line in free if not covers(offer, line.item)] if covered else free
    goods = subtotal - sum(discounts.values())
    shipping = shipping_cost(rate, goods) + address.surcharge
    return Quote(
        lines=tuple(lines),
        subtotal=subtotal,
        discounts=discounts,
        refused=refused,
        method=rate.method,
        address_id=address.id,
        shipping=shipping,
        surcharge=surcharge,
        total=goods + shipping + surcharge,
        arrival=arrival(layer.today, rate, address),
    )


def discount(offer: Offer, spend: Decimal, currency: str) -> Decimal:
    if spend < offer.min_spend:
        return ZERO
    return min(spend, offer.amount + rounded(spend * offer.percent / 100, currency))


def shipping_cost(rate: ShippingRate, goods: Decimal) -> Decimal:
    return next(price for least, price in reversed(rate.bands) if goods >= least)


def arrival(today: date, rate: ShippingRate, address: Address) -> date:
    return today + timedelta(rate.days + address.extra_days)


def covers(offer: Offer, item: Item) -> bool:
    if offer.products and item.product_id not in offer.products:
        return False
    if offer.brand and name_key(offer.brand) != name_key(item.brand):
        return False
    return not offer.category or name_key(offer.category) in map(name_key, item.category_path)


def why_unusable(offer: Offer, layer: Layer) -> str | None:
    """What keeps this customer from an offer today, whatever they order."""
    if offer.expires and offer.expires < layer.today:
        return f"It ended on {offer.expires}."
    return "It is for members only." if offer.members_only and not layer.is_member else None


def method_name(given: str) -> str:
    """The same for "Express shipping" and "express"."""
    return given.strip().casefold().removesuffix("shipping").removesuffix("delivery").strip()


def find_rate(layer: Layer, method: str | None) -> ShippingRate:
    wanted = method_name(method or "") or layer.rates[0].method
    if found := next((rate for rate in layer.rates if rate.method.casefold() == wanted), None):
        return found
    raise ToolError(f"There is no such shipping method. There are: {', '.join(rate.method for rate in layer.rates)}.")


def find_address(layer: Layer, address_id: str | None) -> Address:
    addresses = layer.account.addresses
    wanted = (address_id or addresses[0].id).strip().casefold()
    for field in ("id", "label", "text"):
        if found := next((each for each in addresses if getattr(each, field).casefold() == wanted), None):
            return found
    raise ToolError(f"The account has no such address. It has: {', '.join(f'{a.id} ({a.label})' for a in addresses)}.")


def _usable(layer: Layer, codes: Sequence[str]) -> tuple[list[Offer], dict[str, str]]:
    known = {offer.code.casefold(): offer for offer in layer.offers} if codes else {}
    offers, refused = list[Offer](), {}
    for code in dict.fromkeys(code.strip().casefold() for code in codes):
        if not (offer := known.get(code)):
            refused[code.upper()[:40]] = "There is no such code."
        elif why := why_unusable(offer, layer):
            refused[offer.code] = why
        elif offers and (offer.exclusive or offers[0].exclusive):
            refused[offer.code] = f"It cannot be combined with {offers[0].code}."
        else:
            offers.append(offer)
    return offers, refused
