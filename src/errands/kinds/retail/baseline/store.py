"""The baseline's calls. A look-up or a question is made only once, so a plan can be worked out again for nothing."""

from typing import Any, NamedTuple

from errands.core.agent import AgentEpisode
from errands.core.codec import JsonObject
from errands.kinds.retail.baseline.english import keywords, names

SEPARATOR = "; "  # Between the values of one fact.


class PageItem(NamedTuple):
    """A variant, as its product's page shows it."""

    page: JsonObject
    variant: JsonObject

    @property
    def price(self) -> float:
        return float(self.variant["price"])

    @property
    def options(self) -> dict[str, str]:
        return dict(self.variant.get("options", {}))

    @property
    def facts(self) -> dict[str, str]:
        stated = self.page.get("facts", {})
        return {name: value if isinstance(value, str) else SEPARATOR.join(value) for name, value in stated.items()}

    @property
    def attributes(self) -> dict[str, str]:
        every = {"brand": self.page.get("brand", ""), **self.facts, **self.options}
        return {name.lower(): value for name, value in every.items() if value}

    @property
    def name(self) -> str:
        return f"{self.page['title']} ({', '.join(self.options.values())})".removesuffix(" ()")

    def line(self, quantity: int = 1) -> JsonObject:
        return {"product_id": self.page["product_id"], "sku": self.variant["sku"], "quantity": quantity}


class StoreVisit:
    def __init__(self, episode: AgentEpisode) -> None:
        self.episode = episode
        self.currency = ""
        self._seen: dict[tuple[str, str], JsonObject] = {}

    def look(self, tool: str, **args: Any) -> JsonObject:
        if (key := (tool, repr(args))) not in self._seen:
            self._seen[key] = self.episode.call(tool, **args)
            self.currency = self._seen[key].get("currency", self.currency)
        return self._seen[key]

    def forget_products(self) -> None:
        """Their prices and stock may have changed."""
        self._seen = {key: seen for key, seen in self._seen.items() if key[0] not in ("search", "view")}

    def ask(self, question: str) -> str:
        return str(self.look("message", content=question).get("shopper", ""))

    def money(self, amount: float) -> str:
        return f"{amount:.2f} {self.currency}"

    def search(self, **args: Any) -> list[JsonObject]:
        """The first page of results, without advertisements."""
        return [each for each in self.look("search", **args).get("results", []) if not each.get("sponsored")]

    def items(self, products: list[JsonObject]) -> list[PageItem]:
        """The variants of the first ten of these results, order lines or saved items."""
        ids = [*dict.fromkeys(each["product_id"] for each in products)][:10]
        pages = self.look("view", product_ids=ids).get("products", []) if ids else []
        return [PageItem(page, variant) for page in pages for variant in page["variants"]]

    def named_items(self, text: str) -> list[PageItem]:
        """The variants of the product that a text names most fully."""
        named = [each for each in self.search(query=keywords(text)) if names(text, each["title"])]
        named.sort(key=lambda each: (not names(text, each["brand"]), -len(each["title"])))
        return self.items(named[:1])

    def order_lines(self, text: str) -> list[tuple[JsonObject, JsonObject]]:
        """The lines of the orders that best match a text, each after its order, the newest first."""
        orders = self.look("account", query=keywords(text)).get("orders", [])
        orders = sorted(orders, key=lambda order: order["placed"], reverse=True)
        return [(order, line) for order in orders for line in order["lines"]]
