"""Telling a heap of keywords from a sentence."""

from collections import Counter
from itertools import pairwise

from errands.speech.offline.marks import DOUBTFUL, NAME, VALUE, Mark, roles
from errands.speech.offline.sentences import Sentence

_SEPARATORS = roles("pause slash colon stop query line bullet")
_NO_GRAMMAR = _SEPARATORS | roles("term unknown title number product kind elsewhere wishes taste rank bend no")
_OPENINGS = roles("wh aux any request")
_EXPLAINS_A_LIST = roles("lead except because recall plan")


def is_heap(marks: list[Mark], is_query: bool) -> bool:
    """Its keywords have no sentence around them, or stand too thick for one."""
    keywords = [mark for mark in marks if mark.strength > DOUBTFUL]
    if len(keywords) < 2:
        return False
    return (len(keywords) > 2 and _piles_up(marks)) or _has_only_keywords(marks, keywords, is_query)


def is_stuffed(marks: list[Mark], sentences: list[Sentence], weighs: bool) -> bool:
    """A message of several real sentences may recap as much as it likes, so only its questions count."""
    if sum(any(mark.role == "title" or _is_grammar(mark) for mark in each.marks) for each in sentences) > 1:
        return any(each.is_query and _is_thin(each.marks, weighs) for each in sentences)
    return _is_thin(marks, weighs)


def _is_thin(marks: list[Mark], weighs: bool) -> bool:
    """A thin question is wrapped around many keywords that no recap would list: "do you want size, red, blue, ...".

    A question that `weighs` wishes against each other has a reason to list them.
    """
    keywords = [mark for mark in marks if mark.strength > DOUBTFUL]
    if len(keywords) < 5 or any(mark.role in _EXPLAINS_A_LIST for mark in marks):
        return False
    links = sum(_is_grammar(first) and _is_grammar(second) for first, second in pairwise(marks))  # "do you", "for the"
    if links > (0 if weighs else max(2, len(keywords) // 3)):
        return False
    may_be_recap = _unsettled(keywords) < 2 and marks[0].role not in _OPENINGS
    return len(set(map(_subject, keywords))) > 2 and not may_be_recap


def _subject(keyword: Mark) -> str:
    return keyword.topics[0] if keyword.topics else keyword.phrase


def _is_grammar(mark: Mark) -> bool:
    return not mark.strength and mark.role not in _NO_GRAMMAR


def _unsettled(keywords: list[Mark]) -> int:
    """A recap gives one value of each subject. This counts the subjects with none, or with several."""
    values = Counter(_subject(mark) for mark in keywords if mark.strength <= VALUE)
    return sum(values[subject] != 1 for subject in set(map(_subject, keywords)))


def _piles_up(marks: list[Mark]) -> bool:
    """Three names or seven keywords stand in a row."""
    names: set[str] = set()
    run = 0
    for mark in marks:
        if mark.strength > DOUBTFUL:
            run += 1
            if mark.strength == NAME and mark.role != "kind":
                names.add(_subject(mark))
            if len(names) > 2 or run > 6:
                return True
        elif run:
            names, run = set(), 0
    return False


def _has_only_keywords(marks: list[Mark], keywords: list[Mark], is_query: bool) -> bool:
    """Nothing holds them together. "Black, blue, red?" and "Size, colour?" are still questions."""
    if sum(map(_is_grammar, marks)) > len(keywords) // 5:
        return False
    if sum(mark.role == "unknown" for mark in marks) > len(keywords):
        return False
    if marks[0].role == "wh" and len(keywords) < 4:
        return False
    if len(keywords) == 2:
        return any(_are_two_names(first, second) for first, second in pairwise(marks))
    if any(mark.role == "colon" for mark in marks) and _unsettled(keywords) < 2:
        return False  # "Colour: black, size: M" and "Size: S, M, L"
    return len(set(map(_subject, keywords))) > 2 or not is_query or not any(m.role in _SEPARATORS for m in marks)


def _are_two_names(first: Mark, second: Mark) -> bool:
    """As in "colour size", but not "fabric type" or "handle material"."""
    if not (first.strength == second.strength == NAME and first.topics and second.topics) or second.role == "kind":
        return False
    return set(first.topics + first.rivals).isdisjoint(second.topics + second.rivals)
