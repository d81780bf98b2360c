"""Python values as Arrow columns. `pyarrow.array` would import pandas, and is slow on nested values."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa


def column_of(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """A string may be given in UTF-8, a struct is a tuple, and a time is a number. No struct or list may be null."""
    if pa.types.is_struct(kind):
        children = [column_of([each[at] for each in values], field.type) for at, field in enumerate(kind)]
        return pa.Array.from_buffers(kind, len(values), [None], children=children)
    if pa.types.is_list(kind):
        items = column_of([*chain.from_iterable(values)], kind.value_type)
        return pa.Array.from_buffers(kind, len(values), [None, _offsets(values)], children=[items])
    if (nulls := values.count(None)) == len(values):
        return pa.nulls(nulls, kind)
    if pa.types.is_string(kind):
        texts = [each.encode() if isinstance(each, str) else each or b"" for each in values]
        buffers = [_offsets(texts), pa.py_buffer(b"".join(texts))]
    elif pa.types.is_boolean(kind):
        buffers = [_bits(values)]
    else:
        buffers = [pa.py_buffer(array("d" if pa.types.is_float64(kind) else "q", [_or_0(each) for each in values]))]
    is_given = _bits([each is not None for each in values]) if nulls else None
    return pa.Array.from_buffers(kind, len(values), [is_given, *buffers])


def _or_0(number: float | None) -> float:
    return 0 if number is None else number


def _offsets(values: Iterable[Sequence[object]]) -> pa.Buffer:
    return pa.py_buffer(array("i", accumulate(map(len, values), initial=0)))


def _bits(truths: Sequence[object]) -> pa.Buffer:
    digits = "".join(["1" if each else "0" for each in reversed(truths)])
    return pa.py_buffer(int(digits, 2).to_bytes(len(truths) // 8 + 1, "little"))
