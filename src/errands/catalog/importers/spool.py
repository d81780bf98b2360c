"""Keeping rows on disk, since those of one product may be far apart and too many for memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, groupby
from operator import itemgetter
from types import GenericAlias
from typing import TypeVar

import msgspec

from errands.core.errors import ErrandsError

T = TypeVar("T")
Stored = tuple[str, bytes]  # A key, and something in MessagePack.

pack = msgspec.msgpack.Encoder().encode

_SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA cache_size = -64000;
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE rows (key TEXT NOT NULL, body BLOB NOT NULL);
"""
_GROUPED = """
SELECT first.rowid, same.body FROM rows AS first CROSS JOIN rows AS same ON same.key = first.key
WHERE first.rowid = (SELECT min(rowid) FROM rows WHERE key = first.key)
ORDER BY first.rowid, same.rowid
"""
_SORTED = "SELECT key, body FROM rows ORDER BY key, rowid"
_FIRST = "SELECT body FROM rows WHERE key = ? ORDER BY rowid LIMIT 1"


def runs(rows: Iterable[tuple[str, object]]) -> Iterator[Stored]:
    """A product's rows are usually together, and then they are stored as one list."""
    return ((key, pack([row for _, row in run])) for key, run in groupby(rows, itemgetter(0)))


def grouped(stored: Iterable[Stored]) -> Iterator[list[bytes]]:
    """The runs of each key, with keys and runs in the order first seen. All are read before any is given."""
    with _stored(stored) as database:
        for _, group in groupby(database.execute(_GROUPED), itemgetter(0)):
            yield [body for _, body in group]


def rows_in(groups: Iterable[list[bytes]], shape: type[T]) -> Iterator[list[T]]:
    """The rows of each group of runs."""
    decode = msgspec.msgpack.Decoder(GenericAlias(list, shape)).decode
    return (decode(group[0]) if len(group) == 1 else list(chain(*map(decode, group))) for group in groups)


def uniquely_keyed(stored: Iterable[Stored]) -> Iterator[Stored]:
    """The rows by key, with a repeated key numbered: "hat", "hat-2". All rows are read before any is given."""
    with _stored(stored) as database:
        last, nth = None, 0
        for key, body in database.execute(_SORTED):
            last, nth = key, nth + 1 if key == last else 1
            unique = key if nth == 1 else f"{key}-{nth}"
            while nth > 1 and database.execute(_FIRST, (unique,)).fetchone():
                unique += "b"
            yield unique, body


@contextmanager
def lookup(rows: Iterable[tuple[str, T]], shape: type[T]) -> Iterator[Callable[[str], T | None]]:
    """A function that finds the first row with a key."""
    decode = msgspec.msgpack.Decoder(shape).decode
    with _stored((key, pack(row)) for key, row in rows) as database:
        yield lambda key: next((decode(body) for (body,) in database.execute(_FIRST, (key,))), None)


@contextmanager
def _stored(rows: Iterable[Stored]) -> Iterator[sqlite3.Connection]:
    try:
        # With no name, SQLite makes a temporary file that goes away even if the process is killed.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_SCHEMA)
            database.executemany("INSERT INTO rows VALUES (?, ?)", rows)
            database.execute("CREATE INDEX by_key ON rows (key)")
            yield database
    except sqlite3.OperationalError as error:
        raise ErrandsError(f"cannot write a temporary file ({error}); free some space, or set TMPDIR") from None
