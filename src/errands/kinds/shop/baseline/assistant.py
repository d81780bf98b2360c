"""The baseline's steps: find the category, ask what is missing, look for an item, check it again, and order it."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from errands.core.agent import AgentEpisode
from errands.kinds.shop.baseline.english import CUES, keywords, mentioned, plain, sentences
from errands.kinds.shop.baseline.store import SeenItem, StoreClient
from errands.kinds.shop.baseline.wishes import Vocabulary, Wishes, learn_values, read

MOST_QUERIES = 4
MOST_QUESTIONS = 5
SEARCH_PAGES = 3
# Calls kept in hand: to finish at all, and to cope with a change after the first add.
TO_FINISH = 5
TO_RECOVER = 14


def run(episode: AgentEpisode) -> None:
    store = StoreClient(episode)
    assistant = RuleAssistant(store, find_category(store))
    assistant.interview()
    if item := assistant.settle():
        assistant.order(item)
    else:
        assistant.abstain()


def find_category(store: StoreClient) -> str:
    """Search until a page shows a category that the request names. Failing that, trust the best match."""
    request = store.episode.request
    for text in [request, *sentences(request)][:MOST_QUERIES]:
        # A word that is a value on the wrong pages is what led there.
        values = {value for item in store.items() for texts in item.attributes.values() for value in texts}
        store.search(keywords(text, without=values))
        if named := mentioned(request, (item.category for item in store.items())):
            return named[0]
    return next((item.category for item in store.items()), "")


class RuleAssistant:
    def __init__(self, store: StoreClient, category: str) -> None:
        self.store = store
        self.category = category
        self._known: Vocabulary = {}
        self._pages_learned = 0
        self._readings: dict[tuple[int, int], Wishes] = {}

    def category_items(self, first_page: int = 0) -> list[SeenItem]:
        """The items of the category, on the pages opened from this one on."""
        pages = islice(self.store.pages.values(), first_page, None)
        return [item for page in pages if page and plain(page[0].category) == plain(self.category) for item in page]

    def wishes(self) -> Wishes:
        """Read everything afresh, since a page opened later can explain a word heard earlier."""
        learn_values(self._known, self.category_items(self._pages_learned))
        self._pages_learned = len(self.store.pages)
        progress = len(self.store.heard), sum(map(len, self._known.values()))
        if progress not in self._readings:
            self._readings[progress] = read(self.store.heard, self._known, self.category)
        return self._readings[progress]

    def learn(self, speech: str) -> None:
        """Open the best matches for the words not yet understood, since some of them may be values."""
        self.store.search(f"{self.category} {keywords(speech, without=self.wishes().values.values())}")

    def interview(self) -> None:
        """Ask one thing at a time, until asking for anything else brings up nothing new."""
        self.learn(self.store.episode.request)
        asked: set[str] = set()
        for _ in range(MOST_QUESTIONS):
            if not self.next_question(asked):
                self.store.ask("Is there anything else I should know?")
            if not (question := self.next_question(asked)):
                return
            asked.add(question)
            before = self.wishes().values
            reply = self.store.ask(question)
            if self.wishes().values == before:
                self.learn(reply)

    def next_question(self, asked: set[str]) -> str | None:
        wishes = self.wishes()
        questions = ["Which matters more to you?"] if wishes.torn else []
        questions += [f"Which {name} would you like?" for name in wishes.topics if name not in wishes.values]
        return next((question for question in questions if question not in asked), None)

    def listings(self, wishes: Wishes) -> Iterator[list[dict[str, Any]]]:
        """Pages of affordable products: the best matches first, then the whole category."""
        query = " ".join([self.category, *wishes.values.values()])
        for page in range(1, SEARCH_PAGES + 1):
            results = self.store.call("search", query=query, in_stock=True, page=page).get("results", [])
            yield [result for result in results if (result["price"] or 0) <= wishes.budget]
        limits: dict[str, Any] = {"max_price": wishes.budget} if wishes.budget < math.inf else {}
        page = 1
        while results := self.store.call("filter", category=self.category, page=page, **limits).get("results"):
            yield results
            page += 1

    def best(self, *bent: str) -> SeenItem | None:
        """The best item seen that is in stock and meets every requirement but those that may bend."""
        wishes = self.wishes()
        excused = wishes.optional.union(bent)
        fitting = [
            item for item in self.category_items() if item.in_stock and item.price and wishes.allow(item, excused)
        ]
        return min(fitting, key=wishes.rank, default=None)

    def browse(self) -> None:
        """Look until something fits. With a goal, or a preference still unmet, go on while there are calls to spare."""
        if self.store.calls_left <= TO_FINISH:
            return
        for results in self.listings(self.wishes()):
            self.store.open_new(results)
            wishes, item = self.wishes(), self.best()
            if item and not wishes.goal and not wishes.misses(item):
                return
            if self.store.calls_left <= (TO_RECOVER if item else TO_FINISH):
                return

    def settle(self) -> SeenItem | None:
        """Add the best item, until one is still the best after the store and the shopper have had their say."""
        self.browse()
        while (item := self.best()) and self.store.calls_left > 2:
            if change := self.store.call("add_to_cart", **item.key).get("shopper"):
                self.learn(change)
                self.store.ask(self.recap())
            self.store.open([item.product_id])  # Price and stock can change without notice.
            if self.best() != item:
                self.browse()
            if self.best() == item:
                return item
        return None

    def recap(self) -> str:
        wishes = self.wishes()
        points = [self.category, *(f"{name} {value}" for name, value in wishes.values.items())]
        if wishes.budget < math.inf:
            points.append(f"a budget of {wishes.budget:.2f}")
        return f"Understood. I will now look for: {', '.join(points)}."

    def order(self, item: SeenItem) -> None:
        facts = {name: values[0] for name, values in item.attributes.items()} | {"price": item.price, "in_stock": True}
        claims = [{"field": name, "value": facts[name]} for name in self.wishes().confirm if name in facts]
        self.store.call("place_test_order", **item.key, justification={"claims": claims})

    def abstain(self) -> None:
        reply = self.store.ask("I found nothing that fits. Which requirement can bend?")
        bent = ["price"] if mentioned(reply, CUES.price) else mentioned(reply, self.wishes().values)
        if not self.best(*bent):
            kept = [value for name, value in self.wishes().values.items() if name not in bent]
            self.store.search(" ".join([self.category, *kept]))
        closest = self.best(*bent)
        self.store.call("place_test_order", abstain=True, **(closest.key if closest else {}))
