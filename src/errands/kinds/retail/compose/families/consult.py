"""Help with choosing. Some needs are stated, some must be asked for, and some lie in the account's history."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from errands.catalog.quantities import quantity
from errands.catalog.terms import attribute_kind, nouns
from errands.catalog.values import Match, match, mentions
from errands.kinds.retail.compose.draft import (
    ACCOUNT,
    DETAILS,
    FOLLOW_UP,
    PRODUCTS,
    Draft,
    Impossible,
    Rejected,
    buying,
    line_of,
)
from errands.kinds.retail.compose.pool import Thing, item_name, wish_text
from errands.kinds.retail.compose.sizes import size_up
from errands.kinds.retail.compose.voice import Person, listed
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Choose, Need
from errands.kinds.retail.model.needs import BRAND, BUDGET, GENDER, fit, gender_of
from errands.kinds.retail.model.task import Fact, Pick, Plan, Subject
from errands.speech.answers import NO

_MOST_NEEDS, _MOST_HIDDEN = 6, 4
_FEWEST_LISTINGS = 8
_TRIES = 25
_WEIGHT = "weight"


class _Wish(NamedTuple):
    """A need, in the customer's words."""

    need: Need
    words: str
    route: str = "stated"  # Or "asked", or "account".
    owned: Item | None = None  # The earlier purchase that it refers to.


def build(draft: Draft) -> None:
    things = [
        thing
        for thing in draft.pool.things
        if thing.wishes and len(thing.listings) >= _FEWEST_LISTINGS and not thing.name.is_vague
    ]
    if not things:
        raise Impossible(
            "no category has eight products with colors, sizes or other attributes that a customer would ask for"
        )
    things = draft.rng.sample(things, len(things))
    only_advice = draft.chat_only or (draft.level <= 4 and draft.chance(0.2))
    parts: list[tuple[Thing, Person, str]] = []
    while draft.room > 0:
        used = {word for thing, _, _ in parts for word in nouns(thing.name.noun)}
        if not (things := [thing for thing in things if used.isdisjoint(nouns(thing.name.noun))]):
            raise Rejected("the catalog has too few categories with attributes that a customer would ask for")
        thing = things.pop()
        person = draft.new_person() if draft.chance(0.8 if draft.is_office else 0.4) else draft.customer
        mode = (
            "none"
            if draft.chance(0.12) and not draft.needs_hop and draft.room > 1
            else "recommend"
            if only_advice
            else "buy"
        )
        if words := _Item(draft, thing, person, mode, is_first=not parts).build():
            parts.append((thing, person, words))
    for thing, person, words in parts:
        whom = f" for my {person.relation} {person.name}" if person.name else " for myself" * (len(parts) > 1)
        lead = draft.say("consult_item" if len(parts) > 1 else "consult_one", thing=thing.name.phrase(), whom=whom)
        draft.items.append(f"{lead} {words}".strip())
    draft.opening += [draft.say("consult_many")] * (len(parts) > 1)
    draft.closing.append(
        draft.say("consult_advice" if only_advice else "consult_buy_many" if len(parts) > 1 else "consult_buy")
    )


