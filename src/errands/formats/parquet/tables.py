"""Finding a dataset's Parquet files, and reading their rows a few at a time."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import InputError

_BATCH = 32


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
