"""A hire shop's tariff: standard terms, special terms that replace them, and the price of an order."""

from collections.abc import Sequence
from typing import NamedTuple


class HireOrder(NamedTuple):
    item: str
    customer: str
    zone: str
    quantity: int
    days: int
    cover: bool


class SpecialTerm(NamedTuple):
    """It gives one setting another value, on orders that meet all its conditions."""

    setting: str
    value: float
    items: Sequence[str]
    customers: Sequence[str]
    zones: Sequence[str]
    quantity: int = 1  # The least.
    days: int = 1

    def covers(self, order: HireOrder) -> bool:
        is_named = order.item in self.items and order.customer in self.customers and order.zone in self.zones
        return is_named and order.quantity >= self.quantity and order.days >= self.days


class Tariff(NamedTuple):
    """Money is in pounds, and shares are in percent."""

    rates: dict[str, float]
    discounts: dict[str, int]
    deliveries: dict[str, int]
    cover: int
    free_over: float
    is_cover_discounted: bool
    is_delivery_taxed: bool

    def price(self, order: HireOrder, terms: Sequence[SpecialTerm]) -> float:
        """page.html works the same way."""
        given: dict[str, float] = {"least_days": 1, "most_days": 99, "reduction": 0, "vat": 20, "cover": self.cover}
        given |= {"rate": self.rates[order.item], "discount": self.discounts[order.customer]}
        given |= {"delivery": self.deliveries[order.zone]}
        given |= {term.setting: term.value for term in terms if term.covers(order)}
        full = given["rate"] * order.quantity * min(max(order.days, given["least_days"]), given["most_days"])
        hire = full * (1 - given["reduction"] / 100) * (1 - given["discount"] / 100)
        cover = order.cover * (hire if self.is_cover_discounted else full) * given["cover"] / 100
        delivery, taxed = (0 if hire > self.free_over else given["delivery"]), 1 + given["vat"] / 100
        return (hire + cover) * taxed + delivery * (taxed if self.is_delivery_taxed else 1)
