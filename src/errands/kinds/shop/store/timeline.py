"""Which of a task's transitions are due, and which requirements hold."""

from collections.abc import Container

from errands.kinds.shop.events import Item
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import broken_by, budget_of, in_force
from errands.kinds.shop.task.situation import After, Commitment, MarketChange, Requirement, SolverTurn, Transition


class TaskTimeline:
    def __init__(self, task: ShopTask) -> None:
        self.requirements = in_force(task.situation)
        self.pending = list(task.situation.timeline)
        self.commitments: list[Item] = []
        self.counts_every_add = task.options.commitments == "every_add"  # Then changes do not wait for each other.
        self._task = task
        self._affordable: list[str] = []  # The commitments that were within the budget.
        self._fired: dict[str, int] = {}  # The step at which each transition fired.

    def note_add(self, item: Item) -> None:
        """The first add is a commitment. A later one counts only if it is right, so no decoy can soak up a change."""
        is_new = all(item.key != earlier.key for earlier in self.commitments)
        is_right = item.in_stock and not broken_by(self._task, self.requirements, item.key, item.price)
        if self.counts_every_add or not self.commitments or (is_new and is_right):
            self.commitments.append(item)
            if item.price <= (budget_of(self.requirements) or item.price):
                self._affordable.append(item.key)

    def would_dodge(self, item: Item, needs_at_add: list[Requirement]) -> bool:
        """Whether an item got past a change that is still to come, by being added before a revision made it right."""
        is_waiting = any(isinstance(transition.trigger, Commitment) for transition in self.pending)
        is_new = all(item.key != earlier.key for earlier in self.commitments)
        return is_waiting and is_new and needs_at_add != self.requirements and not self.counts_every_add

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
            if not trigger.table:
                return len(self.commitments) >= trigger.n
            table = self._task.grading.situation_tables[trigger.table]
            return sum(key in table for key in self._affordable) >= trigger.n
        if not self.commitments and any(
            isinstance(each, MarketChange) and not each.keys for each in transition.effects
        ):
            return False  # There is nothing for it to hit yet.
        if isinstance(trigger, SolverTurn):
            return step >= trigger.turn
        if isinstance(trigger, After):
            return trigger.transition in self._fired
        return trigger.facet in told
