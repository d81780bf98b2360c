"""Finding the items that a customer asks for: by name, from the history, from a chat or a list, or by their needs."""

from collections.abc import Iterator, Sequence

from errands.core.codec import JsonObject
from errands.kinds.retail.baseline import english
from errands.kinds.retail.baseline.english import find, has, keywords, longest_mentioned, names, stems
from errands.kinds.retail.baseline.store import SEPARATOR, PageItem, StoreVisit


class ItemFinder:
    def __init__(self, store: StoreVisit) -> None:
        self.store = store

    def items(self, part: str, context: str) -> list[tuple[PageItem, int]]:
        """What to order for one part of a request, with quantities. `context` is the text around the parts."""
        if chat := english.chat_lines(part):
            return self.from_chat(part.partition("\n")[0], chat)
        if has(context, "saved"):
            return [(item, 1) for item in self.from_lists(part)]
        item = self.bought_before(part) if has(context, "again") else None
        item = item or self.best_variant(part, self.store.named_items(part)) or self.choose(part)
        return [(item, english.quantity_in(part))] if item else []

    def best_variant(self, text: str, items: Sequence[PageItem]) -> PageItem | None:
        """The one in stock whose options the text mentions most, and of those the cheapest."""

        def rank(item: PageItem) -> tuple[int, float]:
            return -sum(len(value) for value in item.options.values() if find(text, value)), item.price

        return min((item for item in items if item.variant["in_stock"]), key=rank, default=None)

    def bought_before(self, part: str) -> PageItem | None:
        """The newest line of its kind, for the person named, that did not go back."""
        lines = [
            line
            for order, line in self.store.order_lines(part)
            if self.is_kept(order, line) and (not line.get("for") or find(part, line["for"]))
        ]
        asked = stems(part)
        lines.sort(key=lambda line: (-len(asked & stems(line["category"])), not line.get("for")))
        return next((item for item in self.store.items(lines[:1]) if item.variant["sku"] == lines[0]["sku"]), None)

    def is_kept(self, order: JsonObject, line: JsonObject) -> bool:
        return not has(f"{order['status']} {line.get('note', '')}", "gone")

    def from_chat(self, opening: str, chat: Sequence[tuple[str, str]]) -> list[tuple[PageItem, int]]:
        """One for each person, in the options that they mentioned last."""
        items, wanted = self.store.named_items(opening), dict[str, dict[str, str]]()
        options = _values([item.options for item in items])
        for person, text in chat:
            if said := {name: value for name, each in options.items() if (value := longest_mentioned(text, each))}:
                wanted[person] = wanted.get(person, {}) | said
            elif has(text, "withdrawal"):
                wanted.pop(person, None)
        chosen = (self.best_variant(f"{opening} {', '.join(each.values())}", items) for each in wanted.values())
        return [(item, 1) for item in chosen if item]

    def from_lists(self, part: str) -> Iterator[PageItem]:
        """The cheapest of each category on the saved lists that are named."""
        for note in self.store.look("account", query="saved list").get("notes", []):
            if note.get("items") and names(f"saved list {part}", note["title"]):
                saved = {(each["product_id"], each["sku"]) for each in note["items"]}
                items = self.store.items(note["items"])
                items = [each for each in items if (each.page["product_id"], each.variant["sku"]) in saved]
                yield from self.one_of_each(note["title"], items)

    def one_of_each(self, title: str, items: Sequence[PageItem]) -> list[PageItem]:
        dearest_first = sorted(items, key=lambda item: -item.price)
        return list({item.page["category"]: item for item in dearest_first if item.variant["in_stock"]}.values())

    # Choosing by needs

    def choose(self, part: str) -> PageItem | None:
        """The cheapest item of the part's category that meets what the customer has said."""
        if not (category := self.category(part)):
            return None
        sample = self.store.items(self.store.search(category=category, query=keywords(part) + f" {category}"))
        values = _values([item.attributes for item in sample])
        said = " ".join([part, *self.interview(part, category, values)])
        wishes = {name: value for name, each in values.items() if (value := longest_mentioned(said, each))}
        wishes = {name: value for name, value in wishes.items() if not names(category, value)}
        unwanted = {name: value for name, value in wishes.items() if english.is_rejected(said, value)}
        wanted = {name: value for name, value in wishes.items() if name not in unwanted}
        filters: JsonObject = {"brand": wanted["brand"]} if "brand" in wanted else {}
        filters["attributes"] = [{"name": name, "value": value} for name, value in wanted.items() if name != "brand"]
        results = self.store.search(category=category, in_stock=True, sort="price_asc", **filters)
        budget = english.amount_in(said)
        fitting = [
            item
            for item in self.store.items(results)
            if item.variant["in_stock"]
            and (budget is None or item.price <= budget)
            and all(find(item.attributes.get(name, ""), value) for name, value in wanted.items())
            and not any(find(item.attributes.get(name, ""), value) for name, value in unwanted.items())
        ]
        return min(fitting, key=lambda item: item.price, default=None)

    def category(self, part: str) -> str | None:
        """The first that a search finds and that the text names, or else that of the best match."""
        found = [each["category"] for each in self.store.search(query=keywords(part))]
        return next((each for each in found if names(part, each)), found[0] if found else None)

    def interview(self, part: str, category: str, values: dict[str, list[str]]) -> list[str]:
        """Ask for the size, and for whatever the customer brings up without saying what they want."""
        topics = [name for name in values if name == "size" or names(part, name)]
        topics = [name for name in topics if not longest_mentioned(part, values[name])]
        topics += ["budget"] * (has(part, "money") and english.amount_in(part) is None)
        return [self.store.ask(f"What {topic} do you have in mind for the {category.lower()}?") for topic in topics]


def _values(attributes: Sequence[dict[str, str]]) -> dict[str, list[str]]:
    """The values that each attribute takes."""
    found: dict[str, dict[str, None]] = {}
    for name, value in (pair for each in attributes for pair in each.items()):
        found.setdefault(name, {}).update(dict.fromkeys(value.split(SEPARATOR)))
    return {name: list(values) for name, values in found.items()}
