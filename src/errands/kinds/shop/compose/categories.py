"""The categories that tasks can be about: what each can support, and which one a task draws."""

import random
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

from errands.catalog.catalog import Catalog
from errands.catalog.category import MIN_LISTINGS, CategoryListings
from errands.catalog.naming import is_nameless, name_of
from errands.kinds.shop.compose.draft import is_size
from errands.kinds.shop.compose.plan import SURVEY_COUNT, TaskPlan
from errands.kinds.shop.compose.variant_table import VariantTable

_DRAWS_FOR_A_PLAN = 200
_KEPT_BYTES = 150_000_000
_VAGUE_WEIGHT = 1 / 40  # Nobody much asks for "something from your accessories range".


class _Choice(NamedTuple):
    """How much one category gives a shopper to choose between."""

    attributes: int
    sizes: int  # How many of the attributes are.
    brands: int
    products_in_stock: int


class _Need(NamedTuple):
    words: str
    is_met: Callable[[_Choice], bool]


_STOCK = _Need("anything in stock", lambda choice: choice.products_in_stock > 0)
_ATTRIBUTE = _Need(
    "an attribute that a shopper could ask for, such as color or size", lambda choice: choice.attributes > 0
)
_FAMILY_NEEDS = {
    "priority": _Need(
        "two things to weigh up (brand, and attributes other than size)",
        lambda choice: choice.attributes - choice.sizes + (choice.brands > 1) > 1,
    ),
    "brand": _Need("two brands with two listings each", lambda choice: choice.brands > 1),
    "survey": _Need(
        f"more than {SURVEY_COUNT} products in stock", lambda choice: choice.products_in_stock > SURVEY_COUNT
    ),
    "market": _STOCK,
}


class CategoryTables:
    """A catalog's categories, each with a variant table that is built when it is first needed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        sizes = catalog.manifest.categories
        self._names = [name for name, size in sizes.items() if size >= MIN_LISTINGS and not is_nameless(name)]
        # Larger categories come up more, within reason.
        weights = (min(sizes[name], 50) ** 2 * (_VAGUE_WEIGHT if name_of(name).is_vague else 1) for name in self._names)
        self._weights = list(accumulate(weights))
        self._contents = lru_cache(maxsize=1)(partial(CategoryListings, catalog))
        self._choices: dict[str, _Choice] = {}
        self._can_be_had: dict[int, bool] = {}
        self._tables: OrderedDict[str, VariantTable] = OrderedDict()

    def obstacle(self, family: str, difficulty: str) -> str | None:
        """What no category has, and every task of this family needs."""
        if not self._names:
            return f"no named category has {MIN_LISTINGS} or more listings"
        needs = [_STOCK, _FAMILY_NEEDS.get(family, _ATTRIBUTE), *([] if difficulty == "easy" else [_ATTRIBUTE])]
        for need in needs:
            if not any(need.is_met(self._choice(name)) for name in self._names):
                return f"no named category of {MIN_LISTINGS} or more listings has {need.words}"
        return None

    def draw(self, plan: TaskPlan, rng: random.Random, *, evenly: bool) -> Iterator[VariantTable]:
        """Categories with attributes enough for the plan, at random."""
        for _ in range(_DRAWS_FOR_A_PLAN if self._any_has(plan.least_attributes) else 0):
            name = rng.choice(self._names) if evenly else rng.choices(self._names, cum_weights=self._weights)[0]
            if self._choice(name).attributes >= plan.least_attributes:
                yield self.variants_of(name)

    def variants_of(self, category: str) -> VariantTable:
        """A category's variant table. Those used last are kept, up to a size, so that memory stays bounded."""
        if category not in self._tables:
            kept = sum(table.footprint for table in self._tables.values())
            while kept > _KEPT_BYTES:
                kept -= self._tables.popitem(last=False)[1].footprint
            self._tables[category] = VariantTable(self._catalog, category, self._contents(category))
        self._tables.move_to_end(category)
        return self._tables[category]

    def _any_has(self, attributes: int) -> bool:
        if attributes not in self._can_be_had:
            self._can_be_had[attributes] = any(self._choice(name).attributes >= attributes for name in self._names)
        return self._can_be_had[attributes]

    def _choice(self, category: str) -> _Choice:
        if category not in self._choices:
            contents = self._contents(category)
            keys = contents.usable_attributes()
            stocked = {each.product for each in contents.listings if any(variant.in_stock for variant in each.variants)}
            brands = len(contents.usable_brands())
            self._choices[category] = _Choice(len(keys), sum(map(is_size, keys)), brands, len(stocked))
        return self._choices[category]
