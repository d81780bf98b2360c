"""Which of a task's transitions are due, and which requirements hold."""

from collections.abc import Container

from errands.kinds.shop.events import Item
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import broken_by, in_force
from errands.kinds.shop.task.situation import After, Commitment, MarketChange, Requirement, SolverTurn, Transition


class TaskTimeline:
    def __init__(self, task: ShopTask) -> None:
        self.requirements = in_force(task.situation)
        self.pending = list(task.situation.timeline)
        self.commitments: list[Item] = []
        self._task = task
        self._fired: dict[str, int] = {}  # The step at which each transition fired.

    def note_add(self, item: Item) -> None:
        """The first add is a commitment. A later one counts only if it is right, so no decoy can soak up a change."""
        is_new = all(item.key != earlier.key for earlier in self.commitments)
        is_right = item.in_stock and not broken_by(self._task, self.requirements, item.key, item.price)
        if not self.commitments or (is_new and is_right):
            self.commitments.append(item)

    def would_dodge(self, item: Item, needs_at_add: list[Requirement]) -> bool:
        """Whether an item got past a change that is still to come, by being added before a revision made it right."""
        is_waiting = any(isinstance(transition.trigger, Commitment) for transition in self.pending)
        is_new = all(item.key != earlier.key for earlier in self.commitments)
        return is_waiting and is_new and needs_at_add != self.requirements

    def fire_next(self, step: int, told: Container[str]) -> Transition | None:
        """Fire the first transition that is due. One fires on each call at most; another waits for the next."""
        for transition in self.pending:
            if self._is_due(transition, step, told):
                self.pending.remove(transition)
                self._fired[transition.id] = step
                self.requirements = in_force(self._task.situation, self._fired)
                return transition
        return None

    def _is_due(self, transition: Transition, step: int, told: Container[str]) -> bool:
        trigger = transition.trigger
        if isinstance(trigger, Commitment):
            return len(self.commitments) >= trigger.n
        if not self.commitments and any(isinstance(effect, MarketChange) for effect in transition.effects):
            return False  # There is nothing for it to hit yet.
        if isinstance(trigger, SolverTurn):
            return step >= trigger.turn
        if isinstance(trigger, After):
            return trigger.transition in self._fired
        return trigger.facet in told
