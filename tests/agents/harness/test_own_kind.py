"""The harness on a kind that it has never heard of."""

import json
from pathlib import Path

import pytest

import errands
from errands.agents.harness.options import MODES
from tests.support.harness import Script, kind_of, made, play, tool_names, use, verdict

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_kind.py"


@pytest.fixture
def suite():
    return errands.compose(kind=EXAMPLE, n=1)


def moves(task):
    return [use(call["name"], **call["args"]) for call in task.solution]


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_plays_it_and_spends_no_call_of_its_own(suite, mode):
    (task,) = suite.tasks
    script = Script(work=moves(task))
    episode = play(script, suite.start(task.id), suite.definition, mode=mode)
    assert episode.verdict().reward == 1
    assert [entry.name for entry in episode.ledger] == [call["name"] for call in task.solution]
    planning, verify = ["planning"] * (mode in ("decompose", "full")), ["verify"] * (mode in ("verify", "full"))
    assert list(map(kind_of, script.bodies)) == planning + ["work"] * len(task.solution) + verify
    assert tool_names(script.sent("work")[0]) == ["busy_hours", "book", "finish"]


def test_the_irreversible_call_is_verified_before_it_is_sent(suite):
    (task,) = suite.tasks
    *looks, booking = moves(task)
    script = Script(work=[*looks, use("book", hour=3), booking], verify=[verdict("Nobody works at 3."), verdict()])
    episode = play(script, suite.start(task.id), suite.definition)
    assert made(episode, "book") == [task.solution[-1]["args"]] and episode.verdict().reward == 1
    assert json.loads(script.sent("work")[-1]["messages"][-1]["content"])["faults"] == ["Nobody works at 3."]
    first, _ = script.briefs("verify")
    assert '{"hour":3}' in first and "Book the meeting" in first
    assert all(json.dumps({"busy": hours}, separators=(",", ":")) in first for hours in task.busy.values())
