"""How firmly each word of a question points to a topic, given the words beside it."""

from itertools import pairwise

import msgspec

from errands.speech.intent import BUDGET
from errands.speech.offline.marks import (
    DOUBTFUL,
    EDGE,
    GUESS,
    HINT,
    LACKING,
    LOOSE,
    NAME,
    NONE,
    PART,
    VALUE,
    Mark,
    mark_at,
    roles,
)
from errands.speech.offline.wordlists import COMMON, PARTS, VERBS

ASIDES = roles("because except plan recall wanted")
_JOINS = roles("and or pause slash colon example")
_KEEPS_JOIN = roles("a the your any particular taste wh about kind of like other instead product")
_KEEPS_AND = roles("for glue unknown")
_BEFORE_NOUN = _JOINS | roles(
    "edge wh a the your any particular taste about of suggest request doubt change instead other need"
)
_DOERS = roles("you i offer plan")
_BEFORE_SUBJECT = roles("aux of a the your particular most")
_ANY_MEASURE = frozenset(COMMON["size"].names)
_AFTER_NOUN = roles("taste matter kind")
_IN_NOUN_PHRASE = roles("term unknown title number slash")


class Mention(msgspec.Struct, gc=False):
    """A mark that points to a topic, with what its place in the sentence says."""

    mark: Mark
    strength: int
    joined_by: str  # The role of what adds it to a list ("and", "pause"), if anything does.
    item: int  # How many such joins come before it.
    is_given: bool  # It describes something already known: "the black one".


def without_asides(marks: list[Mark], asides: frozenset[str] = ASIDES) -> list[Mark]:
    """Leave out "since you want black," and "apart from colour, size and price"."""
    kept = []
    aside = ""
    for at, mark in enumerate(marks):
        if mark.role in asides and not (mark.role == "plan" and _is_relative(marks, at)):
            aside = mark.role
        elif aside and mark.role in ("pause", "colon"):
            in_list = aside == "except" and mark_at(marks, at + 1).role in ("term", "and", "or")
            aside = aside if in_list else ""
        if not aside:
            kept.append(mark)
    return kept


def _is_relative(marks: list[Mark], at: int) -> bool:
    """As in "which one I can loosen", where the plan is the question."""
    return at > 0 and marks[at].phrase == "i can" and marks[at - 1].role in ("one", "wh", "wishes", "any", "product")


def find_mentions(marks: list[Mark]) -> list[Mention]:
    """The marks that point to a topic here, in order."""
    mentions = []
    previous, joined_by, item, is_given = EDGE, "", 0, False
    for at, mark in enumerate(marks):
        if mark.strength and (strength := _strength_here(marks, at, previous)):
            mentions.append(Mention(_of_its_noun(mark, mark_at(marks, at + 1)), strength, joined_by, item, is_given))
            if strength > DOUBTFUL:
                previous, joined_by = mark, ""
                continue
        role = mark.role
        if role in _JOINS:
            joined_by = joined_by if joined_by and role == "pause" else role
            item += 1
        elif joined_by and role not in _KEEPS_JOIN and not (joined_by in ("and", "or") and role in _KEEPS_AND):
            joined_by = ""
        if role not in _IN_NOUN_PHRASE:
            is_given = role == "the" or role == "your" or (role == "a" and previous.phrase == "for")
        previous = mark
    return mentions


def _of_its_noun(mark: Mark, after: Mark) -> Mark:
    """A value of several attributes is of the one that it describes: "wooden legs"."""
    if mark.strength <= VALUE and len(mark.topics + mark.rivals) > 1 and _names(after, mark):
        return Mark(mark.role, mark.phrase, mark.strength, after.topics[:1])
    return mark


def _strength_here(marks: list[Mark], at: int, previous: Mark) -> int:
    mark = marks[at]
    if previous.phrase == "how" and mark.role == "term":
        return max(mark.strength, HINT)  # "How squishy?"
    if mark.strength == LOOSE:
        return VALUE if _names(previous, mark) or _names(mark_at(marks, at + 1), mark) else LOOSE
    is_pointed_at = previous.phrase in ("what", "which") and mark_at(marks, at + 1).role == "aux"
    if is_pointed_at and mark.role == "term" and mark.strength < PART:
        return HINT  # "Which metal do you cook on?"
    if mark.strength <= VALUE:
        return mark.strength
    if mark.role == "kind":
        return _strength_of_kind(marks, at, previous)
    if mark.role == "wh" or (previous.role == "wh" and mark.strength >= PART):
        if _is_about_something_else(marks, at):
            return NONE
        is_plain = mark.strength == HINT or (mark.topics != (BUDGET,) and _subject_after(marks, at).role == "product")
        return NAME if is_plain else mark.strength  # "How old a bottle?", "how long a board?"
    return _strength_in_passing(marks, at, previous)


