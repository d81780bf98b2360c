"""How a shopper names a category: "a rain jacket", "a pair of skis", "something from your apparel range"."""

import re
from functools import lru_cache
from typing import NamedTuple

import msgspec

from errands.catalog.terms import nouns, singular
from errands.core.data import load_data


class _Heads(msgspec.Struct):
    pairs: frozenset[str]
    plurals: frozenset[str]
    masses: frozenset[str]
    ranges: frozenset[str]
    range_endings: tuple[str, ...]
    nameless: frozenset[str]
    acronyms: frozenset[str]
    possessives: dict[str, str]


_HEADS = load_data(__file__, "naming.toml", _Heads)
_LETTERS = re.compile(r"[^\W\d_]+")
_ONE_KIND = re.compile(r"(?!.*(?:[&,/+|]| and | for | by ))(?P<front>(?:.*[ -])?)(?P<last>[a-z]{3,}|[A-Z]{2,}s)")
_TAKES_AN = re.compile(r"(?!uni|us[be]|ut|uk|eu|one\b|U\b|U[A-Z])[aeiouAEIOU8]|[FHLMNRSX](?![a-z])|hour|1[18](?!\d)")


class Name(NamedTuple):
    noun: str  # The very words that the request uses.
    frame: str  # What stands around them.
    pronoun: str = "it"

    @property
    def is_vague(self) -> bool:
        """Whether the category is a range of unlike things."""
        return self.frame.startswith("something")

    def phrase(self, adjective: str = "") -> str:
        words = f"{adjective} {self.noun}".strip()
        return self.frame.format(a="an" if _TAKES_AN.match(words) else "a", words=words)


@lru_cache(maxsize=4096)
def name_of(category: str) -> Name:
    spoken = " ".join(_HEADS.possessives.get(word, word) for word in _in_a_sentence(category).split())
    parts = _ONE_KIND.fullmatch(spoken)
    last = parts["last"] if parts else ""
    head = singular(last) if last.islower() else last[:-1]
    if head in _HEADS.pairs or head in _HEADS.plurals:
        plural = spoken if last.endswith("s") else f"{spoken}s"
        return Name(plural, "a pair of {words}" if head in _HEADS.pairs else "some {words}", "them")
    if head in _HEADS.masses:
        return Name(spoken, "some {words}")
    if not parts or head in _HEADS.ranges or (len(last) > 6 and last.endswith(_HEADS.range_endings)):
        return Name(spoken, "something from your {words} range")
    return Name(parts["front"] + head, "{a} {words}")


def with_article(words: str) -> str:
    """As in "a microphone", "an alarm"."""
    return Name(words, "{a} {words}").phrase()


def is_nameless(category: str) -> bool:
    """Whether the category only means that the store gave none."""
    return not nouns(category) or " ".join(nouns(category)) in _HEADS.nameless


def label_of(key: str, written: str) -> str:
    """How a shopper calls an attribute: by its key, unless that has lost something, as of "RAM" or "Size (EU)"."""
    spoken = " ".join(_in_a_sentence(written).split()).strip(" :*?")
    return key if re.fullmatch("[a-z ]*", spoken) else spoken


def _in_a_sentence(name: str) -> str:
    """A heading loses its capitals, but "USB", "iPhone" and the T of "T-Shirt" keep theirs."""

    def lowered(found: re.Match[str]) -> str:
        word = found[0]
        is_shouted = name.isupper() and word.lower() not in _HEADS.acronyms
        is_initial = len(word) == 1 and name[: found.start()][-1:] not in ("'", "\u2019")
        return word.lower() if (word.istitle() or is_shouted) and not is_initial else word

    return _LETTERS.sub(lowered, name.replace("_", " "))
