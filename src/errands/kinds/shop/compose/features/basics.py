"""What every request states: the kind of product, a budget, and perhaps an attribute and a brand."""

from bisect import bisect_left
from decimal import ROUND_CEILING, Decimal

from errands.catalog.money import minor_unit
from errands.kinds.shop.compose.draft import Draft, Rejected, is_size
from errands.kinds.shop.compose.plan import MAX_TO_INSPECT
from errands.kinds.shop.compose.wishes import is_personal
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Category, Requirement

_ADJECTIVES = ("color", "material")  # "a black rain jacket"
_STEPS = ((20, 1), (150, 5), (500, 10), (1000, 50))  # Below this amount, budgets go up by so much.


def add(draft: Draft) -> None:
    grid, voice = draft.grid, draft.voice
    restated = voice.say("category", item=draft.name.phrase())
    draft.require(Requirement("category", Category(grid.shelf.category), statement=restated))
    if draft.plan.states_brand and len(grid.brands) > 1:
        _state(draft, "brand", Brand(draft.rng.choice(grid.brands)))
    adjective = _state_attribute_and_budget(draft, draft.take_attribute() if _order_attributes(draft) else None)
    draft.opening = voice.say("opening", item=draft.name.phrase(adjective))


def round_up(amount: Decimal) -> Decimal:
    """The next figure that a person would name as a budget."""
    step = next((step for below, step in _STEPS if amount < below), None) or 5 * 10 ** (amount.adjusted() - 2)
    return Decimal(int((amount / step).to_integral_value(ROUND_CEILING)) * step)


def _state_attribute_and_budget(draft: Draft, key: str | None) -> str:
    """Returns the attribute's value if it is to go into the opening, and not into a sentence of its own."""
    attribute: Attribute | None = None
    budget_first = draft.plan.features == ("none_fits",)  # With nothing hidden, the attribute is what cannot be had.
    if budget_first:
        _state(draft, "budget", _pick_budget(draft))
    if key:
        attribute = (draft.pick_unavailable if budget_first else draft.pick_available)(draft.values(key))
        draft.require(Requirement("attribute", attribute, statement=draft.voice.need(attribute)))
    if not budget_first:
        _state(draft, "budget", _pick_budget(draft))
    if attribute is None:
        return ""
    if key in _ADJECTIVES and not draft.name.is_vague and draft.chance(0.5):
        return attribute.value
    draft.wishes.append(draft.voice.need(attribute))
    return ""


def _state(draft: Draft, requirement_id: str, predicate: Brand | Budget) -> None:
    draft.require(Requirement(requirement_id, predicate, statement=draft.voice.need(predicate)))
    draft.wishes.append(draft.voice.need(predicate))


def _order_attributes(draft: Draft) -> bool:
    """Line the attributes up for their parts, and say whether the first is to be stated. A size always gets a part."""
    plan, stated_only = draft.plan, draft.grid.stated_only
    keys = [key for key in draft.grid.attributes if key not in stated_only]
    draft.rng.shuffle(keys)
    sizes, draft.spare = [key for key in keys if is_size(key)], [key for key in keys if not is_size(key)]
    spoken_for = plan.needs + 2 * ("priority" in plan.features)
    must_state = "revise" in plan.features or plan.features == ("none_fits",) or (bool(sizes) and not plan.needs)
    stated = must_state or (len(keys) > spoken_for and draft.chance(0.6))
    if must_state:  # Of these, only one with two sides can be revised: wired instead of wireless.
        may_turn = "revise" in plan.features and plan.revision == "replace" and (plan.needs or not sizes)
        stated_only = [key for key in stated_only if may_turn and not is_personal(key) and len(draft.values(key)) > 1]
    if stated_only and draft.chance(len(stated_only) / (len(stated_only) + len(keys))):
        draft.spare[:0] = [draft.rng.choice(stated_only), *sizes[:1]]
        return True
    if sizes:
        draft.spare.insert(draft.rng.randrange(stated + plan.needs), sizes[0])
    return stated


def _pick_budget(draft: Draft) -> Budget:
    """Chosen before any hidden value, so that it can say nothing of one.

    It is a round figure wherever one will do, since an odd one would mark the tasks in which nothing fits.
    """
    prices, ceiling = draft.grid.prices(draft.answers().sure), _ceiling(draft)
    unit = minor_unit(draft.grid.catalog.currency)
    for rounded in (round_up, _whole, lambda amount: amount.quantize(unit, ROUND_CEILING)):
        if count := len(prices) if ceiling is None else bisect_left(prices, ceiling, key=rounded):
            return Budget(rounded(prices[draft.rng.randrange(count // 3, count)]), draft.grid.catalog.currency)
    raise Rejected("too few items are in stock")


def _whole(amount: Decimal) -> Decimal:
    return Decimal(int(amount.to_integral_value(ROUND_CEILING)))


def _ceiling(draft: Draft) -> Decimal | None:
    """The price that the budget must stay below: to leave few enough listings to inspect, or to stay on the shelf."""
    grid = draft.grid
    if draft.plan.is_exhaustive and len(grid.shelf.listings) > MAX_TO_INSPECT:
        brand = draft.requirements.get("brand")
        shown = grid.on_shelf & grid.in_stock.sure & (grid.of(brand.predicate).sure if brand else grid.everything)
        listings = set()
        for row in grid.select(shown):
            listings.add(row.listing.id)
            if len(listings) > MAX_TO_INSPECT:
                return min(row.variant.price, grid.horizon or row.variant.price)
    return grid.horizon
