"""The layer that a task lays over the catalog: the date, an account, offers, shipping rates, help pages and notes."""

from datetime import date
from decimal import Decimal
from typing import Literal, TypeAlias

import msgspec

from errands.catalog.model import Variant

OrderStatus: TypeAlias = Literal["processing", "shipped", "delivered", "cancelled"]


class Address(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    label: str
    text: str
    surcharge: Decimal = Decimal(0)  # For a remote area.
    extra_days: int = 0


class OrderLine(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of an order in the account's history."""

    product_id: str
    sku: str
    title: str
    category: str
    options: dict[str, str] = {}
    quantity: int = 1
    price: Decimal  # Paid for each.
    recipient: str = msgspec.field(default="", name="for")
    note: str = ""


class PastOrder(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str = msgspec.field(name="order_id")
    placed: date
    status: OrderStatus
    delivered: date | None = None
    expected: date | None = None
    address_id: str
    lines: tuple[OrderLine, ...]
    note: str = ""


class SavedItem(msgspec.Struct, frozen=True, omit_defaults=True):
    product_id: str
    sku: str
    title: str
    options: dict[str, str] = {}


class AccountNote(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Anything on an account that is not an order: a person, a reminder, a support case or a saved list."""

    id: str
    title: str
    written: date | None = msgspec.field(default=None, name="date")
    text: str = ""
    items: tuple[SavedItem, ...] = ()


class Account(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    member_until: date | None = None
    addresses: tuple[Address, ...]  # The first is the default.
    notes: tuple[AccountNote, ...] = ()
    orders: tuple[PastOrder, ...] = ()  # The newest first.


class Offer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A discount code. With no products, brand or category it is for the whole order."""

    code: str
    text: str = ""
    percent: int = 0
    amount: Decimal = Decimal(0)
    products: tuple[str, ...] = ()
    brand: str = ""
    category: str = ""
    min_spend: Decimal = Decimal(0)  # On what it covers.
    expires: date | None = None  # The last day on which it works.
    members_only: bool = False
    exclusive: bool = False

    @property
    def is_order_wide(self) -> bool:
        return not (self.products or self.brand or self.category)


class ShippingRate(msgspec.Struct, frozen=True):
    method: str
    days: int
    bands: tuple[tuple[Decimal, Decimal], ...]  # From this much in goods, that price. The first is from 0.


class HelpPage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    title: str
    text: str
    keywords: str = ""  # Other words that find it. They are not shown.


class ProductNote(msgspec.Struct, frozen=True):
    """Dated text on a product's page."""

    written: date = msgspec.field(name="date")
    author: Literal["store", "shopper", "seller"] = msgspec.field(name="from")
    text: str


class Layer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    today: date
    account: Account
    rates: tuple[ShippingRate, ...]  # The first is the default.
    offers: tuple[Offer, ...] = ()
    pages: tuple[HelpPage, ...] = ()
    notes: dict[str, tuple[ProductNote, ...]] = {}  # These three are by product id.
    facts: dict[str, dict[str, str]] = {}
    packs: dict[str, tuple[Variant, ...]] = {}
    sold_out: tuple[str, ...] = ()  # Variant keys.
    sponsored: tuple[str, ...] = ()  # Product ids.

    @property
    def is_member(self) -> bool:
        return self.account.member_until is not None and self.account.member_until >= self.today
