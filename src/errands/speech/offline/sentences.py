"""Splitting a message into sentences, and finding the parts of each that ask something."""

from itertools import pairwise

import msgspec

from errands.speech.offline.wordlists import GUESS, HINT, NAME, PART, Tag, roles, says, tag_at

_ENDS = roles("stop query line bullet")
_IN_LISTS = roles("a the your any particular taste term number pause colon slash and or example kind product etc")
_INVERTING = frozenset({"is", "are", "doe", "should", "would", "must"})
_SUBJECT_STARTS = roles("the a your any it")
_STATING = roles("plan i recall because none colon no retract")


class Sentence(msgspec.Struct, gc=False):
    """One sentence of a message, without the punctuation that ends it."""

    tags: list[Tag]
    is_query: bool  # It ends in a question mark, or is worded as if it did.
    is_item: bool  # It follows a bullet.


def split_sentences(tags: list[Tag]) -> list[Sentence]:
    """The sentences, none of them empty. A line is a sentence."""
    sentences = []
    start, is_item = 0, False
    for at, tag in enumerate(tags):
        if tag.role in _ENDS:
            if at > start:
                words = tags[start:at]
                sentences.append(Sentence(words, tag.role == "query" or _is_inverted(words), is_item))
            elif tag.role == "query" and sentences:
                sentences[-1].is_query = True
            start, is_item = at + 1, tag.role == "bullet"
    if start < len(tags):
        words = tags[start:]
        sentences.append(Sentence(words, _is_inverted(words) or (not is_item and _trails_off(words)), is_item))
    return sentences


def _is_inverted(tags: list[Tag]) -> bool:
    """As in "should the hood come off", but not "will check" or "have a nice day"."""
    if len(tags) < 3 or tags[0].phrase not in _INVERTING:
        return False
    return tags[1].role in _SUBJECT_STARTS or bool(tags[1].strength)


def _trails_off(tags: list[Tag]) -> bool:
    """With no full stop, "you want it soft or stiff" and "S or M, which one" are questions."""
    found = {tag.role for tag in tags}
    if not found.isdisjoint(_STATING):
        return False
    if "or" not in found:
        return len(tags) > 1 and tags[-1].role == "wh"
    before_verb = next((previous for previous, tag in pairwise(tags) if tag.role == "aux"), None)
    return tags[0].role in ("you", "want") or "wh" in found or before_verb is None or before_verb.role == "or"


def is_list(tags: list[Tag]) -> bool:
    """It has keywords and what joins them, and no verb."""
    return all(tag.strength or tag.role in _IN_LISTS for tag in tags)


_BREAKS = roles("edge pause colon")
_BEFORE_CLAUSE = _BREAKS | roles("lead and or please accept")
_MAY_OPEN = roles(
    "wh why embedded suggest aux offer request gap doubt need imperative question please wanted any else want"
)
_SUBJECTS = roles("you it i your")
_DETERMINERS = roles("a the your any particular taste")
_WISHES = roles("taste wishes else particular want")
_AFTER_WH = roles("aux the your kind matter else other one of particular wishes taste")
_STATEMENT_ROLES = roles("aux plan accept lead")
_ADDS_TO_CLAUSE = roles("example like or please")


class Ask(msgspec.Struct, gc=False):
    """One question or request, from its opening word to the next one or the end of the sentence."""

    tags: list[Tag]
    before: list[Tag]  # What leads up to it in its sentence.
    sentence: int
    is_fragment: bool = False  # It has no opening word: "Leather or canvas?"


def find_asks(sentence: Sentence, number: int) -> list[Ask]:
    """The asks of the sentence with this number, in order."""
    tags = sentence.tags
    starts = _openings(tags, sentence.is_query)
    if not starts:
        if not sentence.is_query:
            return []
        start = _last_clause(tags)
        return [Ask(tags[start:], tags[:start], number, is_fragment=True)]
    if starts == [0]:
        return [Ask(tags, [], number)]
    lead = tags[: starts[0]]
    asks = [Ask(tags[start:end], [], number) for start, end in pairwise([*starts, len(tags)])]
    if listed := _question_leading_in(lead):
        return [Ask(listed, [], number, is_fragment=True), *asks]
    asks[0].before = lead
    return asks


