import pytest

from tests.support.documents import Files


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
