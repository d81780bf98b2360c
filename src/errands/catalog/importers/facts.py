"""Facts worth asking about, from whatever a record's other columns, its tags and its description hold."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import msgspec

from errands.catalog.importers.categories import gender_in
from errands.catalog.importers.cells import MAIN_MEMBERS, YES_NO, label, plain_text, structured, text_of
from errands.catalog.importers.fact_names import heading, measure, pair, spaced
from errands.catalog.importers.prices import parse_price, unmistakable
from errands.catalog.importers.privacy import is_private, is_private_tag
from errands.catalog.memo import memo
from errands.catalog.terms import attribute_key, attribute_kind
from errands.core.data import load_data
from errands.files.record import FormattedNumber, Number, Value
from errands.files.table import column_key

Fact = str | tuple[str, ...]
TAGS = "Tags"


class _FactWords(msgspec.Struct):
    containers: frozenset[str]
    name_members: list[str]
    value_members: list[str]
    blanks: frozenset[str]
    not_specifications: frozenset[str]
    underscore_tags: frozenset[str]
    unsure_answers: frozenset[str]


_WORDS = load_data(__file__, "facts.toml", _FactWords)
_PRIVATE_VALUE = re.compile(
    r"[a-z]://|\bwww\.|^//|^shopify--|\S@\w[\w-]*\.\w|\.(?:jpe?g|png|gif|webp|svg|pdf|html?|mp4)(?:\?|$)"  # Addresses
    r"|^[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|^[0-9]{1,2}([-/.])[0-9]{1,2}\1(?:19|20)[0-9]{2}\b"  # Dates
    r"|^'?[0-9]{10,}$|^[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}|^a:[0-9]+:\{",  # Barcodes, hashes and PHP's own data
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"[|;\n]")
_COMMA = re.compile(r"(?<![0-9]),|,(?![0-9])")
_NUMBERS = re.compile(r"[0-9.]+(?:,[0-9.]+){2,}|[0-9.]+,[0-9]{4,}|[0-9]+\.[0-9]+,[0-9.]+")
_TAG = re.compile(r"(?P<name>[^\W\d][\w -]{1,30}?) ?(?P<mark>::?|=|_(?=[^:=]+$)) ?(?P<value>.+)")
_SPECIFICATION = re.compile(
    r"[-*\u2022\u00b7\u2013\u2713\u2714 ]*(?P<name>[^\W\d_][\w ()/-]{1,30}?) ?: (?P<value>.{1,50}?)[.;]?"
)
_PAIR = re.compile(r"\s*([^\W\d_][\w ()/-]{0,40}?) ?[:=](?!//) ?(\S.*)")
_COMMA_BEFORE_NAME = re.compile(r",(?= ?[^\W\d_][\w ]{0,30}[:=])")
_MAX_VALUE_CHARS = 300  # Anything longer is prose.
_MAX_PAIRS_CHARS = 20_000
_MAX_CACHED_CHARS = 80
_MAX_ITEM_WORDS = 3
_MAX_SPECIFICATION_WORDS = 6


def raw_facts(
    columns: Iterable[tuple[str, Value]], is_hidden: Callable[[str], bool], unpacked: Callable[[str], None]
) -> dict[str, Fact]:
    """The text of each column that is not hidden. Its numbers wait for the file's decimal mark.

    `unpacked` is told of each column that holds facts under names of their own.
    """
    facts: dict[str, Fact] = {}
    for name, value in columns:
        is_packed = False
        for inner, fact in _leaves(name, value, is_hidden):
            is_packed = is_packed or inner != name
            if fact and not is_hidden(inner):
                facts[str(inner)] = (*_items(facts[inner]), *_items(fact)) if inner in facts else fact
        if is_packed:
            unpacked(name)
    return facts


def tidy_facts(raw: Mapping[str, Fact], decimal: str | None, is_requested: Callable[[str], bool]) -> dict[str, Fact]:
    """Each fact under its usual name, with its values in their usual form. A requested one may be a date or id."""
    facts: dict[str, Fact] = {}
    for column in sorted(raw, key=str.casefold):
        if column == TAGS:
            facts[TAGS] = _items(raw[column])
        else:
            name, fact = _tidy_column((column, raw[column], decimal))
            if fact := fact or (raw[column] if is_requested(column) else ""):
                facts.setdefault(name, fact)
    return facts


def implied_facts(tags: Fact, description: str, category: tuple[str, ...]) -> list[tuple[str, Value]]:
    """What a listing's tags, category and description say, the surest first. Plain tags are the list `TAGS`."""
    if not tags and ":" not in description:
        return [("Gender", gender)] if (gender := gender_in(category)) else []
    plain, tagged = _split_tags(_items(tags))
    stated = ((TAGS, plain), *tagged.items(), ("Gender", gender_in(category)), *_specifications(description).items())
    return [(name, _listed(fact)) for name, fact in stated if fact]


