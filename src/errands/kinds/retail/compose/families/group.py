"""One order from a thread of wishes, changes and retractions, some of which arrive after the first card."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from errands.catalog.terms import attribute_key
from errands.kinds.retail.compose.draft import (
    ACCOUNT,
    HOP_LEVEL,
    PRODUCTS,
    Draft,
    Impossible,
    Rejected,
    buying,
    line_of,
)
from errands.kinds.retail.compose.pool import Thing, option_text, product_name
from errands.kinds.retail.compose.voice import listed
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Buy
from errands.kinds.retail.model.needs import gender_of
from errands.kinds.retail.model.task import REQUEST, Fact, Plan

_WHOLE = "item"  # The one option of a menu of products that have no variants.
_EDITS = {
    "change": 8,
    "relay": 2,
    "quantity": 2,
    "more": 2,
    "out": 1,
    "back": 2,
    "copy": 2,
    "follow": 1,
    "undo": 3,
    "swap": 2,
    "rule": 0.3,
}
_PLAIN = ("want", "change", "out", "back")  # Messages that say outright what their own writer wants.
_MOST_PEOPLE = 120


class _Menu(NamedTuple):
    """A product, with options of which every combination is in stock."""

    thing: Thing
    name: str
    values: dict[str, list[str]]
    items: dict[tuple[str, ...], Item]

    def text(self, option: str, value: str) -> str:
        return value if option == _WHOLE else option_text(option, value)


class _Wish(NamedTuple):
    menu: int
    values: tuple[str, ...]
    quantity: int = 1
    is_out: bool = False
    follows: str = ""
    earlier: tuple[str, ...] = ()  # Its values before its last change.


class _Entry(NamedTuple):
    """One message of the thread."""

    sort: str
    person: str
    text: str
    other: str = ""
    option: int = 0
    value: str = ""
    wish: _Wish | None = None
    order_id: str = ""


def build(draft: Draft) -> None:
    menus = _menus(draft, 1 + (draft.level >= 16) + (draft.level >= 64))
    thread = _Thread(draft, menus)
    while (lacking := draft.room - len(live := thread.live())) > 0:
        if len(thread.entries) > 3 * draft.level + 6:
            raise Rejected("too few of the thread's messages count")
        for _ in range(lacking + draft.level // 32):
            thread.add()
    entries, final = thread.entries, _settled(thread.entries)
    if draft.level >= HOP_LEVEL and all(entries[at].sort in _PLAIN for at in live):
        raise Rejected("whatever each person named last would be right")
    late = len(entries) // 5 if draft.level >= HOP_LEVEL else 0
    waves = min(late, draft.waves)
    cuts = [len(entries) - late + late * number // waves for number in range(waves)] + [len(entries)]
    for start, end in pairwise(cuts):
        before = dict.fromkeys(final, ()) | thread.plan(_settled(entries[:start])).lines
        if not any(before.values()):
            raise Rejected("nobody wants anything before the first card")
        draft.afterthoughts.append(
            ([draft.say("group_late"), *(each.text for each in entries[start:end])], Plan(lines=before))
        )
    draft.plan.lines.update(thread.plan(final).lines)
    owners = set()
    for at, changed in live.items():
        entry, wave = entries[at], sum(at >= cut for cut in cuts)
        owner = _most_affected(entry.person, changed, final)
        where, source = ("in a later message", f"late:{wave}") if wave else ("in the thread", REQUEST)
        sources, hops = [source], 0
        if entry.order_id and thread.needs_history(at):
            sources, where, hops = [source, f"order:{entry.order_id}"], f"{where}, and in order {entry.order_id}", 2
        draft.decide(owner, f'The thread says "{entry.text}".', thread.plan(changed), where, sources, hops)
        owners.add(owner)
    for name, wish in final.items():
        item = menus[wish.menu].items[wish.values]
        if name in owners or not wish.is_out:
            draft.goals.append(
                Buy(id=name, label=f"{name}'s order", units={item.key: 1}, quantity=wish.quantity * (not wish.is_out))
            )
    if not draft.plan.picks:
        raise Rejected("nobody wants anything")
    team = draft.rng.choice(("team", "office", "club") if draft.is_office else ("family", "club", "team"))
    offered = listed(
        [f"the {menu.name}" if _WHOLE not in menu.values else listed(menu.values[_WHOLE], "or") for menu in menus]
    )
    lead = draft.say("group_open", team=team) if len(final) > 1 else draft.say("group_few", name=next(iter(final)))
    draft.opening += [lead, draft.say("group_menu", menu=offered).removesuffix(".") + ":"]
    draft.items, draft.bullet = [each.text for each in entries[: cuts[0]]], ""
    draft.visit_facts |= dict.fromkeys(
        ("which", "size", "color", "quantity"),
        Fact("", "It's all in the thread, and on the account. I know no more than that."),
    )


def _spoken(option: str) -> str:
    """In a thread, "amount" and "quantity" would be taken for how many somebody wants."""
    key = attribute_key(option)
    return "pack size" if key in ("amount", "quantity", "count") else key


def _most_affected(speaker: str, changed: dict[str, _Wish], final: dict[str, _Wish]) -> str:
    """Somebody whose line would be short, or else over. The order shows only sums, in which changes may cancel out."""
    wrong, right = _demand([*changed.values()]), _demand([final[name] for name in changed])
    short = [name for name in changed if final[name][:2] in right - wrong and not final[name].is_out]
    over = [name for name in changed if final[name][:2] in wrong - right]
    names = short or over or [*changed]
    return speaker if speaker in names else names[0]


class _Thread:
    def __init__(self, draft: Draft, menus: Sequence[_Menu]) -> None:
        self.entries: list[_Entry] = []
        self._draft, self._menus = draft, menus
        self._gender = next(filter(None, (gender_of(item) for menu in menus for item in menu.items.values())), "")
        self._state: dict[str, _Wish] = {}
        self._spoken = Counter[str]()
        self._may_undo: set[str] = set()
        self._may_return: set[str] = set()

    def plan(self, wishes: dict[str, _Wish]) -> Plan:
        lines = (
            buying(name, self._menus[w.menu].items[w.values], w.quantity * (not w.is_out)).lines
            for name, w in wishes.items()
        )
        return Plan(lines={name: picks for each in lines for name, picks in each.items()})

    def live(self) -> dict[int, dict[str, _Wish]]:
        """The messages without which the order would be another, each with the wishes that would then differ."""
        final, found, before = _settled(self.entries), {}, dict[str, _Wish]()
        for at, entry in enumerate(self.entries):
            if entry.sort != "chatter":
                without = _settled(self.entries[at + 1 :], before)
                _apply(entry, before)
                wishes = {name: without.get(name) or wish._replace(is_out=True) for name, wish in final.items()}
                unlike = ((name, wish) for name, wish in wishes.items() if wish != final[name])
                changed = {name: wish for name, wish in unlike if _demand([wish]) != _demand([final[name]])}
                if _demand([*changed.values()]) != _demand([final[name] for name in changed]):
                    found[at] = changed
        return found

    def needs_history(self, at: int) -> bool:
        """Whether the value that a message leaves to an earlier order still counts, after the messages that follow."""
        entry, right = self.entries[at], _demand([*_settled(self.entries).values()])
        assert entry.wish
        *stated, looked_up = entry.wish.values
        *_, values = self._menus[entry.wish.menu].values.values()
        guesses = (entry.wish._replace(values=(*stated, value)) for value in values if value != looked_up)
        threads = ([*self.entries[:at], entry._replace(wish=guess), *self.entries[at + 1 :]] for guess in guesses)
        return all(_demand([*_settled(each).values()]) != right for each in threads)

    def add(self) -> None:
        draft = self._draft
        most = min(_MOST_PEOPLE // (1 + bool(self._gender)), draft.level)  # A product for one gender halves the names.
        is_new = len(self._state) < min(max(1, draft.level // 3), 2) or (len(self._state) < most and draft.chance(0.3))
        edits = (self._edit(sort) for sort in draft.rng.choices([*_EDITS], [*_EDITS.values()], k=12))
        entry = (None if is_new else next(filter(None, edits), None)) or self._newcomer()
        self.entries.append(entry)
        self._spoken[entry.person] += 1
        self._may_undo = {
            name for name in self._may_undo if name not in (entry.person, entry.other) and entry.sort != "rule"
        }
        self._may_undo |= {entry.person} if entry.sort == "change" else set()
        self._may_return = (
            (self._may_return | ({entry.person} if entry.sort == "out" else set())) if entry.sort != "rule" else set()
        )
        _apply(entry, self._state)
        if draft.level >= HOP_LEVEL and draft.chance(0.15):
            speaker, menu = draft.rng.choice([*self._state]), draft.rng.choice(self._menus)
            option = draft.rng.choice([*menu.values])
            said = draft.say("thread_chatter", value=menu.text(option, draft.rng.choice(menu.values[option])))
            self._may_undo.discard(speaker)
            self.entries.append(_Entry("chatter", speaker, f"{speaker}: {said}"))

    def _newcomer(self) -> _Entry:
        draft = self._draft
        name, at = draft.new_person(self._gender).name, draft.rng.randrange(len(self._menus))
        menu = self._menus[at]
        wish = _Wish(at, draft.rng.choice([*menu.items]))
        texts = [menu.text(*each) for each in zip(menu.values, wish.values, strict=True)]
        product = [f"the {menu.name}"] * (len(self._menus) > 1 and _WHOLE not in menu.values)
        if draft.level < HOP_LEVEL or (any(each.order_id for each in self.entries) and not draft.chance(0.15)):
            return _Entry(
                "want", name, f"{name}: {draft.say('thread_want', what=', '.join(product + texts))}", wish=wish
            )
        draft.taken_things.add((name, menu.thing.head))
        option = list(menu.values)[-1]
        same = [item for values, item in menu.items.items() if values[-1] == wish.values[-1]]
        order = draft.add_order(draft.rng.randint(60, 300), [line_of(draft.rng.choice(same), name)])
        draft.look(ACCOUNT, "account", [f"order:{order.id}"], query=name)
        what = ", ".join(product + texts[:-1]) or "the same again"
        said = (
            draft.say("thread_same_as_before")
            if option == _WHOLE
            else draft.say("thread_as_before", what=what, option=_spoken(option))
        )
        return _Entry("want", name, f"{name}: {said}", wish=wish, order_id=order.id)

    def _edit(self, sort: str) -> _Entry | None:
        draft, rng, state = self._draft, self._draft.rng, self._state
        followed = {wish.follows for wish in state.values()}
        plain = [name for name, wish in state.items() if not (wish.is_out or wish.follows)]
        allowed = {
            "back": sorted(name for name in self._may_return if state[name].is_out),
            "undo": sorted(self._may_undo),
        }
        allowed |= {each: [name for name in plain if name not in followed] for each in ("out", "follow")}
        if not (people := allowed.get(sort, plain)):
            return None
        # Somebody who has said little is less likely to overwrite an earlier message.
        name = min(rng.choices(people, k=1 + draft.level // 100), key=self._spoken.__getitem__)
        wish, menu = state[name], self._menus[state[name].menu]
        at, option = rng.choice([*enumerate(menu.values)])
        value = rng.choice([each for each in menu.values[option] if each != wish.values[at]])
        peers = [each for each in plain if each != name and (sort != "swap" or state[each].menu == wish.menu)]
        if (sort in ("relay", "copy", "follow", "swap") and not peers) or (sort == "swap" and option == _WHOLE):
            return None
        other, count = rng.choice(peers or [name]), rng.choice([each for each in (2, 3, 4) if each != wish.quantity])
        old, new = menu.text(option, wish.values[at]), menu.text(option, value)
        if sort == "rule":
            old = f"the {menu.name} in {old}" if option != _WHOLE else old
            said = draft.say("thread_rule", old=old, new=new)
            return _Entry(sort, name, f"Me: {said}", option=at, value=value, wish=wish) if len(state) > 6 else None
        said = draft.say(
            f"thread_{sort}",
            value=new,
            other=name if sort == "relay" else other,
            count=count,
            option=_spoken(option),
        )
        text = f"{other if sort == 'relay' else name}: {said}"
        involved = other if sort in ("relay", "copy", "follow", "swap") else ""
        return _Entry(sort, name, text, involved, at, str(count) if sort == "quantity" else value, wish)


def _settled(entries: Sequence[_Entry], before: dict[str, _Wish] | None = None) -> dict[str, _Wish]:
    state = dict(before or {})
    for entry in entries:
        _apply(entry, state)
    return {name: state.get(wish.follows, wish) if wish.follows else wish for name, wish in state.items()}


def _apply(entry: _Entry, state: dict[str, _Wish]) -> None:
    """A message that refers to one which was ignored does as little as it can."""
    sort, name, at = entry.sort, entry.person, entry.option
    wish, other = state.get(name), state.get(entry.other)

    def changed(old: _Wish, value: str) -> _Wish:
        fits = entry.wish and old.menu == entry.wish.menu
        return (
            old._replace(values=(*old.values[:at], value, *old.values[at + 1 :]), earlier=old.values) if fits else old
        )

    if sort == "want" and entry.wish:
        state[name] = entry.wish
    elif sort == "rule" and entry.wish:
        hit = (entry.wish.menu, entry.wish.values[at])
        state |= {
            who: changed(each, entry.value)
            for who, each in state.items()
            if (each.menu, *each.values[at : at + 1]) == hit
        }
    elif not wish or sort == "chatter":
        return
    elif sort in ("change", "relay"):
        state[name] = changed(wish, entry.value)
    elif sort in ("quantity", "more"):
        state[name] = wish._replace(quantity=int(entry.value) if sort == "quantity" else wish.quantity + 1)
    elif sort in ("out", "back"):
        state[name] = wish._replace(is_out=sort == "out")
    elif sort == "undo":
        state[name] = wish._replace(values=wish.earlier or wish.values, earlier=())
    elif other and sort == "swap" and entry.wish and other.menu == wish.menu == entry.wish.menu:
        state[name], state[entry.other] = changed(wish, other.values[at]), changed(other, wish.values[at])
    elif other and sort in ("copy", "follow"):
        state[name] = other._replace(earlier=(), follows=entry.other if sort == "follow" else "")


def _demand(wishes: Sequence[_Wish]) -> Counter[tuple[int, tuple[str, ...]]]:
    demand = Counter[tuple[int, tuple[str, ...]]]()
    for wish in wishes:
        demand[wish.menu, wish.values] += wish.quantity * (not wish.is_out)
    return +demand


def _menus(draft: Draft, number: int) -> list[_Menu]:
    """Products with options to choose from. Where the catalog has none, a choice between a few products of one kind."""
    menus: list[_Menu] = []
    for (thing, listing), _ in zip(draft.products(), range(120), strict=False):
        items = [Item.of(listing, variant) for variant in listing.variants if variant.in_stock]
        genders = {gender_of(item) for item in (*items, *(i for menu in menus for i in menu.items.values()))} - {""}
        is_new = all(menu.thing.head != thing.head for menu in menus)
        if len(genders) < 2 and is_new and (values := _grid(items)):
            fixed = {name: value for name, value in _first(items, values).options.items() if name not in values}
            fitting = [item for item in items if fixed.items() <= item.options.items()]
            by_values = {tuple(item.options[name] for name in values): item for item in fitting}
            kept = {
                key: item
                for key, item in by_values.items()
                if all(v in vs for v, vs in zip(key, values.values(), strict=True))
            }
            said = ", ".join(option_text(*each) for each in fixed.items())
            menus.append(_Menu(thing, product_name(listing) + f" ({said})" * bool(said), values, kept))
            _offer(draft, listing.id, product_name(listing))
            if len(menus) == number:
                break
    return menus or [_plain_menu(draft)]


def _grid(items: Sequence[Item]) -> dict[str, list[str]]:
    """The largest set of values, of one option or two, all of whose combinations are in stock."""
    names = [name for name in items[0].options if all(name in item.options for item in items)]
    varying = [name for name in names if len({item.options[name] for item in items}) > 1]
    if not 0 < len(varying) <= 2 or any(item.options.keys() != items[0].options.keys() for item in items):
        return {}
    first, last = varying[0], varying[-1]
    having: dict[str, list[str]] = {}
    for item in items:
        having.setdefault(item.options[first] if first != last else "", []).append(item.options[last])
    grids = [{last: max(having.values(), key=len)[:6]}]
    for size in (2, 3):
        for chosen in combinations([*having][:6], size):
            common = [value for value in having[chosen[0]] if all(value in having[each] for each in chosen)]
            grids += [{first: [*chosen], last: common[:5]}] * (len(common) > 1)
    best = max(grids, key=lambda grid: len(grid[last]) * len(grid.get(first, "x") if first != last else "x"))
    return best if sum(map(len, best.values())) >= 3 else {}


def _first(items: Sequence[Item], values: dict[str, list[str]]) -> Item:
    """An item whose other options, held fixed, leave all of these values."""

    def choices(item: Item) -> int:
        fixed = {name: value for name, value in item.options.items() if name not in values}.items()
        return sum(
            fixed <= each.options.items() and all(each.options[n] in vs for n, vs in values.items()) for each in items
        )

    return max(items, key=choices)


def _plain_menu(draft: Draft) -> _Menu:
    for thing in draft.rng.sample(draft.pool.things, len(draft.pool.things)):
        single = [
            listing
            for _, listing in draft.products(thing)
            if len(listing.variants) == 1 and not gender_of(draft.some_item(listing))
        ][:4]
        if len(single) >= 3:
            names = [f"the {product_name(each)}" for each in single]
            items: dict[tuple[str, ...], Item] = {
                (name,): draft.some_item(each) for name, each in zip(names, single, strict=True)
            }
            for listing in single:
                _offer(draft, listing.id, product_name(listing))
            return _Menu(thing, thing.noun, {_WHOLE: names}, items)
    raise Impossible("no product has three variants in stock, and no category three plain products")


def _offer(draft: Draft, product_id: str, name: str) -> None:
    draft.taken_products.add(product_id)
    draft.look(PRODUCTS, "search", [f"result:{product_id}"], query=name)
    draft.views.append((PRODUCTS, product_id))
