"""Finding the parts of a message that ask something."""

import msgspec

from errands.shop.shopper.offline.marks import EDGE, GUESS, NAME, PART, Mark

_ENDS = frozenset({"stop", "query", "line", "bullet"})
_BREAKS = frozenset({"edge", "pause", "colon"})
_CLAUSE_STARTS = _BREAKS | {"lead", "and", "or", "please", "accept"}
_MAY_OPEN = frozenset(
    {
        "wh",
        "why",
        "suggest",
        "aux",
        "offer",
        "request",
        "need",
        "imperative",
        "question",
        "please",
        "wanted",
        "any",
        "else",
    }
)
_SUBJECTS = frozenset({"you", "it", "i", "your"})
_DETERMINERS = frozenset({"a", "the", "your", "any", "particular", "taste"})
_LIST_ROLES = _DETERMINERS | {"term", "number", "pause", "colon", "slash", "and", "or", "example", "kind", "product"}


class Sentence(msgspec.Struct, gc=False):
    marks: list[Mark]
    is_query: bool  # It ends in a question mark.
    is_item: bool  # It follows a bullet.


class Ask(msgspec.Struct, gc=False):
    """One question or request, from its opening word to the next one or the end of the sentence."""

    marks: list[Mark]
    before: list[Mark]  # What leads up to it in its sentence.
    sentence: int
    is_fragment: bool = False  # Only a question mark makes it a question: "Leather or canvas?"


def split_sentences(marks: list[Mark]) -> list[Sentence]:
    sentences = []
    start, is_item = 0, False
    for at, mark in enumerate(marks):
        if mark.role in _ENDS:
            if at > start:
                sentences.append(Sentence(marks[start:at], mark.role == "query", is_item))
            elif mark.role == "query" and sentences:
                sentences[-1].is_query = True
            start, is_item = at + 1, mark.role == "bullet"
    if start < len(marks):
        sentences.append(Sentence(marks[start:], False, is_item))
    return sentences


def is_list(marks: list[Mark]) -> bool:
    """It has keywords and what joins them, and no verb."""
    return all(mark.strength or mark.role in _LIST_ROLES for mark in marks)


def find_asks(sentence: Sentence, number: int) -> list[Ask]:
    marks = sentence.marks
    starts = _openings(marks, sentence.is_query)
    if not starts:
        if not sentence.is_query:
            return []
        start = _last_clause(marks)
        return [Ask(marks[start:], marks[:start], number, is_fragment=True)]
    first = starts[0]
    if len(starts) == 1:
        asks = [Ask(marks[first:], marks[:first], number)]
    else:
        ends = [*starts[1:], len(marks)]
        asks = [Ask(marks[a:b], marks[:first] if a == first else [], number) for a, b in zip(starts, ends, strict=True)]
    if first > 1 and marks[first - 1].role == "and" and is_list(marks[:first]) and _offers_choice(marks[:first]):
        asks.insert(0, Ask(marks[:first], [], number, is_fragment=True))  # "Black or blue, and what size?"
    return asks


def _offers_choice(marks: list[Mark]) -> bool:
    return any(mark.role == "or" or mark.strength == NAME for mark in marks)


def _openings(marks: list[Mark], is_query: bool) -> list[int]:
    """Where each ask starts. Within an ask, only a new clause can start another."""
    starts: list[int] = []
    previous = "edge"
    planning = retracted = False
    for at, mark in enumerate(marks):
        role = mark.role
        if role in _MAY_OPEN:
            fresh = previous in _CLAUSE_STARTS
            if (fresh or not starts) and not retracted and _opens(marks, at, previous, is_query, planning):
                starts.append(at)
        elif role == "plan":
            planning = True
        elif role == "retract":
            retracted = not starts
        elif role in _BREAKS:
            retracted = False
        previous = role
    return starts


