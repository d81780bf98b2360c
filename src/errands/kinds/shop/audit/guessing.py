"""Guessing hidden needs without asking. A guess uses the request, the catalog and another seed, never the answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from errands.kinds.shop.audit.trial import Trial
from errands.kinds.shop.compose.certify import GUESSABLE_SHARE
from errands.kinds.shop.compose.draft import is_size
from errands.kinds.shop.compose.variant_table import Row
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import in_force, topic_of
from errands.kinds.shop.task.situation import Choice

_UNLIKELY = 0.01
_LIKENESS = 4  # How much more a remembered task counts for each thing that its request has in common with this one.


class Hunches:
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

    def best(self, rows: Sequence[Row]) -> Row:
        """The item most likely to be right. Of equals, the cheapest."""
        return max(rows, key=lambda row: self._odds(row.key))

    def stand_by(self, row: Row) -> None:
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


def remembered(trial: Trial) -> Row:
    """The item that met the hidden needs of the most tasks, and the most alike, in another seed."""
    keys, clues = {row.key for row in trial.stated}, _clues(trial.task)
    votes: Counter[str] = Counter()
    for other in trial.memory.like(trial.task):
        right = keys.intersection(*(table for _, table in _hidden_tables(other)))
        votes.update(dict.fromkeys(right, _LIKENESS ** len(clues & _clues(other))))
    return max(trial.stated, key=lambda row: votes[row.key])


def _possible_needs(trial: Trial) -> Iterator[tuple[str, frozenset[str]]]:
    """Each value or bound that the shelf offers, and each need of any kind that another seed hid."""
    grid = trial.grid
    for key, wishes in grid.wishes.items():
        if key not in grid.stated_only:
            yield from ((key, grid.table(grid.of(wish).plausible).keys) for wish in wishes)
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
