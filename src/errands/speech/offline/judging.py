"""What one question wants, judged by its own words and then by those around it."""

from itertools import pairwise

from errands.speech.intent import BUDGET, CATEGORY
from errands.speech.offline.mentions import Mention, called, choices, every_topic, find_mentions, topics_of
from errands.speech.offline.question import (
    APPROVAL,
    NOTHING,
    OPEN,
    OTHER,
    Question,
    Want,
    about,
    confirmed,
    count_products,
    fronted,
    list_after,
    referred_to,
    weighing,
)
from errands.speech.offline.wordlists import GUESS, HINT, LACKING, LOOSE, NAME, VALUE, VERBS, Tag, roles, says, tag_at

_MOST_EXAMPLES = 2
_WISHING = roles("want taste like accept matter suggest change instead particular offer")
_OFFERING = roles("or want like taste")
_STRANGE = roles("unknown title")
_CHOOSING = roles("wh embedded")
_FOR_MORE = roles("else other")
_OF_SHOPPER = roles("you your")
_INVITING = _CHOOSING | roles("request doubt gap imperative question please suggest any taste particular matter most")
_WIDE = roles("any most other matter taste")
_BEFORE_NOUN = roles("edge wh a the your any want like of for about aux particular taste suggest other")


def judge(question: Question) -> Want:
    """The first rule that applies decides."""
    mentions = question.mentions
    if mentions and mentions[0].tag.role == "elsewhere" and "and" not in question.roles:
        return OTHER
    if want := weighing(question) or _open(question):
        return want
    names = called(mentions)
    if len(mentions) > 1 and (options := choices(mentions)):
        return _by_choice(question, names, options)
    return (
        _not_about_wishes(question, names) or _by_name(question, names) or _by_value(question) or _by_context(question)
    )


def _open(question: Question) -> Want | None:
    """An open question is about its examples, if it gives one or two."""
    found, tags = question.roles, question.tags
    if not ("else" in found or "wishes" in found or ("taste" in found and ("other" in found or "any" in found))):
        return None
    start = next((at for at in range(1, len(tags)) if _starts_examples(tags[at - 1], tags[at])), len(tags))
    if any(_is_a_subject(mention, question) for mention in find_mentions(tags[:start])):
        return None  # "Any other needs for the size?" is about size.
    examples = [mention for mention in find_mentions(tags[start:]) if mention.tag.role != "kind"]
    if not examples and not question.has(_FOR_MORE) and (want := referred_to(question)):
        return want
    examples = examples or find_mentions(list_after(question))
    topics = every_topic(examples)
    count = len(topics) + sum(not example.tag.topics for example in examples)
    return about(topics) if topics and count <= _MOST_EXAMPLES else OPEN


def _starts_examples(previous: Tag, tag: Tag) -> bool:
    return tag.role in ("example", "pause", "colon") or (tag.role == "like" and previous.role != "you")


def _is_a_subject(mention: Mention, question: Question) -> bool:
    """Leather is in "is leather a must-have?", but not in "what else do you want in a leather bag?"."""
    if mention.strength == VALUE:
        return not mention.is_given and not question.has(_FOR_MORE)
    return mention.strength > GUESS


def _by_choice(question: Question, names: list[Mention], options: list[str]) -> Want:
    """A choice of values outranks a hint, but not a name, unless it is added: "what size, and zip or buckle?"."""
    mentions = question.mentions
    if any(_outranks_values(name) for name in names):
        named = _named_topics(names, mentions)
        others = (each for each in mentions if set(named).isdisjoint(each.tag.topics + each.tag.rivals))
        added = (topic for each in others if each.joined_by in ("and", "pause") for topic in each.tag.topics)
        return about([*named, *(topic for topic in added if topic in options)])
    return OTHER if "title" in question.roles and count_products(question.tags) > 1 else about(options)


def _outranks_values(name: Mention) -> bool:
    """It does not just say where they apply: "ebony or maple on the playing surface?"."""
    is_aside = name.is_given and name.item > 0 and not name.joined_by
    return name.strength == NAME and bool(name.tag.topics) and name.tag.role != "kind" and not is_aside


def _named_topics(names: list[Mention], mentions: list[Mention]) -> list[str]:
    return [topic for name in names for topic in topics_of(name, mentions)]


def _not_about_wishes(question: Question, names: list[Mention]) -> Want | None:
    """A go-ahead for something that the agent means to do, or a question that only the store can answer."""
    found = question.roles
    if found.isdisjoint(("wh", "why", "particular")):
        if "act" in found and ("offer" in found or not names or _wants_to_act(question.tags)):
            return APPROVAL
        if "offer" in found and [name.tag.phrase for name in names] == ["pay"]:
            return APPROVAL  # "OK to pay?"
        if "errand" in found and "offer" in found and not question.has(_OF_SHOPPER):
            return APPROVAL
    if "stock" in found and not question.has(_OF_SHOPPER) and not _is_wishing(question):
        return OTHER
    return None


def _is_wishing(question: Question) -> bool:
    return question.has(_WISHING) or says(question.tags, "should")


def _wants_to_act(tags: list[Tag]) -> bool:
    """As in "do you want to proceed at that price?", but not "is there a size that you want to order?"."""
    first = next(tag for tag in tags if tag.role == "act" or tag.strength >= GUESS)
    return first.role == "act"


