import pytest

from errands.models.errors import ContextOverflow, RequestError
from tests.support.counter import SEARCH
from tests.support.endpoint import error, say

HELLO = [{"role": "user", "content": "Hello"}]


def rejecting(**refusals):
    return lambda body: next((refusal for name, refusal in refusals.items() if name in body), say("Hi"))


def options(body):
    return {name: value for name, value in body.items() if name not in ("model", "messages", "tools")}


def test_rejected_parameters_are_dropped_or_renamed_and_that_is_remembered(serve, connect):
    server = serve(
        rejecting(
            temperature=error(400, "Only the default (1) value is supported.", param="temperature"),
            max_tokens=error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        )
    )
    told = []
    client = connect(server.endpoint, on_retry=told.append)
    for _ in range(2):
        client(HELLO, temperature=0.1, max_tokens=50, seed=1)
    assert [options(body) for body in server.bodies[2:]] == [{"seed": 1, "max_completion_tokens": 50}] * 2
    assert [line.rpartition("; ")[2] for line in told] == [
        "trying again without temperature",
        "trying again with max_completion_tokens for max_tokens",
    ]


def test_a_limit_that_is_rejected_under_both_names_is_dropped(serve, connect):
    server = serve(
        rejecting(
            max_tokens=error(400, "max_tokens is too large"),
            max_completion_tokens=error(422, "max_completion_tokens is too large"),
        )
    )
    client = connect(server.endpoint)
    for _ in range(2):
        client(HELLO, max_tokens=65536)
    assert [options(body) for body in server.bodies[2:]] == [{}, {}]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Thinking may not be enabled when tool_choice forces tool use."),
        error(404, "No endpoints found that support the provided 'tool_choice' value."),
    ],
)
def test_a_forced_tool_choice_is_dropped_where_it_is_rejected(serve, connect, refusal):
    server = serve(rejecting(tool_choice=refusal))
    assert connect(server.endpoint)(HELLO, tools=[SEARCH.spec()], tool_choice="required")["content"] == "Hi"
    assert server.bodies[-1]["tools"] == [SEARCH.spec()]


def test_one_callers_bad_value_does_not_take_the_parameter_from_others(serve, connect):
    server = serve(lambda body: error(400, "temperature is above 2") if body.get("temperature", 0) > 2 else say("Hi"))
    client = connect(server.endpoint)
    client(HELLO, temperature=99)
    client(HELLO, temperature=0.2)
    assert server.bodies[-1]["temperature"] == 0.2


def test_a_change_that_did_not_help_is_forgotten(serve, connect):
    server = serve(error(400, "Something about temperature"))
    client = connect(server.endpoint)
    with pytest.raises(RequestError):
        client(HELLO, temperature=0.2)
    server.play(say("Hi"))
    client(HELLO, temperature=0.2)
    assert server.bodies[-1]["temperature"] == 0.2


def test_a_short_name_is_dropped_only_when_it_is_meant_as_a_parameter(serve, connect):
    server = serve(error(400, "The user must stop that"), error(400, "Unsupported parameter: stop"), say("Hi"))
    client = connect(server.endpoint)
    with pytest.raises(RequestError):
        client(HELLO, user="me", stop=["x"])
    client(HELLO, user="me", stop=["x"])
    assert options(server.bodies[-1]) == {"user": "me"}


def test_a_message_field_is_dropped_only_for_an_endpoint_that_rejects_it(serve, connect):
    def strict(body):
        has_it = any("reasoning" in message for message in body["messages"])
        return error(400, "'messages.1': property 'reasoning' is unsupported") if has_it else say("Hi")

    server = serve(strict)
    connect(server.endpoint)([*HELLO, {"role": "assistant", "content": "Hm", "reasoning": "why"}, *HELLO])
    assert server.bodies[-1]["messages"][1] == {"role": "assistant", "content": "Hm"}


def test_room_kept_for_the_reply_is_given_up_before_the_context_counts_as_full(serve, connect):
    full = error(
        400, "maximum context length is 8192. You requested 70000 (4464 in the messages, 65536 in the completion)"
    )
    server = serve(full, say("Hi"), full)
    client = connect(server.endpoint)
    assert client(HELLO, max_tokens=65536)["content"] == "Hi"
    with pytest.raises(ContextOverflow):
        client(HELLO, max_tokens=65536)
    assert ["max_tokens" in body for body in server.bodies] == [True, False, True, False]
