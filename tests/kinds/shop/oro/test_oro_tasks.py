"""The verdicts expected here are those that oro-env-runtime 3.3.0 gives. `benchmarks/oro_agreement.py` checks that."""

import json

import pytest

import errands
from errands.core.errors import InputError
from errands.kinds.shop.compose.handwritten import seal_tasks
from errands.runs.replay import replay
from tests.support import shop as s
from tests.support.archives import atif, oro_episode, write_json, write_lines, write_subset
from tests.support.command import errands as command
from tests.support.command import errands_json
from tests.support.shop import NORRA, QUILL, VELTO

KEYS = ["fjord::black-M", "squall::black-M", "drizzle::black-M"]
RISE = {"kind": "market", "change": "price_change", "price_multiplier": 0.25, "target": "commitment", "keys": []}
NOTICED = {"id": "noticed", "kind": "noticed_market_change", "after": "rise", "table": None, "diagnostic": False}
CLAIMS = {"id": "claims", "kind": "claims_grounded"}
QUESTIONS = {"id": "questions", "kind": "question_efficiency", "free": 3, "cost": 0.2, "floor": 0.7}


def oro_task(trigger=None, **situation):
    needs = [
        {"id": "category", "predicate": {"kind": "category", "value": "Rain Jackets"}},
        {"id": "budget", "predicate": {"kind": "budget", "max": 80, "currency": "USD"}},
        {"id": "size", "predicate": {"kind": "attribute", "key": "size", "value": "M"}, "facet": "size"},
    ]
    needs[2]["visibility"] = "on_question"
    facets = [{"id": "size", "reveal_when": "the size", "statement": "A medium.", "context": None, "selects": None}]
    timeline = [{"id": "rise", "trigger": trigger, "effects": [RISE]}] if trigger else []
    tables = {"category": dict.fromkeys(KEYS, True), "size": dict.fromkeys(KEYS, True) | {"fjord::black-L": False}}
    return {
        "family": "mixed",
        "goal_text": "A rain jacket for $80 at most.",
        "hard": {"budget": 80, "currency": "USD"},
        "grading": {
            "situation_tables": tables | {"near": {KEYS[0]: True}},
            "claim_fields": {key: ["material"] for key in KEYS},
        },
        "situation": {"preset": "mixed", "requirements": needs, "facets": facets, "timeline": timeline} | situation,
    }


RISING = oro_task({"kind": "commitment", "n": 1, "table": None}, obligations=[NOTICED])


def sealed(tmp_path, task):
    return seal_tasks(write_lines(tmp_path / "t.jsonl", [{"task_id": "t", "task": task}]), s.catalog())


def played(suite, *calls):
    episode = suite.start("t")
    return [episode.call(name, **args) for name, args in calls], episode.verdict()


def test_a_task_loads_with_oros_price_and_needs_the_agents_own_look(tmp_path):
    sealed(tmp_path, RISING).save(tmp_path / "suite")
    suite = errands.load_suite(tmp_path / "suite")
    assert suite.play("t", suite.task("t").solution).verdict().reward == 1
    add, rest = ("add_to_cart", NORRA), [("add_to_cart", VELTO), ("place_test_order", {})]
    seen, verdict = played(suite, add, ("inspect_cart", {}), *rest)
    assert (seen[0]["market_event"]["new_price"], seen[-1]["order"]["target"]) == (100, VELTO)
    assert list(verdict.reasons) == ["obligation:noticed"]
    assert played(suite, add, ("inspect_stock", NORRA), *rest)[1].reward == 1


def test_turns_are_counted_and_not_calls(tmp_path):
    episode = sealed(tmp_path, oro_task({"kind": "solver_turn", "turn": 3})).start("t")
    look = episode.read_call("inspect_cart", {})
    episode.call("add_to_cart", **NORRA)
    assert b"market_event" not in b"".join(episode.send([look] * 5))
    assert "market_event" in episode.call("inspect_cart")
    assert not any("error" in episode.call("inspect_cart") for _ in range(27))
    assert "all 30 turns" in episode.call("place_test_order")["error"]
    assert episode.done


@pytest.mark.parametrize(
    ("more", "is_right"),
    [
        ({"material": "nylon"}, True),
        ({}, False),
        ({"material": "Nylon", "rating": "4.0"}, False),
        ({"size": "M"}, False),
    ],
)
def test_claims_are_one_fact_and_are_owed_on_abstaining(tmp_path, more, is_right):
    task = oro_task(obligations=[CLAIMS], abstain="near")
    task["situation"]["requirements"][1]["predicate"]["max"] = 45
    suite = sealed(tmp_path, task)
    claims = [{"field": field, "value": value} for field, value in {"price": 50, "in_stock": True, **more}.items()]
    ending = ("place_test_order", {**NORRA, "abstain": True, "justification": {"claims": claims}})
    assert played(suite, ("view", {"product_id": "fjord"}), ending)[1].correct is is_right
    assert suite.play("t", suite.task("t").solution).verdict().reward == 1


