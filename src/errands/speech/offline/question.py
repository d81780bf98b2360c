"""One question and its context: what "which one?" refers to, and whether it asks for priorities or flexibility."""

from collections.abc import Iterable
from itertools import pairwise

import msgspec

from errands.speech.intent import BUDGET, FLEXIBILITY, PRIORITY, Intent
from errands.speech.offline.mentions import (
    ASIDES,
    Mention,
    called,
    choices,
    every_topic,
    find_mentions,
    topics_of,
    without_asides,
)
from errands.speech.offline.sentences import Ask, Sentence, is_list, split_sentences
from errands.speech.offline.wordlists import COMPARATIVES, NAME, PART, VALUE, Tag, roles, says, tag_at

_AFTER_BARE_WHICH = roles("one of aux offer matter")


class Want(msgspec.Struct, frozen=True, gc=False):
    """What one question wants."""

    intent: Intent
    topics: tuple[str, ...] = ()


OPEN, APPROVAL, OTHER, NOTHING = Want("open"), Want("approval"), Want("other"), Want("nothing")


def about(topics: Iterable[str]) -> Want:
    """It asks about these topics. With none, it asks about something that is not a topic."""
    asked = tuple(dict.fromkeys(topics))
    return Want("topics", asked) if asked else OTHER


class MessageContext(msgspec.Struct, gc=False):
    """What a question can refer to."""

    sentences: list[Sentence]
    raised: str | None
    nothing_fits: bool  # The message says that no product meets every requirement.
    cannot_have_both: bool  # It says that the shopper must choose between two wishes.


def context_of(tags: list[Tag], raised: str | None) -> MessageContext:
    """The context of a message's questions."""
    found = {tag.role for tag in tags}
    nothing_fits = "none" in found or ("no" in found and _says_no_product(tags))
    return MessageContext(split_sentences(tags), raised, nothing_fits, "dilemma" in found)


def _says_no_product(tags: list[Tag]) -> bool:
    """As in "no black jacket is under $80"."""
    starts = (at for at, tag in enumerate(tags) if tag.role == "no")
    return any(later.role in ("product", "one") for at in starts for later in tags[at + 1 : at + 5])


class Question(msgspec.Struct, gc=False):
    """One question without its asides, with the roles and topics of its words."""

    ask: Ask
    context: MessageContext
    tags: list[Tag]
    roles: set[str]
    mentions: list[Mention]

    def has(self, wanted: frozenset[str]) -> bool:
        """One of its words has one of these roles."""
        return not self.roles.isdisjoint(wanted)

    def picks_one(self) -> bool:
        """It opens with a "which" that has no noun."""
        return tag_at(self.tags, 0).phrase == "which" and tag_at(self.tags, 1).role in _AFTER_BARE_WHICH


def question_of(ask: Ask, context: MessageContext) -> Question:
    """Make an ask ready to be judged."""
    tags = ask.tags
    found = {tag.role for tag in tags}
    if not found.isdisjoint(ASIDES):
        tags = without_asides(tags)
        found = {tag.role for tag in tags}
    return Question(ask, context, tags, found, find_mentions(tags))


_COMMA = Tag("pause", ",")
_SETTLED = roles("because except")  # What follows these is not put up for choosing.
_REACH = 12  # Sentences. A limit keeps reading linear.


def referred_to(question: Question) -> Want | None:
    """The nearest topic: earlier in the sentence, in a list after it, in the sentence before, or the one raised."""
    topics = _subject(question.ask.before) or _subject(list_after(question)) or _subject(_said_before(question))
    if not topics and question.context.raised:
        topics = [question.context.raised]
    return about(topics) if topics else None


def fronted(question: Question) -> Want | None:
    """Alternatives come first, and any words may ask for the choice: "Tan or black, what do you reckon?"."""
    before = question.ask.before
    if count_products(before) or any(tag.role in ("plan", "because", "recall", "aux") for tag in before):
        return None
    options = choices(find_mentions(before))
    return about(options) if len(options) == 1 else None


def confirmed(question: Question) -> Want | None:
    """A tag question asks about the one topic that leads up to it: "You want black, right?"."""
    before = question.ask.before
    if any(tag.role in ("plan", "title", "because", "act") for tag in before):
        return None
    topics = every_topic(find_mentions(before))
    return about(topics) if len(topics) == 1 else None


def count_products(tags: list[Tag]) -> int:
    """How many products it calls by their titles: "the Alpine", "Trail Light"."""
    count, counted = 0, False
    for previous, tag in pairwise(tag for tag in tags if tag.strength != VALUE):  # "the navy Alpine"
        if tag.role in ("pause", "or", "and"):
            counted = False
        elif tag.role == "title" and previous.role in ("the", "title") and not counted:
            count, counted = count + 1, True
    return count


def list_after(question: Question) -> list[Tag]:
    """The bullets, examples or options that follow the question, as one list."""
    tags: list[Tag] = []
    number = question.ask.sentence
    for sentence in question.context.sentences[number + 1 : number + _REACH]:
        is_bullet = sentence.is_item and not sentence.is_query
        listed = is_bullet or is_list(sentence.tags) or sentence.tags[0].role in ("example", "like")
        if not listed and (tags or sentence.is_query or not choices(find_mentions(sentence.tags))):
            break
        tags += [_COMMA, *sentence.tags]
    return tags


