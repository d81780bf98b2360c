"""What the store sells, read from the files in `departments/`.

A file has the department's `name` and its `categories`, each with the fields of `_CategorySpec`. Values are drawn
evenly and independently, so every combination of a category's values must be a believable product.
"""

import re
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Literal

import msgspec

from errands.core.data import load_data

_FOLDER = Path(__file__).with_name("departments")
_PRICE_SWING = 0.16  # From an attribute's plainest value to its dearest. More would let a price give the value away.
_WORD_START = re.compile(r"(?<!\d )\b[a-z](?![A-Z])")  # Neither a unit ("12 oz") nor a name such as "iOS".
_FACTS_IN_TITLE = (0, 1, 1, 2, 2)
_ACCESSORY_PRICE = (5, 24)


class Weight(msgspec.Struct, frozen=True, array_like=True):
    low: float
    high: float
    unit: Literal["g", "kg"]


class Value(msgspec.Struct, frozen=True):
    """One value of an attribute, and what it does to a product."""

    attribute: str
    text: str
    title: str  # As a title puts it; empty if titles never do.
    price_factor: float
    heaviness: float | None  # From 0 for the lightest value to 1 for the heaviest; None if it has no bearing on weight.


class SampleAttribute(msgspec.Struct, frozen=True):
    name: str
    values: tuple[Value, ...]
    subsets: tuple[tuple[tuple[Value, ...], ...], ...]  # `subsets[n]` has every way to choose n of the values.
    several: bool


class SampleCategory(msgspec.Struct, frozen=True, kw_only=True):
    path: tuple[str, ...]
    nouns: tuple[str, ...]  # A title ends in one of these.
    price: tuple[int, int]
    weight: Weight | None = None
    descriptions: tuple[str, ...]
    options: tuple[SampleAttribute, ...]
    facts: tuple[SampleAttribute, ...] = ()
    mentions: tuple[tuple[int, ...], ...] = ((),)  # Each choice of facts for a title to name, by their places.
    accessories: "SampleCategory | None" = None


class _Accessories(msgspec.Struct, forbid_unknown_fields=True):
    category: str
    nouns: tuple[str, ...]  # Each follows the main product's noun: "Rain Jacket" "Repair Kit".
    option: str  # One of `accessory_options` in shared.toml.


class _CategorySpec(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    path: tuple[str, ...]  # Below the department.
    noun: str
    price: tuple[int, int]  # The usual range, in dollars.
    weight: Weight | None = None
    uses: tuple[str, ...]  # Each completes "made for ...", and hints at no value.
    options: dict[str, tuple[str, ...]]  # A product is split by the first, so `titles` must have it.
    facts: dict[str, tuple[str, ...]]
    titles: dict[str, str]  # How a title puts an attribute's value, in the order that it names them.
    dearer: tuple[str, ...] = ()  # Attributes whose values are listed from cheap to dear.
    heavier: tuple[str, ...] = ()  # Facts whose values are listed from light to heavy.
    several: tuple[str, ...] = ()  # Facts of which a product has one or two values.
    accessories: _Accessories


class _Department(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    categories: tuple[_CategorySpec, ...]


class _Shared(msgspec.Struct, forbid_unknown_fields=True):
    descriptions: tuple[str, ...]
    accessory_descriptions: tuple[str, ...]
    accessory_options: dict[str, tuple[str, ...]]


@cache
def departments() -> tuple[tuple[SampleCategory, ...], ...]:
    """The main categories of each department."""
    shared = load_data(__file__, "shared.toml", _Shared)
    names = sorted(path.name for path in _FOLDER.glob("*.toml"))
    files = [load_data(str(_FOLDER / name), name, _Department) for name in names]
    return tuple(tuple(_category(file.name, entry, shared) for entry in file.categories) for file in files)


def _category(department: str, entry: _CategorySpec, shared: _Shared) -> SampleCategory:
    def attribute(name: str, texts: tuple[str, ...]) -> SampleAttribute:
        return _attribute(
            name,
            texts,
            title=entry.titles.get(name, ""),
            dearer=name in entry.dearer,
            heavier=name in entry.heavier,
            several=name in entry.several,
        )

    return SampleCategory(
        path=(department, *entry.path),
        nouns=(entry.noun,),
        price=entry.price,
        weight=entry.weight,
        descriptions=tuple(text.replace("{use}", use) for text in shared.descriptions for use in entry.uses),
        options=tuple(attribute(name, texts) for name, texts in entry.options.items()),
        facts=tuple(attribute(name, texts) for name, texts in entry.facts.items()),
        mentions=_mentions(entry),
        accessories=_accessories(department, entry, shared),
    )


def _mentions(entry: _CategorySpec) -> tuple[tuple[int, ...], ...]:
    places = [list(entry.facts).index(name) for name in entry.titles if name in entry.facts]
    return tuple(choice for count in _FACTS_IN_TITLE for choice in combinations(places, count))


def _accessories(department: str, entry: _CategorySpec, shared: _Shared) -> SampleCategory:
    extras = entry.accessories
    return SampleCategory(
        path=(department, *entry.path[:-1], extras.category),
        nouns=tuple(f"{entry.noun.removesuffix('s')} {noun}" for noun in extras.nouns),
        price=_ACCESSORY_PRICE,
        descriptions=tuple(text.replace("{main}", entry.path[-1].lower()) for text in shared.accessory_descriptions),
        options=(_attribute(extras.option, shared.accessory_options[extras.option], dearer=extras.option != "Color"),),
    )


def _attribute(
    name: str,
    texts: tuple[str, ...],
    *,
    title: str = "",
    dearer: bool = False,
    heavier: bool = False,
    several: bool = False,
) -> SampleAttribute:
    ranks = [place / (len(texts) - 1) for place in range(len(texts))]
    values = tuple(
        Value(
            attribute=name,
            text=text,
            title=title.format(_WORD_START.sub(lambda letter: letter[0].upper(), text)),
            price_factor=1 + _PRICE_SWING * (rank - 0.5) if dearer else 1,
            heaviness=rank if heavier else None,
        )
        for text, rank in zip(texts, ranks, strict=True)
    )
    return SampleAttribute(name, values, tuple(tuple(combinations(values, n)) for n in range(len(values) + 1)), several)
