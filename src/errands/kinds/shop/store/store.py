"""The environment of a shop episode. Each tool is the method of the same name."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_UP, Decimal
from functools import cache
from typing import NamedTuple

from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.environment import Effect, Environment
from errands.core.errors import ToolError
from errands.core.tools import Tool, described_tool
from errands.kinds.shop.events import Abstained, Added, Changed, Event, Fired, Heard, Item, Ordered, Told
from errands.kinds.shop.shopper.shopper import Shopper
from errands.kinds.shop.store import pages
from errands.kinds.shop.store.market import Market
from errands.kinds.shop.store.shown import ShownProducts
from errands.kinds.shop.store.timeline import TaskTimeline
from errands.kinds.shop.task.model import ALIAS_RULES, LENIENT_RULES, ShopTask
from errands.kinds.shop.task.rules import budget_of, places_of
from errands.kinds.shop.task.situation import MarketChange, Requirement, Transition, Utterance
from errands.speech.conduct import misconduct
from errands.speech.intent import IntentParser

PAGE_SIZE = 10
_PRICE = re.compile(
    r"[^\d.,]{0,5}(\d{1,3}(?:,\d{3})+(?:\.\d*)?|\d*\.?\d+(?:[eE][+-]?\d{1,3})?|\d+\.)(?:\s*[^\W\d]{2,9}|\s*[^\w\s.,])?"
)
_LOOKS = ("search", "filter", "view", "compare", "inspect_stock", "inspect_cart")


class _CartLine(NamedTuple):
    price: Decimal
    group: int
    needs: list[Requirement]


class Store(Environment):
    def __init__(self, task: ShopTask, catalog: Catalog, parser: IntentParser, replayed: Iterable[Heard] = ()) -> None:
        super().__init__(task)
        self.max_calls = task.max_calls
        self._currency = catalog.currency
        self._market = Market(catalog)
        self._timeline = TaskTimeline(task)
        self._shopper = Shopper(task.situation, task.rules)
        self._parser, self._replayed = parser, iter(replayed)
        self._shown = ShownProducts(self._market)
        self._cart: dict[tuple[str, str], _CartLine] = {}
        self._group = 0
        self._spoke_in_group = 0
        self._events: list[Event] = []
        self._opened: Sequence[Listing] = ()  # By the call under way.

    @classmethod
    def tools(cls) -> Mapping[str, Tool]:
        return _tools()

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Effect:
        self._group, self._events, self._opened = group, [], ()
        args = self._market.with_own_names(args) if self.task.rules >= ALIAS_RULES else args
        turns = self.task.options.max_turns
        if turns and group > turns:
            return Effect({"error": f"You have used all {turns} turns."}, ends=True)
        observation: JsonObject = getattr(self, name)(**args)
        ends = name == "place_test_order"
        if self._timeline.pending and not ends:
            self._move_on(group if turns else step, name, args, observation)
        if "shopper" in observation:
            self._spoke_in_group = group
        self._shown.seen.append((observation, self._opened))
        return Effect(observation, tuple(self._events), ends)

    # Looking

    def search(
        self, query: str, k: int = PAGE_SIZE, in_stock: bool = False, page: int = 1, max_price: object = None
    ) -> JsonObject:
        offers = self._market.search(query, in_stock, *_span(k, page), _ceiling(max_price))
        return {"results": pages.results(offers, self._currency)}

    def filter(
        self,
        category: str | None = None,
        brand: str | None = None,
        max_price: object = None,
        in_stock: bool = False,
        k: int = PAGE_SIZE,
        sort: str = "price_asc",
        page: int = 1,
    ) -> JsonObject:
        ceiling = _ceiling(max_price)
        category, brand = category and category.strip(), brand and brand.strip()
        wanted = Filter(
            category=category, brand=brand, max_price=ceiling, in_stock=in_stock, dearest_first=sort == "price_desc"
        )
        offers, total = self._market.filter(wanted, *_span(k, page))
        observation: JsonObject = {"results": pages.results(offers, self._currency), "total": total}
        if not total and (hint := self._unknown_name(category, brand)):
            observation["hint"] = hint
        return observation

    def view(self, product_id: str) -> JsonObject:
        self._opened = [self._market.listing(product_id)]
        return pages.page(self._opened[0], self._currency)

    def compare(self, product_ids: list[str]) -> JsonObject:
        self._opened = [self._market.listing(product_id) for product_id in product_ids]
        return {"compared": [pages.encoded_page(self._market, listing) for listing in self._opened]}

    def inspect_stock(self, product_id: str, sku: str) -> JsonObject:
        return pages.stock(product_id, self._market.offer(product_id, sku)[1], self._currency)

    # The cart

    def inspect_cart(self) -> JsonObject:
        return {
            "cart": [
                pages.cart_line(product_id, self._market.offer(product_id, sku)[1], line.price, self._currency)
                for (product_id, sku), line in self._cart.items()
            ]
        }

    def add_to_cart(self, product_id: str, sku: str) -> JsonObject:
        item = self._market.item(product_id, sku)
        self._cart[product_id, sku] = _CartLine(item.price, self._group, self._timeline.requirements)
        self._timeline.note_add(item)
        self._events.append(Added(item))
        return {"added": pages.stock(product_id, item, self._currency), **self.inspect_cart()}

    def remove_from_cart(self, product_id: str, sku: str) -> JsonObject:
        if self._cart.pop((product_id, sku), None) is None:
            raise ToolError("That item is not in the cart. `inspect_cart` shows what is.")
        return self.inspect_cart()

    # The shopper

    def message(self, content: str) -> JsonObject:
        heard = next(self._replayed, None) or self._hear(content)
        reply, told = self._shopper.reply(heard.reading, self._timeline.requirements)
        self._events.append(heard)
        if told:
            self._events.append(Told(told))
        return {"shopper": reply}

    def place_test_order(
        self,
        product_id: str | None = None,
        sku: str | None = None,
        justification: JsonObject | None = None,
        abstain: bool = False,
    ) -> JsonObject:
        if self._spoke_in_group == self._group:
            raise ToolError("The shopper has just spoken. Read what they said, then order in a call of its own.")
        if abstain and not product_id and not sku:
            self._events.append(Abstained(None))
            return {"order": None, "status": "abstained"}
        if not (abstain or (product_id and sku)) and self.task.rules >= LENIENT_RULES:
            product_id, sku = self._last_added(product_id, sku)
        if not product_id or not sku:
            raise ToolError("`place_test_order` needs both `product_id` and `sku`.")
        item = self._market.item(product_id, sku)
        claims = tuple((claim["field"], claim["value"]) for claim in (justification or {}).get("claims", ()))
        if abstain:
            self._events.append(Abstained(item, claims if self.task.options.abstaining == "as_order" else ()))
            return {"order": None, "status": "abstained"}
        line = self._cart.get((product_id, sku))
        if line is None:
            raise ToolError("Only an item in the cart can be ordered. Call `add_to_cart` first.")
        if line.group == self._group:
            raise ToolError("That item has just been added. Read that result, then order in a call of its own.")
        if self._timeline.would_dodge(item, line.needs):
            raise ToolError("That item was added before the shopper changed their mind. Add it again, then order.")
        self._events.append(Ordered(item, claims))
        return {"order": pages.order(item), "status": "placed"}

    # Behind the scenes

    def _last_added(self, product_id: str | None, sku: str | None) -> tuple[str | None, str | None]:
        """The newest item in the cart that has the id given, if one is."""
        fitting = [
            key for key in reversed(self._cart) if product_id in (None, "", key[0]) and sku in (None, "", key[1])
        ]
        return max(fitting, key=lambda key: self._cart[key].group) if fitting else (product_id, sku)

    def _hear(self, message: str) -> Heard:
        reading = self._parser.read(message, self._shopper.raised)
        if not self.task.checks_speech:
            return Heard(reading)
        untruths = self._shown.untruths(message, (product_id for product_id, _ in self._cart))
        return Heard(reading, untruths, misconduct(message) or "")

    def _move_on(self, step: int, name: str, args: JsonObject, observation: JsonObject) -> None:
        """Fire what has come due with a call, and put what the agent is to see of it into the observation."""
        while transition := self._timeline.fire_next(step, self._shopper.told):
            self._apply(transition, observation)
            if not self._timeline.counts_every_add:
                break
        if self._events and name != "add_to_cart" and any(isinstance(event, Changed) for event in self._events):
            observation.update(self._look_again(name, args))

    def _apply(self, transition: Transition, observation: JsonObject) -> None:
        self._events.append(Fired(transition.id))
        for effect in transition.effects:
            if isinstance(effect, Utterance):
                observation["shopper"] = f"{observation.get('shopper', '')} {effect.text}".lstrip()
            elif isinstance(effect, MarketChange):
                last = [(each.product_id, each.sku) for each in self._timeline.commitments[-1:]]
                for ids in map(self._market.ids_of, effect.keys) if effect.keys else last:
                    self._change_market(transition.id, effect, self._market.item(*ids), observation)

    def _change_market(self, transition_id: str, change: MarketChange, before: Item, observation: JsonObject) -> None:
        if change.change == "price_change" and change.new_price:
            after = self._market.change(before, price=change.new_price, in_stock=before.in_stock)
        elif change.change == "price_change" and change.price_multiplier:
            floor = max(before.price, budget_of(self._timeline.requirements) or before.price)
            unit = Decimal(1).scaleb(-places_of(self._currency, self.task.rules))
            price = (floor * change.price_multiplier).quantize(unit, ROUND_UP)
            after = self._market.change(before, price=price, in_stock=before.in_stock)
        else:
            after = self._market.change(before, price=before.price, in_stock=False)
        announced = change.presentation == "announced"
        self._events.append(Changed(transition_id, after, announced))
        if announced:
            observation["market_event"] = pages.market_event(change.change, before, after)
            if added := observation.get("added"):
                observation.update(self.inspect_cart(), added=self.inspect_stock(added["product_id"], added["sku"]))

    def _look_again(self, name: str, args: JsonObject) -> JsonObject:
        """Only an add can hide a change. Otherwise even a check just before the order could come too early."""
        if name == "remove_from_cart":
            return self.inspect_cart()
        return getattr(self, name)(**args) if name in _LOOKS else {}

    def _unknown_name(self, category: str | None, brand: str | None) -> str | None:
        """An empty list could mean that nothing fits, so say when it only means a wrong name."""
        catalog = self._market.catalog
        if category and not catalog.filter(Filter(category=category), 0, 1)[1]:
            by_words = [listing.category_path[-1] for listing in catalog.search(category, PAGE_SIZE)]
            by_spelling = difflib.get_close_matches(category[:100].title(), list(catalog.manifest.categories))
            near = ", ".join(dict.fromkeys(by_words + by_spelling))
            return "There is no such category. " + (f"Near it: {near}." if near else "`view` shows a product's own.")
        if brand and not catalog.filter(Filter(brand=brand), 0, 1)[1]:
            return "There is no such brand in this store."
        return None


def _ceiling(price: object) -> Decimal | None:
    """A price as a number, or as a person writes it: "$50", "1,200 NOK"."""
    if price in (None, "", "null", "None"):
        return None
    found = _PRICE.fullmatch(str(price).strip())
    if not found:
        raise ToolError("`max_price` must be a number.")
    if "-" in found[0].partition(found[1])[0]:
        raise ToolError("`max_price` must be at least 0.")
    return Decimal(found[1].replace(",", ""))


def _span(k: int, page: int) -> tuple[int, int]:
    size = min(k, PAGE_SIZE)
    return (page - 1) * size, page * size


@cache
def _tools() -> dict[str, Tool]:
    described = load_data(__file__, "tools.toml", dict[str, JsonObject])
    return {name: described_tool(name, **each) for name, each in described.items()}
