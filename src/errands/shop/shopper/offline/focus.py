"""Which topics one question is about, among all that it mentions."""

import msgspec

from errands.shop.shopper.offline.marks import DOUBTFUL, EDGE, GUESS, HINT, LOOSE, NAME, PART, VALUE, Mark
from errands.shop.shopper.offline.wordlists import VERBS

_JOINS = frozenset({"and", "or", "pause", "slash", "colon", "example"})
_KEEPS_JOIN = frozenset(
    {"a", "the", "your", "any", "particular", "taste", "wh", "about", "kind", "of", "like", "other"}
)
_BEFORE_NOUN = frozenset(
    {"edge", "wh", "a", "the", "your", "any", "particular", "taste", "about", "of", "suggest", "request", "change"}
    | {"other", "imperative", "need"}
    | _JOINS
)
_IN_NOUN_PHRASE = frozenset({"term", "unknown", "title", "number", "slash"})
_ASIDES = frozenset({"because", "except", "plan"})


class Mention(msgspec.Struct, gc=False):
    """A mark that points to a topic, with what its place in the sentence says."""

    mark: Mark
    strength: int
    joined_by: str  # The role of what adds it to a list ("and", "pause"), if anything does.
    item: int  # How many such joins come before it.
    is_given: bool  # It describes something already known: "the black one".


def without_asides(marks: list[Mark]) -> list[Mark]:
    """Leave out "since you want black," and "apart from colour, size and price"."""
    kept = []
    aside = ""
    for at, mark in enumerate(marks):
        if mark.role in _ASIDES:
            aside = mark.role
        elif aside and mark.role in ("pause", "colon"):
            in_list = aside == "except" and at + 1 < len(marks) and marks[at + 1].role in ("term", "and", "or")
            aside = aside if in_list else ""
        if not aside:
            kept.append(mark)
    return kept


def find_mentions(marks: list[Mark]) -> list[Mention]:
    mentions = []
    previous, joined_by, item, is_given = EDGE, "", 0, False
    for at, mark in enumerate(marks):
        role = mark.role
        if mark.strength and (strength := _strength_here(marks, at, previous)):
            mentions.append(Mention(mark, strength, joined_by, item, is_given))
            if strength > DOUBTFUL:
                previous, joined_by = mark, ""
                continue
        if role in _JOINS:
            joined_by = role if role != "pause" or not joined_by else joined_by
            item += 1
        elif joined_by and role not in _KEEPS_JOIN:
            joined_by = ""
        if role not in _IN_NOUN_PHRASE:
            is_given = role in ("the", "your") or (role == "a" and previous.phrase == "for")
        previous = mark
    return mentions


def _strength_here(marks: list[Mark], at: int, previous: Mark) -> int:
    """A word's neighbours can make it point less firmly, or more."""
    mark = marks[at]
    after = marks[at + 1] if at + 1 < len(marks) else EDGE
    if mark.strength <= VALUE:
        beside_name = _names(previous, mark) or _names(after, mark)
        return VALUE if beside_name and mark.strength == LOOSE else mark.strength
    if mark.role == "kind":
        return _strength_of_kind(marks, at, previous)
    if mark.role == "wh" or (previous.role == "wh" and mark.strength >= PART):
        return 0 if after.role == "elsewhere" else mark.strength
    if previous.strength in (LOOSE, VALUE) and (not mark.topics or mark.strength == PART or _names(mark, previous)):
        return mark.strength if mark.role == "elsewhere" else 0  # "a slim fit", "a black frame", "your $80 budget"
    if mark.phrase in VERBS and previous.role not in _BEFORE_NOUN and after.role not in ("taste", "matter"):
        return min(mark.strength, GUESS) if mark.topics and mark.role == "term" else 0
    if mark.topics and _has_its_value(marks, at):
        return 0
    if previous.role != "particular" and _describes_product(marks, at):
        return VALUE if mark.topics else 0
    return mark.strength