def tags_in(value: Value) -> dict[str, Fact]:
    """The fact that a list of tags, or a cell of them, makes."""
    value = structured(value)
    items = map(text_of, value) if isinstance(value, list) else re.split("[,;|]", text_of(value))
    tags = tuple(filter(None, map(label, items)))
    return {TAGS: tags} if tags else {}


def named_values(value: Value) -> list[tuple[str, Value]] | None:
    """The pairs in `{"color": "red"}` or `[{"name": "color", "value": "red"}]`; None for anything else."""
    if isinstance(value, dict):
        if named := _named(value):
            return [named]
        return [(name, item) for name, item in value.items() if name] if "" in value else list(value.items())
    if isinstance(value, list) and set(map(type, value)) == {dict}:
        return [pair for item in value for pair in named_values(item) or ()]
    return None


def _named(value: dict[str, Value]) -> tuple[str, Value] | None:
    """The pair in `{"name": "color", "value": "red"}`, or in `{"spec_name": "color", "spec_value": "red"}`."""
    if not any(map(_may_hold_value, value)):
        return None
    members = {column_key(name): member for name, member in value.items()}
    for key in members:
        stem = key.removesuffix("s").removesuffix("value")
        if stem and stem != key.removesuffix("s") and (own := members.get(f"{stem}name", members.get(f"{stem}key"))):
            members = {"name": own, "value": members[key]}
            break
    name = next((members[key] for key in _WORDS.name_members if key in members), None)
    item = next((members[key] for key in _WORDS.value_members if key in members), None)
    return (name, item) if isinstance(name, str) and item is not None else None


@memo
def _may_hold_value(member: str) -> bool:
    key = column_key(member)
    return key in _WORDS.value_members or key.endswith(("value", "values"))


def _leaves(name: str, value: Value, is_hidden: Callable[[str], bool]) -> list[tuple[str, Fact]]:
    only = value[0] if type(value) is list and len(value) == 1 else value
    if type(only) is str and len(only) <= _MAX_CACHED_CHARS and (text := _simple_text(only)):
        return [(name, text if only is value else (text,))]
    value = structured(value)
    if (pairs := _own_pairs(name, value)) and (_is_container(name) or not is_hidden(name)):
        return [leaf for inner, item in pairs for leaf in _leaves(inner, item, is_hidden)]
    if isinstance(value, str):
        return [(name, _text(value))]
    if isinstance(value, list):
        return [(name, tuple([_text(item) for item in value if isinstance(item, str) and item]))]
    if amount := _amount(value):
        return [(name, _text(amount))]
    members = () if is_hidden(name) else named_values(value) or ()
    return [leaf for inner, item in members for leaf in _leaves(f"{name} {inner}", item, is_hidden)]


@memo
def _simple_text(cell: str) -> str:
    """The text of a cell that cannot hold names, a list or an object; blank for any other."""
    return "" if ":" in cell or "=" in cell or cell.startswith(("[", "{")) else _text(cell)


def _own_pairs(name: str, value: Value) -> list[tuple[str, Value]] | None:
    """The facts that a column holds under names of their own, whatever the column is called."""
    if isinstance(value, str):
        if ":" not in value and "=" not in value:
            return None
        items = _LIST_MARK.split(_COMMA_BEFORE_NAME.sub(";", _text(value, _MAX_PAIRS_CHARS)))
        value = [item for item in items if item.strip()]
        if len(value) < 2 and not _is_container(name):
            return None
    if isinstance(value, dict):
        return named_values(value) if _is_container(name) and not _amount(value) else None
    pairs = [_pair(item) for item in value]
    if all(pairs) or (any(pairs) and _is_container(name) and dict not in map(type, value)):
        return list(filter(None, pairs))
    return named_values(value) if _is_container(name) else None


def _pair(item: Value) -> tuple[str, Value] | None:
    if isinstance(item, str):
        match = _PAIR.fullmatch(item) if ":" in item or "=" in item else None
        return (match[1], match[2]) if match else None
    if isinstance(item, list):
        return (item[0], item[1]) if len(item) == 2 and isinstance(item[0], str) and item[0][:1].isalpha() else None
    single = next(iter(item.items())) if len(item) == 1 else None
    return _named(item) or (single if single and column_key(single[0]) not in MAIN_MEMBERS else None)


def _amount(value: dict[str, Value]) -> str:
    """The text of `{"value": 7, "unit": "cm"}`."""
    amount, unit = value.get("value"), value.get("unit")
    if not (isinstance(amount, str) and value.keys() <= {"value", "unit"}):
        return ""
    return f"{amount} {unit}" if isinstance(unit, str) and amount else amount


