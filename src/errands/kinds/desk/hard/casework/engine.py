"""The rule engine that says what each expense claim is paid. Money is in pence."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

MILEAGE, EQUIPMENT = "mileage", "equipment"


class CaseFact(NamedTuple):
    """Something that holds, or only seems to. Whoever ignores its decision takes it the other way."""

    decision: str
    stands: bool

    def holds(self, ignored: str | None) -> bool:
        return self.stands != (self.decision == ignored)


class Amendment(NamedTuple):
    """A new limit for one type of expense in one town."""

    fact: CaseFact
    type: str
    town: str
    first: date
    limit: int


class Promotion(NamedTuple):
    fact: CaseFact
    person: str
    first: date


@dataclass
class ExpenseClaim:
    type: str
    person: str
    day: date
    town: str
    merchant: str
    units: int  # Nights, days, miles or guests.
    amount: int
    sent: date
    id: str = ""
    remarks: list[str] = field(default_factory=list)
    bars: list[CaseFact] = field(default_factory=list)  # If one holds, nothing is paid.
    deductions: list[tuple[CaseFact, int]] = field(default_factory=list)
    waiver: CaseFact | None = None  # If it holds, the limit does not apply.
    allowance_used: tuple[CaseFact, int] | None = None  # What an earlier claim has taken of a yearly limit.
    decision: str = ""


@dataclass
class ExpensePolicy:
    limits: dict[str, int]  # For one unit of each type.
    senior_extra: dict[str, int]  # What senior staff get on top.
    seniors: set[str]
    amendments: list[Amendment] = field(default_factory=list)
    promotions: list[Promotion] = field(default_factory=list)

    def limit(self, claim: ExpenseClaim, ignored: str | None = None) -> int:
        """For one unit."""
        amended = [
            each
            for each in self.amendments
            if (each.type, each.town) == (claim.type, claim.town) and each.first <= claim.day
            if each.fact.holds(ignored)
        ]
        limit = max(amended, key=lambda each: each.first).limit if amended else self.limits[claim.type]
        is_senior = claim.person in self.seniors or any(
            each.person == claim.person and each.first <= claim.day and each.fact.holds(ignored)
            for each in self.promotions
        )
        return limit + is_senior * self.senior_extra.get(claim.type, 0)

    def payable(self, claim: ExpenseClaim, ignored: str | None = None) -> int:
        if any(bar.holds(ignored) for bar in claim.bars):
            return 0
        allowed = claim.amount - sum(pence for fact, pence in claim.deductions if fact.holds(ignored))
        if claim.waiver and claim.waiver.holds(ignored):
            return allowed
        used = claim.allowance_used[1] if claim.allowance_used and claim.allowance_used[0].holds(ignored) else 0
        return min(allowed, self.limit(claim, ignored) * claim.units - used)
