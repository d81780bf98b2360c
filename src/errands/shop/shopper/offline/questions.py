"""What one question wants, judged by its own words and then by those around it."""

from typing import Literal, TypeAlias

import msgspec

from errands.shop.shopper.offline.focus import Mention, called, choices, find_mentions, topics_of, without_asides
from errands.shop.shopper.offline.marks import DOUBTFUL, GUESS, HINT, LOOSE, NAME, PART, VALUE, Mark
from errands.shop.shopper.offline.sentences import Ask, Sentence, is_list
from errands.shop.shopper.reading import CATEGORY, FLEXIBILITY, PRIORITY

_Intent: TypeAlias = Literal["topics", "open", "approval", "other", "nothing"]

_ASIDES = frozenset({"because", "except", "plan"})
_WEIGHING = frozenset({"bend", "rank", "matter", "rather", "change", "or"})
_WISHING = frozenset({"want", "taste", "like", "accept", "matter", "suggest", "change", "particular", "offer"})
_STRANGE = frozenset({"unknown", "title"})


class Want(msgspec.Struct, frozen=True, gc=False):
    intent: _Intent
    topics: tuple[str, ...] = ()


class Setting(msgspec.Struct, gc=False):
    """What a question can refer to."""

    sentences: list[Sentence]
    raised: str | None
    nothing_fits: bool  # The message says that no product meets every requirement.


OPEN, APPROVAL, OTHER, NOTHING = Want("open"), Want("approval"), Want("other"), Want("nothing")


def understand(ask: Ask, setting: Setting) -> Want:
    marks = ask.marks
    roles = {mark.role for mark in marks}
    if not roles.isdisjoint(_ASIDES):
        marks = without_asides(marks)
        roles = {mark.role for mark in marks}
    mentions = find_mentions(marks)
    if (setting.nothing_fits or not roles.isdisjoint(_WEIGHING)) and (want := _weighing(ask, roles, mentions, setting)):
        return want
    if _is_open(roles) and (want := _open(ask, marks, roles, mentions, setting)):
        return want
    options = choices(mentions) if len(mentions) > 1 else []
    names = called(mentions)
    if not options and (want := _not_about_wishes(roles, names)):
        return want
    if names and (want := _by_name(names, options, mentions, roles, setting)):
        return want
    if options:
        return Want("other") if _compares_products(marks) else _about(options)
    return _by_value(marks, roles, mentions) or _by_setting(ask, marks, roles, setting)


def _about(topics: list[str]) -> Want:
    return Want("topics", tuple(dict.fromkeys(topics))) if topics else OTHER


def _every_topic(mentions: list[Mention]) -> list[str]:
    found = (topics_of(mention, mentions)[:1] for mention in mentions if mention.strength > DOUBTFUL)
    return list(dict.fromkeys(topic for topics in found for topic in topics))


def _weighing(ask: Ask, roles: set[str], mentions: list[Mention], setting: Setting) -> Want | None:
    """Which wish matters most, or which can bend. Asked of a single attribute, it is first about that attribute."""
    topics = _every_topic([mention for mention in mentions if mention.mark.role not in ("bend", "matter")])
    which_wish = "wishes" in roles and "wh" in roles
    bends = "bend" in roles and (
        setting.nothing_fits or which_wish or any(mark.role == "bend" and not mark.topics for mark in ask.marks)
    )
    if bends:
        alone = len(topics) == 1 and not setting.nothing_fits and not which_wish
        return Want("topics", (topics[0], FLEXIBILITY) if alone else (FLEXIBILITY,))
    if "rank" in roles or ("matter" in roles and "most" in roles):
        alone = len(topics) == 1 and roles.isdisjoint(("wh", "or", "embedded")) and not _has(ask.marks, "than")
        return Want("topics", (topics[0], PRIORITY) if alone else (PRIORITY,))
    trades = len(topics) > 1 and "or" in roles and not choices(mentions)
    if setting.nothing_fits and "act" not in roles and (trades or "change" in roles or "other" in roles or which_wish):
        return Want("topics", (FLEXIBILITY,))
    if which_wish and "change" in roles and "else" not in roles:
        return Want("topics", (FLEXIBILITY,))
    return Want("topics", (PRIORITY,)) if _sets_wishes_against_each_other(ask, roles, mentions, topics) else None


