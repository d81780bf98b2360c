"""The client and the gateway on Responses and Messages, against loopback providers and with the real SDKs."""

import json
from contextlib import ExitStack

import anthropic
import openai
import pytest
from msgspec.structs import replace

from errands.core.errors import FatalError, InfrastructureError
from errands.models.apis import APIS
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.models.errors import ContextOverflow
from errands.models.gateway import Gateway
from errands.models.memo import Memo
from errands.models.meter import Caps, Meter
from errands.models.recorder import Recorder
from errands.models.track import rebuild_requests
from tests.support.counter import SEARCH
from tests.support.endpoint import STALL, Answer, call, error, say
from tests.support.providers import Provider, moves

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [SEARCH.spec()]
FUNCTION = SEARCH.spec()["function"]
SCRIPT = (("search", {"query": "é"}), "Which size?", ("search", {"query": "b"}))
PROVIDERS = ["openai", "anthropic", "deepseek"]


@pytest.fixture
def provide(monkeypatch, connect):
    """Starts a provider, and gives it with a recorded chat."""
    with ExitStack() as stack:

        def start(name, *script, meter=None, saved=(), **changes):
            server = stack.enter_context(Provider(name, moves(*script or SCRIPT)))
            monkeypatch.setenv("PROVIDER_KEY", server.key)
            endpoint = replace(resolve_endpoint(server.model), **changes)
            return server, Recorder(saved=saved).chat(connect(endpoint, meter))

        yield start


@pytest.fixture
def gateway():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
def gpt(gateway):
    with openai.OpenAI(base_url=gateway.environment()["OPENAI_BASE_URL"], api_key=gateway.key) as sdk:
        yield sdk


@pytest.fixture
def claude(gateway):
    with anthropic.Anthropic(base_url=gateway.environment()["ANTHROPIC_BASE_URL"], api_key=gateway.key) as sdk:
        yield sdk


def converse(chat, keep=lambda reply: reply, **options):
    messages = [{"role": "system", "content": "Be brief."}, *HELLO]
    for _ in range(4):
        reply = chat(messages, tools=TOOLS, **options)
        results = [{"role": "tool", "tool_call_id": c["id"], "content": "{}"} for c in reply.get("tool_calls", ())]
        messages += [keep(reply), *(results or HELLO)]
    return messages[-2]["content"]


def bare(reply):
    return {name: reply[name] for name in ("role", "content", "tool_calls") if name in reply}


def answering(server, path, *steps):
    """A scripted endpoint that serves this path in place of Chat Completions."""
    answer = server.answer
    server.answer = lambda request: answer(
        type(request)("/v1/chat/completions" if request.path == f"/v1/{path}" else "/", request.headers, request.body)
    )
    server.play(*steps)
    return replace(server.endpoint, api=path)


# The client


@pytest.mark.parametrize("keep", [dict, bare])
def test_reasoning_items_go_back_whole_even_if_the_agent_drops_them(provide, keep):
    server, chat = provide("openai")
    assert converse(chat, keep) == "Goodbye." and server.paths == ["responses"] * 4
    body = server.bodies[-1]
    assert [item["encrypted_content"] for item in body["input"] if item.get("type") == "reasoning"] == [
        f"sealed+{turn}==" for turn in range(3)
    ]
    assert [item["phase"] for item in body["input"] if item.get("role") == "assistant"] == ["final_answer"]
    assert (body["store"], body["tools"]) == (False, [{"type": "function", "strict": False, **FUNCTION}])
    usage = chat.recorder.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.reasoning_tokens) == (400, 240, 80, 32)


@pytest.mark.parametrize("keep", [dict, bare])
def test_thinking_goes_back_signed_and_the_prompt_is_cached(provide, keep):
    server, chat = provide("anthropic")
    assert converse(chat, keep) == "Goodbye."
    assert [body["max_tokens"] for body in server.bodies] == [32000] + [16000] * 4
    body = server.bodies[-1]
    assert "cache_control" in body["system"][-1] and "cache_control" in body["messages"][-1]["content"][-1]
    assert (chat.recorder.usage.input_tokens, chat.recorder.usage.cached_tokens) == (400, 240)
    assert chat.recorder.track[1].reasoning == "thought 1"


