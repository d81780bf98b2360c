"""A brand that the shopper would like, but can do without."""

from errands.kinds.shop.compose.draft import Draft, Rejected
from errands.kinds.shop.task.situation import Brand, Obligation, Requirement


def add(draft: Draft) -> None:
    if len(draft.grid.brands) < 2:
        raise Rejected("the category has only one brand")
    answers = draft.answers()
    brands = (Brand(name, soft=True) for name in draft.grid.brands)
    shares = ((each, answers & draft.grid.of(each)) for each in brands)
    options = [each for each, rows in shares if 0 < rows.size <= answers.size / 2 and not rows.in_doubt]
    brand = draft.pick(options, "the items that fit leave no choice of brand")
    draft.require(Requirement("brand", brand, statement=draft.voice.say("preference", value=brand.value)))
    draft.obligations.append(Obligation("intended", "intended_commitment", table="brand"))
    draft.wishes.append(draft.voice.say("preference", value=brand.value))
