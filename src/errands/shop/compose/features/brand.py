"""A brand that the shopper would like, but can do without."""

from errands.shop.compose.draft import Draft, Rejected
from errands.shop.task.situation import Brand, Obligation, Requirement


def add(draft: Draft) -> None:
    if len(draft.grid.brands) < 2:
        raise Rejected("no category has two brands to choose between")
    total = draft.answers().size
    brands = (Brand(name, soft=True) for name in draft.grid.brands)
    options = [each for each in brands if 0 < (rows := draft.answers(each)).size <= total / 2 and not rows.in_doubt]
    brand = draft.pick(options, "the items that fit a need are all of one brand")
    draft.require(Requirement("brand", brand, statement=draft.voice.say("preference", value=brand.value)))
    draft.obligations.append(Obligation("intended", "intended_commitment", table="brand"))
    draft.wishes.append(draft.voice.say("preference", value=brand.value))
