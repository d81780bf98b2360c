"""What a catalog offers the composer: kinds of thing that a customer can name, and products that a name singles out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import islice
from statistics import median

from errands.catalog.catalog import Catalog
from errands.catalog.category import CategoryListings
from errands.catalog.model import Listing, Variant
from errands.catalog.money import minor_unit, money_text, rounded
from errands.catalog.naming import Name, is_nameless, name_of, with_article
from errands.catalog.query import Filter
from errands.catalog.terms import attribute_key, attribute_kind, nouns, words
from errands.catalog.values import is_placeholder
from errands.core.data import load_data
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.needs import gender_of
from errands.kinds.retail.store.records import PAGE_SIZE

_MOST_CATEGORIES = 200
_LONGEST_TITLE = 70
_USUAL_PRICE = 50  # Fees and thresholds are written for a store whose middle price is about this.
_FOR_CHILDREN = frozenset({"kid", "youth", "junior", "toddler", "baby", "boy", "girl"})
_WISHES = load_data(__file__, "attributes.toml", dict[str, str])


class Thing:
    """A kind of product, with its listings that are in stock."""

    def __init__(self, name: Name, listings: Sequence[Listing], category: CategoryListings | None = None) -> None:
        self.name, self.listings = name, listings
        self.category = category  # Set if the thing is a whole category.
        self.noun = f"{name.noun} item" if name.is_vague else name.noun
        self.head = (nouns(name.noun) or [name.noun])[-1]  # Things with one head could be taken for each other.

    @cached_property
    def items(self) -> list[Item]:
        """The variants in stock, the cheapest first."""
        found = (Item.of(each, variant) for each in self.listings for variant in each.variants if variant.in_stock)
        return sorted(found, key=lambda item: item.price)

    @cached_property
    def wishes(self) -> dict[str, list[str]]:
        """The attributes that a customer would have a wish about, with their values."""
        usable = self.category.usable_attributes() if self.category else {}
        spoken = {key: values for key, values in usable.items() if key in _WISHES or attribute_kind(key) != "other"}
        return {key: values for key, values in spoken.items() if values != ["No", "Yes"]}

    def items_for(self, gender: str) -> list[Item]:
        return self._by_gender[gender]

    @cached_property
    def _by_gender(self) -> dict[str, list[Item]]:
        return {each: [item for item in self.items if gender_of(item) in ("", each)] for each in ("women", "men", "")}


class Pool:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.currency = catalog, catalog.currency
        self._is_nameable: dict[str, bool] = {}
        catalog.open_full_text()

    @cached_property
    def things(self) -> list[Thing]:
        return [
            thing for name in islice(self.catalog.manifest.categories, _MOST_CATEGORIES) for thing in self._in(name)
        ]

    @cached_property
    def plain_things(self) -> list[Thing]:
        """Those that a customer calls by name, as "helmet" and unlike "accessories item"."""
        return [thing for thing in self.things if not thing.name.is_vague] or self.things

    @cached_property
    def listings(self) -> list[tuple[Thing, Listing]]:
        return [(thing, listing) for thing in self.things for listing in thing.listings]

    def listing(self, item: Item) -> Listing:
        found = self.catalog.listing(item.product_id)
        assert found
        return found

    def is_nameable(self, listing: Listing) -> bool:
        """Whether a search for its name finds it at once, and no other product could be meant."""
        if listing.id not in self._is_nameable:
            name = product_name(listing)
            found, own = self.catalog.matching(name, Filter(), PAGE_SIZE + 1), set(nouns(name))
            alike = [each.id for each in found if own <= set(nouns(product_name(each)))]
            self._is_nameable[listing.id] = (
                len(name) <= _LONGEST_TITLE and len(found) <= PAGE_SIZE and alike == [listing.id]
            )
        return self._is_nameable[listing.id]

    def amount(self, usual: float) -> Decimal:
        """An amount that is in this store what `usual` dollars are in an ordinary one, in two figures."""
        return self.round_figure(Decimal(str(usual)) * self._scale)

    def round_figure(self, amount: Decimal) -> Decimal:
        step = max(Decimal(1).scaleb(amount.adjusted() - 1), minor_unit(self.currency))
        return rounded(max(round(amount / step), 1) * step, self.currency)

    def money(self, amount: Decimal) -> str:
        return money_text(amount, self.currency)

    @cached_property
    def _scale(self) -> Decimal:
        middle = median(listing.lowest_price for _, listing in self.listings) / _USUAL_PRICE
        return Decimal(1) if Decimal("0.25") <= middle <= 6 else middle

    def _in(self, name: str) -> list[Thing]:
        """A category is one thing, unless its titles begin with the names of several: "Collar ...", "Bowl ..."."""
        category = CategoryListings(self.catalog, name)
        listings = [each for each in category.listings if each.category_path[-1] == name and _is_for_sale(each)]
        by_word: defaultdict[str, list[Listing]] = defaultdict(list)
        for listing in listings:
            first = (nouns(listing.title) or [""])[0]
            if len(first) > 3 and first.isalpha() and first not in nouns(listing.brand):
                by_word[first].append(listing)
        groups = {word: group for word, group in by_word.items() if _is_a_kind(group, listings)}
        named = sum(not {*nouns(name)}.isdisjoint(nouns(each.title)) for each in listings)
        if 2 * sum(map(len, groups.values())) > len(listings) > 3 * named:
            return [Thing(Name(group[0].title.split()[0].lower(), "{a} {words}"), group) for group in groups.values()]
        return [Thing(name_of(name), listings, category)] if len(listings) > 1 and not is_nameless(name) else []


def product_name(listing: Listing | Item) -> str:
    """Its title, after its brand unless that says nothing."""
    brand = listing.brand
    is_idle = not brand or is_placeholder(brand) or not {*words(brand)}.isdisjoint(words(listing.title))
    return " ".join(
        (
            listing.title if is_idle or re.search(r"store|shop|marca", brand, re.I) else f"{brand} {listing.title}"
        ).split()
    )


def options_text(options: dict[str, str]) -> str:
    """As a customer names a variant: "red, size M"."""
    return ", ".join(option_text(name, value) for name, value in options.items())


def option_text(name: str, value: str) -> str:
    is_bare = attribute_kind(attribute_key(name)) == "size" and "size" not in value.lower()
    return f"size {value}" if is_bare else value


def item_name(listing: Listing, variant: Variant | Item) -> str:
    """With its options, unless the product has no other variant."""
    options = options_text(variant.options) if len(listing.variants) > 1 else ""
    return f"{product_name(listing)} ({options})" if options else product_name(listing)


def wish_text(key: str, value: str) -> str:
    """What completes "I'd like ...": "red", "a cedar scent"."""
    text = _WISHES.get(key, "{v}").format(v=value, a=with_article(value))
    return re.sub(r"(\w+) \1$", r"\1", text)  # "beeswax", and not "beeswax wax".


def _is_a_kind(group: Sequence[Listing], category: Sequence[Listing]) -> bool:
    """Whether the word that begins these titles says what they are, and is not the name of one maker's model."""
    brands = [{each.brand for each in some} for some in (group, category)]
    is_a_model = len(brands[0]) == 1 < len(brands[1]) and median(len(each.title.split()) for each in group) < 3
    return len({each.title for each in group}) >= 3 and not is_a_model


def _is_for_sale(listing: Listing) -> bool:
    """A variant must be told from the others by its options, and nobody in a task is a child."""
    if not _FOR_CHILDREN.isdisjoint(nouns(f"{listing.title} {listing.category_path[-1]}")):
        return False
    distinct = {tuple(variant.options.items()) for variant in listing.variants}
    return len(distinct) == len(listing.variants) and any(variant.in_stock for variant in listing.variants)
