"""Runs, written as the six subsets of a Parquet dataset. `subsets.toml` describes their columns."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.errors import ErrandsError
from errands.core.kind import Kind
from errands.formats.atif.model import AtifStep, Trajectory
from errands.formats.evidence import PublishedRun
from errands.formats.foreign import moment_of
from errands.formats.parquet.columns import column_of
from errands.formats.parquet.verdicts import verdict_columns
from errands.formats.published import PublishedEpisode
from errands.formats.writer import Options

SPLIT = "sample"
DATA, FILES = "data", "files"

_CALL = pa.struct(dict.fromkeys(("tool_call_id", "function_name", "arguments_json", "extra_json"), pa.string()))
_RESULT = pa.struct(dict.fromkeys(("source_call_id", "content"), pa.string()))
_STEP = pa.struct(
    {
        "step_id": pa.int64(),
        **dict.fromkeys(("timestamp", "source", "message", "model_name", "reasoning_content"), pa.string()),
        "tool_calls": pa.list_(_CALL),
        "observation": pa.struct({"results": pa.list_(_RESULT)}),
        **dict.fromkeys(("metrics_json", "extra_json"), pa.string()),
    }
)
_TYPES = {
    "string": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("us", "UTC"),
    "steps": pa.list_(_STEP),
}
_GROUP_BYTES = 2 * 1024**2  # Of text. A row group is what a writer and a reader hold at once.
_MICROSECOND = timedelta(microseconds=1)
_JOINS = {
    "task_sha256": ("tasks", "task_sha256"),
    "eval_run_id": ("runs", "run_id"),
    "agent_version_id": ("agents", "agent_version_id"),
}


class _Subset(msgspec.Struct):
    row: str
    columns: dict[str, tuple[str, str]] = {}
    columns_of: str | None = None


@cache
def subsets() -> dict[str, _Subset]:
    return load_data(__file__, "subsets.toml", dict[str, _Subset])


def schema_of(name: str) -> pa.Schema:
    """Explicit, since a reader cannot infer the type of a column that is all null."""
    columns = subsets()[subsets()[name].columns_of or name].columns
    return pa.schema({column: _TYPES[kind] for column, (kind, _) in columns.items()})


def describe(names: Iterable[str]) -> Iterator[str]:
    """The lines of SCHEMA.md."""
    yield from ("# Schema", "", f"Each subset is in `{DATA}/<subset>/`, and has the one split `{SPLIT}`.")
    for name in names:
        subset = subsets()[name]
        yield from ("", f"## `{name}`", "", f"A row is {subset.row}.", "")
        if subset.columns_of:
            yield f"The columns are those of `{subset.columns_of}`."
            continue
        yield from ("| Column | Type | Meaning |", "|---|---|---|")
        for column, (kind, meaning) in subset.columns.items():
            yield f"| `{column}` | {'list' if kind == 'steps' else kind} | {meaning} |"


def holds(kind: Kind) -> bool:
    return True


@contextmanager
def writing(folder: Path, options: Options) -> Iterator["ParquetWriter"]:
    with ExitStack() as stack:
        tables = {name: stack.enter_context(closing(_Table(folder, name))) for name in subsets()}
        yield ParquetWriter(folder, tables, options.source_split)


class ParquetWriter:
    def __init__(self, folder: Path, tables: dict[str, "_Table"], source_split: str) -> None:
        self._folder, self._tables, self._source_split = folder, tables, source_split
        self._written: set[str] = set()  # Tasks by their hashes, and agent versions.
        self._run: PublishedRun | None = None
        self._episodes = 0

    def add(self, episode: PublishedEpisode) -> None:
        run, result = episode.run, episode.result
        self._run, self._episodes = run, self._episodes + 1
        keys = {
            "episode_id": episode.id,
            "task_id": result.task_id,
            "eval_run_id": run.id,
            "agent_version_id": run.agent_version_id,
            "repeat": result.repeat,
            "outcome": result.verdict.outcome,
        }
        environment = self._add_track("trajectories", keys, episode.environment, episode.environment_json)
        inference = self._add_track("inference_trajectories", keys, episode.inference, episode.inference_json)
        self._tables["episodes"].add(
            {
                **keys,
                **verdict_columns(result.verdict, run.manifest.kind),
                "family": result.family,
                "failure": result.verdict.failure,
                "error": result.error,
                "started_at": _time(episode.started),
                "finished_at": _time(episode.finished),
                "task_sha256": episode.task_sha256,
                "trajectory_sha256": environment,
                "inference_sha256": inference,
                "evidence_json": _json(episode.evidence),
            }
        )
        if self._is_new(episode.task_sha256):
            self._tables["tasks"].add(self._task_row(episode))
        for file, source in episode.files.items():
            (self._folder / FILES).mkdir(exist_ok=True)
            shutil.copyfile(source, self._folder / FILES / file.sha256)

    def end_run(self) -> None:
        if not (run := self._run):
            return
        manifest, version = run.manifest, {"agent_version_id": run.agent_version_id}
        self._tables["runs"].add(
            {
                **version,
                "run_id": run.id,
                "name": run.name,
                "kind": manifest.kind,
                "suite_digest": manifest.suite.digest,
                "episodes": self._episodes,
                "created_at": _time(moment_of(manifest.created)),
                "run_json": _json(run),
            }
        )
        if self._is_new(run.agent_version_id):
            agent, model = manifest.agent, manifest.settings.model
            described = {"name": agent.name, "agent_digest": agent.digest, "privileged": agent.privileged}
            self._tables["agents"].add({**version, **described, "model": model.model if model else None})
        self._run, self._episodes = None, 0

    def finish(self) -> JsonObject:
        for table in self._tables.values():
            table.flush()
            table.close()
        # `datasets` fails on an empty subset, so it has no file and no place in the card.
        tables = {name: table for name, table in self._tables.items() if table.rows}
        (self._folder / "SCHEMA.md").write_text("\n".join(describe(tables)) + "\n", encoding="utf-8")
        self._read_back(tables)
        return {name: table.rows for name, table in tables.items()}

    def _read_back(self, tables: dict[str, "_Table"]) -> None:
        faults = [name for name, table in tables.items() if pq.read_metadata(table.path).num_rows != table.rows]
        for column, (subset, key) in _JOINS.items():
            known = set(tables[subset].values(key))
            faults += [column] * any(value not in known for value in tables["episodes"].values(column))
        if faults:
            raise ErrandsError(f"the dataset does not read back as it was written ({', '.join(faults)}); try again")

    def _is_new(self, key: str) -> bool:
        is_new = key not in self._written
        self._written.add(key)
        return is_new

    def _add_track(self, subset: str, keys: JsonObject, track: Trajectory | None, text: bytes | None) -> str | None:
        if not (track and text):
            return None
        sha256, steps = hashlib.sha256(text).hexdigest(), [_step(step) for step in track.steps]
        self._tables[subset].add({**keys, "steps": steps, "atif_json": text, "atif_sha256": sha256})
        return sha256

    def _task_row(self, episode: PublishedEpisode) -> JsonObject:
        task, manifest = episode.task, episode.run.manifest
        runtime = {"errands_version": manifest.errands_version, "kind": manifest.kind}
        return {
            "task_id": task.id,
            "task_sha256": episode.task_sha256,
            "instruction": task.request,
            "family": task.family,
            "task": _json(task.document),
            "runtime": _json({**runtime, "suite_digest": manifest.suite.digest, "tools": task.tools}),
            "source_split": self._source_split,
        }


class _Table:
    def __init__(self, folder: Path, name: str) -> None:
        self.path, self.rows = folder / DATA / name / f"{SPLIT}-00000-of-00001.parquet", 0
        self._schema, self._writer = schema_of(name), None
        self._waiting: list[JsonObject] = []
        self._bytes = 0

    def add(self, row: JsonObject) -> None:
        self._waiting.append(row)
        self._bytes += sum([len(value) for value in row.values() if isinstance(value, (str, bytes))])
        if self._bytes >= _GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Statistics would copy the longest texts into the footer, which stays in memory. Dictionaries double the time.
        writer = self._writer or pq.ParquetWriter(
            self.path, self._schema, compression="zstd", write_statistics=False, use_dictionary=False
        )
        self._writer = writer
        columns = [column_of([row[field.name] for row in self._waiting], field.type) for field in self._schema]
        writer.write_table(pa.Table.from_arrays(columns, schema=self._schema))
        self.rows += len(self._waiting)
        self._waiting, self._bytes = [], 0

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def values(self, column: str) -> Iterator[object]:
        with pq.ParquetFile(self.path) as file:
            for batch in file.iter_batches(1024, columns=[column], use_threads=False):
                yield from batch[column].to_pylist()


def _step(step: AtifStep) -> tuple[object, ...]:
    """In the order of `_STEP`."""
    return (
        step.step_id,
        step.timestamp,
        step.source,
        step.message,
        step.model_name,
        step.reasoning_content,
        [
            (call.tool_call_id, call.function_name, encode(call.arguments), _json(call.extra))
            for call in step.tool_calls
        ],
        ([(result.source_call_id, result.content) for result in step.results],),
        _json(step.metrics),
        _json(step.extra),
    )


def _json(value: object) -> bytes | None:
    return None if value is None else encode(value)


def _time(seconds: float | None) -> int | None:
    return None if seconds is None else timedelta(seconds=seconds) // _MICROSECOND
