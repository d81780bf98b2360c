"""Two wishes that no item meets at once. The agent must learn which one wins."""

from errands.shop.compose.draft import Draft
from errands.shop.shopper.reading import BRAND, PRIORITY
from errands.shop.task.situation import Attribute, Brand, Choice, Facet, Requirement


def add(draft: Draft) -> None:
    topics = [draft.take_attribute(), _second_topic(draft)]
    draft.rng.shuffle(topics)
    wins, loses = topics
    winner = draft.pick(
        [wish for wish in _wishes(draft, wins) if draft.leaves_enough(draft.answers(wish))],
        "too few items share a value",
    )
    loser = draft.pick(
        [
            wish
            for wish in _wishes(draft, loses)
            if draft.answers(wish).sure and not draft.answers(wish, winner).plausible
        ],
        "no two wishes pull against each other",
    )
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


def _second_topic(draft: Draft) -> str:
    brand_is_free = "brand" not in draft.requirements and "brand" not in draft.plan.features
    if brand_is_free and len(draft.grid.brands) > 1 and (not draft.spare or draft.chance(0.15)):
        return BRAND
    return draft.take_attribute()


def _wishes(draft: Draft, topic: str) -> list[Attribute | Brand]:
    if topic == BRAND:
        return [Brand(brand) for brand in draft.grid.brands]
    return [Attribute(topic, value) for value in draft.grid.attributes[topic]]
