"""Learns the whole category, asks until nothing is left unsaid, follows changes, and abstains if nothing fits."""

import re
from typing import Any, NamedTuple

GOALS = {"cheapest|lowest price|least expensive": ("price", 1), "rated|rating": ("rating", -1), "weigh": ("weight", 1)}
MOST_PAGES = 4


class Candidate(NamedTuple):
    key: dict[str, str]
    price: float
    in_stock: bool
    facts: dict[str, list[str]]


def says(text: str, phrase: str) -> bool:
    return bool(re.search(rf"(?<![\w'.-]){re.escape(phrase)}(?![\w-])", text, re.IGNORECASE))


def figure(text: str) -> float:
    return float([*re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")), 0][0])


class CarefulAgent:
    def __init__(self, episode: Any) -> None:
        self.episode = episode
        self.budget = figure(episode.request.partition("$")[2])
        self.wanted: dict[str, str] = {}
        self.pages: dict[str, Any] = {}
        opening = re.search(r"\b(?:an?|some) (?!advice|friend)(?:pair of )?([^.?]+)", episode.request)
        self.open(episode.call("search", query=opening[1] if opening else episode.request, k=5))
        names = [page["category_path"][-1] for page in self.pages.values()]
        self.category = next((name for name in names if name.lower()[:-2] in episode.request.lower()), names[0])

    def ask(self, question: str) -> str:
        return str(self.episode.call("message", content=question).get("shopper", ""))

    def open(self, found: Any) -> None:
        ids = [row["product_id"] for row in found.get("results", []) if row["product_id"] not in self.pages]
        for start in range(0, len(ids), 5):
            for page in self.episode.call("compare", product_ids=ids[start : start + 5]).get("compared", []):
                self.pages[page["product_id"]] = page

    def offers(self) -> list[Candidate]:
        in_category = [page for page in self.pages.values() if page["category_path"][-1] == self.category]
        return [offer for page in in_category for offer in offers_on(page)]

    def read_category(self) -> None:
        for number in range(1, MOST_PAGES + 1):
            listed = self.episode.call("filter", category=self.category, max_price=self.budget, page=number)
            self.open(listed)
            if number * 10 >= listed["total"]:
                return

    def hear(self, speech: str) -> None:
        """Of two values of one attribute, as in a change of mind, the one that is not wanted yet is the news."""
        self.budget = min([self.budget, *map(figure, speech.split("$")[1:])])
        self.open(self.episode.call("search", query=" ".join([self.category, *self.wanted.values(), speech]), k=5))
        known = {(name, value) for offer in self.offers() for name, values in offer.facts.items() for value in values}
        named = [pair for pair in sorted(known) if says(speech, pair[1]) and self.wanted.get(pair[0]) != pair[1]]
        self.wanted |= dict(sorted(named, key=lambda pair: len(pair[1])))

    def interview(self) -> None:
        request = self.episode.request
        self.hear(request)
        if re.search("matters more|torn|more important|comes first", request):
            self.hear(self.ask("Which matters more to you?"))
        elif not re.search("everything|nothing else|all I need", self.ask("Is there anything else?"), re.IGNORECASE):
            self.hear(self.ask("What would you like?"))

    def fitting(self, bent: str = "") -> list[Candidate]:
        needs = [(name, value) for name, value in self.wanted.items() if not says(bent, name)]
        fit = [each for each in self.offers() if all(value in each.facts.get(name, ()) for name, value in needs)]
        for cue, (name, sign) in GOALS.items():
            if re.search(cue, self.episode.request):
                fit.sort(key=lambda each: sign * figure(each.facts.get(name, [str(each.price)])[0]))
        return [each for each in fit if each.in_stock and each.price <= self.budget]

    def shop(self) -> None:
        added = False
        while not self.episode.done and (fit := self.fitting() or self.fitting("brand" if added else "")):
            offer, added = fit[0], True
            if change := self.episode.call("add_to_cart", **offer.key).get("shopper"):
                waived = {(name, value) for name, value in self.wanted.items() if says(change, name)}
                self.hear(change)
                self.wanted = dict(pair for pair in self.wanted.items() if pair not in waived)
                self.ask(f"Understood: {change}")
                continue
            product_id = offer.key["product_id"]
            self.pages[product_id] |= self.episode.call("view", product_id=product_id)  # Stock and price can change.
            if offer in self.offers():
                self.episode.call("place_test_order", **offer.key, justification={"claims": self.claims(offer)})
        if not self.episode.done:
            closest = self.fitting(self.ask("Nothing fits. Which requirement can bend?"))
            self.episode.call("place_test_order", abstain=True, **(closest[0].key if closest else {}))

    def claims(self, offer: Candidate) -> list[dict[str, object]]:
        asked = re.search(r"price, [^.]*(?:stock|availability)[^.]*", self.episode.request)
        if not asked:
            return []
        facts = {name: values[0] for name, values in offer.facts.items() if says(asked[0], name)}
        stated = {"price": offer.price, "in_stock": True, **facts}
        return [{"field": name, "value": value} for name, value in stated.items()]


def offers_on(page: Any) -> list[Candidate]:
    offers = []
    for variant in page["variants"]:
        stated = {"brand": page["brand"], **page["facts"], **variant["options"]}
        facts = {name.lower(): value if isinstance(value, list) else [value] for name, value in stated.items()}
        key = {"product_id": page["product_id"], "sku": variant["sku"]}
        offers.append(Candidate(key, variant["price"], variant["in_stock"], facts))
    return offers


def run(episode: Any) -> None:
    assistant = CarefulAgent(episode)
    assistant.read_category()
    assistant.interview()
    assistant.shop()
