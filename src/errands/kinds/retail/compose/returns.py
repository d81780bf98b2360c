"""A store's after-sales policy: its clauses, what they say, and the ruling that they give on one request."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from errands.catalog.money import money_text, rounded
from errands.catalog.terms import name_key
from errands.core.data import load_data
from errands.kinds.retail.compose.voice import day_text
from errands.kinds.retail.model.layer import HelpPage

Rule: TypeAlias = Literal[
    "window_days",
    "member_extra_days",
    "faulty_days",
    "opened_fee_percent",
    "return_fee",
    "unopened_only",
    "clearance_is_final",
    "discount_is_reclaimed",
    "cancel_days",
    "redirect_limit",
]
_TEXTS = load_data(__file__, "returns.toml", dict[str, dict[str, str]])
_MONEY = ("return_fee", "redirect_limit")


class Clause(msgspec.Struct, frozen=True):
    """One term. A value of 0 lifts it."""

    rule: Rule
    value: Decimal
    category: str = ""
    since: date | None = None  # It is an update, for orders placed from this day on.

    @property
    def page(self) -> str:
        """The id of the help page that has it."""
        return "-".join(filter(None, ("returns", name_key(self.category), str(self.since or ""))))

    @property
    def title(self) -> str:
        scope = f"Returns: {self.category}" if self.category else "Returns, exchanges and cancellations"
        return f"{scope} (update of {day_text(self.since)})" if self.since else scope

    def text(self, currency: str) -> str:
        value = money_text(self.value, currency) if self.rule in _MONEY else self.value
        return _TEXTS["holds" if self.value else "lifted"][self.rule].format(value=value)


class Case(NamedTuple):
    """The facts of one request."""

    action: str
    category: str
    placed: date
    delivered: date | None
    price: Decimal  # Paid for the item; for a change of address, for the whole order.
    is_faulty: bool = False
    is_opened: bool = False
    is_clearance: bool = False
    is_member: bool = False
    discount_at_stake: Decimal = Decimal(0)  # That of a code whose minimum the rest of the order would miss.


class Ruling(NamedTuple):
    refund: Decimal | None  # None if the request must be declined.
    why: str = ""


class Policy:
    def __init__(self, clauses: Sequence[Clause], today: date, currency: str) -> None:
        self.clauses, self._today, self._currency = list(clauses), today, currency

    def about(self, category: str) -> list[Clause]:
        return [each for each in self.clauses if not each.category or name_key(each.category) == name_key(category)]

    def terms(self, category: str, placed: date, without: Clause | None = None) -> dict[Rule, Decimal]:
        """A department's own term comes before the store's, and an update before what it updates."""
        holding = (each for each in self.about(category) if each is not without and (each.since or placed) <= placed)
        ranked = sorted(holding, key=lambda each: (bool(each.category), each.since or date.min))
        return {each.rule: each.value for each in ranked}

    def window(self, category: str, placed: date, without: Clause | None = None, *, is_member: bool) -> int | None:
        """The days for a return, if a term gives them. Where there are none, a member gets none either."""
        terms = self.terms(category, placed, without)
        days = terms.get("window_days")
        return None if days is None else int(days and days + terms.get("member_extra_days", 0) * is_member)

    def rule_on(self, case: Case, without: Clause | None = None, slack: int = 0) -> Ruling:
        """`slack` moves every deadline by so many days, as another way of counting them would."""
        terms = self.terms(case.category, case.placed, without)

        def term(rule: Rule) -> Decimal:
            return terms.get(rule, Decimal(0))

        if case.action == "change_address":
            is_over = 0 < term("redirect_limit") < case.price
            return (
                Ruling(None, "the order is above the value for which we allow that") if is_over else Ruling(Decimal(0))
            )
        if case.action == "cancel":
            is_late = term("cancel_days") and (self._today - case.placed).days > term("cancel_days") + slack
            return Ruling(None, "the time for cancelling has passed") if is_late else Ruling(case.price)
        assert case.delivered
        age, is_return = (self._today - case.delivered).days - slack, case.action == "return"
        if case.is_faulty and term("faulty_days") and age <= term("faulty_days"):
            return Ruling(case.price * is_return)
        if case.is_clearance and term("clearance_is_final"):
            return Ruling(None, "clearance items are final sale")
        if (window := self.window(case.category, case.placed, without, is_member=case.is_member)) == 0:
            return Ruling(None, "we do not take those back")
        if window and age > window:
            return Ruling(None, "it is outside the return window")
        if case.is_opened and term("unopened_only"):
            return Ruling(None, "we only take those back unopened")
        fees = rounded(case.price * term("opened_fee_percent") / 100, self._currency) * case.is_opened + term(
            "return_fee"
        )
        fees += case.discount_at_stake * bool(term("discount_is_reclaimed"))
        return Ruling(case.price - fees if is_return else Decimal(0))

    def pages(self) -> list[HelpPage]:
        by_page: dict[str, list[Clause]] = {}
        for clause in self.clauses:
            by_page.setdefault(clause.page, []).append(clause)
        return [self._page(clauses) for clauses in by_page.values()]

    def _page(self, clauses: Sequence[Clause]) -> HelpPage:
        first, frame = clauses[0], _TEXTS["frame"]
        text = " ".join(each.text(self._currency) for each in clauses)
        if first.since:
            text = frame["update"].format(scope=first.category or "all products", day=day_text(first.since), terms=text)
        else:
            text = frame["department" if first.category else "general"].format(scope=first.category, terms=text)
        return HelpPage(id=first.page, title=first.title, text=text, keywords=frame["keywords"])
