"""What the shopper wants, read from their words with the store's own vocabulary."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec

from errands.kinds.shop.baseline.english import (
    CUES,
    Goal,
    bound_in,
    keywords,
    mentioned,
    plain,
    sentences,
    without_figures,
)
from errands.kinds.shop.baseline.store import SeenItem

_AMOUNT = r"(\d[\d,]*(?:\.\d+)?)"
_CURRENCY = rf"(?:[$€£¥₹]|\b(?:{'|'.join(CUES.currency)})\b)"
_MONEY = re.compile(rf"{_CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY}", re.IGNORECASE)
_YES_OR_NO = ("yes", "no")

Vocabulary = dict[str, set[str]]


class Wishes(msgspec.Struct):
    budget: float = math.inf
    values: dict[str, str] = {}
    optional: set[str] = set()  # Attributes in `values` that are only preferred.
    topics: list[str] = []  # Attributes that were brought up, with a value or without.
    confirm: list[str] = []  # Facts that the order must state.
    torn: bool = False  # Two wishes compete.
    goal: Goal | None = None

    def misses(self, item: SeenItem) -> set[str]:
        """The wishes that the item does not meet."""
        missed = {name for name, value in self.values.items() if not item.has(name, value)}
        return missed if item.price <= self.budget else missed | {"price"}

    def allow(self, item: SeenItem, excused: set[str]) -> bool:
        """Whether the item misses none but these."""
        if item.price > self.budget and "price" not in excused:
            return False
        return all(name in excused or item.has(name, value) for name, value in self.values.items())

    def rank(self, item: SeenItem) -> tuple[int, float]:
        """Lower is better: the fewest wishes missed, then the shopper's goal or else the price."""
        if self.goal is None or self.goal.measure == "price":
            return len(self.misses(item)), item.price
        number = re.search(r"\d+(\.\d+)?", " ".join(item.attributes.get(self.goal.measure, [])))
        sign = -1 if self.goal.highest else 1
        return len(self.misses(item)), sign * float(number[0]) if number else math.inf


class _Sentence:
    """What a sentence says whatever the store sells."""

    def __init__(self, text: str) -> None:
        money = _MONEY.search(text)
        self.text, self.without_money = text, _MONEY.sub("", text)
        self.amount = float((money[1] or money[2]).replace(",", "")) if money else None
        self.goal = next((goal for goal in CUES.goals if mentioned(text, goal.cues)), None)
        self.asks_for_evidence = bool(mentioned(text, CUES.evidence) and mentioned(text, CUES.price) and not money)
        self.is_torn = bool(mentioned(text, CUES.tradeoff))
        self.releases = bool(mentioned(text, CUES.release))


class _Lexicon:
    """A vocabulary, arranged for reading."""

    def __init__(self, known: Vocabulary) -> None:
        self.known = known
        self.flags = [name for name, values in known.items() if all(each.casefold() in _YES_OR_NO for each in values)]
        self.phrases = [(plain(each), name, each) for name in known.keys() - self.flags for each in known[name]]


def learn_values(known: Vocabulary, items: Iterable[SeenItem]) -> None:
    """Add each attribute of these items, and the values seen for it."""
    for item in items:
        for name, values in item.attributes.items():
            known.setdefault(name, set()).update(values)


def read(heard: list[str], known: Vocabulary, category: str) -> Wishes:
    """Later words overrule earlier ones."""
    for name, values in CUES.everyday.items():
        if name in known or mentioned(" ".join(heard), [name]):
            known = known | {name: known.get(name, set()).union(values)}
    wishes, lexicon = Wishes(), _Lexicon(known)
    for speech in heard:
        earlier = set(wishes.values)
        subjects: list[str] = []
        for sentence in _parsed(speech):
            named = mentioned(sentence.text, known)
            subjects = named or subjects  # "Wrong size. I need 9."
            if sentence.releases:
                for name in mentioned(sentence.text, earlier):
                    wishes.values.pop(name, None)
            _note(wishes, sentence, named)
            if not sentence.asks_for_evidence:
                wishes.values.update(_wanted(sentence, lexicon, subjects, category))
        if "brand" in wishes.values.keys() - earlier and mentioned(speech, CUES.preference):
            wishes.optional.add("brand")
    return wishes


@lru_cache(maxsize=1024)
def _parsed(speech: str) -> tuple[_Sentence, ...]:
    """Kept, since all that was heard is read again whenever a page brings new words."""
    return tuple(map(_Sentence, sentences(speech)))


def _note(wishes: Wishes, sentence: _Sentence, named: list[str]) -> None:
    """Take down all but the values."""
    if sentence.amount is not None:
        wishes.budget = sentence.amount
    if sentence.goal:
        wishes.goal = sentence.goal
    elif sentence.asks_for_evidence:
        wishes.confirm = ["price", "in_stock", *named[:1]]
    elif sentence.is_torn:
        wishes.torn = True
    elif not sentence.releases:
        wishes.topics += named


def _wanted(sentence: _Sentence, lexicon: _Lexicon, named: list[str], category: str) -> Iterator[tuple[str, str]]:
    """A bound belongs to the attribute that is named, or else to one in the same unit."""
    rest = sentence.without_money
    if bound := bound_in(rest):
        alike = (name for name, values in lexicon.known.items() if any(map(bound.shares_unit, values)))
        if name := next(iter(mentioned(rest, lexicon.known) or list(alike) or named), None):
            yield name, bound.text
            rest = without_figures(rest)
    text = plain(rest).replace(plain(category), " ")
    yield from _values(text, lexicon, named)
    if lexicon.flags and (mentioned(rest, CUES.insistence) or not mentioned(rest, CUES.release)):
        yield from _features(text, lexicon.flags)


def _features(text: str, flags: list[str]) -> Iterator[tuple[str, str]]:
    """To bring up a yes-or-no attribute is to want it, unless it is turned down."""
    for word in (*flags, *CUES.opposites):
        before, present, after = text.partition(plain(word))
        if present and (name := CUES.opposites.get(word, word)) in flags:
            yield name, "Yes" if (name == word) != _rejected(before, after) else "No"


def _values(text: str, lexicon: _Lexicon, named: list[str]) -> Iterator[tuple[str, str]]:
    """Each word is used once: by an attribute that the sentence names if it can be, and by the longest value."""
    found = [(name, value) for stems, name, value in lexicon.phrases if stems in text]
    taken = set()
    for name, value in sorted(found, key=lambda pair: (pair[0] not in named, -len(pair[1]), pair)):
        before, present, after = text.partition(plain(value))
        if not present or (name not in named and not _speaks_for_itself(value)):
            continue
        text = f"{before} | {after}"
        if name not in taken and not _rejected(before, after):
            taken.add(name)
            yield name, value


def _speaks_for_itself(value: str) -> bool:
    """Leather does. M, 10 and none mean something only beside their attribute's name."""
    return bool(re.search(r"[^\W\d]\w|\d \w", keywords(value)))


def _rejected(before: str, after: str) -> bool:
    """As red is in "blue, not red" and in "from red to blue"."""
    lead = " ".join(before.split()[-2:])
    return bool(mentioned(lead, CUES.rejection)) or (lead.endswith("from") and after.startswith("to "))
