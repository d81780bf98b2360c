"""Facts worth asking about, from whatever a record's other columns, its tags and its description hold."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import msgspec

from errands.catalog.importers.categories import gender_in
from errands.catalog.importers.cells import YES_NO, label, plain_text, structured
from errands.catalog.importers.fact_names import heading, is_private, measure, pair
from errands.catalog.importers.prices import parse_price, unmistakable
from errands.catalog.terms import attribute_key, attribute_kind
from errands.core.data import load_data
from errands.files.record import Number, Value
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
_NAME_MEMBERS = frozenset(_WORDS.name_members)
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
_MAX_VALUE_CHARS = 300  # Anything longer is prose.
_MAX_ITEM_WORDS = 3
_MAX_SPECIFICATION_WORDS = 6


def raw_facts(columns: Iterable[tuple[str, Value]]) -> dict[str, Fact]:
    """The text of each column that a shopper may see. Its numbers wait for the file's decimal mark."""
    facts: dict[str, Fact] = {}
    for name, value in columns:
        for inner, fact in _leaves(name, value):
            if fact and not is_private(inner):
                facts[inner] = (*_items(facts[inner]), *_items(fact)) if inner in facts else fact
    return facts


def tidy_facts(raw: Mapping[str, Fact], decimal: str | None) -> dict[str, Fact]:
    """Each fact under its usual name, with its values in their usual form."""
    facts: dict[str, Fact] = {}
    for column in sorted(raw, key=str.casefold):
        if column == TAGS:
            facts[TAGS] = _items(raw[column])
        elif fact := _tidy(column, raw[column], decimal):
            facts.setdefault(heading(column).name, fact)
    return facts


def listing_facts(facts: Mapping[str, Fact], description: str, category: tuple[str, ...]) -> dict[str, Fact]:
    """The columns' facts, and then what only the tags, the category or the description say."""
    tags, tagged = _split_tags(_items(facts.get(TAGS, ())))
    found = {attribute_key(name): (name, fact) for name, fact in facts.items() if name != TAGS}
    for further in (tagged, {"Gender": gender_in(category)}, _specifications(description)):
        if stated := [(name, _listed(fact)) for name, fact in further.items() if fact]:
            for name, fact in tidy_facts(raw_facts(stated), None).items():
                found.setdefault(attribute_key(name), (name, fact))
    return dict(found.values()) | ({TAGS: tags} if tags else {})


def named_values(value: Value) -> list[tuple[str, Value]] | None:
    """The pairs in `{"color": "red"}` or `[{"name": "color", "value": "red"}]`; None for anything else."""
    if isinstance(value, dict):
        return [named] if (named := _named(value)) else [(name, item) for name, item in value.items() if name]
    if isinstance(value, list) and set(map(type, value)) == {dict}:
        return [pair for item in value for pair in named_values(item) or ()]
    return None


def _named(value: dict[str, Value]) -> tuple[str, Value] | None:
    if _NAME_MEMBERS.isdisjoint(map(column_key, value)):
        return None
    members = {column_key(name): member for name, member in value.items()}
    name = next((members[key] for key in _WORDS.name_members if key in members), None)
    item = next((members[key] for key in _WORDS.value_members if key in members), None)
    return (name, item) if isinstance(name, str) and item is not None else None


def _leaves(name: str, value: Value) -> list[tuple[str, Fact]]:
    value = structured(value)
    if isinstance(value, str):
        return [(name, _text(value))]
    if isinstance(value, dict) and isinstance(amount := value.get("value"), str) and value.keys() <= {"value", "unit"}:
        return [(name, _text(f"{amount} {unit}" if isinstance(unit := value.get("unit"), str) and amount else amount))]
    if (pairs := named_values(value)) is None:
        return [(name, tuple([_text(item) for item in value if isinstance(item, str) and item]))]
    if column_key(name) in _WORDS.containers:
        return [leaf for inner, item in pairs for leaf in _leaves(inner, item)]
    if isinstance(value, dict) and not is_private(name):
        return [leaf for inner, item in pairs for leaf in _leaves(f"{name} {inner}", item)]
    return []


def _text(cell: str) -> str:
    if isinstance(cell, Number):
        return unmistakable(cell)
    return plain_text(cell) if len(cell) <= _MAX_VALUE_CHARS * 10 else ""


@lru_cache(maxsize=16384)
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
        if tag.startswith("_") or len(tag) > _MAX_VALUE_CHARS or _PRIVATE_VALUE.search(tag):
            continue
        match = _TAG.fullmatch(tag)
        if match and (match["mark"] != "_" or _is_usual(attribute_key(match["name"]))):
            name = heading(match["name"]).name if not heading(match["name"]).unit else match["name"]
            facts[name] = (*facts.get(name, ()), match["value"])
        else:
            plain.append(tag)
    return tuple(sorted(set(plain), key=lambda tag: (tag.casefold(), tag))), facts


def _is_usual(key: str) -> bool:
    return key in _WORDS.underscore_tags or attribute_kind(key) != "other"


def _specifications(description: str) -> dict[str, Fact]:
    """Lines such as "Material: leather". A name with two values belongs to parts or sizes, so it is left out."""
    found: dict[str, set[str]] = {}
    for line in description.split("\n") if ": " in description else ():
        if (match := _SPECIFICATION.fullmatch(line)) and _is_specification(match["name"], match["value"]):
            found.setdefault(match["name"].lower(), set()).add(match["value"])
    return {name: values.pop() for name, values in found.items() if len(values) == 1}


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
