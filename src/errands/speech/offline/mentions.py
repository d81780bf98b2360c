"""The topics that a question mentions, how surely, and which of them it is about."""

from itertools import pairwise

import msgspec

from errands.speech.intent import BUDGET
from errands.speech.offline.wordlists import (
    COMMON,
    DOUBTFUL,
    EDGE,
    GUESS,
    HINT,
    LACKING,
    LOOSE,
    NAME,
    NONE,
    PART,
    PARTS,
    VALUE,
    VERBS,
    Tag,
    roles,
    tag_at,
)
from errands.speech.offline.words import MONEY

ASIDES = roles("because except plan recall wanted")
_JOINS = roles("and or pause slash colon example")
_KEEPS_JOIN = roles("a the your any particular taste wh about kind of like other instead product")
_KEEPS_AND = roles("for glue unknown")
_BEFORE_NOUN = _JOINS | roles(
    "edge wh a the your any particular taste about of suggest request doubt change instead other need"
)
_DOERS = roles("you i offer plan")
_BEFORE_SUBJECT = roles("aux of a the your particular most")
_ANY_MEASURE = frozenset(COMMON["size"].names)
_AFTER_NOUN = roles("taste matter kind")
_IN_NOUN_PHRASE = roles("term unknown title number slash")


class Mention(msgspec.Struct, gc=False):
    """A tag that points to a topic, with what its place in the sentence says."""

    tag: Tag
    strength: int
    joined_by: str  # The role of what adds it to a list ("and", "pause"), if anything does.
    item: int  # How many such joins come before it.
    is_given: bool  # It describes something already known: "the black one".


def without_asides(tags: list[Tag], asides: frozenset[str] = ASIDES) -> list[Tag]:
    """Leave out "since you want black," and "apart from colour, size and price"."""
    kept = []
    aside = ""
    for at, tag in enumerate(tags):
        if tag.role in asides and not (tag.role == "plan" and _is_relative(tags, at)):
            aside = tag.role
        elif aside and tag.role in ("pause", "colon"):
            in_list = aside == "except" and tag_at(tags, at + 1).role in ("term", "and", "or")
            aside = aside if in_list else ""
        if not aside:
            kept.append(tag)
    return kept


def _is_relative(tags: list[Tag], at: int) -> bool:
    """As in "which one I can loosen", where the plan is the question."""
    return at > 0 and tags[at].phrase == "i can" and tags[at - 1].role in ("one", "wh", "wishes", "any", "product")


def find_mentions(tags: list[Tag]) -> list[Mention]:
    """The tags that point to a topic here, in order."""
    mentions = []
    previous, joined_by, item, is_given = EDGE, "", 0, False
    for at, tag in enumerate(tags):
        if tag.strength and (strength := _strength_here(tags, at, previous)):
            mentions.append(Mention(_of_its_noun(tag, tag_at(tags, at + 1)), strength, joined_by, item, is_given))
            if strength > DOUBTFUL:
                previous, joined_by = tag, ""
                continue
        role = tag.role
        if role in _JOINS:
            joined_by = joined_by if joined_by and role == "pause" else role
            item += 1
        elif joined_by and role not in _KEEPS_JOIN and not (joined_by in ("and", "or") and role in _KEEPS_AND):
            joined_by = ""
        if role not in _IN_NOUN_PHRASE:
            is_given = role == "the" or role == "your" or (role == "a" and previous.phrase == "for")
        previous = tag
    return mentions


def _of_its_noun(tag: Tag, after: Tag) -> Tag:
    """A value of several attributes is of the one that it describes: "wooden legs"."""
    if tag.strength <= VALUE and len(tag.topics + tag.rivals) > 1 and _names(after, tag):
        return Tag(tag.role, tag.phrase, tag.strength, after.topics[:1])
    return tag


def _strength_here(tags: list[Tag], at: int, previous: Tag) -> int:
    tag = tags[at]
    if previous.phrase == "how" and tag.role == "term":
        return max(tag.strength, HINT)  # "How squishy?"
    if tag.strength == LOOSE:
        return VALUE if _names(previous, tag) or _names(tag_at(tags, at + 1), tag) else LOOSE
    is_pointed_at = previous.phrase in ("what", "which") and tag_at(tags, at + 1).role == "aux"
    if is_pointed_at and tag.role == "term" and tag.strength < PART:
        return HINT  # "Which metal do you cook on?"
    if tag.strength <= VALUE:
        return tag.strength
    if tag.role == "kind":
        return _strength_of_kind(tags, at, previous)
    if tag.role == "wh" or (previous.role == "wh" and tag.strength >= PART):
        if _is_about_something_else(tags, at):
            return NONE
        is_plain = tag.strength == HINT or (tag.topics != (BUDGET,) and _subject_after(tags, at).role == "product")
        return NAME if is_plain else tag.strength  # "How old a bottle?", "how long a board?"
    return _strength_in_passing(tags, at, previous)


