import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from errands.core.errors import FatalError, InfrastructureError
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.models.errors import ContextOverflow, RequestError
from tests.support.endpoint import (
    CUT_SHORT,
    HANG_UP,
    STALL,
    TRICKLE,
    Answer,
    dead_url,
    error,
    flaky,
    reply,
    say,
)
from tests.support.web import self_signed

HELLO = [{"role": "user", "content": "Hello"}]
KEY = "sk-live/0123456789abcdef"


def test_a_keyless_server_gets_the_request_and_no_credentials(serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    server = serve(say("Hi"))
    assert connect(server.endpoint)(HELLO, temperature=0.5) == {"role": "assistant", "content": "Hi"}
    assert server.bodies == [{"model": "scripted", "messages": HELLO, "temperature": 0.5}]
    assert not {"authorization", "openai-organization"} & server.requests[0].headers.keys()


def test_a_server_named_by_base_url_works_with_and_without_a_key(serve, connect, monkeypatch):
    assert connect(resolve_endpoint("m", serve(say("Hi")).url))(HELLO)["content"] == "Hi"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert connect(resolve_endpoint("m", serve(say("Hi"), key=KEY).url))(HELLO)["content"] == "Hi"


def test_openais_own_variables_go_only_where_its_key_goes(serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b\nauthorization: Basic other\n")
    named, other = serve(say("Hi"), key=KEY), serve(say("Hi"))
    connect(resolve_endpoint("m", named.url))(HELLO)
    connect(other.endpoint)(HELLO)
    expected = {"openai-organization": "org-1", "openai-project": "project-1", "x-team": "a:b"}
    assert expected.items() <= named.requests[0].headers.items()
    assert not expected.keys() & other.requests[0].headers.keys()


def test_a_server_behind_tls_is_asked_only_once_its_certificate_is_trusted(serve, connect, tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path, "IP:127.0.0.1")
    server = serve(say("Hi"), tls=tls)
    with pytest.raises(InfrastructureError, match="certificate"):
        connect(server.endpoint)(HELLO)
    assert not server.requests
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert connect(server.endpoint)(HELLO)["content"] == "Hi"


def test_a_proxy_is_not_used_for_loopback(serve, connect, monkeypatch):
    with dead_url() as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert connect(serve(say("Hi")).endpoint)(HELLO)["content"] == "Hi"


PASSING = {
    "429": error(429, "Too many tokens a minute; prompt too long for your tier"),
    "500": error(500),
    "408": error(408),
    "html": Answer(b"<html>Bad gateway</html>", 502),
    "hang up": HANG_UP,
    "cut short": CUT_SHORT,
    "half of the JSON": Answer(b'{"choices": [{"message": {"con'),
    "bad compression": Answer(b"not gzip", headers={"Content-Encoding": "gzip"}),
    "no body": Answer(b""),
    "no choices": Answer({"choices": []}),
    "null choices": Answer({"choices": None}),
    "error in a 200": error(200, code=502),
    "text error in a 200": Answer({"error": "overloaded"}),
    "error in a choice": Answer({"choices": [{"message": {"content": "Hal"}, "error": {"message": "lost"}}]}),
    "finished by an error": reply({"content": "Hal"}, "error"),
    "error in a list": Answer([{"error": {"code": 503, "message": "overloaded"}}]),
    "empty reply": say(" "),
    "garbled call": error(400, "Failed to call a function", code="tool_use_failed"),
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_retried_once_and_reported(serve, connect, waits, fault):
    server, told = serve(fault, say("Hi")), []
    assert connect(server.endpoint, on_retry=told.append)(HELLO)["content"] == "Hi"
    assert (len(server.requests), len(waits), len(told)) == (2, 1, 1)
    assert told[0].startswith("scripted: ") and "retry 1 in" in told[0]


@pytest.mark.parametrize("stall", [STALL, TRICKLE], ids=["silent", "trickling"])
def test_a_stalled_reply_is_given_three_attempts(serve, connect, stall):
    with pytest.raises(InfrastructureError, match=r"no reply within 0.05 s; gave up after 3 attempts"):
        connect(serve(stall).endpoint, timeout=0.05)(HELLO)


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda: {"Retry-After": "7"}, 7, 7),
        (lambda: {"Retry-After-Ms": "2500", "Retry-After": "3"}, 2.5, 2.5),
        (lambda: {"Retry-After": formatdate(time.time() + 100, usegmt=True)}, 50, 100),
        (lambda: {"Retry-After": "soon"}, 0.01, 1),
        (lambda: {"Retry-After": "nan"}, 0.01, 1),
    ],
)
def test_retry_after_is_honoured(serve, connect, waits, headers, least, most):
    connect(serve(error(429, headers=headers()), say("Hi")).endpoint)(HELLO)
    assert least <= sum(waits) <= most


