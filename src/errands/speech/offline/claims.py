"""Settling which topic a phrase means, when several have a claim on it."""

from collections.abc import Iterable
from enum import IntEnum, auto

from errands.speech.offline.marks import DOUBTFUL, GUESS, HINT, LOOSE, NAME, VALUE, Mark
from errands.speech.offline.wordlists import ORDINARY, ROLES, Concept, role_of


class Reason(IntEnum):
    """Why a phrase means a topic. The earliest reason wins, and the topics that lose become its rivals."""

    KEY = auto()
    VALUE = auto()
    SYNONYM = auto()
    HEAD = auto()  # "size", or "how big", for "wheel size".
    PART = auto()  # "wheel" for "wheel size".
    EVERYDAY = auto()  # "wooden" for "Oak", "dim" for "dimmable".
    COMMON_VALUE = auto()
    HINT = auto()
    KIN = auto()
    VALUE_WORD = auto()  # "olive" for "Olive Green".
    GUESS = auto()
    DEGREE = auto()  # "strong", where "how strong" has a claim.
    RIVAL = auto()  # "how big" for "bag weight", if it is said of the bag.


class Claims:
    """The mark of each phrase that has been claimed so far."""

    def __init__(self) -> None:
        self.marks: dict[str, Mark] = {}
        self._reasons: dict[str, Reason] = {}

    def add(self, phrases: Iterable[str], topic: str, strength: int, reason: Reason) -> None:
        """Claim the phrases for a topic."""
        marks, reasons, topics = self.marks, self._reasons, (topic,)
        for phrase in phrases:
            held = marks.get(phrase)
            if held is None or reason < reasons[phrase]:
                rivals = _without(held.topics + held.rivals, topic) if held else ()
                firmness = _firmness(phrase) if strength == VALUE else strength
                marks[phrase] = Mark(_role(phrase, reason), phrase, firmness, topics, rivals)
                reasons[phrase] = reason
            elif topic in held.topics:
                continue
            elif reason == reasons[phrase]:
                marks[phrase] = Mark(
                    held.role, phrase, held.strength, held.topics + topics, _without(held.rivals, topic)
                )
            elif topic not in held.rivals:
                marks[phrase] = Mark(held.role, phrase, held.strength, held.topics, held.rivals + topics)

    def add_concept(self, concept: Concept, topic: str, reason: Reason) -> None:
        """Claim an entry of the word list for a topic. Its values say nothing of an attribute that is only kin."""
        self.add(concept.names, topic, NAME, reason)
        self.add(concept.hints, topic, HINT, max(reason, Reason.HINT))
        self.add(concept.guesses, topic, GUESS, Reason.GUESS)
        if reason != Reason.KIN:
            self.add(concept.values, topic, VALUE, Reason.COMMON_VALUE)

    def add_product(self, phrases: Iterable[str]) -> None:
        """The category's own words stand for the product: "rain" in "rain jacket" hints at nothing."""
        for phrase in phrases:
            reason = self._reasons.get(phrase)
            if reason == Reason.VALUE:
                self.marks[phrase] = Mark("product", phrase, DOUBTFUL, self.marks[phrase].topics)
            elif reason != Reason.KEY and ROLES.get(phrase) in (None, "elsewhere", "glue"):
                self.marks[phrase] = Mark("product", phrase)


def _without(topics: tuple[str, ...], topic: str) -> tuple[str, ...]:
    return tuple(other for other in topics if other != topic)


def _role(phrase: str, reason: Reason) -> str:
    """An attribute's own name, such as "switch", loses its usual role, unless the reader weighs the two senses."""
    role = role_of(phrase)
    is_key = reason == Reason.KEY and phrase[:1].isalpha()
    return "term" if role == "elsewhere" or (is_key and role not in ("kind", "bend")) else role


def _firmness(value: str) -> int:
    if value in ROLES:
        return DOUBTFUL
    is_letter = len(value) == 1 and value.isalpha()
    return LOOSE if value in ORDINARY or is_letter or value.replace(".", "").isdigit() else VALUE