def _question_leading_in(lead: list[Tag]) -> list[Tag]:
    """The first question of "black or blue, and what size?", if there is one."""
    if lead and lead[-1].role in ("for", "about"):
        lead = lead[:-1]
    if not lead or lead[-1].role != "and":
        return []
    listed = lead[_last_clause(lead[:-1]) :]
    known = [tag for tag in listed if tag.role not in ("unknown", "glue", "for", "no")]
    return listed if is_list(known) and any(tag.role == "or" for tag in known) else []


def _openings(tags: list[Tag], is_query: bool) -> list[int]:
    """Where each ask starts. Within an ask, only a new clause can start another."""
    starts: list[int] = []
    previous = "edge"
    planning = retracted = False
    for at, tag in enumerate(tags):
        role = tag.role
        if role in _MAY_OPEN:
            has_room = (previous in _BEFORE_CLAUSE or not starts) and not retracted
            continues = bool(starts) and role in ("wh", "embedded") and previous in ("pause", "and")
            if has_room and ((continues and _is_next_item(tags, at)) or _opens(tags, at, previous, is_query, planning)):
                starts.append(at)
        elif role == "plan":
            planning = True
        elif role == "retract":
            retracted = not starts
        elif role in _BREAKS:
            retracted = False
        if not (role in ("for", "about") and previous in _BEFORE_CLAUSE and tag_at(tags, at + 1).role == "wh"):
            previous = role  # "And in which colour?" opens as "and which colour?" does.
    return starts


def _is_next_item(tags: list[Tag], at: int) -> bool:
    """As in "tell me how dark, how big and what you'd pay", where ", which" would only add a remark."""
    return tags[at].phrase != "which" or bool(tag_at(tags, at + 1).strength)


