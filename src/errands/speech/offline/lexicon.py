"""Which topic each phrase means in one category, from the catalog's own words and the shared word lists."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from itertools import pairwise

import msgspec

from errands.speech.intent import BRAND, BUDGET, CATEGORY, Vocabulary
from errands.speech.offline.wordlists import (
    COMMON,
    CONCEPTS_BY_VALUE,
    DOUBTFUL,
    EMPTY_HEADS,
    FIXED,
    GUESS,
    HINT,
    HINTS_BY_KEY,
    LOOSE,
    NAME,
    ORDINARY,
    PART,
    PRODUCTS,
    ROLES,
    SYNONYMS_BY_KEY,
    TAGS,
    UNITS,
    VALUE,
    WORDS_BY_VALUE,
    Concept,
    Tag,
    concepts_named,
    role_of,
)
from errands.speech.offline.words import tokens


class Reason(IntEnum):
    """Why a phrase means a topic. The earliest reason wins, and the topics that lose become its rivals."""

    KEY = auto()
    VALUE = auto()
    SYNONYM = auto()
    HEAD = auto()  # "size", or "how big", for "wheel size".
    PART = auto()  # "wheel" for "wheel size".
    EVERYDAY = auto()  # "wooden" for "Oak", "dim" for "dimmable".
    COMMON_VALUE = auto()
    HINT = auto()
    KIN = auto()
    VALUE_WORD = auto()  # "olive" for "Olive Green".
    GUESS = auto()
    DEGREE = auto()  # "strong", where "how strong" has a claim.
    RIVAL = auto()  # "how big" for "bag weight", if it is said of the bag.


class PhraseTable:
    """The tag of each phrase that has been claimed so far."""

    def __init__(self) -> None:
        self.tags: dict[str, Tag] = {}
        self._reasons: dict[str, Reason] = {}

    def add(self, phrases: Iterable[str], topic: str, strength: int, reason: Reason) -> None:
        """Claim the phrases for a topic."""
        tags, reasons, topics = self.tags, self._reasons, (topic,)
        for phrase in phrases:
            held = tags.get(phrase)
            if held is None or reason < reasons[phrase]:
                rivals = _without(held.topics + held.rivals, topic) if held else ()
                firmness = _firmness(phrase) if strength == VALUE else strength
                tags[phrase] = Tag(_role(phrase, reason), phrase, firmness, topics, rivals)
                reasons[phrase] = reason
            elif topic in held.topics:
                continue
            elif reason == reasons[phrase]:
                tags[phrase] = Tag(held.role, phrase, held.strength, held.topics + topics, _without(held.rivals, topic))
            elif topic not in held.rivals:
                tags[phrase] = Tag(held.role, phrase, held.strength, held.topics, held.rivals + topics)

    def add_concept(self, concept: Concept, topic: str, reason: Reason) -> None:
        """Claim an entry of the word list for a topic. Its values say nothing of an attribute that is only kin."""
        self.add(concept.names, topic, NAME, reason)
        self.add(concept.hints, topic, HINT, max(reason, Reason.HINT))
        self.add(concept.guesses, topic, GUESS, Reason.GUESS)
        if reason != Reason.KIN:
            self.add(concept.values, topic, VALUE, Reason.COMMON_VALUE)

    def add_product(self, phrases: Iterable[str]) -> None:
        """The category's own words stand for the product: "rain" in "rain jacket" hints at nothing."""
        for phrase in phrases:
            reason = self._reasons.get(phrase)
            if reason == Reason.VALUE:
                self.tags[phrase] = Tag("product", phrase, DOUBTFUL, self.tags[phrase].topics)
            elif reason != Reason.KEY and ROLES.get(phrase) in (None, "elsewhere", "glue"):
                self.tags[phrase] = Tag("product", phrase)


def _without(topics: tuple[str, ...], topic: str) -> tuple[str, ...]:
    return tuple(other for other in topics if other != topic)


def _role(phrase: str, reason: Reason) -> str:
    """An attribute's own name, such as "switch", loses its usual role, unless the parser weighs the two senses."""
    role = role_of(phrase)
    is_key = reason == Reason.KEY and phrase[:1].isalpha()
    return "term" if role == "elsewhere" or (is_key and role not in ("kind", "bend")) else role


def _firmness(value: str) -> int:
    if value in ROLES:
        return DOUBTFUL
    is_letter = len(value) == 1 and value.isalpha()
    return LOOSE if value in ORDINARY or is_letter or value.replace(".", "").isdigit() else VALUE


