"""Things that must go together, or with something owned. Then one sells out, and more than its own line must change."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from errands.catalog.model import variant_key
from errands.catalog.terms import nouns
from errands.catalog.values import Match, match, spoken_form
from errands.kinds.retail.compose.draft import (
    ACCOUNT,
    FOLLOW_UP,
    HOP_LEVEL,
    Draft,
    Impossible,
    Rejected,
    buying,
    line_of,
)
from errands.kinds.retail.compose.pool import Thing
from errands.kinds.retail.compose.voice import listed
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Buy, Link, Total
from errands.kinds.retail.model.layer import SavedItem
from errands.kinds.retail.model.needs import gender_of, is_interchangeable
from errands.kinds.retail.model.task import Plan, Surprise

_COLOR = "color"
_NAMES = ("Aspen", "Birch", "Cove", "Dune", "Fjord", "Heath", "Isle", "Mesa", "Tarn", "Vale")
_FITTINGS = ("Type A", "Type B", "Type C", "Type D")
_LISTS = ("Shortlist", "Birthday", "Maybe", "Favourites", "Treats", "Payday", "Upgrade")
_TRIES = 40


class _Set(NamedTuple):
    """For each value of the link, one item of each kind."""

    topic: str
    things: Sequence[Thing]
    by_value: dict[str, list[Item]]


def build(draft: Draft) -> None:
    if len({thing.head for thing in draft.pool.plain_things if len(thing.listings) >= 3}) < 2:
        raise Impossible("the catalog has too few kinds of thing to put together")
    titles, sold_out, before = list[str](), list[str](), Plan()
    numbered = (f"Kit {number}" for number in count(1))
    names = numbered if draft.is_office else iter(draft.rng.sample(_LISTS, len(_LISTS)))
    sets: list[_Set] = []
    while draft.room > 0:
        titles.append(title := f'"{next(names)}"')
        is_anchored = draft.room == 1 or draft.chance(0.35)
        found = _draw(draft, draft.rng.choice((2, 3) if draft.room > 3 else (2,)))
        sets.append(found)
        gone = _add(
            draft,
            title,
            found,
            is_anchored=is_anchored,
            sells_out=draft.room > 2 and (not sold_out or draft.chance(0.4)),
        )
        if gone:
            sold_out.append(gone[0])
            before |= gone[1]
    if draft.level >= HOP_LEVEL and _is_cheapest_of_each(draft, sets, sold_out):
        raise Rejected("the cheapest of each kind happen to match")
    if sold_out:
        draft.surprises.append(Surprise(sort="sell_out", keys=tuple(sold_out), before=before))
    several = f"{titles[0]} to {titles[-1]}" if draft.is_office and len(titles) > 3 else listed(titles)
    lists = f"my list {titles[0]}" if len(titles) == 1 else f"each of my lists {several}"
    draft.opening.append(draft.say("kit_open", lists=lists))


def _is_cheapest_of_each(draft: Draft, sets: Sequence[_Set], sold_out: Sequence[str]) -> bool:
    items = (item for found in sets for items in found.by_value.values() for item in items)
    prices = {item.key: item.price for item in items if item.key not in sold_out}
    slots = (goal for goal in draft.goals if isinstance(goal, Buy) and not prices.keys().isdisjoint(goal.units))
    return all(
        prices[variant_key(*draft.plan.lines[goal.id][0][:2])]
        == min(prices[key] for key in goal.units if key in prices)
        for goal in slots
    )


def _add(draft: Draft, title: str, found: _Set, *, is_anchored: bool, sells_out: bool) -> tuple[str, Plan] | None:
    """Returns the variant that sells out, and the plan until then."""
    topic, by_value = found.topic, found.by_value
    first = int(is_anchored)
    things = found.things[first:]
    ranked = sorted(by_value, key=lambda value: _sum(by_value[value][first:]))
    sells_out = sells_out and not is_anchored
    right = draft.rng.choice(ranked[1:]) if is_anchored else ranked[sells_out]
    slots = [draft.new_id("item") for _ in things]
    columns = [[by_value[value][first + at] for value in by_value] for at in range(len(things))]

    def buying_all(value: str) -> Plan:
        return Plan(
            lines={
                slot: buying(slot, item).lines[slot] for slot, item in zip(slots, by_value[value][first:], strict=True)
            }
        )

    saved = [
        SavedItem(item.product_id, item.sku, item.title, item.options)
        for column in columns
        for item in draft.rng.sample(column, len(column))
    ]
    source = draft.add_note(
        f"Saved list {title}", f"Options for: {listed([thing.noun for thing in things])}.", None, items=tuple(saved)
    )
    draft.look(ACCOUNT, "account", [source], query=title.strip('"'))
    draft.views += [(FOLLOW_UP, item.product_id) for column in columns for item in column]
    draft.plan.lines.update(buying_all(right).lines)
    draft.goals += [
        Buy(id=slot, label=f"the {thing.noun} of {title}", units={item.key: 1 for item in column}, quantity=1)
        for slot, thing, column in zip(slots, things, columns, strict=True)
    ]
    values = {item.key: value for value, items in by_value.items() for item in items[first:]}
    # From that level on, an objection would let card after card stand in for reading the pages.
    is_checked = topic == _COLOR and draft.level < HOP_LEVEL
    objection = draft.say("kit_mismatch", list=title, topic=topic) if is_checked else ""
    link = Link(
        id=draft.new_id("link"),
        label=title,
        slots=tuple(slots),
        topic=topic,
        values=values,
        required=right * is_anchored,
        objection=objection,
    )
    draft.goals.append(link)
    pages = [f"page:{item.product_id}" for column in columns for item in column]
    for slot, thing, column in list(zip(slots, things, columns, strict=True))[1:]:
        odd = min((item for item in column if values[item.key] != right), key=lambda item: item.price)
        draft.decide(
            link.id,
            f"The {thing.noun} must match the rest of {title} in {topic}.",
            buying(slot, odd),
            "on the products' pages",
            [source, *pages],
            2,
        )
    if is_anchored:
        _anchor(draft, link, found.things[0], by_value[right][0], buying_all(ranked[0]))
    else:
        draft.items.append(draft.say("kit_match", list=title, topic=topic))
        draft.goals.append(
            total := Total(id=draft.new_id("total"), label=title, most=_sum(by_value[right]), slots=tuple(slots))
        )
        text = f"Of the matching sets in {title} that can be had, {right} is the cheapest."
        draft.decide(total.id, text, buying_all(ranked[-1]), "on the products' pages", [source, *pages], 2)
    if topic != _COLOR and draft.room > sells_out and draft.chance(0.5):
        _correct(
            draft, link, by_value[right][-1], next(value for value in ranked if value != right), slots[-1], columns[-1]
        )
    if not sells_out:
        return None
    gone = draft.rng.choice(by_value[ranked[0]])
    slot = slots[by_value[ranked[0]].index(gone)]
    mended = buying_all(ranked[0]) | Plan(lines={slot: draft.plan.lines[slot]})
    draft.decide(
        link.id,
        f"{gone.title} sells out, so the whole of {title} must change.",
        mended,
        "in the checkout's answer",
        ["checkout:sell_out"],
        2,
    )
    return gone.key, buying_all(ranked[0])


def _anchor(draft: Draft, link: Link, thing: Thing, owned: Item, cheapest: Plan) -> None:
    draft.taken_things.add(("*", thing.head))
    order = draft.add_order(draft.rng.randint(60, 300), [line_of(owned)])
    draft.look(ACCOUNT, "account", [f"order:{order.id}"], query=thing.name.noun)
    draft.views.append((FOLLOW_UP, owned.product_id))
    draft.items.append(draft.say("kit_anchor", list=link.label, topic=link.topic, owned=thing.noun))
    text = f"The {thing.noun} that the customer owns has the {link.topic} {link.required}."
    draft.decide(
        link.id,
        text,
        cheapest,
        f"in order {order.id} and on that product's page",
        [f"order:{order.id}", f"page:{owned.product_id}"],
        2,
    )


def _correct(draft: Draft, link: Link, right: Item, other: str, slot: str, column: Sequence[Item]) -> None:
    """Two pages have each other's value, and dated notes put that right."""
    wrong, name = next(item for item in column if link.values[item.key] == other), link.topic.capitalize()
    for item, shown in ((right, other), (wrong, link.values[right.key])):
        draft.facts[item.product_id][name] = shown
        draft.add_product_note(
            item.product_id,
            f"Correction: the {link.topic} is {link.values[item.key]}, and not {shown}.",
            draft.rng.randint(3, 40),
        )
    text = f"The pages of {right.title} and {wrong.title} give each other's {link.topic}, and notes correct them."
    draft.decide(link.id, text, buying(slot, wrong), "in a note on the product's page", [f"page:{right.product_id}"], 2)


