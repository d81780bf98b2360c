"""A table on the disk, for joining the parts of an archive that may not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from errands.core.codec import decode, encode


class Spill:
    """Lists of JSON values, each under a key that is a JSON value too."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript("create table spill (key blob, value blob); create index by_key on spill (key);")

    def add(self, key: object, value: object) -> None:
        self._database.execute("insert into spill values (?, ?)", (encode(key), encode(value)))

    def all(self, key: object) -> list[Any]:
        rows = self._database.execute("select value from spill where key = ? order by rowid", (encode(key),))
        return [decode(value) for (value,) in rows]

    def first(self, key: object, *, remove: bool = False) -> Any:
        """None if the key has no value."""
        query = "select rowid, value from spill where key = ? order by rowid limit 1"
        row = self._database.execute(query, (encode(key),)).fetchone()
        if row and remove:
            self._database.execute("delete from spill where rowid = ?", (row[0],))
        return decode(row[1]) if row else None


@contextmanager
def spill() -> Iterator[Spill]:
    with closing(sqlite3.connect("")) as database:  # With no name, SQLite makes a temporary file.
        yield Spill(database)
