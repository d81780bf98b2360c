import asyncio
import json

import pytest
from mcp import Client, MCPError

from errands.bridges.mcp import McpServer, build_server
from errands.bridges.shared_episode import SharedEpisode
from errands.core.environment import Effect
from errands.core.episode import Episode
from errands.core.errors import InfrastructureError
from tests.support import counter
from tests.support.bridges import break_saving, http_client, observations, played_directly
from tests.support.counter import Counter

ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def server():
    server = McpServer()
    yield server
    server.close()


@pytest.fixture
def http(server):
    with http_client(f"http://127.0.0.1:{server.port}") as client:
        yield client


@pytest.fixture
def path(server, episode):
    with server.serving(episode) as path:
        yield path


def with_client(server, path, use, mode="auto"):
    async def session():
        async with Client(f"http://127.0.0.1:{server.port}{path}", mode=mode) as client:
            return await use(client)

    return asyncio.run(session())


def rpc(http, path, method="tools/call", params=None, headers=None):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {"name": "inspect_cart"}}
    return http.post(path, json=body, headers=ACCEPT | (headers or {}))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_sees_what_a_python_agent_sees(server, path, task, episode, mode):
    async def play(client):
        tools = (await client.list_tools()).tools
        return client.instructions, tools, [await client.call_tool(c["name"], c["args"]) for c in task.solution]

    instructions, tools, results = with_client(server, path, play, mode)
    assert episode.request in instructions
    functions = [{"name": t.name, "description": t.description, "parameters": t.input_schema} for t in tools]
    assert functions == [spec["function"] for spec in episode.tools]
    expected = observations(played_directly(task))
    assert [json.loads(result.content[0].text) for result in results] == expected
    assert [result.structured_content for result in results] == expected
    assert not any(result.is_error for result in results)
    assert episode.verdict().reward == 1


def test_the_request_is_also_a_prompt(server, path, episode):
    async def read(client):
        (prompt,) = (await client.list_prompts()).prompts
        with pytest.raises(MCPError, match="no such prompt"):
            await client.get_prompt("other")
        return await client.get_prompt(prompt.name)

    assert episode.request in with_client(server, path, read).messages[0].content.text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("search", {}),
        ("search", {"query": "x", "k": "many"}),
        ("search", ["jacket"]),
        ("search", "{oops"),
        ("search", {"query": "x" * 70_000}),
        ("checkout", {}),
    ],
)
def test_a_bad_call_gets_the_episodes_own_error_and_is_counted(http, path, episode, name, arguments):
    result = rpc(http, path, params={"name": name, "arguments": arguments}).json()["result"]
    assert result["isError"]
    assert [result["structuredContent"]] == observations(episode)
    assert not episode.done


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_a_client_of_an_older_revision_shakes_hands_and_needs_no_approvals(http, path, episode, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    result = rpc(http, path, "initialize", hello).json()["result"]
    assert result["protocolVersion"] == version
    assert episode.request in result["instructions"]
    headers = {"MCP-Protocol-Version": version}
    assert http.get(path, headers=ACCEPT | headers).status_code == 405  # How a server says that it has no stream.
    tools = rpc(http, path, "tools/list", headers=headers).json()["result"]["tools"]
    assert all(tool["annotations"] == {"destructiveHint": False, "openWorldHint": False} for tool in tools)


def test_only_the_path_of_the_episode_under_way_is_served(server, http, suite, task):
    first, second = suite.start(task.id), suite.start(task.id)
    with server.serving(first) as old:
        assert rpc(http, old).status_code == 200
    with server.serving(second):
        for path in (old, "/mcp", "/", "/.well-known/oauth-authorization-server"):
            assert rpc(http, path).status_code == 404
    assert (len(first.ledger), len(second.ledger)) == (1, 0)


@pytest.mark.parametrize("headers", [{"Host": "shop.example"}, {"Origin": "https://shop.example"}])
def test_a_web_page_is_refused(http, path, episode, headers):
    assert rpc(http, path, headers=headers).status_code == 403
    assert not episode.ledger


@pytest.mark.parametrize(("body", "status"), [(b"{", 400), (b" " * 9_000_000, 413)], ids=["broken", "huge"])
def test_a_broken_request_costs_no_call_and_prints_nothing(http, path, episode, capfd, body, status):
    assert http.post(path, content=body, headers=ACCEPT | {"Content-Type": "application/json"}).status_code == status
    assert not episode.ledger
    assert capfd.readouterr().err == ""


def test_a_fault_of_ours_is_raised_for_the_runner(server, http, episode):
    break_saving(episode)
    with pytest.raises(InfrastructureError, match="no space"), server.serving(episode) as path:
        reply = rpc(http, path).json()
    assert "environment failed" in reply["error"]["message"]


def test_a_unix_socket_serves_and_is_removed(socket_path, episode):
    server = McpServer(socket_path)
    with server.serving(episode) as path, http_client("http://127.0.0.1:8400", socket_path) as http:
        assert rpc(http, path).json()["result"]["structuredContent"] == {"cart": []}
        server.close()
    server.close()
    assert server.port is None
    assert not socket_path.exists()


def test_a_plain_reply_is_posted_beside_the_tools_and_answered(http, path, episode):
    answer = http.post(f"{path}/say", content="What size do you need?").text
    assert [(entry.name, entry.observed()) for entry in episode.ledger] == [("message", {"shopper": answer})]
    episode.end()
    assert http.post(f"{path}/say", content="Goodbye.").text == ""


class Gallery(Counter):
    def act(self, name, args, step, group):
        return Effect({"images": [{"label": "chart.png", "media_type": "image/png", "data": "AAAA"}]})


def test_a_picture_reaches_the_client_as_an_image_and_not_as_text():
    episode = Episode("Look.", Gallery(5, None), {"search": counter.SEARCH}, counter.grade)

    async def look():
        async with Client(build_server(SharedEpisode(episode))) as client:
            return await client.call_tool("search", {"query": "chart"})

    text, image = asyncio.run(look()).content
    assert json.loads(text.text) == {"images": ["chart.png"]}
    assert (image.mime_type, image.data) == ("image/png", "AAAA")
