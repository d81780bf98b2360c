import pytest

from tests.support.retail import tiny_store


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """Starts an episode in the tiny store. By default the customer wants the red kettle, for $45 with shipping."""
    return tiny_store(tmp_path_factory.mktemp("tiny"))
