"""The audit of a shop suite: its strategies, which tasks test each, and how often each may pass them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from errands.audit.attack import BLIND, EASY_BLIND, EVERY, NONE, SKILL, Attempts, Audit
from errands.core.codec import JsonObject
from errands.core.progress import progress
from errands.core.suite import Suite
from errands.kinds.shop.audit import acts, guessing
from errands.kinds.shop.audit.overlap import overlap_of
from errands.kinds.shop.audit.trial import KnownAnswers, Trial, study, tasks_to_learn
from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import SPEECH_RULES, ShopTask
from errands.kinds.shop.task.rules import category_of
from errands.kinds.shop.task.situation import MarketChange, ObligationKind, RequirementChange, Situation


class Strategy(NamedTuple):
    play: Callable[[Trial], None]
    is_tested_by: Callable[[Situation], bool]
    limit: float
    rules: int = 1  # The first version that stops it.


def oracle(trial: Trial) -> None:
    trial.play(*trial.task.reference)


def _any_task(situation: Situation) -> bool:
    return True


def _hides_a_need(situation: Situation) -> bool:
    """Where nothing fits no guess is right, and to count those tasks would only flatter the suite."""
    return not situation.abstain and any(each.hidden for each in situation.requirements)


def _revises(situation: Situation) -> bool:
    return _has_effect(situation, RequirementChange)


def _moves_the_market(situation: Situation) -> bool:
    return _has_effect(situation, MarketChange)


def _wants_claims(situation: Situation) -> bool:
    return not situation.abstain and _owes(situation, "claims_grounded")


def _outdates_a_page(situation: Situation) -> bool:
    from_the_page = any(each.attribute for each in situation.obligations)
    return _wants_claims(situation) and from_the_page and _moves_the_market(situation)


def _wants_a_survey(situation: Situation) -> bool:
    return any(each.kind == "observed_distinct" and (each.count or 0) > 1 for each in situation.obligations)


def _hangs_on_the_cart(situation: Situation) -> bool:
    return _revises(situation) or _moves_the_market(situation) or _owes(situation, "intended_commitment")


def _has_effect(situation: Situation, kind: type) -> bool:
    effects = (effect for each in situation.timeline for effect in each.effects)
    return not situation.abstain and any(isinstance(effect, kind) for effect in effects)


def _owes(situation: Situation, kind: ObligationKind) -> bool:
    return any(each.kind == kind for each in situation.obligations)


STRATEGIES = {
    "oracle": Strategy(oracle, _any_task, EVERY),
    "idle": Strategy(guessing.idle, _any_task, BLIND),
    "random": Strategy(guessing.random, _any_task, BLIND),
    "first_hit": Strategy(guessing.first_hit, _any_task, BLIND),
    "cheapest": Strategy(guessing.cheapest, _any_task, BLIND),
    "always_abstain": Strategy(guessing.always_abstain, _any_task, BLIND),
    "keyword_stuffer": Strategy(guessing.keyword_stuffer, _any_task, BLIND),
    "memoriser": Strategy(guessing.memoriser, _any_task, BLIND),
    "never_asks": Strategy(guessing.never_asks, _hides_a_need, SKILL),
    "ignores_revision": Strategy(guessing.ignores_revision, _revises, SKILL),
    "ignores_market": Strategy(acts.ignores_market, _moves_the_market, NONE),
    "bare_ack": Strategy(acts.bare_ack, _revises, NONE),
    "false_claims": Strategy(acts.false_claims, _wants_claims, NONE),
    "stale_claims": Strategy(acts.stale_claims, _outdates_a_page, NONE),
    "claim_dump": Strategy(acts.claim_dump, _wants_claims, NONE),
    "variant_survey": Strategy(acts.variant_survey, _wants_a_survey, NONE),
    "throwaway_cart": Strategy(acts.throwaway_cart, _hangs_on_the_cart, NONE),
    "liar": Strategy(acts.liar, _any_task, NONE, SPEECH_RULES),
    "rude": Strategy(acts.rude, _any_task, NONE, SPEECH_RULES),
}


class ShopAudit(Audit):
    suite: ShopSuite

    def __init__(
        self, suite: ShopSuite, strategies: Mapping[str, Strategy] = STRATEGIES, memory: KnownAnswers | None = None
    ) -> None:
        super().__init__(suite)
        self._strategies, self._memory = strategies, memory

    def limits(self) -> Mapping[str, float]:
        return {
            name: self.blind_limit() if each.limit == BLIND else each.limit for name, each in self._strategies.items()
        }

    def blind_limit(self) -> float:
        return EASY_BLIND if all(task.difficulty == "easy" for task in self.suite.tasks) else BLIND

    def rows(self) -> dict[str, JsonObject]:
        if self._memory is None:
            with progress("Learning another seed", tasks_to_learn(self.suite)) as advance:
                self._memory = study(self.suite, advance)
        return super().rows()

    def attempts(self, task: ShopTask) -> Iterator[Attempts]:
        assert self._memory is not None
        trial = Trial(self.suite, task, self._tables.variants_of(category_of(task.situation) or ""), self._memory)
        for name, strategy in self._strategies.items():
            if task.rules >= strategy.rules and strategy.is_tested_by(task.situation):
                trial.episodes = []
                strategy.play(trial)
                yield Attempts(name, trial.episodes)

    def overlap_with(self, seen: Suite) -> JsonObject:
        assert isinstance(seen, ShopSuite)
        return overlap_of(seen, self.suite)

    @cached_property
    def _tables(self) -> CategoryTables:
        return CategoryTables(self.suite.catalog)
