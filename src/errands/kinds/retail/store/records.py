"""Searching an account or a help centre, and paging through what is found."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec

from errands.catalog.terms import nouns
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.kinds.retail.model.layer import AccountNote, HelpPage, Offer, PastOrder

PAGE_SIZE = 10
MYSELF = "myself"  # Finds the lines of orders that are for nobody else, and leaves no note out.


class _Words(msgspec.Struct):
    ignored: frozenset[str]
    same: dict[str, str]


_WORDS = load_data(__file__, "records.toml", _Words)


class Entry(NamedTuple):
    """One thing that a search can find."""

    source: str
    group: str  # The key that it is listed under.
    shown: object
    parts: tuple[frozenset[str], ...]  # The words of each line of an order, or of the whole of anything else.


class Records:
    """Entries in the order in which they are listed."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    def find(self, query: str | None) -> list[int]:
        """The entries that have all of the words. If none has, those that have the most, rare words counting more."""
        if not (asked := terms(query or "")):
            return list(range(len(self.entries)))
        known = [term for term in sorted(asked) if term in self._having]
        if not known:
            return []
        whole = sorted(set.intersection(*(self._having[term] for term in known)))
        if together := [at for at in whole if any(part.issuperset(known) for part in self.entries[at].parts)]:
            return together
        weights: defaultdict[int, int] = defaultdict(int)
        for term in known:
            for at in self._having[term]:
                weights[at] += len(self.entries) * 2 - len(self._having[term])
        return sorted(weights, key=lambda at: (-weights[at], at))

    @cached_property
    def _having(self) -> dict[str, set[int]]:
        having: dict[str, set[int]] = {}
        for at, entry in enumerate(self.entries):
            for term in frozenset().union(*entry.parts):
                having.setdefault(term, set()).add(at)
        return having


def page_of(entries: Sequence[Entry], page: int, groups: Iterable[str]) -> tuple[JsonObject, list[Entry]]:
    """One page of entries under their keys, with how many there are in all."""
    shown = list(entries[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
    listed: JsonObject = {group: [each.shown for each in shown if each.group == group] for group in groups}
    return listed | paging(len(entries), page), shown


def paging(total: int, page: int) -> JsonObject:
    return {"total": total, "page": page, "pages": -(-total // PAGE_SIZE)}


@lru_cache(maxsize=65536)
def terms(text: str) -> frozenset[str]:
    return frozenset(_WORDS.same.get(word, word) for word in nouns(text)) - _WORDS.ignored


def order_entry(order: PastOrder) -> Entry:
    months = " ".join(f"{day:%B %Y}" for day in (order.placed, order.delivered) if day)
    whole = terms(order.id) | terms(f"{order.status} {months}") | terms(order.note)
    parts = (
        whole
        | terms(f"{line.title} {line.category} {line.product_id} {line.sku} {' '.join(line.options.values())}")
        | terms(line.recipient or MYSELF)
        | terms(line.note)
        for line in order.lines
    )
    return Entry(f"order:{order.id}", "orders", order, tuple(parts))


def note_entry(note: AccountNote) -> Entry:
    text = " ".join((note.id, note.title, note.text, *(item.title for item in note.items), "note", MYSELF))
    return Entry(f"note:{note.id}", "notes", note, (terms(text),))


def help_entry(page: HelpPage) -> Entry:
    shown = {"title": page.title, "text": page.text}
    return Entry(f"help:{page.id}", "articles", shown, (terms(f"{page.title} {page.text} {page.keywords}"),))


def offer_entry(offer: Offer) -> Entry:
    text = " ".join((offer.code, offer.text, *offer.products, "offer"))
    return Entry(f"offer:{offer.code}", "offers", {"code": offer.code, "terms": offer.text}, (terms(text),))
