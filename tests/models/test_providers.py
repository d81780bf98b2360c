"""What particular providers say and do, in their published wording."""

import json

import pytest

from errands.core.errors import FatalError
from errands.models.endpoints import Endpoint
from errands.models.usage import bill
from tests.support.endpoint import Answer, error, reply, say

HELLO = [{"role": "user", "content": "Hello"}]
QUOTA = "Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: "
OPENAI_CODES = [f"{whose}_spend_limit_exceeded" for whose in ("organization", "project", "api_key")]


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "You have reached your specified API usage limits."),
        error(400, "You have reached your specified workspace API usage limits."),
        error(429, details={"error_code": "enforced_spend_limit_reached"}),
        *(error(429, code=code) for code in OPENAI_CODES),
        error(429, code="organization_usage_limit_exceeded"),
        error(429, code="credit_balance_exhausted"),
        error(400, code="blocked_api_access"),
        error(400, "Budget has been exceeded! Current cost: 5.1, Max budget: 5"),
        Answer([error(429, f"{QUOTA}0, model: m").body], 429),
    ],
)
def test_a_spent_budget_stops_the_run_at_once(serve, connect, answer):
    server = serve(answer)
    with pytest.raises(FatalError, match="raise its limit"):
        connect(server.endpoint)(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("answer", "wait"),
    [
        (error(402, headers={"Retry-After": "9"}, metadata={"reason": "in_flight_budget_exhausted"}), 9),
        (error(429, f"{QUOTA}20", details=[{"@type": "google.rpc.RetryInfo", "retryDelay": "37s"}]), 37),
        (error(429, f"{QUOTA}10\nPlease retry in 7.5s."), 7.5),
    ],
)
def test_a_passing_limit_is_waited_out(serve, connect, waits, answer, wait):
    assert connect(serve(answer, say("Hi")).endpoint)(HELLO)["content"] == "Hi"
    assert waits == [wait]


def test_vllms_complaint_of_too_many_output_tokens_drops_the_limit(serve, connect):
    words = "maximum context length is 8192 tokens. However, you requested 65536 output tokens and your prompt contains"
    server = serve(lambda body: error(400, words) if "max_tokens" in body else say("Hi"))
    assert connect(server.endpoint)(HELLO, max_tokens=65536)["content"] == "Hi"


def test_a_renamed_limit_is_dropped_when_it_is_called_too_large_by_its_old_name(serve, connect):
    def answer(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'", param="max_tokens")
        too_large = error(400, "max_tokens is too large: 65536", param="max_tokens")
        return too_large if "max_completion_tokens" in body else say("Hi")

    server = serve(answer)
    client = connect(server.endpoint)
    assert [client(HELLO, max_tokens=65536)["content"] for _ in range(2)] == ["Hi", "Hi"]
    assert len(server.requests) == 4


def ollama(context):
    """It drops the oldest messages until the rest fit, and cuts the last if that is not enough."""

    def answer(body):
        sizes = [len(json.dumps(message)) // 4 for message in body["messages"]]
        while sum(sizes) > context and len(sizes) > 1:
            del sizes[0]
        usage = {"prompt_tokens": min(sum(sizes), context), "completion_tokens": 1}
        return Answer(reply({"content": "Hi"}, usage=usage).body | {"system_fingerprint": "fp_ollama"})

    return answer


@pytest.mark.parametrize("words", [[5000], [100, 2000, 2000], [3000, 1000, 500]])
def test_a_request_that_ollama_cuts_stops_the_run_and_one_that_fits_does_not(serve, connect, words):
    messages = [{"role": "user", "content": "tea " * count} for count in words]
    with pytest.raises(FatalError, match="OLLAMA_CONTEXT_LENGTH"):
        connect(serve(ollama(4096)).endpoint)(messages)
    assert connect(serve(ollama(8192)).endpoint)(messages)["content"] == "Hi"


@pytest.mark.parametrize(
    ("usage", "price"),
    [
        ({"prompt_tokens": 1100, "prompt_tokens_details": {"cache_write_tokens": 1000}}, 3.75),
        ({"prompt_tokens": 1100, "cache_creation_input_tokens": 1000}, 3.75),
        ({"input_tokens": 100, "cache_creation_input_tokens": 1000}, 3.75),
        (
            {
                "input_tokens": 100,
                "cache_creation_input_tokens": 1000,
                "cache_creation": {"ephemeral_1h_input_tokens": 1000},
            },
            6,
        ),
    ],
)
def test_cache_writes_are_priced(usage, price):
    used = bill(Endpoint("claude-sonnet-4-0", "http://127.0.0.1:1/v1"), {}, {"usage": usage})
    assert (used.input_tokens, used.cost) == (1100, pytest.approx((100 * 3 + 1000 * price) / 1e6))
