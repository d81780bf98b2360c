import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from errands.bridges.oro.session import Session, read_request
from errands.bridges.shared_episode import HttpError, SharedEpisode
from tests.support.bridges import CART, SEARCH, observations, played_directly

ASK = {"name": "message", "args": {"content": "Is there anything else I should know?"}}
ABSTAIN = {"name": "place_test_order", "args": {"abstain": True}}


def turn(number, *actions, key=None):
    calls = [{"call_id": f"c{number}-{index}", "action": action} for index, action in enumerate(actions)]
    return {"call_id": f"c{number}", "idempotency_key": key or f"k{number}", "turn": number, "calls": calls}


def step(number, *actions):
    return {"step": number, "actions": list(actions)}


either_generation = pytest.mark.parametrize("request_of", [turn, step])


@pytest.fixture
def session(episode):
    return Session(SharedEpisode(episode))


@pytest.fixture
def send(session):
    return lambda body: session.answer(read_request(session.problem_data["environment"]["binding"] | body))


@pytest.fixture
def refusal(send, episode):
    """The refusal that a request gets. It must cost no call."""

    def refused(body):
        before = episode.ledger
        with pytest.raises(HttpError) as caught:
            send(body)
        assert episode.ledger == before
        return caught.value.status, str(caught.value)

    return refused


def test_problem_data_has_oros_shape_and_does_not_tell_the_task(session, suite, task, episode):
    data = session.problem_data
    assert data.keys() == {"problem_id", "query", "category", "environment"}
    assert data["environment"].keys() == {"schema_version", "binding", "policy_view"}
    assert data["environment"]["policy_view"] == {
        "query": episode.request,
        "tools": episode.tools,
        "max_steps": episode.max_calls,
        "max_calls_per_turn": episode.max_calls,
        "finished": False,
    }
    assert task.id not in json.dumps(data)
    others = [Session(SharedEpisode(suite.start(each.id))).problem_data for each in suite.tasks]
    assert {other["category"] for other in others} == {data["category"]}
    assert data["problem_id"] not in {other["problem_id"] for other in others}


@either_generation
def test_the_solution_leaves_the_same_ledger_as_direct_play(send, task, episode, request_of):
    for number, action in enumerate(task.solution, 1):
        send(request_of(number, action))
    assert episode.ledger == played_directly(task).ledger


def test_a_turn_wraps_each_call_and_passes_on_what_the_shopper_said(send, episode):
    reply = send(turn(1, ASK, {"name": "view"}))
    said, failed = observations(episode)
    assert reply == {
        "turn": 1,
        "calls": [
            {"call_id": "c1-0", "observation": {"observation": said, "done": False, "error": None}},
            {"call_id": "c1-1", "observation": {"observation": failed, "done": False, "error": failed["error"]}},
        ],
        "user_message": {"content": said["shopper"]},
        "replayed": False,
    }


def test_a_turn_with_one_action_answers_under_its_own_call_id(send):
    reply = send({"call_id": "only", "idempotency_key": "k", "turn": 1, "action": CART})
    assert [call["call_id"] for call in reply["calls"]] == ["only"]
    assert reply["user_message"] is None


def test_what_the_shopper_says_unasked_is_a_user_message(suite):
    task = next(task for task in suite.tasks if task.family == "revise")
    session = Session(SharedEpisode(episode := suite.start(task.id)))
    requests = [turn(number, action) | {"session_id": session.id} for number, action in enumerate(task.solution, 1)]
    messages = [session.answer(read_request(request))["user_message"] for request in requests]
    assert any(message and entry.name != "message" for message, entry in zip(messages, episode.ledger, strict=True))
    assert [message and message["content"] for message in messages] == [o.get("shopper") for o in observations(episode)]


def test_done_begins_at_the_call_that_ends_the_episode(send):
    calls = send(turn(1, CART, ABSTAIN, CART))["calls"]
    assert [call["observation"]["done"] for call in calls] == [False, True, True]


def test_steps_count_calls(send):
    empty = {"cart": []}
    assert send(step(1, CART, CART)) == {"observations": [empty] * 2, "finished": False, "step": 2, "replayed": False}
    assert send({"step": 3, "action": CART}) == {"observation": empty, "finished": False, "step": 3, "replayed": False}
    assert send(step(4, ABSTAIN))["finished"]


@either_generation
def test_one_request_is_one_group_and_the_budget_counts_its_calls(send, episode, request_of):
    send(request_of(1, CART))
    send(request_of(2, *[CART] * episode.max_calls))
    assert episode.done
    assert [entry.group for entry in episode.ledger] == [1] + [2] * (episode.max_calls - 1)


@either_generation
def test_a_repeat_gets_the_stored_reply_even_after_the_end(send, episode, request_of):
    first = send(request_of(1, {"name": "search", "args": {"query": "jacket", "k": 2}}))
    last = send(request_of(2, ABSTAIN))
    assert send(request_of(1, {"args": {"k": 2, "query": "jacket"}, "name": "search"})) == first | {"replayed": True}
    assert send(request_of(2, ABSTAIN)) == last | {"replayed": True}
    assert len(episode.ledger) == 2


@either_generation
def test_repeats_that_race_are_carried_out_once(send, episode, request_of):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(send, [request_of(1, SEARCH)] * 8))
    assert sorted(reply["replayed"] for reply in replies) == [False] + [True] * 7
    assert len(episode.ledger) == 1


@either_generation
@pytest.mark.parametrize("number", [0, 3, -1])
def test_a_wrong_number_is_told_the_right_one(send, refusal, request_of, number):
    send(request_of(1, CART))
    status, message = refusal(request_of(number, CART))
    assert status == 409
    assert "expected 2" in message
    assert "finished" not in message


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (turn(1, CART), turn(1, SEARCH)),
        (turn(1, CART), turn(2, CART, key="k1")),
        (turn(1, CART), turn(1, CART, key="new")),
        (step(1, CART), step(1, SEARCH)),
        (step(1, CART, CART), step(2, CART)),
    ],
)
def test_a_used_key_or_number_with_other_content_is_a_conflict(send, refusal, first, second):
    send(first)
    assert refusal(second)[0] == 409


@either_generation
def test_another_binding_gets_no_stored_reply(send, refusal, request_of):
    send(request_of(1, CART))
    assert refusal(request_of(1, CART) | {"session_id": "other"})[0] == 409


@either_generation
def test_a_call_after_the_end_is_told_that_the_episode_has_finished(send, refusal, request_of):
    send(request_of(1, ABSTAIN))
    assert refusal(request_of(2, CART)) == (409, "the episode has finished")


@pytest.mark.parametrize(
    "body",
    [
        {"action": CART},
        {"step": 1},
        {"turn": 1, "action": CART},
        step(1),
        turn(1),
        step("1", CART),
        step(True, CART),
        step(1, "search"),
        step(1, {"args": {}}),
        step(1, *[CART] * 41),
        step(1, CART) | {"action": CART},
        step(1, CART) | {"session_id": None},
        turn(1, CART) | {"step": 1},
        turn(1, CART) | {"action": CART},
        turn(1, CART) | {"idempotency_key": ""},
        turn(1) | {"calls": [{"action": CART}]},
    ],
)
def test_a_malformed_request_is_422(refusal, body):
    assert refusal(body)[0] == 422


def test_keys_that_only_oro_knows_are_ignored(send):
    assert send(step(1, CART) | {"tool_contract_version": "v1"})["step"] == 1
