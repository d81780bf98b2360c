"""Connecting, migrating, and the two kinds of transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from errands.core.errors import InputError

_UNWRITABLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
_EXAMPLE = "postgresql://USER@HOST/DATABASE"
_PATIENCE = 60  # Seconds to wait for the writer before.
_WRITERS_LOCK = 0x4152454E41  # Any number would do.


def postgres_url(given: str) -> URL:
    """No message repeats the address, which may hold a password."""
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(f"--db is not a PostgreSQL address; write it like {_EXAMPLE}, or leave it out for SQLite")
    return url.set(drivername="postgresql")


def without_password(url: URL) -> str:
    bare = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, url.query)
    return bare.difference_update_query(["password", "sslpassword"]).render_as_string()


class Database:
    """Writers take turns, on either engine. Each is done in milliseconds, so none has to reason about another."""

    def __init__(self, place: Path | URL) -> None:
        self._is_sqlite = isinstance(place, Path)
        if isinstance(place, Path):
            self.label = str(place)
            self.engine = create_engine(
                URL.create("sqlite", database=str(place)), connect_args={"timeout": _PATIENCE}, hide_parameters=True
            )
            event.listen(self.engine, "connect", _set_up_sqlite)
        else:
            self.label = without_password(place)
            self.engine = create_engine(
                place.set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
                isolation_level="READ COMMITTED",  # A writer that has waited must see what the one before it wrote.
                pool_pre_ping=True,
                hide_parameters=True,  # A failed statement is logged, and one of them holds a race's seed.
            )

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """Sees the database as it stood at one moment."""
        with Session(self.engine) as session:
            session.execute(text("BEGIN" if self._is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Commits if the block ends well."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.execute(
                text("BEGIN IMMEDIATE" if self._is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
            )
            yield session

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a database that cannot be reached, or is not one, into one line."""
        try:
            yield
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            fix = "restore it from a backup" if self._is_sqlite else "check that it is running, and --db"
            if getattr(error.orig, "sqlite_errorname", "").startswith(_UNWRITABLE):
                fix = "check that its disk has room, and its permissions"
            raise InputError(f"cannot use the database {self.label}: {cause}; {fix}") from error

    def migrate(self, session: Session) -> None:
        """Bring the tables up to this release, as part of the session's transaction."""
        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise InputError(f"the database {self.label} is from a later release ({error}); upgrade Errands") from error

    def close(self) -> None:
        self.engine.dispose()


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # Or the driver would begin transactions itself, and too late.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
