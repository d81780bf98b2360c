import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
import pytest
from openai.types.chat import ChatCompletionMessageFunctionToolCall

from errands.core.codec import encode
from errands.core.environment import Effect, Environment
from errands.core.episode import AgentView, Episode
from errands.core.errors import InfrastructureError, InputError, ToolError
from errands.core.ledger import Entry, call_groups
from errands.core.tools import Tool
from errands.core.verdict import Verdict

AMOUNT = {"type": "object", "properties": {"amount": {"type": "integer"}}, "required": ["amount"]}


class Jar(Environment):
    """Put coins in, then stop. The reward is what the ledger shows was put in."""

    max_argument_bytes = 1024

    def __init__(self, max_calls):
        self.max_calls = max_calls
        self.coins = []

    def act(self, name, args, step, group):
        if name == "stop":
            return Effect({}, ends=True)
        if args["amount"] < 0:
            raise ToolError("Nothing comes out.")
        if args["amount"] == 13:
            raise InfrastructureError("the jar broke")
        if args["amount"] == 14:
            raise KeyError("a bug")
        self.coins.append(args["amount"])
        return Effect({"coins": self.coins}, events=(args["amount"],))


def grade(ledger):
    return Verdict(correct=True, reward=sum(event for entry in ledger for event in entry.events))


def start(max_calls=10):
    tools = {"put": Tool("put", "Put.", AMOUNT), "stop": Tool("stop", "Stop.", {"properties": {}})}
    return Episode("Save up.", Jar(max_calls), tools, grade)


def tool_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def put(amount):
    return tool_call(f"c{amount}", "put", json.dumps({"amount": amount}))


def test_the_ledger_has_each_call_as_it_was_sent_and_what_came_of_it():
    episode = start()
    assert episode.call("put", amount="2") == {"coins": [2]}
    (entry,) = episode.ledger
    assert (entry.step, entry.name, entry.args, entry.events) == (1, "put", {"amount": "2"}, (2,))
    assert entry.observed() == {"coins": [2]}


def test_a_step_answers_each_tool_call_with_a_tool_message():
    assert start().step([put(1), put(2)]) == [
        {"role": "tool", "tool_call_id": "c1", "content": '{"coins":[1]}'},
        {"role": "tool", "tool_call_id": "c2", "content": '{"coins":[1,2]}'},
    ]


@pytest.mark.parametrize("one", [put(1), ChatCompletionMessageFunctionToolCall(**put(1)), "put one coin"])
def test_a_step_given_one_thing_and_no_list_makes_one_call(one):
    episode = start()
    assert len(episode.step(one)) == len(episode.ledger) == 1


@pytest.mark.parametrize("nothing", [None, [], ""])
def test_a_step_with_no_tool_calls_costs_nothing(nothing):
    episode = start()
    assert episode.step(nothing) == []
    assert episode.ledger == ()


def test_calls_sent_together_share_a_group():
    episode = start()
    episode.call("put", amount=1)
    episode.step([])
    episode.step([put(2), put(3)])
    episode.call("put", amount=4)
    assert [(entry.step, entry.group) for entry in episode.ledger] == [(1, 1), (2, 2), (3, 2), (4, 3)]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (tool_call("c", "take", "{}"), "There is no tool `take`. The tools are: put, stop."),
        (tool_call("c", "put", '{"amount": '), "The arguments are not valid JSON"),
        (tool_call("c", "put", json.dumps({"amount": "1" * 1024})), "The arguments are larger than 1 KB."),
        (tool_call("c", "put", "{}"), "`put` needs `amount`."),
        (put(-1), "Nothing comes out."),
        (None, "There is no tool ``."),
    ],
)
def test_a_bad_call_gets_an_error_and_costs_a_call_and_the_episode_goes_on(bad, message):
    episode = start()
    (reply,) = episode.step([bad])
    assert json.loads(reply["content"])["error"].startswith(message)
    assert episode.call("put", amount=1) == {"coins": [1]}
    assert len(episode.ledger) == 2


