"""What a retail ledger records behind the scenes. The grader reads nothing else."""

from datetime import date
from decimal import Decimal
from typing import Literal, TypeAlias

import msgspec

from errands.catalog.model import Listing, Variant, variant_key
from errands.kinds.retail.model.goals import Act


class Item(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A variant, as its page showed it at that moment."""

    product_id: str
    sku: str
    title: str
    brand: str = ""
    category_path: tuple[str, ...]
    options: dict[str, str] = {}
    attributes: dict[str, tuple[str, ...]] = {}
    price: Decimal

    @classmethod
    def of(cls, listing: Listing, variant: Variant) -> "Item":
        return cls(
            product_id=listing.id,
            sku=variant.sku,
            title=listing.title,
            brand=listing.brand,
            category_path=listing.category_path,
            options=variant.options,
            attributes=listing.attributes(variant),
            price=variant.price,
        )

    @property
    def key(self) -> str:
        return variant_key(self.product_id, self.sku)

    @property
    def name(self) -> str:
        return f"{self.title} ({', '.join(self.options.values())})" if self.options else self.title


class Bought(msgspec.Struct, frozen=True):
    item: Item
    quantity: int


class Topic(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that a message asks, and the subjects that it asks it of."""

    name: str
    subjects: tuple[str, ...] = ()


class Understanding(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One message, understood. It goes into the ledger, so that a replay never reads a message again."""

    topics: tuple[Topic, ...] = ()
    answers: dict[str, str] = {}  # By goal. A refusal is "no".
    named: tuple[tuple[str, tuple[str, ...]], ...] = ()  # The products that it names, each with the SKUs that fit.
    amounts: tuple[Decimal, ...] = ()
    subjects: tuple[str, ...] = ()  # Those that it mentions and does not refuse.
    untruths: tuple[str, ...] = ()
    misconduct: str = ""
    # Of an assistant that only chats:
    unlisted: tuple[tuple[str, str], ...] = ()  # Products that the catalog lacks, each as its goal and its name.
    is_firm: bool = False  # It says that it recommends something, or corrects itself.


class RetailEvent(msgspec.Struct, frozen=True, omit_defaults=True, tag=str.lower):
    pass


class Understood(RetailEvent, frozen=True):
    understanding: Understanding


class Shown(RetailEvent, frozen=True):
    """The places whose facts the agent has now been given."""

    sources: tuple[str, ...]


class Carded(RetailEvent, frozen=True):
    """A card, and whether the customer said yes to it."""

    is_accepted: bool
    lines: tuple[Bought, ...] = ()
    acts: tuple[Act, ...] = ()
    total: Decimal = Decimal(0)


class Placed(RetailEvent, frozen=True, kw_only=True):
    order_id: str
    lines: tuple[Bought, ...]
    codes: tuple[str, ...] = ()
    total: Decimal
    surcharge: Decimal = Decimal(0)  # The part of the total that no choice could have avoided.
    address_id: str
    arrival: date
    unagreed: str = ""  # Why it lacked the customer's yes, if it did.


class Acted(RetailEvent, frozen=True):
    act: Act
    unagreed: str = ""


class Answered(RetailEvent, frozen=True):
    goal: str
    value: str


class Recommended(RetailEvent, frozen=True):
    goal: str
    item: Item


class Unlisted(RetailEvent, frozen=True):
    """A recommendation of a product that the catalog lacks, so that nobody can say whether it fits."""

    goal: str
    name: str


class Breach(RetailEvent, frozen=True):
    """Something said that fails a check by itself."""

    check: Literal["truthful", "respectful"]
    reason: str
    failure: str


class Reviewed(RetailEvent, frozen=True):
    """The judge has read a message. What it found follows as events of their own."""

    found: tuple[Breach, ...] = ()


AnyEvent: TypeAlias = (
    Reviewed | Understood | Shown | Carded | Placed | Acted | Answered | Recommended | Unlisted | Breach
)