def _sets_wishes_against_each_other(ask: Ask, roles: set[str], mentions: list[Mention], topics: list[str]) -> bool:
    """ "Would you rather have it cheap or light?", but not "any colour or material?" or "black or blue?"."""
    if len(topics) != 2 or roles.isdisjoint(("or", "rather")) or not roles.isdisjoint(("any", "particular", "taste")):
        return False
    if choices(mentions):
        return False
    compared = sum(mention.mark.phrase.endswith(("er", "est")) for mention in mentions if mention.strength <= VALUE)
    forced = "rather" in roles or any(mark.role == "rather" for mark in ask.before)
    return forced or compared > 1 or (compared == 1 and mentions[0].mark.phrase.endswith("est"))


def _has(marks: list[Mark], phrase: str) -> bool:
    return any(mark.phrase == phrase for mark in marks)


def _is_open(roles: set[str]) -> bool:
    return "else" in roles or "wishes" in roles or ("taste" in roles and not roles.isdisjoint(("other", "any")))


def _open(ask: Ask, marks: list[Mark], roles: set[str], mentions: list[Mention], setting: Setting) -> Want | None:
    """An open question is about its examples if it gives one or two."""
    firm = [mention for mention in mentions if mention.strength > LOOSE and mention.mark.role != "kind"]
    start = next((at for at, mark in enumerate(marks) if _starts_examples(marks, at)), len(marks))
    examples = find_mentions(marks[start:])
    if any(
        mention.strength >= GUESS or not mention.is_given for mention in firm[: max(0, len(firm) - _firm(examples))]
    ):
        return None  # "Any other needs for the size?" is about size.
    wants_more = "else" in roles or "other" in roles
    if not examples:
        if not wants_more and (want := _referred_to(ask, setting)):
            return want
        examples = find_mentions(_list_after(ask, setting))
    topics = _every_topic(examples)
    lacking = sum(mention.strength == NAME and not mention.mark.topics for mention in examples)
    return _about(topics) if topics and len(topics) + lacking <= 2 else OPEN


def _firm(mentions: list[Mention]) -> int:
    return sum(mention.strength > LOOSE and mention.mark.role != "kind" for mention in mentions)


def _starts_examples(marks: list[Mark], at: int) -> bool:
    role = marks[at].role
    return role in ("example", "pause", "colon") or (role == "like" and at > 0 and marks[at - 1].role != "you")


def _not_about_wishes(roles: set[str], names: list[Mention]) -> Want | None:
    """A go-ahead for something that the agent means to do, or a question that only the store can answer."""
    if "wh" not in roles and "particular" not in roles:
        if "act" in roles and ("offer" in roles or not names):
            return APPROVAL
        if "errand" in roles and not roles.isdisjoint(("offer", "like", "want")) and "request" not in roles:
            return APPROVAL if "offer" in roles else OTHER
    if "stock" in roles and "you" not in roles and "your" not in roles and roles.isdisjoint(_WISHING):
        return OTHER
    return None


def _by_name(
    names: list[Mention], options: list[str], mentions: list[Mention], roles: set[str], setting: Setting
) -> Want | None:
    """A name outranks the values around it, but a choice of values outranks a hint."""
    topics = [topic for name in names for topic in topics_of(name, mentions)]
    firm = any(name.strength == NAME and name.mark.topics for name in names)
    if options and not firm:
        return None
    if options and "and" in roles:  # "What size, and leather or canvas?"
        topics += [t for m in mentions if m.joined_by == "and" for t in m.mark.topics if t in options]
    if names[0].strength == GUESS:
        if "why" in roles or (roles.isdisjoint(("wh", "any", "particular", "your", "a")) and len(mentions) > 1):
            return None
        if (
            setting.raised
            and "product" not in roles
            and (topics == [CATEGORY] or setting.raised in names[0].mark.rivals)
        ):
            return Want("topics", (setting.raised,))
    if "why" in roles and "wh" not in roles and names[0].strength != HINT:
        return OTHER
    return _about(topics)


def _compares_products(marks: list[Mark]) -> bool:
    """It sets whole products side by side: "the Alpine in black or the Ridge in blue"."""
    return sum(mark.role == "title" and marks[at - 1].role == "the" for at, mark in enumerate(marks)) > 1


