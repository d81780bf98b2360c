"""Reading an ATIF file as a run of one episode. Real files lack ids and times, miscount their steps and add keys."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import msgspec

from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.core.verdict import Verdict
from errands.formats.atif.model import (
    OURS,
    Agent,
    AtifStep,
    AtifToolCall,
    CallResult,
    FinalMetrics,
    Metrics,
    Observation,
    Source,
    Trajectory,
    ours,
)
from errands.formats.atif.tracks import span_of, tracks_of
from errands.formats.builder import NO_VERDICT, Builder, Heading
from errands.formats.foreign import (
    count_of,
    ends_of,
    fields_of,
    items_of,
    load_json,
    name_of,
    number_of,
    text_of,
    truth_of,
    unquoted,
)
from errands.runs.recorded import GENERIC, NO_FAMILY, RecordedTask
from errands.runs.records import Result

_NAMED = 10
_SIGNS = (b'"ATIF-v', b'"step_id"')
_NEWEST = 8
_SOURCES: dict[str, Source] = {"user": "user", "human": "user", "agent": "agent", "assistant": "agent"}


def recognises(path: Path) -> bool:
    if path.suffix.lower() not in (".json", ".atif") or not path.is_file():
        return False
    ends = ends_of(path)
    return any(sign in ends for sign in _SIGNS)


def read(path: Path, into: Builder) -> None:
    trajectory = read_trajectory(path, into)
    agent, noted = trajectory.agent, _oros(trajectory.extra) | ours(trajectory)
    task = RecordedTask(
        id=name_of(noted.get("task_id")) or path.stem,
        family=name_of(noted.get("family")) or NO_FAMILY,
        request=trajectory.request,
        tools=agent.tool_definitions,
    )
    draft = into.begin(Heading(name=path.stem, kind=GENERIC, agent=agent.name, model=agent.model_name))
    draft.add_task(task)
    draft.steps += len(trajectory.steps)
    started, seconds = span_of(trajectory)
    result = Result(task_id=task.id, repeat=0, family=task.family, verdict=_verdict(trajectory), seconds=seconds)
    draft.add(*tracks_of(trajectory).behind(result, started, trajectory.notes or ""))


def read_trajectory(path: Path, into: Builder) -> Trajectory:
    document = load_json(path.read_bytes(), str(path))
    trajectory = parse_trajectory(document, str(path), partial(into.warn, path))
    if missing := [name[:100] for name in files_named(document) if not os.path.lexists(path.parent / name)]:
        into.warn(path, f"points at files that are not beside it: {', '.join(missing[:_NAMED])}")
    return trajectory


def _verdict(trajectory: Trajectory) -> Verdict:
    """ATIF has no place for a verdict, so ORO and Errands each keep theirs in an `extra`."""
    if recorded := _oros(trajectory.final_metrics.extra if trajectory.final_metrics else None):
        correct, reward = truth_of(recorded.get("success")), number_of(recorded.get("reward"))
        return Verdict(correct=correct, reward=0.0 if correct is False and reward is None else reward)
    try:
        return msgspec.convert(ours(trajectory).get("verdict"), Verdict)
    except msgspec.ValidationError:
        return NO_VERDICT


def _oros(extra: JsonObject | None) -> JsonObject:
    return fields_of(fields_of(extra).get("oro"))


def parse_trajectory(document: object, place: str, warn: Callable[[str], None]) -> Trajectory:
    """`warn` is told each fault that does not stop the reading."""
    if not isinstance(document, dict) or not isinstance(document.get("steps"), list):
        raise InputError(f"{place} is not an ATIF trajectory: it has no list of `steps`; give a file that has one")
    version = name_of(document.get("schema_version")) or "ATIF-v1.0"
    if not (numbers := re.fullmatch(r"(?i)(?:ATIF-)?v?1\.(\d{1,3})(?:\.\d+)?", version)):
        raise InputError(f"{place} has the version {version[:40]!r}; this release reads ATIF-v1.0 to ATIF-v1.{_NEWEST}")
    if int(numbers[1]) > _NEWEST:
        warn(f"is {version}, and was read as ATIF-v1.{_NEWEST}")
    for number, step in enumerate(document["steps"], 1):
        if not isinstance(step, dict):
            raise InputError(f"{place}: step {number} is not a JSON object; get the file again from its source")
    if keys := sorted(set(_forbidden(document))):
        warn(f"has keys that ATIF does not allow, which were passed over: {', '.join(keys)}")
    steps, agent = [_step(step) for step in document["steps"]], fields_of(document.get("agent"))
    totals = fields_of(document.get("final_metrics"))
    if (stated := number_of(totals.get("total_steps"))) not in (None, len(steps)):
        warn(f"says that it has {stated:g} steps, but has {len(steps)}")
    return Trajectory(
        schema_version=version,
        session_id=name_of(document.get("session_id")),
        agent=Agent(
            name=name_of(agent.get("name")) or "unknown",
            version=name_of(agent.get("version")) or "unknown",
            model_name=name_of(agent.get("model_name")) or next(filter(None, (s.model_name for s in steps)), None),
            tool_definitions=_objects(agent.get("tool_definitions")),
        ),
        steps=steps,
        notes=text_of(document.get("notes")) or None,
        final_metrics=FinalMetrics(
            total_prompt_tokens=count_of(totals.get("total_prompt_tokens")),
            total_completion_tokens=count_of(totals.get("total_completion_tokens")),
            total_cached_tokens=count_of(totals.get("total_cached_tokens")),
            total_cost_usd=number_of(totals.get("total_cost_usd")),
            extra=fields_of(totals.get("extra")) or None,
        ),
        continued_trajectory_ref=name_of(document.get("continued_trajectory_ref")),
        subagent_trajectories=[
            parse_trajectory(each, f"{place}, a subagent", warn)
            for each in _objects(document.get("subagent_trajectories"))
        ],
        extra=fields_of(document.get("extra")),
    )


def files_named(document: JsonObject) -> list[str]:
    """The other trajectories, the pictures and the recordings that a document points at."""
    results = [fields_of(result) for step in document["steps"] for result in _given_results(step)]
    contents = [*(step.get("message") for step in document["steps"]), *(result.get("content") for result in results)]
    media = (fields_of(part.get("source")).get("path") for content in contents for part in _objects(content))
    references = (each for result in results for each in _objects(result.get("subagent_trajectory_ref")))
    paths = [*(each.get("trajectory_path") for each in references), document.get("continued_trajectory_ref"), *media]
    return list(dict.fromkeys(name for name in map(name_of, paths) if name and not re.match(r"https?:|data:", name)))


def _step(step: JsonObject) -> AtifStep:
    calls = _calls(step)
    metrics = fields_of(step.get("metrics"))
    return AtifStep(
        timestamp=name_of(step.get("timestamp")),
        source="agent" if calls else _SOURCES.get(str(step.get("source")).lower(), "system"),
        model_name=name_of(step.get("model_name")),
        message=text_of(step.get("message")),
        reasoning_content=text_of(step.get("reasoning_content")) or None,
        tool_calls=calls,
        observation=Observation(_results(step, calls)),
        metrics=Metrics(
            prompt_tokens=count_of(metrics.get("prompt_tokens")),
            completion_tokens=count_of(metrics.get("completion_tokens")),
            cached_tokens=count_of(metrics.get("cached_tokens")),
            cost_usd=number_of(metrics.get("cost_usd")),
        )
        if metrics
        else None,
        is_copied_context=step.get("is_copied_context") is True,
        extra=fields_of(step.get("extra")),
    )


def _calls(step: JsonObject) -> list[AtifToolCall]:
    calls: dict[str, AtifToolCall] = {}
    for number, call in enumerate(_objects(step.get("tool_calls")), 1):
        call_id = name_of(call.get("tool_call_id")) or f"call{number}"
        while call_id in calls:
            call_id += "+"
        arguments = unquoted(call.get("arguments"))
        calls[call_id] = AtifToolCall(
            tool_call_id=call_id,
            function_name=name_of(call.get("function_name")) or "unnamed",
            arguments=arguments if isinstance(arguments, dict) else {} if arguments is None else {"input": arguments},
            extra={OURS: fields_of(call.get("extra")).get(OURS)},
        )
    return list(calls.values())


def _results(step: JsonObject, calls: list[AtifToolCall]) -> list[CallResult]:
    """A result that names no call of its step answers the first that nothing else answers."""
    given = [each if isinstance(each, dict) else {"content": each} for each in _given_results(step)]
    ids, named = [call.tool_call_id for call in calls], [name_of(each.get("source_call_id")) for each in given]
    waiting = iter([each for each in ids if each not in named])
    results: list[CallResult] = []
    for each, name in zip(given, named, strict=True):
        is_first = name in ids and all(result.source_call_id != name for result in results)
        call_id = name if is_first else next(waiting, name if name in ids else None)
        results.append(CallResult(source_call_id=call_id, content=text_of(each.get("content")) or _handed_to(each)))
    return results


def _given_results(step: JsonObject) -> list[object]:
    observation = step.get("observation")
    return items_of(observation.get("results") if isinstance(observation, dict) else observation)


def _handed_to(result: JsonObject) -> str:
    references = _objects(result.get("subagent_trajectory_ref"))
    names = (each.get("trajectory_path") or each.get("trajectory_id") or each.get("session_id") for each in references)
    return "\n".join(f"[subagent {name_of(name)}]" for name in names)


def _forbidden(document: JsonObject) -> Iterator[str]:
    steps = document["steps"]
    parts = {
        "trajectory": [document],
        "agent": [document.get("agent")],
        "final_metrics": [document.get("final_metrics")],
        "step": steps,
        "metrics": [step.get("metrics") for step in steps],
        "observation": [step.get("observation") for step in steps],
        "tool_call": [call for step in steps for call in items_of(step.get("tool_calls"))],
        "result": [result for step in steps for result in _given_results(step)],
    }
    for part, values in parts.items():
        for key in {key for value in values for key in fields_of(value)} - _allowed()[part]:
            yield f"{key[:60]} (in {'an' if part[0] in 'ao' else 'a'} {part.replace('_', ' ')})"


@cache
def _allowed() -> dict[str, frozenset[str]]:
    return load_data(__file__, "keys.toml", dict[str, frozenset[str]])


def _objects(value: object) -> list[JsonObject]:
    return [each for each in items_of(value) if isinstance(each, dict)]
