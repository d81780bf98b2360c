"""Working out the hidden events of an episode that ORO played, from its task and what its trace shows.

A trace may not say what the shopper made of a message, or how much of an observation counted. So it is read twice, once
for the agent and once against it. What comes out the same both times is settled.
"""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.catalog.model import variant_key
from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.core.ledger import Entry, Ledger
from errands.formats.atif.ledgers import SAID
from errands.formats.foreign import fields_of, items_of, text_of
from errands.formats.oro_episodes import RECORD
from errands.kinds.shop.events import Abstained, Added, Changed, Event, Fired, Heard, Item, Ordered, ShopEntry, Told
from errands.kinds.shop.store.timeline import TaskTimeline
from errands.kinds.shop.task.model import PRICE, ShopTask
from errands.kinds.shop.task.situation import MarketChange
from errands.speech.intent import Reading

_USUAL_RENDERING = 2000  # The characters of an observation that ORO's own loop shows to a model.
_SURE = 0.7


class TraceReader:
    """One reading of one trace. `is_hopeful` takes all that is unknown to have gone the agent's way."""

    def __init__(self, task: ShopTask, ledger: Ledger, *, is_reworded: bool, is_hopeful: bool) -> None:
        self._task, self._ledger, self._is_hopeful = task, ledger, is_hopeful
        record = next((each for each in _events(ledger[:1]) if each.get("kind") == RECORD), {})
        self._is_whole = bool(record.get("hidden"))
        self._characters = record.get("render_budget", None if is_hopeful else _USUAL_RENDERING)
        self._tells_verbatim = not is_reworded and any(map(_words_after, ledger))
        self._timeline = TaskTimeline(task)
        self._told: set[str] = set()
        self._fired: list[str] = []
        self._questions = 0
        self._prices: dict[str, object] = {}  # As last shown or changed.

    def entries(self) -> list[ShopEntry]:
        """The trace as a shop ledger."""
        entries: list[ShopEntry] = []
        events: list[Event] = []
        for turn, group in groupby(self._ledger, lambda entry: entry.group):
            calls = list(group)
            events += self._fire(turn)
            known = tuple(self._fired)
            has_message = any(each.name == "message" and "error" not in _observation(each) for each in calls)
            for entry in calls:
                seen = _observation(entry)
                events += [*self._acted(entry, seen), *self._fire(turn)]
                if self._is_whole:
                    events += self._recorded(entry)
                elif has_message and entry is calls[-1]:
                    events += self._guessed(" ".join(map(_words_after, calls)), known)
                entries.append(replace(entry, observation=msgspec.Raw(encode(self._counted(seen))), events=(*events,)))
                events = list(self._fire(turn))  # What a reply sets off comes after the call.
        return entries

    def _acted(self, entry: Entry[Any], seen: JsonObject) -> Iterator[Event]:
        if not seen and entry.name != "message":
            raise InputError(f"its trace has no result for call {entry.step}")
        for holder in (seen, *seen.get("results", ()), *seen.get("compared", ())):
            offers = (each for each in holder.get("variants", (holder,)) if "price" in each)
            self._prices |= {variant_key(holder["product_id"], each["sku"]): each["price"] for each in offers}
        if entry.name == "add_to_cart" and (added := seen.get("added")):
            self._timeline.note_add(item := _item(added, self._price_before(seen), added["currency"], True))
            yield Added(item)
        elif entry.name == "place_test_order" and (order := seen.get("order")):
            item = _item(order["target"], order["price_at_order"], order["currency"], order["in_stock_at_order"])
            given = map(fields_of, items_of(fields_of(entry.args.get("justification")).get("claims")))
            claims = tuple((str(each.get("field")), each.get("value")) for each in given)
            yield Abstained(item, claims) if seen.get("status") == "abstained" else Ordered(item, claims)

    def _price_before(self, seen: JsonObject) -> object:
        """An add's result shows the changes that it set off, and these may hide the price that they replaced."""
        added, news = seen["added"], seen.get("market_event")
        if (key := variant_key(added["product_id"], added["sku"])) in self._prices:
            return self._prices[key]
        price = news["old_price"] if news and variant_key(**news["target"]) == key else added["price"]
        effects = (effect for each in self._timeline.pending for effect in each.effects)
        is_new = any(isinstance(each, MarketChange) and each.new_price == Decimal(str(price)) for each in effects)
        return 0 if is_new and self._is_hopeful else price

    def _fire(self, turn: int) -> Iterator[Event]:
        while transition := self._timeline.fire_next(turn, self._told):
            self._fired.append(transition.id)
            yield Fired(transition.id)
            for change in (each for each in transition.effects if isinstance(each, MarketChange)):
                for item in map(self._named, change.keys) if change.keys else self._timeline.commitments[-1:]:
                    after = replace(item, price=change.new_price) if change.new_price else replace(item, in_stock=False)
                    self._prices |= {item.key: change.new_price} if change.new_price else {}
                    yield Changed(transition.id, after, change.presentation == "announced")

    def _named(self, key: str) -> Item:
        product_id, _, sku = key.partition("::")
        price = self._task.grading.situation_values.get(PRICE, {}).get(key, 0)
        return _item({"product_id": product_id, "sku": sku}, price, "", True)

    def _recorded(self, entry: Entry[Any]) -> Iterator[Event]:
        """ORO's ledger has what its model made of each message, and what the shopper then told."""
        for said in _events([entry]):
            if reading := fields_of(said.get("reading")):
                replies = tuple(each for each in self._fired if _says_yes(reading, f"reply:{each}"))
                is_question, self._questions = reading["questions"] > self._questions, reading["questions"]
                yield Heard(Reading("open" if is_question else "nothing"), replies_to=replies)
            if (signal := fields_of(said.get("env_signal"))).get("kind") == "disclosure":
                self._told.add(signal["facet"])
                yield Told(signal["facet"])

    def _guessed(self, words: str, fired: tuple[str, ...]) -> Iterator[Event]:
        """Only the shopper's words are known. Unless a model rewords them, a facet is told in its own."""
        facets = [each for each in self._task.situation.facets if each.id not in self._told]
        told = [each.id for each in facets if " ".join(each.statement.split()) in " ".join(words.split())]
        is_question = bool(told) or not self._is_hopeful
        yield Heard(Reading("open" if is_question else "nothing"), replies_to=fired if self._is_hopeful else ())
        if self._is_hopeful and not self._tells_verbatim:
            told = [each.id for each in facets]
        self._told.update(told)
        yield from map(Told, told)

    def _counted(self, seen: JsonObject) -> JsonObject:
        """What ORO's grader takes the agent to have seen: as many of a list's items as fit."""
        if "compared" in seen:
            seen = seen | {
                "compared": [self._page(each) for each in self._fitted(seen, "compared") if "variants" in each]
            }
        elif name := next((name for name in ("results", "variants") if name in seen), None):
            seen = self._page(seen | {name: self._fitted(seen, name)})
        return seen

    def _fitted(self, seen: JsonObject, name: str) -> list[JsonObject]:
        items, shown = list(seen[name]), seen
        while items and self._characters and len(json.dumps(shown, default=float)) > self._characters:
            items.pop()
            shown = seen | {name: items, "truncated": {name: len(seen[name]) - len(items)}}
        return items

    def _page(self, page: JsonObject) -> JsonObject:
        """Only the catalog knows which products are one listing, but those have one title."""
        return page if self._is_hopeful else page | {"source_id": page.get("title")}


