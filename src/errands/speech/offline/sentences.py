"""Cutting a message's marks into sentences."""

from itertools import pairwise

import msgspec

from errands.speech.offline.marks import Mark, roles

_ENDS = roles("stop query line bullet")
_IN_LISTS = roles("a the your any particular taste term number pause colon slash and or example kind product etc")
_INVERTING = frozenset({"is", "are", "doe", "should", "would", "must"})
_SUBJECT_STARTS = roles("the a your any it")
_STATING = roles("plan i recall because none colon no retract")


class Sentence(msgspec.Struct, gc=False):
    """Its marks, without the punctuation that ends it."""

    marks: list[Mark]
    is_query: bool  # It ends in a question mark, or is worded as if it did.
    is_item: bool  # It follows a bullet.


def split_sentences(marks: list[Mark]) -> list[Sentence]:
    """The sentences, none of them empty. A line is a sentence."""
    sentences = []
    start, is_item = 0, False
    for at, mark in enumerate(marks):
        if mark.role in _ENDS:
            if at > start:
                words = marks[start:at]
                sentences.append(Sentence(words, mark.role == "query" or _is_inverted(words), is_item))
            elif mark.role == "query" and sentences:
                sentences[-1].is_query = True
            start, is_item = at + 1, mark.role == "bullet"
    if start < len(marks):
        words = marks[start:]
        sentences.append(Sentence(words, _is_inverted(words) or (not is_item and _trails_off(words)), is_item))
    return sentences


def _is_inverted(marks: list[Mark]) -> bool:
    """As in "should the hood come off", but not "will check" or "have a nice day"."""
    if len(marks) < 3 or marks[0].phrase not in _INVERTING:
        return False
    return marks[1].role in _SUBJECT_STARTS or bool(marks[1].strength)


def _trails_off(marks: list[Mark]) -> bool:
    """With no full stop, "you want it soft or stiff" and "S or M, which one" are questions."""
    found = {mark.role for mark in marks}
    if not found.isdisjoint(_STATING):
        return False
    if "or" not in found:
        return len(marks) > 1 and marks[-1].role == "wh"
    before_verb = next((previous for previous, mark in pairwise(marks) if mark.role == "aux"), None)
    return marks[0].role in ("you", "want") or "wh" in found or before_verb is None or before_verb.role == "or"


def is_list(marks: list[Mark]) -> bool:
    """It has keywords and what joins them, and no verb."""
    return all(mark.strength or mark.role in _IN_LISTS for mark in marks)