def _said_before(question: Question) -> list[Tag]:
    """The statement before the question. If that is the end of a list, the whole list."""
    tags: list[Tag] = []
    number = question.ask.sentence
    for sentence in reversed(question.context.sentences[max(0, number - _REACH) : number]):
        if sentence.is_query:
            break
        tags = [*sentence.tags, _COMMA, *tags]
        if not sentence.is_item:
            break
    return tags


def _subject(tags: list[Tag]) -> list[str]:
    """What a statement puts up for choosing: several values of one attribute, or attributes by name."""
    products = count_products(tags)
    if not tags or products > 1:
        return []
    mentions = find_mentions(without_asides(tags, _SETTLED))
    if options := choices(mentions):
        return options if len(options) == 1 else []  # Things that differ in two ways are products.
    if says(tags, "from") and len(mentions) > 1 and every_topic(mentions) == [BUDGET]:
        return [BUDGET]  # "They run from $20 to $500."
    names = [name for name in called(mentions) if name.strength >= PART]
    if products or (len(names) > 1 and sum(tag.role == "aux" for tag in tags) > 1):
        return []  # It describes a product, or recaps: "Size is settled, colour is settled."
    return [topic for name in names for topic in topics_of(name, mentions)]


_MAY_WEIGH = roles("bend rank matter rather change instead or wishes most")
_COMPARES = roles("wh or embedded rather")
_OTHERWISE = roles("change instead other")
_ASKS_EACH = roles("any particular taste")


def weighing(question: Question) -> Want | None:
    """Asked of a single attribute ("are you flexible on colour?"), it is first about that attribute."""
    if want := _by_condition(question):
        return want
    if not (question.has(_MAY_WEIGH) or question.context.nothing_fits or question.context.cannot_have_both):
        return None
    topics = every_topic([each for each in question.mentions if each.tag.role not in ("bend", "matter")])
    if _says_bend(question):
        alone = len(topics) == 1 and not question.context.nothing_fits and not _asks_which_wish(question)
        return about([*topics, FLEXIBILITY] if alone else [FLEXIBILITY])
    if _says_rank(question, topics):
        alone = len(topics) == 1 and not question.has(_COMPARES) and not says(question.tags, "than")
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
    if tag_at(before, 0).role != "if" or question.mentions or "wh" not in question.roles:
        return None
    found = {tag.role for tag in before if not tag.topics}
    if "bend" in found or "change" in found:
        return about([FLEXIBILITY])
    return about([PRIORITY]) if "rank" in found else None


def _asks_which_wish(question: Question) -> bool:
    return "wishes" in question.roles and "wh" in question.roles


def _says_bend(question: Question) -> bool:
    """A word such as "drop" or "stretch" may be the catalog's own, unless wishes are being weighed."""
    if "bend" not in question.roles:
        return False
    plain = any(tag.role == "bend" and not tag.topics for tag in question.tags)
    return plain or question.context.nothing_fits or _asks_which_wish(question)


def _says_rank(question: Question, topics: list[str]) -> bool:
    """As in "top priority", "matters more" and "do you value warmth over price?"."""
    found = question.roles
    if len(topics) == 1 and question.tags[0].role in ("wh", "any") and tag_at(question.tags, 1).strength == NAME:
        return False  # "Which brand should I prioritize?"
    if "rank" in found or {"matter", "most"} <= found or (not topics and _asks_for_the_top_wish(question)):
        return True
    return len(topics) == 2 and (says(question.tags, "vs") or ("matter" in found and says(question.tags, "over")))


def _asks_for_the_top_wish(question: Question) -> bool:
    """As in "which spec is number one?", but not "what more requirements are there?"."""
    superlative = any(tag.role == "most" and tag.phrase != "more" for tag in question.tags)
    return superlative and says(question.tags, "which") and ("wishes" in question.roles or question.picks_one())


def _asks_for_a_change(question: Question, trades: bool) -> bool:
    """As in "another colour or a higher budget?" once nothing fits, and "which requirement can change?"."""
    found = question.roles
    if "else" in found or "act" in found:
        return False
    if question.context.nothing_fits:
        return trades or question.has(_OTHERWISE) or _asks_which_wish(question)
    if "change" in found and question.picks_one() and not question.mentions:
        return True
    return {"wishes", "change"} <= found or (trades and {"rather", "instead"} <= found)


def _forces_a_choice(question: Question) -> bool:
    """As in "would you rather have it cheap or light?", but not "any colour or material?"."""
    if sum(tag.phrase in COMPARATIVES for tag in question.tags) > 1:
        return True
    found = question.roles
    asks_top = "most" in found and (says(question.tags, "which") or says(question.tags, "what"))
    forced = "rather" in found or asks_top or question.picks_one() or question.context.cannot_have_both
    return forced and not question.has(_ASKS_EACH)


def _asks_for_the_must_have(question: Question) -> bool:
    """As in "which of those is essential?" and "I can't get both. Which would you like?"."""
    found = question.roles
    if question.context.cannot_have_both:
        return "wh" in found or "why" in found
    if not question.picks_one() or "other" in found:
        return False
    return "wishes" in found or "matter" in found or {"taste", "most"} <= found
