import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from errands.core.errors import FatalError, InputError
from errands.models.endpoints import Endpoint
from errands.models.meter import Caps, Meter
from errands.models.usage import Usage
from tests.support.endpoint import error, reply, say

HELLO = [{"role": "user", "content": "Hello"}]


def test_a_spent_token_cap_stops_the_next_request(serve, connect):
    server = serve(say("Hi"))
    client = connect(server.endpoint, Meter(Caps(max_tokens=240)))
    client(HELLO), client(HELLO)
    with pytest.raises(FatalError, match="240 tokens are spent, and --max-tokens is 240"):
        client(HELLO)
    assert len(server.requests) == 2


def test_a_resumed_run_starts_from_what_it_has_spent(serve, connect):
    server = serve(reply({"content": "Hi"}, usage={"prompt_tokens": 1, "cost": 0.1}))
    client = connect(Endpoint("gpt-4o-mini", server.url), Meter(Caps(max_cost=0.8), Usage(cost=0.7)))
    client(HELLO)
    with pytest.raises(FatalError, match=r"\$0.8 is spent"):
        client(HELLO)


def test_a_cap_on_cost_is_refused_where_there_is_no_price(serve, connect):
    with pytest.raises(InputError, match="scripted has no known price; use --max-tokens"):
        connect(serve(say("Hi")).endpoint, Meter(Caps(max_cost=1)))
    with pytest.raises(FatalError, match="no known price"):
        Meter(Caps(max_cost=1), Usage(calls=1, unpriced_calls=1)).check()


def test_empty_replies_are_metered_too(serve, connect):
    with pytest.raises(FatalError):
        connect(serve(say("")).endpoint, Meter(Caps(max_tokens=200)))(HELLO)


def test_rpm_spaces_all_requests_including_retries(serve, connect, waits):
    client = connect(serve(error(500), say("Hi")).endpoint, Meter(Caps(rpm=0.01)))
    client(HELLO), client(HELLO)
    assert [round(wait, -3) for wait in waits] == [0, 6000, 12000]


def test_threads_lose_no_spending():
    meter = Meter(Caps(max_tokens=1))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(meter.add, [Usage(input_tokens=1)] * 2000))
    with pytest.raises(FatalError, match="2,000 tokens"):
        meter.check()


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_worker_processes_share_the_caps(method):
    meter = Meter(Caps(max_tokens=10, rpm=0.01))
    context = multiprocessing.get_context(method)
    workers = [
        context.Process(target=meter.add, args=(Usage(input_tokens=10),)),
        context.Process(target=meter.take_turn),
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert meter.take_turn() > 5000
    with pytest.raises(FatalError):
        meter.check()


def test_a_worker_that_died_holding_the_lock_does_not_hang_the_run(monkeypatch):
    monkeypatch.setattr("errands.models.meter._LOCK_PATIENCE", 0.01)
    meter = Meter(Caps(max_tokens=1))
    meter._lock.acquire()
    meter.add(Usage(input_tokens=1))
    assert meter._lock.acquire(block=False)
    with pytest.raises(FatalError):
        meter.check()


@pytest.mark.parametrize("caps", [{"max_cost": 0}, {"max_cost": float("nan")}, {"max_tokens": 0}, {"rpm": -1}])
def test_a_cap_must_be_above_zero(caps):
    with pytest.raises(InputError, match="must be"):
        Caps(**caps)
