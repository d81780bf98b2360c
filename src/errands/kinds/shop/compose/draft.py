"""A task being put together. Each feature adds its part, or rejects the draft."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from errands.catalog.naming import name_of
from errands.catalog.quantities import direction
from errands.catalog.terms import attribute_kind
from errands.kinds.shop.compose.plan import DIFFICULTIES, TaskPlan
from errands.kinds.shop.compose.variant_table import RowMasks, VariantTable
from errands.kinds.shop.compose.voice import Voice
from errands.kinds.shop.task.situation import (
    Attribute,
    Brand,
    Budget,
    Facet,
    Metric,
    Obligation,
    Requirement,
    Transition,
)

T = TypeVar("T")
W = TypeVar("W", bound=Attribute | Brand)
TOO_FEW_ATTRIBUTES = "the category has too few attributes to ask about"
TOO_FEW_SHARE = "too few items in stock share a value"
ALL_CAN_BE_HAD = "whatever might be asked for is in stock"


class DraftRejected(Exception):
    """This draft will not do. The message says why, and may be shown to explain a family's absence."""


@dataclass
class TaskDraft:
    variants: VariantTable
    plan: TaskPlan
    rng: random.Random
    spare: list[str] = field(default_factory=list)  # Attributes that have no part yet; they are taken from the front.
    requirements: dict[str, Requirement] = field(default_factory=dict)
    facets: list[Facet] = field(default_factory=list)
    timeline: list[Transition] = field(default_factory=list)
    obligations: list[Obligation] = field(default_factory=list)
    metric: Metric = Metric("correct", "correct")  # noqa: RUF009 - it is frozen
    tables: dict[str, int] = field(default_factory=dict)  # Those that are not a requirement's own.
    lines: dict[str, str] = field(default_factory=dict)
    abstain: str | None = None
    # The request is its opening, then these in any order, then the hints, then the instructions.
    opening: str = ""
    wishes: list[str] = field(default_factory=list)
    hinted: list[str] = field(default_factory=list)  # The topics of hidden needs.
    hints: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = name_of(self.variants.contents.category)
        self.voice = Voice(self.name, self.variants.labels, self.rng)
        self.level = DIFFICULTIES[self.plan.difficulty]

    @property
    def budget(self) -> Budget:
        budget = self.requirements["budget"].predicate
        assert isinstance(budget, Budget)
        return budget

    def require(self, requirement: Requirement) -> None:
        self.requirements[requirement.id] = requirement

    def answers(self, without: str = "") -> RowMasks:
        """What is in stock and meets the opening requirements so far, or all of them but one."""
        opening = (each for each in self.requirements.values() if each.active and not each.soft and each.id != without)
        return self.variants.meeting(each.predicate for each in opening) & self.variants.in_stock

    def take_attribute(self) -> str:
        if not self.spare:
            raise DraftRejected(TOO_FEW_ATTRIBUTES)
        return self.spare.pop(0)

    def pick(self, options: Sequence[T], otherwise: str) -> T:
        """Any of the options, evenly: a common value must be no likelier than a rare one."""
        if not options:
            raise DraftRejected(otherwise)
        return self.rng.choice(options)

    def values(self, key: str) -> list[Attribute]:
        """All that a shopper might ask of an attribute."""
        return self.variants.wishes[key]

    def pick_available(self, wishes: Sequence[W]) -> W:
        """A wish that enough of the answers so far meet."""
        answers, of, too_few = self.answers().sure, self.variants.of, self._lost_to_the_market()
        return self.pick([each for each in wishes if (answers & of(each).sure).bit_count() > too_few], TOO_FEW_SHARE)

    def pick_unavailable(self, wishes: Sequence[W]) -> W:
        """A wish that none of the answers so far could be taken to meet."""
        answers = self.answers()
        return self.pick([each for each in wishes if not (answers & self.variants.of(each)).plausible], ALL_CAN_BE_HAD)

    def leaves_enough(self, rows: RowMasks) -> bool:
        """Whether these could be a task's right answers, given the market changes that it will have."""
        return rows.size > self._lost_to_the_market()

    def _lost_to_the_market(self) -> int:
        return self.plan.market_changes * ("market" in self.plan.features)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability


def is_size(key: str) -> bool:
    """Nobody trades away a size, or forgets to have one. A screen's, of which more is better, is another matter."""
    return attribute_kind(key) == "size" and direction(key, "") == "equals"
