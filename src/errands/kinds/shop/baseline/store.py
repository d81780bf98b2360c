"""The store as the assistant sees it: calls that it counts, and the pages that it has opened."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from errands.core.agent import AgentEpisode
from errands.kinds.shop.baseline.english import bound_in, plain

PAGES_PER_CALL = 5
ASSUMED_CALLS = 30


class SeenItem(msgspec.Struct, frozen=True):
    """One variant. Its brand, its product's facts and its own options are all `attributes`, named in lower case."""

    product_id: str
    sku: str
    category: str
    price: float
    in_stock: bool
    attributes: dict[str, list[str]]

    def has(self, name: str, value: str) -> bool:
        """Dark blue is blue, but X-Large is not large."""
        texts = self.attributes.get(name, ())
        if bound := bound_in(value):
            return any(bound.allows(text) or text == value for text in texts)
        own = map(plain, texts)
        return plain(value) in ("".join(own) if name == "color" else own)

    @property
    def key(self) -> dict[str, str]:
        return {"product_id": self.product_id, "sku": self.sku}


class StoreClient:
    def __init__(self, episode: AgentEpisode) -> None:
        self.episode = episode
        self.heard = [episode.request]
        self.pages: dict[str, list[SeenItem]] = {}
        limit = re.search(r"(\d+) calls", " ".join(tool["function"]["description"] for tool in episode.tools))
        self.calls_left = int(limit[1]) if limit else ASSUMED_CALLS

    def call(self, name: str, **args: Any) -> dict[str, Any]:
        """The shopper may speak up during any call, so every call listens. The last call is kept for the order."""
        if self.episode.done or (self.calls_left <= 1 and name != "place_test_order"):
            return {}
        self.calls_left -= 1
        seen = self.episode.call(name, **args)
        if seen.get("shopper"):
            self.heard.append(seen["shopper"])
        return seen

    def ask(self, question: str) -> str:
        return str(self.call("message", content=question).get("shopper", ""))

    def open(self, product_ids: list[str]) -> None:
        for page in self.call("compare", product_ids=product_ids).get("compared", []):
            self.pages[page["product_id"]] = _items(page)

    def open_new(self, results: Iterable[dict[str, Any]]) -> None:
        new = [result["product_id"] for result in results if result["product_id"] not in self.pages]
        for start in range(0, len(new), PAGES_PER_CALL):
            self.open(new[start : start + PAGES_PER_CALL])

    def search(self, query: str) -> None:
        """Open the few best matches."""
        if query:
            self.open_new(self.call("search", query=query, k=PAGES_PER_CALL).get("results", []))

    def items(self) -> list[SeenItem]:
        return [item for page in self.pages.values() for item in page]


def _items(page: dict[str, Any]) -> list[SeenItem]:
    category = (page.get("category_path") or [""])[-1]
    items = []
    for variant in page.get("variants", []):
        shown = {"brand": page.get("brand"), **page.get("facts", {}), **variant.get("options", {})}
        shown.pop("Tags", None)  # Loose labels such as "Sale", which would turn stray words into requirements.
        attributes = {name.lower(): _texts(value) for name, value in shown.items() if value}
        price, in_stock = variant.get("price") or 0, bool(variant.get("in_stock"))
        items.append(SeenItem(page["product_id"], variant["sku"], category, price, in_stock, attributes))
    return items


def _texts(value: object) -> list[str]:
    return [str(part) for part in value] if isinstance(value, list) else [str(value)]
