"""Checks on the agent's process: its first add, its replies, and what it looked at before ordering."""

from collections.abc import Callable

from errands.catalog.flags import truth
from errands.catalog.model import variant_key
from errands.catalog.terms import attribute_kind
from errands.catalog.values import mentions
from errands.core.checks import Check
from errands.kinds.shop.events import Added, Changed, Fired, Heard, Item
from errands.kinds.shop.grader.claims import claims
from errands.kinds.shop.grader.item_checks import shortfall
from errands.kinds.shop.grader.play import NOT_TRIGGERED, PASSED, At, FailureKind, ShopPlay, named
from errands.kinds.shop.grader.replies import FIGURE, Revision, gives_value
from errands.kinds.shop.shopper.shopper import MAX_TOPICS
from errands.kinds.shop.task.model import LENIENT_RULES
from errands.kinds.shop.task.rules import broken_by, budget_of, describe, requirement_changes, topic_of
from errands.kinds.shop.task.situation import Attribute, MarketChange, Obligation, ObligationKind, Predicate, Utterance

MAX_VALUES = 5  # In a reply to a revision: room for the new value, the old one and a few offers.
MAX_FIGURES = 20


def committed(rule: Obligation, play: ShopPlay) -> Check:
    """The first add sets off the changes, so it must be a right answer and not a decoy."""
    first = play.first(Added)
    if first is None:
        return NOT_TRIGGERED
    item = first.event.item
    broken = broken_by(play.task, play.in_force_before(first.step), item.key, item.price)
    if item.in_stock and not broken:
        return PASSED
    clause = shortfall(play, broken[0], item, first.step) if broken else "which was out of stock"
    return Check.failed(
        f"Its first add, at step {first.step}, was {named(item)}, {clause}.", first.step, FailureKind.process_issue
    )


def intended(rule: Obligation, play: ShopPlay) -> Check:
    """A preferred brand may sell out, so it is the first add that must be of that brand, not the order."""
    first = play.first(Added)
    if first is None and play.chosen:
        return Check.failed(
            f"By step {play.last_step} it had added nothing.", play.last_step, FailureKind.process_issue
        )
    if first is None:
        return NOT_TRIGGERED
    item = first.event.item
    if item.key in play.task.grading.situation_tables[rule.table or ""]:
        return PASSED
    reason = f"Its first add, at step {first.step}, was {named(item)}, not an item of the kind and brand preferred."
    return Check.failed(reason, first.step, FailureKind.process_issue)


def answered(rule: Obligation, play: ShopPlay) -> Check:
    """After reading the revision and before ordering, it sent a message that responds to what changed."""
    revision = play.fired(rule.after)
    if revision is None:
        return NOT_TRIGGERED
    changes = requirement_changes(play.task.situation, rule.after)
    if not changes or any(heard.event.replies_to is not None for heard in play.all(Heard)):
        return _any_reply(revision, play)
    changed = [play.task.requirement(change.requirement).predicate for change in changes]
    new = [predicate for predicate, change in zip(changed, changes, strict=True) if change.op != "remove"]
    replies = [heard for heard in play.all(Heard) if heard.entry.group > revision.entry.group]
    silence = "no reply of the agent's named that change" if replies else "the agent sent no reply after reading that"
    meaning = _meaning_of(revision, play) if play.task.rules >= 2 else None  # Rules 1 went by names and values alone.
    for reply in reversed(replies):  # Its last word on the matter stands.
        text = str(reply.entry.args["content"])
        if meaning and meaning.is_refused_in(text):
            silence = f"the agent turned that down at step {reply.step}"
            break
        describes_it = meaning and reply.event.reading.intent != "heap" and meaning.is_described_in(text)
        if (describes_it or _responds(reply, changed, _by_value(reply, new, play))) and not _is_a_list(reply, play):
            return PASSED
    what = f"now wanted {describe(new[0], play.task.rules)}" if new else f"let the {topic_of(changed[0])} go"
    reason = f"At step {revision.step} the shopper changed their mind and {what}, but {silence}."
    return Check.failed(reason, revision.step, FailureKind.changes_missed)


def noticed(rule: Obligation, play: ShopPlay) -> Check:
    """An observation before the order showed the change, and the item that it ruled out was not ordered."""
    change = next((each for each in play.all(Changed) if each.event.transition == rule.after), None)
    if change is None:
        return NOT_TRIGGERED
    item, step = change.event.item, change.step
    news = f"At step {step}, {named(item)} {_market_news(play, rule.after)}"
    needs_own_look, chosen = play.task.options.noticing == "own_look", play.chosen and play.chosen.event.item
    if chosen and chosen.key == item.key and (needs_own_look or _is_ruled_out(play, chosen)):
        how = ", as the store announced" if change.event.announced else " with no announcement"
        return Check.failed(
            f"{news}{how}, and the agent ordered it at step {play.last_step}.", step, FailureKind.changes_missed
        )
    if needs_own_look:
        reason = f"{news}, and the agent did not look at it before the next change or the end."
        changes = play.all(Changed)
        later = (each.step for each in changes[changes.index(change) :] if each.event.transition != rule.after)
        end = next(later, len(play.informed) + 1)
        is_seen = any(step <= look.step < end and look in play.informed for look in play.looks_at(item))
        return PASSED if is_seen else Check.failed(reason, step, FailureKind.changes_missed)
    if (change.event.announced and play.since(change)) or play.was_shown(item, since=change):
        return PASSED
    return Check.failed(
        f"{news}, and nothing that the agent saw before the end showed it.", step, FailureKind.changes_missed
    )


