"""Reading a whole message: what each of its questions wants, and what they come to together."""

from errands.shop.shopper.offline.asks import Ask, find_asks
from errands.shop.shopper.offline.heaps import is_column_of_keywords, is_heap
from errands.shop.shopper.offline.judging import judge
from errands.shop.shopper.offline.marks import PART, Mark, mark_at
from errands.shop.shopper.offline.question import Setting, Want, question_of, setting_of
from errands.shop.shopper.offline.scanner import Scanner
from errands.shop.shopper.offline.sentences import Sentence, is_list
from errands.shop.shopper.offline.wordlists import VERBS
from errands.shop.shopper.reading import FLEXIBILITY, PRIORITY, Intent, Reading, Vocabulary

_HEAP = Want("heap")
_WITHOUT_TOPICS: tuple[Intent, ...] = ("heap", "open", "approval", "other")  # The first that is wanted stands.


class OfflineReader:
    """Reads messages about one category, by looking their words up. Build one and reuse it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scanner = Scanner(vocabulary)

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
        marks = self._scanner.scan(message)
        setting = setting_of(marks, raised)
        wants = _wants(setting) or _wants_without_asking(setting)
        want = wants[0] if len(wants) == 1 else _together(wants)
        return Reading(want.intent, want.topics, _named(marks))


def _wants(setting: Setting) -> list[Want]:
    """What each question wants. A heap that is put as a question spoils them all."""
    wants: list[Want] = []
    for number, sentence in enumerate(setting.sentences):
        for count, ask in enumerate(find_asks(sentence, number)):
            if wants and _spells_out(ask, wants[-1]):
                continue
            if not count and is_heap(sentence):
                return [_HEAP]
            wants.append(judge(question_of(ask, setting)))
    return wants


def _spells_out(ask: Ask, last: Want) -> bool:
    """It only adds to the question before: "Which matters more? Price or weight?"."""
    opening = mark_at(ask.marks, 0).role
    if last.intent == "open":
        return ask.is_fragment and (is_list(ask.marks) or opening in ("example", "like"))
    return last.topics in ((PRIORITY,), (FLEXIBILITY,)) and (ask.is_fragment or opening in ("aux", "offer"))


def _wants_without_asking(setting: Setting) -> list[Want]:
    """A message with no question in it may still be a heap, a bare "preferred colour" or "black or blue"."""
    sentences = setting.sentences
    if sentences and (all(map(is_heap, sentences)) or is_column_of_keywords(sentences)):
        return [_HEAP]
    if len(sentences) == 1 and _is_bare_question(sentences[0]):
        return [judge(question_of(Ask(sentences[0].marks, [], 0, is_fragment=True), setting))]
    return []


def _is_bare_question(sentence: Sentence) -> bool:
    marks = sentence.marks
    if is_list(marks) and any(mark.role == "or" for mark in marks):
        return True
    roles_fit = all(mark.strength >= PART or mark.role in ("your", "taste", "and") for mark in marks)
    return roles_fit and any(mark.topics for mark in marks)


def _together(wants: list[Want]) -> Want:
    if asked := tuple(dict.fromkeys(topic for want in wants for topic in want.topics)):
        return Want("topics", asked)
    intents = {want.intent for want in wants}
    return Want(next((intent for intent in _WITHOUT_TOPICS if intent in intents), "nothing"))


def _named(marks: list[Mark]) -> tuple[str, ...]:
    """The topics called by a name. "To fit" and "will finish" name nothing."""
    named: dict[str, None] = {}
    for at, mark in enumerate(marks):
        if mark.strength >= PART and mark.topics:
            is_verb = at and mark.phrase in VERBS and marks[at - 1].phrase in ("to", "will", "should", "i'll", "let me")
            if not is_verb:
                named[mark.topics[0]] = None
    return tuple(named)
