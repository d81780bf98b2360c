"""Questions that weigh the shopper's wishes against each other: which matters most, and which can bend."""

from errands.speech.intent import FLEXIBILITY, PRIORITY
from errands.speech.offline.focus import choices, every_topic
from errands.speech.offline.marks import NAME, mark_at, roles, says
from errands.speech.offline.question import Question, Want, about
from errands.speech.offline.wordlists import COMPARATIVES

_MAY_WEIGH = roles("bend rank matter rather change instead or wishes most")
_COMPARES = roles("wh or embedded rather")
_OTHERWISE = roles("change instead other")
_ASKS_EACH = roles("any particular taste")


def weighing(question: Question) -> Want | None:
    """Asked of a single attribute ("are you flexible on colour?"), it is first about that attribute."""
    if want := _by_condition(question):
        return want
    if not (question.has(_MAY_WEIGH) or question.setting.nothing_fits or question.setting.cannot_have_both):
        return None
    topics = every_topic([each for each in question.mentions if each.mark.role not in ("bend", "matter")])
    if _says_bend(question):
        alone = len(topics) == 1 and not question.setting.nothing_fits and not _asks_which_wish(question)
        return about([*topics, FLEXIBILITY] if alone else [FLEXIBILITY])
    if _says_rank(question, topics):
        alone = len(topics) == 1 and not question.has(_COMPARES) and not says(question.marks, "than")
        return about([*topics, PRIORITY] if alone else [PRIORITY])
    trades = len(topics) > 1 and "or" in question.roles and not choices(question.mentions)
    if _asks_for_a_change(question, trades):
        return about([FLEXIBILITY])
    if (trades and _forces_a_choice(question)) or (not topics and _asks_for_the_must_have(question)):
        return about([PRIORITY])
    return None


def _by_condition(question: Question) -> Want | None:
    """As in "if one thing had to give, what would it be?"."""
    before = question.ask.before
    if mark_at(before, 0).role != "if" or question.mentions or "wh" not in question.roles:
        return None
    found = {mark.role for mark in before if not mark.topics}
    if "bend" in found or "change" in found:
        return about([FLEXIBILITY])
    return about([PRIORITY]) if "rank" in found else None


def _asks_which_wish(question: Question) -> bool:
    return "wishes" in question.roles and "wh" in question.roles


def _says_bend(question: Question) -> bool:
    """A word such as "drop" or "stretch" may be the catalog's own, unless wishes are being weighed."""
    if "bend" not in question.roles:
        return False
    plain = any(mark.role == "bend" and not mark.topics for mark in question.marks)
    return plain or question.setting.nothing_fits or _asks_which_wish(question)


def _says_rank(question: Question, topics: list[str]) -> bool:
    """As in "top priority", "matters more" and "do you value warmth over price?"."""
    found = question.roles
    if len(topics) == 1 and question.marks[0].role in ("wh", "any") and mark_at(question.marks, 1).strength == NAME:
        return False  # "Which brand should I prioritize?"
    if "rank" in found or {"matter", "most"} <= found or (not topics and _asks_for_the_top_wish(question)):
        return True
    return len(topics) == 2 and (says(question.marks, "vs") or ("matter" in found and says(question.marks, "over")))


def _asks_for_the_top_wish(question: Question) -> bool:
    """As in "which spec is number one?", but not "what more requirements are there?"."""
    superlative = any(mark.role == "most" and mark.phrase != "more" for mark in question.marks)
    return superlative and says(question.marks, "which") and ("wishes" in question.roles or question.picks_one())


def _asks_for_a_change(question: Question, trades: bool) -> bool:
    """As in "another colour or a higher budget?" once nothing fits, and "which requirement can change?"."""
    found = question.roles
    if "else" in found or "act" in found:
        return False
    if question.setting.nothing_fits:
        return trades or question.has(_OTHERWISE) or _asks_which_wish(question)
    if "change" in found and question.picks_one() and not question.mentions:
        return True
    return {"wishes", "change"} <= found or (trades and {"rather", "instead"} <= found)


def _forces_a_choice(question: Question) -> bool:
    """As in "would you rather have it cheap or light?", but not "any colour or material?"."""
    if sum(mark.phrase in COMPARATIVES for mark in question.marks) > 1:
        return True
    found = question.roles
    asks_top = "most" in found and (says(question.marks, "which") or says(question.marks, "what"))
    forced = "rather" in found or asks_top or question.picks_one() or question.setting.cannot_have_both
    return forced and not question.has(_ASKS_EACH)


def _asks_for_the_must_have(question: Question) -> bool:
    """As in "which of those is essential?" and "I can't get both. Which would you like?"."""
    found = question.roles
    if question.setting.cannot_have_both:
        return "wh" in found or "why" in found
    if not question.picks_one() or "other" in found:
        return False
    return "wishes" in found or "matter" in found or {"taste", "most"} <= found
