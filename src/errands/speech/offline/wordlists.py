"""Tags, which say what a word or phrase means, and the word lists that every category shares."""

from collections.abc import Iterable
from typing import Final

import msgspec

from errands.core.data import load_data
from errands.speech.offline.words import SIGNS, NearWords, phrases

# How firmly a tag points to a topic, from not at all to by name.
NONE: Final = 0
DOUBTFUL: Final = 1  # A value that mostly means something else: "fine". It counts only beside another value.
LOOSE: Final = 2  # A value that is an everyday word, a letter or a number: "light", "M", "158".
VALUE: Final = 3
GUESS: Final = 4  # "how long"
LACKING: Final = 5  # An attribute that the category lacks, named in passing: "how should the pocket close?"
HINT: Final = 6  # "fasten"
PART: Final = 7  # "battery", of "battery life"
NAME: Final = 8


class Tag(msgspec.Struct, frozen=True, gc=False):
    """A word or phrase of a message, with what it means.

    `role` is a key of cues.toml, or "term" (a topic's word), "number", "title", "unknown" or "edge".
    """

    role: str
    phrase: str = ""
    strength: int = NONE
    topics: tuple[str, ...] = ()  # Empty for the name of something that this category lacks.
    rivals: tuple[str, ...] = ()  # What it means if other words say so: "size" is "wheel size" beside "wheels".


EDGE: Final = Tag("edge")  # Stands before the first tag and after the last.


def roles(names: str) -> frozenset[str]:
    """A set of roles, from their names with spaces between."""
    return frozenset(names.split())


def tag_at(tags: list[Tag], at: int) -> Tag:
    """The tag at this place, or the edge beyond the last."""
    return tags[at] if at < len(tags) else EDGE


def says(tags: list[Tag], phrase: str) -> bool:
    """One of the tags is this very phrase."""
    return any(tag.phrase == phrase for tag in tags)


class _ConceptSpec(msgspec.Struct, forbid_unknown_fields=True):
    names: str
    hints: str = ""
    guesses: str = ""
    values: str = ""
    kin: tuple[str, ...] = ()
    units: frozenset[str] = frozenset()


class _Attributes(msgspec.Struct, forbid_unknown_fields=True):
    verbs: str
    parts: str
    empty_heads: str
    ordinary: str
    comparatives: str
    units: list[list[str]]
    products: list[str]
    fixed: dict[str, _ConceptSpec]
    common: dict[str, _ConceptSpec]


class _Everyday(msgspec.Struct, forbid_unknown_fields=True):
    attributes: dict[str, str]
    values: dict[str, str]


class Concept(msgspec.Struct, frozen=True):
    """One entry of attributes.toml, which explains the fields."""

    names: list[str]
    hints: list[str]
    guesses: list[str]
    values: list[str]
    kin: tuple[str, ...]
    units: frozenset[str]


def _concept(entry: _ConceptSpec) -> Concept:
    names, hints, guesses, values = map(phrases, (entry.names, entry.hints, entry.guesses, entry.values))
    return Concept(names, hints, guesses, values, entry.kin, entry.units)


def _index(pairs: Iterable[tuple[list[str], list[str]]]) -> dict[str, list[str]]:
    """For each phrase on the left of a pair, all that stands on its right."""
    found: dict[str, list[str]] = {}
    for left, right in pairs:
        for phrase in left:
            found.setdefault(phrase, []).extend(right)
    return found


def beginnings(known: Iterable[str]) -> set[str]:
    """Every run of words that a longer phrase begins with."""
    found = set()
    for phrase in known:
        while phrase := phrase.rpartition(" ")[0]:
            found.add(phrase)
    return found


_ATTRIBUTES = load_data(__file__, "attributes.toml", _Attributes)
_EVERYDAY = load_data(__file__, "everyday.toml", _Everyday)

FIXED = {topic: _concept(entry) for topic, entry in _ATTRIBUTES.fixed.items()}
COMMON = {name: _concept(entry) for name, entry in _ATTRIBUTES.common.items()}
VERBS = frozenset(phrases(_ATTRIBUTES.verbs))
PARTS = frozenset(phrases(_ATTRIBUTES.parts))
EMPTY_HEADS = frozenset(phrases(_ATTRIBUTES.empty_heads))
ORDINARY = frozenset(phrases(_ATTRIBUTES.ordinary))
COMPARATIVES = frozenset(phrases(_ATTRIBUTES.comparatives))
UNITS = {unit: spellings for spellings in _ATTRIBUTES.units for unit in spellings}
PRODUCTS = {words[0]: words[1:] for words in map(phrases, _ATTRIBUTES.products)}
HINTS_BY_KEY = _index((phrases(keys), phrases(hints)) for keys, hints in _EVERYDAY.attributes.items())
SYNONYMS_BY_KEY = _index((keys, keys) for keys in map(phrases, _EVERYDAY.attributes))
WORDS_BY_VALUE = _index((phrases(values), phrases(words)) for values, words in _EVERYDAY.values.items())
CONCEPTS_BY_VALUE = _index((concept.values, [name]) for name, concept in COMMON.items())

# The role of each phrase that has one.
ROLES = SIGNS | {
    phrase: role
    for role, word_list in load_data(__file__, "cues.toml", dict[str, str]).items()
    for phrase in phrases(word_list)
}

_INFLECTING_ROLES = ("want", "taste", "bend", "rank", "matter", "wishes")
_QUESTION_WORDS = ("how ", "what ", "which ", "who ", "where ", "when ")
_BY_NAME = _index((concept.names, [name]) for name, concept in COMMON.items())


def concepts_named(phrase: str) -> list[str]:
    """The entries that an attribute of this name takes: the one whose first name it is, else all that list it."""
    found = _BY_NAME.get(phrase, [])
    return [name for name in found if COMMON[name].names[0] == phrase] or found


def role_of(phrase: str) -> str:
    """The role of a topic's word. "How big" opens a question, as "how" does."""
    return ROLES.get(phrase) or ("wh" if phrase.startswith(_QUESTION_WORDS) else "term")


# What each phrase means in a category with no attributes: there, every common attribute is one that it lacks.
TAGS = {phrase: Tag(role_of(phrase), phrase, NAME) for phrase in (*_BY_NAME, *PARTS)} | {
    phrase: Tag(role, phrase, NAME if role == "elsewhere" else NONE) for phrase, role in ROLES.items()
}
BEGINNINGS = beginnings(TAGS)

# The cues that keep their role in any form: "sacrificing", "needing".
INFLECTING = NearWords(phrase for phrase, role in ROLES.items() if role in _INFLECTING_ROLES and phrase.isalpha())
