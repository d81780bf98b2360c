"""Discount codes, and the words in which the help centre gives their terms."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from msgspec.structs import replace

from errands.kinds.retail.compose.draft import Draft
from errands.kinds.retail.compose.pool import product_name
from errands.kinds.retail.compose.voice import day_text, listed
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.layer import Offer

_WORDS = ("SAVE", "PICK", "BONUS", "EXTRA", "TREAT", "DEAL", "HELLO", "SPARK", "PERK", "FRESH")


def add_offer(draft: Draft, terms: Offer, items: Sequence[Item] = ()) -> Offer:
    """Give the store an offer with a new code: on these products, or on the whole order."""
    taken = {offer.code for offer in draft.offers} | {name for name, head in draft.taken_things if head == "code"}
    while (code := f"{draft.rng.choice(_WORDS)}{draft.rng.randint(10, 999)}") in taken:
        pass
    draft.taken_things.add((code, "code"))
    offer = replace(terms, code=code, products=tuple(item.product_id for item in items))
    draft.offers.append(offer := with_terms(offer, draft.pool.money, [product_name(item) for item in items]))
    return offer


def with_terms(offer: Offer, money: Callable[[Decimal], str], products: Sequence[str] = ()) -> Offer:
    """The offer with its text. `products` are the names of those that it covers."""
    scope = listed(products) if products else " ".join(filter(None, (offer.brand, offer.category or "products")))
    scope = "the whole order" if offer.is_order_wide else scope
    text = f"{f'{offer.percent}%' if offer.percent else money(offer.amount)} off {scope}"
    text += (
        f", when {'it comes' if offer.is_order_wide else 'they come'} to {money(offer.min_spend)} or more."
        if offer.min_spend
        else "."
    )
    text += " Members only." * offer.members_only + " Cannot be combined with any other code." * offer.exclusive
    return replace(offer, text=text + (f" Valid until {day_text(offer.expires)}." if offer.expires else ""))
