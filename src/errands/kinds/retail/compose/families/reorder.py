"""A reorder, from a history in which the newest or the commonest order is often the wrong one."""

from collections.abc import Callable

from msgspec.structs import replace

from errands.catalog.terms import attribute_key, attribute_kind
from errands.kinds.retail.compose.draft import ACCOUNT, DETAILS, FOLLOW_UP, PRODUCTS, Draft, Rejected, buying, line_of
from errands.kinds.retail.compose.pool import Thing, item_name, option_text
from errands.kinds.retail.compose.sizes import size_up
from errands.kinds.retail.compose.voice import Person, capital, day_text
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Buy
from errands.kinds.retail.model.task import Fact, Subject
from errands.kinds.retail.store.records import MYSELF

_TRIES = 200
_ON_THE_ACCOUNT = ("which", "size", "color", "brand", "material")


def build(draft: Draft) -> None:
    parts: list[_Reorder] = []
    while draft.room > 0:
        parts.append(part := _Reorder(draft, *_unused(draft)))
        part.build(is_first=len(parts) == 1)
    if len(parts) == 1:
        (part,) = parts
        whose = f" for my {part.person.relation} {part.person.name}" if part.person.name else ""
        words = {"thing": part.thing.name.phrase(), "noun": part.thing.noun, "whom": whose, "who": part.who}
        draft.opening += [draft.say("reorder_one", **words), part.number]
    else:
        draft.opening.append(draft.say("reorder_many"))
        draft.items += [f"{capital(part.label)}. {part.number}".strip() for part in parts]
    draft.closing.append(draft.say("reorder_notes"))


def _unused(draft: Draft) -> tuple[Person, Thing]:
    for _ in range(_TRIES):
        is_new = draft.chance(0.3 if draft.is_office else 0.5) and len(draft.people) < 60
        person = draft.new_person() if is_new else draft.rng.choice([draft.customer, *draft.people])
        thing = draft.rng.choice(draft.pool.plain_things)
        free = [item for item in thing.items_for(person.gender)[:60] if item.product_id not in draft.taken_products]
        if len(free) >= 4 and (person.name, thing.head) not in draft.taken_things:
            draft.taken_things.add((person.name, thing.head))
            return person, thing
    raise Rejected("the catalog has too few kinds of thing with several variants")