def test_cache_reads_and_writes_are_priced_on_messages(serve, connect):
    usage = {
        "input_tokens": 0,
        "output_tokens": 0,
        "cache_read_input_tokens": 10**5,
        "cache_creation_input_tokens": 10**4,
    }
    endpoint = answering(serve(), "messages", Answer({"content": [{"type": "text", "text": "Hi"}], "usage": usage}))
    chat = Recorder().chat(connect(replace(endpoint, model="claude-haiku-4-5")))
    chat(HELLO)
    assert chat.recorder.usage.cost == pytest.approx(0.01 + 0.0125)


def test_an_endpoint_moves_to_responses_when_its_error_says_so_and_keeps_the_effort(provide):
    server, chat = provide("openai", api=Endpoint("", "").api, options={"reasoning_effort": "high"})
    assert converse(chat) == "Goodbye." and server.paths == ["chat/completions"] + ["responses"] * 4
    assert all(body["reasoning"] == {"effort": "high"} for body in server.bodies[1:])


@pytest.mark.parametrize("api", ["responses", "messages"])
def test_a_proxy_that_serves_only_chat_completions_still_works_under_a_providers_name(provide, api):
    server, chat = provide("deepseek", api=api)
    assert converse(chat) == "Goodbye." and server.paths == [api] + ["chat/completions"] * 4


def test_reasoning_content_is_put_back_once_the_provider_demands_it(provide):
    server, chat = provide("deepseek")
    assert converse(chat, bare) == "Goodbye." and len(server.refusals) == 1
    assert "reasoning_content" not in server.bodies[1]["messages"][2]


def test_reasoning_that_no_longer_verifies_is_left_out(serve, connect):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "old"}
    refusal = error(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
    answer = Answer({"content": [thought, {"type": "text", "text": "Hi"}]})
    server = serve()
    chat = Recorder().chat(connect(answering(server, "messages", answer, refusal, answer)))
    assert chat([*HELLO, chat(HELLO), *HELLO])["content"] == "Hi"
    assert [len(body["messages"][1]["content"]) for body in server.bodies[1:]] == [2, 1]


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_callers_parameter_is_dropped_if_refused_but_the_users_stops_the_run(provide, name):
    server, chat = provide(name)
    assert converse(chat, temperature=0, seed=1, max_tokens=500, tool_choice="required") == "Goodbye."
    assert len(server.refusals) == 2
    with pytest.raises(FatalError, match="start a run that sets no `temperature`"):
        converse(provide(name, options={"temperature": 0.5})[1])


def test_the_users_options_win_under_each_apis_names(provide):
    options = {"reasoning_effort": "low", "max_completion_tokens": 900}
    expected = {
        "openai": {"reasoning": {"effort": "low"}, "max_output_tokens": 900},
        "anthropic": {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}, "max_tokens": 900},
        "deepseek": options,
    }
    for name, fields in expected.items():
        server, chat = provide(name, options=options)
        chat(HELLO, reasoning_effort="high", max_tokens=5)
        (body,) = server.bodies
        assert body.items() >= fields.items() and 5 not in body.values()


@pytest.mark.parametrize("name", PROVIDERS)
def test_no_tool_schema_has_a_list_of_types_on_the_wire(provide, name):
    server, chat = provide(name)
    schema = {"type": "object", "properties": {"query": {"type": ["string", "number"]}}}
    chat(HELLO, tools=[{"type": "function", "function": FUNCTION | {"parameters": schema}}])
    assert '{"anyOf": [{"type": "string"}, {"type": "number"}]}' in json.dumps(server.bodies[-1])


