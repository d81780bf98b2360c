"""The rows of a Parquet file, a few at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from errands.core.errors import InputError
from errands.files.record import FileRecord, make_record
from errands.files.text import check_packing, open_seekable

_FREE_BYTES = 16 * 1024 * 1024
_FREE_DECODED_BYTES = 128 * 1024 * 1024
_BYTES_PER_VALUE = 16  # A run of equal values takes almost no room in the file, but each must be read.
_BATCH_ROWS = 16  # Few, because every row may repeat one long value that the file stores once.
_BUFFER_BYTES = 64 * 1024


def parquet_records(path: Path, max_field_bytes: int) -> Iterator[FileRecord]:
    """Each row in turn."""
    import pyarrow
    import pyarrow.parquet

    with open_seekable(path) as file:
        size = file.seek(0, 2)
        count = decoded = 0
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            check_packing(path, _stated_size(table.metadata), size, _FREE_BYTES)
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                decoded += batch.get_total_buffer_size()
                check_packing(path, decoded, size, _FREE_DECODED_BYTES)
                names = batch.schema.names
                for values in zip(*map(_values, batch.columns), strict=True):
                    count += 1
                    yield make_record(f"{path}, row {count}", zip(names, values, strict=True), max_field_bytes)
        except InputError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError):
            raise InputError(f"{path}: the Parquet data is damaged or cut short; export it again") from None


def _stated_size(metadata: Any) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    columns = (group.column(index) for group in groups for index in range(group.num_columns))
    return sum(column.total_uncompressed_size + column.num_values * _BYTES_PER_VALUE for column in columns)


def _values(column: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_float32(column.type):  # By way of text, or 19.99 would become 19.9899997711182.
        column = column.cast("string").cast("float64")
    elif pyarrow.types.is_timestamp(column.type):  # Python's own times have no nanoseconds.
        column = column.cast(pyarrow.timestamp("s"), safe=False)
    return column.to_pylist(maps_as_pydicts="strict")
