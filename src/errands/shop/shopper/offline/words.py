"""Cutting a message into words and punctuation, and knowing a word that is misspelled or inflected."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from errands.core.data import load_data
from errands.shop.catalog.terms import nouns


class _Words(msgspec.Struct):
    fillers: str
    endings: tuple[str, ...]
    not_typos: str
    not_plurals: str
    forms: dict[str, str]


def entries(text: str) -> list[str]:
    """The entries of a word list, which commas separate."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


_BULLET = "\n-"
_MONEY = "$"  # Stands for any sum of money.

# The role of each sign that `tokens` gives.
SIGNS = {"?": "query", "\n": "line", _BULLET: "bullet", ":": "colon", "/": "slash"}
SIGNS |= dict.fromkeys(".!;", "stop") | dict.fromkeys(",-()", "pause")

_WORDS = load_data(__file__, "words.toml", _Words)
_NOT_TYPOS = frozenset(entries(_WORDS.not_typos))
_ACCENT = re.compile("[\u0300-\u036f\u200b-\u200d]")
_PLAIN = str.maketrans({"\u2019": "'", "\u2018": "'", "\u2013": " - ", "\u2014": " - ", "\u2753": "?", "\u2754": "?"})
_TOKEN = re.compile(
    r"""
      (?:e\.g|i\.e)\.? | (?:vs|approx|etc)\.(?!\n)  # Their full stops end no sentence.
    | [^\W\d_]+(?:'[^\W\d_]+)?
    | [?,:;!()/&+] | \.+
    | \n[ \t]*(?:(?:[-*\u2022]|\d\d?[.)]|[a-d][.)])(?=[ \t]))?  # A new line, with its bullet.
    | [$\u20ac\u00a3][ ]?\d+(?:[.,]\d+)*
    | \d+(?:\.\d+)? | (?<=\d)"
    | (?<=[ -])-(?=[ ])  # A dash; a hyphen only separates words.
    """,
    re.VERBOSE,
)
_FORMS = {token: token for token in (*SIGNS, *entries(_WORDS.not_plurals))}
_FORMS |= dict.fromkeys(entries(_WORDS.fillers), "") | _WORDS.forms


def tokens(text: str) -> list[str]:
    """The words, each lower-case, singular and in one spelling, and the signs between them. Fillers are left out."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN)))
    return list(filter(None, map(_form, _TOKEN.findall(text.casefold()))))


def phrases(word_list: str) -> list[str]:
    """The entries of a word list, as `tokens` gives them, with spaces between the words."""
    return entries(" ".join(tokens(word_list.replace("\n", " "))))


@lru_cache(maxsize=16384)
def _form(token: str) -> str:
    if token in _FORMS:
        return _FORMS[token]
    first = token[0]
    if first.isalpha():
        noun = "".join(nouns(token))
        return _FORMS.get(noun, noun)
    if first.isdigit():
        return token
    if first == "\n":
        return _BULLET if token.strip() else "\n"
    return "," if first == "." else _MONEY  # An ellipsis is a pause.


class NearWords:
    """Finds which of a few words an unknown one stands for: "materail", or "insulated" for "insulation"."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_initial: dict[str, list[str]] = {}
        for word in sorted(words):
            if len(word) > 3:
                self._by_initial.setdefault(word[0], []).append(word)

    def misspelled(self, word: str) -> str | None:
        """The word that is one slip away. Short words are too close to each other to tell."""
        if len(word) > 4 and word not in _NOT_TYPOS:
            for known in self._by_initial.get(word[0], ()):
                if len(known) > 4 and -2 < len(known) - len(word) < 2 and _one_slip_apart(word, known):
                    return known
        return None

    def inflected(self, word: str) -> str | None:
        """The word that has the same root, or the same long beginning."""
        for known in self._by_initial.get(word[0], ()):
            if word.startswith(known[:4]) and (word[:6] == known[:6] or _root(word) == _root(known)):
                return known
        return None


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter was dropped, added or changed, or two were swapped."""
    same = 0
    while a[same : same + 1] == b[same : same + 1] and same < len(a):
        same += 1
    a, b = a[same:], b[same:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[2:] == b[2:] and a[:2] == b[1::-1])


def _root(word: str) -> str:
    ending = next((end for end in _WORDS.endings if word.endswith(end) and len(word) - len(end) > 3), "")
    return word.removesuffix(ending)
