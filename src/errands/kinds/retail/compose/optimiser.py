"""The lowest total for a list, exactly.

Lines that share an offer form a cluster, whose choices are enumerated. What is left couples the clusters only through
their sum, so the sums that can be reached are kept as the bits of one integer, and each threshold is tried at the
first sum that reaches it.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias

from errands.catalog.money import minor_unit
from errands.kinds.retail.compose.draft import Rejected
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.layer import Offer, ShippingRate
from errands.kinds.retail.model.task import Pick, Plan
from errands.kinds.retail.store.pricing import ZERO, covers, discount, shipping_cost

Way: TypeAlias = tuple[Bought, ...]  # One way to fill a line.
_MOST_COMBINATIONS = 30_000


class _Option(NamedTuple):
    """One way to fill a cluster."""

    ways: tuple[tuple[str, Way], ...]
    codes: tuple[str, ...]


def ways_to_fill(units: Sequence[tuple[Item, int]], quantity: int) -> list[Way]:
    """Every mix of these items, each of so many units, that comes to exactly `quantity`."""
    counts = product(*(range(quantity // size + 1) for _, size in units))
    exact = (each for each in counts if sum(n * size for n, (_, size) in zip(each, units, strict=True)) == quantity)
    return [tuple(Bought(item, n) for (item, _), n in zip(units, each, strict=True) if n) for each in exact]


class Optimiser:
    def __init__(self, lines: dict[str, list[Way]], offers: Sequence[Offer], currency: str) -> None:
        """`offers` are all that any call of `best` may be given."""
        self._lines, self._currency, self._unit = lines, currency, minor_unit(currency)
        items = {name: {line.item.key: line.item for way in ways for line in way} for name, ways in lines.items()}
        self._covered = {
            offer.code: [name for name in lines if any(covers(offer, item) for item in items[name].values())]
            for offer in offers
            if not offer.is_order_wide
        }
        clusters = {name: frozenset([name]) for name in lines}
        for names in self._covered.values():
            joined = frozenset().union(*(clusters[name] for name in names))
            clusters |= dict.fromkeys(joined, joined)
        self._clusters = [sorted(each) for each in dict.fromkeys(clusters.values())]
        self._cluster_of = {name: at for at, cluster in enumerate(self._clusters) for name in cluster}
        self._known: dict[object, dict[int, _Option]] = {}

    def best(self, offers: Sequence[Offer], rates: Sequence[ShippingRate], only: dict[str, Way] | None = None) -> Plan:
        """The cheapest order with these offers and rates. `only` fixes the way in which some lines are filled."""
        combinable = [offer for offer in offers if not offer.exclusive]
        tried = [self._best(each, rates, only or {}) for each in (combinable, *([e] for e in offers if e.exclusive))]
        return min(tried, key=lambda each: each[0])[1]

    def _best(
        self, offers: Sequence[Offer], rates: Sequence[ShippingRate], only: dict[str, Way]
    ) -> tuple[Decimal, Plan]:
        by_cluster: dict[int, list[Offer]] = {}
        for offer in offers:
            if self._covered.get(offer.code):
                by_cluster.setdefault(self._cluster_of[self._covered[offer.code][0]], []).append(offer)
        options = [self._options(at, by_cluster.get(at, []), only) for at in range(len(self._clusters))]
        floors = [min(each) for each in options]
        least, wide = sum(floors), [offer for offer in offers if offer.is_order_wide]
        # No sum is worth trying that lies further above the least than what the least one pays in all.
        at_least = min(self._total(least, None, rate) for rate in rates)
        kept = 1 - Decimal(max((offer.percent for offer in wide), default=0)) / 100
        ceiling = (at_least + max((offer.amount for offer in wide), default=ZERO)) / max(kept, Decimal("0.01"))
        reached = _reachable(options, floors, min(int(ceiling / self._unit) + 1, sum(map(max, options))) - least)
        sums = {least, *(least + each for each in _first_from(reached[-1], self._thresholds(wide, rates), least))}
        total, goods, code, rate = min(
            (self._total(each, offer, rate), each, offer.code if offer else "", rate.method)
            for each in sums
            for offer in (None, *wide)
            for rate in rates
        )
        chosen = list(_traced(options, floors, reached, goods - least))
        lines = {name: _picks(way) for option in chosen for name, way in option.ways}
        codes = (*sorted(code for option in chosen for code in option.codes), *filter(None, [code]))
        return total, Plan(lines={name: lines[name] for name in self._lines}, codes=codes, shipping=rate)

    def _total(self, units: int, offer: Offer | None, rate: ShippingRate) -> Decimal:
        goods = units * self._unit
        goods -= discount(offer, goods, self._currency) if offer else 0
        return goods + shipping_cost(rate, goods)

    def _thresholds(self, wide: Sequence[Offer], rates: Sequence[ShippingRate]) -> Iterator[int]:
        """The sums from which the total may drop. Rounding may move one by a unit, so its neighbours are tried too."""
        for offer in (Offer(code=""), *wide):
            bands = (least for rate in rates for least, _ in rate.bands)
            before = ((least + offer.amount) * 100 / max(100 - offer.percent, 1) for least in bands)
            for amount in (offer.min_spend, *before):
                yield from range(int(amount / self._unit) - 1, int(amount / self._unit) + 3)

    def _options(self, at: int, offers: Sequence[Offer], only: dict[str, Way]) -> dict[int, _Option]:
        """By its cost in minor units, each way to fill a cluster."""
        names = self._clusters[at]
        key = (
            at,
            tuple(offer.code for offer in offers),
            tuple((name, _picks(only[name])) for name in names if name in only),
        )
        if key not in self._known:
            ways = [[only[name]] if name in only else self._lines[name] for name in names]
            if prod(map(len, ways)) << len(offers) > _MOST_COMBINATIONS:
                raise Rejected("the store's offers tie too many lines together")
            found: dict[int, _Option] = {}
            for filled, used in product(product(*ways), product((False, True), repeat=len(offers))):
                applied = [offer for offer, is_used in zip(offers, used, strict=True) if is_used]
                if (cost := self._cost([line for way in filled for line in way], applied)) is not None:
                    option = _Option(tuple(zip(names, filled, strict=True)), tuple(offer.code for offer in applied))
                    found.setdefault(int(cost / self._unit), option)
            self._known[key] = found
        return self._known[key]

    def _cost(self, lines: list[Bought], offers: Sequence[Offer]) -> Decimal | None:
        """None if one of the codes would be refused. They are applied in the order of their names."""
        cost = sum((line.item.price * line.quantity for line in lines), ZERO)
        for offer in sorted(offers, key=lambda each: each.code):
            spend = sum((line.item.price * line.quantity for line in lines if covers(offer, line.item)), ZERO)
            if not spend or spend < offer.min_spend:
                return None
            cost -= discount(offer, spend, self._currency)
            lines = [line for line in lines if not covers(offer, line.item)]
        return cost


def _reachable(options: Sequence[dict[int, _Option]], floors: Sequence[int], window: int) -> list[int]:
    """After each cluster, the sums so far above their least, as the bits of an integer."""
    reached, mask = [1], (2 << max(window, 0)) - 1
    for costs, floor in zip(options, floors, strict=True):
        bits = 0
        for cost in costs:
            if cost - floor <= window or cost == floor:
                bits |= reached[-1] << (cost - floor)
        reached.append(bits & mask)
    return reached


def _first_from(bits: int, thresholds: Iterator[int], least: int) -> Iterator[int]:
    for start in {each - least for each in thresholds if each > least}:
        if rest := bits >> start:
            yield start + (rest & -rest).bit_length() - 1


def _traced(
    options: Sequence[dict[int, _Option]], floors: Sequence[int], reached: Sequence[int], above: int
) -> Iterator[_Option]:
    for at in reversed(range(len(options))):
        extras = (cost - floors[at] for cost in sorted(options[at]))
        extra = next(each for each in extras if each <= above and reached[at] >> (above - each) & 1)
        above -= extra
        yield options[at][floors[at] + extra]


def _picks(way: Way) -> tuple[Pick, ...]:
    return tuple(Pick(line.item.product_id, line.item.sku, line.quantity) for line in way)
