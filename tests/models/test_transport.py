"""The client's HTTP, against a server that writes raw bytes."""

import gzip
import socket
import threading
import zlib
from contextlib import contextmanager

import pytest

from errands.models.endpoints import Endpoint
from errands.models.transport import Transport

BODY = b'{"said":"Hi"}'
OK = b"HTTP/1.1 200 OK\r\n"


def ok(body=BODY, headers=b""):
    return OK + headers + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


PLAIN = ok()


@contextmanager
def raw_server(*connections):
    """Each connection has its responses, and is then closed. Yields the address, the requests' heads, and a wait."""
    heads, closed = [], threading.Semaphore(0)

    def serve():
        for responses in connections:
            with listener.accept()[0] as connection:
                for response in responses:
                    head = b""
                    while b"{}" not in head and (more := connection.recv(1000)):
                        head += more
                    heads.append(head)
                    connection.sendall(response)
            closed.release()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", heads, closed.acquire


@pytest.fixture
def reach():
    transports = []
    yield lambda url: transports.append(Transport(Endpoint("m", url, "OPENAI_API_KEY"), None, 20)) or transports[-1]
    for transport in transports:
        transport.close()


FORMS = {
    "plain": PLAIN,
    "chunked": OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\n%s\r\n8\r\n%s\r\n0\r\n\r\n" % (BODY[:5], BODY[5:]),
    "gzip": ok(gzip.compress(BODY), b"Content-Encoding: gzip\r\n"),
    "deflate": ok(zlib.compress(BODY), b"Content-Encoding: deflate\r\n"),
    "a list of codings": ok(gzip.compress(BODY), b"Content-Encoding: identity, gzip\r\n"),
    "many headers": ok(headers=b"X-Limit: 1\r\n" * 120),
    "after an interim response": b"HTTP/1.1 102 Processing\r\n\r\n" + PLAIN,
}


@pytest.mark.parametrize("response", FORMS.values(), ids=FORMS)
def test_one_connection_carries_one_request_after_another(reach, response):
    with raw_server([response, response]) as (url, heads, _):
        transport = reach(f"{url}/é")
        assert [transport.post("chat", b"{}") for _ in range(2)] == [{"said": "Hi"}] * 2
    assert heads[0].startswith(b"POST /%C3%A9/chat/completions ")


@pytest.mark.parametrize("response", [PLAIN, b"HTTP/1.0 200 OK\r\n\r\n" + BODY], ids=["silently", "to end its reply"])
def test_a_connection_that_the_server_has_closed_costs_no_attempt(reach, response):
    with raw_server([response], [response]) as (url, _, wait_for_close):
        transport = reach(url)
        for _ in range(2):
            assert transport.post("chat", b"{}") == {"said": "Hi"}
            wait_for_close()


def test_a_load_balancer_gets_its_cookie_back(reach):
    with raw_server([ok(headers=b"Set-Cookie: node=7\r\n"), PLAIN]) as (url, heads, _):
        transport = reach(url)
        for _ in range(2):
            transport.post("chat", b"{}")
    assert b"\r\nCookie: node=7\r\n" in heads[1]


def test_headers_need_not_be_ascii(reach, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: 東京")
    with raw_server([PLAIN]) as (url, heads, _):
        assert reach(url).post("messages", b"{}", {"anthropic-beta": "é"}) == {"said": "Hi"}
    assert {"X-Team: 東京", "anthropic-beta: é"} <= set(heads[0].decode().splitlines())


def test_a_request_that_was_read_and_not_answered_is_left_to_the_retry_policy(reach):
    with raw_server([PLAIN, b""], [PLAIN]) as (url, heads, _):
        transport = reach(url)
        transport.post("chat", b"{}")
        assert (transport.post("chat", b"{}").kind, len(heads)) == ("server", 2)
        assert transport.post("chat", b"{}") == {"said": "Hi"}


def test_a_refusal_is_heard_although_the_server_did_not_read_the_request(reach):
    with raw_server([b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"]) as (url, _, _):
        assert reach(url).post("chat", b"{}" + b" " * 20_000_000).kind == "overflow"


def test_another_machine_is_reached_through_the_proxy(reach, monkeypatch):
    with raw_server([PLAIN]) as (proxy, heads, _):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert reach("http://model.invalid/v1").post("chat", b"{}") == {"said": "Hi"}
    assert heads[0].startswith(b"POST http://model.invalid/v1/chat/completions ")
