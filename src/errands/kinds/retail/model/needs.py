"""Whether an item meets a need. A doubtful item is never marked wrong, and never counted on to be right."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from errands.catalog.quantities import quantity
from errands.catalog.terms import attribute_kind, name_key, nouns, words
from errands.catalog.values import Match, match, mentions
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Choose, Need

BRAND, BUDGET, GENDER = "brand", "budget", "gender"
_GENDERS = {
    "women": frozenset(("women", "womens", "women's", "woman", "ladies", "lady", "female", "girl", "girls", "wms")),
    "men": frozenset(("men", "mens", "men's", "man", "male", "boy", "boys")),
}


def fit(need: Need, item: Item) -> Match:
    if need.topic == BUDGET:
        return _compared(need, item.price, Decimal(need.value))
    if need.test in ("at_most", "below"):
        own, bound = (quantity(need.topic, each) for each in (item.attributes.get(need.topic, ("",))[0], need.value))
        if not (own and bound and own.unit == bound.unit):
            return Match.NO
        return _compared(need, own.amounts[0], bound.amounts[0])
    found = _has(need, item)
    if need.test == "is_not":
        return Match.UNCLEAR if found is None else Match(Match.YES - found)
    if found is None and mentions(item.title, need.value, attribute_kind(need.topic)):
        return Match.UNCLEAR
    return found or (Match.UNCLEAR if item.product_id in need.also else Match.NO)


def gender_of(item: Item) -> str:
    """Who the page says that it is for: "women", "men", or nothing if it names neither or both."""
    stated = (*item.attributes.get(GENDER, ()), *item.attributes.get("tags", ()))
    return _gender_in(" ".join((item.product_id, item.title, *item.category_path, *stated)))


def goal_for(item: Item, goals: Sequence[Choose]) -> Choose | None:
    """The goal that an item is meant for: by its category, or else by what it is called."""
    path, names = {name_key(each) for each in item.category_path}, (nouns(item.title), nouns(item.category_path[-1]))
    exact = (goal for goal in goals if name_key(goal.category) in path)
    # Only a name's end says what a thing is: a snowboard boot is no snowboard.
    alike = (goal for goal in goals if (own := nouns(goal.category)) and own in (each[-len(own) :] for each in names))
    return next(exact, None) or next(alike, None)


def _has(need: Need, item: Item) -> Match | None:
    """None if the page is silent."""
    if need.topic == GENDER:
        return Match.UNCLEAR if not (own := gender_of(item)) else Match.YES if own == need.value else Match.NO
    if need.topic == BRAND:
        return Match.YES if name_key(item.brand) == name_key(need.value) else Match.NO
    kind = attribute_kind(need.topic)
    return max((match(need.value, each, kind) for each in item.attributes.get(need.topic, ())), default=None)


def _compared(need: Need, own: Decimal, bound: Decimal) -> Match:
    return Match.YES if own < bound or (own == bound and need.test == "at_most") else Match.NO


@lru_cache(maxsize=16384)
def _gender_in(text: str) -> str:
    found = [gender for gender, names in _GENDERS.items() if not names.isdisjoint(words(text))]
    return found[0] if len(found) == 1 else ""


def is_interchangeable(one: Item, other: Item) -> bool:
    """Whether one person could use either: they are for the same gender, and of the same size."""
    sizes = [
        {key: values for key, values in each.attributes.items() if attribute_kind(key) == "size"}
        for each in (one, other)
    ]
    return sizes[0] == sizes[1] and gender_of(one) == gender_of(other)
