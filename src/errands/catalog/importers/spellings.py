"""One spelling across a catalog for each brand, fact's name, and value of a fact or option: the commonest."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

import msgspec

from errands.catalog.importers.facts import TAGS, Fact
from errands.catalog.model import Listing, Variant
from errands.catalog.terms import attribute_key

_MAX_KEYS = 20_000  # Keeps memory flat. A name or value first seen after so many others keeps its own spelling.
_MAX_CHARS = 80
_NAMES, _BRAND = "", "Brand"
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])|(?<=[^\W\d])\.\Z")


class Spellings:
    """Sees every listing, then respells each."""

    def __init__(self) -> None:
        self._counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def observe(self, listing: Listing) -> None:
        """Count the spellings in one listing."""
        self._count(_BRAND, listing.brand)
        for name, fact in listing.facts.items():
            self._count(_NAMES, name)
            for value in () if name == TAGS else (fact,) if isinstance(fact, str) else fact:
                self._count(name, value)
        for name, value in listing.choices():
            self._count(name, value)

    def respell(self, listing: Listing) -> Listing:
        """The listing with the usual spellings, and its facts in order of name."""
        facts: dict[str, Fact] = {}
        for name, fact in sorted(listing.facts.items()):
            facts.setdefault(self._usual(_NAMES, name), self._fact(name, fact))
        return msgspec.structs.replace(
            listing,
            brand=self._usual(_BRAND, listing.brand),
            facts=dict(sorted(facts.items())),
            variants=self._variants(listing),
        )

    def _fact(self, name: str, fact: Fact) -> Fact:
        if isinstance(fact, str):
            return self._usual(name, fact)
        return tuple(dict.fromkeys(self._usual(name, item) for item in fact))

    def _variants(self, listing: Listing) -> tuple[Variant, ...]:
        """Left as they are if only their spelling tells two apart."""
        usual = {(name, value): self._usual(name, value) for name, value in listing.choices()}
        respelled = {(name, value) for (name, _), value in usual.items()}
        if len(respelled) < len(usual) or all(old == new for (_, old), new in usual.items()):
            return listing.variants
        return tuple(
            msgspec.structs.replace(variant, options={choice[0]: usual[choice] for choice in variant.options.items()})
            for variant in listing.variants
        )

    def _count(self, name: str, spelling: str) -> None:
        if 0 < len(spelling) <= _MAX_CHARS and not spelling[0].isdigit():
            key = _key(name, spelling)
            if key in self._counts or len(self._counts) < _MAX_KEYS:
                self._counts[key][spelling] += 1

    def _usual(self, name: str, spelling: str) -> str:
        return self._winners.get(_key(name, spelling), spelling) if len(spelling) <= _MAX_CHARS else spelling

    @cached_property
    def _winners(self) -> dict[tuple[str, str], str]:
        return {key: _commonest(counts) for key, counts in self._counts.items() if len(counts) > 1}


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda each: (-counts[each], each.isupper() or each.islower(), -len(each.split()), each))


@lru_cache(maxsize=32768)
def _key(name: str, spelling: str) -> tuple[str, str]:
    """A value keeps its signs and figures, since "A+" is not "A" and "1.5" is not "15"."""
    if name == _NAMES:
        return name, attribute_key(spelling).replace(" ", "")
    folded = unicodedata.normalize("NFKC", spelling).casefold().replace("gray", "grey")
    return _key(_NAMES, name)[1], _BETWEEN_LETTERS.sub("", folded)
