"""Finding the parts of a sentence that ask something."""

from itertools import pairwise

import msgspec

from errands.speech.offline.marks import GUESS, HINT, NAME, PART, Mark, mark_at, roles, says
from errands.speech.offline.sentences import Sentence, is_list

_BREAKS = roles("edge pause colon")
_BEFORE_CLAUSE = _BREAKS | roles("lead and or please accept")
_MAY_OPEN = roles(
    "wh why embedded suggest aux offer request gap doubt need imperative question please wanted any else want"
)
_SUBJECTS = roles("you it i your")
_DETERMINERS = roles("a the your any particular taste")
_WISHES = roles("taste wishes else particular want")
_AFTER_WH = roles("aux the your kind matter else other one of particular wishes taste")
_STATES = roles("aux plan accept lead")
_ADDS_TO_CLAUSE = roles("example like or please")


class Ask(msgspec.Struct, gc=False):
    """One question or request, from its opening word to the next one or the end of the sentence."""

    marks: list[Mark]
    before: list[Mark]  # What leads up to it in its sentence.
    sentence: int
    is_fragment: bool = False  # It has no opening word: "Leather or canvas?"


def find_asks(sentence: Sentence, number: int) -> list[Ask]:
    """The asks of the sentence with this number, in order."""
    marks = sentence.marks
    starts = _openings(marks, sentence.is_query)
    if not starts:
        if not sentence.is_query:
            return []
        start = _last_clause(marks)
        return [Ask(marks[start:], marks[:start], number, is_fragment=True)]
    if starts == [0]:
        return [Ask(marks, [], number)]
    lead = marks[: starts[0]]
    asks = [Ask(marks[start:end], [], number) for start, end in pairwise([*starts, len(marks)])]
    if listed := _question_leading_in(lead):
        return [Ask(listed, [], number, is_fragment=True), *asks]
    asks[0].before = lead
    return asks


def _question_leading_in(lead: list[Mark]) -> list[Mark]:
    """The first question of "black or blue, and what size?", if there is one."""
    if lead and lead[-1].role in ("for", "about"):
        lead = lead[:-1]
    if not lead or lead[-1].role != "and":
        return []
    listed = lead[_last_clause(lead[:-1]) :]
    known = [mark for mark in listed if mark.role not in ("unknown", "glue", "for", "no")]
    return listed if is_list(known) and any(mark.role == "or" for mark in known) else []


def _openings(marks: list[Mark], is_query: bool) -> list[int]:
    """Where each ask starts. Within an ask, only a new clause can start another."""
    starts: list[int] = []
    previous = "edge"
    planning = retracted = False
    for at, mark in enumerate(marks):
        role = mark.role
        if role in _MAY_OPEN:
            has_room = (previous in _BEFORE_CLAUSE or not starts) and not retracted
            continues = bool(starts) and role in ("wh", "embedded") and previous in ("pause", "and")
            if has_room and (
                (continues and _is_next_item(marks, at)) or _opens(marks, at, previous, is_query, planning)
            ):
                starts.append(at)
        elif role == "plan":
            planning = True
        elif role == "retract":
            retracted = not starts
        elif role in _BREAKS:
            retracted = False
        if not (role in ("for", "about") and previous in _BEFORE_CLAUSE and mark_at(marks, at + 1).role == "wh"):
            previous = role  # "And in which colour?" opens as "and which colour?" does.
    return starts


def _is_next_item(marks: list[Mark], at: int) -> bool:
    """As in "tell me how dark, how big and what you'd pay", where ", which" would only add a remark."""
    return marks[at].phrase != "which" or bool(mark_at(marks, at + 1).strength)


