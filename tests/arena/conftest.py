"""Every test that takes `db`, `venue` or `new_venue` runs on SQLite and on PostgreSQL."""

from contextlib import ExitStack

import pytest

import errands
from errands.arena.cohort import compose_cohort
from errands.arena.host.arena import Folder
from tests.support.arena import Venue
from tests.support.postgres import postgres_server


@pytest.fixture(scope="session")
def new_database():
    with postgres_server() as make:
        yield make


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request):
    """What `--db` is given."""
    return request.getfixturevalue("new_database")() if request.param == "postgresql" else None


@pytest.fixture(scope="session")
def public_suite(private_cache, tmp_path_factory):
    """A few easy tasks on a small catalog, since every race composes two cohorts like it."""
    from errands.catalog.sources import sample_catalog

    catalog = sample_catalog(tmp_path_factory.mktemp("arena") / "catalog", size=600)
    return errands.compose(n=4, seed=5, difficulty="easy", catalog=catalog.folder)


@pytest.fixture(scope="session")
def retail_suite(public_suite):
    return errands.compose(n=4, seed=5, kind="retail", level=(1, 2), catalog=public_suite.catalog.folder)


@pytest.fixture(scope="session")
def memory():
    return {}


@pytest.fixture
def remembered_suites(memory, monkeypatch):
    """Every venue draws the same seeds, so each cohort is composed, and each suite read, only once in a session."""

    def once(make, key):
        def remembered(*given):
            if key(*given) not in memory:
                memory[key(*given)] = make(*given)
            return memory[key(*given)]

        return remembered

    compose = once(compose_cohort, key=lambda seed, terms, frozen, *_: (seed, repr(terms), *frozen))
    monkeypatch.setattr("errands.arena.host.races.compose_cohort", compose)
    monkeypatch.setattr(Folder, "suite", once(Folder.suite, key=lambda _folder, digest: digest))


@pytest.fixture
def new_venue(tmp_path, public_suite, db, remembered_suites):
    """Takes the arena's rules."""
    with ExitStack() as stack:
        yield lambda **rules: stack.enter_context(Venue(tmp_path / "arena", public_suite, db, **rules))


@pytest.fixture
def venue(new_venue):
    return new_venue()
