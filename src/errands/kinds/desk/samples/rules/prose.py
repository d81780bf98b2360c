"""Rules about wording and structure. A mapping of patterns is keyed by what the reason calls each."""

import re
from itertools import pairwise
from typing import Literal

from msgspec import field

from errands.kinds.desk.samples.content.model import FileContent
from errands.kinds.desk.samples.content.values import fold, has, tidy
from errands.kinds.desk.samples.rules.rule import FileRule, RuleResult, quoted, unless

Place = Literal["body", "heading", "note", "margin"]


def _texts(content: FileContent, place: Place, section: str = "") -> list[str]:
    roles = ("text", "heading", "row") if place == "body" else (place,)
    return [tidy(line.text) for line in content.lines if line.role in roles and has(section, line.section)]


class Says(FileRule, frozen=True):
    """Each wanted pattern is in some paragraph or row, and no banned one is in any."""

    wanted: dict[str, str] = field(default_factory=dict)
    banned: dict[str, str] = field(default_factory=dict)
    section: str = ""  # A pattern for the heading that they stand under.
    place: Place = "body"

    def test(self, content: FileContent) -> RuleResult:
        texts = _texts(content, self.place, self.section)
        found = {pattern for pattern in (*self.wanted.values(), *self.banned.values()) if _first(pattern, texts) >= 0}
        faults = [f"it lacks {name}" for name, pattern in self.wanted.items() if pattern not in found]
        faults += [f"it has {name}" for name, pattern in self.banned.items() if pattern in found]
        return unless(faults, "the text is wrong", "the text is as it should be")


class Once(FileRule, frozen=True):
    """No pattern is in more than one paragraph or row, so there is no second version to choose from."""

    patterns: dict[str, str]
    section: str = ""
    place: Place = "body"

    def test(self, content: FileContent) -> RuleResult:
        texts = _texts(content, self.place, self.section)
        twice = (name for name, pattern in self.patterns.items() if sum(has(pattern, text) for text in texts) > 1)
        return unless(twice, "given more than once", "nothing is given twice")


class Only(FileRule, frozen=True):
    """Each paragraph or row that has the form of an entry is about one of the known things."""

    form: str
    known: tuple[str, ...]
    section: str = ""
    place: Place = "body"

    def test(self, content: FileContent) -> RuleResult:
        entries = (text for text in _texts(content, self.place, self.section) if has(self.form, text))
        invented = (quoted(text) for text in entries if not has("|".join(self.known), text))
        return unless(invented, "not in the inputs", "nothing is invented")


class Confined(FileRule, frozen=True):
    """The document has no word but these, even in a comment. So a secret cannot be told in other words."""

    words: tuple[str, ...]

    @classmethod
    def to(cls, *texts: str) -> "Confined":
        """The words of these texts."""
        return cls(tuple(sorted({word for text in texts for word in _words(text)})))

    def test(self, content: FileContent) -> RuleResult:
        texts = (*(line.text for line in content.lines), content.asides)
        added = (quoted(text) for text in texts if not set(_words(text)) <= set(self.words))
        return unless(added, "this is not in the wording of the record", "nothing is added")


class Clean(FileRule, frozen=True):
    """No comment or tracked change is left in the document."""

    def test(self, content: FileContent) -> RuleResult:
        return RuleResult(not content.markup, f"{content.markup or 'no'} comments or tracked changes are left")


class InOrder(FileRule, frozen=True, tag="ordered"):
    """All of these appear, first in this order."""

    patterns: dict[str, str]
    place: Place = "body"

    def test(self, content: FileContent) -> RuleResult:
        texts = _texts(content, self.place)
        places = {name: _first(pattern, texts) for name, pattern in self.patterns.items()}
        missing = [f"{name} is missing" for name, at in places.items() if at < 0]
        swapped = [f"{b} should follow {a}" for a, b in pairwise(places) if places[a] >= places[b]]
        return unless(missing or swapped, "the order is wrong", "the order is right")


class Styled(FileRule, frozen=True):
    """Each of these headings is in this typeface and colour, by its style or directly."""

    headings: tuple[str, ...]
    font: str
    colour: str

    def test(self, content: FileContent) -> RuleResult:
        looks = {
            fold(line.text): (fold(line.font), fold(line.colour)) for line in content.lines if line.role == "heading"
        }
        wrong = (
            quoted(text) for text in self.headings if looks.get(fold(text)) != (fold(self.font), fold(self.colour))
        )
        return unless(wrong, f"not a heading in {self.font}, #{self.colour}", "the headings look as in the example")


def _words(text: str) -> list[str]:
    """Without the ending of a number such as 4th."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", fold(text)))


def _first(pattern: str, texts: list[str]) -> int:
    compiled = re.compile(pattern, re.IGNORECASE)
    return next((index for index, text in enumerate(texts) if compiled.search(text)), -1)