def _opens(marks: list[Mark], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """Whether this word opens an ask here. `planning` is true after "I'll" or "let me"."""
    starts_clause = previous in _BEFORE_CLAUSE
    match marks[at].role:
        case "wh" | "why":
            return _opens_wh(marks, at, previous, is_query, planning)
        case "aux":
            return _opens_yes_no(marks, at, previous, is_query)
        case "embedded":
            return previous == "aux" and marks[at].phrase == "whether"  # "What's left is whether you want a hood."
        case "request":
            return True
        case "gap":
            return is_query or not _settles_it_alone(marks[at + 1 : at + 14])
        case "doubt":
            doubted = marks[at + 1 : at + 14]
            return is_query or (_only_shopper_can_say(doubted) and not _settles_it_alone(doubted))
        case "wanted":
            return _is_wanted(marks, at) or (not at and marks[at].phrase.endswith(("pick", "call", "choice", "choose")))
        case "suggest":
            return starts_clause or is_query
        case "offer":
            return is_query or (starts_clause and marks[at].phrase.endswith((" i", " we", " me to")))
        case "need":
            return _name_follows(marks, at) or (
                says(marks[at + 1 : at + 7], ":") and not says(marks[at + 1 : at + 2], "to")
            )
        case "want":
            return marks[at].phrase == "need" and previous in _BEFORE_CLAUSE and _name_follows(marks, at)
        case "imperative":
            return previous == "please" or (starts_clause and not planning and previous not in ("and", "or"))
        case "question":
            return mark_at(marks, at + 1).role == "colon"
        case "please":
            closes = mark_at(marks, at + 1).role in _BREAKS and _keyword_precedes(marks, at)
            return closes or _name_follows(marks, at)
        case _:
            return starts_clause and (is_query or _asks_for_any(marks[at : at + 10]))


def _opens_wh(marks: list[Mark], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """As in "what size", but not "let me check what is in stock" or "a black one, which is cheaper"."""
    if (previous == "edge" and is_query) or _inversion_follows(marks, at):
        return True
    if previous not in _BEFORE_CLAUSE or (planning and not is_query):
        return False
    mark, after = marks[at], mark_at(marks, at + 1)
    if mark.phrase == "which" and previous == "pause":
        return after.strength == NAME
    if is_query or mark.role == "why":
        return is_query
    if mark.strength or after.strength:
        return not any(later.phrase.startswith("depend") for later in marks[at + 1 : at + 10])
    return after.role in _AFTER_WH and not (mark.phrase == "what" and says(marks[at + 2 : at + 8], "is"))


def _opens_yes_no(marks: list[Mark], at: int, previous: str, is_query: bool) -> bool:
    """As in "do you" and "is black OK", but not "will check" or "it is black and costs $80"."""
    after = mark_at(marks, at + 1).role
    if previous not in _BEFORE_CLAUSE:
        return after == "you" and previous not in _SUBJECTS and marks[at].phrase != "have"
    if after in _SUBJECTS:
        return is_query or after == "you" or (after == "it" and marks[at].phrase != "have")
    if is_query:
        return previous != "and" or after in _DETERMINERS or _verdict_follows(marks, at)
    return previous in ("edge", "lead") and after not in ("glue", "aux") and _verdict_follows(marks, at)


def _only_shopper_can_say(doubted: list[Mark]) -> bool:
    """As in "I need to know the size", but not "I'm not sure which is cheaper, so I'll look"."""
    found = [mark.role for mark in doubted]
    own = found[: found.index("plan")] if "plan" in found else found
    if "you" in own or "your" in own or "embedded" in own[:1]:
        return "stock" not in own
    return "stock" not in own and "it" not in own[:2] and any(mark.strength >= HINT for mark in doubted[:4])


def _settles_it_alone(marks: list[Mark]) -> bool:
    """As in "you didn't name a colour, so I'll pick one"."""
    return any(first.phrase in ("so", "but") and second.role == "plan" for first, second in pairwise(marks))


def _is_wanted(marks: list[Mark], at: int) -> bool:
    """As in "your size would help me look", but not "a hood would help in the rain"."""
    is_theirs = any(mark.role == "your" for mark in marks[max(0, at - 5) : at])
    return (is_theirs or mark_at(marks, at + 1).role in _BREAKS) and _keyword_precedes(marks, at)


def _keyword_precedes(marks: list[Mark], at: int) -> bool:
    """As in "size, please", but not "one moment, please"."""
    return any(mark.topics for mark in marks[max(0, at - 5) : at])


def _asks_for_any(marks: list[Mark]) -> bool:
    """As in "any colour in mind", but not "any colour works, then"."""
    found = {mark.role for mark in marks}
    return marks[0].phrase.startswith(("any", "what")) and not found.isdisjoint(_WISHES) and found.isdisjoint(_STATES)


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
    """As in "I need the size", but not "I need a moment"."""
    for mark in marks[at + 1 : at + 5]:
        if mark.role not in _DETERMINERS and mark.role != "product":
            return mark.strength >= PART and bool(mark.topics)
    return False


def _last_clause(marks: list[Mark]) -> int:
    """Where the closing clause starts, with any list that runs into it: "Noted, black, blue or red?"."""
    start = end = len(marks)
    for at in range(len(marks) - 1, -2, -1):
        if at >= 0 and marks[at].role not in _BREAKS:
            continue
        if clause := marks[at + 1 : end]:
            if start < len(marks) and not _runs_into(clause, marks[start : start + 8]):
                break
            start = at + 1
        end = at
    return start


def _runs_into(clause: list[Mark], rest: list[Mark]) -> bool:
    """Two clauses are one list, or the second only adds to the first: "Other needs, such as colour?"."""
    if rest[0].role in _ADDS_TO_CLAUSE:
        return True
    if clause[0].role != "because" and any(mark.role in ("wishes", "taste", "want") for mark in clause):
        return is_list(rest)
    return is_list(clause) and any(mark.strength for mark in rest[:3]) and not _is_recap(clause, rest)


def _is_recap(clause: list[Mark], rest: list[Mark]) -> bool:
    """Values lead up to a name: "Black, size M, and the material?"."""
    return any(0 < mark.strength < GUESS for mark in clause) and any(mark.strength == NAME for mark in rest[:3])
