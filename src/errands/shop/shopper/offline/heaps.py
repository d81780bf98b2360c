"""Telling a heap of keywords from a sentence."""

from itertools import pairwise

from errands.shop.shopper.offline.marks import DOUBTFUL, NAME, Mark
from errands.shop.shopper.offline.sentences import Sentence

_NO_STRUCTURE = frozenset({"term", "unknown", "title", "number", "product", "kind", "elsewhere", "wishes", "taste"})
_SEPARATORS = frozenset({"pause", "slash", "colon"})


def is_heap(sentence: Sentence) -> bool:
    keywords = [mark for mark in sentence.marks if mark.strength > DOUBTFUL]
    if len(keywords) < 2:
        return False
    return _piles_up(sentence.marks) or _has_only_keywords(sentence, keywords)


def _piles_up(marks: list[Mark]) -> bool:
    """Three names or six keywords stand in a row, which no sentence around them can explain."""
    names: set[tuple[str, ...] | str] = set()
    run = 0
    for mark in marks:
        if mark.strength > DOUBTFUL:
            run += 1
            if mark.strength == NAME:
                names.add(mark.topics or mark.phrase)
            if len(names) > 2 or run > 5:
                return True
        elif run:
            names, run = set(), 0
    return False


def _has_only_keywords(sentence: Sentence, keywords: list[Mark]) -> bool:
    """Nothing holds them together. "Black, blue, red?" and "Size, colour?" are still questions."""
    marks = sentence.marks
    structure = sum(not mark.strength and mark.role not in _NO_STRUCTURE | _SEPARATORS for mark in marks)
    if structure > len(keywords) // 5 or sum(mark.role == "unknown" for mark in marks) > len(keywords):
        return False
    if marks[0].role == "wh" and len(keywords) < 4:
        return False
    touching = [(a, b) for a, b in pairwise(marks) if a.strength > DOUBTFUL and b.strength > DOUBTFUL]
    if len(keywords) == 2:
        return any(a.strength == b.strength == NAME and _unrelated(a, b) for a, b in touching)
    topics = {mark.topics[:1] for mark in keywords}
    separated = any(mark.role in _SEPARATORS for mark in marks)
    return len(topics) > 2 or not separated or not sentence.is_query


def _unrelated(a: Mark, b: Mark) -> bool:
    """Two names that do not make one, as "fabric type" does."""
    return bool(a.topics and b.topics) and b.role != "kind" and not set(a.topics + a.rivals) & set(b.topics + b.rivals)
