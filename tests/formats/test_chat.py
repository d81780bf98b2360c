import json
from itertools import pairwise

import pytest

import errands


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
