"""Making a new arena."""

import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from sqlalchemy import inspect

from errands.arena.cohort import race_options, require_raceable
from errands.arena.db.database import Database, postgres_url, without_password
from errands.arena.db.tables import ArenaRow, UserRow
from errands.arena.host.arena import MANIFEST, RUNS, SQLITE, SUITES, ArenaManifest, one_line
from errands.arena.host.users import issue
from errands.arena.rules import FORMAT_1_KIND, Rules
from errands.arena.shapes import Credentials
from errands.core.codec import JsonObject, pretty
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.options import option_fields
from errands.core.registry import find_kind, installed_kinds
from errands.core.storage import new_folder
from errands.core.suite import Suite

FIRST_OPERATOR = "operator"
_DEFAULT_KIND, _LADDER = "retail", (1, 2, 4, 8, 16, 32)
_LADDER_LIMITS = {"max_tokens": 500_000, "timeout": 900.0}  # The top of a ladder takes a model dozens of calls.


def choose_tasks(named: str | None, chosen: Mapping[str, object]) -> tuple[Kind, JsonObject]:
    """A new arena's kind and its options. If none is named, the kind is the default or one that takes these options."""
    default = find_kind(_DEFAULT_KIND)
    takers = (
        each for each in (default, *installed_kinds().values()) if chosen.keys() <= option_fields(each.options).keys()
    )
    kind = find_kind(named) if named else next(takers, default)
    require_raceable(kind)
    defaults = {"level": _LADDER} if kind is default else {"difficulty": "hard"} if kind.name == FORMAT_1_KIND else {}
    return kind, race_options(kind, {**defaults, **chosen})


def default_limits(options: JsonObject) -> JsonObject:
    """The conditions that differ from the usual ones, for tasks with these options."""
    return dict(_LADDER_LIMITS) if "level" in options else {}


def create_arena(
    out: Path,
    public_suite: Callable[[], Suite],
    rules: Rules,
    *,
    name: str = "Arena",
    db: str | None = None,
    options: JsonObject | None = None,
    contact: str | None = None,
    install: str | None = None,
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
            options=options or {},
            contact=contact and one_line(contact),
            install=install and one_line(install),
            publish_races=True,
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
