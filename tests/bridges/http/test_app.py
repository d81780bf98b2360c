import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvicorn

from errands.bridges.http import create_app, routes
from errands.models.listener import listen
from tests.support.bridges import CART, SEARCH, break_saving, http_client, observations, played_directly
from tests.support.endpoint import tool_call

ROUTES = {
    "/tasks": "list_tasks",
    "/episodes": "start_episode",
    "/episodes/{episode_id}/call": "call_tool",
    "/episodes/{episode_id}/step": "send_tool_calls",
    "/episodes/{episode_id}/end": "end_episode",
    "/environment/call": "call_as_oro",
}


class MemoryHost:
    def __init__(self, suite):
        self.suite = suite
        self.played = set()
        self.episodes = []

    def start(self, task_id):
        self.episodes.append(episode := self.suite.start(task_id))
        return episode

    def finish(self, episode):
        return episode.verdict()


@pytest.fixture(scope="module")
def server():
    """One real server, which each test puts its own application behind."""

    async def forward(scope, receive, send):
        await server.app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(forward, interface="asgi3", lifespan="off", log_config=None))
    listener = listen(None)
    server.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    yield server
    server.should_exit = True
    thread.join()


@pytest.fixture
def host(suite):
    return MemoryHost(suite)


@pytest.fixture
def http(server, host):
    server.app = create_app(host)
    with http_client(server.url) as client:
        yield client


@pytest.fixture
def started(http, task):
    response = http.post("/episodes", json={"task_id": task.id})
    assert response.status_code == 201
    return response.json()


@pytest.fixture
def at(started):
    return f"/episodes/{started['episode_id']}"


def error_of(response, status):
    assert response.status_code == status
    ((key, message),) = response.json().items()
    assert key == "error"
    assert "\n" not in message
    return message


def test_the_solution_sees_and_earns_what_it_does_in_python(http, at, task):
    replies = [http.post(f"{at}/call", json=call).json() for call in task.solution]
    direct = played_directly(task)
    assert [reply["observation"] for reply in replies] == observations(direct)
    assert [reply["done"] for reply in replies] == [False] * (len(replies) - 1) + [True]
    assert http.post(f"{at}/end").json() == http.post(f"{at}/end").json() == direct.verdict().to_dict()


def test_before_the_end_only_what_an_agent_may_know_is_served(http, started, suite, task, episode):
    assert started.pop("problem_data")["environment"]["binding"] == {"session_id": started.pop("episode_id")}
    assert started == {"task_id": task.id, "request": episode.request, "tools": episode.tools, "max_calls": 40}
    assert http.get("/tasks").json() == {"tasks": [{"task_id": t.id, "played": t is task} for t in suite.tasks]}


def test_a_plain_reply_is_answered_with_a_user_message(http, at, episode):
    stepped = http.post(f"{at}/step", json={"role": "assistant", "content": "What size?", "tool_calls": None}).json()
    assert stepped == {"messages": [{"role": "user", "content": episode.say("What size?")}], "done": False}


def test_seeing_the_verdict_ends_the_episode(http, at, host):
    assert http.post(f"{at}/end").json()["failure"] == "did_not_finish"
    reply = http.post(f"{at}/call", json=SEARCH).json()
    assert reply["done"]
    assert "over" in reply["observation"]["error"]
    assert not host.episodes[0].ledger


def test_clients_share_out_the_unplayed_tasks(http, host, suite):
    host.played.add(suite.tasks[0].id)
    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(lambda _: http.post("/episodes"), range(4)))
    given = [response.json()["task_id"] for response in responses if response.status_code == 201]
    assert sorted(given) == sorted(task.id for task in suite.tasks[1:])
    assert "every task has been played" in error_of(http.post("/episodes", json={}), 409)
    assert http.post("/episodes", json={"task_id": given[0]}).status_code == 201


def test_a_models_message_is_one_group(http, at, host):
    calls = [tool_call("inspect_cart", {}), tool_call("search", "{broken")]
    reply = http.post(f"{at}/step", json={"role": "assistant", "content": None, "tool_calls": calls}).json()
    assert [message["tool_call_id"] for message in reply["messages"]] == [call["id"] for call in calls]
    assert "not valid JSON" in json.loads(reply["messages"][1]["content"])["error"]
    assert [entry.group for entry in host.episodes[0].ledger] == [1, 1]