ANY_NUMBER = "#"  # "# cm" stands for every length in centimetres.
_LONGEST = 8  # Words in a phrase. Nobody quotes a longer one, and a limit keeps reading linear.
_PIECES = re.compile(r" ?[/,()] ?")
_KINDS = [phrase for phrase, role in ROLES.items() if role == "kind"]
_AMOUNT_UNITS = COMMON["amount"].units | COMMON["capacity"].units
_MEASURES = ("size", "capacity")  # Keys that say nothing of what is measured, so that their units must.


class _KnownAttribute(msgspec.Struct, frozen=True):
    key: str
    concepts: list[str]  # The entries of the word list that it took.
    units: set[str]


def category_tags(vocabulary: Vocabulary) -> dict[str, Tag]:
    """The phrases whose meaning depends on the category."""
    claims = PhraseTable()
    _claim_fixed_topics(claims, vocabulary.brands)
    attributes = [_claim_attribute(claims, key, values) for key, values in vocabulary.attributes]
    _claim_kin(claims, attributes)
    _claim_sizes(claims, attributes)
    _claim_degrees(claims)
    _claim_category(claims, vocabulary.category, attributes)
    return claims.tags


def _claim_fixed_topics(claims: PhraseTable, brands: Sequence[str]) -> None:
    for topic, concept in FIXED.items():
        claims.add_concept(concept, topic, Reason.SYNONYM)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in FIXED[BUDGET].units), BUDGET, VALUE, Reason.VALUE)
    claims.add(_KINDS, CATEGORY, GUESS, Reason.GUESS)
    names = [words[:_LONGEST] for words in map(tokens, brands) if words]
    claims.add((" ".join(words) for words in names), BRAND, VALUE, Reason.VALUE)
    claims.add((words[0] for words in names if words[0] not in TAGS), BRAND, LOOSE, Reason.VALUE_WORD)


def _claim_attribute(claims: PhraseTable, key: str, values: Sequence[str]) -> _KnownAttribute:
    worded = [tokens(value)[:_LONGEST] for value in values]
    concepts = _claim_key(claims, key)
    _claim_everyday_hints(claims, key)
    units = _claim_values(claims, key, worded)
    _claim_by_values(claims, key, worded, is_known=bool(concepts))
    if key.startswith("number of ") or (key.endswith("s") and any(value[0].isdigit() for value in worded if value)):
        claims.add(["how many"], key, GUESS, Reason.GUESS)
    return _KnownAttribute(key, concepts, units)


def _runs(words: list[str]) -> list[str]:
    """Each word, each two in a row, and the whole."""
    return words if len(words) < 2 else [*words, *map(" ".join, pairwise(words)), " ".join(words)]


def _core(words: list[str]) -> list[str]:
    return words[:-1] if len(words) > 1 and words[-1] in EMPTY_HEADS else words


def _claim_everyday_hints(claims: PhraseTable, key: str) -> None:
    """A key that everyday.toml does not have takes the hints of its words."""
    words = tokens(key)[:_LONGEST]
    wholes = [" ".join(words), " ".join(_core(words))]
    listed = [whole for whole in wholes if whole in HINTS_BY_KEY]
    for whole in listed:
        claims.add(SYNONYMS_BY_KEY[whole], key, PART, Reason.HINT)
        claims.add(HINTS_BY_KEY[whole], key, HINT, Reason.EVERYDAY)
    if not listed and not any(map(concepts_named, wholes)):
        claims.add((hint for run in _runs(words) for hint in HINTS_BY_KEY.get(run, ())), key, HINT, Reason.KIN)


def _claim_by_values(claims: PhraseTable, key: str, values: list[list[str]], is_known: bool) -> None:
    """Values tell what an attribute is, whatever its key: a "handle" of wood or steel is a handle's material."""
    runs = [_runs(value) for value in values]
    everyday = {word for value in runs for run in value for word in WORDS_BY_VALUE.get(run, ())}
    votes = Counter(name for value in runs for name in {n for run in value for n in CONCEPTS_BY_VALUE.get(run, ())})
    alike = sorted(name for name, count in votes.items() if 2 * count >= len(values))
    if "color" not in alike:  # "Rose" and "Charcoal" are only colours.
        claims.add(everyday, key, VALUE, Reason.EVERYDAY)
    for name in alike:
        if name in ("material", "color"):
            claims.add(COMMON[name].names, key, NAME, Reason.HEAD)
        elif not is_known and votes[name] > 1:
            claims.add_concept(COMMON[name], key, Reason.KIN)
            claims.add(COMMON[name].values, key, VALUE, Reason.KIN)


def _claim_sizes(claims: PhraseTable, attributes: list[_KnownAttribute]) -> None:
    """The size of a part is whatever is measured of it: "how big a bag?" is its weight."""
    taken = [phrase for phrase in COMMON["size"].names if phrase in claims.tags]
    for attribute in attributes:
        if attribute.units and " " in attribute.key:
            claims.add(taken, attribute.key, NAME, Reason.RIVAL)


