import signal
import socket
from types import SimpleNamespace

import pytest

from errands.bridges.http import listen, serve
from errands.core.errors import InputError


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_by_the_time_it_is_ready_and_returns_on_a_signal(stop, small_suite):
    urls = []

    def on_ready(url):
        urls.append(url)
        socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))).close()
        signal.raise_signal(stop)

    with listen("127.0.0.1", 0) as listener:
        serve(SimpleNamespace(suite=small_suite), listener, on_ready)
    assert [url.rpartition(":")[0] for url in urls] == ["http://127.0.0.1"]


def test_a_port_in_use_is_one_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use; choose another"):
        listen("127.0.0.1", taken.getsockname()[1])


@pytest.mark.parametrize("port", [-1, 65536])
def test_a_port_that_cannot_exist_is_refused(port):
    with pytest.raises(InputError, match="65535"):
        listen("127.0.0.1", port)
