"""How well a passed episode did. Each metric is from 0 to 1, and the reward is their product."""

from collections.abc import Callable
from decimal import Decimal

from errands.shop.events import Changed, Heard
from errands.shop.grader.check import Failure
from errands.shop.grader.play import Play
from errands.shop.task.model import PRICE
from errands.shop.task.rules import broken_by
from errands.shop.task.situation import Metric

FREE_QUESTIONS = 2


def correct(metric: Metric, play: Play) -> float:
    return 1.0


def objective(metric: Metric, play: Play) -> float:
    """The order's place between the worst and the best item that was acceptable when it was placed."""
    if play.order is None:
        return 1.0  # It rightly abstained.
    values = acceptable_values(metric, play)
    mine = values.get(play.order.event.item.key)
    if mine is None:
        return 0.0
    low, high = min(values.values()), max(values.values())
    if low == high:
        return 1.0
    return float((high - mine if metric.best == "lowest" else mine - low) / (high - low))


def acceptable_values(metric: Metric, play: Play) -> dict[str, Decimal]:
    """The measure of each item that was a right answer at the end."""
    task = play.task
    prices = dict(task.grading.situation_values[PRICE])
    for change in play.all(Changed):
        item = change.event.item
        prices.pop(item.key, None)
        if item.in_stock:
            prices[item.key] = item.price
    measured = prices if metric.measure == PRICE else task.grading.situation_values[metric.measure or ""]
    return {
        key: measured[key]
        for key, price in prices.items()
        if key in measured and not broken_by(task, play.requirements, key, price)
    }


def question_efficiency(metric: Metric, play: Play) -> float:
    """A tenth off for each question beyond the number of facets plus two, down to a half."""
    questions = sum(heard.event.reading.intent != "nothing" for heard in play.all(Heard))
    extra = max(0, questions - len(play.task.situation.facets) - FREE_QUESTIONS)
    return max(5, 10 - extra) / 10


METRICS: dict[str, Callable[[Metric, Play], float]] = {
    "correct": correct,
    "objective": objective,
    "question_efficiency": question_efficiency,
}
SHORTFALLS = {"objective": Failure.not_best_option, "question_efficiency": Failure.extra_questions}
