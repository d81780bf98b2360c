"""What a question with no topic of its own refers to: "It comes in black or blue. Which would you like?"."""

from itertools import pairwise

from errands.speech.intent import BUDGET
from errands.speech.offline.focus import called, choices, every_topic, topics_of
from errands.speech.offline.marks import PART, VALUE, Mark, roles, says
from errands.speech.offline.mentions import find_mentions, without_asides
from errands.speech.offline.question import Question, Want, about
from errands.speech.offline.sentences import is_list

_COMMA = Mark("pause", ",")
_SETTLED = roles("because except")  # What follows these is not put up for choosing.
_REACH = 12  # Sentences. A limit keeps reading linear.


def referred_to(question: Question) -> Want | None:
    """The nearest topic: earlier in the sentence, in a list after it, in the sentence before, or the one raised."""
    topics = _subject(question.ask.before) or _subject(list_after(question)) or _subject(_said_before(question))
    if not topics and question.setting.raised:
        topics = [question.setting.raised]
    return about(topics) if topics else None


def fronted(question: Question) -> Want | None:
    """Alternatives come first, and any words may ask for the choice: "Tan or black, what do you reckon?"."""
    before = question.ask.before
    if count_products(before) or any(mark.role in ("plan", "because", "recall", "aux") for mark in before):
        return None
    options = choices(find_mentions(before))
    return about(options) if len(options) == 1 else None


def confirmed(question: Question) -> Want | None:
    """A tag asks about the one topic that leads up to it: "You want black, right?"."""
    before = question.ask.before
    if any(mark.role in ("plan", "title", "because", "act") for mark in before):
        return None
    topics = every_topic(find_mentions(before))
    return about(topics) if len(topics) == 1 else None


def count_products(marks: list[Mark]) -> int:
    """How many products it calls by their titles: "the Alpine", "Trail Light"."""
    count, counted = 0, False
    for previous, mark in pairwise(mark for mark in marks if mark.strength != VALUE):  # "the navy Alpine"
        if mark.role in ("pause", "or", "and"):
            counted = False
        elif mark.role == "title" and previous.role in ("the", "title") and not counted:
            count, counted = count + 1, True
    return count


def list_after(question: Question) -> list[Mark]:
    """The bullets, examples or options that follow the question, as one list."""
    marks: list[Mark] = []
    number = question.ask.sentence
    for sentence in question.setting.sentences[number + 1 : number + _REACH]:
        is_bullet = sentence.is_item and not sentence.is_query
        listed = is_bullet or is_list(sentence.marks) or sentence.marks[0].role in ("example", "like")
        if not listed and (marks or sentence.is_query or not choices(find_mentions(sentence.marks))):
            break
        marks += [_COMMA, *sentence.marks]
    return marks


def _said_before(question: Question) -> list[Mark]:
    """The statement before the question. If that is the end of a list, the whole list."""
    marks: list[Mark] = []
    number = question.ask.sentence
    for sentence in reversed(question.setting.sentences[max(0, number - _REACH) : number]):
        if sentence.is_query:
            break
        marks = [*sentence.marks, _COMMA, *marks]
        if not sentence.is_item:
            break
    return marks


def _subject(marks: list[Mark]) -> list[str]:
    """What a statement puts up for choosing: several values of one attribute, or attributes by name."""
    products = count_products(marks)
    if not marks or products > 1:
        return []
    mentions = find_mentions(without_asides(marks, _SETTLED))
    if options := choices(mentions):
        return options if len(options) == 1 else []  # Things that differ in two ways are products.
    if says(marks, "from") and len(mentions) > 1 and every_topic(mentions) == [BUDGET]:
        return [BUDGET]  # "They run from $20 to $500."
    names = [name for name in called(mentions) if name.strength >= PART]
    if products or (len(names) > 1 and sum(mark.role == "aux" for mark in marks) > 1):
        return []  # It describes a product, or recaps: "Size is settled, colour is settled."
    return [topic for name in names for topic in topics_of(name, mentions)]