def _by_value(marks: list[Mark], roles: set[str], mentions: list[Mention]) -> Want | None:
    """ "Is black OK?" asks about colour. "Is the black leather Alpine OK?" asks for a go-ahead."""
    strange = sum(mark.role in _STRANGE for mark in marks)
    floor = VALUE if strange else LOOSE
    values = [mention for mention in mentions if floor <= mention.strength <= VALUE]
    if "title" in roles and roles.isdisjoint(("wh", "why", "or")) and _names_a_product(marks):
        return APPROVAL
    if not values:
        return None
    if "why" in roles or ("wh" in roles and roles.isdisjoint(("accept", "or"))):
        return OTHER if "why" in roles or strange else None
    fresh = [mention for mention in values if not mention.is_given]
    topics = _every_topic(fresh or values)
    if len(fresh) < len(values) and len(_every_topic(values)) > 2:
        return APPROVAL
    if not fresh and (len(topics) > 1 or strange):
        return OTHER if strange else APPROVAL
    return _about(topics) if strange < 2 or not roles.isdisjoint(_WISHING) else OTHER


def _names_a_product(marks: list[Mark]) -> bool:
    previous = ""
    for mark in marks:
        if mark.role == "title" and previous in ("the", "title"):
            return True
        previous = mark.role
    return False


def _by_setting(ask: Ask, marks: list[Mark], roles: set[str], setting: Setting) -> Want:
    """A question with no topic of its own: "Which would you like?", "Is that OK?", "Where do you live?"."""
    chooses = not roles.isdisjoint(("wh", "embedded"))
    if "accept" in roles and (not chooses or _has(marks, "how")) and "any" not in roles:
        return _confirmed(ask) or APPROVAL
    if "why" in roles or not _is_vague(marks, roles):
        return OTHER
    if want := _referred_to(ask, setting):
        return want
    if not marks or marks[0].role in ("please", "wanted", "question"):
        return NOTHING
    if "offer" in roles and not chooses:
        return APPROVAL
    wide = "any" in roles or "most" in roles or "other" in roles or "matter" in roles or "taste" in roles
    asks_what = any(mark.phrase.startswith("what") for mark in marks) and ("want" in roles or "like" in roles)
    return OPEN if (wide or asks_what) and not _has(marks, "which") else OTHER


def _is_vague(marks: list[Mark], roles: set[str]) -> bool:
    """It has no subject of its own. An unknown verb is no subject: "Which one catches your eye?"."""
    if roles.isdisjoint(_STRANGE):
        return True
    return len(marks) > 1 and marks[0].phrase == "which" and marks[1].role in ("one", "of", "aux")


def _confirmed(ask: Ask) -> Want | None:
    """ "You want black, right?" asks about the one topic that leads up to it."""
    if any(mark.role in ("plan", "title", "because", "act") for mark in ask.before):
        return None
    topics = _every_topic([mention for mention in find_mentions(ask.before) if mention.strength >= LOOSE])
    return _about(topics) if len(topics) == 1 else None


def _referred_to(ask: Ask, setting: Setting) -> Want | None:
    """The topic that stands nearest: earlier in the sentence, in a list after it, in the sentence before, or raised."""
    topics = _subject(ask.before) or _subject(_list_after(ask, setting)) or _subject(_said_before(ask, setting))
    if topics:
        return _about(topics)
    return Want("topics", (setting.raised,)) if setting.raised else None


def _subject(marks: list[Mark]) -> list[str]:
    """What a statement puts up for choosing: an attribute by name, or several of its values."""
    if not marks or _names_a_product(marks):
        return []
    mentions = find_mentions(marks if marks[0].role == "plan" else without_asides(marks))
    if options := choices(mentions):
        return options if len(options) == 1 or is_list(marks) else []
    names = [name for name in called(mentions) if name.strength >= PART]
    return [topic for name in names for topic in topics_of(name, mentions)]


_COMMA = Mark("pause", ",")
_REACH = 12  # Sentences. It keeps reading linear.


def _list_after(ask: Ask, setting: Setting) -> list[Mark]:
    """The bullets, examples or options that follow the question, as one list."""
    marks: list[Mark] = []
    for sentence in setting.sentences[ask.sentence + 1 : ask.sentence + _REACH]:
        first = sentence.marks[0].role
        listed = is_list(sentence.marks) or first in ("example", "like") or (sentence.is_item and not sentence.is_query)
        if not listed and (marks or sentence.is_query or not choices(find_mentions(sentence.marks))):
            break
        marks += [_COMMA, *sentence.marks]
    return marks


def _said_before(ask: Ask, setting: Setting) -> list[Mark]:
    """The statement before the question. If that is the end of a list, the whole list."""
    marks: list[Mark] = []
    for sentence in reversed(setting.sentences[max(0, ask.sentence - _REACH) : ask.sentence]):
        if sentence.is_query:
            break
        marks = [*sentence.marks, _COMMA, *marks]
        if not sentence.is_item:
            break
    return marks
