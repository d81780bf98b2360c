from functools import cache

import pytest

from tests.support.released import unpack


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """From an archive's name to its folder. A test that changes a part works on a copy."""
    return cache(lambda archive: unpack(archive, tmp_path_factory.mktemp("stored")))
