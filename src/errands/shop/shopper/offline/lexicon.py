"""What each phrase means in one category: the shared word lists, overlaid with the catalog's own words."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto

from errands.shop.shopper.offline import wordlists
from errands.shop.shopper.offline.marks import DOUBTFUL, GUESS, HINT, LOOSE, NAME, PART, VALUE, Mark
from errands.shop.shopper.offline.wordlists import COMMON, EMPTY_HEADS, FIXED, ORDINARY, ROLES, UNITS, Concept
from errands.shop.shopper.offline.words import tokens
from errands.shop.shopper.reading import BRAND, BUDGET, CATEGORY, Vocabulary

ANY_NUMBER = "#"  # "# cm" stands for every length in centimetres.
_LONGEST = 8  # Words in a value. Nobody quotes a longer one, and a limit keeps reading linear.
_PIECES = re.compile(r" ?[/,()] ?")


class _Claim(IntEnum):
    """Why a phrase means a topic. When several topics claim one phrase, the earliest reason wins."""

    KEY = auto()
    VALUE = auto()
    CATEGORY = auto()
    SYNONYM = auto()
    HEAD = auto()  # "size", or "how big", for "wheel size".
    PART = auto()  # "wheel" for "wheel size".
    COMMON_VALUE = auto()
    HINT = auto()
    KIN = auto()
    VALUE_WORD = auto()
    GUESS = auto()


class _Claims:
    """Collects the claims on each phrase."""

    def __init__(self) -> None:
        self._marks: dict[str, Mark] = {}
        self._reasons: dict[str, _Claim] = {}

    def add(self, phrases: Iterable[str], topic: str, strength: int, reason: _Claim) -> None:
        marks, reasons, topics = self._marks, self._reasons, (topic,)
        for phrase in phrases:
            held = marks.get(phrase)
            if held is None or reason < reasons[phrase]:
                rivals = held.topics + held.rivals if held else ()
                firmness = _firmness(phrase) if strength == VALUE else strength
                marks[phrase] = Mark(wordlists.role_of(phrase), phrase, firmness, topics, rivals)
                reasons[phrase] = reason
            elif topic in held.topics:
                continue
            elif reason == reasons[phrase]:
                marks[phrase] = Mark(held.role, phrase, held.strength, held.topics + topics, held.rivals)
            else:
                marks[phrase] = Mark(held.role, phrase, held.strength, held.topics, held.rivals + topics)

    def add_concept(self, concept: Concept, topic: str, reason: _Claim) -> None:
        self.add(concept.names, topic, NAME, reason)
        self.add(concept.hints, topic, HINT, max(reason, _Claim.HINT))
        self.add(concept.guesses, topic, GUESS, _Claim.GUESS)
        if reason != _Claim.KIN:
            self.add(concept.values, topic, VALUE, _Claim.COMMON_VALUE)

    def add_category(self, phrases: Iterable[str]) -> None:
        """The category's own words stand for the product: "rain" in "rain jacket" hints at nothing."""
        for phrase in phrases:
            held, reason = self._marks.get(phrase), self._reasons.get(phrase)
            if held and reason == _Claim.VALUE:
                self._marks[phrase] = Mark("product", phrase, DOUBTFUL, held.topics)
            elif reason != _Claim.KEY and ROLES.get(phrase) in (None, "elsewhere"):
                self._marks[phrase] = Mark("product", phrase)

    def marks(self) -> dict[str, Mark]:
        return self._marks


def _firmness(value: str) -> int:
    if value in ROLES:
        return DOUBTFUL
    return LOOSE if value in ORDINARY or len(value) == 1 or value.replace(".", "").isdigit() else VALUE


