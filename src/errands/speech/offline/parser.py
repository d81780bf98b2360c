"""Reading a whole message: what each of its questions wants, and what they come to together."""

from errands.speech.intent import FLEXIBILITY, PRIORITY, Intent, Reading, Vocabulary
from errands.speech.offline.asks import Ask, find_asks
from errands.speech.offline.heaps import is_heap, is_stuffed
from errands.speech.offline.judging import judge
from errands.speech.offline.marks import PART, Mark, mark_at
from errands.speech.offline.question import NOTHING, Setting, Want, about, question_of, setting_of
from errands.speech.offline.scanner import Scanner
from errands.speech.offline.sentences import is_list
from errands.speech.offline.wordlists import VERBS

_HEAP = Want("heap")
_WEIGHINGS = ((PRIORITY,), (FLEXIBILITY,))
_WITHOUT_TOPICS: tuple[Intent, ...] = ("open", "approval", "other")  # The first that any question wants stands.
_BEFORE_VERB = frozenset({"to", "will", "should", "would", "i'll", "let me"})


class OfflineParser:
    """Reads messages about one category, by looking their words up. Build one and reuse it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scanner = Scanner(vocabulary)

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
        marks = self._scanner.scan(message)
        setting = setting_of(marks, raised)
        want = _by_questions(setting) or _without_a_question(marks, setting)
        if 0 < len(want.topics) < 3 and is_stuffed(marks, setting.sentences, weighs=want.topics in _WEIGHINGS):
            want = _HEAP
        return Reading(want.intent, want.topics, _named(marks))


def _by_questions(setting: Setting) -> Want | None:
    """What the questions want together, if there are any. A heap that is put as a question spoils them all."""
    wants: list[Want] = []
    for number, sentence in enumerate(setting.sentences):
        for count, ask in enumerate(find_asks(sentence, number)):
            if wants and _spells_out(ask, wants[-1]):
                continue
            if not count and is_heap(sentence.marks, sentence.is_query):
                return _HEAP
            wants.append(judge(question_of(ask, setting)))
    if len(wants) < 2:
        return wants[0] if wants else None
    if topics := [topic for want in wants for topic in want.topics]:
        strays = sum(want.intent == "other" for want in wants)  # A third question is one too many, understood or not.
        return _HEAP if len(set(topics)) == 2 and strays else about(topics)
    intents = {want.intent for want in wants}
    return next((Want(intent) for intent in _WITHOUT_TOPICS if intent in intents), NOTHING)


def _spells_out(ask: Ask, last: Want) -> bool:
    """It only adds to the question before: "Which matters more? Price or weight?"."""
    opening = mark_at(ask.marks, 0).role
    if last.intent == "open":
        return ask.is_fragment and (is_list(ask.marks) or opening in ("example", "like"))
    return last.topics in _WEIGHINGS and (ask.is_fragment or opening in ("aux", "offer"))


def _without_a_question(marks: list[Mark], setting: Setting) -> Want:
    """A message with no question in it may still be a heap, or a bare "preferred colour" or "black or blue"."""
    if is_heap(marks, is_query=False):
        return _HEAP
    if len(setting.sentences) == 1 and _is_bare_question(bare := setting.sentences[0].marks):
        return judge(question_of(Ask(bare, [], 0, is_fragment=True), setting))
    return NOTHING


def _is_bare_question(marks: list[Mark]) -> bool:
    if not any(mark.topics for mark in marks):
        return False
    offers_choice = is_list(marks) and any(mark.role == "or" for mark in marks)
    return offers_choice or all(mark.strength >= PART or mark.role in ("your", "taste", "and") for mark in marks)


def _named(marks: list[Mark]) -> tuple[str, ...]:
    """The topics called by a name. "To fit" and "will finish" name nothing."""
    named: dict[str, None] = {}
    for at, mark in enumerate(marks):
        if mark.strength >= PART and mark.topics:
            if not (at and mark.phrase in VERBS and marks[at - 1].phrase in _BEFORE_VERB):
                named[mark.topics[0]] = None
        elif mark.phrase in (PRIORITY, FLEXIBILITY):
            named[mark.phrase] = None
    return tuple(named)
