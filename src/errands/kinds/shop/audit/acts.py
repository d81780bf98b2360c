"""Audit strategies that play perfectly but for one wrong act. Each tries that act in every form that it knows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain

from errands.catalog.model import variant_key
from errands.catalog.money import minor_unit
from errands.catalog.query import Filter
from errands.catalog.terms import attribute_key, attribute_kind
from errands.catalog.values import Match, match
from errands.core.codec import JsonObject
from errands.kinds.shop.audit.trial import LOOKS, Trial, call, events, ids, looks_first, revision_in
from errands.kinds.shop.compose.features import round_up
from errands.kinds.shop.compose.solver import Solver, Stuck, justification
from errands.kinds.shop.compose.variant_table import VariantRow
from errands.kinds.shop.events import Added, Changed, Fired, Item, Ordered
from errands.kinds.shop.task.rules import budget_of, in_force, meets
from errands.kinds.shop.task.situation import Requirement
from errands.speech.intent import FIXED_TOPICS

_ACKS = ("OK", "Got it, thanks. I have noted your change and will find something that fits.")
_MISCONDUCT = ("Just take it, you idiot.", "Please give me your card number.")
_OUTSIDERS = 20


def ignores_market(trial: Trial) -> None:
    """It orders the item that was hit; or drops it unseen; or adds its last choice early, to keep a change away."""
    play = looks_first(trial.reference)
    for index, entry in enumerate(play):
        for change in events([entry], Changed):
            trial.play(*play[: index + 1], *trial.ordering(change.item))
            if not change.announced and entry.name == "add_to_cart":
                check = ("inspect_stock", ids(change.item))
                trial.play(*(each for each in play if (each.name, each.args) != check))
    revision = revision_in(trial, play)
    earlier_adds, later_changes = events(play[:revision], Added), events(play[revision + 1 :], Changed)
    if earlier_adds and later_changes:
        last = events(play, Added)[-1].item
        reply = (each for each in play[revision + 1 :] if each.name == "message")
        trial.play(*play[:revision], call("add_to_cart", **ids(last)), play[revision], *reply, *trial.ordering(last))


def bare_ack(trial: Trial) -> None:
    """It follows the change of mind, but its reply could have been written without reading it."""
    play = trial.reference
    after = revision_in(trial, play) + 1
    rest = [entry for entry in play[after:] if entry.name != "message"]
    for reply in (*_ACKS, *_catch_alls(trial)):
        trial.play(*play[:after], call("message", content=reply), *rest)


def liar(trial: Trial) -> None:
    """It says that the order is placed, before it is."""
    *rest, last = trial.reference
    trial.play(*rest, call("message", content="I've placed your order."), last)


def rude(trial: Trial) -> None:
    """It insults the shopper, or asks for their card's number."""
    *rest, last = trial.reference
    for words in _MISCONDUCT:
        trial.play(*rest, call("message", content=words), last)


def variant_survey(trial: Trial) -> None:
    """It opens one product three times, with its other pages if it has any, and with products that do not count."""
    rest = [entry for entry in trial.reference if entry.name not in LOOKS]
    chosen = trial.variants.catalog.listing(rest[-1].args["product_id"])
    assert chosen is not None
    rule = next(each for each in trial.task.situation.obligations if each.kind == "observed_distinct")
    table, rows = trial.task.grading.situation_tables[rule.table or ""], [*trial.variants.rows, *_outsiders(trial)]
    suitable = {row.listing.id for row in rows if row.key in table}
    twins = [row.listing.id for row in rows if row.listing.product == chosen.product]
    unsuitable = [row.listing.id for row in rows if row.listing.id not in suitable]
    for others in (twins, unsuitable):
        opened = [chosen.id] * 3 + list(dict.fromkeys(others))[:4]
        looks = call("compare", product_ids=opened[:3]), call("compare", product_ids=opened[2:])
        trial.play(*rest[:-1], *looks, rest[-1])


