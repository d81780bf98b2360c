"""Making a new arena."""

import time
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import inspect

from errands.arena.cohort import RaceSuite
from errands.arena.db.database import Database, postgres_url, without_password
from errands.arena.db.tables import ArenaRow, UserRow
from errands.arena.host.arena import MANIFEST, RUNS, SQLITE, SUITES, ArenaManifest, one_line
from errands.arena.host.users import issue
from errands.arena.rules import Rules
from errands.arena.shapes import Credentials
from errands.core.codec import pretty
from errands.core.errors import InputError
from errands.core.storage import new_folder

FIRST_OPERATOR = "operator"


def create_arena(
    out: Path, public_suite: Callable[[], RaceSuite], rules: Rules, *, name: str = "Arena", db: str | None = None
) -> Credentials:
    """Make the folder and the tables, both or neither, and return the first operator's token."""
    url = postgres_url(db) if db else None
    with (
        new_folder(out, called="folder") as folder,
        closing(Database(url or folder / SQLITE)) as database,
        database.explained(),
        database.writing() as session,
    ):
        folder.chmod(0o700)  # It will hold seeds and answers.
        if inspect(session.connection()).get_table_names():
            raise InputError(f"the database {database.label} already holds tables; give --db an empty one")
        suite = public_suite()
        manifest = ArenaManifest(
            id=uuid.uuid4().hex,
            name=one_line(name),
            database=without_password(url) if url else None,
            public_suite=suite.digest,
            rules=rules,
        )
        suite.save(folder / SUITES / suite.digest)
        (folder / RUNS).mkdir()
        (folder / MANIFEST).write_bytes(pretty(manifest))
        database.migrate(session)
        operator = UserRow(name=FIRST_OPERATOR, role="operator")
        session.add_all([ArenaRow(id=manifest.id), operator])
        credentials = issue(session, operator, time.time())
    out.chmod(0o700)  # If it was there before, it has kept its own mode.
    return credentials