@pytest.mark.parametrize("api", ["responses", "messages"])
@pytest.mark.parametrize(
    ("step", "raised", "words"),
    [
        (say("A chat completion."), InfrastructureError, "holds no reply in the form of /"),
        (Answer({"output": [3], "content": [3]}), InfrastructureError, "holds no reply"),
        (Answer(b"<html>"), InfrastructureError, "holds no reply"),
        (STALL, InfrastructureError, "no reply within"),
        (error(529, "Overloaded", type="overloaded_error"), InfrastructureError, "Overloaded"),
        (error(400, "prompt is too long: 201000 tokens > 200000 maximum"), ContextOverflow, "too long"),
        (error(400, "Your input exceeds the context window of this model."), ContextOverflow, "exceeds"),
        (error(404, "model: scripted", type="not_found_error"), FatalError, "model: scripted; check the model's name"),
        (error(400, "The requested model 'x' does not exist.", code="model_not_found"), FatalError, "does not exist"),
    ],
)
def test_a_failure_is_one_clear_error(serve, connect, api, step, raised, words):
    with pytest.raises(raised, match=words):
        connect(answering(serve(), api, step), timeout=0.1 if step is STALL else 60)(HELLO)


def test_a_call_that_was_cut_off_stays_broken(serve, connect):
    use = {"type": "tool_use", "id": "toolu_1", "name": "search", "input": {"query": "ket"}}
    endpoint = answering(serve(), "messages", Answer({"content": [use], "stop_reason": "max_tokens"}))
    assert connect(endpoint)(HELLO, tools=TOOLS)["tool_calls"][0]["function"]["arguments"] == '{"query":"ket"'


@pytest.mark.parametrize("api", ["responses", "messages"])
def test_a_request_with_pictures_and_a_schema_survives_translation_both_ways(api):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    request = {
        "model": "m",
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Look."}, picture]}],
        "tools": TOOLS,
        "tool_choice": {"type": "function", "function": {"name": "search"}},
        "parallel_tool_calls": False,
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": {"type": "object"}}},
        "max_tokens": 50,
    }
    assert APIS[api].read_request(APIS[api].write_request(request, Memo())).items() >= request.items()


# The gateway


def play_responses(gpt, *, streams):
    """By `previous_response_id`, which the gateway must follow whatever the provider."""
    given, previous = "Hello", openai.omit
    for _ in range(4):
        asked = {"model": "scripted", "input": given, "previous_response_id": previous}
        asked["tools"] = [{"type": "function", **FUNCTION}, {"type": "web_search"}]
        if streams:
            with gpt.responses.stream(**asked) as stream:
                deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
                response = stream.get_final_response()
            assert "".join(deltas) == response.output_text
        else:
            response = openai.types.responses.Response.model_validate_json(
                gpt.responses.with_raw_response.create(**asked).text
            )
        calls = [item for item in response.output if item.type == "function_call"]
        results = [{"type": "function_call_output", "call_id": each.call_id, "output": "{}"} for each in calls]
        given, previous = results or "Large.", response.id
    return response.output_text


