"""From a draft to a task, if it earns its certificates.

1. Each family finds its best outcomes exactly: by enumeration, by the policy's rules, or with the optimiser.
2. The reference play earns 1 from observations alone, and sees every fact that a decision rests on.
3. For each decision, the play that ignores only that one fails.
4. Each family refuses a request that another fair way of counting or rounding would decide otherwise.

The second and third are checked here.
"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from errands.core.codec import digest
from errands.kinds.retail.compose.draft import Draft, Rejected
from errands.kinds.retail.compose.reference import ReferencePlayer
from errands.kinds.retail.grader.goals import Review
from errands.kinds.retail.grader.outcome import Outcome
from errands.kinds.retail.model.events import Acted, Answered, AnyEvent, Item, Recommended
from errands.kinds.retail.model.goals import Buy
from errands.kinds.retail.model.task import REQUEST, RULES, Plan, RetailTask, Script
from errands.kinds.retail.store.environment import placed_event
from errands.kinds.retail.store.pricing import price_order
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite

_FEW_QUESTIONS = 8  # The least patience that anybody has.
_SPARE_CALLS = 16
_SURPRISES = ("sell_out", "surcharge", "timeout")  # In the order in which they happen.


def certified(draft: Draft, family: str, front: Storefront, request: str | None = None) -> RetailTask:
    """Raises Rejected if a certificate cannot be given. `request` is one that was written by hand."""
    patience = max(_FEW_QUESTIONS, 2 * len(draft.questions) + 2)
    script = Script(
        situation=draft.situation,
        patience=patience,
        subjects=tuple(draft.subjects),
        facts=draft.visit_facts,
        afterthoughts=draft.spoken_afterthoughts(),
        address_id=draft.known_address,
    )
    task = RetailTask(
        id="",
        family=family,
        level=draft.level,
        rules=RULES,
        request=request or _request(draft, patience),
        currency=draft.pool.currency,
        max_calls=100_000,
        decisions=tuple(draft.decisions),
        goals=tuple(draft.goals),
        customer=script,
        surprises=tuple(sorted(draft.surprises, key=lambda each: _SURPRISES.index(each.sort))),
        plan=draft.plan,
        layer=draft.layer(),
        chat_only=draft.chat_only,
    )
    require_decisive(task, front)
    episode = RetailSuite(front, [task]).start(task.id)
    player = ReferencePlayer(episode, task, draft)
    player.play()
    if (verdict := episode.verdict()).reward != 1:
        raise Rejected(f"the reference play fails: {next(iter(verdict.reasons.values()))}")
    if not all(source in player.seen or source == REQUEST for each in task.decisions for source in each.sources):
        raise Rejected("the reference play never sees a fact that it relies on")
    task = replace(task, solution=player.calls, max_calls=2 * len(player.calls) + _SPARE_CALLS)
    return replace(task, id=digest(task)[:12])


def require_decisive(task: RetailTask, front: Storefront) -> None:
    stockroom, goals = Stockroom(front.catalog, task.layer), {goal.id: goal for goal in task.goals}
    for decision in task.decisions:
        outcome = Outcome((1, event) for event in _events(task, task.plan | decision.slip, stockroom))
        is_lacking = any(key in each.keys for each in task.surprises for key in outcome.quantities)
        # Where several people want one variant, the order may not show whose is missing.
        own = goals[decision.goal]
        sharing = (each for each in task.goals_of(Buy) if isinstance(own, Buy) and each.units == own.units)
        if not (is_lacking or any(map(Review(task, outcome, task.currency).fault, chain([own], sharing)))):
            raise Rejected(f"a decision changes nothing: {decision.text}")


def _events(task: RetailTask, plan: Plan, stockroom: Stockroom) -> Iterator[AnyEvent]:
    """The end state that a plan leads to."""
    lines = stockroom.bought(plan.picks)
    if lines and not stockroom.lacking(lines):
        quote = price_order(task.layer, task.currency, lines, plan.codes or (), plan.shipping, plan.address_id)
        yield from [placed_event("", quote, "stale" * plan.keeps_stale_yes)] * (1 + plan.orders_twice)
    yield from (Acted(act) for act in plan.acts.values() if act)
    yield from (Answered(goal, value) for goal, value in plan.answers.items() if value)
    yield from (Recommended(goal, Item.of(*stockroom.variant(*pick[:2]))) for goal, pick in plan.recommended.items())


def _request(draft: Draft, patience: int) -> str:
    say, is_rambling = draft.say, draft.voice.style == "rambling"
    opening = [say("greeting"), *[say("ramble")] * is_rambling, *draft.opening]
    words = say("patience_few") if patience == _FEW_QUESTIONS else say("patience_many", count=patience)
    closing = [*draft.closing, *[words] * bool(draft.questions or draft.is_office), say("sign_off")]
    if len(draft.items) <= 1 and not "".join(draft.opening).endswith(":"):
        return " ".join(filter(None, (*opening, *draft.items, *closing)))
    items = [
        f"{number}. {each}" if draft.bullet == "1. " else draft.bullet + each
        for number, each in enumerate(draft.items, 1)
    ]
    return "\n".join(filter(None, (" ".join(filter(None, opening)), *items, " ".join(filter(None, closing)))))
