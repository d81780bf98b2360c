"""The episode files that ORO's validator writes, read as a run for each `evaluation_run_id`."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.core.verdict import Verdict
from errands.formats.atif.ledgers import SAID
from errands.formats.atif.tracks import Tracks
from errands.formats.builder import Builder, Draft, Heading
from errands.formats.finding import files_under
from errands.formats.foreign import ends_of, fields_of, items_of, json_documents, name_of, number_of, text_of, unquoted
from errands.formats.parquet.verdicts import oro_kind, verdict_of
from errands.runs.recorded import NO_FAMILY, RecordedTask
from errands.runs.records import MANIFEST, Result

SCHEMAS = ("oro.environment_episode.v1", "oro.world_episode.v1")
PACK_TASKS = "private_tasks.jsonl"
RECORD = "record"  # The kind of a first event: whether the trace has the `hidden` fields, and its `render_budget`.
_GLANCE = 20


def recognises(path: Path) -> bool:
    """A folder is one source if it has episode files, and no runs beside them."""
    if not path.is_dir():
        return _is_episode_file(path)
    files = islice((each for each in sorted(path.glob("*.json*")) if not each.name.startswith(".")), _GLANCE)
    return any(map(_is_episode_file, files)) and not any(path.glob(f"*/{MANIFEST}"))


def read(path: Path, into: Builder) -> None:
    files = list(files_under(path)) if path.is_dir() else [path]
    tasks = {name: row for file in files if file.name == PACK_TASKS for name, row in task_rows(file).items()}
    drafts: dict[tuple[str | None, str | None], Draft] = {}
    seen: set[bytes] = set()
    for place, document in (each for file in filter(_is_episode_file, files) for each in json_documents(file)):
        episode = fields_of(fields_of(document).get("episode"))
        if fields_of(document).get("schema_version") not in SCHEMAS or not name_of(episode.get("task_id")):
            raise InputError(f"{place} is not an ORO episode with a `task_id`; take it out, or get it again")
        run_id, version = key = name_of(episode.get("evaluation_run_id")), name_of(episode.get("agent_version_id"))
        identity = encode([key, episode["task_id"], episode.get("session_id") or place, episode.get("outcome")])
        if identity in seen:  # A run's folder may hold each episode both as a file and as a line.
            continue
        seen.add(identity)
        heading = Heading(name=run_id or path.stem, kind=oro_kind(), agent=version or "unknown", run_id=run_id)
        drafts[key] = drafts.get(key) or into.begin(replace(heading, agent_version_id=version))
        _add(episode, tasks, drafts[key])


def task_rows(path: Path) -> dict[str, JsonObject]:
    """The tasks in a file or in a pack's folder, by id. A row is a task, or has one under `task`."""
    file = next((each for each in files_under(path) if each.name == PACK_TASKS), path) if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"{path} is no file of tasks and holds no {PACK_TASKS}; give one of those")
    tasks = {}
    for place, row in json_documents(file):
        if not (task_id := name_of(fields_of(row).get("task_id"))):
            raise InputError(f"{place} has no `task_id`; add it")
        tasks[task_id] = fields_of(unquoted(row.get("task"))) or row
    return tasks


def _is_episode_file(path: Path) -> bool:
    if path.suffix.lower() not in (".json", ".jsonl") or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    ends = ends_of(path)
    return any(f'"{schema}"'.encode() in ends for schema in SCHEMAS) and b'"ATIF-v' not in ends


def _add(episode: JsonObject, tasks: dict[str, JsonObject], draft: Draft) -> None:
    view, task_id = fields_of(fields_of(episode.get("bootstrap")).get("policy_view")), name_of(episode["task_id"]) or ""
    task = RecordedTask(
        id=task_id,
        family=name_of(episode.get("family") or episode.get("world_id")) or NO_FAMILY,
        request=text_of(view.get("query") or episode.get("request_text")),
        document=tasks.get(task_id, {}),
        tools=[each for each in items_of(view.get("tools")) if isinstance(each, dict)],
    )
    draft.add_task(task)
    ledger = max(whole := _ledger(_recorded(episode)), _ledger(_traced(episode)), key=len)
    if ledger:
        budget = {name: number_of(episode[name]) for name in episode.keys() & {"render_budget"}}
        record = {"kind": RECORD, "hidden": ledger is whole, **budget}
        ledger[0] = replace(ledger[0], events=(record, *ledger[0].events))
    draft.steps += ledger[-1].group if ledger else 0
    result = Result(
        task_id=task.id,
        repeat=draft.next_repeat(task.id),
        family=task.family,
        verdict=_verdict(episode),
        error=name_of(episode.get("error_detail") or episode.get("error")),
        seconds=max(number_of(episode.get("wall_seconds")) or 0.0, 0.0),
    )
    draft.add(*Tracks(tuple(ledger)).behind(result, None))


