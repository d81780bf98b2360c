"""Whether a cell says that something can be had: "12", "in_stock", "Sold out", "FALSCH"."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

import msgspec

from errands.catalog.importers.cells import YES_NO
from errands.catalog.importers.fact_names import spaced
from errands.catalog.terms import words
from errands.core.data import load_data
from errands.files.table import column_key


class _StockWords(msgspec.Struct):
    out: list[str]
    available: list[str]
    unmistakable: list[str]
    out_alone: frozenset[str]
    inverted: list[str]
    ticks: frozenset[str]
    statuses: list[str]
    published: frozenset[str]
    unpublished: frozenset[str]
    untracked: frozenset[str]
    backordered: frozenset[str]
    count_words: frozenset[str]
    unsure_count_words: frozenset[str]
    not_names: frozenset[str]
    not_places: frozenset[str]
    sizes: frozenset[str]


_WORDS = load_data(__file__, "stock.toml", _StockWords)
_UNMISTAKABLE = frozenset(map(column_key, _WORDS.unmistakable))
_INVERTED = frozenset(map(column_key, _WORDS.inverted))
_STATUS = re.compile(rf"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:{'|'.join(_WORDS.statuses)})\W*$")
_NOTE = re.compile(r"[(\[].*")
_QUANTITY = re.compile(r"'?(?P<minus>[-\u2212(])?[+>]? ?(?P<digits>[0-9][0-9.,'\u2019\s]*)(?:[eE][+-]?[0-9]+)?[)+]?")
_CLAUSE_END = re.compile(r"[(,;]| [-\u2013] ")
_COUNTED = re.compile(r"[0-9]+(?= ?(?:left|in stock|available|units?|pcs|pieces?|items?)\b)")
_MAX_CHARS = 200


def read_stock(cell: str, column: str = "") -> bool | None:
    """None if the cell is not understood. Under a name such as "Sold out", yes and no change places."""
    answer = _read(cell[:_MAX_CHARS])
    if not is_inverted(column):
        return answer
    if cell.casefold() in _WORDS.ticks:
        return False
    if cell == "-":
        return True
    return not answer if answer is not None and _is_bare(cell) else answer


def stated_stock(column: str, cell: str) -> bool | None:
    """What a cell says of stock in words, in a column whose name does not say that it is about stock."""
    if len(cell) > _MAX_CHARS:
        return None
    if _is_unmistakable(cell):
        return _read(cell)
    if not is_status(column):
        return None
    return False if says_out(cell) else cell.casefold() in _WORDS.available or None


def says_out(cell: str) -> bool:
    """Whether a cell says in words, and not by a 0 or a "no", that there is none."""
    return not _is_bare(cell) and read_stock(cell) is False


@lru_cache(maxsize=4096)
def is_inverted(column: str) -> bool:
    """Whether "yes" in a column means out of stock."""
    return column_key(_NOTE.sub("", column).rpartition(".")[2] or column).removeprefix("is") in _INVERTED


@lru_cache(maxsize=4096)
def is_status(column: str) -> bool:
    """Whether a column is called "Status", "Item state" or the like."""
    return bool(_STATUS.search(column))


def is_unpublished(cell: str) -> bool:
    """Whether a status says that the product is not on sale."""
    word = cell.casefold().strip("'.")
    return word in _WORDS.unpublished or YES_NO.get(word) is False


def sells_at_zero(tracked: str, backorders: str) -> bool:
    """Whether a count of 0 means nothing, by the cells that say if stock is tracked and if backorders are taken."""
    tracked, backorders = tracked.casefold(), backorders.casefold()
    untracked = YES_NO.get(tracked) is False or tracked in _WORDS.untracked
    return untracked or YES_NO.get(backorders, backorders in _WORDS.backordered)


def is_count(cell: str) -> bool:
    """Whether a cell is a bare quantity."""
    return bool(_QUANTITY.fullmatch(cell))


def is_size(name: str) -> bool:
    """Whether a name is "S", "XL" or the like."""
    return column_key(name) in _WORDS.sizes


@lru_cache(maxsize=4096)
def counts_a_place(column: str) -> Literal["surely", "perhaps", "never", ""]:
    """Whether a name is like "Stock (Leeds)". It is "never" of "Stock (reserved)", and blank of a plain "Stock"."""
    named = set(words(spaced(column)))
    if not named.isdisjoint(_WORDS.not_places):
        return "never"
    if not named - _WORDS.count_words - _WORDS.unsure_count_words - _WORDS.not_names:
        return ""
    return "surely" if named & _WORDS.count_words else "perhaps" if named & _WORDS.unsure_count_words else ""


def _is_bare(cell: str) -> bool:
    """Whether a cell is a number or a yes or no, whose meaning depends on its column."""
    return bool(_QUANTITY.fullmatch(cell)) or column_key(cell) in YES_NO


@lru_cache(maxsize=4096)
def _is_unmistakable(cell: str) -> bool:
    return column_key(_CLAUSE_END.split(cell.rpartition("schema.org/")[2], maxsplit=1)[0]) in _UNMISTAKABLE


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
    if key in _WORDS.published or key in _WORDS.unpublished:
        return key in _WORDS.published
    if key in _WORDS.out_alone or any(column_key(phrase) in key for phrase in _WORDS.out):
        return False
    return any(column_key(phrase) in key for phrase in _WORDS.available) or None
