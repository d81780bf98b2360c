"""The folder, the tables, and what happens when they do not belong together."""

import json
import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from errands.arena.db.tables import Base, UserRow
from errands.arena.host.arena import Arena
from errands.arena.host.founding import create_arena
from errands.arena.rules import Rules
from errands.core.errors import InputError


@pytest.fixture
def found(tmp_path, public_suite):
    def found(name="arena", db=None):
        create_arena(tmp_path / name, lambda: public_suite, Rules(), db=db)
        return tmp_path / name

    return found


def test_the_migrations_make_exactly_the_tables_that_the_code_declares(found, db):
    with Arena(found(db=db)) as arena, arena.db.reading() as session:
        assert arena.db.engine.name == ("postgresql" if db else "sqlite")
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


def test_a_database_from_a_later_release_is_refused(found, db):
    with Arena(folder := found(db=db)) as arena, arena.db.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="upgrade Errands"):
        Arena(folder)


def test_a_transaction_that_fails_leaves_nothing_and_a_reader_sees_one_moment(found, db):
    with Arena(found(db=db)) as arena:
        with pytest.raises(ZeroDivisionError), arena.db.writing() as session:
            session.add(UserRow(name="ann", role="participant"))
            session.flush()
            raise ZeroDivisionError
        with arena.db.reading() as reader:
            assert reader.get(UserRow, "ann") is None
            with arena.db.writing() as session:
                session.add(UserRow(name="bob", role="participant"))
            assert reader.get(UserRow, "bob") is None


def test_a_founding_that_fails_leaves_no_folder_and_a_database_that_can_still_be_used(found, db, tmp_path):
    def no_suite():
        raise InputError("no task can be made")

    with pytest.raises(InputError, match="no task"):
        create_arena(tmp_path / "arena", no_suite, Rules(), db=db)
    assert list(tmp_path.iterdir()) == []
    assert found(db=db).stat().st_mode & 0o077 == 0


def test_a_database_belongs_to_one_arena(found, new_database):
    taken = new_database()
    found("first", taken)
    with pytest.raises(InputError, match="already holds tables"):
        found("second", taken)
    third = found("third")
    for other in (taken, new_database()):
        with pytest.raises(InputError, match="is not that of"):
            Arena(third, other)


def test_a_password_is_neither_stored_nor_shown(found, new_database, tmp_path):
    folder = found(db=new_database().replace("arena@", "arena:hunter2@") + "&password=hunter2")
    assert "hunter2" not in (folder / "arena.json").read_text()
    Arena(folder).close()
    for wrong in (f"postgresql://arena:hunter2@/arena?host={tmp_path}", "mysql://arena:hunter2@/arena", "hunter2"):
        with pytest.raises(InputError, match="--db") as raised:
            Arena(folder, wrong)
        assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"format_version": 3}, "format version 3.*upgrade Errands"),
        ({"rules": {"cool_down": 5}}, "unknown key 'cool_down'; choose from conditions, cooldown"),
        ({"rules": {"conditions": {"model": "m"}}}, "unknown key 'model'"),
        ({"rules": {"lease_seconds": 0}}, "lease_seconds must be from 1"),
        ({"rules": {"cooldown": "1h"}}, r"rules\.cooldown"),
        ({"public_suite": "0"}, "suites/0 does not exist"),
    ],
)
def test_a_faulty_arena_json_is_explained(found, change, saying):
    path = found() / "arena.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=saying), Arena(path.parent) as arena:
        arena.folder.suite(arena.manifest.public_suite)


def test_a_rule_can_be_changed_in_an_editor_that_marks_its_files(found):
    path = found() / "arena.json"
    path.write_text(path.read_text().replace('"burst": 120', '"burst": 7'), encoding="utf-8-sig", newline="\r\n")
    with Arena(path.parent) as arena:
        assert arena.rules.burst == 7


def test_a_missing_or_damaged_sqlite_file_is_not_quietly_replaced(found):
    folder = found()
    shutil.copyfile(folder / "arena.json", folder / "arena.db")
    with pytest.raises(InputError, match="not a database; restore it"):
        Arena(folder)
    (folder / "arena.db").unlink()
    with pytest.raises(InputError, match="is missing; restore it"):
        Arena(folder)
