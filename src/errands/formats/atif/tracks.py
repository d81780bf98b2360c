"""An episode's ledger and inference track, from the one or two ATIF documents that an archive has of it."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from errands.core.ledger import Entry
from errands.formats.atif.conversations import conversation_of, usage_of
from errands.formats.atif.ledgers import ledger_of
from errands.formats.atif.model import Metrics, Trajectory, ours
from errands.formats.exchanges import Exchange, track_of
from errands.formats.foreign import moment_of
from errands.models.track import Inference, total_usage
from errands.models.usage import Usage
from errands.runs.records import Attempt, Result


class Tracks(NamedTuple):
    ledger: tuple[Entry[Any], ...] = ()
    inference: tuple[Inference, ...] = ()
    usage: Usage | None = None

    def behind(self, result: Result, started: float | None, output: str = "") -> tuple[Result, Attempt]:
        """An imported episode's result, with its calls and usage filled in from these tracks, and its attempt."""
        attempt = Attempt(
            task_id=result.task_id,
            repeat=result.repeat,
            outcome=result.verdict.outcome,
            error=result.error,
            started=started or 0.0,
            seconds=result.seconds,
            ledger=self.ledger,
            inference=self.inference,
            output=output,
        )
        return replace(result, calls=len(self.ledger), usage=result.usage or self.usage), attempt


def tracks_of(environment: Trajectory | None, inference: Trajectory | None = None) -> Tracks:
    """Most tools write one document, which is then both."""
    if not (acted := environment or inference):
        return Tracks()
    said = inference or (acted if _has_words(acted) else None)
    track = track_of(_exchanges(said)) if said else ()
    usage = total_usage(track)
    return Tracks(ledger_of(acted.steps), track, usage if usage.calls else _stated_usage(said or acted))


def span_of(trajectory: Trajectory) -> tuple[float | None, float]:
    """When it began and how many seconds it took, as far as its steps tell."""
    moments = [moment for step in trajectory.steps if (moment := moment_of(step.timestamp))]
    return (min(moments), round(max(moments) - min(moments), 6)) if moments else (None, 0.0)


def _has_words(trajectory: Trajectory) -> bool:
    """Whether it holds more than a request and a ledger do."""
    if ours(trajectory).get("track") == "environment":
        return False
    steps = trajectory.steps[1:] if trajectory.steps[:1] and trajectory.steps[0].source == "user" else trajectory.steps
    return any(step.message or step.reasoning_content or step.metrics or not step.tool_calls for step in steps)


def _exchanges(trajectory: Trajectory) -> list[Exchange]:
    exchanges = conversation_of(trajectory, span_of(trajectory)[0] or 0.0)
    for subagent in trajectory.subagent_trajectories:
        before = len(exchanges)
        exchanges += [
            replace(
                each,
                call=replace(each.call, role="subagent"),
                follows=None if each.follows is None else before + each.follows,
            )
            for each in _exchanges(subagent)
        ]
    return exchanges


def _stated_usage(trajectory: Trajectory) -> Usage | None:
    totals = trajectory.final_metrics
    if not (totals and (totals.total_prompt_tokens or totals.total_completion_tokens or totals.total_cost_usd)):
        return None
    metrics = Metrics(
        prompt_tokens=totals.total_prompt_tokens or 0,
        completion_tokens=totals.total_completion_tokens or 0,
        cached_tokens=totals.total_cached_tokens or 0,
        cost_usd=totals.total_cost_usd,
    )
    return usage_of(metrics, calls=sum(step.source == "agent" for step in trajectory.steps) or 1)
