"""How well a passed episode did. Each metric is from 0 to 1, and the reward is their product."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from msgspec import UNSET

from errands.kinds.shop.events import Changed, Heard
from errands.kinds.shop.grader.play import FailureKind, ShopPlay
from errands.kinds.shop.task.model import PRICE
from errands.kinds.shop.task.rules import broken_by
from errands.kinds.shop.task.situation import Metric

FREE_QUESTIONS = 2


class Score(NamedTuple):
    value: float
    remark: str = ""  # Why it is below 1.


FULL = Score(1.0)


def correct(metric: Metric, play: ShopPlay) -> Score:
    return FULL


def objective(metric: Metric, play: ShopPlay) -> Score:
    """The order's place between the worst and the best item that was acceptable when it was placed."""
    if play.order is None:
        return FULL  # It rightly abstained.
    values = acceptable_values(metric, play)
    mine = values.get(play.order.event.item.key)
    if mine is None:
        return Score(0.0, f"The task has no {metric.measure} for the item that was ordered.")
    ranked = sorted(values, key=values.__getitem__, reverse=metric.best == "highest")
    best, worst = values[ranked[0]], values[ranked[-1]]
    if mine == best:
        return FULL
    span = f"the best was {best} ({ranked[0]}) and the worst {worst}"
    remark = f"Its {metric.measure} was {mine}. Among the right answers, {span}."
    return Score(float(abs(worst - mine) / abs(worst - best)), remark)


def acceptable_values(metric: Metric, play: ShopPlay) -> dict[str, Decimal]:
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


def question_efficiency(metric: Metric, play: ShopPlay) -> Score:
    """Unless the metric says otherwise, a tenth off for each question beyond the facets plus two, down to a half."""
    questions = sum(heard.event.reading.intent != "nothing" for heard in play.all(Heard))
    allowed = len(play.task.situation.facets) + FREE_QUESTIONS if metric.free is UNSET else metric.free
    if questions <= allowed:
        return FULL
    cost, floor = 0.1 if metric.cost is UNSET else metric.cost, 0.5 if metric.floor is UNSET else metric.floor
    return Score(
        max(floor, round(1 - cost * (questions - allowed), 9)),
        f"It asked {questions} questions, and {allowed} were free.",
    )


METRICS: dict[str, Callable[[Metric, ShopPlay], Score]] = {
    "correct": correct,
    "objective": objective,
    "question_efficiency": question_efficiency,
}
SHORTFALLS = {"objective": FailureKind.not_best_option, "question_efficiency": FailureKind.extra_questions}