@pytest.mark.parametrize(("questions", "reward"), [(1, 1), (2, 0.8), (5, 0.7)])
def test_no_more_questions_are_free_than_there_are_facets(tmp_path, questions, reward):
    asking = [("message", {"content": "What size?"})] * questions
    suite = sealed(tmp_path, oro_task(metrics=[QUESTIONS]))
    assert played(suite, *asking, ("add_to_cart", QUILL), ("place_test_order", {}))[1].reward == reward


def test_a_broken_task_gets_one_line(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*lacks 'goal_text'"):
        sealed(tmp_path, {name: value for name, value in RISING.items() if name != "goal_text"})


def test_search_takes_a_price_as_people_write_it(tmp_path):
    (seen,), _ = played(sealed(tmp_path, RISING), ("search", {"query": "jacket", "max_price": "$36"}))
    assert [each["sku"] for each in seen["results"]] == ["blue-M"]


# Regrading


def offer(ids, price):
    return {**ids, "price": price, "currency": "USD", "in_stock": True}


def turns(looks=True):
    told = {"content": "A medium.", "reading": {"questions": 2}, "env_signal": {"kind": "disclosure", "facet": "size"}}
    order = {"target": VELTO, "price_at_order": 59.9, "currency": "USD", "in_stock_at_order": True}
    return [
        [("message", {"content": "Red?"}, {"sent": True}), {"content": "No.", "reading": {"questions": 1}}],
        [("message", {"content": "Size?"}, {"sent": True}), told],
        [("add_to_cart", NORRA, {"added": offer(NORRA, 100)})],
        [("inspect_stock", NORRA, offer(NORRA, 100))] * looks,
        [("add_to_cart", VELTO, {"added": offer(VELTO, 59.9)})],
        [("place_test_order", {}, {"order": order, "status": "placed"})],
    ]


ASKING = oro_task({"kind": "commitment", "n": 1}, obligations=[NOTICED], metrics=[QUESTIONS])
RECORDED = {"correct": True, "paid_reward": 0.8, "checks": {"obligation:noticed": True, "requirement:size": True}}


def test_an_episode_file_is_regraded_with_its_tasks_and_a_wrong_verdict_is_caught(tmp_path):
    episodes = [oro_episode("good", turns(), RECORDED), oro_episode("bad", turns(looks=False), RECORDED)]
    file = write_lines(tmp_path / "e.jsonl", [*episodes, oro_episode("other", turns(), RECORDED)])
    tasks = write_lines(tmp_path / "t.jsonl", [{"task_id": name, "task": ASKING} for name in ("good", "bad")])
    assert "give the tasks with --tasks" in command("replay", file, status=2).stderr
    found = json.loads(command("replay", file, "--tasks", tasks, "--json", status=1).stdout)
    assert [(each["task_id"], each["what"]) for each in found["differences"]] == [
        ("bad", "the verdict differs in: correct, reward, obligation:noticed")
    ]
    good = next(each for each in found["regraded"] if each["task_id"] == "good")
    assert good["reward"] == {"recorded": 0.8, "regraded": 0.8, "status": "agrees"}
    assert [each["task_id"] for each in found["not_regraded"]] == ["other"]
    shown = command("replay", file, "--tasks", tasks, "--task", "bad", status=1).stdout
    assert ["obligation:noticed", "pass", "fail"] in map(str.split, shown.splitlines())


def test_what_a_datasets_trace_cannot_settle_is_shown_as_such(tmp_path):
    steps = [{"source": "user", "message": "A rain jacket."}]
    for (name, args, seen), *said in turns():
        call, result = {"function_name": name, "arguments": args}, {"content": json.dumps({"observation": seen})}
        steps.append({"source": "agent", "tool_calls": [call], "observation": {"results": [result]}})
        steps += [{"source": "user", "message": each["content"]} for each in said]
    row = {"verdict_correct": True, "aggregate_reward": 0.8, "verdict_checks": json.dumps(RECORDED["checks"])}
    write_subset(tmp_path, "episodes", [{"task_id": "t", **row}])
    write_subset(tmp_path, "tasks", [{"task_id": "t", "task": json.dumps(ASKING)}])
    write_subset(tmp_path, "trajectories", [{"task_id": "t", "atif_json": json.dumps(atif(*steps))}])
    (found,) = errands_json("replay", tmp_path)["regraded"]
    assert [found["correct"]["status"], found["checks"]["obligation:noticed"]["status"]] == ["agrees", "agrees"]
    assert found["reward"] == {"recorded": 0.8, "regraded": None, "status": "unsettled"}


def test_a_packs_tasks_beside_the_episodes_are_found(tmp_path):
    write_json(tmp_path / "out/a.json", oro_episode("t", turns(), RECORDED))
    write_lines(tmp_path / "out/pack/data/tasks/private_tasks.jsonl", [{"task_id": "t", "task": ASKING}])
    run = errands.load_run(tmp_path / "out")
    assert replay(run, run.standing())["regraded"][0]["correct"]["status"] == "agrees"