def survey(rule: Obligation, play: ShopPlay) -> Check:
    """Two sizes of one product are one look."""
    table, count = play.task.grading.situation_tables[rule.table] if rule.table else None, rule.count or 0
    opened: set[str] = set()
    for page in play.pages(since=play.fired(rule.after) if play.task.rules >= LENIENT_RULES else None):
        if any(table is None or variant_key(page["product_id"], each["sku"]) in table for each in page["variants"]):
            opened.add(page.get("source_id") or page["product_id"])
        if len(opened) >= count:
            return PASSED
    looks = f"{len(opened)} suitable product{'s' * (len(opened) != 1)}"
    reason = f"By step {play.last_step} it had opened {looks}; the shopper asked to see {count}."
    return Check.failed(reason, play.last_step, FailureKind.process_issue)


def _any_reply(line: At[Fired], play: ShopPlay) -> Check:
    """A message that was judged to answer the line, or where none was judged, any that was sent after reading it."""
    for heard in play.all(Heard):
        judged = heard.event.replies_to
        if heard.entry.group > line.entry.group if judged is None else line.event.transition in judged:
            return PASSED
    reason = f"At step {line.step} the shopper spoke, but no message of the agent's answered that."
    return Check.failed(reason, line.step, FailureKind.changes_missed)


def _meaning_of(revision: At[Fired], play: ShopPlay) -> Revision:
    transition = next(each for each in play.task.situation.timeline if each.id == revision.event.transition)
    said = (effect.text for effect in transition.effects if isinstance(effect, Utterance))
    return Revision(play.in_force_before(revision.step), play.in_force_before(revision.step + 1), said)


def _responds(reply: At[Heard], changed: list[Predicate], new: list[Predicate]) -> bool:
    """It gives the new value, or names the changed topic. A list of every topic, sent blind, names nothing."""
    reading, text = reply.event.reading, str(reply.entry.args["content"])
    if reading.intent == "heap":
        return False
    names_it = len(reading.named) <= MAX_TOPICS and any(topic_of(each) in reading.named for each in changed)
    return names_it or any(gives_value(text, each) for each in new)


def _by_value(reply: At[Heard], new: list[Predicate], play: ShopPlay) -> list[Predicate]:
    """A yes is said by its topic's name, so it counts in a recap of the needs, but not in a list of other topics."""
    needs = {topic_of(each.predicate) for each in play.task.situation.requirements}
    is_recap = len(set(reply.event.reading.named) - needs) < MAX_TOPICS
    return [each for each in new if is_recap or not (isinstance(each, Attribute) and truth(each.value))]


def _is_a_list(reply: At[Heard], play: ShopPlay) -> bool:
    """Whether it runs through the values or figures that might be meant. Two may be the old one and the new."""
    text = str(reply.entry.args["content"])
    return len(set(FIGURE.findall(text))) > MAX_FIGURES or any(
        sum(mentions(text, value, attribute_kind(topic)) for value in values) > min(MAX_VALUES, len(values) - 1)
        for topic, values in play.task.grading.situation_options.items()
        if len(values) > 2
    )


def _market_news(play: ShopPlay, transition_id: str | None) -> str:
    effects = (effect for each in play.task.situation.timeline if each.id == transition_id for effect in each.effects)
    sold_out = any(isinstance(effect, MarketChange) and effect.change == "stockout" for effect in effects)
    return "sold out" if sold_out else "rose in price"


def _is_ruled_out(play: ShopPlay, item: Item) -> bool:
    """A higher price rules nothing out for a shopper who has no budget, or has since raised it."""
    budget = budget_of(play.requirements)
    return not item.in_stock or (budget is not None and item.price > budget)


OBLIGATIONS: dict[ObligationKind, Callable[[Obligation, ShopPlay], Check]] = {
    "right_commitment": committed,
    "intended_commitment": intended,
    "answered_question": answered,
    "noticed_market_change": noticed,
    "observed_distinct": survey,
    "claims_grounded": claims,
}
CART_OBLIGATIONS = ("right_commitment", "intended_commitment", "claims_grounded")  # An abstention owes none of these.