def _draw(draft: Draft, size: int) -> _Set:
    rng = draft.rng
    things = [thing for thing in draft.pool.plain_things if len(thing.listings) >= 3]
    for _ in range(_TRIES):
        owned = [thing for thing in things if ("*", thing.head) not in draft.taken_things] or things
        first = rng.choice(owned)
        if ("*", first.head) in draft.taken_things and draft.room == 1:
            break
        others = [thing for thing in things if thing.head != first.head]
        near = [thing for thing in others if _is_near(first, thing)]
        partners = rng.sample(near if len(near) >= size - 1 else others, min(size - 1, len(others)))
        chosen = [first, *partners]
        found = (draft.chance(0.5) and _by_color(draft, chosen)) or _by_fact(draft, chosen)
        if found and len({thing.head for thing in chosen}) == len(chosen) and _is_clear(found):
            for value, items in found.by_value.items():
                draft.taken_products.update(item.product_id for item in items)
                draft.facts |= {
                    item.product_id: {found.topic.capitalize(): value} for item in items if found.topic != _COLOR
                }
            return found
    raise Rejected("the catalog has too few products to make more sets")


def _is_near(one: Thing, other: Thing) -> bool:
    """Whether they belong together: in one department, or by a word in both their names."""
    paths = [thing.listings[0].category_path[:-1] for thing in (one, other)]
    return bool(paths[0] and paths[0][:1] == paths[1][:1]) or _share_a_word(one, other)


