"""Each SDK's example plays a retail visit in one command, with the real SDK, on each kind of provider."""

import os
import shutil
from pathlib import Path

import pytest

import errands as api
from tests.support.command import agent_file, errands, errands_json
from tests.support.endpoint import STALL, Answer, ScriptedEndpoint, dead_url
from tests.support.providers import Provider, moves

EXAMPLES = Path(__file__).parents[2] / "examples"
SDKS = ["openai_agents_sdk", "pydantic_ai_agent", "langgraph_agent", "anthropic_sdk", "openai_sdk"]
PROVIDERS = ["openai", "anthropic", "deepseek"]
UNTRACED = {"OPENAI_AGENTS_DISABLE_TRACING": 1, "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return api.compose(n=1, kind="retail", level=1, families="consult", out=tmp_path_factory.mktemp("retail") / "suite")


def play(suite, provider, out, *flags):
    """The model plays the solution, with a plain reply for each message. All of it must be scored and recorded."""
    solution = suite.tasks[0].solution
    script = [c["args"]["content"] if c["name"] == "message" else (c["name"], c["args"]) for c in solution]
    assert any(isinstance(move, str) for move in script)
    with Provider(provider, moves(*script)) as server:
        flags = ["--model", server.model, "--jobs", 1, "--out", out, *flags]
        report = errands_json("run", out.parent / "suite", *flags, PROVIDER_KEY=server.key, **UNTRACED)
    assert report["reward"]["mean"] == 1, (out / "ledgers.jsonl").read_text()[-3000:]
    assert report["usage"]["calls"] == len(server.requests) - len(server.refusals) >= len(script)
    assert report["usage"]["input_tokens"] == 100 * report["usage"]["calls"]
    assert len(server.refusals) <= 3, server.refusals  # Each is learned from, and not repeated.
    assert not any(server.key.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())


@pytest.fixture
def out(suite, tmp_path):
    suite.save(tmp_path / "suite")
    return tmp_path / "run"


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("example", SDKS)
def test_an_sdk_with_its_defaults_is_scored_and_recorded(suite, out, example, provider):
    play(suite, provider, out, "--agent", EXAMPLES / f"{example}.py")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_react_is_scored_and_recorded(suite, out, provider):
    play(suite, provider, out)


@pytest.mark.opt_in
@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(("script", "program"), [("codex.sh", "codex"), ("claude_code.sh", "claude")])
def test_a_command_line_agent_is_recorded_inside_the_sandbox(suite, out, can_sandbox, script, program, provider):
    if not (found := shutil.which(program)):
        pytest.skip(f"needs {program} on the PATH")
    play(suite, provider, out, "--sandbox", "--agent", f"cmd:sh {EXAMPLES / script} {os.path.realpath(found)}")


@pytest.mark.parametrize("example", ["openai_agents_sdk", "anthropic_sdk"])
def test_an_endpoint_that_is_down_or_of_the_wrong_shape_leaves_the_episode_unscored(out, example):
    with dead_url() as down, ScriptedEndpoint(Answer({"reply": "Hello"})) as odd:
        for name, url, cause in (("down", down, "cannot connect"), ("odd", odd.url, "holds no reply")):
            flags = ["--agent", EXAMPLES / f"{example}.py", "--model", f"m@{url}", "--out", out / name]
            done = errands("run", out.parent / "suite", *flags, status=1, **UNTRACED)
            assert cause in done.stdout + done.stderr
            assert api.load_run(out / name).report()["outcomes"] == {"environment_error": 1}


def test_an_sdk_that_gives_up_on_a_stalled_endpoint_is_not_scored(out):
    source = """
        from openai import OpenAI

        client = OpenAI(timeout=3, max_retries=0).responses

        def run(episode):
            client.create(model="m", input=episode.request)
        """
    with ScriptedEndpoint(STALL) as server:
        flags = ["--agent", agent_file(out.parent, source), "--model", f"m@{server.url}", "--timeout", 8, "--out", out]
        assert "unanswered" in errands("run", out.parent / "suite", *flags, status=1).stdout
    assert api.load_run(out).report()["outcomes"] == {"environment_error": 1}
