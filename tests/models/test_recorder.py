import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from errands.core.codec import encode
from errands.core.errors import FatalError, InfrastructureError, InputError
from errands.models.endpoints import Endpoint
from errands.models.errors import ContextOverflow, EpisodeClosed, RequestError
from errands.models.recorder import Recorder
from errands.models.track import Inference, rebuild_requests
from tests.support.counter import ORDER, SEARCH
from tests.support.endpoint import error, say

HELLO = [{"role": "user", "content": "Hello"}]


def stored(recorder):
    return msgspec.json.decode(encode(recorder.track), type=list[Inference])


def test_a_record_says_who_asked_what_came_back_and_what_it_used(serve, connect):
    server = serve(error(429, headers={"Retry-After": "9"}), say("Hi", reasoning_content="A greeting."))
    told = []
    recorder = Recorder(told.append)
    recorder.chat(connect(server.endpoint))(HELLO)
    recorder.chat(connect(Endpoint("gpt-4o-mini", server.url)), "shopper")(HELLO)
    first, second = stored(recorder)
    assert told == [first, second]
    assert (first.role, first.model, second.role, second.model) == ("agent", "scripted", "shopper", "gpt-4o-mini")
    assert (first.reply["content"], first.reasoning, first.finish_reason) == ("Hi", "A greeting.", "stop")
    assert first.retries == ("HTTP 429: scripted failure; retry 1 in 9.0 s",)
    assert 0 < first.started <= second.started and recorder.delay >= 9
    usage = recorder.usage
    assert (usage.calls, usage.tokens, usage.unpriced_calls, usage.cost) == (2, 240, 1, second.usage.cost)


def test_every_request_is_rebuilt_and_nothing_is_stored_twice(serve, connect):
    server = serve(lambda body: say(f"answer {len(server.requests)}."))
    recorder = Recorder()
    chat = recorder.chat(connect(server.endpoint))
    conversations = [[{"role": "system", "content": "The rules."}] for _ in range(2)]
    for step in range(20):
        messages = conversations[step % 2]
        messages.append({"role": "user", "content": f"question {step}."})
        if step == 11:
            del messages[1:5]
        messages.append(chat(messages, tools=[SEARCH.spec(), ORDER.spec()][step % 2 :], stop=["The end."]))
    assert list(rebuild_requests(stored(recorder))) == server.bodies
    text = encode(recorder.track).decode()
    for once in ("The rules.", "question 3.", "answer 3.", ORDER.description, "The end."):
        assert text.count(once) == 1


def test_calls_from_many_threads_can_all_be_rebuilt(serve, connect):
    recorder = Recorder()
    chat = recorder.chat(connect(serve(lambda body: say(str(body["messages"]))).endpoint))

    def converse(name):
        messages = [{"role": "user", "content": name}]
        for _ in range(3):
            messages += [chat(messages), *HELLO]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(converse, "abcdefgh"))
    rebuilt = [str(request["messages"]) for request in rebuild_requests(recorder.track)]
    assert rebuilt == [record.reply["content"] for record in recorder.track] and len(rebuilt) == 24


def test_an_agent_cannot_change_the_record_through_its_own_copies(serve, connect):
    recorder, messages = Recorder(), copy.deepcopy(HELLO)
    answer = recorder.chat(connect(serve(say("Hi")).endpoint))(messages)
    before = encode(recorder.track)
    answer["content"] = messages[0]["content"] = "changed"
    assert encode(recorder.track) == before


def test_a_track_with_a_call_missing_is_refused(serve, connect):
    recorder = Recorder()
    chat = recorder.chat(connect(serve(say("Hi")).endpoint))
    chat(HELLO), chat(HELLO)
    with pytest.raises(InputError, match="call 1 of an inference track"):
        list(rebuild_requests(recorder.track[1:]))


@pytest.mark.parametrize(("answer", "kind"), [(error(500), InfrastructureError), (error(401), FatalError)])
def test_a_providers_fault_is_remembered_and_nothing_more_is_spent(serve, connect, answer, kind):
    server, recorder = serve(answer), Recorder()
    chat = recorder.chat(connect(server.endpoint))
    for _ in range(2):
        with pytest.raises(kind):
            chat(HELLO)
        server.play(say("Hi"))
    (record,) = stored(recorder)
    assert type(recorder.failure) is type(record.failure.error()) is kind


@pytest.mark.parametrize(("answer", "kind"), [(error(413), ContextOverflow), (error(400), RequestError)])
def test_the_agents_own_fault_is_recorded_and_the_episode_goes_on(serve, connect, answer, kind):
    recorder = Recorder()
    chat = recorder.chat(connect(serve(answer, say("Hi")).endpoint))
    with pytest.raises(kind):
        chat(HELLO)
    assert chat(HELLO)["content"] == "Hi"
    assert recorder.failure is None
    assert type(stored(recorder)[0].failure.error()) is kind


def test_a_defect_on_our_side_is_not_the_agents_crash(serve, connect):
    recorder = Recorder()
    with pytest.raises(InfrastructureError, match="ZeroDivisionError"):
        recorder.chat(connect(serve(error(500)).endpoint, on_retry=lambda line: 1 / 0))(HELLO)
    assert recorder.failure is not None


@pytest.mark.parametrize(("raised", "kind"), [(FatalError, FatalError), (OSError, InfrastructureError)])
def test_a_record_that_cannot_be_saved_is_remembered(serve, connect, raised, kind):
    def full_disk(record):
        raise raised("the disk is full")

    recorder = Recorder(full_disk)
    with pytest.raises(kind):
        recorder.chat(connect(serve(say("Hi")).endpoint))(HELLO)
    assert "the disk is full" in str(recorder.failure)


@pytest.mark.parametrize("late", [say("Too late"), error(500)], ids=["reply", "fault"])
def test_closing_ends_a_waiting_call_and_refuses_new_ones(serve, connect, late):
    arrived, closed = threading.Event(), threading.Event()

    def slow(body):
        arrived.set()
        closed.wait(30)
        return late

    server, recorder = serve(slow), Recorder()
    chat = recorder.chat(connect(server.endpoint))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(chat, HELLO)
        assert arrived.wait(30)
        recorder.close()
        final = recorder.track
        closed.set()
        assert isinstance(waiting.exception(), EpisodeClosed)
    with pytest.raises(EpisodeClosed):
        chat(HELLO)
    assert recorder.track == final and [record.failure.kind for record in final] == ["closed"]
    assert (len(server.requests), recorder.failure) == (1, None)


def test_no_key_of_the_episode_is_recorded_even_if_the_agent_sends_it(serve, connect, monkeypatch):
    keys = {"OPENAI_API_KEY": "sk-agent-0123456789", "SHOPPER_KEY": "sk-shopper-0123456789"}
    for variable, key in keys.items():
        monkeypatch.setenv(variable, key)
    server = serve(lambda body: error(500, str(body)), lambda body: say(str(body)), key=keys["OPENAI_API_KEY"])
    recorder = Recorder()
    recorder.chat(connect(Endpoint("m", server.url, "SHOPPER_KEY")), "shopper")
    recorder.chat(connect(server.endpoint))([{"role": "user", "content": str(keys)}], metadata=keys)
    text = encode(recorder.track)
    assert b"[key]" in text and b"0123456789" not in text
