"""Telling a heap of keywords from a sentence."""

from itertools import pairwise

from errands.shop.shopper.offline.marks import DOUBTFUL, NAME, Mark, roles
from errands.shop.shopper.offline.sentences import Sentence, is_list

_SEPARATORS = roles("pause slash colon")
_NO_STRUCTURE = _SEPARATORS | roles("term unknown title number product kind elsewhere wishes taste rank bend")


def is_heap(sentence: Sentence) -> bool:
    """Its keywords have no sentence around them, or stand too thick for one."""
    keywords = [mark for mark in sentence.marks if mark.strength > DOUBTFUL]
    if len(keywords) < 2:
        return False
    return (len(keywords) > 2 and _piles_up(sentence.marks)) or _has_only_keywords(sentence, keywords)


def is_column_of_keywords(sentences: list[Sentence]) -> bool:
    """One keyword or list after another, with no sentence among them. "Colour: black" is a recap."""
    if len(sentences) < 3 or any(mark.role == "colon" for sentence in sentences for mark in sentence.marks):
        return False
    return all(is_list(sentence.marks) for sentence in sentences)


def _piles_up(marks: list[Mark]) -> bool:
    """Three names or seven keywords stand in a row."""
    names: set[tuple[str, ...] | str] = set()
    run = 0
    for mark in marks:
        if mark.strength > DOUBTFUL:
            run += 1
            if mark.strength == NAME and mark.role != "kind":
                names.add(mark.topics or mark.phrase)
            if len(names) > 2 or run > 6:
                return True
        elif run:
            names, run = set(), 0
    return False


def _has_only_keywords(sentence: Sentence, keywords: list[Mark]) -> bool:
    """Nothing holds them together. "Black, blue, red?" and "Size, colour?" are still questions."""
    marks = sentence.marks
    structure = [mark for mark in marks if not mark.strength and mark.role not in _NO_STRUCTURE]
    if len(structure) > len(keywords) // 5 or sum(mark.role == "unknown" for mark in marks) > len(keywords):
        return False
    if marks[0].role == "wh" and len(keywords) < 4:
        return False
    if len(keywords) == 2:
        return any(_are_two_names(first, second) for first, second in pairwise(marks))
    topics = {mark.topics[:1] for mark in keywords}
    return len(topics) > 2 or not sentence.is_query or not any(mark.role in _SEPARATORS for mark in marks)


def _are_two_names(first: Mark, second: Mark) -> bool:
    """As in "colour size", but not "fabric type" or "handle material"."""
    if not (first.strength == second.strength == NAME and first.topics and second.topics) or second.role == "kind":
        return False
    return set(first.topics + first.rivals).isdisjoint(second.topics + second.rivals)
