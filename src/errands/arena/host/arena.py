"""An open arena: its folder, its database, its clock, and where its seeds come from."""

import secrets
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from sqlalchemy import inspect, select
from sqlalchemy.orm import Session

from errands.arena.db.database import Database, postgres_url
from errands.arena.db.tables import ArenaRow, EventRow
from errands.arena.host.folder import SQLITE, Folder
from errands.arena.shapes import Event
from errands.core.errors import InputError
from errands.core.text import defused

_LONGEST_REASON = 2000


class Arena:
    """`db` takes the place of the address in `arena.json`: to add its password, or because it has moved."""

    def __init__(
        self,
        path: Path,
        db: str | None = None,
        clock: Callable[[], float] = time.time,
        entropy: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.folder = Folder(path)
        self.manifest = self.folder.manifest
        self.rules = self.manifest.rules
        self.clock, self.entropy = clock, entropy
        self.admitting = threading.Lock()
        address = db or self.manifest.database
        if not address and not (path / SQLITE).is_file():
            raise InputError(f"{path / SQLITE} is missing; restore it from a backup")
        self.db = Database(postgres_url(address) if address else path / SQLITE)
        try:
            with self.db.explained(), self.db.writing() as session:
                is_arena = inspect(session.connection()).has_table(ArenaRow.__tablename__)
                if not is_arena or session.scalar(select(ArenaRow.id)) != self.manifest.id:
                    raise InputError(f"the database {self.db.label} is not that of {path}; name its own with --db")
                self.db.migrate(session)
        except BaseException:
            self.close()
            raise

    def log(self, session: Session, who: str, action: str, subject: str, reason: str | None = None) -> None:
        """The line stands or falls with the transaction that it tells of."""
        said = reason and one_line(reason)
        session.add(EventRow(happened=self.clock(), who=who, action=action, subject=subject, reason=said))

    def events(self) -> list[Event]:
        with self.db.reading() as session:
            rows = session.scalars(select(EventRow).order_by(EventRow.id))
            return [Event(moment(row.happened), row.who, row.action, row.subject, row.reason) for row in rows]

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def one_line(text: str) -> str:
    """Somebody's words, fit to store and to show."""
    return defused(text[:_LONGEST_REASON])
