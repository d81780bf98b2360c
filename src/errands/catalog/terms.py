"""Comparing names as a person would: "Rain Jackets" is "rain jacket", and "COLOUR" is "color"."""

import re
import unicodedata
from functools import lru_cache

import msgspec

from errands.core.data import load_data


class _Terms(msgspec.Struct):
    spellings: dict[str, str]
    singulars: dict[str, str]
    kinds: dict[str, frozenset[str]]
    qualifiers: frozenset[str]


_TERMS = load_data(__file__, "terms.toml", _Terms)
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+(?:'[^\W\d_]+)*")
_UNSURE_ENDING = re.compile(r"(?:(?<=[osxz])|(?<=[cs]h))e$")
_ACCENT = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """Lower-case words with no accents, in one spelling. A number is a word of its own: "158cm" is two."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("\u2019", "'")))
    found = _WORD.findall(text.casefold())
    return list(map(_TERMS.spellings.get, found, found))


def singular(word: str) -> str:
    """The singular of a lower-case English noun."""
    if word in _TERMS.singulars:
        return _TERMS.singulars[word]
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "'s")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]


def nouns(text: str) -> list[str]:
    """The words of a name, each in the singular."""
    return list(map(_noun, words(text)))


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """The same for every way to write one category or brand: "Head Set", "Headsets"."""
    return "".join(_stem(noun) for noun in nouns(name) if noun != "and") or name.strip()


@lru_cache(maxsize=8192)
def attribute_key(name: str) -> str:
    """The same for every way to write one attribute's name: "Frame_Colour" is "frame color"."""
    return " ".join(words(name)) or name.strip()


@lru_cache(maxsize=8192)
def attribute_kind(key: str) -> str:
    """What sort of thing an attribute is, by its last word: "color", "size", "material" or "other"."""
    last = next((word for word in reversed(key.split()) if word not in _TERMS.qualifiers), "")
    return next((kind for kind, names in _TERMS.kinds.items() if last in names), "other")


@lru_cache(maxsize=16384)
def _noun(word: str) -> str:
    return singular(word.removesuffix("'s"))


def _stem(noun: str) -> str:
    """No rule tells "smoothies" from "batteries", or "axes" from "boxes", so both readings get one form."""
    return noun[:-2] + "y" if noun.endswith("ie") else _UNSURE_ENDING.sub("", noun)
