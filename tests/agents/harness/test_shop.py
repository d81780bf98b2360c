import json
from functools import partial

import pytest

from errands.agents.harness.model import OutOfSteps
from errands.agents.harness.options import MODES
from errands.kinds.shop.kind import SHOP
from tests.support import harness
from tests.support.harness import Script, finish, kind_of, made, plan, together, tool_names, use, verdict

ORDER = "place_test_order"
play = partial(harness.play, kind=SHOP)


def moves(task):
    return [use(call["name"], **call["args"]) for call in task.solution]


def names(episode):
    return [entry.name for entry in episode.ledger]


@pytest.fixture
def task(small_suite):
    return next(task for task in small_suite.tasks if task.solution[-2]["name"] == "inspect_stock")


@pytest.mark.parametrize("mode", MODES)
def test_the_stages_cost_the_episode_no_call_and_no_reward(small_suite, mode):
    for task in small_suite.tasks:
        script = Script(planning=[plan(3)], work=moves(task))
        episode = play(script, small_suite.start(task.id), mode=mode)
        assert names(episode) == [call["name"] for call in task.solution] and episode.verdict().reward == 1
        planning, verify = ["planning"] * (mode in ("decompose", "full")), ["verify"] * (mode in ("verify", "full"))
        assert list(map(kind_of, script.bodies)) == planning + ["work"] * len(task.solution) + verify


def test_the_verifier_sees_the_whole_record_before_the_order_is_placed(small_suite, task):
    episode = small_suite.start(task.id)
    script = Script(work=moves(task), verify=[lambda body: verdict("Too late.") if episode.done else verdict()])
    play(script, episode)
    assert len(script.sent("verify")) == 1 and tool_names(script.bodies[-1]) == ["submit_verdict"]
    for entry in episode.ledger[:-1]:  # The ledger's 60.00 is the agent's 60.0.
        assert json.dumps(entry.observed(), separators=(",", ":"), ensure_ascii=False) in script.briefs("verify")[0]


def test_an_order_that_is_sent_back_is_mended_in_the_same_conversation(small_suite, task):
    *before, order = moves(task)
    hasty = use(ORDER, abstain=True)
    script = Script(work=[*before, hasty, order], verify=[verdict("The item in the cart fits."), verdict()])
    episode = play(script, small_suite.start(task.id))
    assert episode.verdict().reward == 1 and len(made(episode, ORDER)) == 1
    assert json.loads(script.sent("work")[-1]["messages"][-1]["content"])["faults"] == ["The item in the cart fits."]


def test_code_holds_an_order_that_was_not_looked_at_whatever_the_verifier_says(small_suite, task):
    *before, look, order = moves(task)
    episode = play(Script(work=[*before, order, look, order]), small_suite.start(task.id))
    assert names(episode)[-2:] == ["inspect_stock", ORDER]


def test_an_order_waits_for_the_results_of_calls_sent_with_it(small_suite, task):
    both = together(*[(call["name"], call["args"]) for call in task.solution[-2:]])
    script = Script(work=[*moves(task)[:-2], both, moves(task)[-1]])
    assert play(script, small_suite.start(task.id)).verdict().reward == 1
    assert "on its own" in script.sent("work")[-1]["messages"][-1]["content"]


def test_after_the_last_repair_the_order_goes_through(small_suite, task):
    script = Script(work=moves(task), verify=[verdict("Never good enough.")])
    assert play(script, small_suite.start(task.id)).verdict().reward == 1
    assert len(script.sent("verify")) == 2


def test_finish_leads_to_the_next_subtask_and_cannot_end_the_errand(small_suite, task):
    script = Script(planning=[plan(2)], work=[finish(), finish(), *moves(task)])
    assert play(script, small_suite.start(task.id)).verdict().reward == 1
    first, second = (json.loads(body["messages"][-1]["content"]) for body in script.sent("work")[1:3])
    assert "Do part 2." in first["next"] and "still open" in second["error"]
    last = json.loads(script.sent("work")[-1]["messages"][-1]["content"])
    assert last["calls_used"] == len(task.solution) - 1


def test_an_order_is_not_placed_unverified_when_the_budget_runs_out(small_suite, task):
    episode = small_suite.start(task.id)
    with pytest.raises(OutOfSteps, match="--max-steps"):
        play(Script(work=moves(task)), episode, mode="verify", max_steps=len(task.solution))
    assert made(episode, ORDER) == []


def test_a_plain_reply_reaches_the_shopper_and_the_verifier_sees_the_answer(small_suite, task):
    script = Script(work=[{"role": "assistant", "content": "Is there anything else that you need?"}, *moves(task)])
    episode = play(script, small_suite.start(task.id), mode="verify")
    answer = episode.ledger[0].observed()["shopper"]
    assert script.sent("work")[1]["messages"][-1] == {"role": "user", "content": answer}
    assert answer in script.briefs("verify")[0]
