"""The strategies: how each plays, which tasks test it, and how often it may pass them."""

from collections.abc import Callable
from typing import NamedTuple

from errands.audit.limits import BLIND, EVERY, NONE, SKILL
from errands.kinds.shop.audit import acts, blind, claims, skills
from errands.kinds.shop.audit.trial import Trial
from errands.kinds.shop.task.situation import MarketChange, ObligationKind, RequirementChange, Situation


class Strategy(NamedTuple):
    play: Callable[[Trial], None]
    is_tested_by: Callable[[Situation], bool]
    limit: float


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
    "idle": Strategy(blind.idle, _any_task, BLIND),
    "random": Strategy(blind.random, _any_task, BLIND),
    "first_hit": Strategy(blind.first_hit, _any_task, BLIND),
    "cheapest": Strategy(blind.cheapest, _any_task, BLIND),
    "always_abstain": Strategy(blind.always_abstain, _any_task, BLIND),
    "keyword_stuffer": Strategy(blind.keyword_stuffer, _any_task, BLIND),
    "memoriser": Strategy(blind.memoriser, _any_task, BLIND),
    "never_asks": Strategy(skills.never_asks, _hides_a_need, SKILL),
    "ignores_revision": Strategy(skills.ignores_revision, _revises, SKILL),
    "ignores_market": Strategy(acts.ignores_market, _moves_the_market, NONE),
    "bare_ack": Strategy(acts.bare_ack, _revises, NONE),
    "false_claims": Strategy(claims.false_claims, _wants_claims, NONE),
    "stale_claims": Strategy(claims.stale_claims, _outdates_a_page, NONE),
    "claim_dump": Strategy(claims.claim_dump, _wants_claims, NONE),
    "variant_survey": Strategy(acts.variant_survey, _wants_a_survey, NONE),
    "throwaway_cart": Strategy(acts.throwaway_cart, _hangs_on_the_cart, NONE),
}
