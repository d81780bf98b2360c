"""A Parquet dataset, read as a run for each `eval_run_id`. Only the `episodes` subset is needed."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.formats.atif.ledgers import with_replies
from errands.formats.atif.model import Trajectory
from errands.formats.atif.reading import parse_trajectory
from errands.formats.atif.tracks import tracks_of
from errands.formats.builder import Builder, Draft, Heading
from errands.formats.evidence import Evidence, PublishedRun, read_own
from errands.formats.foreign import (
    fields_of,
    items_of,
    load_json,
    moment_of,
    name_of,
    seconds_between,
    text_of,
    unquoted,
)
from errands.formats.parquet.verdicts import OUTCOMES, oro_kind, outcome_of, verdict_columns, verdict_of
from errands.formats.spill import Spill, spill
from errands.runs.recorded import NO_FAMILY, RecordedTask
from errands.runs.records import Result

_VERDICT = ("outcome", "verdict_correct", "aggregate_reward", "verdict_checks", "reward_components")
_STARTED, _FINISHED = (
    ("started_at", "start_time", "created_at"),
    ("finished_at", "completed_at", "ended_at", "end_time"),
)
_EPISODE = (
    *("task_id", "eval_run_id", "agent_version_id", "repeat", "task_sha256", "family", "failure", "error"),
    *(*_VERDICT, *_STARTED, *_FINISHED, "evidence_json"),
)
_TRACKS = ("trajectories", "inference_trajectories")
_BATCH = 32


def recognises(path: Path) -> bool:
    files = files_of(path, "episodes")
    return bool(files) and (path.is_dir() or may_have(path, "task_id"))


def read(path: Path, into: Builder) -> None:
    files = files_of(path, "episodes")
    with spill() as joined, progress(f"Reading {path.name}", row_count(files)) as advance:
        dataset = _Dataset(path, joined, into)
        for place, row in rows_of(files, _EPISODE):
            dataset.add(place, row)
            advance()


class _Dataset:
    def __init__(self, path: Path, joined: Spill, into: Builder) -> None:
        self._path, self._joined, self._into = path, joined, into
        self._drafts: dict[str | None, Draft] = {}
        self._runs = self._index("runs", "run_id", "agent_version_id", "name", "kind", "run_json")
        self._agents = self._index("agents", "agent_version_id", "name", "agent_name", "model")
        for _, row in self._rows("tasks", "task_id", "task_sha256", "instruction", "family", "task", "runtime"):
            joined.add(["tasks", name_of(row.get("task_id"))], {name: text_of(value) for name, value in row.items()})
        for subset in _TRACKS:
            for place, row in self._rows(subset, "task_id", "eval_run_id", "repeat", "atif_json"):
                if document := row.get("atif_json"):
                    text = document.decode(errors="replace") if isinstance(document, bytes) else document
                    joined.add([subset, *_episode_key(row)], [place, text])

    def add(self, place: str, row: JsonObject) -> None:
        if not (task_id := name_of(row.get("task_id"))):
            raise InputError(f"{place} has no `task_id`; give the `episodes` subset of a dataset of trajectories")
        if not row.keys() & {"verdict_correct", "aggregate_reward"}:
            raise InputError(f"{place} has no `verdict_correct` or `aggregate_reward`; give the `episodes` subset")
        draft = self._draft(row)
        environment, inference = (self._track(subset, row) for subset in _TRACKS)
        tracks, verdict = tracks_of(environment, inference), verdict_of(row)
        task = self._task(task_id, row, environment)
        draft.add_task(task)
        draft.steps += len(environment.steps) if environment else 0
        own = read_own(unquoted(row.get("evidence_json")), Evidence, f"{place}, `evidence_json`")
        if own and draft.heading.original and self._agrees(own, row, draft):
            own.restore(draft, tracks.ledger, tracks.inference, lambda file: self._path / "files" / file.sha256)
            return
        if environment and not own:
            tracks = tracks._replace(ledger=with_replies(tracks.ledger, environment.steps))
        error = name_of(row.get("error"))
        if verdict.correct and verdict.reward is None and "aggregate_reward" in row:
            self._into.warn(place, "is a pass with no reward, and is left out of the mean reward")
        if (given := name_of(row.get("outcome"))) and given.lower() not in OUTCOMES:
            self._into.warn(place, f"has the outcome {given[:40]!r}, which is read as {outcome_of(row)}")
            error = error or (None if verdict.outcome == "completed" else f"recorded as {given}")
        started, finished = (next(filter(None, map(row.get, names)), None) for names in (_STARTED, _FINISHED))
        result = Result(
            task_id=task_id,
            repeat=own.result.repeat if own else draft.next_repeat(task_id),
            family=task.family,
            verdict=verdict,
            error=error,
            seconds=seconds_between(started, finished),
        )
        draft.add(*tracks.behind(result, moment_of(started)))

    def _agrees(self, own: Evidence, row: JsonObject, draft: Draft) -> bool:
        """The columns are what other readers see, so they overrule our own record."""
        written = verdict_columns(own.verdict, draft.heading.kind)
        return own.result.task_id == row["task_id"] and all(
            row.get(name, written[name]) == written[name] for name in written
        )

    def _draft(self, row: JsonObject) -> Draft:
        version = name_of(row.get("agent_version_id"))
        run_id = name_of(row.get("eval_run_id"))
        if (key := run_id or version) not in self._drafts:
            self._drafts[key] = self._into.begin(self._heading(run_id, version))
        return self._drafts[key]

    def _heading(self, run_id: str | None, version: str | None) -> Heading:
        run = self._runs.get(run_id, {})
        if own := read_own(unquoted(run.get("run_json")), PublishedRun, f"{self._path}: the run {run_id}"):
            return own.heading
        version = version or name_of(run.get("agent_version_id"))
        agent = self._agents.get(version, {})
        return Heading(
            name=run_id or version or self._path.name.removesuffix(".parquet"),
            kind=oro_kind(),
            agent=name_of(agent.get("agent_name") or agent.get("name")) or version or "unknown",
            model=name_of(agent.get("model")),
            run_id=run_id,
            agent_version_id=version,
        )

    def _task(self, task_id: str, row: JsonObject, environment: Trajectory | None) -> RecordedTask:
        rows = self._joined.all(["tasks", task_id])
        task: JsonObject = next(
            (each for each in rows if each.get("task_sha256") == row.get("task_sha256")), rows[0] if rows else {}
        )
        tools = [
            each for each in items_of(fields_of(unquoted(task.get("runtime"))).get("tools")) if isinstance(each, dict)
        ]
        return RecordedTask(
            id=task_id,
            family=name_of(task.get("family")) or name_of(row.get("family")) or NO_FAMILY,
            request=task.get("instruction") or (environment.request if environment else ""),
            document=fields_of(unquoted(task.get("task"))),
            tools=tools or (environment.agent.tool_definitions if environment else []),
        )

    def _track(self, subset: str, row: JsonObject) -> Trajectory | None:
        """With no `repeat` on either side, the tracks of one task in one run go to its episodes in order."""
        run_id, task_id, repeat = _episode_key(row)
        keys = ([subset, run_id, task_id, each] for each in dict.fromkeys((repeat, None)))
        if not (found := next(filter(None, (self._joined.first(key, remove=True) for key in keys)), None)):
            return None
        place, text = found
        try:
            document = load_json(text, place) if isinstance(text, str) else text
            return parse_trajectory(document, place, partial(self._into.warn, place))
        except InputError as error:
            self._into.pass_over(place, error)
            return None

    def _index(self, subset: str, key: str, *columns: str) -> dict[str | None, JsonObject]:
        return {name_of(row.get(key)): row for _, row in self._rows(subset, key, *columns) if row.get(key) is not None}

    def _rows(self, subset: str, *columns: str) -> Iterator[tuple[str, JsonObject]]:
        return rows_of(files_of(self._path, subset), columns)


def _episode_key(row: JsonObject) -> list[str | None]:
    return [name_of(row.get(name)) for name in ("eval_run_id", "task_id", "repeat")]


def files_of(dataset: Path, subset: str) -> list[Path]:
    """`data/SUBSET/*.parquet` is the published layout. A part of a dataset that was fetched alone will do too."""
    if not dataset.is_dir():
        return [dataset] if subset == "episodes" and dataset.suffix.lower() == ".parquet" else []
    if dataset.name == subset:
        return _parquet_under(dataset)
    for parent in (dataset / "data", dataset):
        if files := _parquet_under(parent / subset):
            return files
        named = (path for path in parent.glob(f"{subset}*.parquet") if re.match(rf"{subset}[-.]", path.name))
        if files := sorted(named):
            return files
    return []


def rows_of(files: Sequence[Path], columns: Sequence[str]) -> Iterator[tuple[str, JsonObject]]:
    """Each row's place, and those of the columns that its file has."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for path in files:
        try:
            with pq.ParquetFile(path, buffer_size=1024**2, pre_buffer=False) as file:
                present, number = [name for name in columns if name in file.schema_arrow.names], 0
                for batch in file.iter_batches(_BATCH, columns=present, use_threads=False):
                    # Python's times have no nanoseconds, and its zones may not be installed.
                    fields = [
                        each.with_type(pa.timestamp("us")) if pa.types.is_timestamp(each.type) else each
                        for each in batch.schema
                    ]
                    for row in batch.cast(pa.schema(fields), safe=False).to_pylist():
                        yield f"{path}, row {(number := number + 1)}", row
        except (pa.ArrowException, OSError, OverflowError, UnicodeError) as error:
            raise _damaged(path, error) from error


def row_count(files: Sequence[Path]) -> int | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return sum(pq.read_metadata(path).num_rows for path in files)
    except (pa.ArrowException, OSError):
        return None


def may_have(path: Path, column: str) -> bool:
    """A damaged file may, so that it is refused with its reason."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return column in pq.read_schema(path).names
    except (pa.ArrowException, OSError):
        return True


def _parquet_under(folder: Path) -> list[Path]:
    found = (*folder.glob("*.parquet"), *folder.glob("*/*.parquet"))
    return sorted(path for path in found if path.is_file() and not path.name.startswith("."))


def _damaged(path: Path, error: Exception) -> InputError:
    with path.open("rb") as file:
        if file.read(24) == b"version https://git-lfs.":
            return InputError(f"{path} is only a Git LFS pointer; run `git lfs pull`")
    cause = str(error).partition("\n")[0][:200]
    return InputError(f"{path} is not a whole Parquet file ({cause}); get it again from its source")
