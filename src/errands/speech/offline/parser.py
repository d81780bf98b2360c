"""Parsing a whole message: what its questions ask together, or that it is only a list of keywords."""

from collections import Counter
from itertools import pairwise

from errands.speech.intent import FLEXIBILITY, PRIORITY, Intent, Reading, Vocabulary
from errands.speech.offline.judging import judge
from errands.speech.offline.question import NOTHING, MessageContext, Want, about, context_of, question_of
from errands.speech.offline.scanner import Scanner
from errands.speech.offline.sentences import Ask, Sentence, find_asks, is_list
from errands.speech.offline.wordlists import DOUBTFUL, NAME, PART, VALUE, VERBS, Tag, roles, tag_at

_KEYWORD_LIST = Want("heap")
_WEIGHINGS = ((PRIORITY,), (FLEXIBILITY,))
_WITHOUT_TOPICS: tuple[Intent, ...] = ("open", "approval", "other")  # The first that any question wants stands.
_BEFORE_VERB = frozenset({"to", "will", "should", "would", "i'll", "let me"})


class OfflineParser:
    """Reads messages about one category, by looking their words up. Build one and reuse it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scanner = Scanner(vocabulary)

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
        tags = self._scanner.scan(message)
        context = context_of(tags, raised)
        want = _by_questions(context) or _without_a_question(tags, context)
        if 0 < len(want.topics) < 3 and is_stuffed(tags, context.sentences, weighs=want.topics in _WEIGHINGS):
            want = _KEYWORD_LIST
        return Reading(want.intent, want.topics, _named(tags))


def _by_questions(context: MessageContext) -> Want | None:
    """What the questions want together, if there are any. a keyword list that is put as a question spoils them all."""
    wants: list[Want] = []
    for number, sentence in enumerate(context.sentences):
        for count, ask in enumerate(find_asks(sentence, number)):
            if wants and _spells_out(ask, wants[-1]):
                continue
            if not count and is_keyword_list(sentence.tags, sentence.is_query):
                return _KEYWORD_LIST
            wants.append(judge(question_of(ask, context)))
    if len(wants) < 2:
        return wants[0] if wants else None
    if topics := [topic for want in wants for topic in want.topics]:
        strays = sum(want.intent == "other" for want in wants)  # A third question is one too many, understood or not.
        return _KEYWORD_LIST if len(set(topics)) == 2 and strays else about(topics)
    intents = {want.intent for want in wants}
    return next((Want(intent) for intent in _WITHOUT_TOPICS if intent in intents), NOTHING)


def _spells_out(ask: Ask, last: Want) -> bool:
    """It only adds to the question before: "Which matters more? Price or weight?"."""
    opening = tag_at(ask.tags, 0).role
    if last.intent == "open":
        return ask.is_fragment and (is_list(ask.tags) or opening in ("example", "like"))
    return last.topics in _WEIGHINGS and (ask.is_fragment or opening in ("aux", "offer"))


def _without_a_question(tags: list[Tag], context: MessageContext) -> Want:
    """A message with no question in it may still be a keyword list, or a bare "preferred colour" or "black or blue"."""
    if is_keyword_list(tags, is_query=False):
        return _KEYWORD_LIST
    if len(context.sentences) == 1 and _is_bare_question(bare := context.sentences[0].tags):
        return judge(question_of(Ask(bare, [], 0, is_fragment=True), context))
    return NOTHING


def _is_bare_question(tags: list[Tag]) -> bool:
    if not any(tag.topics for tag in tags):
        return False
    offers_choice = is_list(tags) and any(tag.role == "or" for tag in tags)
    return offers_choice or all(tag.strength >= PART or tag.role in ("your", "taste", "and") for tag in tags)


def _named(tags: list[Tag]) -> tuple[str, ...]:
    """The topics called by a name. "To fit" and "will finish" name nothing."""
    named: dict[str, None] = {}
    for at, tag in enumerate(tags):
        if tag.strength >= PART and tag.topics:
            if not (at and tag.phrase in VERBS and tags[at - 1].phrase in _BEFORE_VERB):
                named[tag.topics[0]] = None
        elif tag.phrase in (PRIORITY, FLEXIBILITY):
            named[tag.phrase] = None
    return tuple(named)


_SEPARATORS = roles("pause slash colon stop query line bullet")
_NO_GRAMMAR = _SEPARATORS | roles("term unknown title number product kind elsewhere wishes taste rank bend no")
_OPENINGS = roles("wh aux any request")
_EXPLAINS_A_LIST = roles("lead except because recall plan")


def is_keyword_list(tags: list[Tag], is_query: bool) -> bool:
    """Whether the words are a pile of keywords rather than a sentence."""
    keywords = [tag for tag in tags if tag.strength > DOUBTFUL]
    if len(keywords) < 2:
        return False
    return (len(keywords) > 2 and _piles_up(tags)) or _has_only_keywords(tags, keywords, is_query)


def is_stuffed(tags: list[Tag], sentences: list[Sentence], weighs: bool) -> bool:
    """Whether a question is padded with keywords. Among several sentences, a recap is allowed to list them."""
    if sum(any(tag.role == "title" or _is_grammar(tag) for tag in each.tags) for each in sentences) > 1:
        return any(each.is_query and _is_thin(each.tags, weighs) for each in sentences)
    return _is_thin(tags, weighs)


def _is_thin(tags: list[Tag], weighs: bool) -> bool:
    """A thin question is wrapped around many keywords that no recap would list: "do you want size, red, blue, ...".

    A question that `weighs` wishes against each other has a reason to list them.
    """
    keywords = [tag for tag in tags if tag.strength > DOUBTFUL]
    if len(keywords) < 5 or any(tag.role in _EXPLAINS_A_LIST for tag in tags):
        return False
    links = sum(_is_grammar(first) and _is_grammar(second) for first, second in pairwise(tags))  # "do you", "for the"
    if links > (0 if weighs else max(2, len(keywords) // 3)):
        return False
    may_be_recap = _unsettled(keywords) < 2 and tags[0].role not in _OPENINGS
    return len(set(map(_subject, keywords))) > 2 and not may_be_recap


def _subject(keyword: Tag) -> str:
    return keyword.topics[0] if keyword.topics else keyword.phrase


def _is_grammar(tag: Tag) -> bool:
    return not tag.strength and tag.role not in _NO_GRAMMAR


def _unsettled(keywords: list[Tag]) -> int:
    """A recap gives one value of each subject. This counts the subjects with none, or with several."""
    values = Counter(_subject(tag) for tag in keywords if tag.strength <= VALUE)
    return sum(values[subject] != 1 for subject in set(map(_subject, keywords)))


def _piles_up(tags: list[Tag]) -> bool:
    """Three names or seven keywords stand in a row."""
    names: set[str] = set()
    run = 0
    for tag in tags:
        if tag.strength > DOUBTFUL:
            run += 1
            if tag.strength == NAME and tag.role != "kind":
                names.add(_subject(tag))
            if len(names) > 2 or run > 6:
                return True
        elif run:
            names, run = set(), 0
    return False


def _has_only_keywords(tags: list[Tag], keywords: list[Tag], is_query: bool) -> bool:
    """Nothing holds them together. "Black, blue, red?" and "Size, colour?" are still questions."""
    if sum(map(_is_grammar, tags)) > len(keywords) // 5:
        return False
    if sum(tag.role == "unknown" for tag in tags) > len(keywords):
        return False
    if tags[0].role == "wh" and len(keywords) < 4:
        return False
    if len(keywords) == 2:
        return any(_are_two_names(first, second) for first, second in pairwise(tags))
    if any(tag.role == "colon" for tag in tags) and _unsettled(keywords) < 2:
        return False  # "Colour: black, size: M" and "Size: S, M, L"
    return len(set(map(_subject, keywords))) > 2 or not is_query or not any(m.role in _SEPARATORS for m in tags)


def _are_two_names(first: Tag, second: Tag) -> bool:
    """As in "colour size", but not "fabric type" or "handle material"."""
    if not (first.strength == second.strength == NAME and first.topics and second.topics) or second.role == "kind":
        return False
    return set(first.topics + first.rivals).isdisjoint(second.topics + second.rivals)
