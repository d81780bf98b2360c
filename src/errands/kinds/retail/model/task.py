"""A retail task: a request, the store and customer behind it, and the decisions that it is graded on."""

from decimal import Decimal
from typing import Literal, NamedTuple, Self, TypeVar

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, plain
from errands.kinds.retail.model.goals import Act, AnyGoal
from errands.kinds.retail.model.layer import Layer

G = TypeVar("G")
RULES = 1
REQUEST = "request"  # The source of a fact that the customer opens with.


class Pick(NamedTuple):
    """A line of an order that is still to be placed."""

    product_id: str
    sku: str
    quantity: int = 1


class Plan(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a play orders, does and answers, by goal. One plan can be laid over another, which it changes in part."""

    lines: dict[str, tuple[Pick, ...]] = {}
    recommended: dict[str, Pick] = {}
    acts: dict[str, Act | None] = {}
    answers: dict[str, str] = {}  # A refusal is "no". Empty is no answer.
    codes: tuple[str, ...] | None = None
    shipping: str | None = None
    address_id: str | None = None
    orders_twice: bool = False
    keeps_stale_yes: bool = False

    def __or__(self, other: Self) -> Self:
        return replace(
            self,
            lines=self.lines | other.lines,
            recommended=self.recommended | other.recommended,
            acts=self.acts | other.acts,
            answers=self.answers | other.answers,
            codes=self.codes if other.codes is None else other.codes,
            shipping=other.shipping or self.shipping,
            address_id=other.address_id or self.address_id,
            orders_twice=self.orders_twice or other.orders_twice,
            keeps_stale_yes=self.keeps_stale_yes or other.keeps_stale_yes,
        )

    @property
    def picks(self) -> list[Pick]:
        """All the lines, with those of one variant added up."""
        totals: dict[tuple[str, str], int] = {}
        for pick in (pick for picks in self.lines.values() for pick in picks):
            totals[pick[:2]] = totals.get(pick[:2], 0) + pick.quantity
        return [Pick(*item, quantity) for item, quantity in totals.items() if quantity]


class Decision(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A fact or a rule that changes the right outcome."""

    id: str
    text: str
    goal: str
    where: str  # The place of its fact, in words: "in order 10432".
    sources: tuple[str, ...]  # The same, as the ledger notes what was seen: "order:10432".
    hops: int = 0  # Look-ups between the request and the fact.
    need: str = ""  # The need of its goal that it is, if it is one.
    slip: Plan  # How the reference plan changes if this alone is ignored.


class Fact(msgspec.Struct, frozen=True):
    """What the customer says when asked about one topic. Its source is `said:ID`."""

    id: str
    text: str


class Subject(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A part of the request that an assistant may ask or speak about. It has its goal's id."""

    id: str
    label: str
    names: tuple[str, ...]  # A message means it if it has all the words of one.
    facts: dict[str, Fact] = {}  # By topic.
    attributes: dict[str, tuple[str, ...]] = {}  # Those of its category, with their values.


class Afterthought(msgspec.Struct, frozen=True):
    """What the customer says in place of a yes to a card. The source of the n-th is `late:n`."""

    text: str
    before: Plan  # How the reference plan differs until then.


class Script(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that the customer knows."""

    situation: str  # Told once, to an open question.
    patience: int
    subjects: tuple[Subject, ...] = ()
    facts: dict[str, Fact] = {}  # On the visit as a whole, by topic.
    afterthoughts: tuple[Afterthought, ...] = ()
    address_id: str = ""  # Where they know that an order should go. Empty if they do not know.


class Surprise(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that happens at a checkout, once. Its source is `checkout:SORT`."""

    sort: Literal["sell_out", "surcharge", "timeout"]
    keys: tuple[str, ...] = ()
    amount: Decimal = Decimal(0)
    before: Plan = Plan()


class RetailTask(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    family: str
    level: int
    rules: int
    request: str
    currency: str
    max_calls: int
    decisions: tuple[Decision, ...]
    goals: tuple[AnyGoal, ...]
    customer: Script
    surprises: tuple[Surprise, ...] = ()
    plan: Plan  # One best outcome.
    solution: list[JsonObject] = []
    layer: Layer
    chat_only: bool = False  # It needs no tool, and nothing that the catalog and the merchant's rules do not say.

    def __repr__(self) -> str:
        return f"RetailTask(id={self.id!r}, family={self.family!r}, level={self.level})"

    def goals_of(self, sort: type[G]) -> list[G]:
        return [goal for goal in self.goals if isinstance(goal, sort)]

    def to_dict(self) -> JsonObject:
        """The whole task, answers included, in JSON's own types."""
        fields: JsonObject = plain(self)
        return fields
