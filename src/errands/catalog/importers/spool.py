"""Keeping rows on disk, since those of one product may be far apart and too many for memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from types import GenericAlias
from typing import TypeVar

import msgspec

from errands.core.errors import ErrandsError

T = TypeVar("T")

_SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA cache_size = -64000;
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE rows (key TEXT NOT NULL, body BLOB NOT NULL);
"""
_GROUPED = """
SELECT rows.key, body
FROM (SELECT key, min(rowid) AS first FROM rows GROUP BY key) AS groups JOIN rows ON rows.key = groups.key
ORDER BY first, rows.rowid
"""
_SORTED = "SELECT key, body FROM rows ORDER BY key, rowid"
_FIRST = "SELECT body FROM rows WHERE key = ? ORDER BY rowid LIMIT 1"


def grouped(rows: Iterable[tuple[str, T]], shape: type[T]) -> Iterator[list[T]]:
    """The rows of each key, with keys and rows in the order first seen. All rows are read before any is given."""
    decode = msgspec.msgpack.Decoder(GenericAlias(list, shape)).decode
    # A product's rows are usually together, and then they are stored as one.
    runs = ((key, [row for _, row in run]) for key, run in groupby(rows, itemgetter(0)))
    with _stored(runs) as database:
        for _, group in groupby(database.execute(_GROUPED), itemgetter(0)):
            yield [row for _, body in group for row in decode(body)]


def uniquely_keyed(rows: Iterable[tuple[str, T]], shape: type[T]) -> Iterator[tuple[str, T]]:
    """The rows by key, with a repeated key numbered: "hat", "hat-2". All rows are read before any is given."""
    decode = msgspec.msgpack.Decoder(shape).decode
    with _stored(rows) as database:
        for key, group in groupby(database.execute(_SORTED), itemgetter(0)):
            for nth, (_, body) in enumerate(group, 1):
                unique = key if nth == 1 else f"{key}-{nth}"
                while nth > 1 and database.execute(_FIRST, (unique,)).fetchone():
                    unique += "b"
                yield unique, decode(body)


@contextmanager
def lookup(rows: Iterable[tuple[str, T]], shape: type[T]) -> Iterator[Callable[[str], T | None]]:
    """A function that finds the first row with a key."""
    decode = msgspec.msgpack.Decoder(shape).decode
    with _stored(rows) as database:
        yield lambda key: next((decode(body) for (body,) in database.execute(_FIRST, (key,))), None)


@contextmanager
def _stored(rows: Iterable[tuple[str, object]]) -> Iterator[sqlite3.Connection]:
    encode = msgspec.msgpack.Encoder().encode
    try:
        # With no name, SQLite makes a temporary file that goes away even if the process is killed.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_SCHEMA)
            database.executemany("INSERT INTO rows VALUES (?, ?)", ((key, encode(row)) for key, row in rows))
            database.execute("CREATE INDEX by_key ON rows (key)")
            yield database
    except sqlite3.OperationalError as error:
        raise ErrandsError(f"cannot write a temporary file ({error}); free some space, or set TMPDIR") from None
