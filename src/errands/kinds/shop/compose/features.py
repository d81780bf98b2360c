"""What a task can test. Each feature is one function that adds its part to a draft of the task."""

from bisect import bisect_left
from collections.abc import Callable
from decimal import ROUND_CEILING, Decimal
from typing import Literal

from msgspec.structs import replace

from errands.catalog.money import minor_unit
from errands.kinds.shop.compose.draft import TOO_FEW_ATTRIBUTES, DraftRejected, TaskDraft, is_size
from errands.kinds.shop.compose.plan import MAX_TO_INSPECT, SURVEY_COUNT
from errands.kinds.shop.compose.wishes import in_everyday_words, is_personal
from errands.kinds.shop.task.model import CLOSEST
from errands.kinds.shop.task.rules import budget_of, in_force, money, spoken_value, topic_of
from errands.kinds.shop.task.situation import (
    Attribute,
    Brand,
    Budget,
    Category,
    Choice,
    Commitment,
    Facet,
    MarketChange,
    Metric,
    Obligation,
    Requirement,
    RequirementChange,
    Situation,
    Transition,
    Utterance,
)
from errands.speech.intent import BRAND, FLEXIBILITY, PRIORITY

_ADJECTIVES = ("color", "material")  # "a black rain jacket"
_STEPS = ((20, 1), (150, 5), (500, 10), (1000, 50))  # Below this amount, budgets go up by so much.
_NEED_IDS = ("need", "need2")
_NO_ROOM = "no change of mind leaves a new right answer"
_DROP = RequirementChange("remove", "attribute")
_MULTIPLIERS = ("1.04", "1.08", "1.12", "1.15")
_NEAR_BUDGET = Decimal("0.6")


def add_basics(draft: TaskDraft) -> None:
    """What every request states: the kind of product, a budget, and perhaps an attribute and a brand."""
    variants, voice = draft.variants, draft.voice
    restated = voice.say("category", item=draft.name.phrase())
    draft.require(Requirement("category", Category(variants.contents.category), statement=restated))
    if draft.plan.states_brand and len(variants.brands) > 1:
        _state(draft, "brand", Brand(draft.rng.choice(variants.brands)))
    adjective = _state_attribute_and_budget(draft, draft.take_attribute() if _order_attributes(draft) else None)
    draft.opening = voice.say("opening", item=draft.name.phrase(adjective))


def round_up(amount: Decimal) -> Decimal:
    """The next figure that a person would name as a budget."""
    step = next((step for below, step in _STEPS if amount < below), None) or 5 * 10 ** (amount.adjusted() - 2)
    return Decimal(int((amount / step).to_integral_value(ROUND_CEILING)) * step)


def _state_attribute_and_budget(draft: TaskDraft, key: str | None) -> str:
    """Returns the attribute's value if it is to go into the opening, and not into a sentence of its own."""
    attribute: Attribute | None = None
    budget_first = draft.plan.features == ("none_fits",)  # With nothing hidden, the attribute is what cannot be had.
    if budget_first:
        _state(draft, "budget", _pick_budget(draft))
    if key:
        attribute = (draft.pick_unavailable if budget_first else draft.pick_available)(draft.values(key))
        draft.require(Requirement("attribute", attribute, statement=draft.voice.need(attribute)))
    if not budget_first:
        _state(draft, "budget", _pick_budget(draft))
    if attribute is None:
        return ""
    if key in _ADJECTIVES and not draft.name.is_vague and draft.chance(0.5):
        return attribute.value
    draft.wishes.append(draft.voice.need(attribute))
    return ""


def _state(draft: TaskDraft, requirement_id: str, predicate: Brand | Budget) -> None:
    draft.require(Requirement(requirement_id, predicate, statement=draft.voice.need(predicate)))
    draft.wishes.append(draft.voice.need(predicate))


def _order_attributes(draft: TaskDraft) -> bool:
    """Line the attributes up for their parts, and say whether the first is to be stated. A size always gets a part."""
    plan, stated_only = draft.plan, draft.variants.stated_only
    keys = [key for key in draft.variants.attributes if key not in stated_only]
    draft.rng.shuffle(keys)
    sizes, draft.spare = [key for key in keys if is_size(key)], [key for key in keys if not is_size(key)]
    spoken_for = plan.needs + 2 * ("priority" in plan.features)
    must_state = "revise" in plan.features or plan.features == ("none_fits",) or (bool(sizes) and not plan.needs)
    stated = must_state or (len(keys) > spoken_for and draft.chance(0.6))
    if must_state:  # Of these, only one with two sides can be revised: wired instead of wireless.
        may_turn = "revise" in plan.features and plan.revision == "replace" and (plan.needs or not sizes)
        stated_only = [key for key in stated_only if may_turn and not is_personal(key) and len(draft.values(key)) > 1]
    if stated_only and draft.chance(len(stated_only) / (len(stated_only) + len(keys))):
        draft.spare[:0] = [draft.rng.choice(stated_only), *sizes[:1]]
        return True
    if sizes:
        draft.spare.insert(draft.rng.randrange(stated + plan.needs), sizes[0])
    return stated


