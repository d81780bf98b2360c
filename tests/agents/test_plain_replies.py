"""A model's plain reply is a message to the customer, and their answer is a user turn."""

import pytest

import errands
from errands.agents import react
from errands.core.episode import AgentView
from errands.core.errors import InputError
from errands.core.tools import portable_schema
from errands.models.client import ModelClient
from tests.support import counter
from tests.support.endpoint import ScriptedEndpoint, call, say


def in_plain_words(solution):
    return [say(c["args"]["content"]) if c["name"] == "message" else call(c["name"], **c["args"]) for c in solution]


@pytest.fixture
def task(small_suite):
    return next(task for task in small_suite.tasks if any(c["name"] == "message" for c in task.solution))


def test_react_plays_the_same_episode_with_plain_replies_as_with_the_tool(small_suite, task):
    episode = small_suite.start(task.id)
    with ScriptedEndpoint(*in_plain_words(task.solution)) as server, ModelClient(server.endpoint) as client:
        react.run(AgentView(episode, client))
    assert episode.ledger == small_suite.play(task.id, task.solution).ledger and episode.verdict().reward == 1
    system, _, *turns = server.bodies[-1]["messages"]
    answers = [entry.observed()["shopper"] for entry in episode.ledger if entry.name == "message"]
    assert [turn["content"] for turn in turns if turn["role"] == "user"] == answers
    assert "Plain text goes to the person" in system["content"]


def test_react_may_use_every_call_of_a_long_conversation(small_suite, task):
    episode = small_suite.start(task.id)
    episode.max_calls = 230
    react.run(AgentView(episode, lambda messages, **_: {"role": "assistant", "content": f"Hello {len(messages)}."}))
    assert len(episode.ledger) == 230


def test_a_customer_in_retail_answers_a_plain_reply():
    suite = errands.compose(n=1, kind="retail", level=1)
    episode = suite.start(suite.tasks[0].id)
    answer = episode.say("<think>Ask first.</think> What is your budget?")
    (entry,) = episode.ledger
    assert (entry.name, entry.args) == ("message", {"content": "What is your budget?"})
    assert entry.observed() == {"shopper": answer}


def test_a_reply_that_is_refused_brings_the_error_and_a_blank_one_costs_no_call(small_suite, task):
    episode = small_suite.start(task.id)
    assert episode.say(" \n") is None and episode.say(None) is None and episode.ledger == ()
    assert "Shorten it" in episode.say("word " * 1000)


def test_an_errand_with_nobody_to_talk_to_takes_no_reply():
    episode = counter.start()
    assert (episode.takes_replies, episode.say("Hello?"), episode.ledger) == (False, None, ())


def test_a_tool_that_takes_replies_must_need_one_text():
    class Desk(errands.Environment):
        @errands.tool(answer="guest")
        def ask(self, question: str, room: int):
            """Ask the guest."""

    with pytest.raises(InputError, match="takes plain replies"):
        Desk.tools()


def test_a_list_of_types_becomes_a_choice_and_nothing_else_changes():
    listed = {"type": ["string", "null"], "description": "A size.", "maxLength": 3}
    choice = {"description": "A size.", "anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]}

    def holding(schema):
        return {"type": "object", "properties": {"type": {"items": schema}}, "default": {"type": ["a", "b"]}}

    assert portable_schema(holding(listed)) == holding(choice)
