import pytest

import errands


@pytest.fixture(scope="session")
def visits(private_cache, tmp_path_factory):
    """A retail task of each family, read back from its folder."""
    folder = tmp_path_factory.mktemp("visits") / "suite"
    errands.compose(n=7, kind="retail", level=4, out=folder)
    return errands.load_suite(folder)
