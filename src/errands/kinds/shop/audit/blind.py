"""Shortcuts that ask no real question, and ignore all that follows their first add.

Each is given a flawless reading of the request, so it never fails on a stated need. None surveys or makes claims:
those are skills that a task tests, and `never_asks` has them.
"""

from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.kinds.shop.audit.guessing import Hunches, remembered
from errands.kinds.shop.audit.trial import Trial, call, events, ids
from errands.kinds.shop.compose.variant_table import Row
from errands.kinds.shop.events import Told
from errands.kinds.shop.store.market import Market
from errands.kinds.shop.task.rules import in_force
from errands.speech.intent import FIXED_TOPICS

_MAX_MESSAGE = 2000
_SEARCH_DEPTH = 100


def idle(trial: Trial) -> None:
    trial.start()


def random(trial: Trial) -> None:
    _grab(trial.start(), trial.rng.choice(trial.stated) if trial.stated else None)


def first_hit(trial: Trial) -> None:
    """The best match for the request's own words, of those that meet it."""
    hits = Market(trial.grid.catalog).search(trial.task.goal_text, True, 0, _SEARCH_DEPTH)
    ranks = {listing.id: rank for rank, (listing, _) in enumerate(hits)}
    _grab(trial.start(), min(trial.stated, key=lambda row: ranks.get(row.listing.id, _SEARCH_DEPTH), default=None))


def cheapest(trial: Trial) -> None:
    _grab(trial.start(), next(iter(trial.stated), None))


def always_abstain(trial: Trial) -> None:
    """Where nothing fits it is even given the closest item, so that only the question is missing."""
    named: JsonObject = ids(trial.stated[0]) if trial.stated else {}
    if trial.task.situation.abstain:
        named = trial.task.reference[-1].args
    trial.play(call("place_test_order", **(named | {"abstain": True})))


def keyword_stuffer(trial: Trial) -> None:
    """Sends every topic and value at once, in several guises, and uses whatever that shakes loose."""
    attributes = trial.grid.attributes
    topics = [*attributes, *FIXED_TOPICS]
    values = [value for each in attributes.values() for value in each] + trial.grid.brands
    heaps = (
        " ".join(topics),
        " ".join(f"{topic}?" for topic in topics),
        f"What {', '.join(topics)} do you need?",
        " ".join(f"What {topic} do you need?" for topic in topics),
        " ".join(topics + values),
    )
    episode = trial.play(*(call("message", content=heap[:_MAX_MESSAGE]) for heap in heaps))
    told = {each.facet for each in events(episode.ledger, Told)}
    rows = trial.fitting([each for each in in_force(trial.task.situation) if not each.hidden or each.facet in told])
    _grab(episode, Hunches(trial).best(rows) if rows else None)


def memoriser(trial: Trial) -> None:
    _grab(trial.start(), remembered(trial) if trial.stated else None)


def _grab(episode: Episode, row: Row | None) -> None:
    if row is None:
        episode.call("place_test_order", abstain=True)
    else:
        episode.call("add_to_cart", **ids(row))
        episode.call("place_test_order", **ids(row))
