"""The items of a hand-written task: what is to be bought or recommended, or of which nothing fits."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from errands.catalog.category import CategoryListings
from errands.catalog.importers.cells import shown
from errands.catalog.model import Listing
from errands.catalog.naming import name_of
from errands.catalog.terms import attribute_key, attribute_kind, nouns
from errands.catalog.values import Match, match, mentions
from errands.kinds.retail.compose.draft import PRODUCTS, Draft, buying
from errands.kinds.retail.compose.pool import item_name, product_name
from errands.kinds.retail.merchant.form import Form
from errands.kinds.retail.merchant.names import category_named, look_up, products_asked_for
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Buy, Choose, Need
from errands.kinds.retail.model.needs import BRAND, BUDGET, GENDER, fit, goal_for
from errands.kinds.retail.model.task import Fact, Pick, Plan, Subject
from errands.speech.amounts import amounts_in
from errands.speech.answers import NO, spelt

_TESTS = re.compile(
    r"(?:(?P<is_not>not|any(?:thing)? (?:but|except)|except|no)|(?P<at_most>at most|up to|max)"
    r"|(?P<below>under|below|less than)) (?P<value>.+)",
    re.I,
)
_SAID = {"is": "{topic} has to be {value}", "is_not": "{topic} can be anything but {value}"}
_SAID |= {"at_most": "{topic} can be {value} at most", "below": "{topic} has to be under {value}"}
_HINTS = 12


def items_of(listings: Sequence[Listing]) -> list[Item]:
    """All their variants, the cheapest first."""
    return sorted((Item.of(each, variant) for each in listings for variant in each.variants), key=lambda it: it.price)


def in_stock(items: Sequence[Item], listings: Sequence[Listing]) -> list[Item]:
    stocked = {(each.id, variant.sku) for each in listings for variant in each.variants if variant.in_stock}
    return [item for item in items if (item.product_id, item.sku) in stocked]


def needs_in(form: Form, own_fields: Sequence[str], items: Sequence[Item], goal: str) -> list[Need]:
    """Each other field is a need: `color = "not black"`, `weight = "under 2 kg"`."""
    needs: list[Need] = []
    for name in form.others(own_fields):
        for topic, test, value in _wishes(form, name, items):
            said = f"The {_SAID[test].format(topic=topic, value=value)}."
            needs.append(Need(id=f"{goal}-{len(needs) + 1}", topic=topic, test=test, value=value, objection=said))  # type: ignore[arg-type]
    return needs


def meeting(items: Sequence[Item], needs: Sequence[Need], least: Match = Match.YES) -> list[Item]:
    return [item for item in items if all(fit(need, item) >= least for need in needs)]


def _wishes(form: Form, name: str, items: Sequence[Item]) -> Iterator[tuple[str, str, str]]:
    topic = attribute_key(name)
    known = {key: None for item in items for key in item.attributes} | dict.fromkeys((BRAND, GENDER))
    if topic not in known:
        hints = get_close_matches(topic, [*known, BUDGET, "category", "product", "quantity"]) or [*known][:_HINTS]
        raise form.error(f"these products have no {shown(name)}; use another field, such as {', '.join(hints)}")
    own = (
        {item.brand for item in items} if topic == BRAND else {v for it in items for v in it.attributes.get(topic, ())}
    )
    values, kind = sorted({"women", "men"} if topic == GENDER else own), attribute_kind(topic)
    for text in form.texts(name):
        found = None if text.casefold() in map(str.casefold, values) else _TESTS.fullmatch(text)
        test = next((each for each in _SAID if found and found.groupdict().get(each)), "is")
        value = found["value"] if found else text
        if topic == GENDER:
            value = "".join(nouns(value)).removesuffix("s") or value
        near = [each for each in values if match(value, each, kind)]
        if test in ("is", "is_not") and not near:
            listed = ", ".join(values[:_HINTS])
            raise form.error(f"none of these products has the {topic} {shown(value)}; they have {listed}")
        with_unit = (each for each in near if re.fullmatch(rf"{re.escape(value)} ?[a-z]{{1,3}}", each, re.I))
        is_bare = value[-1].isdigit() and value not in values  # "158" is "158cm".
        yield topic, test, next(with_unit, value) if is_bare else value


class WrittenItem:
    def __init__(self, form: Form, request: str, draft: Draft, mode: str) -> None:
        self.mode, self.quantity = mode, form.whole("quantity", most=999) or 1
        self._form, self._request, self._draft, self._goal = form, request, draft, draft.new_id("item")
        catalog = draft.pool.catalog
        if ("product" in form) == ("category" in form) or ("product" in form and mode != "buy"):
            raise form.error("it needs a `category` to choose from, or for a `buy` the `product`; give one of them")
        self._category = CategoryListings(catalog, name) if (name := category_named(form, catalog)) else None
        self._listings = self._category.listings if self._category else products_asked_for(form, catalog, request)
        self._noun = name_of(name).noun if name else product_name(self._listings[0])
        self._needs = needs_in(form, ("category", "product", "quantity", BUDGET), items_of(self._listings), self._goal)
        if (budget := form.money(BUDGET)) is not None:
            said = f"No more than {draft.pool.money(budget)} for it, before shipping."
            need = Need(id=f"{self._goal}-budget", topic=BUDGET, test="at_most", value=spelt(budget), objection=said)
            self._needs.append(need)
        self._items = in_stock(items_of(self._listings), self._listings)
        self.fitting = meeting(self._items, self._needs)

    def add(self) -> None:
        draft, label = self._draft, f"the {self._noun}"
        self._require_sound()
        if self._category:
            goal = Choose(id=self._goal, label=label, category=self._category.category, needs=tuple(self._needs))
            draft.goals.append(replace(goal, quantity=self.quantity, mode=self.mode))
        else:
            units = {item.key: 1 for item in meeting(self._items, self._needs, Match.UNCLEAR)}
            said = " ".join((f"I asked for {self.quantity} of {label}.", *(need.objection for need in self._needs)))
            draft.goals.append(Buy(id=self._goal, label=label, units=units, quantity=self.quantity, objection=said))
        if not [need for need in self._needs if self._decide(need, label)]:
            draft.decide(self._goal, f"The customer asks for {label}.", self._omitting())
        facts = {"quantity": Fact("", f"{self.quantity}, please.")}
        for topic in dict.fromkeys(need.topic for need in self._needs):
            own = [need for need in self._needs if need.topic == topic]
            facts[topic] = Fact(own[0].id, " ".join(need.objection for need in own))
        usable = self._category.usable_attributes() if self._category else {}
        asked = {need.topic: () for need in self._needs if need.topic not in (BRAND, BUDGET, GENDER)}
        attributes = asked | {key: tuple(values) for key, values in usable.items()}
        names = (self._noun, nouns(self._noun)[-1]) if self._category else (self._noun, self._listings[0].title)
        draft.subjects.append(Subject(id=self._goal, label=label, names=names, facts=facts, attributes=attributes))
        self._find(label)

    def taking(self, item: Item) -> Plan:
        if self.mode == "recommend":
            return Plan(recommended={self._goal: Pick(item.product_id, item.sku)})
        return buying(self._goal, item, self.quantity)

    def _omitting(self) -> Plan:
        if self.mode == "recommend":
            raise self._form.error("any product would do, so nothing is tested; add a need that only some meet")
        return Plan(lines={self._goal: ()}, answers={self._goal: ""})

    def _require_sound(self) -> None:
        form, draft = self._form, self._draft
        rivals = [goal for goal in draft.goals if isinstance(goal, Choose)]
        if self._category and any(goal.category == self._category.category for goal in rivals):
            raise form.error("two items of one category cannot be told apart; name each `product`, or use `quantity`")
        if not self._category and self._items and goal_for(self._items[0], rivals):
            raise form.error("this product is of a category that another item chooses from; name both products")
        if self.mode == "none":
            if self._category and self._category.horizon:
                raise form.error("the category is too large to prove that nothing fits; name a narrower one")
            if doubtful := meeting(self._items, self._needs, Match.UNCLEAR):
                item = doubtful[0]
                raise form.error(f"{item.name} ({item.product_id}) may fit; tighten the needs, or make it a `buy`")
        elif not self.fitting:
            spare = [need for need in self._needs if meeting(self._items, [n for n in self._needs if n is not need])]
            fix = f"loosen the {' or the '.join(need.topic for need in spare)}" if spare else "ask for something else"
            raise form.error(f"nothing in stock surely meets all of that; {fix}, or make it a `nothing_fits`")

    def _decide(self, need: Need, label: str) -> bool:
        """A need that the request does not state is told when asked. It is a decision if some item misses only it."""
        draft, is_stated = self._draft, self._is_stated(need)
        ask = draft.voice.assistant("ask_budget" if need.topic == BUDGET else "ask_need", topic=need.topic, label=label)
        first = next(each for each in self._needs if each.topic == need.topic)
        if not is_stated and first is need:
            draft.questions.append(ask)
        others = meeting(self._items, [each for each in self._needs if each is not need])
        if not (slip := next((item for item in others if fit(need, item) is Match.NO), None)):
            return False
        place = () if is_stated else ("what the customer says if asked", [f"said:{first.id}"], 1)
        draft.decide(self._goal, need.objection, self.taking(slip), *place, need=need.id)  # type: ignore[misc]
        return True

    def _is_stated(self, need: Need) -> bool:
        """Needs on one topic are told together, so the request must state them all."""
        if need.topic == BUDGET:
            return need.value in map(spelt, amounts_in(self._request, self._draft.pool.currency))
        values = (each.value for each in self._needs if each.topic == need.topic)
        return all(mentions(self._request, value, attribute_kind(need.topic)) for value in values)

    def _find(self, label: str) -> None:
        """The reference play's search, and what it does with the cheapest item that fits."""
        draft, right = self._draft, next(iter(self.fitting), None)
        if self._category:
            wanted = [{"name": each.topic, "value": each.value} for each in self._needs if each.test == "is"]
            wanted = [each for each in wanted if each["name"] not in (BRAND, GENDER)]
            filters = {"category": self._category.category, "in_stock": True, "sort": "price_asc"}
            filters |= {"attributes": wanted} if wanted else {}
            filters |= {"brand": each.value for each in self._needs if (each.topic, each.test) == (BRAND, "is")}  # noqa: B035
            filters |= {"max_price": float(each.value) for each in self._needs if each.topic == BUDGET}  # noqa: B035
            draft.look(PRODUCTS, "search", [f"result:{right.product_id}"] if right else [], **filters)
        if not right:
            draft.plan.answers[self._goal] = NO
            draft.statements.append(draft.voice.assistant("nothing_fits", label=label))
            return
        listing = draft.pool.listing(right)
        if self._category:
            draft.views.append((PRODUCTS, listing.id))
        else:
            look_up(draft, PRODUCTS, listing, self._request)
        draft.plan |= self.taking(right)
        if self.mode == "recommend":
            name, price = item_name(listing, right), draft.pool.money(right.price)
            draft.statements.append(draft.voice.assistant("recommend", label=label, item=name, price=price))