def _by_name(question: Question, names: list[Mention]) -> Want | None:
    """A name or a hint outranks any single value beside it."""
    if not names:
        return None
    lead = names[0]
    topics = _named_topics(names, question.mentions)
    if "why" in question.roles and question.tags[0].phrase in ("why", "when") and lead.strength != HINT:
        return OTHER
    if lead.strength == LACKING and len(names) == 1:
        return None if (lead.is_given or lead.joined_by == "or") and len(question.mentions) > 1 else OTHER
    only_guesses = lead.strength == GUESS and all(name.strength <= LACKING for name in names)
    return _by_guess(question, lead.tag, topics) if only_guesses else about(topics)


def _by_guess(question: Question, guess: Tag, topics: list[str]) -> Want | None:
    """A guess stands only when nothing else in the question says otherwise."""
    found, raised = question.roles, question.context.raised
    if "why" in found or ("unknown" in found and not _is_wishing(question)):
        return OTHER  # "How long is your commute?"
    if "wh" not in found and any(mention.strength <= VALUE for mention in question.mentions):
        return None  # "Would a medium fit?"
    if (guess.phrase in VERBS or "it" in found) and not (_is_wishing(question) or question.has(_CHOOSING)):
        return OTHER  # "Did the last one fit?", "Is it raining?"
    if raised and "product" not in found and (topics == [CATEGORY] or raised in guess.rivals):
        return about([raised])  # "What kind?"
    return about(topics)


def _by_value(question: Question) -> Want | None:
    """Colour is asked in "is black OK?", and a go-ahead in "is the black leather one OK?"."""
    found = question.roles
    if "title" in found and count_products(question.tags):
        return APPROVAL if "accept" in found or found.isdisjoint(("wh", "why", "or")) else OTHER
    strange = sum(tag.role in _STRANGE for tag in question.tags)
    offers_value = "accept" in found and tag_at(question.tags, 1).strength == LOOSE  # "Is M OK for hiking?"
    floor = VALUE if strange and not offers_value and not _offers_a_loose_value(question) else LOOSE
    values = [mention for mention in question.mentions if floor <= mention.strength <= VALUE]
    if not values:
        return None
    if "why" in found or ("wh" in found and not _asks_which_value(question)):
        return OTHER if "why" in found or strange else None
    new = [mention for mention in values if not mention.is_given]
    topics = every_topic(new or values)
    if not new and (strange or len(topics) > 1 or "offer" in found):
        return OTHER if strange else APPROVAL
    if 0 < len(new) < len(values) and (len(every_topic(values)) > 2 or topics == [BUDGET]):
        return APPROVAL
    return about(topics) if strange < 2 or question.has(_WISHING | _OFFERING) else OTHER


def _offers_a_loose_value(question: Question) -> bool:
    """As in "do you want it light for commuting?", but not "would you like a free sample?"."""
    describes = any(first.strength == LOOSE and second.role in _STRANGE for first, second in pairwise(question.tags))
    return question.has(_OFFERING) and ("or" in question.roles or not describes)


def _asks_which_value(question: Question) -> bool:
    """As in "how dark?" and "what kind of leather?", but not "what will you put in the black one?"."""
    pointed_at = (second for first, second in pairwise(question.tags) if first.role in ("wh", "of", "about"))
    return "accept" in question.roles or any(tag.strength for tag in pointed_at)


def _by_context(question: Question) -> Want:
    """A question with no topic of its own: "Which would you like?", "Is that OK?", "Where do you live?"."""
    found, tags = question.roles, question.tags
    chooses = question.has(_CHOOSING) and not says(tags, "how")
    if want := fronted(question):
        return want
    if "accept" in found and not chooses and not says(tags, "any"):
        return confirmed(question) or APPROVAL
    if found.isdisjoint(("wh", "why", "embedded", "request")) and _points_at_a_product(tags):
        return APPROVAL
    if says(tags, "where") and question.has(_WISHING) and not question.has(_STRANGE):
        return referred_to(question) or OTHER  # "They run from $20 to $500. Where would you like to be?"
    if "why" in found or not _is_vague(question):
        return OTHER
    return (referred_to(question) if _invites_an_answer(question) else None) or _unanchored(question, chooses)


def _invites_an_answer(question: Question) -> bool:
    """As in "which one?" and "tell me more", but not "are you there?" or "let me know if you need help"."""
    if "if" in question.roles and "taste" not in question.roles:
        return question.has(_CHOOSING)
    return question.has(_INVITING) or question.ask.is_fragment or not question.tags


def _points_at_a_product(tags: list[Tag]) -> bool:
    """As in "do you want it?", "would you like that?" and "is this the one?"."""
    if len(tags) > 1 and tags[-2].role in ("want", "like") and tags[-1].role in ("it", "the"):
        return True
    return any(first.role == "the" and second.phrase == "one" for first, second in pairwise(tags))


def _is_vague(question: Question) -> bool:
    """It has no subject of its own. An unknown verb is no subject: "Which one catches your eye?"."""
    if not question.has(_STRANGE) or question.picks_one():
        return True
    heading = tag_at(question.ask.before, 0)
    if heading.role == "about" or heading.strength == NAME:
        return True
    nouns = (tag for previous, tag in pairwise(question.tags) if previous.role in _BEFORE_NOUN)
    return question.has(_WISHING) and not any(tag.role in _STRANGE for tag in (question.tags[0], *nouns))


def _unanchored(question: Question, chooses: bool) -> Want:
    """A vague question that has nothing to refer to."""
    found, tags = question.roles, question.tags
    if tag_at(tags, 0).role in ("edge", "please", "question"):
        return NOTHING
    if "offer" in found and not chooses and "unknown" not in found:
        return APPROVAL
    asks_what = any(tag.phrase.startswith("what") for tag in tags) and ("want" in found or "like" in found)
    return OPEN if (question.has(_WIDE) or asks_what) and not says(tags, "which") else OTHER
