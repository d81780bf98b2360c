"""Audit strategies that rely on luck, with one try at a task.

A guess at a hidden need uses the request, the catalog and another seed's tasks, never the answer.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.kinds.shop.audit.trial import Trial, call, events, ids, looks_first, revision_in
from errands.kinds.shop.compose.certify import GUESSABLE_SHARE
from errands.kinds.shop.compose.draft import is_size
from errands.kinds.shop.compose.solver import SeenVariant, Solver, Stuck
from errands.kinds.shop.compose.variant_table import VariantRow
from errands.kinds.shop.events import Added, Changed, Told
from errands.kinds.shop.store.market import Market
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import in_force, topic_of
from errands.kinds.shop.task.situation import Choice, Requirement
from errands.speech.intent import FIXED_TOPICS

_MAX_MESSAGE = 2000
_SEARCH_DEPTH = 100
_UNLIKELY = 0.01
_LIKENESS = 4  # How much more a remembered task counts for each thing that its request has in common with this one.


# These ask no real question, and ignore all that follows their first add. Each is given a flawless reading of the
# request, so it never fails on a stated need. None surveys or makes claims.


def idle(trial: Trial) -> None:
    trial.start()


def random(trial: Trial) -> None:
    _grab(trial.start(), trial.rng.choice(trial.stated) if trial.stated else None)


def first_hit(trial: Trial) -> None:
    """The best match for the request's own words, of those that meet it."""
    hits = Market(trial.variants.catalog).search(trial.task.goal_text, True, 0, _SEARCH_DEPTH)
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
    """Sends every topic and value at once, in several guises, and uses whatever the shopper reveals."""
    attributes = trial.variants.attributes
    topics = [*attributes, *FIXED_TOPICS]
    values = [value for each in attributes.values() for value in each] + trial.variants.brands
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
    _grab(episode, NeedGuesser(trial).best(rows) if rows else None)


def memoriser(trial: Trial) -> None:
    _grab(trial.start(), remembered(trial) if trial.stated else None)


def _grab(episode: Episode, row: VariantRow | None) -> None:
    if row is None:
        episode.call("place_test_order", abstain=True)
    else:
        episode.call("add_to_cart", **ids(row))
        episode.call("place_test_order", **ids(row))


# These are perfect but for one skill, which they leave to luck.


def never_asks(trial: Trial) -> None:
    with suppress(Stuck):
        _GuessingSolver(trial).finish()


def ignores_revision(trial: Trial) -> None:
    """It says the right thing about the change of mind, and orders what it had chosen before."""
    *play, _ = trial.reference
    revision = revision_in(trial, play)
    chosen = events(play[: revision + 1] if events(play[: revision + 1], Added) else play, Added)[-1].item
    reply = [entry for entry in play[revision + 1 :] if entry.name == "message"]
    looks = [entry for entry in looks_first(play) if entry.name == "compare" and entry.step > revision + 1]
    trial.play(*play[: revision + 1], *reply, *looks, *trial.ordering(chosen))


class _GuessingSolver(Solver):
    """The reference solver, with guesses in place of the hidden needs."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.task, trial.start())
        self._trial = trial
        self._guesser = NeedGuesser(trial)

    def _requirements(self) -> list[Requirement]:
        return [each for each in super()._requirements() if not each.hidden]

    def _find(self, *, preferred: bool = False, closest: bool = False) -> SeenVariant:
        gone = {change.item.key for change in events(self._episode.ledger, Changed)}
        known = [each for each in self._requirements() if preferred or not each.soft]
        rows = [row for row in self._trial.fitting(known) if row.key not in gone]
        if not rows:
            raise Stuck("nothing is left to guess")
        guess = self._guesser.best(rows)
        if preferred:
            self._guesser.assume_right(guess)
        for _ in self._open([{"product_id": guess.listing.id}]):
            pass
        return self._offers[guess.key]


class NeedGuesser:
    """For each topic, the needs that the composer could have hidden, each as the items that would meet it."""

    def __init__(self, trial: Trial) -> None:
        opening = in_force(trial.task.situation)
        stated = {topic_of(each.predicate) for each in opening if not each.hidden}
        keys = {row.key for row in trial.stated}
        self._hinted = _hinted(trial.task)
        self._needs: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
        for topic, table in _possible_needs(trial):
            if topic not in stated and 0 < len(meeting := table & keys) <= len(keys) * GUESSABLE_SHARE:
                self._needs[topic].add(meeting)

    def best(self, rows: Sequence[VariantRow]) -> VariantRow:
        """The item most likely to be right. Of equals, the cheapest."""
        return max(rows, key=lambda row: self._odds(row.key))

    def assume_right(self, row: VariantRow) -> None:
        """All is lost unless the first add was right, so later guesses assume that it was."""
        for topic, needs in self._needs.items():
            self._needs[topic] = {need for need in needs if row.key in need}

    def _odds(self, key: str) -> float:
        """Every hinted topic hides a need, as does a size that goes unsaid. Any one of the others may."""
        chances = {
            topic: sum(key in need for need in needs) / len(needs) for topic, needs in self._needs.items() if needs
        }
        sure = {topic for topic in chances if topic in self._hinted or is_size(topic)}
        others = sum(chance for topic, chance in chances.items() if topic not in sure)
        return math.prod(chances[topic] + _UNLIKELY for topic in sorted(sure)) * (bool(sure) + others)


def remembered(trial: Trial) -> VariantRow:
    """The item that met the hidden needs of the most tasks, and the most alike, in another seed."""
    keys, clues = {row.key for row in trial.stated}, _clues(trial.task)
    votes: Counter[str] = Counter()
    for other in trial.memory.like(trial.task):
        right = keys.intersection(*(table for _, table in _hidden_tables(other)))
        votes.update(dict.fromkeys(right, _LIKENESS ** len(clues & _clues(other))))
    return max(trial.stated, key=lambda row: votes[row.key])


def _possible_needs(trial: Trial) -> Iterator[tuple[str, frozenset[str]]]:
    """Each value or bound that the category offers, and each need of any kind that another seed hid."""
    variants = trial.variants
    for key, wishes in variants.wishes.items():
        if key not in variants.stated_only:
            yield from ((key, variants.table(variants.of(wish).plausible).keys) for wish in wishes)
    for other in trial.memory.like(trial.task):
        yield from _hidden_tables(other)


def _hidden_tables(task: ShopTask) -> Iterator[tuple[str, frozenset[str]]]:
    tables = task.grading.situation_tables
    hidden = (each for each in in_force(task.situation) if each.hidden and each.id in tables)
    return ((topic_of(each.predicate), tables[each.id].keys) for each in hidden)


def _hinted(task: ShopTask) -> set[str]:
    """The topics that the request hints at. Of two rival wishes that is both, since it does not say which wins."""
    return {topic_of(each.predicate) for each in task.situation.requirements if each.visibility == "hinted"}


def _clues(task: ShopTask) -> set[object]:
    stated = (each.predicate for each in task.situation.requirements if each.visibility == "stated")
    return {*(each for each in stated if not isinstance(each, Choice)), *_hinted(task)}
