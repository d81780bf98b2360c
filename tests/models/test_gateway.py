import http.client
import socket
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import openai
import pytest

from errands.core.codec import encode
from errands.core.errors import FatalError, InfrastructureError
from errands.models.endpoints import Endpoint
from errands.models.gateway import Gateway, answer_request, parse_request
from errands.models.listener import MAX_BODY_BYTES
from errands.models.meter import Caps, Meter
from errands.models.recorder import Recorder
from errands.models.track import rebuild_requests
from tests.support.counter import SEARCH
from tests.support.endpoint import Answer, error, reply, say, tool_call

HELLO = [{"role": "user", "content": "Hello"}]
ASK = {"model": "scripted", "messages": HELLO}
KEY = "sk-real-0123456789"


@pytest.fixture
def gateway():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
def sdk(gateway):
    with sdk_for(gateway) as sdk:
        yield sdk


def sdk_for(gateway, path=None):
    http_client = httpx2.Client(transport=httpx2.HTTPTransport(uds=path, verify=False), trust_env=False)
    variables = gateway.environment()
    return openai.OpenAI(
        base_url=variables["OPENAI_BASE_URL"], api_key=variables["OPENAI_API_KEY"], http_client=http_client
    )


@pytest.fixture
def chat_with(serve, connect):
    return lambda *steps, meter=None: Recorder().chat(connect(serve(*steps).endpoint, meter))


def test_an_sdks_call_is_passed_on_with_the_real_key_and_recorded(gateway, sdk, serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server, recorder = serve(error(500), say(f"Hi {KEY}"), key=KEY), Recorder()
    with gateway.serving(recorder.chat(connect(server.endpoint))):
        response = sdk.chat.completions.create(**ASK, temperature=0)
    assert (response.choices[0].message.content, response.usage.total_tokens) == ("Hi [key]", 120)
    assert list(rebuild_requests(recorder.track)) == [ASK | {"temperature": 0}]
    assert KEY not in str(gateway.environment())


def test_a_stream_adds_up_to_the_reply_with_its_tool_calls(gateway, sdk, serve, connect):
    calls = [tool_call("search", {"query": "é\nb"}), tool_call("search", {}) | {"extra_content": {"sig": "x"}}]
    server, recorder = serve(reply({"content": "Looking.", "reasoning": "why", "tool_calls": calls})), Recorder()
    options = {"stream_options": {"include_usage": True}}
    with gateway.serving(recorder.chat(connect(server.endpoint))):
        with sdk.chat.completions.stream(**ASK, **options) as stream:
            final = stream.get_final_completion()
        chunks = list(sdk.chat.completions.create(**ASK, tools=[SEARCH.spec()], stream=True))
    message = final.choices[0].message
    assert (message.content, message.reasoning, final.usage.total_tokens) == ("Looking.", "why", 120)
    assert [(call.id, call.function.arguments) for call in message.tool_calls] == [
        (call["id"], call["function"]["arguments"]) for call in calls
    ]
    assert message.tool_calls[1].extra_content == {"sig": "x"}
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None, None, "tool_calls"]
    assert recorder.usage.tokens == 240
    assert not any("stream" in body or "stream_options" in body for body in server.bodies)


def test_only_the_listed_models_are_served(gateway, sdk, serve, connect):
    server, recorder = serve(lambda body: say(body["model"])), Recorder()
    with gateway.serving(*(recorder.chat(connect(Endpoint(name, server.url))) for name in ("small", "large"))):
        assert [model.id for model in sdk.models.list()] == ["small", "large"]
        assert sdk.chat.completions.create(model="large", messages=HELLO).choices[0].message.content == "large"
        with pytest.raises(openai.NotFoundError, match="it allows small, large"):
            sdk.chat.completions.create(model="huge", messages=HELLO)
        with pytest.raises(openai.BadRequestError, match="`models` is not allowed"):
            sdk.chat.completions.create(model="small", messages=HELLO, extra_body={"models": ["huge"]})
        with pytest.raises(openai.NotFoundError, match="serves only"):
            sdk.moderations.create(model="small", input="x")
    assert len(server.requests) == 1