def _names(name: Mark, value: Mark) -> bool:
    """The first mark names the attribute that the second is a value of."""
    return name.strength >= PART and any(topic in name.topics for topic in value.topics + value.rivals)


def _strength_of_kind(marks: list[Mark], at: int, previous: Mark) -> int:
    """ "What kind of jacket" is about the kind; "what kind of zip" and "fabric type" are not."""
    following = marks[at + 1 : at + 6]
    if previous.strength >= HINT and previous.role != "wh":
        return 0
    if following and following[0].role == "of":
        noun = next((mark for mark in following[1:] if mark.strength > VALUE or mark.role not in _IN_NOUN_PHRASE), EDGE)
        return marks[at].strength if noun.role == "product" else 0
    return 0 if marks[at].phrase == "style" and marks[at].strength == GUESS else marks[at].strength


def _has_its_value(marks: list[Mark], at: int) -> bool:
    """ "Size M" and "the colour is black" speak of a value, not of the attribute."""
    following = marks[at + 1 : at + 3]
    if len(following) == 2 and (following[0].role in ("colon", "of") or following[0].phrase == "is"):
        del following[0]
    return bool(following) and DOUBTFUL < following[0].strength <= VALUE and _names(marks[at], following[0])


def _describes_product(marks: list[Mark], at: int) -> bool:
    """ "A waterproof black jacket"."""
    for mark in marks[at + 1 : at + 5]:
        if mark.role == "product" or mark.phrase == "one":
            return True
        if mark.strength not in (LOOSE, VALUE):
            break
    return False


def choices(mentions: list[Mention]) -> list[str]:
    """The topics of which it sets several values side by side: "leather or canvas"."""
    first: dict[str, Mention] = {}
    found: dict[str, None] = {}
    for mention in mentions:
        if mention.strength > VALUE:
            continue
        mark = mention.mark
        met = [topic for topic in mark.topics + mark.rivals if topic in first and _differ(first[topic], mention)]
        if met and not found.keys() & met:
            found[met[0]] = None
        for topic in mark.topics + mark.rivals:
            if topic not in first or first[topic].strength == DOUBTFUL:
                first[topic] = mention
    return list(found)


def _differ(first: Mention, second: Mention) -> bool:
    """They are two options, not "dark blue", and not two everyday words that happen to be values."""
    if first.mark.phrase == second.mark.phrase:
        return False
    if min(first.strength, second.strength) == DOUBTFUL:
        return second.joined_by in ("or", "slash") and first.mark.role not in ("accept", "no", "lead")
    return second.item > first.item and (bool(second.joined_by) or second.strength == VALUE)


def called(mentions: list[Mention]) -> list[Mention]:
    """The first of the firmest mentions, with those listed beside it. A value is not enough."""
    firmest = GUESS
    for mention in mentions:
        if mention.strength > firmest:
            firmest = mention.strength
    found: list[Mention] = []
    waiting: list[Mention] = []
    for mention in mentions:
        if mention.strength < GUESS:
            continue
        if found:
            if mention.joined_by:
                found.append(mention)
        else:
            waiting = [*waiting, mention] if mention.joined_by else [mention]
            if mention.strength == firmest:
                found = waiting
    return found


def topics_of(mention: Mention, mentions: list[Mention]) -> tuple[str, ...]:
    """What a word means among the others: "size" in "what size should the wheels be?"."""
    mark = mention.mark
    if len(mark.topics) == 1 and not mark.rivals:
        return mark.topics
    options = mark.topics + mark.rivals
    for other in mentions[:12]:
        telling = other.strength in (PART, HINT, VALUE, LOOSE) or (other.strength == NAME and not other.joined_by)
        shared = [topic for topic in other.mark.topics if topic in options]
        if other is not mention and telling and len(shared) == 1:
            return (shared[0],)
    return mark.topics[:2] if mention.strength >= PART else mark.topics[:1]
