"""Whether a cell says that something can be had: "12", "in_stock", "Sold out", "FALSCH"."""

import re
import unicodedata
from functools import lru_cache

import msgspec

from errands.core.data import load_data
from errands.files.table import column_key
from errands.shop.catalog.importers.cells import YES_NO


class _Words(msgspec.Struct):
    out: list[str]
    available: list[str]
    unpublished: frozenset[str]


_WORDS = load_data(__file__, "stock.toml", _Words)
_QUANTITY = re.compile(r"'?(?P<minus>[-\u2212(])?[+>]? ?(?P<digits>[0-9][0-9.,'\u2019\s]*)(?:[eE][+-]?[0-9]+)?[)+]?")
_COUNTED = re.compile(r"[0-9]+(?= ?(?:left|in stock|available|units?|pcs|pieces?|items?)\b)")
_MAX_CHARS = 200


def read_stock(cell: str) -> bool | None:
    """None if the cell is not understood."""
    return _read(cell[:_MAX_CHARS])


def is_unpublished(cell: str) -> bool:
    """Whether a status says that the product is not on sale."""
    word = cell.casefold().strip("'.")
    return word in _WORDS.unpublished or YES_NO.get(word) is False


@lru_cache(maxsize=1024)
def _read(cell: str) -> bool | None:
    text = unicodedata.normalize("NFKC", cell).casefold()
    if match := _QUANTITY.fullmatch(text):
        return not match["minus"] and bool(re.search("[1-9]", match["digits"]))
    if match := _COUNTED.search(text):
        return int(match[0]) > 0
    key = column_key(text)
    if key in YES_NO:
        return YES_NO[key]
    if any(column_key(phrase) in key for phrase in _WORDS.out):
        return False
    return any(column_key(phrase) in key for phrase in _WORDS.available) or None
