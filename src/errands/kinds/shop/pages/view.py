"""A shop episode's page."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from errands.core.codec import encode
from errands.core.errors import InputError
from errands.kinds.shop.grader.play import ShopPlay
from errands.kinds.shop.pages.choice import Choices, needs_of
from errands.kinds.shop.pages.scenes import Scenes, claims_in, events_of, price_text
from errands.kinds.shop.pages.tasks import ShopTaskIndex
from errands.kinds.shop.suite import read_task
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.situation import Budget
from errands.kinds.shop.task.validation import faults
from errands.runs.recorded import RecordedTask
from errands.viewer.kind_pages import KindPages
from errands.viewer.record import Record
from errands.viewer.timeline import Timeline


class ShopPages(KindPages):
    folder = Path(__file__).with_name("templates")
    template = "shop/episode.html"
    step_template = "shop/steps.html"

    def episode(self, record: Record, step: int | None) -> dict[str, object]:
        return _view(record, step) | {"claims_in": claims_in, "price": price_text}


def _view(record: Record, step: int | None) -> dict[str, object]:
    """Without the task's answers, it is the conversation and the products alone."""
    task = record.task if isinstance(record.task, ShopTask) else _published_task(record)
    scenes = Scenes(record.ledger, task)
    view = {"scenes": scenes, "timeline": Timeline(record, scenes.tones, record.findings, step)}
    if task is None:
        return view | {"needs": [], "choices": None}
    play = ShopPlay(task, [replace(entry, events=tuple(scenes.events[entry.step])) for entry in record.ledger])
    catalog = tasks.catalog if isinstance(tasks := record.opened.tasks.get(), ShopTaskIndex) else None
    nothing_fits = task.situation.abstain is not None
    return view | {"needs": needs_of(play), "choices": Choices(play, catalog), "nothing_fits": nothing_fits}


def _published_task(record: Record) -> ShopTask | None:
    """An export of ours may have the answers. Without its events, every need would seem never to have been asked."""
    if isinstance(record.task, RecordedTask) and any(map(events_of, record.ledger)):
        with suppress(InputError):
            task = read_task(encode(record.task.document), {}, "")
            rules = (each.predicate for each in task.situation.requirements)
            currency = next((rule.currency for rule in rules if isinstance(rule, Budget)), "")
            return None if any(faults(task, currency)) else task
    return None
