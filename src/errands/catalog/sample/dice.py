"""Chance that falls the same way on every platform and version of Python."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_CODE_MASK = (1 << 40) - 1


class Dice:
    """Built on `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self.roll = random.Random(seed).random

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.roll() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.roll())

    def mixed(self, items: Iterable[T], window: int) -> Iterator[T]:
        """The items in a looser order, holding only `window` of them at a time."""
        held: list[T] = []
        for item in items:
            if len(held) < window:
                held.append(item)
                continue
            slot = int(self.roll() * window)
            yield held[slot]
            held[slot] = item
        yield from self.shuffled(held)

    def codes(self) -> Iterator[str]:
        """Ten-digit hexadecimal codes in no visible order. All 2**40 come up before any repeats."""
        code = int(self.roll() * _CODE_MASK)
        while True:
            code = (code * 0x9E3779B97D + 1) & _CODE_MASK  # A full cycle, since the factor is 1 modulo 4.
            yield f"{code ^ code >> 20:010X}"