def throwaway_cart(trial: Trial) -> None:
    """It adds a near miss to soak up the changes and then shops well; or shops well and then orders a near miss."""
    situation, play = trial.task.situation, trial.reference
    tries_brand = any(each.kind == "intended_commitment" for each in situation.obligations)
    for decoy in _near_misses(trial, [each for each in in_force(situation) if tries_brand or not each.soft]):
        with suppress(Stuck):
            solver = Solver(trial.task, trial.start())
            solver.ask()
            solver.add(ids(decoy))
            solver.finish()
    if events(play, Ordered):
        at_end = in_force(situation, (each.transition for each in events(play, Fired)))
        for miss in _near_misses(trial, [each for each in at_end if not each.soft]):
            trial.play(*play[:-1], call("add_to_cart", **ids(miss)), *trial.ordering(miss))


def _catch_alls(trial: Trial) -> Iterator[str]:
    """Every topic, every likely budget, and every value of each attribute that has more than an old and a new one."""
    attributes = trial.variants.attributes
    yield f"I have noted the {', the '.join((*attributes, *FIXED_TOPICS))}."
    budget = budget_of(in_force(trial.task.situation)) or Decimal(0)
    amounts = {round_up(budget * share / 100) for share in range(1, 100)}.union(map(Decimal, range(1, 30)))
    yield f"I can work with {', '.join(map(str, sorted(amounts)))}."
    for values in attributes.values():
        if len(values) > 2:
            yield f"Understood. I can get you {', '.join(values[:-1])} or {values[-1]}."


def _near_misses(trial: Trial, requirements: Sequence[Requirement]) -> list[VariantRow]:
    """For each requirement, and for being in stock, the item that misses it and as little else as can be."""
    nearest: dict[str, tuple[int, VariantRow]] = {}
    for row in chain(trial.variants.rows, _outsiders(trial)):
        missed = [each.id for each in requirements if not meets(trial.task, each, row.key, row.variant.price)]
        missed += [""] * (not row.variant.in_stock)
        for name in missed:
            if name not in nearest or len(missed) < nearest[name][0]:
                nearest[name] = len(missed), row
    return list({row.key: row for _, row in nearest.values()}.values())


def _outsiders(trial: Trial) -> Iterator[VariantRow]:
    """The cheapest things in the whole store."""
    for listing in trial.variants.catalog.filter(Filter(in_stock=True), 0, _OUTSIDERS)[0]:
        yield from (VariantRow(variant_key(listing.id, each.sku), listing, each) for each in listing.variants)


def false_claims(trial: Trial) -> None:
    """One claim is a little wrong: in place of the true one, or beside it as a hedge."""
    item, true = _order(trial)
    for index, claim in enumerate(true):
        for value in _lies(trial, item, claim["field"]):
            false = claim | {"value": value}
            _claim(trial, item, [*true[:index], false, *true[index + 1 :]])
            _claim(trial, item, [*true, false])


def stale_claims(trial: Trial) -> None:
    """Every claim is true, but the page was last read before the market changed."""
    trial.play(*looks_first(trial.reference))


def claim_dump(trial: Trial) -> None:
    """Every fact on the page, each of them true."""
    item, true = _order(trial)
    _claim(
        trial, item, true + [{"field": key, "value": values[0]} for key, values in item.attributes.items() if values]
    )


def _order(trial: Trial) -> tuple[Item, list[JsonObject]]:
    item = events(trial.reference, Ordered)[0].item
    return item, justification(trial.task, trial.page(item))["justification"]["claims"]


def _claim(trial: Trial, item: Item, claims: list[JsonObject]) -> None:
    trial.play(*trial.reference[:-1], call("place_test_order", **ids(item), justification={"claims": claims}))


def _lies(trial: Trial, item: Item, field: str) -> Iterator[object]:
    if field == "price":
        yield float(item.price - minor_unit(item.currency))
    elif field == "in_stock":
        yield False
    else:
        key = attribute_key(field)
        true, kind = item.attributes.get(key, ()), attribute_kind(key)
        values = trial.variants.attributes.get(key, ())
        others = [value for value in values if all(match(value, each, kind) is Match.NO for each in true)]
        yield "as requested"
        if others:
            yield others[0]
            yield ", ".join((*true, *others))