def play_messages(claude, *, streams):
    messages, tools = [*HELLO], [{"name": "search", "input_schema": FUNCTION["parameters"]}]
    for _ in range(4):
        asked = {"model": "scripted", "max_tokens": 99, "messages": messages, "tools": tools}
        if streams:
            with claude.messages.stream(**asked, extra_headers={"anthropic-beta": "a-1,b-2"}) as stream:
                message = stream.get_final_message()
        else:
            message = anthropic.types.Message.model_validate(claude.messages.create(**asked).to_dict())
        uses = [block for block in message.content if block.type == "tool_use"]
        assert message.stop_reason == ("tool_use" if uses else "end_turn") and all(use.input["query"] for use in uses)
        results = [{"type": "tool_result", "tool_use_id": use.id, "content": "{}"} for use in uses]
        messages += [
            {"role": "assistant", "content": message.content},
            {"role": "user", "content": results or "Large."},
        ]
    return message.content[-1].text


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize("api", ["responses", "messages"])
def test_either_sdk_is_answered_by_any_provider_recorded_and_resumed(provide, gateway, gpt, claude, api, name, streams):
    def play(chat):
        with gateway.serving(chat):
            return (
                play_responses(gpt, streams=streams) if api == "responses" else play_messages(claude, streams=streams)
            )

    server, chat = provide(name)
    assert play(chat) == "Goodbye." and chat.recorder.usage.tokens == 480
    own = {"openai": "responses", "anthropic": "messages", "deepseek": "chat/completions"}[name]
    assert server.paths[-4:] == [own] * 4 and len(server.refusals) <= (own != api)
    *_, last = rebuild_requests(chat.recorder.track)
    assert [message["role"] for message in last["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
        "tool",
    ]
    unasked, resumed = provide(name, saved=chat.recorder.track)
    assert play(resumed) == "Goodbye." and unasked.requests == []


def test_a_request_is_passed_on_as_it_came_with_its_betas(provide, gateway, claude):
    server, chat = provide("anthropic")
    asked = {"model": "scripted", "max_tokens": 9, "messages": HELLO, "thinking": {"type": "adaptive"}}
    with gateway.serving(chat):
        message = claude.beta.messages.create(**asked, betas=["a-1", "b-2"])
        assert claude.messages.count_tokens(model="scripted", messages=HELLO).input_tokens > 0
    assert server.bodies == [asked] and server.requests[0].headers["anthropic-beta"] == "a-1,b-2"
    assert message.content[0].signature == "signed+0=="
    assert next(rebuild_requests(chat.recorder.track))["api_options"] == {"thinking": {"type": "adaptive"}}


def test_custom_and_namespaced_tools_work_on_a_chat_provider(serve, connect, gateway, gpt):
    chat = Recorder().chat(connect(serve(call("patch", input="a\nb"), call("shop__search", query="x")).endpoint))
    inner = {"type": "namespace", "name": "shop", "description": "", "tools": [{"type": "function", **FUNCTION}]}
    asked = {"model": "scripted", "input": "Hi", "tools": [{"type": "custom", "name": "patch"}, inner]}
    with gateway.serving(chat):
        patch, search = (gpt.responses.create(**asked).output[0] for _ in range(2))
    assert (patch.type, patch.input, search.namespace, search.name) == ("custom_tool_call", "a\nb", "shop", "search")


def test_embeddings_are_recorded_metered_and_capped(provide, gateway, gpt):
    _, chat = provide("openai", meter=Meter(Caps(max_tokens=5)), options={"reasoning_effort": "low"})
    with gateway.serving(chat):
        vectors = gpt.embeddings.create(model="scripted", input=["a", "bcd"]).data
        with pytest.raises(openai.InternalServerError, match="--max-tokens"):
            gpt.embeddings.create(model="scripted", input=["a"])
    assert [each.embedding for each in vectors] == [[1, 0.5], [3, 0.5]]
    record = chat.recorder.track[0]
    assert (record.role, record.usage.input_tokens, record.reply) == ("embedding", 7, None)


@pytest.mark.parametrize(
    "fields",
    [{"input": 3}, {"input": [{"type": "function_call"}]}, {"previous_response_id": "resp_x"}, {"conversation": "c"}],
)
def test_a_request_that_cannot_be_recorded_is_the_agents_error(provide, gateway, gpt, fields):
    server, chat = provide("openai")
    with gateway.serving(chat), pytest.raises(openai.BadRequestError):
        gpt.responses.create(model="scripted", input="Hi", extra_body=fields)
    assert server.requests == [] and chat.recorder.failure is None


def test_a_file_that_the_provider_lacks_does_not_stop_the_run(serve, connect, gateway, gpt):
    steps = Answer({"id": "resp_1", "output": []}), error(404, "No such File object: file-1")
    chat = Recorder().chat(connect(answering(serve(), "responses", *steps)))
    with gateway.serving(chat):
        gpt.responses.create(model="scripted", input="Hi")
        with pytest.raises(openai.BadRequestError, match="No such File"):
            gpt.responses.create(model="scripted", input="Hi")
    assert chat.recorder.failure is None
