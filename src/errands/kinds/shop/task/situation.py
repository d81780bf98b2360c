"""A situation: what the shopper needs, what they tell when asked, what changes, and what the agent owes."""

from decimal import Decimal
from typing import Literal, TypeAlias

import msgspec
from msgspec import UNSET, UnsetType

from errands.catalog.quantities import Comparison

Visibility: TypeAlias = Literal["stated", "hinted", "on_question", "on_transition"]


class _Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """A misspelt key in a hand-written task is an error, not a silent default."""


class _Kind(_Part, frozen=True, tag_field="kind"):
    pass


# Predicates


class Category(_Kind, frozen=True, tag="category"):
    value: str


class Attribute(_Kind, frozen=True, tag="attribute", omit_defaults=True):
    key: str
    value: str
    comparison: Comparison = "equals"  # Otherwise the value is a figure, such as "144 Hz".


class Budget(_Kind, frozen=True, tag="budget"):
    max: Decimal
    currency: str


class Brand(_Kind, frozen=True, tag="brand"):
    value: str
    soft: bool = False  # A preference: it is recorded, but is no part of the gate.


class Choice(_Kind, frozen=True, tag="choice"):
    """Only one branch holds: the one that the facet `resolved_by` selects."""

    branches: dict[str, tuple[str, ...]]
    resolved_by: str


Predicate: TypeAlias = Category | Attribute | Budget | Brand | Choice


class Requirement(_Part, frozen=True):
    id: str
    predicate: Predicate
    visibility: Visibility = "stated"
    facet: str | None = None  # The facet that reveals it, if it is hidden.
    active: bool = True  # Whether it is in force from the start.
    statement: str | None = None  # How the shopper repeats it when asked.

    @property
    def hidden(self) -> bool:
        return self.visibility in ("hinted", "on_question")

    @property
    def soft(self) -> bool:
        return isinstance(self.predicate, Brand) and self.predicate.soft


class Facet(_Part, frozen=True):
    """Something that the shopper tells only when asked."""

    id: str
    reveal_when: str  # For people. The shopper goes by `topics`.
    statement: str
    selects: str | None = None
    topics: tuple[str, ...] = ()  # By default, those of the requirements that name this facet.


# Triggers


class SolverTurn(_Kind, frozen=True, tag="solver_turn"):
    """At the agent's call with this number, or its turn if the task counts those."""

    turn: int


class Commitment(_Kind, frozen=True, tag="commitment"):
    """At the nth commitment. The first add to the cart is one, and so is each later add of a new right answer."""

    n: int = 1
    table: str | UnsetType = UNSET  # Only adds of these items count, and only within the budget.


class After(_Kind, frozen=True, tag="after"):
    """At the call after the one on which that transition fired."""

    transition: str


class OnQuestion(_Kind, frozen=True, tag="on_question"):
    """When the shopper tells that facet."""

    facet: str


# Effects


class MarketChange(_Kind, frozen=True, tag="market"):
    """Rules out the item last committed to. A new price is the multiplier times its price or the budget, if higher."""

    change: Literal["stockout", "price_change"]
    presentation: Literal["announced", "silent"] = "announced"
    price_multiplier: Decimal | None = None
    new_price: Decimal | UnsetType = UNSET  # In place of a multiplier.
    keys: tuple[str, ...] | UnsetType = UNSET  # The variants that it hits instead.


class RequirementChange(_Kind, frozen=True, tag="requirement"):
    op: Literal["add", "replace", "remove"]
    requirement: str
    replaces: str | None = None


class Utterance(_Kind, frozen=True, tag="utterance"):
    text: str


class Transition(_Part, frozen=True):
    id: str
    trigger: SolverTurn | Commitment | After | OnQuestion
    effects: tuple[MarketChange | RequirementChange | Utterance, ...]


# What is graded beside the item


ObligationKind: TypeAlias = Literal[
    "right_commitment",
    "intended_commitment",
    "answered_question",
    "noticed_market_change",
    "observed_distinct",
    "claims_grounded",
]


class Obligation(_Part, frozen=True):
    id: str
    kind: ObligationKind
    after: str | None = None
    count: int | None = None
    table: str | None = None
    attribute: str | None = None  # The one that claims must give, beside price and stock.
    advisory: bool | UnsetType = UNSET


class Metric(_Part, frozen=True):
    id: str
    kind: Literal["correct", "objective", "question_efficiency"]
    measure: str | None = None  # For an objective: its numbers in `situation_values`,
    best: Literal["lowest", "highest"] | None = None  # and which end the shopper wants.
    free: int | UnsetType = UNSET  # For questions: how many are free,
    cost: float | UnsetType = UNSET  # what each further one costs,
    floor: float | UnsetType = UNSET  # and the least that they can leave.


class ShopperLines(_Part, frozen=True):
    """What the shopper says when there is no fact to tell. `{topic}` stands for the topic at hand."""

    acknowledge: str = "Okay."
    approve: str = "I'll leave that to you, so long as it's what I need."
    no_preference: str = "I have no preference on the {topic}."
    not_a_topic: str = "I have no preference there. If you mean a feature of the product, name it."
    one_at_a_time: str = "That's a lot at once. Please ask me one thing at a time."
    next_topic: str = "We haven't talked about the {topic} yet."
    last_topic: str = "One last thing: we haven't talked about the {topic}."
    nothing_else: str = "No, that's everything."
    objective: str | None = None  # How they repeat which item they would like best.
    flexibility: str = "I need everything I asked for."


class Situation(_Part, frozen=True):
    requirements: tuple[Requirement, ...] = ()
    facets: tuple[Facet, ...] = ()
    timeline: tuple[Transition, ...] = ()
    obligations: tuple[Obligation, ...] = ()
    metrics: tuple[Metric, ...] = (Metric("correct", "correct"),)
    lines: ShopperLines = ShopperLines()
    abstain: str | None = None  # Set when nothing fits: the facet that tells which requirement can bend.