def test_a_wait_of_hours_stops_the_run(serve, connect, waits):
    with pytest.raises(FatalError, match="120 minutes"):
        connect(serve(error(429, headers={"Retry-After": "7200"})).endpoint)(HELLO)
    assert waits == []


def test_an_endpoint_that_fails_30_percent_of_requests_fails_no_call(serve, connect):
    server = serve(flaky(say("Hi"), seed=1))
    client = connect(server.endpoint)
    assert [client(HELLO)["content"] for _ in range(150)] == ["Hi"] * 150
    assert len(server.requests) > 190


def test_an_endpoint_that_is_down_is_given_up_on_within_seconds(connect, waits):
    with dead_url() as url, pytest.raises(InfrastructureError, match=r"cannot connect.*12 attempts") as caught:
        connect(Endpoint("m", url))(HELLO)
    assert not isinstance(caught.value, FatalError)
    assert sum(waits) < 4


def test_an_outage_is_waited_out_once_and_then_counts_as_down(serve, connect, waits):
    server = serve(say("Hi"), error(503))
    client = connect(server.endpoint)
    client(HELLO)
    waited = []
    for _ in range(2):
        with pytest.raises(InfrastructureError, match="HTTP 503"):
            client(HELLO)
        waited.append(sum(waits))
        waits.clear()
    assert waited[0] > 20 and waited[1] < 4
    assert len(server.requests) == 1 + 12 + 12  # The SDK added no retries of its own.


def test_a_rate_limit_is_waited_on_for_more_than_a_minute(serve, connect, waits):
    with pytest.raises(InfrastructureError):
        connect(serve(error(429)).endpoint)(HELLO)
    assert sum(waits) > 60


LASTING = [
    (FatalError, "#KEY_VARIABLE", error(401, "Unauthorized")),
    (FatalError, "#KEY_VARIABLE", Answer([{"error": {"code": 400, "message": "API key not valid."}}], 400)),
    (FatalError, "#KEY_VARIABLE", error(200, "No auth credentials found", code=401)),
    (FatalError, "model's name", error(404, "The model `x` does not exist", code="model_not_found")),
    (FatalError, "model's name", error(400, "x/y is not a valid model ID")),
    (FatalError, "model's name", error(400, "model 'x' not found")),
    (FatalError, "model's name", error(400, "gemma does not support tools")),
    (FatalError, "credit", error(402, "Payment required")),
    (FatalError, "credit", error(429, "You exceeded your current quota", code="insufficient_quota")),
    (ContextOverflow, "shorter", error(400, "Too much", code="context_length_exceeded")),
    (ContextOverflow, "shorter", error(400, "request (4010 tokens) exceeds the available context size (1024 tokens)")),
    (ContextOverflow, "shorter", error(400, "prompt is too long: 213462 tokens > 200000 maximum")),
    (ContextOverflow, "shorter", Answer([{"error": {"message": "The input token count (9) exceeds 8"}}], 400)),
    (ContextOverflow, "shorter", Answer({"object": "error", "message": "maximum context length is 8"}, 400)),
    (ContextOverflow, "shorter", Answer(b"<html>Request Entity Too Large</html>", 413)),
    (ContextOverflow, "shorter", error(500, "Context size has been exceeded.")),
    (ContextOverflow, "shorter", error(200, "Provider returned error", metadata={"raw": "Input is too long"})),
    (RequestError, "must have", error(400, "A user message must have text")),
    (RequestError, "Field required", Answer({"detail": [{"msg": "Field required"}]}, 422)),
    (RequestError, "mmproj", error(500, "image input is not supported - hint: provide the mmproj")),
    (RequestError, "flagged", error(403, "Your input was flagged")),
]


