import pytest

from errands.core.connections import why_foreign


@pytest.mark.parametrize("host", ["127.0.0.1:80", "localhost", "LOCALHOST:9", "[::1]:8000", "[::ffff:127.0.0.1]"])
def test_every_name_of_this_machine_is_let_in(host):
    assert why_foreign(host, None) is None
    assert why_foreign(host, f"http://{host}") is None


@pytest.mark.parametrize("host", ["", "shop.example", "127.0.0.1.example", "localhost.example:80", "[::1", "192.0.2.1"])
def test_another_name_is_refused_on_loopback_only(host):
    assert "Host" in why_foreign(host, None)
    assert why_foreign(host, None, on_loopback=False) is None


@pytest.mark.parametrize("origin", ["null", "https://shop.example", "http://127.0.0.1:81"])
def test_a_page_of_another_origin_is_refused_anywhere(origin):
    assert "web page" in why_foreign("127.0.0.1:80", origin)
    assert "web page" in why_foreign("127.0.0.1:80", origin, on_loopback=False)
