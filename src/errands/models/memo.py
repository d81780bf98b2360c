"""Working on each message once, although every request of a conversation repeats the ones before."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any, TypeVar

from errands.core.codec import JsonObject

T = TypeVar("T")
R = TypeVar("R")


class Memo:
    """What each function last made of a list. Any thread may use it.

    An item is known again by being the same object, so neither the items nor the results may be changed in place.
    """

    def __init__(self) -> None:
        self._last: dict[object, tuple[list[Any], list[Any]]] = {}

    def each(self, function: Callable[[T], R], items: Sequence[T], name: str = "") -> list[R]:
        """`list(map(function, items))`. `name` keeps apart two lists that are given to one function."""
        before, results = self._last.get((function, name), ([], []))
        known = shared_start(before, items)
        results = results[:known]
        results += map(function, items[known:])
        self._last[function, name] = list(items), results
        return results

    def by_round(self, function: Callable[[list[JsonObject]], list[R]], messages: list[JsonObject]) -> list[R]:
        """`function(messages)`, which may be put together from parts that each begin with an assistant message."""
        before, results = self._last.get(function, ([], []))
        added = messages[len(before) :]
        if added and added[0]["role"] == "assistant" and shared_start(before, messages) == len(before):
            results = results + function(added)
        else:
            results = function(messages)
        self._last[function] = list(messages), results
        return results


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many of their first items are the same objects."""
    return next(compress(count(), map(is_not, one, other)), min(len(one), len(other)))
