"""Each step of a shop episode as it looked to the agent, and the events that it did not see."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from errands.core.data import load_data
from errands.core.ledger import Entry, Ledger
from errands.kinds.shop.events import Abstained, Added, Changed, Event, Fired, Heard, Ordered, Told
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import describe, money, requirement_changes, revealed_by
from errands.kinds.shop.task.situation import Choice
from errands.viewer.prose import brief

_READINGS = load_data(__file__, "readings.toml", dict[str, str])
_KEY = re.compile(r'" \([^\s()]{1,200}::[^\s()]{1,200}\)')
_TONES = {"message": "voice", "add_to_cart": "accent", "remove_from_cart": "accent", "place_test_order": "accent"}


class ShownOffer(msgspec.Struct, frozen=True):
    """A search result, a variant, a line of the cart or an answer on stock."""

    product_id: str = ""
    sku: str = ""
    title: str = ""
    brand: str = ""
    options: dict[str, str] = {}
    price: Decimal | None = None
    current_price: Decimal | None = None
    price_at_add: Decimal | None = None
    currency: str = ""
    in_stock: bool = True

    def __post_init__(self) -> None:
        if not all(each is None or each.is_finite() for each in (self.price, self.current_price, self.price_at_add)):
            raise ValueError("a price is not a number")

    @property
    def cost(self) -> str:
        return price_text(self.current_price if self.price is None else self.price, self.currency)


class ProductPage(msgspec.Struct, frozen=True):
    product_id: str
    title: str
    variants: tuple[ShownOffer, ...]
    brand: str = ""
    facts: dict[str, str | tuple[str, ...]] = {}

    @property
    def cost(self) -> str:
        priced = sorted((each for each in self.variants if each.price), key=lambda each: each.price or 0)
        return "" if not priced else ("" if priced[0].price == priced[-1].price else "from ") + priced[0].cost


class _Order(msgspec.Struct, frozen=True):
    target: ShownOffer
    price_at_order: Decimal | None = None
    currency: str = ""


class _MarketEvent(msgspec.Struct, frozen=True):
    target: ShownOffer
    new_price: Decimal | None = None
    currency: str = ""


class StoreObservation(msgspec.Struct, frozen=True):
    """An observation of the store."""

    shopper: str = ""
    results: tuple[ShownOffer, ...] | None = None
    total: int | None = None
    hint: str = ""
    compared: tuple[ProductPage, ...] = ()
    cart: tuple[ShownOffer, ...] | None = None
    added: ShownOffer | None = None
    stock: ShownOffer | None = None
    market_event: _MarketEvent | None = None
    order: _Order | None = None
    status: str = ""

    @property
    def is_understood(self) -> bool:
        return self != StoreObservation()


class Aside(NamedTuple):
    """Something that the agent did not see."""

    tone: str
    text: str


class Scenes:
    """An archive's observations may have any shape. One that does not fit is left to be shown as it is."""

    def __init__(self, ledger: Ledger, task: ShopTask | None) -> None:
        self._task = task
        self.seen = {entry.step: _seen(entry) for entry in ledger}
        self.events = {entry.step: events_of(entry) for entry in ledger}
        self.first_shown: dict[str, int] = {}  # By product id.
        self.first_opened: dict[str, int] = {}
        self._titles: dict[str, str] = {}
        self._options: dict[tuple[str, str], str] = {}
        for step, seen in self.seen.items():
            self._learn(step, seen)
        market = {step: "warn" for step in self.seen if self._has_news(step)}
        self.tones = {entry.step: _TONES[entry.name] for entry in ledger if entry.name in _TONES} | market

    def name(self, product_id: object, sku: object = None) -> str:
        """The cart gives only ids, so an item is named from wherever else it turned up."""
        title, options = self._titles.get(str(product_id)), self._options.get((str(product_id), str(sku)))
        return f"{title}, {options}" if title and options else title or str(product_id)

    def reading(self, step: int) -> str:
        """How the shopper understood the step's message."""
        heard = next((event.reading for event in self.events[step] if isinstance(event, Heard)), None)
        return f"{_READINGS[heard.intent]} {' and '.join(heard.asked)}".strip() if heard else ""

    def asides(self, step: int) -> list[Aside]:
        asides = [aside for event in self.events[step] for aside in self._asides(event)]
        if (news := self.seen[step].market_event) and not self.events[step]:
            name = self.name(news.target.product_id, news.target.sku)
            asides.append(_market(name, price_text(news.new_price, news.currency), announced=True))
        return asides

    def _has_news(self, step: int) -> bool:
        return bool(self.seen[step].market_event) or any(isinstance(event, Fired) for event in self.events[step])

    def _learn(self, step: int, seen: StoreObservation) -> None:
        products: list[ShownOffer | ProductPage] = [*(seen.results or ()), *seen.compared]
        for product in products:
            self._titles.setdefault(product.product_id, product.title)
            self.first_shown.setdefault(product.product_id, step)
        for page in seen.compared:
            self.first_opened.setdefault(page.product_id, step)
            self._options |= {(page.product_id, each.sku): ", ".join(each.options.values()) for each in page.variants}
        for event in self.events[step]:
            if isinstance(event, Added | Ordered | Abstained) and event.item:
                self._titles.setdefault(event.item.product_id, event.item.title)

    def _asides(self, event: Event) -> Iterator[Aside]:
        if isinstance(event, Changed):
            item = event.item
            price = money(item.price, item.currency) if item.in_stock else ""
            yield _market(self.name(item.product_id, item.sku), price, announced=event.announced)
        elif isinstance(event, Told) and self._task:
            yield Aside("good", f"The agent learns: {_told(self._task, event.facet)}.")
        elif isinstance(event, Fired) and self._task and (changes := _revision(self._task, event.transition)):
            yield Aside("warn", f"The shopper changes their mind, and {' and '.join(changes)}.")


