"""Shortcuts that are perfect but for one skill, which they leave to luck. Each has one try at a task."""

from contextlib import suppress

from errands.kinds.shop.audit.guessing import Hunches
from errands.kinds.shop.audit.trial import Trial, events, looks_first
from errands.kinds.shop.compose.solver import Seen, Solver, Stuck
from errands.kinds.shop.events import Added, Changed, Fired, ShopEntry
from errands.kinds.shop.task.rules import requirement_changes
from errands.kinds.shop.task.situation import Requirement


def never_asks(trial: Trial) -> None:
    with suppress(Stuck):
        _Guesser(trial).finish()


def ignores_revision(trial: Trial) -> None:
    """It says the right thing about the change of mind, and orders what it had chosen before."""
    *play, _ = trial.reference
    revision = revision_in(trial, play)
    chosen = events(play[: revision + 1] if events(play[: revision + 1], Added) else play, Added)[-1].item
    reply = [entry for entry in play[revision + 1 :] if entry.name == "message"]
    looks = [entry for entry in looks_first(play) if entry.name == "compare" and entry.step > revision + 1]
    trial.play(*play[: revision + 1], *reply, *looks, *trial.ordering(chosen))


def revision_in(trial: Trial, play: list[ShopEntry]) -> int:
    """The place of the call on which the shopper first changed their mind, or else of the last call."""
    revisions = (
        index
        for index, entry in enumerate(play)
        if any(requirement_changes(trial.task.situation, each.transition) for each in events([entry], Fired))
    )
    return next(revisions, len(play) - 1)


class _Guesser(Solver):
    """The reference solver, with hunches in place of the hidden needs."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.task, trial.start())
        self._trial = trial
        self._hunches = Hunches(trial)

    def _requirements(self) -> list[Requirement]:
        return [each for each in super()._requirements() if not each.hidden]

    def _find(self, *, preferred: bool = False, closest: bool = False) -> Seen:
        gone = {change.item.key for change in events(self._episode.ledger, Changed)}
        known = [each for each in self._requirements() if preferred or not each.soft]
        rows = [row for row in self._trial.fitting(known) if row.key not in gone]
        if not rows:
            raise Stuck("nothing is left to guess")
        guess = self._hunches.best(rows)
        if preferred:
            self._hunches.stand_by(guess)
        for _ in self._open([{"product_id": guess.listing.id}]):
            pass
        return self._offers[guess.key]
