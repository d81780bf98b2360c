"""A question ready to be judged, and the judgement."""

from collections.abc import Iterable

import msgspec

from errands.speech.intent import Intent
from errands.speech.offline.asks import Ask
from errands.speech.offline.marks import Mark, mark_at, roles
from errands.speech.offline.mentions import ASIDES, Mention, find_mentions, without_asides
from errands.speech.offline.sentences import Sentence, split_sentences

_AFTER_BARE_WHICH = roles("one of aux offer matter")


class Want(msgspec.Struct, frozen=True, gc=False):
    """What one question wants."""

    intent: Intent
    topics: tuple[str, ...] = ()


OPEN, APPROVAL, OTHER, NOTHING = Want("open"), Want("approval"), Want("other"), Want("nothing")


def about(topics: Iterable[str]) -> Want:
    """It asks about these topics. With none, it asks about something that is not a topic."""
    asked = tuple(dict.fromkeys(topics))
    return Want("topics", asked) if asked else OTHER


class Setting(msgspec.Struct, gc=False):
    """What a question can refer to."""

    sentences: list[Sentence]
    raised: str | None
    nothing_fits: bool  # The message says that no product meets every requirement.
    cannot_have_both: bool  # It says that the shopper must choose between two wishes.


def setting_of(marks: list[Mark], raised: str | None) -> Setting:
    """The setting of a message's questions."""
    found = {mark.role for mark in marks}
    nothing_fits = "none" in found or ("no" in found and _says_no_product(marks))
    return Setting(split_sentences(marks), raised, nothing_fits, "dilemma" in found)


def _says_no_product(marks: list[Mark]) -> bool:
    """As in "no black jacket is under $80"."""
    starts = (at for at, mark in enumerate(marks) if mark.role == "no")
    return any(later.role in ("product", "one") for at in starts for later in marks[at + 1 : at + 5])


class Question(msgspec.Struct, gc=False):
    """An ask without its asides."""

    ask: Ask
    setting: Setting
    marks: list[Mark]
    roles: set[str]
    mentions: list[Mention]

    def has(self, wanted: frozenset[str]) -> bool:
        """One of its words has one of these roles."""
        return not self.roles.isdisjoint(wanted)

    def picks_one(self) -> bool:
        """It opens with a "which" that has no noun."""
        return mark_at(self.marks, 0).phrase == "which" and mark_at(self.marks, 1).role in _AFTER_BARE_WHICH


def question_of(ask: Ask, setting: Setting) -> Question:
    """Make an ask ready to be judged."""
    marks = ask.marks
    found = {mark.role for mark in marks}
    if not found.isdisjoint(ASIDES):
        marks = without_asides(marks)
        found = {mark.role for mark in marks}
    return Question(ask, setting, marks, found, find_mentions(marks))