def test_an_argument_may_be_called_name():
    assert start().call("put", amount=1, name="stop") == {"coins": [1]}


@pytest.mark.parametrize("size", [1, 2, 5])
def test_the_budget_counts_calls_however_they_are_grouped(size):
    episode = start(max_calls=3)
    replies = [reply for _ in range(5) for reply in episode.step([put(1)] * size)]
    assert ["error" in reply["content"] for reply in replies[:5]] == [False, False, False, True, True]
    assert episode.done
    assert episode.verdict().reward == 3


def test_nothing_is_carried_out_or_recorded_after_the_end():
    episode = start()
    replies = episode.step([tool_call("s", "stop", ""), put(1)])
    assert "The episode is over" in replies[1]["content"]
    assert "The episode is over" in episode.call("put", amount=1)["error"]
    assert [entry.name for entry in episode.ledger] == ["stop"]


def test_asking_for_the_verdict_ends_the_episode():
    episode = start()
    episode.call("put", amount=2)
    verdict = episode.verdict()
    episode.call("put", amount=5)
    assert episode.done
    assert episode.verdict() == verdict
    assert verdict.reward == 2


@pytest.mark.parametrize(("amount", "message"), [(13, "the jar broke"), (14, "the tool put failed: KeyError")])
def test_a_fault_of_the_world_ends_the_episode_and_leaves_it_unscored(amount, message):
    episode = start()
    with pytest.raises(InfrastructureError, match=message) as error:
        episode.call("put", amount=amount)
    assert (episode.fault, episode.done, episode.ledger) == (error.value, True, ())
    verdict = episode.verdict()
    assert (verdict.outcome, verdict.reward, verdict.failure) == ("environment_error", None, "infrastructure")


def test_an_entry_keeps_the_observation_as_it_was():
    episode = start()
    episode.call("put", amount=1)["coins"].append(99)
    episode.ledger[0].observed()["coins"].append(99)
    assert episode.call("put", amount=2) == {"coins": [1, 2]}
    assert episode.ledger[0].observed() == {"coins": [1]}


def test_changing_the_tool_list_changes_nothing():
    episode = start()
    episode.tools[0]["function"]["parameters"]["required"].clear()
    assert episode.call("put") == {"error": "`put` needs `amount`."}


def test_a_listener_is_told_of_each_entry_with_done_up_to_date():
    episode, heard = start(), []
    episode.on_entry = lambda entry: heard.append((entry.name, episode.done))
    episode.step([put(1), tool_call("s", "stop", ""), put(2)])
    assert heard == [("put", False), ("stop", True)]


def test_calls_from_many_threads_stay_within_the_budget():
    episode = start(max_calls=100)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: episode.step([put(1), put(1)]), range(80)))
    assert [(entry.step, entry.group) for entry in episode.ledger] == [(n + 1, n // 2 + 1) for n in range(100)]


def test_a_stored_ledger_can_be_played_again_with_its_groups_and_faults():
    first, second = start(), start()
    first.step([put(1), tool_call("c", "put", "{oops"), put(-1)])
    first.call("put", amount=2)
    for group in call_groups(msgspec.json.decode(encode(first.ledger), type=list[Entry[Any]])):
        second.send(group)
    assert second.ledger == first.ledger


def test_an_agent_gets_no_more_than_it_needs():
    episode = start()
    view = AgentView(episode)
    assert {name for name in dir(view) if name[0] != "_"} == {
        "request",
        "tools",
        "done",
        "call",
        "step",
        "chat",
        "say",
        "takes_replies",
    }
    assert (view.request, view.tools, view.done) == ("Save up.", episode.tools, False)
    view.step([put(1)])
    view.call("stop")
    assert view.done
    assert episode.verdict().reward == 1


def test_chat_goes_to_the_runs_model_or_says_that_there_is_none():
    view = AgentView(start(), lambda messages, **options: {"echo": [messages, options]})
    assert view.chat(["hi"], tools=[]) == {"echo": [["hi"], {"tools": []}]}
    with pytest.raises(InputError, match="--model"):
        AgentView(start()).chat([])
