"""Against a real llama.cpp server: see docs/models.md. A small model tests the protocol, not an agent's quality."""

import os

import openai
import pytest

from errands.agents import react
from errands.core.episode import AgentView
from errands.models.client import ModelClient
from errands.models.endpoints import resolve_endpoint
from errands.models.errors import ContextOverflow, RequestError
from errands.models.gateway import Gateway
from errands.models.recorder import Recorder
from errands.models.track import rebuild_requests
from tests.support import counter
from tests.support.endpoint import tool_call

pytestmark = pytest.mark.opt_in
KETTLE = [{"role": "user", "content": "I need a kettle."}]
TOOLS = [counter.SEARCH.spec()]
FLOOD = "a b " * 20_000


@pytest.fixture
def chat():
    url = os.environ.get("ERRANDS_TEST_LLAMA_URL")
    if not url:
        pytest.skip("needs a llama.cpp server, at ERRANDS_TEST_LLAMA_URL")
    with ModelClient(resolve_endpoint(f"local@{url}")) as client:
        yield Recorder().chat(client)


def brief(chat):
    return lambda messages, **options: chat(messages, **options, temperature=0, max_tokens=40)


def test_react_makes_calls_and_comes_to_an_end_with_both_tracks(chat):
    episode = counter.start(max_calls=8)
    react.run(AgentView(episode, brief(chat)))
    track = chat.recorder.track
    assert episode.ledger[0].name in ("search", "order") and episode.ledger[0].fault is None
    assert sum(len(record.reply.get("tool_calls", ())) for record in track) == len(episode.ledger)
    assert chat.recorder.usage.calls > chat.recorder.usage.estimated_calls
    assert list(rebuild_requests(track))[-1]["messages"][1]["content"] == episode.request


def test_a_full_context_is_recognised_at_once(chat):
    with pytest.raises(ContextOverflow):
        chat([{"role": "user", "content": FLOOD}])
    assert chat.recorder.track[0].retries == ()


def test_react_survives_a_result_that_overflows_the_context(chat):
    episode = counter.start(max_calls=2, found=lambda query, step: FLOOD)
    react.run(AgentView(episode, brief(chat)))
    track = chat.recorder.track
    assert {record.failure.kind for record in track if record.failure} == {"overflow"} and track[-1].reply


def test_a_call_that_was_cut_off_does_not_fail_later_requests(chat):
    cut = tool_call("search", '{"query": "ket')
    assert chat([*KETTLE, {"role": "assistant", "tool_calls": [cut]}], tools=TOOLS, max_tokens=5)["role"] == "assistant"
    assert chat.recorder.track[0].retries == ()


def test_an_image_for_a_text_model_is_the_agents_error(chat):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    with pytest.raises(RequestError):
        chat([{"role": "user", "content": [image]}])


def test_an_sdk_streams_a_tool_call_through_the_gateway(chat):
    with Gateway() as gateway, gateway.serving(chat), openai.OpenAI(base_url=gateway.url, api_key=gateway.key) as sdk:
        stream = sdk.chat.completions.create(
            model="local", messages=KETTLE, tools=TOOLS, temperature=0, max_tokens=40, stream=True
        )
        names = [call.function.name for chunk in stream for call in chunk.choices[0].delta.tool_calls or ()]
    assert names == ["search"]
