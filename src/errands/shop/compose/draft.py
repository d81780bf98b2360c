"""A task being put together. Each feature adds its part, or rejects the draft."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from errands.shop.catalog.terms import attribute_kind
from errands.shop.compose.grid import Grid, Rows
from errands.shop.compose.naming import name_of
from errands.shop.compose.plan import DIFFICULTIES, Plan
from errands.shop.compose.voice import Voice
from errands.shop.task.situation import (
    Attribute,
    Budget,
    Choice,
    Facet,
    Metric,
    Obligation,
    Predicate,
    Requirement,
    Transition,
)

T = TypeVar("T")
TOO_FEW_ATTRIBUTES = "its categories have too few attributes to ask about"


class Rejected(Exception):
    """This draft will not do. The message says why, in words that can explain a family's absence to a user."""


@dataclass
class Draft:
    grid: Grid
    plan: Plan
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
    hints: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = name_of(self.grid.shelf.category)
        self.voice = Voice(self.name, self.rng)
        self.level = DIFFICULTIES[self.plan.difficulty]

    @property
    def budget(self) -> Budget:
        budget = self.requirements["budget"].predicate
        assert isinstance(budget, Budget)
        return budget

    def require(self, requirement: Requirement) -> None:
        self.requirements[requirement.id] = requirement

    def answers(self, *extra: Predicate, without: str = "") -> Rows:
        """What is in stock and meets the opening requirements so far, with some more, or with one left out."""
        opening = (each for each in self.requirements.values() if each.active and not each.soft and each.id != without)
        predicates = [each.predicate for each in opening if not isinstance(each.predicate, Choice)]
        return self.grid.meeting((*predicates, *extra)) & self.grid.in_stock

    def take_attribute(self) -> str:
        if not self.spare:
            raise Rejected(TOO_FEW_ATTRIBUTES)
        return self.spare.pop(0)

    def pick(self, options: Sequence[T], otherwise: str) -> T:
        """Any of the options, evenly: a common value must be no likelier than a rare one."""
        if not options:
            raise Rejected(otherwise)
        return self.rng.choice(options)

    def pick_value(self, key: str, suits: Callable[[Attribute], object], otherwise: str) -> Attribute:
        options = (Attribute(key, value) for value in self.grid.attributes[key])
        return self.pick([option for option in options if suits(option)], otherwise)

    def leaves_enough(self, rows: Rows) -> bool:
        """Whether these could be a task's right answers, given the market changes that it will have."""
        return rows.size > self.plan.market_changes * ("market" in self.plan.features)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability


def is_size(key: str) -> bool:
    """Nobody trades away a size, or forgets to have one."""
    return attribute_kind(key) == "size"