def _strength_in_passing(tags: list[Tag], at: int, previous: Tag) -> int:
    """A name or a hint that no "what" points at."""
    tag = tags[at]
    if tag.role == "elsewhere":
        return NAME
    if previous.phrase == "per":
        return min(tag.strength, GUESS)  # "What would you pay per bottle?"
    if previous.strength in (LOOSE, VALUE):
        if _names(tag, previous) and at > 1 and tags[at - 2].role == "or":
            return tag.strength  # "A wooden or steel handle"
        if not tag.topics and tag.phrase in PARTS:
            return LACKING  # "A wooden handle" is no wooden pan.
        if not tag.topics or tag.strength == PART or _names(tag, previous):
            return NONE  # The value says it all: "a slim fit", "a black frame", "your $80 budget".
    if _is_verb(tag, previous, tag_at(tags, at + 1)):
        return GUESS if tag.topics and tag.role == "term" and previous.role not in _DOERS else NONE
    if _has_its_value(tags, at) or (previous.role == "the" and _should_be_a_value(tags, at)):
        return NONE
    if previous.role not in ("particular", "wh") and _describes_product(tags, at):
        return VALUE if tag.topics else NONE
    return tag.strength if tag.topics else LACKING


def _is_verb(tag: Tag, previous: Tag, after: Tag) -> bool:
    """A name such as "fit" or "finish" stands where no noun can."""
    if previous.role == "you" and tag.strength == PART:
        return True
    could_be = tag.strength >= PART and tag.phrase in VERBS and previous.role not in _BEFORE_NOUN
    return could_be and after.role not in _AFTER_NOUN and not (previous.role == "aux" and after.role in ("a", "any"))


def _names(name: Tag, value: Tag) -> bool:
    """The first tag names the attribute that the second is a value of."""
    return name.strength >= PART and any(topic in name.topics for topic in value.topics + value.rivals)


def _strength_of_kind(tags: list[Tag], at: int, previous: Tag) -> int:
    """The kind is meant in "what kind of jacket", and not in "what kind of zip" or "fabric type"."""
    tag = tags[at]
    if previous.role in _DOERS or (previous.strength >= HINT and previous.role != "wh"):
        return NONE
    if previous.role == "your" and at > 1 and tags[at - 2].strength == VALUE:
        return NONE  # "Is black your style?"
    if tag.strength == GUESS and previous.role == "the" and tag_at(tags, at + 1).role in ("you", "the", "for"):
        return NONE  # "The sort that folds"
    if tag_at(tags, at + 1).role == "of":
        noun = (later for later in tags[at + 2 : at + 6] if later.strength > VALUE or later.role not in _IN_NOUN_PHRASE)
        return tag.strength if next(noun, EDGE).role == "product" else NONE
    return LACKING if tag.phrase == "style" and tag.strength == GUESS else tag.strength


def _subject_after(tags: list[Tag], at: int) -> Tag:
    return next((later for later in tags[at + 1 : at + 5] if later.role not in _BEFORE_SUBJECT), EDGE)


def _is_about_something_else(tags: list[Tag], at: int) -> bool:
    """As in "what colour gift wrap?", "how much milk?" and "what brand is your phone?"."""
    tag, after = tags[at], tag_at(tags, at + 1)
    if after.role == "elsewhere" or (tag.phrase, after.role) in (("how much", "unknown"), ("how many", "product")):
        return True
    is_general = tag.strength == GUESS or tag.phrase in _ANY_MEASURE
    if not tag.topics or (tag.role == "wh" and is_general):
        subject = _subject_after(tags, at)  # "How tall should the backrest be?", "how big is your budget?"
        firm_enough = (NAME if tag.strength == GUESS else PART) if tag.topics else HINT
        if subject.strength >= firm_enough and subject.topics and subject.role != "kind":
            return set(subject.topics).isdisjoint(tag.topics + tag.rivals)
    is_of_theirs = [later.role for later in tags[at + 2 : at + 4]] == ["your", "unknown"]
    if after.phrase not in ("is", "are", "was") or not is_of_theirs:
        return False
    return tag.topics != ("size",) and (tag.role != "wh" or is_general)  # Their dog's size or age is what they need.