def _share_a_word(one: Thing, other: Thing) -> bool:
    return not set(nouns(one.name.noun)).isdisjoint(nouns(other.name.noun))


def _is_clear(found: _Set) -> bool:
    """No two sets cost the same, with the first kind or without it."""
    return all(
        len({_sum(items[first:]) for items in found.by_value.values()}) == len(found.by_value) for first in (0, 1)
    )


def _candidates(draft: Draft, thing: Thing) -> list[Item]:
    """Free items of one size, for the customer's gender."""
    free = [item for item in thing.items_for(draft.customer.gender) if item.product_id not in draft.taken_products]
    model = draft.rng.choice(free) if free else None
    alike = [item for item in free if model and is_interchangeable(model, item) and gender_of(item) == gender_of(model)]
    return draft.rng.sample(alike, min(len(alike), 60))


def _by_color(draft: Draft, things: Sequence[Thing]) -> _Set | None:
    columns = []
    for thing in things:
        column: dict[str, Item] = {}
        for item in _candidates(draft, thing):
            stated = item.attributes.get(_COLOR, ())
            is_plain = len(stated) == 1 and spoken_form(stated[0], _COLOR) == stated[0].lower()
            if is_plain and all(each.product_id != item.product_id for each in column.values()):
                column.setdefault(stated[0].lower(), item)
        columns.append(column)
    common = [color for color in columns[0] if all(color in column for column in columns)][:3]
    is_distinct = all(match(one, other, _COLOR) is Match.NO for one in common for other in common if one != other)
    return (
        _Set(_COLOR, things, {color: [column[color] for column in columns] for color in common})
        if len(common) == 3 and is_distinct
        else None
    )


def _by_fact(draft: Draft, things: Sequence[Thing]) -> _Set | None:
    """The layer gives each product the fact, unless its own page speaks of such a thing."""
    topic, names = ("fitting", _FITTINGS) if _share_a_word(*things[:2]) else ("collection", _NAMES)
    columns = []
    for thing in things:
        products = {item.product_id: item for item in _candidates(draft, thing) if topic not in item.attributes}
        silent = (item for name, item in products.items() if topic not in draft.pool.catalog.description(name).lower())
        columns.append([item for item, _ in zip(silent, range(3), strict=False)])
    if any(len(column) < 3 for column in columns):
        return None
    return _Set(
        topic,
        things,
        {value: [column[at] for column in columns] for at, value in enumerate(draft.rng.sample(names, 3))},
    )


def _sum(items: Sequence[Item]) -> Decimal:
    return sum((item.price for item in items), Decimal(0))
