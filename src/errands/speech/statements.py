"""Cutting an assistant's message into the statements that it makes, and finding which products each is about."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from errands.speech.amounts import find_amounts
from errands.speech.patterns import load_patterns
from errands.speech.products import KnownProduct, find_mentions, name_words, own_words

# Each name and each amount becomes one private-use character, so that no pattern trips on the words of a title.
_FIRST_NAME, _FIRST_AMOUNT, _ROOM = 0xF0000, 0x100000, 0xFFFE
PATTERNS = load_patterns("truth.toml", name="[\U000f0000-\U000ffffd]", amount="[\U00100000-\U0010fffd]")
_PLAIN = str.maketrans({"\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2013": "-", "\u2212": "-", "\u00d7": "x"})
_SPACES = re.compile(r"[^\S\n]+")
_MAX_STATEMENT = 600  # Characters. Nothing longer is a plain statement.


class Statement(NamedTuple):
    """A sentence, a line of a list or a cell of a table."""

    text: str
    heading: str  # What introduces its list or table.
    topic: tuple[KnownProduct, ...]  # What "it" may mean here.


class Subject(NamedTuple):
    """The products that a claim may be about. It is false only if it is false of them all."""

    products: tuple[KnownProduct, ...]
    words: str  # From where the subject starts up to the claim.
    is_named: bool


class Message:
    """A message, with its product names and amounts marked."""

    def __init__(self, text: str, products: Sequence[KnownProduct], focus: Sequence[str], currency: str) -> None:
        self.products = products
        self.focus = tuple(product for product in products if product.id in focus)
        self.names: dict[str, tuple[KnownProduct, ...]] = {}
        self.amounts: dict[str, Decimal] = {}
        self._written: dict[int, str] = {}
        text, spans = _without_markup(text), []
        mentions = list(find_mentions(text, products))[:_ROOM]
        at_hand = {*focus, *(mention.product.id for mention in mentions if mention.product)}
        for number, mention in enumerate(mentions):
            # "The Custom" may be short for a Custom X that is under discussion.
            meant = (each for each in mention.candidates if not mention.product or each.id in at_hand)
            self.names[chr(_FIRST_NAME + number)] = tuple(meant)
            spans.append((mention.start, mention.end, _FIRST_NAME + number))
        text = PATTERNS["bare_amount"].sub(lambda bare: f"{bare[0]} {currency}", self._marked(text, spans))
        spans = []
        for number, amount in zip(range(_ROOM), find_amounts(text, currency), strict=False):
            self.amounts[chr(_FIRST_AMOUNT + number)] = amount.value
            spans.append((amount.start, amount.end, _FIRST_AMOUNT + number))
        self.text = self._marked(text, spans)
        self.at_hand = (*self.focus, *self.named(self.text))

    def written(self, marked: str) -> str:
        """A part of the marked text, in the message's own words."""
        return marked.translate(self._written)

    def named(self, marked: str) -> tuple[KnownProduct, ...]:
        """All the products that a part of the marked text may name."""
        marks = PATTERNS["name_mark"].findall(marked)
        return tuple({product.id: product for mark in marks for product in self.names[mark]}.values())

    def statement_texts(self) -> list[str]:
        """The texts of `statements`, without the work of finding what each is about."""
        return [each.strip() for _, _, sentences in _sentences(self.text) for each in sentences if _is_statement(each)]

    def statements(self) -> Iterator[Statement]:
        """What the message asserts. Questions and quoted lines are left out."""
        topic, heading = self.focus, ""
        for line, is_item, sentences in _sentences(self.text):
            if not is_item and not PATTERNS["labelled"].match(line):
                heading = ""
            for sentence in sentences:
                if _is_statement(sentence):
                    yield Statement(sentence.strip(), heading, topic)
                if marks := PATTERNS["name_mark"].findall(sentence):
                    is_clear = all(self.names[mark] for mark in marks) and not PATTERNS["other_thing"].search(sentence)
                    topic = (*self.named(sentence), *self.focus) if is_clear else ()
                elif PATTERNS["same_topic"].match(sentence):
                    topic = () if PATTERNS["new_topic"].search(sentence) else topic
                elif topic and has_other_words(sentence, topic, "chatter"):
                    topic = ()
            if line.endswith(":") or not (is_item or PATTERNS["amount_mark"].search(line)):
                heading = f"{heading} {line}"[-_MAX_STATEMENT:]

    def subject(self, statement: Statement, at: int) -> Subject | None:
        """What the claim that starts here is plainly about: only linking words may stand between the two."""
        before = statement.text[:at]
        for anchor in reversed(list(PATTERNS["anchor"].finditer(before))):
            products = self._meant(anchor, statement)
            if not products and not anchor["name"]:
                continue
            lead, gap = before[: anchor.start()], before[anchor.end() :]
            if PATTERNS["second_verb"].search(gap) and not PATTERNS["new_topic"].search(gap):
                gap = ""
            if not products or has_other_words(gap, products):
                return None
            if (fronted := PATTERNS["fronted"].match(lead)) and has_other_words(fronted[0], products, "chatter"):
                return None  # "For staff, the Custom is $300."
            opening = PATTERNS["clause_start"].split(lead)[-1]
            if anchor["name"] and (twin := PATTERNS["same_name"].search(lead)):
                products = (*products, *self.named(twin[0]))
                opening = PATTERNS["clause_start"].split(lead[: twin.start()])[-1]
            elif PATTERNS["joined"].search(lead) and not anchor["pronoun"]:
                return None  # "The mat and the bottle are $45."
            if has_other_words(opening, products, "leading"):
                return None
            return Subject(products, opening + before[anchor.start() :], bool(anchor["name"]))
        is_of_topic = not statement.heading or PATTERNS["name_mark"].search(statement.heading)
        if statement.topic and is_of_topic and not has_other_words(before, statement.topic):
            return Subject(statement.topic, before, is_named=False)
        return None

    def _meant(self, anchor: re.Match[str], statement: Statement) -> tuple[KnownProduct, ...]:
        if anchor["name"]:
            return self.names[anchor[0]]
        if anchor["noun"]:
            noun = name_words(anchor["noun"])[0]
            heads = (name_words(each.category)[-1:] + name_words(each.title)[-1:] for each in self.at_hand)
            if len(noun) < 3 or not any(word.endswith(noun) for words in heads for word in words):
                return ()
            return tuple(each for each in self.products if noun in "".join(name_words(f"{each.title} {each.category}")))
        before = statement.text[: anchor.start()]
        meant = (*self.named(before), *statement.topic)
        is_clear = all(self.names.get(mark, True) for mark in before) and not has_other_words(before, meant, "chatter")
        return meant if is_clear else ()

    def _marked(self, text: str, spans: list[tuple[int, int, int]]) -> str:
        parts, taken = [], 0
        for start, end, mark in spans:
            parts += [text[taken:start], chr(mark)]
            self._written[mark], taken = text[start:end], end
        return "".join(parts) + text[taken:]