def _opens(marks: list[Mark], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """Whether this word opens an ask here. `planning` is true after "I'll" or "let me"."""
    role = marks[at].role
    after = marks[at + 1] if at + 1 < len(marks) else EDGE
    fresh = previous in _CLAUSE_STARTS
    match role:
        case "wh" | "why":
            return _opens_wh(marks, at, previous, is_query, planning)
        case "aux":
            return _opens_yes_no(marks, at, previous, is_query)
        case "request" | "wanted":
            return True
        case "suggest":
            return fresh or is_query
        case "offer":
            return is_query or (fresh and marks[at].phrase.endswith((" i", " we", " me to")))
        case "need":
            return _name_follows(marks, at)
        case "imperative":
            return previous == "please" or (fresh and not planning and previous not in ("and", "or"))
        case "question":
            return after.role == "colon"
        case "please":
            return after.role in _BREAKS or _name_follows(marks, at)
        case _:  # "Any colour in mind", "anything else"
            return fresh and (is_query or (at == 0 and not any(mark.role in ("aux", "plan") for mark in marks)))


def _opens_wh(marks: list[Mark], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """ "What size do you need", but not "let me check what is in stock" or "a black one, which is cheaper"."""
    if previous == "edge":
        return is_query or marks[at].role == "wh" or _inversion_follows(marks, at)
    if _inversion_follows(marks, at):
        return True
    if previous not in _CLAUSE_STARTS or (planning and not is_query):
        return False
    if marks[at].phrase == "which" and previous == "pause":
        return at + 1 < len(marks) and marks[at + 1].strength == NAME
    return is_query or marks[at].role == "wh"


def _opens_yes_no(marks: list[Mark], at: int, previous: str, is_query: bool) -> bool:
    """ "Do you ...", "is black OK", but not "will check" or "it is black, is light and costs $80"."""
    after = marks[at + 1].role if at + 1 < len(marks) else "edge"
    if previous not in _CLAUSE_STARTS:
        return after == "you" and previous not in _SUBJECTS and marks[at].phrase != "have"
    if after in _SUBJECTS:
        return is_query or after == "you" or (after == "it" and marks[at].phrase != "have")
    if is_query:
        return previous != "and" or after in _DETERMINERS or _verdict_follows(marks, at)
    return previous in ("edge", "lead") and after != "glue" and _verdict_follows(marks, at)


def _inversion_follows(marks: list[Mark], at: int) -> bool:
    """A verb comes before its subject in this clause, as only in a question."""
    previous = ""
    for mark in marks[at + 1 : at + 8]:
        if mark.role == "offer" or (previous == "aux" and mark.role in ("you", "it")):
            return True
        if mark.role in ("pause", "colon", "wh"):
            break
        previous = mark.role
    return False


def _verdict_follows(marks: list[Mark], at: int) -> bool:
    return any(mark.role in ("accept", "matter") for mark in marks[at + 2 : at + 6])


def _name_follows(marks: list[Mark], at: int) -> bool:
    """ "I need the size", but not "I need a moment"."""
    for mark in marks[at + 1 : at + 5]:
        if mark.role not in _DETERMINERS:
            return mark.strength >= PART and bool(mark.topics)
    return False


def _last_clause(marks: list[Mark]) -> int:
    """Where the closing clause starts, with any list that runs into it: "Noted, black, blue or red?"."""
    start = end = len(marks)
    for at in range(len(marks) - 1, -2, -1):
        if at >= 0 and marks[at].role not in _BREAKS:
            continue
        clause = marks[at + 1 : end]
        if start < len(marks) and not _runs_into(clause, marks[start:]):
            break
        start, end = (at + 1 if clause else start), at
    return start


def _runs_into(clause: list[Mark], rest: list[Mark]) -> bool:
    """Two clauses are one list, or the second only adds to the first: "Other needs, such as colour?"."""
    if rest[0].role in ("example", "like", "or", "please"):
        return True
    if any(mark.role in ("wishes", "taste", "want") for mark in clause) and clause[0].role != "because":
        return is_list(rest[:8])
    return is_list(clause) and any(mark.strength for mark in rest[:3]) and not _is_recap(clause, rest)


def _is_recap(clause: list[Mark], rest: list[Mark]) -> bool:
    """Values lead up to a name: "Black, leather, and the size?"."""
    return all(mark.strength < GUESS for mark in clause) and any(mark.strength == NAME for mark in rest[:3])
