"""What phrases mean in one category, from the catalog's own words and the entries that they take in the word list."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from errands.speech.intent import BRAND, BUDGET, CATEGORY, Vocabulary
from errands.speech.offline.claims import Claims, Reason
from errands.speech.offline.marks import GUESS, HINT, LOOSE, NAME, PART, VALUE, Mark
from errands.speech.offline.wordlists import (
    COMMON,
    CONCEPTS_BY_VALUE,
    EMPTY_HEADS,
    FIXED,
    HINTS_BY_KEY,
    MARKS,
    PRODUCTS,
    ROLES,
    SYNONYMS_BY_KEY,
    UNITS,
    WORDS_BY_VALUE,
    concepts_named,
)
from errands.speech.offline.words import tokens

ANY_NUMBER = "#"  # "# cm" stands for every length in centimetres.
_LONGEST = 8  # Words in a phrase. Nobody quotes a longer one, and a limit keeps reading linear.
_PIECES = re.compile(r" ?[/,()] ?")
_KINDS = [phrase for phrase, role in ROLES.items() if role == "kind"]
_AMOUNT_UNITS = COMMON["amount"].units | COMMON["capacity"].units
_MEASURES = ("size", "capacity")  # Keys that say nothing of what is measured, so that their units must.


class _Attribute(msgspec.Struct, frozen=True):
    key: str
    concepts: list[str]  # The entries of the word list that it took.
    units: set[str]


def category_marks(vocabulary: Vocabulary) -> dict[str, Mark]:
    """The phrases whose meaning depends on the category."""
    claims = Claims()
    _claim_fixed_topics(claims, vocabulary.brands)
    attributes = [_claim_attribute(claims, key, values) for key, values in vocabulary.attributes]
    _claim_kin(claims, attributes)
    _claim_sizes(claims, attributes)
    _claim_degrees(claims)
    _claim_category(claims, vocabulary.category, attributes)
    return claims.marks


def _claim_fixed_topics(claims: Claims, brands: Sequence[str]) -> None:
    for topic, concept in FIXED.items():
        claims.add_concept(concept, topic, Reason.SYNONYM)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in FIXED[BUDGET].units), BUDGET, VALUE, Reason.VALUE)
    claims.add(_KINDS, CATEGORY, GUESS, Reason.GUESS)
    names = [words[:_LONGEST] for words in map(tokens, brands) if words]
    claims.add((" ".join(words) for words in names), BRAND, VALUE, Reason.VALUE)
    claims.add((words[0] for words in names if words[0] not in MARKS), BRAND, LOOSE, Reason.VALUE_WORD)


def _claim_attribute(claims: Claims, key: str, values: Sequence[str]) -> _Attribute:
    worded = [tokens(value)[:_LONGEST] for value in values]
    concepts = _claim_key(claims, key)
    _claim_everyday_hints(claims, key)
    units = _claim_values(claims, key, worded)
    _claim_by_values(claims, key, worded, is_known=bool(concepts))
    if key.startswith("number of ") or (key.endswith("s") and any(value[0].isdigit() for value in worded if value)):
        claims.add(["how many"], key, GUESS, Reason.GUESS)
    return _Attribute(key, concepts, units)


def _runs(words: list[str]) -> list[str]:
    """Each word, each two in a row, and the whole."""
    return words if len(words) < 2 else [*words, *map(" ".join, pairwise(words)), " ".join(words)]


def _core(words: list[str]) -> list[str]:
    return words[:-1] if len(words) > 1 and words[-1] in EMPTY_HEADS else words


def _claim_everyday_hints(claims: Claims, key: str) -> None:
    """A key that everyday.toml does not have takes the hints of its words."""
    words = tokens(key)[:_LONGEST]
    wholes = [" ".join(words), " ".join(_core(words))]
    listed = [whole for whole in wholes if whole in HINTS_BY_KEY]
    for whole in listed:
        claims.add(SYNONYMS_BY_KEY[whole], key, PART, Reason.HINT)
        claims.add(HINTS_BY_KEY[whole], key, HINT, Reason.EVERYDAY)
    if not listed and not any(map(concepts_named, wholes)):
        claims.add((hint for run in _runs(words) for hint in HINTS_BY_KEY.get(run, ())), key, HINT, Reason.KIN)


def _claim_by_values(claims: Claims, key: str, values: list[list[str]], is_known: bool) -> None:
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


def _claim_sizes(claims: Claims, attributes: list[_Attribute]) -> None:
    """The size of a part is whatever is measured of it: "how big a bag?" is its weight."""
    taken = [phrase for phrase in COMMON["size"].names if phrase in claims.marks]
    for attribute in attributes:
        if attribute.units and " " in attribute.key:
            claims.add(taken, attribute.key, NAME, Reason.RIVAL)


def _claim_degrees(claims: Claims) -> None:
    """Whatever "how strong" asks about, "strong" is a value of."""
    for phrase, mark in list(claims.marks.items()):
        if phrase.startswith("how ") and (word := phrase[4:]).isalpha() and word not in ROLES:
            for topic in mark.topics:
                claims.add([word], topic, LOOSE, Reason.DEGREE)


def _claim_key(claims: Claims, key: str) -> list[str]:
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


def _claim_values(claims: Claims, key: str, values: list[list[str]]) -> set[str]:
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


def _claim_kin(claims: Claims, attributes: list[_Attribute]) -> None:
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


def _claim_category(claims: Claims, category: str, attributes: list[_Attribute]) -> None:
    words = tokens(category)[:_LONGEST]
    claims.add_product((" ".join(words), *words))
    if words:
        claims.add_product(word for word in PRODUCTS.get(words[-1], ()) if word not in claims.marks)
    for attribute in attributes:
        claims.add(_phrases_with_product(attribute, words), attribute.key, NAME, Reason.SYNONYM)


def _phrases_with_product(attribute: _Attribute, product: list[str]) -> list[str]:
    """As "what kind?" asks for the "rod type", "how many bulbs?" for a count and "how much coffee?" for an amount."""
    first, _, rest = attribute.key.partition(" ")
    if first in product and rest in _KINDS:
        return _KINDS
    if "count" in attribute.concepts:
        return [f"how many {word}" for word in product]
    is_amount = attribute.key in ("size", "weight", "volume") and attribute.units & _AMOUNT_UNITS
    return [f"how much {word}" for word in product] if is_amount or "amount" in attribute.concepts else []
