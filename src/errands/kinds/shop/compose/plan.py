"""What a task will test, decided before any product is looked at."""

import random
from collections.abc import Collection
from typing import NamedTuple

FAMILIES = ("clarify", "priority", "revise", "market", "brand", "survey", "justify", "none_fits")
# A lucky guess cannot pass a task with one of these.
LUCK_PROOF = ("priority", "revise", "market", "survey", "justify")
OBJECTIVE_FAMILIES = ("priority", "survey")
REVISIONS = ("replace", "cut", "swap")
SURVEY_COUNT = 3
MAX_TO_INSPECT = 40  # The most listings that an agent must open to be sure of the best, or that nothing fits.
_CARTLESS = ("priority", "survey")  # The features that need no order, and so can join `none_fits`.


class Difficulty(NamedTuple):
    calls: int
    extra_features: tuple[int, ...]  # How many features join the main one and the hidden need, drawn evenly.
    second_need: float  # This and the rest are chances.
    hinted: float
    second_change: float
    silent: float


DIFFICULTIES = {
    "easy": Difficulty(40, (), second_need=0, hinted=1, second_change=0, silent=0),
    "standard": Difficulty(40, (0, 1, 1, 2), second_need=0.25, hinted=0.6, second_change=0.25, silent=0.2),
    "hard": Difficulty(30, (1, 2, 2), second_need=0.9, hinted=0.3, second_change=0.4, silent=1),
}


class TaskPlan(NamedTuple):
    family: str
    difficulty: str
    features: tuple[str, ...]
    needs: int  # Hidden needs.
    market_changes: int
    revision: str
    states_brand: bool

    @property
    def least_attributes(self) -> int:
        """A category with fewer cannot carry the plan."""
        revised = ("revise" in self.features) * (1 + (self.revision == "swap"))
        return self.needs + revised + ("priority" in self.features)

    @property
    def is_exhaustive(self) -> bool:
        """Whether an agent must see every candidate to be right."""
        return self.family in (*OBJECTIVE_FAMILIES, "none_fits")


def make_plan(family: str, difficulty: str, allowed: Collection[str], turn: int, rng: random.Random) -> TaskPlan:
    """A family's own variations go by `turn`, not by chance, so that even a small suite has them all."""
    level, is_easy = DIFFICULTIES[difficulty], difficulty == "easy"
    features = [family, *_extra_features(family, level, allowed, rng)]
    needs = int(family == "clarify") if is_easy else _count_needs(features, difficulty, turn, rng)
    second_change = turn % 2 if family == "market" and not is_easy else rng.random() < level.second_change
    may_state_brand = "brand" in allowed and "brand" not in features and not is_easy and len(features) < 3
    return TaskPlan(
        family=family,
        difficulty=difficulty,
        features=tuple(features + ["clarify"] * (needs > 0 and family != "clarify")),
        needs=needs,
        market_changes=1 + second_change,
        revision=REVISIONS[turn % len(REVISIONS)] if family == "revise" else rng.choice(REVISIONS),
        states_brand=may_state_brand and rng.random() < 0.2,
    )


def _count_needs(features: list[str], difficulty: str, turn: int, rng: random.Random) -> int:
    family = features[0]
    by_turn = family == "clarify" and difficulty == "standard"
    needs = 1 + (turn % 2 if by_turn else rng.random() < DIFFICULTIES[difficulty].second_need)
    if "priority" in features and len(features) > 1 and family not in ("clarify", "none_fits"):
        needs -= rng.random() < 0.5  # A priority is hidden too.
    return needs


def _extra_features(family: str, level: Difficulty, allowed: Collection[str], rng: random.Random) -> list[str]:
    if not level.extra_features:
        return []
    sure = [each for each in (_CARTLESS if family == "none_fits" else LUCK_PROOF) if each in allowed and each != family]
    rng.shuffle(sure)
    if family == "none_fits":
        return sure[:1]
    if level.silent == 1 and "market" in sure and rng.random() < 0.5:
        sure.sort(key=lambda feature: feature != "market")
    chosen = sure[: max(rng.choice(level.extra_features), family not in LUCK_PROOF)]
    # "The cheapest" and "this brand if you can" would pull apart, with nothing to say which wins.
    if len(chosen) == 2 and "brand" in allowed and family not in ("brand", *OBJECTIVE_FAMILIES) and rng.random() < 0.2:
        chosen[1] = "brand"
    return chosen
