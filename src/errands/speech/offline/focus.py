"""Which of a question's mentions it is about."""

from errands.speech.offline.marks import DOUBTFUL, GUESS, HINT, LOOSE, NAME, PART, VALUE
from errands.speech.offline.mentions import Mention
from errands.speech.offline.words import MONEY

_NEAR = 12  # Mentions that can settle what a word means. A limit keeps reading linear.


def called(mentions: list[Mention]) -> list[Mention]:
    """The first of the firmest mentions, with those listed beside it. A value is not firm enough."""
    firm = [mention for mention in mentions if mention.strength >= GUESS]
    if len(firm) < 2:
        return firm
    if any(mention.strength == HINT and not mention.is_given for mention in firm):  # "Should the screen curve?"
        firm = [each for each in firm if each.strength != PART or not each.is_given or each.joined_by]
    firmest = max(mention.strength for mention in firm)
    leads = [at for at, mention in enumerate(firm) if mention.strength == firmest]
    if firm[0].strength == GUESS:  # It breaks a tie: "how fast does the screen refresh?"
        leads = [at for at in leads if firm[at].mark.topics == firm[0].mark.topics] or leads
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
        topics = mention.mark.topics + mention.mark.rivals
        shared = [topic for topic in topics if topic in first and _are_options(first[topic], mention)]
        if shared and not any(topic in found for topic in shared):
            found.append(_narrowed(shared, mentions))
        for topic in topics:
            if topic not in first or first[topic].strength == DOUBTFUL:
                first[topic] = mention
    return found


def _are_options(first: Mention, second: Mention) -> bool:
    """They are not one value ("dark blue"), nor two everyday words that happen to be values ("yes, fine")."""
    if first.mark.phrase == second.mark.phrase:
        return first.mark.phrase == MONEY and second.joined_by == "or"
    if first.strength == DOUBTFUL or second.strength == DOUBTFUL:
        return second.joined_by in ("or", "slash") and first.mark.phrase not in ("yes", "no")
    return second.item > first.item and (bool(second.joined_by) or second.strength == VALUE)


def _narrowed(topics: list[str], mentions: list[Mention]) -> str:
    """Steel and wood may be values of two attributes, but not in "a steel or wood handle"."""
    names = (mention.mark.topics for mention in mentions[:_NEAR] if mention.strength >= PART)
    return next((topic for named in names for topic in named if topic in topics), topics[0])


def topics_of(mention: Mention, mentions: list[Mention]) -> tuple[str, ...]:
    """What a word means among the others: "size" in "what size should the wheels be?"."""
    mark = mention.mark
    if len(mark.topics) == 1 and not mark.rivals:
        return mark.topics
    options = mark.topics + mark.rivals
    for other in mentions[:_NEAR]:
        if other is not mention and _can_settle(other, mention):
            shared = [topic for topic in other.mark.topics if topic in options]
            if len(shared) == 1:
                return (shared[0],)
    return mark.topics[:2] if mention.strength >= PART else mark.topics[:1]


def _can_settle(other: Mention, mention: Mention) -> bool:
    """Another item of the same list cannot, and a value cannot overrule an attribute's own name."""
    if other.strength in (LOOSE, VALUE):
        return not other.is_given and (len(mention.mark.topics) > 1 or mention.strength < NAME)
    return other.strength in (HINT, PART) or (other.strength == NAME and other.item == mention.item)


def every_topic(mentions: list[Mention]) -> list[str]:
    """The topics that they point to at all, in order, each once."""
    found = (topics_of(mention, mentions)[:1] for mention in mentions if mention.strength > DOUBTFUL)
    return list(dict.fromkeys(topic for topics in found for topic in topics))
