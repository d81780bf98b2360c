"""The subsets of a dataset, as `subsets.toml` describes them."""

from collections.abc import Iterable, Iterator
from functools import cache

import msgspec
import pyarrow as pa

from errands.core.data import load_data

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
