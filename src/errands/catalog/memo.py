"""A cache for the few functions that an import calls for every word or cell."""

from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_MAX_RESULTS = 32768


class _Results(dict[K, V], Generic[K, V]):
    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        if len(self) >= _MAX_RESULTS:
            self.clear()
        result = self[key] = self._function(key)
        return result


def memo(function: Callable[[K], V]) -> Callable[[K], V]:
    """Remember a pure function's results. A hit is only a lookup, where `lru_cache` also reorders its entries."""
    return _Results(function).__getitem__
