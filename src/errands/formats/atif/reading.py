"""One ATIF file, read as a run of one episode."""

import os
from functools import partial
from pathlib import Path

import msgspec

from errands.core.verdict import Verdict
from errands.formats.atif.model import Trajectory, ours
from errands.formats.atif.parsing import files_named, parse_trajectory
from errands.formats.atif.tracks import span_of, tracks_of
from errands.formats.builder import NO_VERDICT, Builder, Heading
from errands.formats.foreign import load_json, name_of
from errands.runs.recorded import GENERIC, NO_FAMILY, RecordedTask
from errands.runs.records import Result

_NAMED = 10
_GLANCE = 256 * 1024
_SIGNS = (b'"ATIF-v', b'"step_id"')


def recognises(path: Path) -> bool:
    if path.suffix.lower() not in (".json", ".atif") or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_GLANCE)
        file.seek(max(file.tell(), path.stat().st_size - _GLANCE))
        ends = (start + file.read()).replace(b"\0", b"")
    return any(sign in ends for sign in _SIGNS)


def read(path: Path, into: Builder) -> None:
    trajectory = read_trajectory(path, into)
    agent, noted = trajectory.agent, ours(trajectory)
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
    """ATIF has no place for a verdict, so only a document of ours has one."""
    try:
        return msgspec.convert(ours(trajectory).get("verdict"), Verdict)
    except msgspec.ValidationError:
        return NO_VERDICT