@lru_cache(maxsize=4096)
def _is_container(name: str) -> bool:
    last = spaced(name).rpartition(" ")[2]
    return column_key(name) in _WORDS.containers or (last in _WORDS.containers and not is_private(name))


def _text(cell: str, limit: int = _MAX_VALUE_CHARS * 10) -> str:
    if isinstance(cell, FormattedNumber):
        return f"{unmistakable(cell)} {cell.unit}".rstrip()
    if isinstance(cell, Number):
        return unmistakable(cell)
    return plain_text(cell) if len(cell) <= limit else ""


@memo
def _tidy_column(cell: tuple[str, Fact, str | None]) -> tuple[str, Fact]:
    return heading(cell[0]).name, _tidy(*cell)


def _tidy(column: str, fact: Fact, decimal: str | None) -> Fact:
    head = heading(column)
    key = attribute_key(head.name)
    if both := pair(",".join(_items(fact)), key):
        return f"{both} {head.unit}".rstrip()
    items = _split(fact, head.unit, decimal) if isinstance(fact, str) else fact
    values = tuple(dict.fromkeys(filter(None, (_value(label(item), key, head.unit, decimal) for item in items))))
    return values[0] if len(values) == 1 else values


def _split(text: str, unit: str, decimal: str | None) -> list[str]:
    """The items of a list. Commas part only short items, since prose has them too."""
    if _LIST_MARK.search(text):
        return _LIST_MARK.split(text)
    if _NUMBERS.fullmatch(text) and not measure(text, unit, decimal):
        return text.split(",")
    items = _COMMA.split(text)
    is_list = all(len(item.split()) <= _MAX_ITEM_WORDS and item.count("(") == item.count(")") for item in items)
    return items if is_list else [text]


def _value(text: str, key: str, unit: str, decimal: str | None) -> str:
    word = text.casefold()
    if not text or word in _WORDS.blanks or len(text) > _MAX_VALUE_CHARS or _PRIVATE_VALUE.search(text):
        return ""
    if word in YES_NO and (word not in _WORDS.unsure_answers or key.startswith(("is ", "has "))):
        return "Yes" if YES_NO[word] else "No"
    return measure(text, unit, decimal) or text


def _split_tags(tags: Iterable[str]) -> tuple[tuple[str, ...], dict[str, Fact]]:
    """The plain tags, and the facts in those like "material:wool" or "Color_Red"."""
    plain = []
    facts: dict[str, Fact] = {}
    for tag in tags:
        if len(tag) <= _MAX_VALUE_CHARS and (said := _read_tag(tag)):
            name, value = said
            if name is None:
                plain.append(value)
            else:
                facts[name] = (*facts.get(name, ()), value)
    return tuple(sorted(sorted(set(plain)), key=str.casefold)), facts


@memo
def _read_tag(tag: str) -> tuple[str | None, str] | None:
    """A tag's name, if it has one, and its value; None if it is not for shoppers."""
    if tag.startswith("_") or _PRIVATE_VALUE.search(tag):
        return None
    match = _TAG.fullmatch(tag)
    if match and (match["mark"] != "_" or _is_usual(attribute_key(match["name"]))):
        head = heading(match["name"])
        return match["name"] if head.unit else head.name, match["value"]
    return None if is_private_tag(tag) else (None, tag)


def _is_usual(key: str) -> bool:
    return key in _WORDS.underscore_tags or attribute_kind(key) != "other"


def _specifications(description: str) -> dict[str, Fact]:
    """Lines such as "Material: leather". A name with two values belongs to parts or sizes, so it is left out."""
    found: dict[str, set[str]] = {}
    for line in description.split("\n") if ":" in description else ():
        match = _SPECIFICATION.fullmatch(line) if ": " in line else None
        if match and _is_specification(match["name"], match["value"]):
            found.setdefault(match["name"].lower(), set()).add(match["value"])
    return {name: values.pop() for name, values in found.items() if len(values) == 1}


@lru_cache(maxsize=4096)
def _is_specification(name: str, value: str) -> bool:
    price = parse_price(value)
    return (
        len(name.split()) <= _MAX_ITEM_WORDS
        and len(value.split()) <= _MAX_SPECIFICATION_WORDS
        and _WORDS.not_specifications.isdisjoint(attribute_key(name).split())
        and not re.search(r"[!?]|: |\. [A-Z]", value)
        and not (price and price.sign)
    )


def _items(fact: Fact) -> tuple[str, ...]:
    return (fact,) if isinstance(fact, str) else fact


def _listed(fact: Fact) -> Value:
    return fact if isinstance(fact, str) else list(fact)
