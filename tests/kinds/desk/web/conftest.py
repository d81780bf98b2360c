import socket
from contextlib import ExitStack

import pytest

from tests.support.web import Site


@pytest.fixture(autouse=True)
def own_servers(monkeypatch):
    """However broken the code under test is, it looks up no name and reaches no server but the test's own."""
    own, look_up = set(), socket.getaddrinfo

    def only_own(host, port, *args, **options):
        if (host, port) not in own:
            pytest.fail(f"tried to reach {host}, port {port}")
        return look_up(host, port, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_own)
    monkeypatch.delenv("OPENALEX_API_KEY", raising=False)
    return own


@pytest.fixture
def serve(own_servers):
    with ExitStack() as stack:

        def start(*answers, host="127.0.0.1", tls=None):
            try:
                site = stack.enter_context(Site(answers, host, tls))
            except OSError:
                pytest.skip(f"needs the loopback address {host}")
            own_servers.add(site.server_address)
            return site

        yield start
