"""What a person would ask of an attribute: an exact value, a figure to reach, or a feature to have."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec

from errands.catalog.flags import flag_of, is_flag
from errands.catalog.quantities import Quantity, direction, quantity, with_unit
from errands.catalog.terms import attribute_kind, words
from errands.core.data import load_data
from errands.kinds.shop.task.situation import Attribute


class _WishWords(msgspec.Struct):
    personal: frozenset[str]
    anyone: frozenset[str]
    named: frozenset[str]
    names: frozenset[str]
    everyday: dict[str, str]


_WORDS = load_data(__file__, "wishes.toml", _WishWords)
_USUAL_SHARE = 0.02
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
_INCHES = re.compile(r'(?<=\d)[ -]?(?:"|in|inch)$', re.IGNORECASE)


def wishes_on(key: str, values: Sequence[str], counts: Counter[str]) -> list[Attribute]:
    """Every wish that a shopper might have, given the values in the category and how many listings have each."""
    if is_flag(values):
        return [Attribute(key, value) for value in values if flag_of(key, value)]
    figures = {value: found for value in values if (found := quantity(key, value))}
    if any(direction(key, each.unit) != "equals" for each in figures.values()):
        return _bounds(key, figures, counts)
    if is_personal(key):
        values = [value for value in values if value.casefold() not in _WORDS.anyone]
    return [Attribute(key, value) for value in _in_a_sentence(key, values)]


def is_personal(key: str) -> bool:
    """Whether an attribute says who the thing is for."""
    return key in _WORDS.personal


def is_stated_only(key: str, values: Sequence[str]) -> bool:
    """Nobody haggles over who a thing is for. And to hint at a yes or no ("the microphone") is to give it away."""
    return is_personal(key) or is_flag(values)


def in_everyday_words(value: str) -> str:
    """A trade word follows the everyday one, so that the page can still be matched: "over-ear (circumaural)"."""
    everyday = _WORDS.everyday.get(" ".join(words(value)))
    return f"{everyday} ({value})" if everyday else value


def _bounds(key: str, figures: dict[str, Quantity], counts: Counter[str]) -> list[Attribute]:
    """The loosest bound is left out, since everything meets it. So is an odd one, such as 83 Hz or 23.8 inches."""
    units = [each.unit for each in figures.values()]
    unit = max(units, key=units.count)
    comparison = direction(key, unit)
    ordered = sorted((value for value in figures if figures[value].unit == unit), key=figures.__getitem__)
    tighter = ordered[:-1] if comparison == "at_most" else ordered[1:]
    common = [value for value in tighter if counts[value] >= counts.total() * _USUAL_SHARE]
    spoken = [_INCHES.sub(" inches", with_unit(key, value)) for value in common or tighter]
    usual = [value for value in spoken if not ("." in value and value.endswith("inches"))]
    return [Attribute(key, value, comparison) for value in usual or spoken]


def _in_a_sentence(key: str, values: Sequence[str]) -> Sequence[str]:
    """Capitals mean nothing where a store gives every value one, unless the values are names."""
    kind = attribute_kind(key)
    is_house_style = kind == "material" or not any(value[0].islower() for value in values)
    if kind == "size" or not is_house_style or not _WORDS.named.isdisjoint(key.split()):
        return values
    return [
        _CAPITALISED.sub(lambda word: word[0].lower(), value) if _WORDS.names.isdisjoint(words(value)) else value
        for value in values
    ]