def _claim_degrees(claims: PhraseTable) -> None:
    """Whatever "how strong" asks about, "strong" is a value of."""
    for phrase, tag in list(claims.tags.items()):
        if phrase.startswith("how ") and (word := phrase[4:]).isalpha() and word not in ROLES:
            for topic in tag.topics:
                claims.add([word], topic, LOOSE, Reason.DEGREE)


def _claim_key(claims: PhraseTable, key: str) -> list[str]:
    """Claim an attribute's name, its parts and its synonyms. Gives the entries of the word list that it took."""
    words = tokens(key)[:_LONGEST]
    core = _core(words)
    claims.add((" ".join(words), "".join(words)), key, NAME, Reason.KEY)
    claims.add((" ".join(core), " ".join(["max", *core])), key, NAME, Reason.SYNONYM)
    if core != words:
        claims.add((f"{kind} of {' '.join(core)}" for kind in _KINDS), key, NAME, Reason.SYNONYM)
    own = concepts_named(" ".join(words)) or concepts_named(" ".join(core))
    for name in own:
        claims.add((word for word in core[:-1] if word in COMMON[name].names), key, PART, Reason.SYNONYM)
        claims.add_concept(COMMON[name], key, Reason.SYNONYM)
    if len(core) < 2:
        return own
    qualifier, head = " ".join(core[:-1]), core[-1]
    claims.add((f"{head} {qualifier}", f"{head} of {qualifier}"), key, NAME, Reason.SYNONYM)
    claims.add((word for word in core if word not in ROLES), key, PART, Reason.PART)
    for name in concepts_named(qualifier):
        claims.add(COMMON[name].names, key, HINT, Reason.KIN)  # "display" for "screen finish"
    heads = concepts_named(head) if not own or head == "size" else []
    for name in heads:
        claims.add_concept(COMMON[name], key, Reason.HEAD)
    return own + heads


def _claim_values(claims: PhraseTable, key: str, values: list[list[str]]) -> set[str]:
    """Claim each value, its pieces ("Black/White"), its words and its unit. Gives the units."""
    pieces: set[str] = set()
    words: set[str] = set()
    units: set[str] = set()
    for found in values:
        pieces.update(_PIECES.split(" ".join(found)))
        words.update(found)
        if len(found) > 1 and found[0][0].isdigit() and found[1].isalpha():
            units.update(UNITS.get(found[1], () if found[1] in ROLES else found[1:2]))
    claims.add(pieces - {""}, key, VALUE, Reason.VALUE)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in units), key, VALUE, Reason.VALUE)
    claims.add((unit for unit in units if len(unit) > 1 and unit not in ROLES), key, HINT, Reason.HINT)
    spare = (word for word in words - units if word not in ROLES and (len(word) > 2 or word.isdigit()))
    claims.add(spare, key, LOOSE, Reason.VALUE_WORD)
    return units


def _claim_kin(claims: PhraseTable, attributes: list[_KnownAttribute]) -> None:
    """An attribute that the category lacks may plainly mean one that it has: "what size?" of a bottle."""
    takers: dict[str, list[str]] = {}
    for attribute in attributes:
        for name in attribute.concepts:
            takers.setdefault(name, []).append(attribute.key)
    measures = [attribute for attribute in attributes if attribute.key in _MEASURES]
    for name, concept in COMMON.items():
        if name not in takers and (concept.units or concept.kin):
            alike = [measure.key for measure in measures if measure.units & concept.units]
            for key in alike or next((takers[kin] for kin in concept.kin if kin in takers), []):
                claims.add_concept(concept, key, Reason.KIN)


def _claim_category(claims: PhraseTable, category: str, attributes: list[_KnownAttribute]) -> None:
    words = tokens(category)[:_LONGEST]
    claims.add_product((" ".join(words), *words))
    if words:
        claims.add_product(word for word in PRODUCTS.get(words[-1], ()) if word not in claims.tags)
    for attribute in attributes:
        claims.add(_phrases_with_product(attribute, words), attribute.key, NAME, Reason.SYNONYM)


def _phrases_with_product(attribute: _KnownAttribute, product: list[str]) -> list[str]:
    """As "what kind?" asks for the "rod type", "how many bulbs?" for a count and "how much coffee?" for an amount."""
    first, _, rest = attribute.key.partition(" ")
    if first in product and rest in _KINDS:
        return _KINDS
    if "count" in attribute.concepts:
        return [f"how many {word}" for word in product]
    is_amount = attribute.key in ("size", "weight", "volume") and attribute.units & _AMOUNT_UNITS
    return [f"how much {word}" for word in product] if is_amount or "amount" in attribute.concepts else []
