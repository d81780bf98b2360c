"""A shop episode's page."""

from msgspec.structs import replace

from errands.shop.grader.play import Play
from errands.shop.suite import ShopSuite
from errands.shop.task.model import ShopTask
from errands.web.record import Record
from errands.web.shop.choice import Choices
from errands.web.shop.mind import needs_of
from errands.web.shop.scenes import Scenes
from errands.web.timeline import Timeline


def shop_view(record: Record, step: int | None) -> dict[str, object]:
    """An imported run has no answers, so it gets the conversation and the products alone."""
    task = record.task if isinstance(record.task, ShopTask) else None
    scenes = Scenes(record.ledger, task)
    view = {"scenes": scenes, "timeline": Timeline(record, scenes.tones, record.findings, step)}
    if not (task and isinstance(suite := record.opened.suite.get(), ShopSuite)):
        return view | {"needs": [], "choices": None}
    play = Play(task, [replace(entry, events=tuple(scenes.events[entry.step])) for entry in record.ledger])
    return view | {"needs": needs_of(play), "choices": Choices(play, suite.catalog)}
