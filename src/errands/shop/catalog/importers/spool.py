"""Gathering the rows of each product on disk, since they may be far apart and too many for memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

import msgspec

from errands.core.errors import ErrandsError

T = TypeVar("T")

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE rows (key TEXT NOT NULL, body BLOB NOT NULL);
"""
_GROUPED = """
SELECT rows.key, body
FROM (SELECT key, min(rowid) AS first FROM rows GROUP BY key) AS groups JOIN rows ON rows.key = groups.key
ORDER BY first, rows.rowid
"""


def grouped(rows: Iterable[tuple[str, T]], shape: type[T]) -> Iterator[list[T]]:
    """The rows of each key, with keys and rows in the order first seen. All rows are read before any is given."""
    encode, decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(shape).decode
    try:
        # With no name, SQLite makes a temporary file that goes away even if the process is killed.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_SCHEMA)
            database.executemany("INSERT INTO rows VALUES (?, ?)", ((key, encode(row)) for key, row in rows))
            database.execute("CREATE INDEX by_key ON rows (key)")
            for _, group in groupby(database.execute(_GROUPED), itemgetter(0)):
                yield [decode(body) for _, body in group]
    except sqlite3.OperationalError as error:
        raise ErrandsError(f"cannot write a temporary file ({error}); free some space, or set TMPDIR") from None
