"""What phrases mean in one category, from the catalog's own words and the entries that they take in the word list."""

import re
from collections.abc import Sequence

import msgspec

from errands.shop.shopper.offline.claims import Claims, Reason
from errands.shop.shopper.offline.marks import GUESS, HINT, LOOSE, NAME, PART, VALUE, Mark
from errands.shop.shopper.offline.wordlists import (
    COMMON,
    EMPTY_HEADS,
    FIXED,
    MARKS,
    PRODUCTS,
    ROLES,
    UNITS,
    concepts_named,
)
from errands.shop.shopper.offline.words import tokens
from errands.shop.shopper.reading import BRAND, BUDGET, CATEGORY, Vocabulary

ANY_NUMBER = "#"  # "# cm" stands for every length in centimetres.
_LONGEST = 8  # Words in a phrase. Nobody quotes a longer one, and a limit keeps reading linear.
_PIECES = re.compile(r" ?[/,()] ?")
_KINDS = [phrase for phrase, role in ROLES.items() if role == "kind"]
_MEASURES = ("size", "capacity")  # Keys that say nothing of what is measured, so that their units must.


class _Attribute(msgspec.Struct, frozen=True):
    key: str
    concepts: list[str]  # The entries of the word list that it took.
    units: set[str]


def category_marks(vocabulary: Vocabulary) -> dict[str, Mark]:
    """The phrases whose meaning depends on the category."""
    claims = Claims()
    _claim_fixed_topics(claims, vocabulary.brands)
    attributes = [
        _Attribute(key, _claim_key(claims, key), _claim_values(claims, key, values))
        for key, values in vocabulary.attributes
    ]
    _claim_kin(claims, attributes)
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


def _claim_key(claims: Claims, key: str) -> list[str]:
    """Claim an attribute's name, its parts and its synonyms. Gives the entries of the word list that it took."""
    words = tokens(key)[:_LONGEST]
    core = words[:-1] if len(words) > 1 and words[-1] in EMPTY_HEADS else words
    claims.add((" ".join(words), "".join(words)), key, NAME, Reason.KEY)
    claims.add([" ".join(core)], key, NAME, Reason.SYNONYM)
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


def _claim_values(claims: Claims, key: str, values: Sequence[str]) -> set[str]:
    """Claim each value, its pieces ("Black/White"), its words and its unit. Gives the units."""
    pieces: set[str] = set()
    words: set[str] = set()
    units: set[str] = set()
    for value in values:
        found = tokens(value)[:_LONGEST]
        pieces.update(_PIECES.split(" ".join(found)))
        words.update(found)
        if len(found) > 1 and found[0][0].isdigit() and found[1].isalpha():
            units.update(UNITS.get(found[1], () if found[1] in ROLES else found[1:2]))
    claims.add(pieces - {""}, key, VALUE, Reason.VALUE)
    claims.add((f"{ANY_NUMBER} {unit}" for unit in units), key, VALUE, Reason.VALUE)
    claims.add((unit for unit in units if len(unit) > 1 and unit not in ROLES), key, HINT, Reason.HINT)
    spare = (word for word in words - units if word not in MARKS and (len(word) > 2 or word.isdigit()))
    claims.add(spare, key, LOOSE, Reason.VALUE_WORD)
    for concept in (COMMON["material"], COMMON["color"]):  # A "handle" of wood or steel is a handle's material.
        if 2 * len(pieces.intersection(concept.values)) >= len(pieces) > 0:
            claims.add(concept.names, key, NAME, Reason.HEAD)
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
    for attribute in attributes:  # "How much coffee?"
        if "amount" in attribute.concepts or (attribute.key == "size" and attribute.units & COMMON["amount"].units):
            claims.add((f"how much {word}" for word in words), attribute.key, NAME, Reason.SYNONYM)
