"""Giving each brand, fact name and value the spelling that the catalog uses most."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from operator import attrgetter

from msgspec.structs import replace

from errands.catalog.importers.facts import TAGS, Fact
from errands.catalog.memo import memo
from errands.catalog.model import Listing, Variant
from errands.catalog.terms import attribute_key

Spelling = tuple[str, str]  # What is spelled, which is a fact or an option by its name, and how.

_MAX_KEYS = 20_000  # Keeps memory flat. A name or value first seen after so many others keeps its own spelling.
_MAX_CHARS = 80
_NAMES, _BRAND = "", "Brand"
_OPTIONS = attrgetter("options")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])|(?<=[^\W\d])\.\Z")


def spellings_in(listing: Listing) -> list[Spelling]:
    """Each use of a name or a value."""
    used = [(_BRAND, listing.brand)]
    for name, fact in listing.facts.items():
        used.append((_NAMES, name))
        if name != TAGS:
            used += ((name, fact),) if isinstance(fact, str) else [(name, value) for value in fact]
    used += listing.choices()
    return used


class SpellingCounts:
    """The spellings of a whole catalog."""

    def __init__(self) -> None:
        self._counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add(self, counts: Mapping[Spelling, int]) -> None:
        """Take the counts of some listings, in the order first seen."""
        for (name, spelling), count in counts.items():
            if 0 < len(spelling) <= _MAX_CHARS and not spelling[0].isdigit():
                key = _key(name, spelling)
                if key in self._counts or len(self._counts) < _MAX_KEYS:
                    self._counts[key][spelling] += count

    def winners(self) -> dict[tuple[str, str], str]:
        """The commonest spelling of all that has several."""
        return {key: _commonest(counts) for key, counts in self._counts.items() if len(counts) > 1}


class Respeller:
    """Puts the winners into listings, one batch of them, and notes the names of their facts and options."""

    def __init__(self, winners: Mapping[tuple[str, str], str]) -> None:
        self.new_names: list[set[str]] = []  # For each listing that has any, those that no earlier one has.
        self._seen: set[str] = set()
        self._winners = winners
        contested = {name for name, _ in winners}
        self._is_contested: Callable[[str], bool] = memo(lambda name: (name and _key(_NAMES, name)[1]) in contested)
        self._is_settled: Callable[[str], bool] = memo(
            lambda name: not self._is_contested(name) and self._usual(_NAMES, name) == name
        )

    def respell(self, listing: Listing, listing_id: str) -> Listing:
        """The listing under its final id, with the usual spellings, and its facts in order of name."""
        facts, variants = dict(sorted(listing.facts.items())), listing.variants
        if tuple in map(type, facts.values()) or not all(map(self._is_settled, facts)):
            # Of two facts whose names become one, the first is kept.
            facts = dict(sorted(dict(map(self._fact, reversed(facts.items()))).items()))
        names = set().union(*map(_OPTIONS, variants))
        if any(map(self._is_contested, names)):
            variants = self._variants(listing)
        names.update(facts)
        if not names <= self._seen:
            self.new_names.append(names - self._seen)
            self._seen |= names
        return replace(listing, id=listing_id, brand=self._usual(_BRAND, listing.brand), facts=facts, variants=variants)

    def _fact(self, stated: tuple[str, Fact]) -> tuple[str, Fact]:
        name, fact = stated
        if isinstance(fact, str):
            return stated if self._is_settled(name) else (self._usual(_NAMES, name), self._usual(name, fact))
        items = map(partial(self._usual, name), fact) if self._is_contested(name) else fact
        return self._usual(_NAMES, name), tuple(dict.fromkeys(items))

    def _usual(self, name: str, spelling: str) -> str:
        if self._is_contested(name) and len(spelling) <= _MAX_CHARS:
            return self._winners.get(_key(name, spelling), spelling)
        return spelling

    def _variants(self, listing: Listing) -> tuple[Variant, ...]:
        """Left as they are if only their spelling tells two apart."""
        usual = {choice: self._usual(*choice) for choice in listing.choices()}
        respelled = {(name, value) for (name, _), value in usual.items()}
        if len(respelled) < len(usual) or respelled == usual.keys():
            return listing.variants
        return tuple(
            replace(variant, options={choice[0]: usual[choice] for choice in variant.options.items()})
            for variant in listing.variants
        )


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda each: (-counts[each], each.isupper() or each.islower(), -len(each.split()), each))


@lru_cache(maxsize=32768)
def _key(name: str, spelling: str) -> tuple[str, str]:
    """A value keeps its signs and figures, since "A+" is not "A" and "1.5" is not "15"."""
    if name == _NAMES:
        return name, attribute_key(spelling).replace(" ", "")
    folded = unicodedata.normalize("NFKC", spelling).casefold().replace("gray", "grey")
    return _key(_NAMES, name)[1], _BETWEEN_LETTERS.sub("", folded)