def has_other_words(text: str, products: Sequence[KnownProduct], allowed: str = "linking") -> bool:
    """Whether the text has a word that is neither a number, nor of the allowed sort, nor one of the products' own."""
    rest = _words_beyond(text, allowed)
    return bool(rest and rest.difference(*map(own_words, products)))


@lru_cache(maxsize=1024)
def _words_beyond(text: str, allowed: str) -> frozenset[str]:
    return frozenset(word for word in name_words(PATTERNS[allowed].sub(" ", text)) if not word[0].isdigit())


@lru_cache(maxsize=256)
def _without_markup(text: str) -> str:
    text = text if text.isascii() else text.translate(_PLAIN)
    return _SPACES.sub(" ", PATTERNS["markup"].sub("", PATTERNS["link"].sub(lambda link: link[1], text)))


def _is_statement(sentence: str) -> bool:
    return len(sentence) <= _MAX_STATEMENT and not PATTERNS["question"].search(sentence)


@lru_cache(maxsize=256)
def _sentences(text: str) -> tuple[tuple[str, bool, list[str]], ...]:
    return tuple((line, is_item, PATTERNS["sentence_end"].split(line)) for line, is_item in _lines(text))


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a list. A table's cell becomes a line: "name - column: cell"."""
    header: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if not line.startswith("|"):
            header = []
            if line and not line.startswith(">"):
                yield PATTERNS["bullet"].sub("", line).lstrip("# "), bool(PATTERNS["bullet"].match(line))
            continue
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not header:
            header = cells
        elif not PATTERNS["rule"].fullmatch(line):
            names = [cell for cell in cells if PATTERNS["name_mark"].search(cell)]
            for column, cell in zip(header, cells, strict=False):
                if PATTERNS["name_mark"].search(column):
                    yield f"{column} - {cells[0]}: {cell}", True
                elif len(names) == 1:
                    yield (cell if cell in names else f"{names[0]} - {column}: {cell}"), True
            if PATTERNS["total_label"].match(label := " ".join(filter(None, cells))) and not names:
                yield label, True