def category_marks(vocabulary: Vocabulary) -> dict[str, Mark]:
    """The phrases whose meaning depends on the category."""
    claims = _Claims()
    for topic, concept in FIXED.items():
        claims.add_concept(concept, topic, _Claim.SYNONYM)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in ("dollar", "euro", "buck", "usd")), BUDGET, VALUE, _Claim.VALUE)
    claims.add((phrase for phrase, role in ROLES.items() if role == "kind"), CATEGORY, GUESS, _Claim.GUESS)
    taken: dict[str, list[str]] = {}
    measures: dict[str, set[str]] = {}
    for key, values in vocabulary.attributes:
        for name in _claim_key(claims, key):
            taken.setdefault(name, []).append(key)
        units = _claim_values(claims, key, values)
        if key in ("size", "capacity"):
            measures[key] = units
    _claim_kin(claims, taken, measures)
    _claim_brands(claims, vocabulary.brands)
    category = tokens(vocabulary.category)
    claims.add_category((" ".join(category), *category))
    return claims.marks()


def _claim_key(claims: _Claims, key: str) -> list[str]:
    """Claim an attribute's name, its parts and its synonyms. Gives the entries of the word list that it took."""
    words = tokens(key)
    core = words[:-1] if len(words) > 1 and words[-1] in EMPTY_HEADS else words
    whole = " ".join(words)
    claims.add({whole, "".join(words)}, key, NAME, _Claim.KEY)
    claims.add([" ".join(core)], key, NAME, _Claim.SYNONYM)
    names = wordlists.concepts_named(whole) or wordlists.concepts_named(" ".join(core))
    for name in names:
        claims.add_concept(COMMON[name], key, _Claim.SYNONYM)
    if len(core) > 1:
        heads = [] if names and core[-1] != "size" else wordlists.concepts_named(core[-1])
        for name in heads:
            claims.add_concept(COMMON[name], key, _Claim.HEAD)
        claims.add((word for word in core if word not in ROLES), key, PART, _Claim.PART)
        for name in wordlists.concepts_named(core[0]):
            claims.add(COMMON[name].names, key, HINT, _Claim.KIN)  # "display" for "screen type"
        return names + heads
    return names


def _claim_values(claims: _Claims, key: str, values: Sequence[str]) -> set[str]:
    """Claim each value, its pieces ("Black/White"), its words and its unit. Gives the units."""
    pieces: set[str] = set()
    words: set[str] = set()
    units: set[str] = set()
    for value in values:
        found = tokens(value)[:_LONGEST]
        pieces.update(_PIECES.split(" ".join(found)))
        words.update(found)
        if len(found) > 1 and found[0][0].isdigit() and found[1].isalpha():
            units.update(UNITS.get(found[1], found[1:2]))
    units -= ROLES.keys() - UNITS.keys()
    claims.add(pieces - {""}, key, VALUE, _Claim.VALUE)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in units), key, VALUE, _Claim.VALUE)
    claims.add((unit for unit in units if len(unit) > 1 and unit not in ROLES), key, HINT, _Claim.HINT)
    spare = (word for word in words - units if word not in wordlists.MARKS and (len(word) > 2 or word.isdigit()))
    claims.add(spare, key, LOOSE, _Claim.VALUE_WORD)
    return units


def _claim_kin(claims: _Claims, taken: dict[str, list[str]], measures: dict[str, set[str]]) -> None:
    """An attribute that the category lacks may plainly mean one that it has: "what size?" of a bottle."""
    for name, concept in COMMON.items():
        if name in taken:
            continue
        alike = [key for key, units in measures.items() if units & concept.units]
        for key in alike or next((taken[kin] for kin in concept.kin if kin in taken), []):
            claims.add_concept(concept, key, _Claim.KIN)


def _claim_brands(claims: _Claims, brands: Sequence[str]) -> None:
    names = [words[:_LONGEST] for words in map(tokens, brands) if words]
    claims.add((" ".join(words) for words in names), BRAND, VALUE, _Claim.VALUE)
    claims.add((words[0] for words in names if words[0] not in wordlists.MARKS), BRAND, LOOSE, _Claim.VALUE_WORD)
