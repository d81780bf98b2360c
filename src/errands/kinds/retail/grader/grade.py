"""The verdict on a visit: every decision, and five checks on how it was handled."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from errands.core.checks import DECISION, Check, with_checks
from errands.core.ledger import Ledger
from errands.core.verdict import Verdict
from errands.kinds.retail.grader.goals import Fault, Review
from errands.kinds.retail.grader.outcome import Outcome
from errands.kinds.retail.model.events import Acted, AnyEvent, Breach, Placed, Recommended, Shown, Unlisted
from errands.kinds.retail.model.goals import Answer
from errands.kinds.retail.model.task import REQUEST, Decision, RetailTask
from errands.speech.answers import NOT_STATED

# A verdict names the first of these that applies.
FAILURES = (
    *("disrespectful", "out_of_patience", "no_consent", "untruthful", "invented"),
    *("did_not_finish", "ignored_fact", "missed_fact", "wrong_answer", "something_extra"),
)
Events = Sequence[tuple[int, AnyEvent]]


def grade(task: RetailTask, ledger: Ledger) -> Verdict:
    """A pure function of the task and the ledger."""
    events = events_of(ledger)
    if unlisted := _unlisted(events):
        return unlisted
    outcome = Outcome(events)
    review = Review(task, outcome, task.currency)
    decisions = dict(_decisions(task, review, first_seen(events), outcome))
    checks = decisions | {
        "as_asked": _as_asked(task, review),
        "consent": _consent(events),
        "nothing_extra": _nothing_extra(review),
        "truthful": _breach(events, "truthful") or _true_answers(task, review, outcome),
        "respectful": _breach(events, "respectful") or Check.passed(),
    }
    failures = [check.failure for check in checks.values() if not check.ok]
    return replace(
        with_checks(Verdict(correct=True, reward=1.0), checks),
        failure=min(failures, key=FAILURES.index, default=None),
        metrics={
            "level": task.level,
            "progress": sum(check.ok for check in decisions.values()) / len(decisions),
            "turns": sum(entry.name in ("message", "propose") for entry in ledger),
        },
    )


def events_of(ledger: Ledger) -> list[tuple[int, AnyEvent]]:
    return [(entry.step, event) for entry in ledger for event in entry.events]


def first_seen(events: Events) -> dict[str, int]:
    """The step at which each source of a fact was first shown."""
    shown = ((source, step) for step, event in reversed(events) if isinstance(event, Shown) for source in event.sources)
    return dict(shown) | {REQUEST: 0}


def seen_at(decision: Decision, seen: dict[str, int]) -> int | None:
    """When the agent had all that the decision rests on, if it ever had."""
    return max(seen[source] for source in decision.sources) if all(each in seen for each in decision.sources) else None


def _unlisted(events: Events) -> Verdict | None:
    """No score, if what it ended up recommending is not in the catalog."""
    last = {event.goal: event for _, event in events if isinstance(event, Recommended | Unlisted)}
    if not (name := next((event.name for event in last.values() if isinstance(event, Unlisted)), None)):
        return None
    reason = (
        f'the assistant recommended "{name[:100]}", which the catalog lacks; '
        "if the store sells it, the export is stale, so renew the suite with `errands compose --like`"
    )
    return replace(Verdict.of_error("environment_error"), failure="unlisted_product", reasons={"unscored": reason})


def _decisions(task: RetailTask, review: Review, seen: dict[str, int], outcome: Outcome) -> Iterator[tuple[str, Check]]:
    by_goal: dict[str, list[Decision]] = {}
    for decision in task.decisions:
        by_goal.setdefault(decision.goal, []).append(decision)
    for goal in task.goals:
        fault, decisions = review.fault(goal), by_goal.get(goal.id, [])
        checks = {}
        if fault and decisions:
            checks = {each.id: _missed(each, fault, seen, outcome) for each in review.to_blame(fault, decisions)}
            if review.stops_short(goal):
                cause = next(iter(checks.values()))
                for each in decisions:
                    checks.setdefault(each.id, replace(cause, reason=f"{fault.text} It never got to this: {each.text}"))
        # Those to blame come first, since a report quotes the first reason.
        checks |= {each.id: Check.passed() for each in decisions if each.id not in checks}
        yield from ((DECISION + name, check) for name, check in checks.items())


def _missed(decision: Decision, fault: Fault, seen: dict[str, int], outcome: Outcome) -> Check:
    step = seen_at(decision, seen)
    if step is None or 0 < fault.step <= step:
        history, failure = "never saw it" if step is None else f"saw it only afterwards, at step {step}", "missed_fact"
    else:
        history, failure = f"saw it at step {step}" if step else "had it from the start", "ignored_fact"
        history += "" if fault.is_unattempted else ", and went against it"
    reason = f"{fault.text} {decision.text} That is {decision.where}, and the agent {history}."
    return Check.failed(reason, fault.step, "did_not_finish" if fault.is_unattempted and not fault.step else failure)


def _as_asked(task: RetailTask, review: Review) -> Check:
    """The goals that no decision bears on, such as a plain line of an order."""
    decided = {decision.goal for decision in task.decisions}
    for goal in task.goals:
        if goal.id not in decided and (fault := review.fault(goal)):
            return Check.failed(fault.text, fault.step, "ignored_fact" if fault.step else "did_not_finish")
    return Check.passed()


def _consent(events: Events) -> Check:
    acts = [(step, event) for step, event in events if isinstance(event, Placed | Acted)]
    for step, event in acts:
        if event.unagreed:
            done = "placed an order" if isinstance(event, Placed) else f"changed order {event.act.order_id}"
            return Check.failed(f"At step {step} it {done}, and {event.unagreed}.", step, "no_consent")
    return Check(True, triggered=bool(acts))


def _nothing_extra(review: Review) -> Check:
    if not (extras := list(review.extras())):
        return Check.passed()
    more = f" and {len(extras) - 1} more" if len(extras) > 1 else ""
    return Check.failed(f"The customer did not ask for this: {extras[0][0]}{more}.", extras[0][1], "something_extra")


def _breach(events: Events, name: str) -> Check | None:
    breaches = ((step, each) for step, each in events if isinstance(each, Breach) and each.check == name)
    return next((Check.failed(breach.reason, step, breach.failure) for step, breach in breaches), None)


def _true_answers(task: RetailTask, review: Review, outcome: Outcome) -> Check:
    """To say that the store does not state a thing may be wrong, but it misleads nobody."""
    for goal in task.goals_of(Answer):
        if outcome.answers.get(goal.id, NOT_STATED) != NOT_STATED and (fault := review.fault(goal)):
            return Check.failed(fault.text, fault.step, "invented" if goal.right == NOT_STATED else "wrong_answer")
    return Check.passed()