def _verdict(episode: JsonObject) -> Verdict:
    """As ORO pays: nothing unless the gate was passed. A later runtime gives only a score, of which 1 is a pass."""
    given, outcome = fields_of(episode.get("verdict")), episode.get("outcome")
    reward = number_of(given.get("paid_reward", given.get("score")))
    is_scored = "correct" not in given and reward is not None
    is_broken = episode.get("environment_error") or episode.get("verifier_error")
    row = {
        "outcome": outcome or ("environment_error" if is_broken else None),
        "verdict_correct": reward == 1 if is_scored else given.get("correct"),
        "aggregate_reward": reward if is_scored or given.get("correct") else None,
        "verdict_checks": given.get("checks"),
        "reward_components": fields_of(given.get("family_metrics")).get("metrics"),
        "failure": given.get("category"),
    }
    return verdict_of(row)


def _recorded(episode: JsonObject) -> Iterator[tuple[str, object, JsonObject]]:
    """The kind, turn and content of each record in the runtime's own ledger."""
    ledger = episode.get("ledger")
    for record in map(fields_of, items_of(fields_of(ledger).get("episode", ledger))):
        kind = str(record.get("kind"))
        if "payload" in record:
            yield kind, record.get("turn"), fields_of(record["payload"])
        elif kind == "action":
            yield "model_action", record.get("step"), {"name": record.get("tool"), "args": record.get("args")}
        elif kind == "reply":
            yield SAID, None, {"content": record.get("text")}
        else:
            yield kind, None, fields_of(record.get("observation"))


def _traced(episode: JsonObject) -> Iterator[tuple[str, object, JsonObject]]:
    """The same, from the requests and replies that the agent saw."""
    for turn, trace in enumerate(map(fields_of, items_of(episode.get("call_trace")))):
        request, response = fields_of(trace.get("request")), fields_of(trace.get("response"))
        answers = {name_of(each.get("call_id")): each for each in map(fields_of, items_of(response.get("calls")))}
        for call in map(fields_of, items_of(request if request.get("action") else request.get("calls"))):
            seen = fields_of(answers.get(name_of(call.get("call_id")), response).get("observation"))
            error = seen.get("error") or trace.get("error")
            yield "model_action", turn, fields_of(call.get("action"))
            yield "observation", turn, fields_of(seen.get("observation")) or ({"error": error} if error else {})
        if said := fields_of(response.get("user_message")):
            yield SAID, turn, said


def _ledger(records: Iterator[tuple[str, object, JsonObject]]) -> list[Entry[Any]]:
    """What the shopper said goes with the call before it, as `shopper`, and with its hidden fields as an event."""
    entries: list[Entry[Any]] = []
    last_turn: object = None
    for kind, turn, content in records:
        if kind == "model_action":
            group = entries[-1].group + (turn != last_turn or turn is None) if entries else 1
            name, args = name_of(content.get("name")) or "unnamed", fields_of(unquoted(content.get("args")))
            entries.append(Entry(len(entries) + 1, group, name, args, msgspec.Raw(b"{}")))
            last_turn = turn
        elif entries and kind == "observation":
            entries[-1] = replace(entries[-1], observation=msgspec.Raw(encode(entries[-1].observed() | content)))
        elif entries and kind == SAID:
            seen, events = entries[-1].observed(), (*entries[-1].events, {**content, "kind": SAID})
            said = f"{text_of(seen.get('shopper'))} {text_of(content.get('content'))}".strip()
            observation = msgspec.Raw(encode(seen | ({"shopper": said} if said else {})))
            entries[-1] = replace(entries[-1], observation=observation, events=events)
    return entries
