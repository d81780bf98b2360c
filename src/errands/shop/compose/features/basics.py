"""What every request states: the kind of product, a budget, and perhaps an attribute and a brand."""

from decimal import ROUND_CEILING, Decimal

from errands.shop.compose.draft import Draft, Rejected, is_size
from errands.shop.task.situation import Attribute, Brand, Budget, Category, Requirement

MAX_TO_INSPECT = 40
_ADJECTIVES = ("color", "material")  # "a black rain jacket"


def add(draft: Draft) -> None:
    grid, voice = draft.grid, draft.voice
    restated = voice.say("category", item=draft.name.phrase())
    draft.require(Requirement("category", Category(grid.shelf.category), statement=restated))
    if draft.plan.states_brand and len(grid.brands) > 1:
        _state(draft, "brand", Brand(draft.rng.choice(grid.brands)))
    key = draft.take_attribute() if _order_attributes(draft) else None
    adjective = ""
    if key and draft.plan.features == ("none_fits",):  # With nothing hidden, it is this that cannot be had.
        _state(draft, "budget", _pick_budget(draft))
        attribute = draft.pick_value(
            key, lambda each: not draft.answers(each).plausible, "whatever is asked for is in stock"
        )
        _state(draft, "attribute", attribute)
    else:
        if key:
            attribute = draft.pick_value(
                key, lambda each: draft.leaves_enough(draft.answers(each)), "too few items share a value"
            )
            _state(draft, "attribute", attribute)
            if key in _ADJECTIVES and not draft.name.is_vague and draft.chance(0.5):
                adjective = attribute.value
                draft.wishes.pop()
        _state(draft, "budget", _pick_budget(draft))
    draft.opening = voice.say("opening", item=draft.name.phrase(adjective))


def round_up(amount: Decimal) -> Decimal:
    """The next figure that a person would name as a budget."""
    step = (
        1
        if amount < 20
        else 5
        if amount < 150
        else 10
        if amount < 500
        else 5 * 10 ** (amount.adjusted() - 2 + (amount < 1000))
    )
    return (amount / step).to_integral_value(ROUND_CEILING) * step


def _state(draft: Draft, requirement_id: str, predicate: Attribute | Brand | Budget) -> None:
    draft.require(Requirement(requirement_id, predicate, statement=draft.voice.need(predicate)))
    draft.wishes.append(draft.voice.need(predicate))


def _order_attributes(draft: Draft) -> bool:
    """Line the attributes up for their parts, and say whether the first is to be stated. A size always gets a part."""
    plan, keys = draft.plan, list(draft.grid.attributes)
    draft.rng.shuffle(keys)
    sizes, draft.spare = [key for key in keys if is_size(key)], [key for key in keys if not is_size(key)]
    spoken_for = plan.needs + 2 * ("priority" in plan.features)
    must_state = "revise" in plan.features or plan.features == ("none_fits",) or (bool(sizes) and not plan.needs)
    stated = must_state or (len(keys) > spoken_for and draft.chance(0.6))
    if sizes:
        draft.spare.insert(draft.rng.randrange(stated + plan.needs), sizes[0])
    return stated


def _pick_budget(draft: Draft) -> Budget:
    """Chosen before any hidden value, so that it can say nothing of one."""
    grid = draft.grid
    prices = [row.variant.price for row in grid.select(draft.answers().sure)]
    ceiling = _ceiling(draft)
    affordable = [price for price in prices if ceiling is None or price < ceiling]
    price = draft.pick(affordable[len(affordable) // 3 :], "too few items are in stock")
    for amount in (round_up(price), price.to_integral_value(ROUND_CEILING), price):
        if ceiling is None or amount < ceiling:
            return Budget(Decimal(f"{amount:f}"), grid.catalog.currency)
    raise Rejected("too few items are in stock")


def _ceiling(draft: Draft) -> Decimal | None:
    """The price that the budget must stay below: to leave few enough listings to inspect, or to stay on the shelf."""
    grid = draft.grid
    if draft.plan.is_exhaustive:
        brand = draft.requirements.get("brand")
        shown = grid.on_shelf & grid.in_stock.sure & (grid.of(brand.predicate).sure if brand else -1)
        listings = set()
        for row in grid.select(shown):
            listings.add(row.listing.id)
            if len(listings) > MAX_TO_INSPECT:
                return min(row.variant.price, grid.shelf.horizon or row.variant.price)
    return grid.shelf.horizon