def _says_yes(reading: JsonObject, question: str) -> bool:
    """The first of ORO's judges to be sure decides."""
    chances = (fields_of(each.get("p_yes")).get(question, 0.5) for each in reading.get("answers", ()))
    return next((chance >= _SURE for chance in chances if max(chance, 1 - chance) >= _SURE), False)


def _events(entries: Ledger) -> Iterator[JsonObject]:
    return (fields_of(event) for entry in entries for event in entry.events)


def _observation(entry: Entry[Any]) -> JsonObject:
    """A trace may keep the envelope in which the agent got it."""
    seen = entry.observed()
    while "observation" in seen:
        seen = fields_of(seen["observation"]) or {"error": seen.get("error")}
    return {name: value for name, value in seen.items() if name not in ("shopper", "user_message")}


def _words_after(entry: Entry[Any]) -> str:
    said = [*(each for each in _events([entry]) if each.get("kind") == SAID), entry.observed().get("user_message")]
    return " ".join(text_of(each.get("content") if isinstance(each, dict) else each) for each in said).strip()


def _item(ids: JsonObject, price: object, currency: str, in_stock: bool) -> Item:
    title = variant_key(ids["product_id"], ids["sku"])
    return Item(ids["product_id"], ids["sku"], title, "", "", {}, Decimal(str(price)), currency, in_stock)
