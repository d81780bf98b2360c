"""How a shopper names a category: "a rain jacket", "a pair of skis", "something from your apparel range"."""

from functools import lru_cache
from typing import NamedTuple

import msgspec

from errands.core.data import load_data
from errands.shop.catalog.terms import nouns, singular


class _Heads(msgspec.Struct):
    pairs: frozenset[str]
    plurals: frozenset[str]
    masses: frozenset[str]
    ranges: frozenset[str]
    nameless: frozenset[str]


_HEADS = load_data(__file__, "naming.toml", _Heads)


class Name(NamedTuple):
    noun: str  # The very words that the request uses.
    frame: str  # What stands around them.
    pronoun: str = "it"

    @property
    def is_vague(self) -> bool:
        """Whether the category is a range of unlike things."""
        return self.frame.startswith("something")

    def phrase(self, adjective: str = "") -> str:
        words = f"{adjective} {self.noun}".strip()
        vowel = words[0].lower() in "aeiou" and not words.lower().startswith(("u-", "uni", "usb", "ut", "uk", "eu"))
        return self.frame.format(a="an" if vowel else "a", words=words)


@lru_cache(maxsize=4096)
def name_of(category: str) -> Name:
    *front, last = [word.lower() if word[1:].islower() else word for word in category.split()]
    spoken, head = " ".join((*front, last)), singular(last)
    is_list = any(mark in spoken for mark in ("&", ",", "/", " and ", " for "))
    if (
        is_list
        or head in _HEADS.ranges
        or not (last.isascii() and last.replace("-", "").isalpha() and last[1:].islower())
    ):
        return Name(spoken, "something from your {words} range")
    if head in _HEADS.pairs or head in _HEADS.plurals:
        plural = spoken if last != head else f"{spoken}s"
        return Name(plural, "a pair of {words}" if head in _HEADS.pairs else "some {words}", "them")
    if head in _HEADS.masses:
        return Name(spoken, "some {words}")
    return Name(" ".join((*front, head)), "{a} {words}")


def is_nameless(category: str) -> bool:
    """Whether the category only means that the store gave none."""
    return not nouns(category) or " ".join(nouns(category)) in _HEADS.nameless