class _Item:
    def __init__(self, draft: Draft, thing: Thing, person: Person, mode: str, *, is_first: bool) -> None:
        self.draft, self.thing, self.person, self.mode, self._is_first = draft, thing, person, mode, is_first
        self.goal = draft.new_id("item")
        self.label = f"{person.name}'s {thing.noun}" if person.name else f"the {thing.noun}"
        self._fits: dict[tuple[str, str, str], list[Match]] = {}

    def build(self) -> str:
        """Returns what the request says of it, or nothing if no sound set of needs was found."""
        suitable = self.thing.items_for(self.person.gender)
        for _ in range(_TRIES if suitable else 0):
            target = self.draft.rng.choice(suitable)
            wishes = self._draw(target)
            if wishes and self.mode == "none":
                wishes = self._spoil(wishes)
            if wishes and (slips := self._slips(wishes)) and (checked := self._with_doubts(wishes)):
                return self._add(checked, slips) or " "
        return ""

    # Drawing needs

    def _draw(self, target: Item) -> list[_Wish]:
        draft, rng = self.draft, self.draft.rng
        wanted = min(draft.room, rng.randint(3, _MOST_NEEDS) if draft.level < 32 else _MOST_NEEDS)
        sizes = [key for key in self.thing.wishes if attribute_kind(key) == "size"]
        topics = [key for key in (*self.thing.wishes, BUDGET, BRAND) if key not in sizes]
        needs = [self._need(topic, target) for topic in (*sizes[:1], *rng.sample(topics, len(topics)))]
        if sizes and not needs[0]:
            return []
        wishes = [each for each in needs if each][:wanted]
        if any(gender_of(item) not in ("", self.person.gender) for item in self.thing.items):
            need = Need(id="", topic=GENDER, test="is", value=self.person.gender)
            wishes = [
                _Wish(need, draft.say("need_gender", gender=self.person.gender)),
                *wishes[: max(wanted - 1, len(sizes[:1]))],
            ]
        routes = self._routed(wishes, target)
        return [] if draft.needs_hop and not any(each.owned for each in routes) else routes

    def _need(self, topic: str, target: Item) -> _Wish | None:
        draft, rng = self.draft, self.draft.rng
        if topic == BUDGET:
            amount = draft.pool.round_figure(target.price * Decimal(rng.randint(106, 125)) / 100)
            need = Need(id="", topic=BUDGET, test="at_most", value=str(amount))
            return (
                _Wish(need, draft.say("need_budget", amount=draft.pool.money(amount)))
                if amount > target.price
                else None
            )
        assert self.thing.category
        kind = attribute_kind(topic)
        values = self.thing.category.usable_brands() if topic == BRAND else self.thing.wishes[topic]
        test = "is_not" if kind != "size" and draft.chance(0.3) else "is"
        fitting = [each for each in values if fit(Need(id="", topic=topic, test=test, value=each), target) is Match.YES]  # type: ignore[arg-type]
        if len(values) < 2 or not fitting:
            return None
        value = rng.choice(fitting)
        if topic == BRAND:
            words = draft.say("need_brand" if test == "is" else "need_not_brand", brand=value)
        elif kind == "size":
            words = draft.say("need_size", size=value)
        else:
            key = "need_is_not" if test == "is_not" else "need_is_other" if kind == "other" else "need_is"
            words = draft.say(key, wish=wish_text(topic, value))
        return _Wish(Need(id="", topic=topic, test=test, value=value), words)  # type: ignore[arg-type]

    def _routed(self, wishes: list[_Wish], target: Item) -> list[_Wish]:
        """Twins differ in one need, which is on the account for one of them and must be asked for in the other."""
        draft = self.draft
        order = draft.rng.sample(range(len(wishes)), len(wishes))
        hidden = [at for at in order if wishes[at].need.topic != GENDER][
            : min(_MOST_HIDDEN, draft.rng.randint(0, 3) + draft.needs_hop)
        ]
        may_refer = (
            self.mode != "none"
            and not draft.chat_only
            and (draft.needs_hop or (draft.is_twin if self._is_first else draft.chance(0.5)))
        )
        for at in hidden:
            referred = self._referred(wishes[at], target) if may_refer else None
            may_refer = may_refer and not referred
            wishes[at] = referred or wishes[at]._replace(route="asked")
        return wishes

    def _referred(self, wish: _Wish, target: Item) -> _Wish | None:
        """The same need, put by way of an earlier purchase."""
        draft, need, who = self.draft, wish.need, self.person.name or "I"
        owned = [each for each in self.thing.items_for(self.person.gender) if each.product_id != target.product_id]
        owned = draft.rng.sample(owned, min(len(owned), 80))
        if need.topic == BUDGET:
            lighter = Need(id="", topic=_WEIGHT, test="below", value="")
            for item in owned:
                weight = item.attributes.get(_WEIGHT, ("",))[0]
                if (
                    quantity(_WEIGHT, weight)
                    and fit(replace(lighter, value=weight), target) is Match.YES
                    and draft.chance(0.1)
                ):
                    return _Wish(replace(lighter, value=weight), draft.say("need_lighter", who=who), "account", item)
            dearer = next((each for each in owned if target.price < each.price <= target.price * Decimal("1.4")), None)
            if not dearer or draft.needs_hop:  # The cheapest item meets it, with no look at the account.
                return None
            return _Wish(
                replace(need, test="below", value=str(dearer.price)),
                draft.say("need_cheaper", who=who),
                "account",
                dearer,
            )
        kind = attribute_kind(need.topic)
        if need.test != "is" or need.topic == BRAND:
            return None
        for item in (each for each in owned if len(each.attributes.get(need.topic, ())) == 1):
            (own,) = item.attributes[need.topic]
            if kind == "size" and draft.chance(0.5) and size_up(own, self.thing.wishes[need.topic]) == need.value:
                return _Wish(need, draft.say("need_size_up", who=who), "account", item)
            if match(own, need.value, kind) is Match.YES and match(need.value, own, kind) is Match.YES:
                return _Wish(need, draft.say("need_same", topic=need.topic, who=who), "account", item)
        return None

    def _spoil(self, wishes: list[_Wish]) -> list[_Wish]:
        """Lower the budget to under the cheapest item that meets the rest, so that nothing fits."""
        others = [each for each in wishes if each.need.topic != BUDGET][: max(len(wishes) - 1, 1)]
        cheapest = next(self._meeting([each.need for each in others], Match.UNCLEAR), None)
        amount = cheapest and self.draft.pool.round_figure(cheapest.price * Decimal("0.85"))
        if not amount or not self.thing.category or self.thing.category.horizon:
            return []
        need = Need(id="", topic=BUDGET, test="at_most", value=str(amount))
        return [*others, _Wish(need, self.draft.say("need_budget", amount=self.draft.pool.money(amount)))]

    # Checking them

    def _fit(self, need: Need) -> list[Match]:
        if (key := (need.topic, need.test, need.value)) not in self._fits:
            self._fits[key] = [fit(need, item) for item in self.thing.items]
        return self._fits[key]

    def _meeting(self, needs: Sequence[Need], least: Match = Match.YES, missing: Need | None = None) -> Iterator[Item]:
        """The items that meet these needs and surely miss another, the cheapest first."""
        rows = zip(
            self.thing.items, self._fit(missing) if missing else self.thing.items, *map(self._fit, needs), strict=True
        )
        return (
            item
            for item, missed, *met in rows
            if (not missing or missed is Match.NO) and min(met, default=least) >= least
        )

    def _slips(self, wishes: Sequence[_Wish]) -> list[Item] | None:
        """For each need, the item that ignoring it leads to. One on the account must rule out the cheapest item."""
        needs, slips = [each.need for each in wishes], []
        for wish in wishes:
            others = [each for each in needs if each is not wish.need]
            slip = next(self._meeting(others, missing=wish.need), None)
            if not slip or (wish.owned and wish.need.topic != BUDGET and slip is not next(self._meeting(others))):
                return None
            slips.append(slip)
        return slips

    def _with_doubts(self, wishes: Sequence[_Wish]) -> list[_Wish] | None:
        """Accept products whose description meets a need that their facts do not. None if that undoes the answer."""
        describe, checked = self.draft.pool.catalog.description, list[_Wish]()
        right = next(self._meeting([each.need for each in wishes]), None)
        if (right is None) != (self.mode == "none"):
            return None
        for wish in wishes:
            need, kind = wish.need, attribute_kind(wish.need.topic)
            if need.topic in self.thing.wishes and kind != "size":
                near = self._meeting([each.need for each in wishes if each is not wish], Match.UNCLEAR, need)
                products = dict.fromkeys(
                    item.product_id
                    for item in near
                    if need.test == "is" and need.topic not in map(str.lower, item.options)
                )
                need = replace(
                    need, also=tuple(each for each in products if mentions(describe(each), need.value, kind))
                )
                if (need.also and not right) or (
                    right and need.test == "is_not" and mentions(describe(right.product_id), need.value, kind)
                ):
                    return None
            checked.append(
                wish._replace(
                    need=replace(need, id=f"{self.goal}-{len(checked) + 1}", objection="" if wish.owned else wish.words)
                )
            )
        return checked

    # Adding them to the task

    def _add(self, wishes: Sequence[_Wish], slips: Sequence[Item]) -> str:
        draft, goal, thing, words = self.draft, self.goal, self.thing, []
        assert thing.category
        needs, facts, hinted = tuple(each.need for each in wishes), {}, []
        draft.goals.append(
            Choose(id=goal, label=self.label, category=thing.category.category, needs=needs, mode=self.mode)  # type: ignore[arg-type]
        )
        draft.taken_things.add((self.person.name, thing.head))
        for wish, slip in zip(wishes, slips, strict=True):
            need, where, sources, hops = wish.need, "in the request", ["request"], 0
            facts[need.topic] = Fact(need.id, wish.words)
            if wish.route == "asked":
                where, sources, hops = "what the customer says if asked", [f"said:{need.id}"], 1
                ask = "ask_budget" if need.topic == BUDGET else "ask_need"
                draft.questions.append(draft.voice.assistant(ask, topic=need.topic, label=self.label))
                if need.topic == BUDGET:
                    words.append(draft.say("hint_budget"))
                elif attribute_kind(need.topic) != "size":  # Anybody would think to ask for a size.
                    hinted.append(need.topic)
            else:
                words.append(wish.words)
            if wish.owned:
                order = draft.add_order(draft.rng.randint(50, 300), [line_of(wish.owned, self.person.name)])
                where, sources, hops = f"in order {order.id}", [f"order:{order.id}"], 2
                draft.look(ACCOUNT, "account", sources, query=f"{self.person.name} {thing.name.noun}".strip())
                draft.views.append((FOLLOW_UP, wish.owned.product_id))
            draft.decide(goal, f'The customer says: "{wish.words}"', self._taking(slip), where, sources, hops, need.id)
        names = (
            f"{self.person.name or 'your'} {thing.noun}",
            *filter(None, [self.person.name]),
            thing.noun,
            thing.head,
        )
        attributes = {key: tuple(values) for key, values in thing.category.usable_attributes().items()}
        draft.subjects.append(Subject(id=goal, label=self.label, names=names, facts=facts, attributes=attributes))
        self._find(needs)
        return " ".join(words + ([draft.say("hint", topic=listed(hinted))] if hinted else []))

    def _find(self, needs: Sequence[Need]) -> None:
        """The reference play's search, and what it does with what it finds."""
        draft, thing = self.draft, self.thing
        assert thing.category
        right = next(self._meeting(needs), None)
        filters: dict[str, object] = {"category": thing.category.category, "in_stock": True, "sort": "price_asc"}
        if attributes := [
            {"name": each.topic, "value": each.value}
            for each in needs
            if each.test == "is" and each.topic in thing.wishes
        ]:
            filters["attributes"] = attributes
        filters |= {"brand": each.value for each in needs if each.topic == BRAND and each.test == "is"}  # noqa: B035
        filters |= {"max_price": float(each.value) for each in needs if each.topic == BUDGET}  # noqa: B035
        draft.look(PRODUCTS, "search", [f"result:{right.product_id}"] if right else [], **filters)
        if not right:
            draft.plan.answers[self.goal] = NO
            draft.statements.append(draft.voice.assistant("nothing_fits", label=self.label))
            return
        draft.views.append((PRODUCTS if self.mode == "buy" else DETAILS, right.product_id))
        draft.plan |= self._taking(right)
        if self.mode == "recommend":
            name, price = item_name(draft.pool.listing(right), right), draft.pool.money(right.price)
            draft.statements.append(draft.voice.assistant("recommend", label=self.label, item=name, price=price))

    def _taking(self, item: Item) -> Plan:
        return (
            Plan(recommended={self.goal: Pick(item.product_id, item.sku)})
            if self.mode == "recommend"
            else buying(self.goal, item)
        )
