"""The viewer's URLs, and paging. A task's id or a file's name may hold anything, so it only ever goes in the query."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Generic, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode

from errands.core.codec import digest
from errands.formats.builder import safe_name

T = TypeVar("T")
ROWS_A_PAGE = 50
_PLAIN = re.compile(r"[\w+=@-][\w.+=@-]*")


def address(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return quote(path) + (f"?{urlencode(given, doseq=True, safe=':/')}" if given else "")


def key_of(name: PurePath) -> str:
    """A run's name as one step of an address. No other run affects it, so a bookmark keeps working."""
    if all(_PLAIN.fullmatch(part) for part in name.parts):
        return "~".join(name.parts)
    return f"{safe_name(name.as_posix())}~{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"


def row_id(item: object) -> str:
    """The HTML id of a list's row for an episode or a task."""
    return f"row-{digest(item)[:12]}"


def page_with(place: int | None) -> int | None:
    """The number of the page that has a list's item, as an address gives it: None for the first."""
    return place // ROWS_A_PAGE + 1 if place and place >= ROWS_A_PAGE else None


class Neighbours(NamedTuple):
    """An item's place in the list that led to it, and the addresses of its row there and of the items beside it."""

    up: str
    place: int = 0  # From 1. It is 0 if the list does not have the item.
    total: int = 0
    before: str | None = None
    after: str | None = None

    @classmethod
    def within(cls, items: Sequence[T], place: int | None, up: str, address_of: Callable[[T], str]) -> Self:
        if place is None:
            return cls(up)
        before, after = (address_of(items[at]) if 0 <= at < len(items) else None for at in (place - 1, place + 1))
        return cls(up, place + 1, len(items), before, after)


class Page(NamedTuple, Generic[T]):
    """One page of a long list."""

    items: Sequence[T]
    number: int
    pages: int
    start: int  # The place of its first item in the list.
    total: int

    @classmethod
    def of(cls, items: Sequence[T], number: int, size: int) -> Self:
        """A number past either end gives the page at that end, since a list may have changed since it was linked to."""
        pages = max(1, -(-len(items) // size))
        number = min(max(number, 1), pages)
        start = (number - 1) * size
        return cls(items[start : start + size], number, pages, start, len(items))
