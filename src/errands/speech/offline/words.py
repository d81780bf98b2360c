"""Cutting a message into words and punctuation, and knowing a word that is misspelled or inflected."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from errands.catalog.terms import nouns
from errands.core.data import load_data


class _SpellingWords(msgspec.Struct):
    fillers: str
    endings: tuple[str, ...]
    not_typos: str
    not_plurals: str
    numbers: str
    forms: dict[str, str]


def entries(text: str) -> list[str]:
    """The entries of a word list, which commas separate."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


_BULLET = "\n-"
MONEY = "$"  # Stands for any sum of money.

# The role of each sign that `tokens` gives.
SIGNS = {"?": "query", "\n": "line", _BULLET: "bullet", ":": "colon", "/": "slash"}
SIGNS |= dict.fromkeys(".!;", "stop") | dict.fromkeys(",-()", "pause")

_WORDS = load_data(__file__, "words.toml", _SpellingWords)
DIGITS = {word: str(number) for number, word in enumerate(entries(_WORDS.numbers), 2)}
_NOT_TYPOS = frozenset(entries(_WORDS.not_typos))
_ACCENT = re.compile("[\u0300-\u036f\u200b-\u200d]")
_PLAIN = str.maketrans("\u2019\u2018\u201c\u201d\u2753\u2754", "''\"\"??") | {0x2013: " - ", 0x2014: " - "}
_QUOTED_QUESTION = re.compile(r'(?<=[\w,] )"\w[^"?\n]{0,200}\?"')  # It is reported, and not asked.
_TOKEN = re.compile(
    r"""
      (?:e\.g|i\.e)\.? | (?:vs|approx|etc)\.(?!\n)  # Their full stops end no sentence.
    | [^\W\d_]+(?:'[^\W\d_]+)?
    | [?,:;!()/&+] | \.+
    | \n[ \t]*(?:(?:[-*\u2022]|\d\d?[.)]|[a-d][.)])(?=[ \t]))?  # A new line, with its bullet.
    | [$\u20ac\u00a3][ ]?\d+(?:[.,]\d+)*
    | [1357]/(?:[248]|16)(?!\d)  # A fraction of an inch.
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
    if '"' in text:
        text = _QUOTED_QUESTION.sub(" ", text)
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
    return "," if first == "." else MONEY  # An ellipsis is a pause.


_LONGEST_WORD = 30


@lru_cache(maxsize=16384)
def root(word: str) -> str:
    """What is left without its endings: "foldable" and "folding" are "fold", "stiffer" is "stiff"."""
    for ending in _WORDS.endings if len(word) <= _LONGEST_WORD else ():
        stem = word.removesuffix(ending)
        if stem != word and len(stem) > 3:
            return root(stem[:-1] if stem[-1] == stem[-2] and stem[-1] not in "flsz" else stem)
    return word


class NearWords:
    """Finds which of a few words an unknown one stands for: "materail", or "insulated" for "insulation"."""

    def __init__(self, words: Iterable[str]) -> None:
        """Of two words with one root, the earlier stands."""
        self._by_initial: dict[str, list[str]] = {}
        self._by_root: dict[str, str] = {}
        for word in words:
            self._by_root.setdefault(root(word), word)
            if len(word) > 4:
                self._by_initial.setdefault(word[0], []).append(word)

    def misspelled(self, word: str) -> str | None:
        """The word that is one slip away. Short words are too close to each other to tell."""
        if len(word) > 4 and word not in _NOT_TYPOS:
            for known in self._by_initial.get(word[0], ()):
                if -2 < len(known) - len(word) < 2 and _one_slip_apart(word, known):
                    return known
        return None

    def inflected(self, word: str) -> str | None:
        """The word that has the same root."""
        return self._by_root.get(root(word))


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter was dropped, added or changed, or two were swapped. In a short word only a vowel may change."""
    is_long = len(a) > 6
    same = 0
    while a[same : same + 1] == b[same : same + 1] and same < len(a):
        same += 1
    a, b = a[same:], b[same:]
    may_change = is_long or {a[:1], b[:1]} <= set("aeiou")
    return a[1:] == b or a == b[1:] or (may_change and a[1:] == b[1:]) or (a[2:] == b[2:] and a[:2] == b[1::-1])
