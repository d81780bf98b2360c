"""The end state of a visit."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from errands.kinds.retail.model.events import Acted, Answered, AnyEvent, Bought, Item, Placed, Recommended
from errands.kinds.retail.model.goals import Act


class Outcome:
    """What was ordered, done, answered and recommended, each with the step at which it was."""

    def __init__(self, events: Iterable[tuple[int, AnyEvent]]) -> None:
        self.orders: list[Placed] = []
        self.acts: dict[tuple[str, str], list[Act]] = {}  # By order and product.
        self.answers: dict[str, str] = {}
        self.recommended: dict[str, Item] = {}
        self.order_step = 0
        self.steps: dict[object, int] = {}  # By goal, or by order and product.
        for step, event in events:
            if isinstance(event, Placed):
                self.orders.append(event)
                self.order_step = step
            elif isinstance(event, Acted):
                self.acts.setdefault(place := (event.act.order_id, event.act.product_id), []).append(event.act)
                self.steps[place] = step
            elif isinstance(event, Answered):
                self.answers[event.goal], self.steps[event.goal] = event.value, step
            elif isinstance(event, Recommended):
                self.recommended[event.goal], self.steps[event.goal] = event.item, step
        self.lines: list[Bought] = [line for order in self.orders for line in order.lines]
        self.quantities = Counter[str]()
        for line in self.lines:
            self.quantities[line.item.key] += line.quantity

    @property
    def is_empty(self) -> bool:
        return not (self.orders or self.acts or self.answers or self.recommended)

    @property
    def paid(self) -> Decimal:
        """Without what no choice could have avoided."""
        return sum((order.total - order.surcharge for order in self.orders), Decimal(0))
