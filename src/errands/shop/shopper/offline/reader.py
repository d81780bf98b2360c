"""Reading a whole message: what each of its questions wants, and what they come to together."""

from errands.shop.shopper.offline.heaps import is_heap
from errands.shop.shopper.offline.marks import PART, Mark
from errands.shop.shopper.offline.questions import Setting, Want, understand
from errands.shop.shopper.offline.scanner import Scanner
from errands.shop.shopper.offline.sentences import Ask, Sentence, find_asks, is_list, split_sentences
from errands.shop.shopper.offline.wordlists import VERBS
from errands.shop.shopper.reading import FLEXIBILITY, PRIORITY, Intent, Reading, Vocabulary

_WITHOUT_TOPICS: tuple[Intent, ...] = ("open", "approval", "other")  # The first that any question wants stands.


class OfflineReader:
    """Reads messages about one category, by looking their words up. Build one and reuse it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scanner = Scanner(vocabulary)

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
        marks = self._scanner.scan(message)
        named = _named(marks)
        sentences = split_sentences(marks)
        setting = Setting(sentences, raised, _says_nothing_fits(marks))
        wants: list[Want] = []
        heaped = False
        for number, sentence in enumerate(sentences):
            asks = find_asks(sentence, number)
            if is_heap(sentence):
                if asks and not (wants and _takes_a_list(wants[-1])):
                    return Reading("heap", (), named)
                heaped = heaped or not sentence.is_item
            for ask in asks:
                if not (wants and _continues(ask, wants[-1])):
                    wants.append(understand(ask, setting))
        if not wants and len(sentences) == 1 and not heaped and _is_bare_name(sentences[0]):
            wants.append(understand(Ask(sentences[0].marks, [], 0, is_fragment=True), setting))
        if asked := _asked(wants):
            return Reading("topics", asked, named)
        intents = {want.intent for want in wants}
        heaped = (heaped and len(sentences) < 3) or _is_column_of_keywords(sentences)
        return Reading(next((i for i in _WITHOUT_TOPICS if i in intents), "heap" if heaped else "nothing"), (), named)


def _named(marks: list[Mark]) -> tuple[str, ...]:
    named: dict[str, None] = {}
    previous = "edge"
    for mark in marks:
        if mark.strength >= PART and mark.topics and not (mark.phrase in VERBS and previous in ("for", "aux", "plan")):
            named[mark.topics[0]] = None
        previous = mark.role
    return tuple(named)


def _says_nothing_fits(marks: list[Mark]) -> bool:
    """ "Nothing meets all of that", "no black jacket is under $80"."""
    for at, mark in enumerate(marks):
        if mark.role == "none":
            return True
        if mark.role == "no" and any(later.role in ("product", "one") for later in marks[at + 1 : at + 5]):
            return True
    return False


def _takes_a_list(want: Want) -> bool:
    return want.intent == "open" or want.topics in ((PRIORITY,), (FLEXIBILITY,))


def _continues(ask: Ask, last: Want) -> bool:
    """It only spells out the question before: "Which matters more? Price or weight?"."""
    if last.intent == "open":
        return ask.is_fragment and (is_list(ask.marks) or ask.marks[0].role in ("example", "like"))
    return _takes_a_list(last) and (ask.is_fragment or ask.marks[0].role in ("aux", "offer"))


def _asked(wants: list[Want]) -> tuple[str, ...]:
    if len(wants) == 1:
        return wants[0].topics
    return tuple(dict.fromkeys(topic for want in wants for topic in want.topics))


def _is_bare_name(sentence: Sentence) -> bool:
    """ "Preferred colour" as a whole message can only be a question."""
    marks = sentence.marks
    roles_fit = all(mark.strength >= PART or mark.role in ("your", "taste", "and") for mark in marks)
    return roles_fit and any(mark.topics for mark in marks)


def _is_column_of_keywords(sentences: list[Sentence]) -> bool:
    """One keyword or list after another, with no sentence among them."""
    return len(sentences) > 2 and all(is_list(sentence.marks) for sentence in sentences)
