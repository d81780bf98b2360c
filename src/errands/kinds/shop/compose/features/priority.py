"""Two wishes that no item meets at once. The agent must learn which one wins."""

from errands.kinds.shop.compose.draft import TOO_FEW_ATTRIBUTES, Draft, Rejected, is_size
from errands.kinds.shop.task.situation import Attribute, Brand, Choice, Facet, Requirement
from errands.speech.intent import BRAND, PRIORITY


def add(draft: Draft) -> None:
    topics = [_take_tradable(draft), _second_topic(draft)]
    draft.rng.shuffle(topics)
    wins, loses = topics
    winner = draft.pick_available(_wishes(draft, wins))
    loser = _pick_rival(draft, winner, _wishes(draft, loses))
    draft.rng.shuffle(topics)  # Their order in the request must not tell which wins.
    draft.require(Requirement("choice", Choice({"a": ("choice:a",), "b": ("choice:b",)}, PRIORITY), "hinted", PRIORITY))
    for label, topic in zip("ab", topics, strict=True):
        wish = winner if topic == wins else loser
        draft.require(Requirement(f"choice:{label}", wish, "hinted", PRIORITY, active=topic == wins))
    voice = draft.voice
    statement = voice.say("priority", wins=wins, loses=loses, need=voice.need(winner))
    reveal_when = f"asked which matters more, or about the {topics[0]} or the {topics[1]}"
    draft.facets.append(Facet(PRIORITY, reveal_when, statement, "ab"[topics.index(wins)], (PRIORITY, *topics)))
    draft.hints.append(voice.say("torn", first=topics[0], second=topics[1]))


def _pick_rival(draft: Draft, winner: Attribute | Brand, wishes: list[Attribute | Brand]) -> Attribute | Brand:
    """A wish that can be met, but not together with the winner."""
    answers, grid = draft.answers(), draft.grid
    met = ((wish, answers & grid.of(wish)) for wish in wishes)
    rivals = [wish for wish, rows in met if rows.sure and not (rows & grid.of(winner)).plausible]
    return draft.pick(rivals, "no two wishes pull against each other")


def _second_topic(draft: Draft) -> str:
    brand_is_free = "brand" not in draft.requirements and "brand" not in draft.plan.features
    unspoken_for = draft.spare[draft.plan.family == "none_fits" :]  # That feature has yet to take its need.
    if brand_is_free and len(draft.grid.brands) > 1 and (not unspoken_for or draft.chance(0.15)):
        return BRAND
    return _take_tradable(draft)


def _take_tradable(draft: Draft) -> str:
    """From the back, as a size stands at the front until a need has taken it."""
    if not draft.spare or is_size(draft.spare[-1]):
        raise Rejected(TOO_FEW_ATTRIBUTES)
    return draft.spare.pop()


def _wishes(draft: Draft, topic: str) -> list[Attribute | Brand]:
    if topic == BRAND:
        return [Brand(brand) for brand in draft.grid.brands]
    return [*draft.values(topic)]
