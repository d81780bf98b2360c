"""What the shopper wants, read from their words with the store's own vocabulary."""

import math
import re
from collections.abc import Iterator

import msgspec

from errands.agents.baseline.bounds import bound_in, without_figures
from errands.agents.baseline.english import CUES, Goal, keywords, mentioned, plain, sentences
from errands.agents.baseline.store import Item

_AMOUNT = r"(\d[\d,]*(?:\.\d+)?)"
_CURRENCY = rf"(?:[$€£¥₹]|\b(?:{'|'.join(CUES.currency)})\b)"
_MONEY = re.compile(rf"{_CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY}", re.IGNORECASE)

Vocabulary = dict[str, set[str]]


class Wishes(msgspec.Struct):
    budget: float = math.inf
    values: dict[str, str] = {}
    optional: set[str] = set()  # Attributes in `values` that are only preferred.
    topics: list[str] = []  # Attributes that were brought up, with a value or without.
    confirm: list[str] = []  # Facts that the order must state.
    torn: bool = False  # Two wishes compete.
    goal: Goal | None = None

    def misses(self, item: Item) -> set[str]:
        """The wishes that the item does not meet."""
        missed = {name for name, value in self.values.items() if not item.has(name, value)}
        return missed if item.price <= self.budget else missed | {"price"}

    def rank(self, item: Item) -> tuple[int, float]:
        """Lower is better: the fewest wishes missed, then the shopper's goal or else the price."""
        if self.goal is None or self.goal.measure == "price":
            return len(self.misses(item)), item.price
        number = re.search(r"\d+(\.\d+)?", " ".join(item.attributes.get(self.goal.measure, [])))
        sign = -1 if self.goal.highest else 1
        return len(self.misses(item)), sign * float(number[0]) if number else math.inf


def vocabulary(items: list[Item]) -> Vocabulary:
    """Each attribute and the values seen for it."""
    known: Vocabulary = {}
    for item in items:
        for name, values in item.attributes.items():
            known.setdefault(name, set()).update(values)
    return known


def read(heard: list[str], known: Vocabulary, category: str) -> Wishes:
    """Later words overrule earlier ones."""
    for name, values in CUES.everyday.items():
        if name in known or mentioned(" ".join(heard), [name]):
            known = known | {name: known.get(name, set()).union(values)}
    wishes = Wishes()
    for speech in heard:
        earlier = set(wishes.values)
        subjects: list[str] = []
        for sentence in sentences(speech):
            subjects = mentioned(sentence, known) or subjects  # "Wrong size. I need 9."
            if mentioned(sentence, CUES.release):
                for name in mentioned(sentence, earlier):
                    wishes.values.pop(name, None)
            _note(wishes, sentence, known)
            if not _asks_for_evidence(sentence):
                wishes.values.update(_wanted(_MONEY.sub("", sentence), known, subjects, category))
        if "brand" in wishes.values.keys() - earlier and mentioned(speech, CUES.preference):
            wishes.optional.add("brand")
    return wishes


def _note(wishes: Wishes, sentence: str, known: Vocabulary) -> None:
    """Take down all but the values."""
    named = mentioned(sentence, known)
    if money := _MONEY.search(sentence):
        wishes.budget = float((money[1] or money[2]).replace(",", ""))
    if goal := next((goal for goal in CUES.goals if mentioned(sentence, goal.cues)), None):
        wishes.goal = goal
    elif _asks_for_evidence(sentence):
        wishes.confirm = ["price", "in_stock", *named[:1]]
    elif mentioned(sentence, CUES.tradeoff):
        wishes.torn = True
    elif not mentioned(sentence, CUES.release):
        wishes.topics += named


def _asks_for_evidence(sentence: str) -> bool:
    return bool(mentioned(sentence, CUES.evidence) and mentioned(sentence, CUES.price) and not _MONEY.search(sentence))


def _wanted(sentence: str, known: Vocabulary, named: list[str], category: str) -> Iterator[tuple[str, str]]:
    """A bound belongs to the attribute that is named, or else to one in the same unit."""
    if bound := bound_in(sentence):
        alike = (name for name, values in known.items() if any(map(bound.shares_unit, values)))
        if name := next(iter(mentioned(sentence, known) or list(alike) or named), None):
            yield name, bound.text
            sentence = without_figures(sentence)
    text = plain(sentence).replace(plain(category), " ")
    flags = [name for name, values in known.items() if set(map(str.casefold, values)) <= {"yes", "no"}]
    yield from _values(text, {name: values for name, values in known.items() if name not in flags}, named)
    if mentioned(sentence, CUES.insistence) or not mentioned(sentence, CUES.release):
        yield from _features(text, flags)


def _features(text: str, flags: list[str]) -> Iterator[tuple[str, str]]:
    """To bring up a yes-or-no attribute is to want it, unless it is turned down."""
    for word in (*flags, *CUES.opposites):
        before, present, after = text.partition(plain(word))
        if present and (name := CUES.opposites.get(word, word)) in flags:
            yield name, "Yes" if (name == word) != _rejected(before, after) else "No"


def _values(text: str, known: Vocabulary, named: list[str]) -> Iterator[tuple[str, str]]:
    """Each word is used once: by an attribute that the sentence names if it can be, and by the longest value."""
    found = [(name, value) for name, values in known.items() for value in values if plain(value) in text]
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
