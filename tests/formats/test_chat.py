import json
from itertools import pairwise

import pytest

import errands
from tests.support.endpoint import ScriptedEndpoint, reply, say, tool_call


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chats")
    suite = errands.compose(n=28, kind="retail", level=(2, 4))
    errands.export_runs(errands.run(suite, "oracle", out=folder / "run"), folder / "out", format="chat")
    return suite, [json.loads(line)["messages"] for line in (folder / "out/chat.jsonl").read_text().splitlines()]


def test_the_retail_oracle_talks_in_turns_that_replay_to_a_pass(exported):
    suite, chats = exported
    tasks = {task.request: task.id for task in suite.tasks}
    for first, *rest in chats:
        episode, given = suite.start(tasks[first["content"]]), []
        for turn in (each for each in rest if each["role"] == "assistant"):
            assert "message" not in [call["function"]["name"] for call in turn.get("tool_calls", ())]
            if "tool_calls" in turn:
                given += [turn, *episode.step(turn["tool_calls"])]
            else:
                given += [turn, {"role": "user", "content": episode.say(turn["content"])}]
        assert rest == given[:-1]
        assert episode.verdict().reward == 1
    assert any((a["role"], b["role"]) == ("assistant", "user") for chat in chats for a, b in pairwise(chat))


def test_its_wording_varies(exported):
    said = [turn["content"] for chat in exported[1] for turn in chat if turn["role"] == "assistant" and turn["content"]]
    assert len({" ".join(text.split()[:3]) for text in said}) >= 20


@pytest.mark.parametrize("options", [{"kind": "shop"}, {"kind": "retail", "level": 4}], ids=["shop", "retail"])
def test_a_model_that_mixes_plain_replies_and_calls_keeps_its_prompt_and_reasoning(options, tmp_path):
    suite, requests = errands.compose(n=2, **options), {}
    plays = {task.request: [{"name": "message", "args": {"content": "Hello!"}}, *task.solution] for task in suite.tasks}

    def answer(body):
        request, turn = body["messages"][1]["content"], sum(each["role"] == "assistant" for each in body["messages"])
        requests[request], step = body["messages"], plays[request][turn]
        if step["name"] == "message" and turn != 1:
            return say(step["args"]["content"], reasoning_content=f"Turn {turn}.")
        made = [tool_call(step["name"], step["args"])]
        return reply({"content": None, "reasoning_content": f"Turn {turn}.", "tool_calls": made}, "tool_calls")

    with ScriptedEndpoint(answer) as server:
        run = errands.run(suite, "react", model=f"scripted@{server.url}", out=tmp_path / "run")
    assert errands.export_runs(run, tmp_path / "out", format="chat")["written"]["chats"] == 2
    for line in (tmp_path / "out/chat.jsonl").read_text().splitlines():
        chat = json.loads(line)["messages"]
        sent = requests[chat[1]["content"]]
        assert [(each["role"], each["content"] or None) for each in sent] == [
            (each["role"], each["content"]) for each in chat[: len(sent)]
        ]
        thoughts = [each["reasoning_content"] for each in chat if each["role"] == "assistant"]
        assert thoughts == [f"Turn {turn}." for turn in range(len(thoughts))]
        assert (chat[0]["role"], chat[2]["content"], chat[3]["role"]) == ("system", "Hello!", "user")


def test_what_an_agents_code_says_and_what_reached_nobody_do_not_cost_the_prompt(tmp_path):
    def agent(episode):
        episode.say("Welcome.")
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": episode.request}]
        messages += [episode.chat(messages), {"role": "user", "content": "Now say it."}]
        episode.say(episode.chat(messages)["content"])

    with ScriptedEndpoint(say("A draft."), say("<think>Ask.</think>Which size?")) as server:
        suite = errands.compose(n=1, kind="retail", level=1)
        run = errands.run(suite, agent, model=f"scripted@{server.url}", out=tmp_path / "run")
    errands.export_runs(run, tmp_path / "out", format="chat")
    chat = json.loads((tmp_path / "out/chat.jsonl").read_text())["messages"]
    assert [each["content"] for each in chat[::2]] == ["Be brief.", "Welcome.", "<think>Ask.</think>Which size?"]
