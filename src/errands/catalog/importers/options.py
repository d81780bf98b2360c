"""A variant's options as tables write them, and the variants of a product that only lists each option's values."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product

import msgspec

from errands.catalog.importers.cells import label, split_list, structured, text_of
from errands.catalog.importers.fact_names import heading, spaced
from errands.catalog.importers.facts import named_values
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.privacy import is_private
from errands.catalog.memo import memo
from errands.catalog.terms import attribute_key, attribute_kind
from errands.core.errors import InputError
from errands.files.record import Value
from errands.files.table import column_key

Axes = dict[str, tuple[str, ...]]  # Each option's name with all of its values.

MAX_COMBINATIONS = 5000  # Etsy allows two options of 70 values.
_OPTION = re.compile(r"(?:^|[;|,/])\s*([^\W\d][\w ]{0,30})[:=]")
_PAIRED = re.compile(r"(?P<stem>[^\W\d]+?)(?P<before>[0-9]*)(?P<part>name|title|label|values?)(?P<after>[0-9]*)")
_OPTION_STEMS = ("option", "variation", "variant")
_HALF_SIZE = re.compile("[0-9]+,5")
_OF_A_VARIANT = frozenset({"price", "sku", "stock", "quantity", "available"})


class ColumnPair(msgspec.Struct, frozen=True):
    """Two columns such as "Option 1 name" and "Option 1 value"."""

    name: str  # Blank if there is only the column of values.
    value: str
    number: str
    is_option: bool  # Or else a fact.
    is_list: bool  # The heading says "values".


def options_in(value: Value, name: str) -> dict[str, str]:
    """The options in an object, in "Color: Red; Size: M", or in a cell that is the value of the option `name`."""
    if type(value) is dict:
        try:
            return _options_of(tuple(value.items())).copy()
        except TypeError:  # One that holds a list or an object cannot be looked up.
            return _options(value, name)
    return _options(value, name)


@memo
def _options_of(members: tuple[tuple[str, Value], ...]) -> dict[str, str]:
    return _options(dict(members), "")


def _options(value: Value, name: str) -> dict[str, str]:
    value = structured(value)
    pairs = named_values(value)
    if pairs is None:
        text = " / ".join(map(text_of, value)) if isinstance(value, list) else text_of(value)
        before, *parts = _OPTION.split(text)
        pairs = list(zip(parts[::2], parts[1::2], strict=True)) if parts and not before else [(name, text)]
    options = {heading(key).name: label(text_of(item)) for key, item in pairs}
    return {key: item for key, item in sorted(options.items()) if key and item}


def mapped_options(view: MappedRecord) -> dict[str, str]:
    """The options in the columns that `--map options` names."""
    wanted = view.context.option_columns
    columns = (name for each in wanted for name in view.flat if column_key(name) == column_key(each))
    return {name: value for column in columns for name, value in options_in(view.flat[column], column).items()}


def axes_in(value: Value) -> Axes:
    """The values listed for each option in `[{"name": "Size", "values": ["S", "M"]}]` or "Size: S, M"."""
    value = structured(value)
    if isinstance(value, str):
        listed = {name: values_in(text) for name, text in options_in(value, "").items()}
        # "Color: Red, White" may be one variant in two colors.
        sure = (len(values) > 2 - (attribute_kind(attribute_key(name)) == "size") for name, values in listed.items())
        return listed if any(sure) else {}
    items = value if isinstance(value, list) else []
    if any(isinstance(item, dict) and not _OF_A_VARIANT.isdisjoint(map(column_key, item)) for item in items):
        return {}
    if any(len(named_values(item) or ()) != 1 for item in items):
        return {}
    pairs = named_values(value) or []
    if any(isinstance(item, dict) for _, item in pairs):
        return {}
    axes: dict[str, dict[str, None]] = {}
    for name, item in pairs:
        texts = (label(text_of(each)) for each in (item if isinstance(item, list) else [item]))
        axes.setdefault(heading(name).name, {}).update(dict.fromkeys(filter(None, texts)))
    return {name: tuple(values) for name, values in sorted(axes.items()) if name and values}


def values_in(cell: str) -> tuple[str, ...]:
    """The values in "S,M,L". The comma in "9,5" is a decimal mark."""
    text = label(cell)
    mark = next((mark for mark in (";", "|", ", ") if mark in text), ",")
    return (text,) if _HALF_SIZE.fullmatch(text) else split_list(text, mark)


def combinations(axes: Mapping[str, Sequence[str]], place: str) -> list[dict[str, str]]:
    """The options of each variant that the lists of values allow. With no list, there is one variant."""
    axes = {name: values for name, values in axes.items() if values}
    if (count := math.prod(map(len, axes.values()))) > MAX_COMBINATIONS:
        raise InputError(
            f"{place}: the options make {count:,} variants, and the limit is {MAX_COMBINATIONS:,}; remove an option"
        )
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


@lru_cache(maxsize=64)
def column_pairs(names: tuple[str, ...]) -> list[ColumnPair]:
    """The columns of a header that hold a name and its value between them."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    for name in names:
        if match := _PAIRED.fullmatch(column_key(name)):
            part = match["part"] if match["part"].startswith("value") else "name"
            found.setdefault((match["stem"], match["before"] or match["after"]), {})[part] = name
    pairs = []
    for (stem, number), parts in sorted(found.items()):
        is_option, value = stem.endswith(_OPTION_STEMS), parts.get("value") or parts.get("values")
        if value and (is_option or ("name" in parts and not is_private(spaced(stem)))):
            pairs.append(ColumnPair(parts.get("name", ""), value, number, is_option, "values" in parts))
    return pairs