def _opens(tags: list[Tag], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """Whether this word opens an ask here. `planning` is true after "I'll" or "let me"."""
    starts_clause = previous in _BEFORE_CLAUSE
    match tags[at].role:
        case "wh" | "why":
            return _opens_wh(tags, at, previous, is_query, planning)
        case "aux":
            return _opens_yes_no(tags, at, previous, is_query)
        case "embedded":
            return previous == "aux" and tags[at].phrase == "whether"  # "What's left is whether you want a hood."
        case "request":
            return True
        case "gap":
            return is_query or not _settles_it_alone(tags[at + 1 : at + 14])
        case "doubt":
            doubted = tags[at + 1 : at + 14]
            return is_query or (_only_shopper_can_say(doubted) and not _settles_it_alone(doubted))
        case "wanted":
            return _is_wanted(tags, at) or (not at and tags[at].phrase.endswith(("pick", "call", "choice", "choose")))
        case "suggest":
            return starts_clause or is_query
        case "offer":
            return is_query or (starts_clause and tags[at].phrase.endswith((" i", " we", " me to")))
        case "need":
            return _name_follows(tags, at) or (
                says(tags[at + 1 : at + 7], ":") and not says(tags[at + 1 : at + 2], "to")
            )
        case "want":
            return tags[at].phrase == "need" and previous in _BEFORE_CLAUSE and _name_follows(tags, at)
        case "imperative":
            return previous == "please" or (starts_clause and not planning and previous not in ("and", "or"))
        case "question":
            return tag_at(tags, at + 1).role == "colon"
        case "please":
            closes = tag_at(tags, at + 1).role in _BREAKS and _keyword_precedes(tags, at)
            return closes or _name_follows(tags, at)
        case _:
            return starts_clause and (is_query or _asks_for_any(tags[at : at + 10]))


def _opens_wh(tags: list[Tag], at: int, previous: str, is_query: bool, planning: bool) -> bool:
    """As in "what size", but not "let me check what is in stock" or "a black one, which is cheaper"."""
    if (previous == "edge" and is_query) or _inversion_follows(tags, at):
        return True
    if previous not in _BEFORE_CLAUSE or (planning and not is_query):
        return False
    tag, after = tags[at], tag_at(tags, at + 1)
    if tag.phrase == "which" and previous == "pause":
        return after.strength == NAME
    if is_query or tag.role == "why":
        return is_query
    if tag.strength or after.strength:
        return not any(later.phrase.startswith("depend") for later in tags[at + 1 : at + 10])
    return after.role in _AFTER_WH and not (tag.phrase == "what" and says(tags[at + 2 : at + 8], "is"))


def _opens_yes_no(tags: list[Tag], at: int, previous: str, is_query: bool) -> bool:
    """As in "do you" and "is black OK", but not "will check" or "it is black and costs $80"."""
    after = tag_at(tags, at + 1).role
    if previous not in _BEFORE_CLAUSE:
        return after == "you" and previous not in _SUBJECTS and tags[at].phrase != "have"
    if after in _SUBJECTS:
        return is_query or after == "you" or (after == "it" and tags[at].phrase != "have")
    if is_query:
        return previous != "and" or after in _DETERMINERS or _verdict_follows(tags, at)
    return previous in ("edge", "lead") and after not in ("glue", "aux") and _verdict_follows(tags, at)


def _only_shopper_can_say(doubted: list[Tag]) -> bool:
    """As in "I need to know the size", but not "I'm not sure which is cheaper, so I'll look"."""
    found = [tag.role for tag in doubted]
    own = found[: found.index("plan")] if "plan" in found else found
    if "you" in own or "your" in own or "embedded" in own[:1]:
        return "stock" not in own
    return "stock" not in own and "it" not in own[:2] and any(tag.strength >= HINT for tag in doubted[:4])


def _settles_it_alone(tags: list[Tag]) -> bool:
    """As in "you didn't name a colour, so I'll pick one"."""
    return any(first.phrase in ("so", "but") and second.role == "plan" for first, second in pairwise(tags))


def _is_wanted(tags: list[Tag], at: int) -> bool:
    """As in "your size would help me look", but not "a hood would help in the rain"."""
    is_theirs = any(tag.role == "your" for tag in tags[max(0, at - 5) : at])
    return (is_theirs or tag_at(tags, at + 1).role in _BREAKS) and _keyword_precedes(tags, at)


def _keyword_precedes(tags: list[Tag], at: int) -> bool:
    """As in "size, please", but not "one moment, please"."""
    return any(tag.topics for tag in tags[max(0, at - 5) : at])


def _asks_for_any(tags: list[Tag]) -> bool:
    """As in "any colour in mind", but not "any colour works, then"."""
    found = {tag.role for tag in tags}
    return (
        tags[0].phrase.startswith(("any", "what"))
        and not found.isdisjoint(_WISHES)
        and found.isdisjoint(_STATEMENT_ROLES)
    )


def _inversion_follows(tags: list[Tag], at: int) -> bool:
    """A verb comes before its subject in this clause, as only in a question."""
    previous = ""
    for tag in tags[at + 1 : at + 8]:
        if tag.role == "offer" or (previous == "aux" and tag.role in ("you", "it")):
            return True
        if tag.role in ("pause", "colon", "wh"):
            break
        previous = tag.role
    return False


def _verdict_follows(tags: list[Tag], at: int) -> bool:
    return any(tag.role in ("accept", "matter") for tag in tags[at + 2 : at + 6])


def _name_follows(tags: list[Tag], at: int) -> bool:
    """As in "I need the size", but not "I need a moment"."""
    for tag in tags[at + 1 : at + 5]:
        if tag.role not in _DETERMINERS and tag.role != "product":
            return tag.strength >= PART and bool(tag.topics)
    return False


def _last_clause(tags: list[Tag]) -> int:
    """Where the closing clause starts, with any list that runs into it: "Noted, black, blue or red?"."""
    start = end = len(tags)
    for at in range(len(tags) - 1, -2, -1):
        if at >= 0 and tags[at].role not in _BREAKS:
            continue
        if clause := tags[at + 1 : end]:
            if start < len(tags) and not _runs_into(clause, tags[start : start + 8]):
                break
            start = at + 1
        end = at
    return start


def _runs_into(clause: list[Tag], rest: list[Tag]) -> bool:
    """Two clauses are one list, or the second only adds to the first: "Other needs, such as colour?"."""
    if rest[0].role in _ADDS_TO_CLAUSE:
        return True
    if clause[0].role != "because" and any(tag.role in ("wishes", "taste", "want") for tag in clause):
        return is_list(rest)
    return is_list(clause) and any(tag.strength for tag in rest[:3]) and not _is_recap(clause, rest)


def _is_recap(clause: list[Tag], rest: list[Tag]) -> bool:
    """Values lead up to a name: "Black, size M, and the material?"."""
    return any(0 < tag.strength < GUESS for tag in clause) and any(tag.strength == NAME for tag in rest[:3])
