"""Every test that takes `db`, `venue` or `new_venue` runs on SQLite and on PostgreSQL."""

from contextlib import ExitStack

import pytest

import errands
from errands.arena.cohort import compose_cohort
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
    from errands.shop.catalog.sources import sample_catalog

    catalog = sample_catalog(tmp_path_factory.mktemp("arena") / "catalog", size=600)
    return errands.compose(n=4, seed=5, difficulty="easy", catalog=catalog.folder)


@pytest.fixture(scope="session")
def remembered_cohorts():
    """A cohort is a pure function of these, and every venue draws the same seeds."""
    cohorts = {}

    def compose_once(seed, terms, frozen, *suites):
        if (key := (seed, terms, *frozen)) not in cohorts:
            cohorts[key] = compose_cohort(seed, terms, frozen, *suites)
        return cohorts[key]

    return compose_once


@pytest.fixture
def new_venue(tmp_path, public_suite, db, remembered_cohorts, monkeypatch):
    """Takes the arena's rules."""
    monkeypatch.setattr("errands.arena.host.races.compose_cohort", remembered_cohorts)
    with ExitStack() as stack:
        yield lambda **rules: stack.enter_context(Venue(tmp_path / "arena", public_suite, db, **rules))


@pytest.fixture
def venue(new_venue):
    return new_venue()