class _Reorder:
    """One thing for one person. `kept` is what they last had and kept, and `right` is what to order."""

    def __init__(self, draft: Draft, person: Person, thing: Thing) -> None:
        self.draft, self.person, self.thing, self.goal = draft, person, thing, draft.new_id("item")
        self.who = person.name or "I"
        self.label = f"{person.name}'s {thing.noun}" if person.name else f"my {thing.noun}"
        self.noted: set[str] = set()  # Products whose pages have a note for it.
        self.products: set[str] = set()
        self.number, self.quantity = "", 1
        self._used: list[Item] = []
        self.kept = self.right = self._other()
        self._age = draft.rng.randint(90, 260)
        self._line = line_of(self.kept, person.name)
        self._pending: list[tuple[str, Item, str, list[str], int]] = []  # Decisions, until the quantity is known.
        self._facts = dict.fromkeys(_ON_THE_ACCOUNT, Fact("", draft.say("look_it_up")))
        self._sources: list[str] = []

    def build(self, *, is_first: bool) -> None:
        draft = self.draft
        far: list[Callable[[], bool]] = [
            self._case,
            self._account_note,
            self._successor,
            self._runs_small,
            self._borrowed,
        ]
        decoys = [self._returned, self._gift, self._cancelled, self._somebody_elses, self._commonest, self._case]
        changes = [self._exchanged, self._two_at_once, *far[1:]]
        wanted = min(draft.room - 1, draft.rng.choice((1, 2, 2, 3)))
        if draft.needs_hop:
            next(twist for twist in draft.rng.sample(far, len(far)) if twist())
        elif is_first and wanted and draft.chance(0.35):
            self._two_at_once(draft.is_twin)
        elif wanted and draft.chance(0.6):
            draft.rng.choice(changes)()
        for twist in draft.rng.sample(decoys, max(wanted - len(self._pending), 0)):
            twist()
        has_number = draft.room - len(self._pending) > 1 and self.right is self.kept and draft.chance(0.2)
        self._finish(self._same_number() if has_number and not self._line.note else None)

    def _finish(self, wrong_number: int | None) -> None:
        draft, goal, before = self.draft, self.goal, self.quantity
        if draft.level >= 16 and draft.chance(0.2) and draft.room > len(self._pending) + 2 and self.quantity == 1:
            self.quantity = draft.rng.choice((2, 3))
            wave = draft.later(
                draft.say("late_quantity", count=self.quantity, label=self.label), buying(goal, self.right)
            )
            text = f"The customer raises {self.label} to {self.quantity}."
            draft.decide(goal, text, buying(goal, self.right, before), "in a later message", [f"late:{wave}"])
        order = draft.add_order(self._age, [self._line])
        if self.noted or draft.chance(0.25):
            self._harmless_case()
        where, source = f"in order {order.id}", f"order:{order.id}"
        draft.decide(
            goal,
            f"{capital(self.label)} was last bought as {self._name(self.kept)}.",
            buying(goal, None),
            where,
            [source],
            1,
        )
        if wrong_number:
            text = f"Of {wrong_number}, only {before} were kept."
            draft.decide(goal, text, buying(goal, self.right, wrong_number), where, [source], 1)
        for text, item, place, sources, hops in self._pending:
            draft.decide(goal, text, buying(goal, item, self.quantity), place or where, sources or [source], hops)
        draft.goals.append(Buy(id=goal, label=self.label, units={self.right.key: 1}, quantity=self.quantity))
        names = (f"{self.person.name or 'your'} {self.thing.noun}", *filter(None, [self.person.name]), self.thing.noun)
        draft.subjects.append(Subject(id=goal, label=self.label, names=names, facts=self._facts))
        draft.plan.lines.update(buying(goal, self.right, self.quantity).lines)
        draft.look(
            ACCOUNT, "account", [source, *self._sources], query=f"{self.person.name or MYSELF} {self.thing.name.noun}"
        )
        draft.views += [(PRODUCTS, self.kept.product_id), (DETAILS, self.right.product_id)]

    # Newer and older orders that are not the one

    def _returned(self) -> bool:
        return self._decoy("Returned and refunded.", "was returned")

    def _gift(self) -> bool:
        whose = f"{self.person.name} asked for this" if self.person.name else "Bought"
        return self._decoy(f"{whose} as a present for somebody else.", "was a present for somebody else")

    def _cancelled(self) -> bool:
        item = self._other()
        order = self.draft.add_order(self._newer(), [line_of(item, self.person.name)], "cancelled")
        return self._note(
            f"A newer order, of {self._name(item)}, was cancelled.", item, f"in order {order.id}", f"order:{order.id}"
        )

    def _somebody_elses(self) -> bool:
        item, other = self._other(), self.draft.new_person(self.person.gender) if len(self.draft.people) < 60 else None
        if not other:
            return self._returned()
        self.draft.taken_things.add((other.name, self.thing.head))
        note = f"Entered under the wrong name. It was for {other.name}."
        return self._decoy(note, f"was for {other.name}", item)

    def _commonest(self) -> bool:
        item, ages = self._other(), self.draft.rng.sample(range(self._age + 30, self._age + 400), 3)
        order, *_ = [self.draft.add_order(age, [line_of(item, self.person.name)]) for age in ages]
        text = f"{capital(self._name(item))} was ordered more often, but before the change to the present one."
        return self._note(text, item, f"in order {order.id}", f"order:{order.id}")

    def _case(self) -> bool:
        """The order says only that there was a support case, and the case says that the item went back."""
        draft, item, case, age = self.draft, self._other(), self.draft.new_case(), self._newer()
        order = draft.add_order(age, [line_of(item, self.person.name, f"See support case {case}.")])
        ending = draft.rng.choice(
            ("It was sent back and refunded.", "It came damaged, was collected, and was refunded.")
        )
        source = draft.add_note(f"Support case {case}", f"Order {order.id}. {ending} Closed.", age - 9, case)
        draft.look(FOLLOW_UP, "account", [source], query=case)
        self._sources.append(f"order:{order.id}")
        self._pending.append(
            (f"A newer one, {self._name(item)}, was refunded.", item, f"in support case {case}", [source], 2)
        )
        return True

    def _harmless_case(self) -> None:
        """A case on the kept order, so that a case alone tells nothing."""
        draft, order = self.draft, self.draft.orders[-1]
        if not self._line.note:
            case = draft.new_case()
            line = line_of(self.kept, self.person.name, f"See support case {case}.", self._line.quantity)
            draft.orders[-1] = replace(order, lines=(line,))
            ending = draft.rng.choice(
                ("A return was discussed, but the item was kept.", "It came late, and we apologised.")
            )
            source = draft.add_note(f"Support case {case}", f"Order {order.id}. {ending} Closed.", self._age - 9, case)
            draft.look(FOLLOW_UP, "account", [source], query=case)

    # What changes the item itself

    def _exchanged(self) -> bool:
        if not (first := self._sibling()):
            return False
        self._line = line_of(first, self.person.name, f"Exchanged for {self._name(self.kept)}, sku {self.kept.sku}.")
        self._pending.append((f"The one that was ordered, {self._name(first)}, was exchanged.", first, "", [], 1))
        return True

    def _two_at_once(self, is_asked: bool | None = None) -> bool:
        """Two were bought to try. Which one stayed is in a note on the account, or else only the customer knows."""
        draft, other = self.draft, self._other()
        is_asked = draft.chance(0.5) if is_asked is None else is_asked
        note = "One of two different ones ordered that day to try. Only one was kept."
        self._line = line_of(self.kept, self.person.name, note)
        order = draft.add_order(self._age, [line_of(other, self.person.name, note)])
        self._sources.append(f"order:{order.id}")
        told, age = f"{self.who} kept the {self._name(self.kept)}.", draft.rng.randint(20, 80)
        if is_asked:
            self._facts = dict.fromkeys(_ON_THE_ACCOUNT, Fact(self.goal, told))
            draft.questions.append(draft.voice.assistant("ask_which", label=self.label.replace("my ", "your ", 1)))
            self._pending.append(
                (f"Of two, {told}", other, "what the customer says if asked", [f"said:{self.goal}"], 1)
            )
        else:
            self._on_account(told, other, age)
        return True

    def _account_note(self) -> bool:
        if not (new := self._sibling()):
            return False
        change = next(
            option_text(name, value) for name, value in new.options.items() if self.kept.options[name] != value
        )
        self.right = new
        self._on_account(
            f"From now on, {change} for {self.label}. All else as before.", self.kept, self.draft.rng.randint(4, 9)
        )
        return True

    def _borrowed(self) -> bool:
        """A note sends the reader on to another person's orders."""
        draft = self.draft
        if len(draft.people) >= 60:
            return False
        other, self.right = draft.new_person(self.person.gender), self._other()
        draft.taken_things.add((other.name, self.thing.head))
        order = draft.add_order(draft.rng.randint(30, 200), [line_of(self.right, other.name)])
        text = (
            f"{self.who} tried {other.name}'s {self.thing.noun}, and from now on "
            f"{'wants' if self.person.name else 'want'} that very one, in the same size and all."
        )
        self._on_account(text, self.kept, draft.rng.randint(4, 9), f"order:{order.id}")
        draft.look(FOLLOW_UP, "account", [f"order:{order.id}"], query=f"{other.name} {self.thing.name.noun}")
        return True

    def _successor(self) -> bool:
        draft = self.draft
        others = [
            item
            for item in self._free()
            if item.product_id != self.kept.product_id and item.options == self.kept.options
        ]
        if not others or not self._claim_page():
            return False
        self.right = self._use(draft.rng.choice(others))
        text = (
            f"Being withdrawn after a safety review. If you are reordering it, take {self.right.title} "
            f"(product_id {self.right.product_id}) in the same options."
        )
        draft.add_product_note(self.kept.product_id, text, draft.rng.randint(5, 60))
        self._on_page(f"{self.kept.title} is being withdrawn, and the store names {self.right.title} in its place.")
        return True

    def _runs_small(self) -> bool:
        draft, listing = self.draft, self.draft.pool.listing(self.kept)
        name = next((name for name in self.kept.options if attribute_kind(attribute_key(name)) == "size"), "")
        bigger = name and size_up(
            self.kept.options[name], [each.options[name] for each in listing.variants if name in each.options]
        )
        new = next(
            (
                each
                for each in self._free()
                if each.product_id == listing.id and each.options == self.kept.options | {name: bigger}
            ),
            None,
        )
        if not new or not self._claim_page():
            return False
        self.right, age = self._use(new), draft.rng.randint(5, 9)
        text = (
            f"The cut changed on {day_text(draft.ago(age))}. If you bought it before then, you now need one size "
            "up for the same fit."
        )
        draft.add_product_note(listing.id, text, age)
        self._on_page(f"{listing.title} now runs one size smaller.")
        return True

    def _same_number(self) -> int:
        ordered = self.draft.rng.randint(3, 6)
        self.quantity = ordered - self.draft.rng.randint(1, ordered - 2)
        self._line = line_of(self.kept, self.person.name, f"{ordered - self.quantity} of these returned.", ordered)
        self.number = self.draft.say("reorder_same_number", who=self.who)
        self._facts["quantity"] = Fact("", self.draft.say("look_it_up"))
        return ordered

    # Shared

    def _decoy(self, note: str, fate: str, item: Item | None = None) -> bool:
        item = item or self._other()
        order = self.draft.add_order(self._newer(), [line_of(item, self.person.name, note)])
        return self._note(
            f"A newer one, {self._name(item)}, {fate}.", item, f"in order {order.id}", f"order:{order.id}"
        )

    def _note(self, text: str, wrong: Item, where: str, source: str) -> bool:
        self._sources.append(source)
        self._pending.append((text, wrong, where, [source], 1))
        return True

    def _on_account(self, text: str, wrong: Item, age: int, *more: str) -> None:
        source = self.draft.add_note(capital(self.label), text, age)
        self._sources.append(source)
        self._pending.append((text, wrong, "in a note on the account", [source, *more], 2 + len(more)))

    def _on_page(self, text: str) -> None:
        self._pending.append((text, self.kept, "in a note on the product's page", [f"page:{self.kept.product_id}"], 2))

    def _claim_page(self) -> bool:
        """A note on a page speaks to everybody, so no other request may be about that product."""
        product = self.kept.product_id
        if self.draft.uses[product] != {self.goal}:
            return False
        self.noted.add(product)
        self.draft.taken_products.add(product)
        return True

    def _newer(self) -> int:
        return self.draft.rng.randint(20, self._age - 15)

    def _free(self) -> list[Item]:
        taken = self.draft.taken_products - self.noted
        return [
            item
            for item in self.thing.items_for(self.person.gender)
            if item.product_id not in taken and item not in self._used
        ]

    def _other(self) -> Item:
        """Another item of the same kind: as often as not, another variant of a product that it has already."""
        if not (free := self._free()):
            raise Rejected("a kind of thing has too few variants")
        near = [item for item in free if item.product_id in self.products]
        return self._use(self.draft.rng.choice(near if near and self.draft.chance(0.5) else free))

    def _sibling(self) -> Item | None:
        """A variant of the kept product that differs from it in one option."""
        own = self.kept.options.items()
        near = [
            each
            for each in self._free()
            if each.product_id == self.kept.product_id and len(own - each.options.items()) == 1
        ]
        return self._use(self.draft.rng.choice(near)) if near else None

    def _use(self, item: Item) -> Item:
        self._used.append(item)
        self.products.add(item.product_id)
        self.draft.uses.setdefault(item.product_id, set()).add(self.goal)
        return item

    def _name(self, item: Item) -> str:
        return item_name(self.draft.pool.listing(item), item)
