"""Sharing a large import among the cores, with just the result that one would give."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from errands.catalog.importers.context import ImportContext
from errands.core.processes import Pool, answer_calls, cores

B = TypeVar("B")
R = TypeVar("R")

_MIN_BYTES = 8 * 2**20  # A smaller export is read before workers would repay their start.
_MAX_WORKERS = 3  # The parent cannot keep more of them busy.
_BATCH_BYTES, _SHARED_BATCH_BYTES = 64 * 1024, 512 * 1024


@contextmanager
def workers(context: ImportContext, export_bytes: int) -> Iterator[None]:
    """Give the import worker processes, if it is large and this process can have them."""
    if export_bytes < _MIN_BYTES or cores() < 2 or multiprocessing.current_process().daemon:
        yield
        return
    with Pool() as context.pool:
        with suppress(OSError):  # Those that the system allows will do.
            for _ in range(min(cores(), _MAX_WORKERS)):
                context.pool.start(answer_calls)
        yield


def batches(rows: Iterable[tuple[B, int]], context: ImportContext) -> Iterator[list[B]]:
    """Rows, each given with its bytes, in lists of a size that suits `shared`."""
    limit = _SHARED_BATCH_BYTES if context.pool else _BATCH_BYTES
    batch: list[B] = []
    total = 0
    for row, size in rows:
        batch.append(row)
        if (total := total + size) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def shared(work: Callable[[B, ImportContext], R], items: Iterable[B], context: ImportContext) -> Iterator[R]:
    """`work(item, context)` for each item in turn.

    A worker has a copy of the context, whose notes are then merged. An item is done again here if it failed, or if
    the items before it could have changed its result.
    """
    if not context.pool:
        yield from (work(item, context) for item in items)
        return
    for (item, _), outcome in context.pool.map(partial(_attempt, work), ((item, context.blank()) for item in items)):
        yield outcome[0] if outcome and context.merge(outcome[1]) else work(item, context)


def _attempt(work: Callable[[B, ImportContext], R], job: tuple[B, ImportContext]) -> tuple[R, ImportContext] | None:
    try:
        return work(*job), job[1]
    except Exception:  # The parent will meet it too, and raise it in its turn.
        return None