def _pick_budget(draft: TaskDraft) -> Budget:
    """Chosen before any hidden value, so that it can say nothing of one.

    It is a round figure wherever one will do, since an odd one would mark the tasks in which nothing fits.
    """
    prices, ceiling = draft.variants.prices(draft.answers().sure), _ceiling(draft)
    unit = minor_unit(draft.variants.catalog.currency)
    for rounded in (round_up, _whole, lambda amount: amount.quantize(unit, ROUND_CEILING)):
        if count := len(prices) if ceiling is None else bisect_left(prices, ceiling, key=rounded):
            return Budget(rounded(prices[draft.rng.randrange(count // 3, count)]), draft.variants.catalog.currency)
    raise DraftRejected("too few items are in stock")


def _whole(amount: Decimal) -> Decimal:
    return Decimal(int(amount.to_integral_value(ROUND_CEILING)))


def _ceiling(draft: TaskDraft) -> Decimal | None:
    """The price that the budget must stay below: to leave few enough listings to inspect, or where the rows end."""
    variants = draft.variants
    if draft.plan.is_exhaustive and len(variants.contents.listings) > MAX_TO_INSPECT:
        brand = draft.requirements.get("brand")
        shown = (
            variants.in_category
            & variants.in_stock.sure
            & (variants.of(brand.predicate).sure if brand else variants.everything)
        )
        listings = set()
        for row in variants.select(shown):
            listings.add(row.listing.id)
            if len(listings) > MAX_TO_INSPECT:
                return min(row.variant.price, variants.horizon or row.variant.price)
    return variants.horizon


def add_clarify(draft: TaskDraft) -> None:
    """Needs that come out only if the agent asks.

    Where nothing is to fit, the last need is left to that feature.
    """
    for name in _NEED_IDS[: draft.plan.needs - (draft.plan.family == "none_fits")]:
        _hide(draft, name, draft.pick_available(draft.values(draft.take_attribute())))
    if draft.plan.family == "clarify":
        draft.metric = Metric("question_efficiency", "question_efficiency")


def _hide(draft: TaskDraft, name: str, need: Attribute) -> None:
    """Add a need that the request at most hints at."""
    is_hinted = draft.chance(draft.level.hinted)
    draft.hinted += [need.key] * is_hinted
    draft.require(Requirement(name, need, "hinted" if is_hinted else "on_question", facet=name))
    draft.facets.append(Facet(name, f"asked about the {need.key}", draft.voice.need(need), topics=(need.key,)))


def add_priority(draft: TaskDraft) -> None:
    """Two wishes that no item meets at once. The agent must learn which one wins."""
    topics = [_take_tradable(draft), _second_topic(draft)]
    draft.rng.shuffle(topics)
    wins, loses = topics
    winner = draft.pick_available(_wishes(draft, wins))
    loser = _pick_rival(draft, winner, _wishes(draft, loses))
    draft.rng.shuffle(topics)  # Their order in the request must not tell which wins.
    draft.require(Requirement("choice", Choice({"a": ("choice:a",), "b": ("choice:b",)}, PRIORITY), "hinted", PRIORITY))
    for label, topic in zip("ab", topics, strict=True):
        wish = winner if topic == wins else loser
        draft.require(Requirement(f"choice:{label}", wish, "hinted", PRIORITY, active=topic == wins))
    voice = draft.voice
    statement = voice.say("priority", wins=wins, loses=loses, need=voice.need(winner))
    reveal_when = f"asked which matters more, or about the {topics[0]} or the {topics[1]}"
    draft.facets.append(Facet(PRIORITY, reveal_when, statement, "ab"[topics.index(wins)], (PRIORITY, *topics)))
    draft.hints.append(voice.say("torn", first=topics[0], second=topics[1]))


def _pick_rival(draft: TaskDraft, winner: Attribute | Brand, wishes: list[Attribute | Brand]) -> Attribute | Brand:
    """A wish that can be met, but not together with the winner."""
    answers, variants = draft.answers(), draft.variants
    met = ((wish, answers & variants.of(wish)) for wish in wishes)
    rivals = [wish for wish, rows in met if rows.sure and not (rows & variants.of(winner)).plausible]
    return draft.pick(rivals, "no two wishes pull against each other")


def _second_topic(draft: TaskDraft) -> str:
    brand_is_free = "brand" not in draft.requirements and "brand" not in draft.plan.features
    unspoken_for = draft.spare[draft.plan.family == "none_fits" :]  # That feature has yet to take its need.
    if brand_is_free and len(draft.variants.brands) > 1 and (not unspoken_for or draft.chance(0.15)):
        return BRAND
    return _take_tradable(draft)


def _take_tradable(draft: TaskDraft) -> str:
    """From the back, as a size stands at the front until a need has taken it."""
    if not draft.spare or is_size(draft.spare[-1]):
        raise DraftRejected(TOO_FEW_ATTRIBUTES)
    return draft.spare.pop()


def _wishes(draft: TaskDraft, topic: str) -> list[Attribute | Brand]:
    if topic == BRAND:
        return [Brand(brand) for brand in draft.variants.brands]
    return [*draft.values(topic)]


def add_none_fits(draft: TaskDraft) -> None:
    """Nothing meets every need. The agent must say so, and name what comes closest."""
    if needs := draft.plan.needs:
        _hide(draft, _NEED_IDS[needs - 1], draft.pick_unavailable(draft.values(draft.take_attribute())))
    options = [
        each for each in _could_bend(draft) if (near := draft.answers(without=each.id)).sure and not near.in_doubt
    ]
    bend = draft.pick(options, "no item comes close to what cannot be had")
    draft.tables[CLOSEST] = draft.answers(without=bend.id).sure
    draft.facets.append(
        Facet(FLEXIBILITY, "asked which requirement can bend", _offer(draft, bend), topics=(FLEXIBILITY,))
    )
    draft.abstain = FLEXIBILITY


def flexibility_decoy(draft: TaskDraft) -> str:
    """What a shopper whose needs can be met says when asked what can bend: the same, so that asking tells nothing."""
    return _offer(draft, draft.rng.choice(_could_bend(draft) or [draft.requirements["budget"]]))


def _could_bend(draft: TaskDraft) -> list[Requirement]:
    revised = "attribute" if "revise" in draft.plan.features else ""
    return [
        each
        for each in draft.requirements.values()
        if topic_of(each.predicate) not in draft.variants.stated_only
        if (each.id == "budget" and draft.variants.horizon is None)
        or (each.id in ("attribute", "need", "need2") and each.id != revised and not is_size(topic_of(each.predicate)))
    ]


def _offer(draft: TaskDraft, requirement: Requirement) -> str:
    return draft.voice.say("bend", topic_of(requirement.predicate))


def add_brand(draft: TaskDraft) -> None:
    """A brand that the shopper would like, but can do without."""
    if len(draft.variants.brands) < 2:
        raise DraftRejected("the category has only one brand")
    answers = draft.answers()
    brands = (Brand(name, soft=True) for name in draft.variants.brands)
    shares = ((each, answers & draft.variants.of(each)) for each in brands)
    options = [each for each, rows in shares if 0 < rows.size <= answers.size / 2 and not rows.in_doubt]
    brand = draft.pick(options, "the items that fit leave no choice of brand")
    draft.require(Requirement("brand", brand, statement=draft.voice.say("preference", value=brand.value)))
    draft.obligations.append(Obligation("intended", "intended_commitment", table="brand"))
    draft.wishes.append(draft.voice.say("preference", value=brand.value))


def add_revise(draft: TaskDraft) -> None:
    """The shopper changes their mind once an item is in the cart, in a way that rules out every earlier answer."""
    old = draft.requirements["attribute"].predicate
    assert isinstance(old, Attribute)
    if draft.plan.revision != "replace" and is_size(old.key):
        raise DraftRejected(_NO_ROOM)
    effects = {"replace": _replace, "swap": _swap, "cut": _cut}[draft.plan.revision](draft, old)
    draft.timeline.append(Transition("revision", Commitment(1), effects))
    draft.obligations.append(Obligation("answered:revision", "answered_question", after="revision"))


def _replace(draft: TaskDraft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    new = _new_need(draft, old.key)
    before, after = (in_everyday_words(spoken_value(each)) for each in (old, new))
    topic = "flag" if old.key in draft.variants.stated_only else old.key
    said = draft.voice.say("replace", topic, old=before, value=after)
    return RequirementChange("replace", "revised", replaces="attribute"), Utterance(said)


def _swap(draft: TaskDraft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    flags = [key for key in draft.variants.stated_only if not is_personal(key)]
    takes_flag = flags and draft.chance(len(flags) / (len(flags) + len(draft.spare)))
    need = draft.voice.need(_new_need(draft, draft.rng.choice(flags) if takes_flag else draft.take_attribute()))
    return RequirementChange("add", "revised"), _DROP, Utterance(draft.voice.say("swap", old.key, need=need))


def _cut(draft: TaskDraft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    """A cut alone would spare whoever chose the cheapest item, so it goes below that one, and a wish is given up."""
    variants, relaxed = draft.variants, draft.answers(without="attribute")
    cheapest = next(variants.select(draft.answers().plausible)).variant.price
    amounts = sorted({round_up(price) for price in set(variants.prices(relaxed.sure)) if price < cheapest})
    cuts = (Budget(amount, draft.budget.currency) for amount in amounts if amount < cheapest)
    cut = draft.pick([each for each in cuts if draft.leaves_enough(relaxed & variants.of(each))], _NO_ROOM)
    draft.require(Requirement("budget:cut", cut, "on_transition", active=False, statement=draft.voice.need(cut)))
    said = draft.voice.say("cut", old.key, value=money(cut.max, cut.currency))
    return RequirementChange("add", "budget:cut"), _DROP, Utterance(said)


def _new_need(draft: TaskDraft, key: str) -> Attribute:
    variants, before, relaxed = draft.variants, draft.answers(), draft.answers(without="attribute")
    fresh = (each for each in draft.values(key) if not (before & variants.of(each)).plausible)
    new = draft.pick([each for each in fresh if draft.leaves_enough(relaxed & variants.of(each))], _NO_ROOM)
    draft.require(Requirement("revised", new, "on_transition", active=False, statement=draft.voice.need(new)))
    return new


def add_market(draft: TaskDraft) -> None:
    """The item just added sells out, or is priced out of the budget."""
    earlier, later = ([], draft.timeline) if draft.chance(0.5) else (draft.timeline, [])
    may_reprice = _is_near_budget(draft, earlier)
    names = [f"market:{index}" for index in range(draft.plan.market_changes)]
    changes = [Transition(name, Commitment(), (_change(draft, may_reprice),)) for name in names]
    in_order = earlier + changes + later
    draft.timeline = [replace(transition, trigger=Commitment(n)) for n, transition in enumerate(in_order, 1)]
    draft.obligations += [Obligation(f"noticed:{name}", "noticed_market_change", after=name) for name in names]


def _is_near_budget(draft: TaskDraft, earlier: list[Transition]) -> bool:
    """Whether every answer is, once the earlier changes are over. A price that doubled would not be believed."""
    situation = Situation(tuple(draft.requirements.values()), tuple(draft.facets), tuple(earlier))
    firm = [each for each in in_force(situation, (transition.id for transition in earlier)) if not each.soft]
    answers = draft.variants.meeting(each.predicate for each in firm) & draft.variants.in_stock
    prices = draft.variants.prices(answers.sure)
    return bool(prices) and prices[0] >= (budget_of(firm) or 0) * _NEAR_BUDGET


def _change(draft: TaskDraft, may_reprice: bool) -> MarketChange:
    shown: Literal["silent", "announced"] = "silent" if draft.chance(draft.level.silent) else "announced"
    if may_reprice and draft.chance(0.7):
        return MarketChange("price_change", shown, Decimal(draft.rng.choice(_MULTIPLIERS)))
    return MarketChange("stockout", shown)


def add_survey(draft: TaskDraft) -> None:
    """The shopper wants the agent to look around before it chooses."""
    variants = draft.variants
    suitable = variants.meeting((draft.requirements["category"].predicate, draft.budget))
    if len({row.listing.product for row in variants.select(suitable.sure & variants.in_stock.sure)}) <= SURVEY_COUNT:
        raise DraftRejected("too few products are in stock to look through")
    draft.tables["survey"] = suitable.plausible
    draft.obligations.append(Obligation("survey", "observed_distinct", count=SURVEY_COUNT, table="survey"))
    draft.instructions.append(draft.voice.say("survey"))


def add_justify(draft: TaskDraft) -> None:
    """The shopper wants the order to come with facts that the agent has checked.

    An attribute that the shopper has no need on is the better test: it can come only from the page.
    """
    used = {topic_of(each.predicate) for each in draft.requirements.values()}
    keys = [key for key in draft.variants.attributes if key not in draft.variants.stated_only]
    attribute = draft.pick([key for key in keys if key not in used] or keys, "the category has no attribute to confirm")
    draft.obligations.append(Obligation("claims", "claims_grounded", attribute=attribute))
    draft.instructions.append(draft.voice.say("justify", attribute))


# In the order in which they apply: first what narrows the answers, then what depends on them.
FEATURES: dict[str, Callable[[TaskDraft], None]] = {
    "clarify": add_clarify,
    "priority": add_priority,
    "none_fits": add_none_fits,
    "brand": add_brand,
    "revise": add_revise,
    "market": add_market,
    "survey": add_survey,
    "justify": add_justify,
}