def test_each_episode_gets_its_own_calls_and_those_in_between_are_refused(gateway, sdk, chat_with):
    chats = [chat_with(say("Hi")) for _ in range(2)]
    for chat in chats:
        with gateway.serving(chat):
            sdk.chat.completions.create(**ASK)
        with pytest.raises(openai.PermissionDeniedError, match="no episode"):
            sdk.chat.completions.create(**ASK)
    assert [len(chat.recorder.track) for chat in chats] == [1, 1]


def test_a_caller_without_the_gateways_key_is_refused(gateway, sdk, chat_with):
    with gateway.serving(chat_with(say("Hi"))), pytest.raises(openai.AuthenticationError):
        sdk.with_options(api_key="guess").chat.completions.create(**ASK)


def test_a_full_context_reaches_the_sdk_as_openai_would_say_it(gateway, sdk, chat_with):
    with gateway.serving(chat_with(error(413))), pytest.raises(openai.BadRequestError) as caught:
        sdk.chat.completions.create(**ASK, stream=True)
    assert caught.value.code == "context_length_exceeded"


def test_a_spent_cap_is_remembered_and_the_sdk_does_not_retry(gateway, sdk, chat_with):
    chat = chat_with(say("Hi"), meter=Meter(Caps(max_tokens=1)))
    with gateway.serving(chat):
        sdk.chat.completions.create(**ASK)
        with pytest.raises(openai.InternalServerError, match="--max-tokens") as caught:
            sdk.chat.completions.create(**ASK)
    assert isinstance(chat.recorder.failure, FatalError)
    assert caught.value.request.headers["x-stainless-retry-count"] == "0"


@pytest.mark.parametrize(
    ("body", "status"),
    [(lambda: b"x" * (MAX_BODY_BYTES + 1), 413), (lambda: iter([b"{}"]), 411), (lambda: b"{", 400), (bytes, 400)],
    ids=["too large", "no length", "not JSON", "empty"],
)
def test_a_bad_body_is_refused_and_the_gateway_goes_on(gateway, sdk, chat_with, body, status):
    connection = http.client.HTTPConnection(urlsplit(gateway.url).netloc)
    with gateway.serving(chat_with(say("Hi"))):
        connection.request("POST", "/v1/chat/completions", body(), {"Authorization": f"Bearer {gateway.key}"})
        assert connection.getresponse().status == status
        assert sdk.chat.completions.create(**ASK).choices[0].message.content == "Hi"
    connection.close()


def test_it_listens_on_a_unix_socket_and_removes_it(chat_with):
    if not hasattr(socket, "AF_UNIX"):
        pytest.skip("needs Unix sockets")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short, and pytest's are long.
        path = Path(folder) / "models"
        with Gateway(path) as gateway, gateway.serving(chat_with(say("Hi"))), sdk_for(gateway, str(path)) as sdk:
            assert sdk.chat.completions.create(**ASK).choices[0].message.content == "Hi"
            with pytest.raises(InfrastructureError, match="cannot listen"):
                Gateway(path)
        assert not path.exists()


def test_closing_cuts_connections_that_are_still_open(gateway):
    connection = http.client.HTTPConnection(urlsplit(gateway.url).netloc, timeout=30)
    connection.request("GET", "/v1/models")
    connection.getresponse().read()
    gateway.close()
    assert connection.sock.recv(1) == b""
    connection.close()


def test_a_request_can_be_answered_without_http(chat_with):
    chat = chat_with(Answer({"choices": [{"message": {"content": text}} for text in ("a", "b")]}))
    for request in (ASK, parse_request(encode(ASK)), {"messages": HELLO, "n": 2}):
        status, body, _ = answer_request(request, [chat])
        assert status == 200
        openai.types.chat.ChatCompletion.model_validate_json(body)
    assert chat.recorder.track[-1].other_replies == ({"role": "assistant", "content": "b"},)
    assert [answer_request(request, [chat]).status for request in (parse_request(b"[]"), {"messages": "Hi"})] == [
        400
    ] * 2
    assert answer_request(ASK, [])[0] == 403
