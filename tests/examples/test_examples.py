"""Each example, run as its own first lines say."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

import errands as api
from tests.support.command import environment, errands_json, knowing_model
from tests.support.endpoint import ScriptedEndpoint

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_rule_based_agent_passes_some_tasks_and_never_crashes(tmp_path):
    report = errands_json("run", "-n", 40, "--agent", EXAMPLES / "rule_based.py", "--out", tmp_path)
    assert report["outcomes"] == {"completed": 40}
    assert report["gate"]["passed"] >= 4


@pytest.mark.parametrize("flag", ["--no-sandbox", "--sandbox"])
def test_the_sdk_agent_is_recorded_through_the_gateway(tmp_path, request, flag):
    if flag == "--sandbox":
        request.getfixturevalue("can_sandbox")
    suite, key = api.compose(n=2, seed=4, out=tmp_path / "suite"), "sk-test-0123456789abcdefghij"
    with ScriptedEndpoint(knowing_model(suite), key=key) as server:
        flags = [
            "--agent",
            EXAMPLES / "openai_sdk.py",
            "--model",
            "scripted",
            "--base-url",
            server.url,
            "--jobs",
            1,
            flag,
        ]
        report = errands_json("run", tmp_path / "suite", *flags, "--out", tmp_path / "run", OPENAI_API_KEY=key)
    assert report["reward"]["mean"] == 1
    assert report["usage"]["calls"] == sum(len(task.solution) for task in suite.tasks)


def test_the_mcp_configuration_starts_a_server_that_a_client_can_finish(small_suite, tmp_path):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    text = (EXAMPLES / "mcp_config.json").read_text()
    places = {
        "/path/to/errands/.venv/bin": Path(sys.executable).parent,
        "/path/to/suite": small_suite.folder,
        "/path/to/runs": tmp_path,
    }
    for placeholder, path in places.items():
        text = text.replace(placeholder, path.as_posix())
    server = StdioServerParameters(**json.loads(text)["mcpServers"]["errands"], env=environment())

    async def play():
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            for call in small_suite.tasks[0].solution:
                await session.call_tool(call["name"], call["args"])

    asyncio.run(play())
    assert api.load_run(tmp_path / "mcp").report()["reward"]["mean"] == 1
