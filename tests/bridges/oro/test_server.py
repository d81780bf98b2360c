import subprocess
import sys

import pytest

from errands.bridges.oro.proxy_client import ProxyClient
from errands.bridges.oro.server import OroServer
from errands.core.errors import InfrastructureError
from errands.models.client import ModelClient
from errands.models.recorder import Recorder
from tests.support.bridges import CART, break_saving, http_client
from tests.support.endpoint import ScriptedEndpoint, dead_url, say

TOOLS, MODELS = "/environment/call", "/inference/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def server(monkeypatch):
    server = OroServer()
    monkeypatch.setenv("SANDBOX_PROXY_URL", f"http://127.0.0.1:{server.port}")
    yield server
    server.close()


@pytest.fixture
def http(server):
    with http_client(f"http://127.0.0.1:{server.port}") as client:
        yield client


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(say("Hi")) as endpoint:
        yield endpoint


@pytest.fixture
def chats(endpoint):
    with ModelClient(endpoint.endpoint) as client:
        yield [Recorder().chat(client)]


def first_step(problem):
    return {**problem["environment"]["binding"], "step": 1, "action": CART}


def test_the_client_returns_the_reply_or_none(server, episode, monkeypatch):
    proxy = ProxyClient(timeout=5, max_retries=2, retry_delay=1.0)
    with server.serving(episode, []) as problem, dead_url() as nowhere:
        monkeypatch.setenv("http_proxy", nowhere)
        assert proxy.post(TOOLS, json_data=first_step(problem))["observation"] == {"cart": []}
        assert proxy.post(TOOLS, json_data={}) is None
        assert proxy.get("/search/find_product", {"q": "thé vert"}) is None


def test_a_verbose_post_gives_the_status_and_the_body(server, episode):
    with server.serving(episode, []) as problem:
        good = ProxyClient().post_verbose(TOOLS, first_step(problem))
        bad = ProxyClient().post_verbose(TOOLS, first_step(problem) | {"step": 7})
    assert (good.ok, good.data["step"], good.error) == (True, 1, None)
    assert (bad.ok, bad.data, bad.error["status"]) == (False, None, 409)
    assert "expected 2" in bad.error["body"]


def test_no_reply_is_an_error_with_no_status(monkeypatch):
    with dead_url() as nowhere:
        monkeypatch.setenv("SANDBOX_PROXY_URL", nowhere)
        assert ProxyClient().post_verbose(TOOLS, {}).error["status"] is None


@pytest.mark.parametrize("name", ["scripted", "vendor/written-into-the-agent", "", None])
def test_the_runs_model_answers_to_any_name(server, episode, endpoint, chats, name):
    with server.serving(episode, chats):
        reply = ProxyClient().post(MODELS, HELLO | {"model": name})
    assert reply["choices"][0]["message"]["content"] == "Hi"
    assert [body["model"] for body in endpoint.bodies] == ["scripted"]


def test_a_run_with_no_model_says_how_to_name_one(server, episode):
    with server.serving(episode, []):
        assert "--model" in ProxyClient().post_verbose(MODELS, HELLO).error["body"]


def test_late_calls_reach_neither_episode_nor_the_model(server, http, suite, task, endpoint, chats):
    first, second = suite.start(task.id), suite.start(task.id)
    with server.serving(first, chats) as old:
        pass
    assert http.post(TOOLS, json=first_step(old)).status_code == 409
    assert http.post(MODELS, json=HELLO).status_code == 403
    with server.serving(second, chats):
        assert http.post(TOOLS, json=first_step(old)).status_code == 409
    assert (first.ledger, second.ledger, endpoint.requests) == ((), (), [])


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=range(5))
def test_a_body_that_is_no_object_is_422(server, http, episode, body):
    with server.serving(episode, []):
        assert http.post(TOOLS, content=body).status_code == 422


@pytest.mark.parametrize("headers", [{"Host": "shop.example"}, {"Origin": "https://shop.example"}])
def test_a_web_page_cannot_spend_the_runs_money(server, http, episode, endpoint, chats, headers):
    with server.serving(episode, chats):
        assert http.post(MODELS, json=HELLO, headers=headers).status_code == 403
    assert not endpoint.requests


def test_a_fault_of_ours_is_raised_for_the_runner(server, http, episode):
    break_saving(episode)
    with pytest.raises(InfrastructureError, match="no space"), server.serving(episode, []) as problem:
        status = http.post(TOOLS, json=first_step(problem)).status_code
    assert status == 500


def test_a_unix_socket_serves_and_is_removed(socket_path, episode):
    server = OroServer(socket_path)
    with server.serving(episode, []) as problem, http_client("http://127.0.0.1:8400", socket_path) as http:
        assert http.post(TOOLS, json=first_step(problem)).json()["step"] == 1
    server.close()
    assert server.port is None
    assert not socket_path.exists()


def test_the_server_loads_no_web_framework():
    code = "import sys; from errands.bridges.oro.server import OroServer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"fastapi", "starlette", "uvicorn", "mcp"} & set(loaded)
