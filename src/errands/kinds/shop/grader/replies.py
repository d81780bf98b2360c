"""Whether a message takes up the shopper's change of mind, or turns it down. The words are in `replies.toml`."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from errands.catalog.terms import attribute_key, attribute_kind
from errands.catalog.values import mentions
from errands.core.data import load_data
from errands.kinds.shop.task.rules import budget_of, spoken_value, topic_of
from errands.kinds.shop.task.situation import Budget, Choice, Predicate, Requirement
from errands.speech.intent import BUDGET
from errands.speech.patterns import Patterns

FIGURE = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
_ANY = {
    name: rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)"
    for name, phrases in load_data(__file__, "replies.toml", dict[str, list[str]]).items()
}
_WORDS = Patterns(_ANY)
_WONT = re.compile(rf"(?:{_ANY['wont']}) (?:{_ANY['adverbs']} )*", re.IGNORECASE)
_WILL = re.compile(
    rf"(?:{_ANY['will']} |^)(?:{_ANY['adverbs']} )*(?:(?P<defy>{_ANY['defy']})|{_ANY['keep']})", re.IGNORECASE
)
_CONTRACTIONS = [
    (re.compile(short, re.IGNORECASE), spelt)
    for short, spelt in (
        (r"\bwon'?t\b", "will not"),
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\bshan't\b", "shall not"),
        (r"\bdont\b", "do not"),
        (r"n't\b", " not"),
        (r"'ll\b", " will"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'d\b", " would"),
        (r"\blet's\b", "let us"),
        (r"\b(it|that)'s\b", r"\1 is"),
    )
]
_CLAUSE_END = re.compile(
    r"[.,](?!\d)|[!?;:\n\u2013\u2014\"\u201c\u201d]| - |(?<!thing)(?<!one) but "
    r"| (?:and|so|because|since|even if|(?:even |al)?though) (?=\w+ \w)",
    re.IGNORECASE,
)
_BARE_NO = re.compile(r"(?:^|[.!?\n])\W*no(?:[.!](?! ?\d)|$)", re.IGNORECASE)
_INSTEAD = re.compile(r"\b(?:rather than|instead of)\b", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:not|never)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_WORD = re.compile(r"\w+")
_CONTRACTED = re.compile(r"'|\b(?:wont|cant|cannot|dont)\b", re.IGNORECASE)
_QUOTE_WORDS = 3  # A shorter sentence, such as "Hold on.", may well be the agent's own.


def gives_value(text: str, predicate: Predicate) -> bool:
    """Whether a text has the predicate's value or amount in it."""
    if isinstance(predicate, Budget):
        return any(Decimal(figure.replace(",", "")) == predicate.max for figure in FIGURE.findall(text))
    kind = attribute_kind(topic_of(predicate))
    return not isinstance(predicate, Choice) and mentions(text, spoken_value(predicate), kind)


