"""UCP's catalog operations, as calls of `search` and `view`. They show what those tools show, and no more."""

import re
from collections.abc import Sequence

from errands.catalog.model import variant_key
from errands.catalog.query import Filter
from errands.core.codec import JsonObject
from errands.kinds.retail.store.records import PAGE_SIZE
from errands.kinds.retail.ucp.protocol import (
    CatalogFilters,
    LookupRequest,
    ProductRequest,
    SearchRequest,
    UcpError,
    major,
    notice,
    refusal,
    reply,
)
from errands.kinds.retail.ucp.tools import StoreTools


class UcpCatalog:
    def __init__(self, tools: StoreTools) -> None:
        self._tools = tools

    def search_catalog(self, request: SearchRequest) -> JsonObject:
        """Search the catalog by words, filters or both. Each product comes with its cheapest variant that passes."""
        filters, categories = request.filters, request.filters.categories or [""]
        # A cursor counts the categories, which take turns, the pages of one, and the rows of a page.
        cursor = re.fullmatch(r"(\d{1,3})-([1-9]\d{0,3})-(\d\d?)", request.pagination.cursor or "0-1-0")
        if not cursor or int(cursor[1]) >= len(categories):
            raise UcpError(400, "invalid_request", "That is no cursor of this search. Send the last reply's own.")
        at, page, start = map(int, cursor.groups())
        bounds = {"min_price": filters.price.min, "max_price": filters.price.max}
        found = self._tools.call(
            "search",
            query=request.query,
            category=categories[at],
            brand=filters.brand,
            in_stock=filters.in_stock,
            attributes=filters.attributes,
            sort=filters.sort,
            page=page,
            **{name: major(bound, self._tools.currency) for name, bound in bounds.items() if bound is not None},
        )
        if "error" in found:
            raise UcpError(400, "invalid_request", found["error"])
        stop = start + request.pagination.limit
        cursors = {
            f"{at}-{page}-{stop}": stop < len(found["results"]),
            f"{at}-{page + 1}-0": page < found["pages"],
            f"{at + 1}-1-0": at + 1 < len(categories),
        }
        following = next((each for each, has_more in cursors.items() if has_more), None)
        pagination = {"has_next_page": bool(following), **({"cursor": following} if following else {})}
        return reply(
            "catalog.search",
            products=[self._result(row) for row in found["results"][start:stop]],
            pagination=pagination | ({"total_count": found["total"]} if len(categories) == 1 else {}),
            messages=[notice("info", "hint", found["hint"])] if "hint" in found else [],
        )

    def lookup_catalog(self, request: LookupRequest) -> JsonObject:
        """Look up ten products or variants at most, by id, SKU, handle or link."""
        if len(ids := dict.fromkeys(request.ids)) > PAGE_SIZE:
            raise UcpError(400, "request_too_large", f"A lookup takes {PAGE_SIZE} ids at most.")
        named = {reference: found for reference in ids if (found := self._tools.find(reference))}
        products = []
        for page in self._pages([*dict.fromkeys(listing.id for listing, _ in named.values())]) if named else ():
            passing = self._passing(page, request.filters)
            inputs: dict[str, list[JsonObject]] = {}
            for reference, (listing, variant) in named.items():
                if listing.id == page["product_id"] and passing:
                    match = {"id": reference, "match": "exact" if variant else "featured"}
                    inputs.setdefault(variant.sku if variant else passing[0]["sku"], []).append(match)
            if variants := [each for each in passing if each["sku"] in inputs]:
                product = self._product(page, variants)
                product["variants"] = [each | {"inputs": inputs[each["sku"]]} for each in product["variants"]]
                products.append(product)
        lacking = [notice("info", "not_found", reference) for reference in ids if reference not in named]
        return reply("catalog.lookup", products=products, messages=lacking)

    def get_product(self, request: ProductRequest) -> JsonObject:
        """Open a product's page. Its `metadata` has its facts, reviews and notes; a note of the store's corrects it."""
        if not (found := self._tools.find(request.id)):
            return refusal("not_found", f"There is no product {request.id[:80]}.")
        (page,), named = self._pages([found[0].id]), found[1]
        every = page["variants"]
        selected = named.options if named else _relaxed(request, every)
        variants = [each for each in self._passing(page, request.filters) if _has(each, selected)]
        if not variants:
            return refusal("not_found", "No variant of that product passes the filters.")
        variants.sort(key=lambda each: bool(named and each["sku"] != named.sku))
        product = self._product(page, variants)
        # With nothing chosen all variants are listed, so that one call shows as much as the store's own page.
        selected = selected if request.selected else variants[0]["options"]
        for option in product["options"]:
            for value in option["values"]:
                alike = [each for each in every if _has(each, selected | {option["name"]: value["label"]})]
                value |= {"exists": bool(alike), "available": any(each["in_stock"] for each in alike)}
        return reply("catalog.lookup", product=product | {"selected": _options(selected)})

    def _pages(self, product_ids: list[str]) -> list[JsonObject]:
        if "error" in (seen := self._tools.call("view", product_ids=product_ids)):
            raise UcpError(400, "invalid_request", seen["error"])
        pages: list[JsonObject] = seen["products"]
        return pages

    def _passing(self, page: JsonObject, filters: CatalogFilters) -> list[JsonObject]:
        """The variants that pass, with the featured one first: the cheapest in stock."""
        found, low, high = self._tools.find(page["product_id"]), filters.price.min, filters.price.max
        if not (found and any(Filter(category=each).covers(found[0]) for each in filters.categories or [""])):
            return []
        priced = ((self._tools.minor(each["price"]), each) for each in page["variants"])
        passing = (each for price, each in priced if (low or 0) <= price <= (price if high is None else high))
        return sorted(passing, key=lambda each: (not each["in_stock"], each["price"]))

    def _result(self, row: JsonObject) -> JsonObject:
        return self._product(row, [row]) | ({"tags": ["sponsored"]} if row.get("sponsored") else {})

    def _product(self, page: JsonObject, variants: Sequence[JsonObject]) -> JsonObject:
        """`page` may be a row of search results."""
        found = self._tools.find(page["product_id"])
        assert found
        listing, price = found[0], self._tools.price
        prices, values = [each.price for each in listing.variants], dict[str, list[JsonObject]]()
        for name, value in listing.choices():
            values.setdefault(name, []).append({"label": value})
        return {
            "id": listing.id,
            "title": listing.title,
            "description": {"plain": page.get("description", listing.title)},
            "categories": [{"value": " > ".join(listing.category_path), "taxonomy": "merchant"}],
            "price_range": {"min": price(min(prices)), "max": price(max(prices))},
            "options": [{"name": name, "values": labels} for name, labels in values.items()],
            "variants": [
                {
                    "id": variant_key(listing.id, each["sku"]),
                    "sku": each["sku"],
                    "title": (title := " / ".join(each["options"].values()) or listing.title),
                    "description": {"plain": title},
                    "price": price(each["price"]),
                    "availability": {"available": each["in_stock"]},
                    "options": _options(each["options"]),
                }
                for each in variants
            ],
            "metadata": {name: page[name] for name in ("brand", "facts", "notes", "reviews") if page.get(name)},
        }


def _relaxed(request: ProductRequest, variants: Sequence[JsonObject]) -> dict[str, str]:
    """The chosen options, less those that must go for some variant to have the rest. The least preferred go first."""
    rank = {name: at for at, name in enumerate(request.preferences)}
    chosen = {each.name: each.label for each in sorted(request.selected, key=lambda o: rank.get(o.name, len(rank)))}
    while chosen and not any(_has(each, chosen) for each in variants):
        chosen.popitem()
    return chosen


def _has(variant: JsonObject, options: dict[str, str]) -> bool:
    own = {(name.casefold(), value.casefold()) for name, value in variant["options"].items()}
    return own.issuperset((name.casefold(), value.casefold()) for name, value in options.items())


def _options(options: dict[str, str]) -> list[JsonObject]:
    return [{"name": name, "label": label} for name, label in options.items()]