class _Claim(msgspec.Struct):
    field: str
    value: object


class _Justification(msgspec.Struct):
    claims: list[_Claim]


def claims_in(justification: object) -> str:
    try:
        claims = msgspec.convert(justification, _Justification).claims
    except msgspec.ValidationError:
        return brief(justification)
    return brief(", ".join(f"{claim.field} is {brief(claim.value, 60)}" for claim in claims), 400)


def keyless(reason: str) -> str:
    """A check's reason names an item by its title and its key. Away from its step, the title is enough."""
    return _KEY.sub('"', reason)


def price_text(price: Decimal | None, currency: str) -> str:
    # An archive's 1e999999 would be written out in full.
    return (
        money(price, currency).strip() if price is not None and price.is_finite() and abs(price.adjusted()) < 30 else ""
    )


def events_of(entry: Entry[Any]) -> Sequence[Event]:
    try:
        return msgspec.convert(entry.events, tuple[Event, ...]) if entry.events else ()
    except msgspec.ValidationError:
        return ()


def _seen(entry: Entry[Any]) -> StoreObservation:
    try:
        seen = msgspec.json.decode(entry.observation, type=StoreObservation)
        if entry.name == "view":
            return msgspec.structs.replace(seen, compared=(msgspec.json.decode(entry.observation, type=ProductPage),))
        if entry.name == "inspect_stock" and (offer := msgspec.json.decode(entry.observation, type=ShownOffer)).sku:
            return msgspec.structs.replace(seen, stock=offer)
    except msgspec.ValidationError:
        return StoreObservation()
    return seen


def _market(name: str, price: str, *, announced: bool) -> Aside:
    how = "The store says so" if announced else "The store does not say so"
    return Aside("warn", f"{name} {f'rises to {price}' if price else 'sells out'}. {how}.")


def _told(task: ShopTask, facet_id: str) -> str:
    if facet_id == task.situation.abstain:
        return "which requirement can bend"
    needs = [
        need for facet in task.situation.facets if facet.id == facet_id for need in revealed_by(task.situation, facet)
    ]
    if any(isinstance(need.predicate, Choice) for need in needs):
        return "which wish matters more"
    return " and ".join(describe(need.predicate) for need in needs) or facet_id


def _revision(task: ShopTask, transition_id: str) -> list[str]:
    return [
        ("drops " if change.op == "remove" else "now wants ") + describe(task.requirement(change.requirement).predicate)
        for change in requirement_changes(task.situation, transition_id)
    ]
