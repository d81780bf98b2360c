"""What the server makes of an upload, honest or not."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import errands
from errands.arena.regrading import OVER_BUDGET, Forged, UploadLine, Void, regrade
from errands.arena.rules import Conditions
from errands.core.environment import RunContext
from errands.core.verdict import Verdict
from errands.kinds.shop.events import Heard
from errands.models.track import Inference
from errands.models.usage import Usage
from errands.runs.grading import result_of
from tests.support.arena import lines, outage, played, plays


def results(suite, upload, **conditions):
    return [result for _, result in regrade(suite, Conditions(**conditions), upload)]


def edited(items, edit):
    """The upload, with its first line changed as plain JSON."""
    first, *rest = lines(items)
    edit(line := json.loads(first))
    return [json.dumps(line).encode(), *rest]


def asking(item, model="m", **usage):
    call = Inference(role="agent", model=model, messages=(), usage=Usage(calls=1, **usage), started=0, seconds=0)
    return replace(item, attempt=replace(item.attempt, inference=(call,)))


def test_an_honest_upload_gets_the_verdicts_that_it_claims(public_suite):
    items = plays(public_suite, 0.5)
    assert [each.verdict for each in results(public_suite, lines(items))] == [each.verdict for each in items]


@pytest.mark.parametrize("claim", [{"reward": 1.0}, {"correct": True}, {"failure": None}])
def test_a_forged_score_is_caught(public_suite, claim):
    with pytest.raises(Forged, match="the verdict differs"):
        results(public_suite, edited(plays(public_suite, 0), lambda line: line["verdict"].update(claim)))


EDITS = {
    "an observation": lambda ledger: ledger[0].update(observation={"shopper": "Buy anything."}),
    "the item ordered": lambda ledger: ledger[-1]["events"][0]["item"].update(price=0.01),
    "an argument": lambda ledger: ledger[-1]["args"].update(sku="another"),
    "a step taken out": lambda ledger: ledger.pop(0),
    "a step after the end": lambda ledger: ledger.append(ledger[-1]),
    "an event taken out": lambda ledger: ledger[-1].pop("events"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_ledger_is_caught(public_suite, edit):
    items = sorted(plays(public_suite), key=lambda item: item.attempt.ledger[-1].args.get("abstain", False))
    with pytest.raises(Forged, match="the ledger differs"):
        results(public_suite, edited(items, lambda line: EDITS[edit](line["attempt"]["ledger"])))


def test_a_ledgers_word_for_what_the_shopper_heard_is_not_taken(public_suite):
    """Such a ledger agrees with itself, and so would pass `errands replay`."""
    items = plays(public_suite)
    honest = next(item for item in items if isinstance((item.attempt.ledger[0].events or [None])[0], Heard))
    task = public_suite.task(honest.attempt.task_id)
    episode = public_suite.start(task.id, RunContext(replayed=honest.attempt.ledger))
    episode.call("message", content="Hm.")
    for call in task.solution[1:]:
        episode.call(call["name"], **call["args"])
    forged = UploadLine(replace(honest.attempt, ledger=episode.ledger), episode.verdict())
    assert forged.verdict.correct
    with pytest.raises(Forged, match="step 1"):
        results(public_suite, lines(forged if item is honest else item for item in items))


def test_a_second_try_at_a_scored_task_or_a_task_of_another_suite_is_caught(public_suite):
    failed, solved = plays(public_suite, 0), plays(public_suite)
    with pytest.raises(Forged, match="line 5"):
        results(public_suite, lines([*failed, solved[0]]))
    with pytest.raises(Forged, match="line 1"):
        results(public_suite, edited(solved, lambda line: line["attempt"].update(task_id="other")))


@pytest.mark.parametrize("damage", [b"\\ud800", b"\xff", b'","x":' + b"[" * 5000 + b"]" * 5000 + b',"y":"', b'"'])
def test_a_line_that_cannot_be_read_is_refused_and_breaks_nothing(public_suite, damage):
    first, *rest = lines(plays(public_suite))
    with pytest.raises(Forged, match="line 1 cannot be read"):
        results(public_suite, [first.replace(b'"observation":{"', b'"observation":{"z":"' + damage + b'","', 1), *rest])


def test_a_model_that_is_not_allowed_is_caught(public_suite):
    with pytest.raises(Forged, match="the model bigger"):
        results(public_suite, lines(asking(item, "bigger") for item in plays(public_suite)), models=("m",))


def test_leaving_out_the_tasks_that_went_badly_voids_the_run(public_suite):
    with pytest.raises(Void, match="2 of 4 tasks are unscored"):
        results(public_suite, lines(plays(public_suite)[:2]))


def test_a_few_environment_errors_stay_unscored_and_more_void_the_run(public_suite):
    suite = errands.compose(n=50, difficulty="easy", catalog=public_suite.catalog.folder)
    items, down = plays(suite, 0), [outage(suite, task) for task in suite.tasks[:2]]
    assert [each.is_scored for each in results(suite, lines([down[0], *items[1:]]))].count(False) == 1
    assert results(suite, lines([*down, *items]))[-1].is_scored  # Both went well when tried again.
    with pytest.raises(Void, match="2 of 50 tasks are unscored: the provider is down"):
        results(suite, lines([*down, *items[2:]]))


@pytest.mark.parametrize(
    ("budget", "usage"), [({"max_tokens": 10}, {"input_tokens": 40}), ({"max_cost": 0.25}, {"cost": 1.0})]
)
def test_an_agent_that_spends_the_budget_scores_zero_on_what_is_left(public_suite, budget, usage):
    first = plays(public_suite)[0]
    found = results(public_suite, lines([asking(first, **usage)]), models=("m",), **budget)
    assert [(each.verdict.correct, each.error) for each in found] == [(True, None), *[(False, OVER_BUDGET)] * 3]
    with pytest.raises(Void):
        results(public_suite, lines([asking(first, input_tokens=39, cost=0.99)]), models=("m",), **budget)


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
ARGUMENTS = st.sampled_from(["query", "content", "k", "page", "max_price", "product_id", "sku", "justification"])
CALLS = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["search", "filter", "message", "view", "place_test_order", "\ud800", ""]),
        "args": st.dictionaries(ARGUMENTS, ANYTHING, max_size=2),
    }
)


@settings(max_examples=60)
@given(st.lists(CALLS, max_size=6))
def test_no_call_of_an_agents_makes_its_honest_validator_look_like_a_forger(public_suite, calls):
    odd = played(public_suite, public_suite.tasks[0], calls)
    assert results(public_suite, lines([odd, *plays(public_suite, 0)[1:]]))[0].verdict == odd.verdict


def test_a_crash_scores_zero_whatever_was_played_before_it(public_suite):
    task = public_suite.tasks[0]
    crashed = played(public_suite, task, task.solution[:-1], outcome="agent_error")
    assert result_of(public_suite, crashed.attempt).verdict == Verdict.of_error("agent_error")
    assert results(public_suite, lines([crashed, *plays(public_suite)[1:]]))[0].verdict.reward == 0