def _has_its_value(tags: list[Tag], at: int) -> bool:
    """As in "size M" and "the colour is black", which speak of a value and not of the attribute."""
    value = tag_at(tags, at + 1)
    if value.role in ("colon", "of") or value.phrase in ("is", "("):
        value = tag_at(tags, at + 2)
    return DOUBTFUL < value.strength <= VALUE and _names(tags[at], value)


def _should_be_a_value(tags: list[Tag], at: int) -> bool:
    """As in "should the screen be OLED?", which is about what OLED is a value of."""
    return any(verb.phrase == "be" and value.strength == VALUE for verb, value in pairwise(tags[at + 1 : at + 6]))


def _describes_product(tags: list[Tag], at: int) -> bool:
    """As in "a waterproof black jacket"."""
    for tag in tags[at + 1 : at + 5]:
        if tag.role == "product" or tag.phrase == "one":
            return True
        if tag.strength not in (LOOSE, VALUE):
            break
    return False


_NEAR = 12  # Mentions that can settle what a word means. A limit keeps reading linear.


def called(mentions: list[Mention]) -> list[Mention]:
    """The mentions that name what the question is about: the surest one, and any listed beside it. Never values."""
    firm = [mention for mention in mentions if mention.strength >= GUESS]
    if len(firm) < 2:
        return firm
    if any(mention.strength == HINT and not mention.is_given for mention in firm):  # "Should the screen curve?"
        firm = [each for each in firm if each.strength != PART or not each.is_given or each.joined_by]
    firmest = max(mention.strength for mention in firm)
    leads = [at for at, mention in enumerate(firm) if mention.strength == firmest]
    if firm[0].strength == GUESS:  # It breaks a tie: "how fast does the screen refresh?"
        leads = [at for at in leads if firm[at].tag.topics == firm[0].tag.topics] or leads
    start = leads[0]
    while start and firm[start].joined_by:
        start -= 1
    return [firm[start], *(mention for mention in firm[start + 1 :] if mention.joined_by)]


def choices(mentions: list[Mention]) -> list[str]:
    """The topics of which it sets several values side by side: "leather or canvas"."""
    first: dict[str, Mention] = {}
    found: list[str] = []
    for mention in mentions:
        if mention.strength > VALUE:
            continue
        topics = mention.tag.topics + mention.tag.rivals
        shared = [topic for topic in topics if topic in first and _are_options(first[topic], mention)]
        if shared and not any(topic in found for topic in shared):
            found.append(_narrowed(shared, mentions))
        for topic in topics:
            if topic not in first or first[topic].strength == DOUBTFUL:
                first[topic] = mention
    return found


def _are_options(first: Mention, second: Mention) -> bool:
    """They are not one value ("dark blue"), nor two everyday words that happen to be values ("yes, fine")."""
    if first.tag.phrase == second.tag.phrase:
        return first.tag.phrase == MONEY and second.joined_by == "or"
    if first.strength == DOUBTFUL or second.strength == DOUBTFUL:
        return second.joined_by in ("or", "slash") and first.tag.phrase not in ("yes", "no")
    return second.item > first.item and (bool(second.joined_by) or second.strength == VALUE)


def _narrowed(topics: list[str], mentions: list[Mention]) -> str:
    """Steel and wood may be values of two attributes, but not in "a steel or wood handle"."""
    names = (mention.tag.topics for mention in mentions[:_NEAR] if mention.strength >= PART)
    return next((topic for named in names for topic in named if topic in topics), topics[0])


def topics_of(mention: Mention, mentions: list[Mention]) -> tuple[str, ...]:
    """What a word means among the others: "size" in "what size should the wheels be?"."""
    tag = mention.tag
    if len(tag.topics) == 1 and not tag.rivals:
        return tag.topics
    options = tag.topics + tag.rivals
    for other in mentions[:_NEAR]:
        if other is not mention and _can_settle(other, mention):
            shared = [topic for topic in other.tag.topics if topic in options]
            if len(shared) == 1:
                return (shared[0],)
    return tag.topics[:2] if mention.strength >= PART else tag.topics[:1]


def _can_settle(other: Mention, mention: Mention) -> bool:
    """Another item of the same list cannot, and a value cannot overrule an attribute's own name."""
    if other.strength in (LOOSE, VALUE):
        return not other.is_given and (len(mention.tag.topics) > 1 or mention.strength < NAME)
    return other.strength in (HINT, PART) or (other.strength == NAME and other.item == mention.item)


def every_topic(mentions: list[Mention]) -> list[str]:
    """The topics that they point to at all, in order, each once."""
    found = (topics_of(mention, mentions)[:1] for mention in mentions if mention.strength > DOUBTFUL)
    return list(dict.fromkeys(topic for topics in found for topic in topics))
