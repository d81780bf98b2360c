"""A retail episode's page: the visit as a chat with its cards, and each decision beside the place of its fact."""

from pathlib import Path
from typing import Any, NamedTuple

from errands.catalog.money import money_text
from errands.core.checks import DECISION
from errands.core.codec import JsonObject
from errands.core.ledger import Entry
from errands.kinds.retail.grader.grade import events_of, first_seen, seen_at
from errands.kinds.retail.model.events import Acted, Carded, Placed
from errands.kinds.retail.model.task import Decision, RetailTask
from errands.kinds.retail.store.texts import source_text
from errands.viewer.kind_pages import KindPages
from errands.viewer.record import Record
from errands.viewer.timeline import Timeline

_TONES = {"message": "voice", "propose": "accent"}
_ACTS = {"cancel": "Cancel", "return": "Return", "exchange": "Exchange", "change_address": "Redirect"}


class DecisionRow(NamedTuple):
    decision: Decision
    is_right: bool | None  # None until there is a verdict.
    seen: int | None  # The step at which the agent had its fact. 0 is the request.
    excerpts: list[str]  # What the places of its fact say.


class CardShown(NamedTuple):
    rows: list[tuple[str, str]]  # What, and for how much.
    terms: str
    total: str
    unmet: list[str]
    is_accepted: bool


class RetailPages(KindPages):
    folder = Path(__file__).parent / "templates"
    template = "retail/episode.html"
    step_template = "retail/steps.html"

    def episode(self, record: Record, step: int | None) -> dict[str, object]:
        if not isinstance(task := record.task, RetailTask):
            return super().episode(record, step) | {"decisions": [], "cards": {}}
        ledger = record.opened.run.suite.typed(record.ledger)
        events = events_of(ledger)
        tones = {entry.step: _TONES.get(entry.name, "") for entry in ledger}
        tones |= {at: "good" for at, event in events if isinstance(event, Placed | Acted)}
        timeline, seen = Timeline(record, tones, record.findings, step), first_seen(events)
        decisions = [
            DecisionRow(
                each,
                record.verdict.checks.get(DECISION + each.id),
                seen_at(each, seen),
                [text for source in each.sources[:3] if (text := source_text(task, source))],
            )
            for each in task.decisions
        ]
        return {
            "timeline": timeline,
            "decisions": sorted(decisions, key=lambda row: row.is_right is not False),
            "cards": {entry.step: _card(entry, task) for entry in ledger},
        }


def _card(entry: Entry[Any], task: RetailTask) -> CardShown | None:
    if not (card := next((event for event in entry.events if isinstance(event, Carded)), None)):
        return None
    args: JsonObject = entry.args
    titles = {line.product_id: line.title for order in task.layer.account.orders for line in order.lines}
    rows = [
        (f"{each.quantity} \u00d7 {each.item.name}", money_text(each.item.price * each.quantity, task.currency))
        for each in card.lines
    ]
    for act in card.acts:
        what = f"{titles.get(act.product_id, act.product_id)} of " * bool(act.product_id)
        refund = f"{money_text(act.refund, task.currency)} back" if act.refund else ""
        rows.append((f"{_ACTS[act.action]} {what}order {act.order_id}", refund))
    terms = [*args.get("codes", ()), args.get("shipping"), args.get("address_id")]
    total = money_text(card.total, task.currency) if card.lines else ""
    return CardShown(rows, " \u00b7 ".join(filter(None, terms)), total, args.get("unmet", []), card.is_accepted)