def _strength_in_passing(marks: list[Mark], at: int, previous: Mark) -> int:
    """A name or a hint that no "what" points at."""
    mark = marks[at]
    if mark.role == "elsewhere":
        return NAME
    if previous.phrase == "per":
        return min(mark.strength, GUESS)  # "What would you pay per bottle?"
    if previous.strength in (LOOSE, VALUE):
        if _names(mark, previous) and at > 1 and marks[at - 2].role == "or":
            return mark.strength  # "A wooden or steel handle"
        if not mark.topics and mark.phrase in PARTS:
            return LACKING  # "A wooden handle" is no wooden pan.
        if not mark.topics or mark.strength == PART or _names(mark, previous):
            return NONE  # The value says it all: "a slim fit", "a black frame", "your $80 budget".
    if _is_verb(mark, previous, mark_at(marks, at + 1)):
        return GUESS if mark.topics and mark.role == "term" and previous.role not in _DOERS else NONE
    if _has_its_value(marks, at) or (previous.role == "the" and _should_be_a_value(marks, at)):
        return NONE
    if previous.role not in ("particular", "wh") and _describes_product(marks, at):
        return VALUE if mark.topics else NONE
    return mark.strength if mark.topics else LACKING


def _is_verb(mark: Mark, previous: Mark, after: Mark) -> bool:
    """A name such as "fit" or "finish" stands where no noun can."""
    if previous.role == "you" and mark.strength == PART:
        return True
    could_be = mark.strength >= PART and mark.phrase in VERBS and previous.role not in _BEFORE_NOUN
    return could_be and after.role not in _AFTER_NOUN and not (previous.role == "aux" and after.role in ("a", "any"))


def _names(name: Mark, value: Mark) -> bool:
    """The first mark names the attribute that the second is a value of."""
    return name.strength >= PART and any(topic in name.topics for topic in value.topics + value.rivals)


def _strength_of_kind(marks: list[Mark], at: int, previous: Mark) -> int:
    """The kind is meant in "what kind of jacket", and not in "what kind of zip" or "fabric type"."""
    mark = marks[at]
    if previous.role in _DOERS or (previous.strength >= HINT and previous.role != "wh"):
        return NONE
    if previous.role == "your" and at > 1 and marks[at - 2].strength == VALUE:
        return NONE  # "Is black your style?"
    if mark.strength == GUESS and previous.role == "the" and mark_at(marks, at + 1).role in ("you", "the", "for"):
        return NONE  # "The sort that folds"
    if mark_at(marks, at + 1).role == "of":
        noun = (
            later for later in marks[at + 2 : at + 6] if later.strength > VALUE or later.role not in _IN_NOUN_PHRASE
        )
        return mark.strength if next(noun, EDGE).role == "product" else NONE
    return LACKING if mark.phrase == "style" and mark.strength == GUESS else mark.strength


def _subject_after(marks: list[Mark], at: int) -> Mark:
    return next((later for later in marks[at + 1 : at + 5] if later.role not in _BEFORE_SUBJECT), EDGE)


def _is_about_something_else(marks: list[Mark], at: int) -> bool:
    """As in "what colour gift wrap?", "how much milk?" and "what brand is your phone?"."""
    mark, after = marks[at], mark_at(marks, at + 1)
    if after.role == "elsewhere" or (mark.phrase, after.role) in (("how much", "unknown"), ("how many", "product")):
        return True
    is_general = mark.strength == GUESS or mark.phrase in _ANY_MEASURE
    if not mark.topics or (mark.role == "wh" and is_general):
        subject = _subject_after(marks, at)  # "How tall should the backrest be?", "how big is your budget?"
        firm_enough = (NAME if mark.strength == GUESS else PART) if mark.topics else HINT
        if subject.strength >= firm_enough and subject.topics and subject.role != "kind":
            return set(subject.topics).isdisjoint(mark.topics + mark.rivals)
    is_of_theirs = [later.role for later in marks[at + 2 : at + 4]] == ["your", "unknown"]
    if after.phrase not in ("is", "are", "was") or not is_of_theirs:
        return False
    return mark.topics != ("size",) and (mark.role != "wh" or is_general)  # Their dog's size or age is what they need.


def _has_its_value(marks: list[Mark], at: int) -> bool:
    """As in "size M" and "the colour is black", which speak of a value and not of the attribute."""
    value = mark_at(marks, at + 1)
    if value.role in ("colon", "of") or value.phrase in ("is", "("):
        value = mark_at(marks, at + 2)
    return DOUBTFUL < value.strength <= VALUE and _names(marks[at], value)


def _should_be_a_value(marks: list[Mark], at: int) -> bool:
    """As in "should the screen be OLED?", which is about what OLED is a value of."""
    return any(verb.phrase == "be" and value.strength == VALUE for verb, value in pairwise(marks[at + 1 : at + 6]))


def _describes_product(marks: list[Mark], at: int) -> bool:
    """As in "a waterproof black jacket"."""
    for mark in marks[at + 1 : at + 5]:
        if mark.role == "product" or mark.phrase == "one":
            return True
        if mark.strength not in (LOOSE, VALUE):
            break
    return False
