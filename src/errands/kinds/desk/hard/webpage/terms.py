"""Drawing a tariff's special terms, their wording, and the orders on which they make a difference."""

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import Any

from errands.core.data import load_data
from errands.kinds.desk.hard.draft import NoRoom, say
from errands.kinds.desk.hard.webpage.tariff import HireOrder, SpecialTerm, Tariff

WORDS = load_data(__file__, "tariff.toml", dict[str, list[str]])
# Each setting's special values, and the conditions that it may have.
_SETTINGS: dict[str, tuple[Sequence[float], Sequence[str]]] = {
    "rate": (range(9, 48), ("", "days", "customer", "quantity")),
    "least_days": ((2, 3, 4), ("", "customer", "zone")),
    "most_days": ((5, 6, 7, 8), ("", "customer", "quantity")),
    "reduction": ((4, 6, 8, 12, 15), ("quantity", "days", "zone")),
    "discount": ((0, 2, 18, 22), ("customer", "days", "quantity")),
    "cover": ((3, 4, 17, 20), ("", "customer", "days")),
    "delivery": ((5, 8, 65, 75), ("zone", "quantity", "customer")),
    "vat": ((0, 5), ("customer",)),
}


class TermWriter:
    """No two terms give one setting of one item, so none has to take precedence."""

    def __init__(self, rng: Random, level: int) -> None:
        self._rng = rng
        items, makers = rng.sample(WORDS["items"], 6 + level // 2), rng.sample(WORDS["makers"], 2 + level // 7)
        self.makers = {item: makers[at % len(makers)] for at, item in enumerate(items)}
        self.numbers = dict(zip(items, rng.sample(range(1100, 1400), len(items)), strict=True))
        self.tariff = Tariff(
            rates={item: rng.randrange(37, 190, 2) / 4 for item in sorted(items)},
            discounts=dict(zip(rng.sample(WORDS["customers"], 4), rng.sample(range(3, 17), 4), strict=True)),
            deliveries=dict(zip(rng.sample(WORDS["zones"], 3), rng.sample(range(12, 60, 3), 3), strict=True)),
            cover=rng.randint(7, 14),
            free_over=rng.randrange(400, 900, 50),
            is_cover_discounted=rng.random() < 0.5,
            is_delivery_taxed=rng.random() < 0.5,
        )
        self._free = rng.sample(pairs := [*product(items, _SETTINGS)], len(pairs))

    def term(self) -> tuple[SpecialTerm, dict[str, str]]:
        """A new term, and the words for its items and its condition."""
        if not self._free:
            raise NoRoom
        item, setting = self._free[-1]
        items, named = self._items(item, setting)
        self._free = [pair for pair in self._free if pair[1] != setting or pair[0] not in items]
        values, conditions = _SETTINGS[setting]
        term = SpecialTerm(
            setting, self._rng.choice(values), items, [*self.tariff.discounts], [*self.tariff.deliveries]
        )
        limits, condition = self._condition(self._rng.choice(conditions))
        return term._replace(**limits), {"items": named, "condition": f", {condition}" if condition else ""}

    def other_value(self, term: SpecialTerm) -> float:
        return self._rng.choice([value for value in _SETTINGS[term.setting][0] if value != term.value])

    def words(self, term: SpecialTerm, names: dict[str, str]) -> str:
        return self.say("term", setting=self.setting(term), **names)

    def setting(self, term: SpecialTerm) -> str:
        return self.say(f"set_{term.setting}", value=term.value)

    def order(self, term: SpecialTerm | None = None) -> HireOrder:
        """Any order, or one that only just meets the term's conditions."""
        rng, tariff = self._rng, self.tariff
        names = (
            (term.items, term.customers, term.zones) if term else (tariff.rates, tariff.discounts, tariff.deliveries)
        )
        item, customer, zone = (rng.choice([*each]) for each in names)
        quantity = term.quantity if term and term.quantity > 1 else rng.randint(1, 5)
        days = term.days if term and term.days > 1 else rng.randint(1, 12)
        return HireOrder(item, customer, zone, quantity, days, rng.random() < 0.6)

    def near_miss(self, term: SpecialTerm, order: HireOrder) -> HireOrder | None:
        """The same order, changed just enough to fail the term's condition, or else to be for a sister item."""
        sisters = [item for item, maker in self.makers.items() if maker == self.makers[order.item]]
        misses = [
            *([order._replace(quantity=term.quantity - 1)] if term.quantity > 1 else []),
            *([order._replace(days=term.days - 1)] if term.days > 1 else []),
            *(order._replace(customer=each) for each in self.tariff.discounts),
            *(order._replace(zone=each) for each in self.tariff.deliveries),
            *(order._replace(item=each) for each in sisters),
        ]
        return next((miss for miss in misses if not term.covers(miss)), None)

    def say(self, words: str, **facts: object) -> str:
        return say(self._rng, WORDS[words], **facts)

    def _items(self, item: str, setting: str) -> tuple[list[str], str]:
        maker = self.makers[item]
        family = [each for each in self.makers if self.makers[each] == maker]
        free = [each for each in family if (each, setting) in self._free]
        left_out = [each.lower() for each in family if each not in free]
        if setting != "rate" and len(free) > 1 and len(left_out) <= 1 and self._rng.random() < 0.4:
            return free, self.say("by_maker_but" if left_out else "by_maker", maker=maker, item="".join(left_out))
        return [item], self.say("by_item", item=item.lower(), number=self.numbers[item])

    def _condition(self, sort: str) -> tuple[dict[str, Any], str]:
        if sort in ("quantity", "days"):
            least = self._rng.randint(3, 6)
            return {sort: least}, self.say(f"if_{sort}", least=least, below=least - 1)
        if not sort:
            return {}, ""
        names = [*(self.tariff.discounts if sort == "customer" else self.tariff.deliveries)]
        name, is_only = self._rng.choice(names), self._rng.random() < 0.6
        chosen = [each for each in names if (each == name) == is_only]
        return {f"{sort}s": chosen}, self.say(f"if_{sort}" if is_only else f"if_not_{sort}", name=name)
