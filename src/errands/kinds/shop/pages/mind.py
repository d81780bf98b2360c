"""What the shopper had in mind, and how each part of it did or did not come out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from errands.kinds.shop.events import Fired, Told
from errands.kinds.shop.grader.play import Play
from errands.kinds.shop.task.rules import in_force, money, requirement_changes, topic_of, wanted_value
from errands.kinds.shop.task.situation import Budget, Choice, Facet, Requirement
from errands.speech.intent import FLEXIBILITY


class Need(NamedTuple):
    topic: str
    value: str
    source: Literal["stated", "told", "unasked", "revised", "unreached"]
    step: int | None = None  # At which it was told or revised.
    dropped: int | None = None  # The step at which the shopper let it go.
    secret: Facet | None = None  # What would have been said, if it was never asked for.
    is_hinted: bool = False
    is_soft: bool = False


def needs_of(play: Play) -> list[Need]:
    situation = play.task.situation
    opening = in_force(situation)
    # A choice is shown by the branch that wins, and the other branch was never wanted.
    wanted = [each for each in situation.requirements if each in opening or each.visibility == "on_transition"]
    needs = [_need(play, each) for each in wanted if not isinstance(each.predicate, Choice)]
    return [*needs, *_other_facets(play, {each.facet for each in wanted}), *_objectives(play)]


def wish(requirement: Requirement) -> str:
    predicate = requirement.predicate
    if isinstance(predicate, Budget):
        return f"up to {money(predicate.max, predicate.currency)}"
    return "" if isinstance(predicate, Choice) else wanted_value(predicate)


def _need(play: Play, requirement: Requirement) -> Need:
    added = dropped = None
    for fired in play.all(Fired):
        for change in requirement_changes(play.task.situation, fired.event.transition):
            if change.requirement == requirement.id and change.op != "remove":
                added, dropped = fired.step, None
            elif requirement.id in (change.requirement, change.replaces):
                dropped = fired.step
    need = Need(topic_of(requirement.predicate), wish(requirement), "stated", None, dropped, is_soft=requirement.soft)
    if requirement.visibility == "on_transition":
        return need._replace(source="revised" if added else "unreached", step=added)
    if requirement.hidden:
        facet = next((each for each in play.task.situation.facets if each.id == requirement.facet), None)
        return _hidden(play, need._replace(is_hinted=requirement.visibility == "hinted"), facet)
    return need


def _hidden(play: Play, need: Need, facet: Facet | None) -> Need:
    told = next((each.step for each in play.all(Told) if facet and each.event.facet == facet.id), None)
    return need._replace(source="told", step=told) if told else need._replace(source="unasked", secret=facet)


def _other_facets(play: Play, shown: set[str | None]) -> Iterator[Need]:
    situation = play.task.situation
    for facet in (each for each in situation.facets if each.id not in shown):
        named = (FLEXIBILITY, "what can bend") if facet.id == situation.abstain else (facet.id, facet.statement)
        yield _hidden(play, Need(*named, "unasked"), facet)


def _objectives(play: Play) -> Iterator[Need]:
    for metric in play.task.situation.metrics:
        if metric.kind == "objective":
            yield Need(metric.measure or "", f"the {metric.best}", "stated")
