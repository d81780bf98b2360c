"""Shortcuts that are perfect but for the order's claims."""

from collections.abc import Iterator

from errands.catalog.money import minor_unit
from errands.catalog.terms import attribute_key, attribute_kind
from errands.catalog.values import Match, match
from errands.core.codec import JsonObject
from errands.kinds.shop.audit.trial import Trial, call, events, ids, looks_first
from errands.kinds.shop.compose.solver import justification
from errands.kinds.shop.events import Item, Ordered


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
        values = trial.grid.attributes.get(key, ())
        others = [value for value in values if all(match(value, each, kind) is Match.NO for each in true)]
        yield "as requested"
        if others:
            yield others[0]
            yield ", ".join((*true, *others))