@pytest.mark.parametrize(("kind", "words", "answer"), LASTING)
def test_a_lasting_fault_is_raised_at_once_as_its_own_kind(serve, connect, kind, words, answer):
    server = serve(answer)
    with pytest.raises(kind, match=words) as caught:
        connect(server.endpoint)(HELLO)
    assert type(caught.value) is kind
    assert len(server.requests) == 1


def test_an_error_that_quotes_the_conversation_does_not_stop_the_run(serve, connect):
    server = serve(lambda body: error(422, f"Bad input: {body}"))
    with pytest.raises(RequestError):
        connect(server.endpoint)([{"role": "user", "content": "The log says: invalid API key"}])


def test_a_redirect_is_not_followed(serve, connect):
    elsewhere = serve(say("Hi"))
    server = serve(Answer(b"", 307, {"Location": f"{elsewhere.url}/chat/completions"}))
    with pytest.raises(FatalError, match="HTTP 307"):
        connect(server.endpoint)(HELLO)
    assert elsewhere.requests == []


def test_a_model_that_stays_silent_is_the_agents_to_handle(serve, connect):
    server = serve(say(None))
    client = connect(server.endpoint)
    assert client(HELLO) == {"role": "assistant", "content": None}
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "answer",
    [
        error(500, 'Failed to parse input at pos 22: {"found": "kettle"}'),
        error(400, "Failed to call a function", code="tool_use_failed", failed_generation='{"found": "kettle"}'),
    ],
)
def test_what_a_server_could_not_parse_is_still_the_models_reply(serve, connect, answer):
    assert connect(serve(answer).endpoint)(HELLO) == {"role": "assistant", "content": '{"found": "kettle"}'}


@pytest.mark.parametrize("key", [KEY, "hunter"])
def test_a_wrong_key_stops_the_run_and_is_not_shown(serve, connect, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(FatalError, match=r"provided: \[key\]; check the key in OPENAI_API_KEY") as caught:
        connect(serve(say("Hi"), key="another").endpoint)(HELLO)
    assert caught.value.__context__ is None


def test_an_echoed_key_is_in_no_notice_and_no_reply(serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    escaped = json.dumps({"error": f"bad {KEY}"}).replace("/", r"\/")
    server = serve(
        Answer(escaped.encode(), 500),
        Answer(escaped.encode()[:-2], 500),
        error(500, "x" * 370 + KEY),
        error(500, "key sk-live*********cdef failed"),
        say(f"Your key is {KEY}"),
        key=KEY,
    )
    told = []
    assert connect(server.endpoint, on_retry=told.append)(HELLO)["content"] == "Your key is [key]"
    assert len(told) == 4
    assert not any("sk-live" in line or "cdef" in line for line in told)


def test_a_placeholder_key_does_not_garble_replies(serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    assert connect(serve(say("Is there anything else?"), key="anything").endpoint)(HELLO)["content"].count("anything")


def test_an_error_is_one_short_line_without_escape_codes(serve, connect):
    with pytest.raises(RequestError) as caught:
        connect(serve(error(400, "bad\n\x1b[2J" + "x" * 5000)).endpoint)(HELLO)
    assert str(caught.value).isprintable() and len(str(caught.value)) < 500


def test_256_threads_are_all_in_flight_at_once_and_get_their_own_replies(serve, connect):
    everyone = threading.Barrier(256, timeout=60)

    def echo(body):
        everyone.wait()
        return say(body["messages"][0]["content"])

    client = connect(serve(echo).endpoint)
    texts = [str(number) for number in range(256)]
    with ThreadPoolExecutor(256) as pool:
        assert list(pool.map(lambda text: client([{"role": "user", "content": text}])["content"], texts)) == texts
