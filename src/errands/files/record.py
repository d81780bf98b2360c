"""One record of a file, in the same shape whether it was a row, a JSON object or an XML element."""

import math
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import TypeAlias

import msgspec

from errands.core.errors import InputError

MAX_COLUMNS = 5000
MAX_DEPTH = 32
MAX_RECORD_CHARS = 8 * 1024 * 1024

_MAX_EXPONENT = 30
_SEQUENCES = (list, tuple)

Value: TypeAlias = "str | list[Value] | dict[str, Value]"


class Number(str):
    """Digits that the file stored as a number, so their point is a decimal point in any country."""

    __slots__ = ()


class FormattedNumber(Number):
    """A workbook's number, rounded as its cell shows it."""

    stored: Number  # Before rounding.
    unit: str  # What the cell's format puts beside it: "%", "cm", a currency's sign, or nothing.


class MergedText(str):
    """The text of a merged cell, in a row below its first."""

    __slots__ = ()


class FileRecord(msgspec.Struct, frozen=True):
    """Named values, and the file and line that they came from."""

    place: str
    fields: dict[str, Value]


@lru_cache(maxsize=4096)
def number(digits: str) -> str:
    """A stored number in plain digits: "1.50e1" is "15"."""
    if digits.isdigit():
        return Number(digits)
    try:
        value = Decimal(digits)
    except InvalidOperation:
        return digits
    return Number(f"{value.normalize():f}") if abs(value.adjusted()) <= _MAX_EXPONENT else digits


def cell_text(value: object) -> str:
    """A single value as a CSV file would hold it."""
    match value:
        case Number():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():  # A spreadsheet keeps 15 digits; the rest is rounding noise.
            return number(f"{value:.15g}") if math.isfinite(value) else ""
        case int() | Decimal():
            return number(str(value))
        case bytes():
            return value.decode() if value.isascii() or _is_utf8(value) else ""
    return str(value).strip()


def make_record(place: str, fields: Iterable[tuple[object, object]], max_field_bytes: int) -> FileRecord:
    """A record whose leaves are all text, none of it too long."""
    return FileRecord(place, _members(fields, 1, place, max_field_bytes))


def _members(members: Iterable[tuple[object, object]], depth: int, place: str, limit: int) -> dict[str, Value]:
    short = limit // 4 if depth <= MAX_DEPTH else -1  # No character takes more than four bytes.
    found: dict[str, Value] = {}
    for key, item in members:
        name = key if type(key) is str else str(key)
        if type(item) is str and len(item) <= short:  # As nearly all are.
            found[name] = item.strip()
        else:
            found[name] = _plain(name, item, depth, place, limit)
    return found


def _plain(name: str, value: object, depth: int, place: str, limit: int) -> Value:
    if depth > MAX_DEPTH:
        raise too_deep(place)
    if isinstance(value, dict):
        return _members(value.items(), depth + 1, place, limit)
    if isinstance(value, _SEQUENCES):
        short = limit // 4 if depth < MAX_DEPTH else -1
        items: list[Value] = []
        for item in value:
            if type(item) is str and len(item) <= short:
                items.append(item.strip())
            else:
                items.append(_plain(name, item, depth + 1, place, limit))
        return items
    text = value if type(value) is Number else cell_text(value)
    check_size(place, name, text, limit)
    return text


def check_size(place: str, name: str, text: str, limit: int) -> None:
    """Refuse a field that is over the limit."""
    if len(text) * 4 > limit and len(text.encode(errors="replace")) > limit:
        raise InputError(f"{place}: the {name[:40]!r} field is over {limit / 2**20:g} MB; shorten it")


def too_large(place: str, limit: int) -> InputError:
    """The error for a record that does not end before it would fill memory."""
    return InputError(
        f"{place}: a field is over {limit / 2**20:g} MB, or the record over {MAX_RECORD_CHARS // 2**20} MB; shorten it"
    )


def too_deep(place: str) -> InputError:
    """The error for a record with too many levels."""
    return InputError(f"{place}: the record is nested over {MAX_DEPTH} levels deep; flatten it")


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def narrow(record: FileRecord, chars: int = MAX_RECORD_CHARS) -> FileRecord:
    """Refuse a record that is too wide. One that was read from few characters cannot be."""
    if chars > MAX_COLUMNS:
        check_columns(record.place, _columns(record.fields))
    return record


def _columns(fields: dict[str, Value]) -> int:
    count = len(fields)
    for value in fields.values():
        if type(value) is dict:
            count += _columns(value) - 1
    return count


def check_columns(place: str, columns: int) -> None:
    """Refuse a header or a record that is too wide."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{place}: has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; export fewer")
