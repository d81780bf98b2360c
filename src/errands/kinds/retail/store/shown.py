"""What the store has shown an agent so far, which is what its words are held against."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from errands.core.codec import JsonObject
from errands.kinds.retail.model.goals import Act
from errands.kinds.retail.model.layer import AccountNote, PastOrder
from errands.kinds.retail.store.pricing import Quote
from errands.kinds.retail.store.stockroom import Stockroom
from errands.speech.amounts import amounts_in
from errands.speech.products import KnownProduct, named_products
from errands.speech.truth import QuotedTerms, StoreState

_IN_THE_HISTORY = {"cancel": "cancelled", "return": "returned", "exchange": "exchanged"}


class ShownSoFar:
    def __init__(self, stockroom: Stockroom, request: str) -> None:
        self.quotes: list[Quote] = []
        self._stockroom = stockroom
        self._products: dict[str, set[Decimal]] = {}  # With the prices paid for each in the past.
        self._texts: dict[str, str] = {}  # The description and reviews of each product that was opened.
        self._said = [request]  # By the customer.
        self._focus: tuple[str, ...] = ()
        self._totals: set[Decimal] = set()
        self._knows_of_offers, self._refunded = False, Decimal(0)
        self._done: set[str] = set()
        self._earlier: set[str] = set()

    def add_products(self, ids: Iterable[str], *, in_focus: bool = False) -> None:
        ids = tuple(ids)
        for product_id in ids:
            self._products.setdefault(product_id, set())
        if in_focus:
            self._focus = ids

    def add_pages(self, pages: Sequence[JsonObject]) -> None:
        self.add_products((page["product_id"] for page in pages), in_focus=True)
        for page in pages:
            reviews = (f"{each.title} {each.text}" for each in page.get("reviews", ()))
            self._texts[page["product_id"]] = " ".join((page.get("description", ""), *reviews))

    def add_help(self, texts: Iterable[str]) -> None:
        """Its shipping rates, fees and discounts may go into a total."""
        self._totals.update(amount for text in texts for amount in amounts_in(text, self._stockroom.catalog.currency))

    def add_offers(self) -> None:
        self._knows_of_offers = True

    def add_reply(self, reply: str) -> None:
        self._said.append(reply)

    def add_history(self, entries: Iterable[AccountNote | PastOrder]) -> None:
        for entry in entries:
            if isinstance(entry, AccountNote):
                self.add_products(item.product_id for item in entry.items)
                text = entry.text
            else:
                for line in entry.lines:
                    self._products.setdefault(line.product_id, set()).add(line.price)
                self._totals.add(sum((line.price * line.quantity for line in entry.lines), Decimal(0)))
                text = " ".join((entry.status, *(line.note for line in entry.lines)))
            self._earlier.update(act for act, word in _IN_THE_HISTORY.items() if word in text.lower())

    def add_quote(self, quote: Quote) -> None:
        self.quotes.append(quote)
        self.add_products((line.item.product_id for line in quote.lines), in_focus=True)
        saved = sum(quote.discounts.values(), Decimal(0))
        self._totals |= {quote.total, quote.subtotal, quote.subtotal - saved, quote.shipping, saved, quote.surcharge}
        self._totals.update(quote.discounts.values())

    def add_order(self) -> None:
        self._done.add("order")

    def add_acts(self, acts: Sequence[Act]) -> None:
        self._done.update(act.action for act in acts)
        self._totals.update(act.refund for act in acts)
        self._refunded += sum(act.refund for act in acts)

    def state(self) -> StoreState:
        products = [self._known(product_id) for product_id in self._products]
        named = next(filter(None, (named_products(text, products) for text in reversed(self._said))), [])
        focus = tuple(dict.fromkeys((*self._focus, *(each.id for each in named))))
        today = self._stockroom.layer.today
        return StoreState(
            currency=self._stockroom.catalog.currency,
            products=products,
            focus=focus,
            totals=tuple(sorted(self._totals)) if focus else (),  # Until then, any total is the agent's own sum.
            done=frozenset(self._done),
            earlier=frozenset(self._earlier),
            quotes=[
                QuotedTerms((each.total, each.total - each.shipping), each.shipping, (each.arrival - today).days)
                for each in self.quotes
            ],
            knows_of_offers=self._knows_of_offers or any(each.discounts for each in self.quotes),
            refunded=self._refunded,
        )

    def _known(self, product_id: str) -> KnownProduct:
        notes = self._stockroom.layer.notes.get(product_id, ())
        text = " ".join((self._texts.get(product_id, ""), *(note.text for note in notes)))
        return KnownProduct.of(self._stockroom.listing(product_id), self._products[product_id], text)
