"""Naming a field that a user's file should not have, with the one that was probably meant."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache

from msgspec import inspect

_ALIKE = 0.6
_described = cache(inspect.type_info)


def unknown_field(name: str, known: Iterable[str], where: str = "") -> str:
    """The cause and the fix, to follow the place in an error."""
    fields = list(known)
    likely = max(fields, key=lambda field: _likeness(name, field))
    fix = f"did you mean `{likely}`?" if _likeness(name, likely) >= _ALIKE else f"remove it, or use {', '.join(fields)}"
    return f"unknown field `{repr(name[:60])[1:-1]}`{where and f' in {where}'}; {fix}"


def unknown_fields(value: object, shape: type, where: str = "") -> Iterator[str]:
    """`unknown_field` for each field of decoded JSON, at any depth, that a type has no place for."""
    return _walk(value, _described(shape), where)


def _likeness(name: str, field: str) -> float:
    """A name may be a misspelling of the whole field or of one of its words, as `attachments` is."""
    parts = [SequenceMatcher(None, name[:60].lower(), part).ratio() for part in (field, *field.split("_"))]
    return 0.8 * max(parts) + 0.2 * parts[0]


def _walk(value: object, shape: inspect.Type, where: str) -> Iterator[str]:
    match value, shape:
        case _, inspect.UnionType():
            for each in shape.types:
                yield from _walk(value, each, where)
        case list(items), inspect.CollectionType(item_type=item_type):
            for index, item in enumerate(items):
                yield from _walk(item, item_type, f"{where}[{index}]")
        case dict(given), inspect.StructType() as struct if given.get(struct.tag_field) == struct.tag:
            fields = {field.encode_name: field.type for field in struct.fields}
            for name, item in given.items():
                if name in fields:
                    yield from _walk(item, fields[name], f"{where}.{name}".lstrip("."))
                elif name != struct.tag_field:
                    yield unknown_field(name, fields, where)