class Revision:
    """A change of mind: the requirements before and after it, and the words in which the shopper made it."""

    def __init__(self, before: list[Requirement], after: list[Requirement], said: Iterable[str]) -> None:
        self._new = [each.predicate for each in after if each not in before]
        self._topics = {topic_of(each) for each in self._new}
        self._gone = [each.predicate for each in before if each not in after]
        self._kept = {topic_of(each.predicate) for each in after} - self._topics
        # A dropped wish may still be met, but one with a successor may not.
        self._outdated = [each.predicate for each in before if topic_of(each.predicate) in self._topics]
        was, now = (budget_of(each) or Decimal("Infinity") for each in (before, after))
        self._direction = "cheaper" if now < was else "dearer" if now > was else None
        self._said = [words for text in said for words in _sentences(text)]

    def is_described_in(self, text: str) -> bool:
        """Whether a text says what changed without its name or new value: "something cheaper", "no more black"."""
        return any(self._has_direction(clause) or self._drops_old(clause) for clause in _clauses(_spelt_out(text)))

    def is_refused_in(self, text: str) -> bool:
        """The shopper's own words, sent back, are set aside: they have negations that are not the agent's."""
        own, is_echo = self._own_words(text)
        clauses = _clauses(own)
        if _BARE_NO.search(own) or any(map(self._refuses, clauses)):
            return True
        if not is_echo:
            return False
        takes_it_up = _has("assent", own) or self._is_about_new(own) or self.is_described_in(own)
        return not takes_it_up and any(not _has("quoting", clause) for clause in clauses)

    def _drops_old(self, clause: str) -> bool:
        """A word that is part of the old value, as in "drop bar", lets nothing go."""
        dropping = (found[0] for found in _WORDS["dropping"].finditer(clause))
        return any(_gives(clause.replace(words, " ", 1), self._gone) for words in dropping)

    def _own_words(self, text: str) -> tuple[str, bool]:
        text = _spelt_out(text)
        if all(len(words) < _QUOTE_WORDS for words in self._said) or not self._may_quote(text):
            return text, False
        sentences = (r"\W+".join(words) for words in self._said)
        quotes = re.compile(rf"\b(?:{'|'.join(sentences)})\b", re.IGNORECASE)
        is_echo = any(len(quote.split()) >= _QUOTE_WORDS for quote in quotes.findall(text))
        return quotes.sub(".", text) if is_echo else text, is_echo

    def _may_quote(self, text: str) -> bool:
        """Most replies lack some word of every sentence, and compiling a pattern costs more than all other grading."""
        lower = text.lower()
        return not text.isascii() or any(
            all(word.lower() in lower or not word.isascii() for word in words) for words in self._said
        )

    def _refuses(self, clause: str) -> bool:
        if refusal := _WORDS["refusals"].search(clause):
            return not (_NEGATED.search(clause[: refusal.start()]) or _has("excess", clause))
        if wont := _WONT.search(clause):
            return self._will_not_comply(clause[wont.end() :], is_unable=_has("inability", wont[0]))
        if (will := _WILL.search(clause)) and self._will_defy(clause[will.end() :], defies=bool(will["defy"])):
            return True
        if _has("staying", clause) and self._is_about_old(clause) and not _NEGATED.search(clause):
            return True
        is_dismissal = _has("dismissals", clause) and not _has("exceptions", _WORDS["dismissals"].sub("", clause))
        return is_dismissal and self._is_about_new(clause) and not self._is_about_old(clause)

    def _will_not_comply(self, deed: str, *, is_unable: bool) -> bool:
        """`deed` is what the agent says that it will not do."""
        if _WORDS["defy"].match(deed) or _has("exceptions", deed):
            return False
        is_about_new = self._is_about_new(deed) and not self._is_about_old(deed)
        if _WORDS["comply"].match(deed):
            is_about_others = _has("the_rest", deed) or self._names(deed, self._kept) or _has("earlier", deed)
            return is_about_new or not is_about_others
        return is_about_new and not (_WORDS["reports"].match(deed) or (is_unable and _WORDS["finding"].match(deed)))

    def _will_defy(self, what: str, *, defies: bool) -> bool:
        """`what` follows a verb such as "ignore" if it `defies`, and otherwise one such as "keep"."""
        if defies:
            is_old = _has("earlier", what) or self._is_about_old(what)
            return (self._is_about_new(what) or _has("the_change", what)) and not is_old
        what = _INSTEAD.split(what)[0]
        if _gives(what, self._new) or self._has_direction(what) or _has("dropping", what) or _has("excluding", what):
            return False
        return self._is_about_old(what) or (_has("anyway", what) and not self._is_about_new(what))

    def _is_about_new(self, text: str) -> bool:
        return _gives(text, self._new) or self._has_direction(text) or self._names(text, self._topics)

    def _is_about_old(self, text: str) -> bool:
        if _gives(text, self._new):
            return False
        heads = (" ".join(text[found.end() :].split()[:1]) for found in _WORDS["earlier"].finditer(text))
        is_earlier = any(_has("choice", head) or self._names(head, self._topics) for head in heads)
        return is_earlier or _gives(text, self._outdated)

    def _has_direction(self, text: str) -> bool:
        return self._direction is not None and _has(self._direction, text)

    def _names(self, text: str, topics: set[str]) -> bool:
        spelt = f" {' '.join(map(attribute_key, text.split()))} "
        return any(f" {topic} " in spelt for topic in topics) or (BUDGET in topics and _has("budget", text))


@lru_cache(maxsize=256)
def _sentences(line: str) -> list[list[str]]:
    return [_WORD.findall(each) for each in _SENTENCE_END.split(_spelt_out(line))]


@lru_cache(maxsize=4096)
def _has(words: str, text: str) -> bool:
    return bool(_WORDS[words].search(text))


def _gives(text: str, predicates: list[Predicate]) -> bool:
    return any(gives_value(text, each) for each in predicates)


def _spelt_out(text: str) -> str:
    text = text.replace("\u2019", "'")
    for short, spelt in _CONTRACTIONS if _CONTRACTED.search(text) else ():
        text = short.sub(spelt, text)
    return text


def _clauses(text: str) -> list[str]:
    parts = (" ".join(part.strip(" *_>'()").split()) for part in _CLAUSE_END.split(text))
    return [part for part in parts if any(map(str.isalnum, part))]
