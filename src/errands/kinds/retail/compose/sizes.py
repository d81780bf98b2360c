"""Sizes in their order."""

import re
from collections.abc import Iterable

from errands.catalog.values import canonical

_LETTERS = ("xxs", "xs", "s", "m", "l", "xl", "xxl", "xxxl")


def size_up(size: str, sizes: Iterable[str]) -> str:
    """The next size among `sizes`, or nothing if there is doubt which that is."""
    own = _rank(size)
    if own is None:
        return ""
    ranks = {each: rank for each in sizes if (rank := _rank(each)) and rank[0] == own[0]}
    if any(rank[1] % 1 for rank in ranks.values()):  # With half sizes, people mean different things by one size.
        return ""
    return next((each for each, rank in sorted(ranks.items()) if rank[1] == own[1] + 1), "")


def _rank(size: str) -> tuple[str, float] | None:
    """Its scale, and its place on that."""
    if (letters := canonical(size, "size")[:2]) and len(letters) == 1 and letters[0] in _LETTERS:
        return "letters", _LETTERS.index(letters[0])
    if found := re.fullmatch(r"((?:US|UK|EU) ?)?(\d\d?(?:\.5)?)", size):
        return found[1] or "numbers", float(found[2])
    return None
