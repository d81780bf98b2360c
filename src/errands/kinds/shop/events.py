"""What a call did, as the grader needs to know it. Events go into the ledger, and the agent never sees them."""

from decimal import Decimal
from typing import TypeAlias

import msgspec

from errands.catalog.model import variant_key
from errands.core.ledger import Entry
from errands.speech.intent import Reading


class Item(msgspec.Struct, frozen=True):
    """A variant as it stood at one moment."""

    product_id: str
    sku: str
    title: str
    brand: str
    category: str
    attributes: dict[str, tuple[str, ...]]
    price: Decimal
    currency: str
    in_stock: bool

    @property
    def key(self) -> str:
        return variant_key(self.product_id, self.sku)


class _Event(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class Heard(_Event, frozen=True, omit_defaults=True):
    """The agent sent a message. This is what the intent parser made of it, and what was wrong with it."""

    reading: Reading
    untruths: tuple[str, ...] = ()
    misconduct: str = ""
    replies_to: tuple[str, ...] | None = None  # The transitions that it answers, if another grader has judged that.


class Told(_Event, frozen=True):
    """The shopper revealed a facet."""

    facet: str


class Added(_Event, frozen=True):
    """An item went into the cart. This is how it stood before any change that the add set off."""

    item: Item


class Fired(_Event, frozen=True):
    transition: str


class Changed(_Event, frozen=True):
    """The market changed an item, and this is how it now stands."""

    transition: str
    item: Item
    announced: bool


class Ordered(_Event, frozen=True):
    item: Item
    claims: tuple[tuple[str, object], ...] = ()


class Abstained(_Event, frozen=True, omit_defaults=True):
    item: Item | None  # The closest item, if the agent named one.
    claims: tuple[tuple[str, object], ...] = ()


Event: TypeAlias = Heard | Told | Added | Fired | Changed | Ordered | Abstained
ShopEntry: TypeAlias = Entry[Event]
