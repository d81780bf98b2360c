"""Whether a rewording says just what the line said. In doubt, it does not.

Each text is boiled down to its gist: the task's facts that it holds, how each is meant (wanted, turned down, optional,
an upper limit), and its instructions. The gists must be equal. So that nothing can be added that no gist would show, a
rewording may use only the line's own words and a list of everyday ones.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import msgspec

from errands.catalog.naming import name_of
from errands.catalog.terms import attribute_kind, words
from errands.catalog.values import mentions
from errands.core.data import load_data
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import money, spoken_value, topic_of
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Category
from errands.speech.intent import BRAND
from errands.speech.rewording import RewordingFault

_GROWTH, _SLACK = 1.5, 60  # A rewording may be this many times as long, plus so many characters.
_SENTENCE_END = re.compile(r"[.!?]+(?:\s+|$)")
_FACT = re.compile(r"<(value|amount|topic|item) (\d+)>")
_PUNCTUATION = frozenset(" .,;:!?'-\u2013\u2014")
_CLAIMS = "the facts to confirm"
_ENDING = re.compile(r"(?:'s|'d|'ll|'ve|'m|'re|ing|ed|es|s|d)$")


class _Cues(msgspec.Struct):
    everyday: str
    clause_break: str
    against: str
    optional: str
    plain_item: str
    idioms: dict[str, list[str]]
    instructions: dict[str, list[str]]


@cache
def _cues() -> _Cues:
    return load_data(__file__, "faithful.toml", _Cues)


class _Fact(NamedTuple):
    kind: str  # "value", "amount", "topic" or "item".
    text: str
    topic: str = ""


_BRAND_TOPIC = _Fact("topic", BRAND, BRAND)


class _Point(NamedTuple):
    """One thing that a text says."""

    about: str
    how: tuple[object, ...] = ()


class Facts:
    """What one task's lines can speak of."""

    def __init__(self, variants: VariantTable, task: ShopTask) -> None:
        # The longest first, so that "Acme Red" is a brand and not a color.
        self._facts = sorted(dict.fromkeys(_facts_of(variants, task)), key=lambda fact: -len(fact.text))
        values = ((value, attribute_kind(key)) for key, counts in variants.contents.values.items() for value in counts)
        self._on_sale = [*values, *((brand, "other") for brand in variants.contents.brands)]

    def fault(self, line: str, text: str) -> RewordingFault | None:
        """The first way in which `text` fails as a rewording of `line`."""
        if not text or text == line:
            return RewordingFault("gave nothing new", "it is not a new wording")
        if len(text) > len(line) * _GROWTH + _SLACK:
            return RewordingFault("added something", "it is too long")
        if added := list(dict.fromkeys(self._added(line, text))):
            return RewordingFault("added something", f"it brings in {', '.join(map(repr, added[:8]))}")
        said, says = self.gist(line), self.gist(text)
        if lost := sorted({point.about for point in said} - {point.about for point in says}):
            return RewordingFault("lost something", f"it does not keep this as it was: {', '.join(lost)}")
        if changed := sorted({point.about for point in said ^ says}):
            return RewordingFault("changed the meaning", f"it may change what is said of this: {', '.join(changed)}")
        return None

    def gist(self, text: str) -> frozenset[_Point]:
        """What a text says, without how it says it."""
        return frozenset(self._points(text))

    def _added(self, line: str, text: str) -> Iterator[str]:
        """The signs, words and catalog values that the text has and the line has not."""
        allowed = {*words(line), *_cues().everyday.split()}
        yield from (char for char in text if not char.isalnum() and char not in _PUNCTUATION and char not in line)
        yield from (word for word in words(text) if word not in allowed and not _is_form_of(word, allowed))
        for value, kind in self._on_sale:
            if mentions(text, value, kind) and not mentions(line, value, kind):
                yield value

    def _points(self, text: str) -> Iterator[_Point]:
        marked = self._marked(text)
        valued = self._topics_in(marked, "value")
        under_way: set[str] = set()  # The topics of the last sentence that had any.
        for sentence in _SENTENCE_END.split(marked):
            orders = [name for name, patterns in _cues().instructions.items() if _has_all(sentence, patterns)]
            yield from map(_Point, orders)
            if _CLAIMS in orders:  # Its topic is one to report on, and is no hint.
                yield _Point(_CLAIMS, tuple(sorted(self._topics_in(sentence, "topic"))))
                sentence = _FACT.sub(lambda found: "" if found[1] == "topic" else found[0], sentence)
            under_way = self._topics_in(sentence, "topic") or under_way
            for clause in re.split(_cues().clause_break, sentence):
                yield from self._meanings(clause, sentence, valued, "<any_brand>" in marked)
                yield from self._misplaced(clause, under_way)
        if "<any_brand>" in marked and BRAND not in valued:
            yield _Point(BRAND, ("does not matter",))
        yield from (_Point(f"the number {number}") for number in re.findall(r"\d+", _FACT.sub("", marked)))

    def _meanings(self, clause: str, sentence: str, valued: set[str], any_brand: bool) -> Iterator[_Point]:
        """How each fact in a clause is meant. Two negations are counted, since they are not one."""
        facts = self._facts_in(clause)
        against = len(re.findall(_cues().against, clause))
        optional = bool(re.search(_cues().optional, sentence))
        is_capped = "<limit>" in clause and "<amount" not in clause  # "Size M at most".
        if against and not facts:
            yield _Point('a "no" or a "not"')
        for kind, text, topic in facts:
            if kind == "value":
                is_loose = optional or is_capped or (any_brand and topic == BRAND)
                mark = f"<value {self._facts.index(_Fact(kind, text, topic))}>"
                bounds = (f"<floor> {mark}" in clause, f"<ceiling> {mark}" in clause)
                yield _Point(text, (against, is_loose, "<exactly>" in sentence, *bounds))
            elif kind == "amount":
                yield _Point(text, (against, optional, "<limit>" in sentence, "<roughly>" in sentence))
            elif kind == "item":
                yield _Point(text, (against, bool(re.search(_cues().plain_item, clause))))
            elif topic not in valued or (against and topic not in self._topics_in(clause, "value")):
                yield _Point(text, (against,))

    def _misplaced(self, clause: str, under_way: set[str]) -> Iterator[_Point]:
        """A value must stand with its own topic. A color, a size, a material or a brand may also stand with none."""
        for kind, text, topic in self._facts_in(clause):
            may_stand_alone = topic == BRAND or attribute_kind(topic) != "other"
            is_astray = self._topics_in(clause, "topic") - {topic} or not (may_stand_alone or topic in under_way)
            if kind == "value" and is_astray:
                yield _Point(text, ("with another topic",))

    def _marked(self, text: str) -> str:
        """The text in lower case, with a mark in place of each fact and each idiom. Some idioms hold "brand"."""
        text = self._mark_facts(text.lower(), [fact for fact in self._facts if fact != _BRAND_TOPIC])
        for name, patterns in _cues().idioms.items():
            text = re.sub(_whole("|".join(patterns)), partial(_mark_idiom, name), text)
        return self._mark_facts(text, [_BRAND_TOPIC])

    def _mark_facts(self, text: str, facts: list[_Fact]) -> str:
        def mark(found: re.Match[str]) -> str:
            fact = facts[(found.lastindex or 1) - 1]
            is_verb = fact.kind == "topic" and text.endswith("that ", 0, found.start())  # "The ones that fit".
            return found[0] if is_verb else f"<{fact.kind} {self._facts.index(fact)}>"

        any_fact = "|".join(f"({re.escape(fact.text.lower())})" for fact in facts)
        return re.sub(_whole(rf"(?<!\d[.,])(?:{any_fact})(?![.,]\d)"), mark, text)

    def _facts_in(self, marked: str) -> list[_Fact]:
        return [self._facts[int(number)] for _, number in _FACT.findall(marked)]

    def _topics_in(self, marked: str, kind: str) -> set[str]:
        return {fact.topic for fact in self._facts_in(marked) if fact.kind == kind}