def test_oros_route_finds_the_episode_by_its_binding(http, started, host):
    http.post("/episodes")
    body = {**started["problem_data"]["environment"]["binding"], "step": 1, "action": CART}
    assert [http.post("/environment/call", json=body).json()["replayed"] for _ in range(2)] == [False, True]
    assert [len(episode.ledger) for episode in host.episodes] == [1, 0]
    assert "expected 2" in error_of(http.post("/environment/call", json=body | {"step": 5}), 409)
    assert "binding" in error_of(http.post("/environment/call", json=body | {"session_id": "other"}), 409)
    assert "step" in error_of(http.post("/environment/call", json=body | {"step": "one"}), 422)


@pytest.mark.parametrize(
    "args",
    [b"[1]", b'{"k": NaN}', b'{"\\ud83d": 1}', b'{"a":' * 40 + b"1" + b"}" * 40, b'"%s"' % (b"x" * 70_000)],
    ids=range(5),
)
def test_bad_arguments_are_the_episodes_to_answer(http, at, host, args):
    reply = http.post(f"{at}/call", content=b'{"name": "search", "args": %s}' % args).json()
    assert "error" in reply["observation"]
    assert [reply["observation"]] == observations(host.episodes[0])


@pytest.mark.parametrize("route", ["{at}/call", "{at}/step", "/episodes", "/environment/call"])
@pytest.mark.parametrize(
    "body", [b"{", b"[1]", b"\xff", b'{"task": "x", "\\ud83d\\n": 1}', b"[" * 100_000], ids=range(5)
)
def test_a_malformed_body_is_one_line_and_costs_nothing(http, at, host, route, body):
    error_of(http.post(route.format(at=at), content=body), 422)
    assert [episode.ledger for episode in host.episodes] == [()]


def test_what_does_not_exist_says_where_to_look(http):
    assert "GET /tasks" in error_of(http.post("/episodes", json={"task_id": "absent"}), 404)
    assert "POST /episodes" in error_of(http.post("/episodes/absent/end"), 404)
    assert "/docs" in error_of(http.get("/absent"), 404)
    assert "/docs" in error_of(http.get("/episodes"), 405)


@pytest.mark.parametrize("content", [lambda: b" " * 9_000_000, lambda: iter([b" " * 1_000_000] * 9)])
def test_a_huge_body_is_refused_whether_or_not_it_gives_its_length(http, at, content):
    assert "8 MB" in error_of(http.post(f"{at}/call", content=content()), 413)


@pytest.mark.parametrize("headers", [{"Host": "shop.example"}, {"Origin": "https://shop.example"}])
def test_a_web_page_is_refused(http, host, headers):
    error_of(http.post("/episodes", headers=headers), 403)
    assert not host.episodes


def test_a_fault_of_ours_is_unscored_and_its_cause_is_only_logged(http, at, host, caplog):
    break_saving(host.episodes[0])
    assert "secret" not in error_of(http.post(f"{at}/call", json=CART), 500)
    assert "no space left" in caplog.text
    assert http.post(f"{at}/end").json()["reward"] is None


def test_the_episode_that_has_been_idle_longest_makes_room(http, host, monkeypatch):
    monkeypatch.setattr(routes, "MAX_EPISODES", 2)
    busy, idle = (http.post("/episodes").json()["episode_id"] for _ in range(2))
    http.post(f"/episodes/{busy}/call", json=CART)
    http.post("/episodes")
    assert [episode.done for episode in host.episodes] == [False, True, False]
    error_of(http.post(f"/episodes/{idle}/call", json=CART), 404)


def test_the_openapi_document_lists_the_public_routes_with_our_errors(http):
    document = http.get("/openapi.json").json()
    paths = document["paths"]
    assert {path: operation["operationId"] for path in paths for operation in paths[path].values()} == ROUTES
    assert "HTTPValidationError" not in document["components"]["schemas"]


def test_the_docs_page_shows_every_route_and_fetches_nothing(http):
    page = http.get("/", follow_redirects=True)
    assert all(f" {path}</h2>" in page.text for path in ROUTES)
    assert re.findall(r'(?:href|src)="([^"]*)"', page.text) == ["openapi.json"]
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
