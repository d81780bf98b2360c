import socket
import tempfile
from pathlib import Path

import pytest

from tests.support.bridges import small_suite


@pytest.fixture
def suite():
    return small_suite()


@pytest.fixture
def task(suite):
    return suite.tasks[0]


@pytest.fixture
def episode(suite, task):
    return suite.start(task.id)


@pytest.fixture
def socket_path():
    """A socket's path may be about 100 bytes long, and pytest's folders can be longer."""
    if not hasattr(socket, "AF_UNIX"):
        pytest.skip("needs Unix sockets")
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "server"