def _facts_of(variants: VariantTable, task: ShopTask) -> Iterator[_Fact]:
    for predicate in (each.predicate for each in task.situation.requirements):
        if isinstance(predicate, Category):
            yield _Fact("item", name_of(predicate.value).noun)
        elif isinstance(predicate, Budget):
            yield _Fact("amount", money(predicate.max, predicate.currency))
        elif isinstance(predicate, Attribute | Brand):
            yield _Fact("value", spoken_value(predicate), topic_of(predicate))
    yield from (_Fact("topic", variants.labels.get(topic, topic), topic) for topic in variants.contents.values)
    yield _BRAND_TOPIC


def _is_form_of(word: str, allowed: set[str]) -> bool:
    stem = _ENDING.sub("", word)
    return len(stem) > 2 and (stem in allowed or f"{stem}e" in allowed)


def _mark_idiom(name: str, found: re.Match[str]) -> str:
    """The facts inside an idiom stay."""
    return " ".join((f"<{name}>", *(fact[0] for fact in _FACT.finditer(found[0]))))


def _has_all(sentence: str, patterns: list[str]) -> bool:
    return all(re.search(_whole(pattern), sentence) for pattern in patterns)


def _whole(pattern: str) -> str:
    """The pattern, where it is no part of a longer word or of a mark."""
    return rf"(?<![\w'<])(?:{pattern})(?![\w'])"
