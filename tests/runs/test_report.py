import pytest
from msgspec.structs import replace

import errands
from errands.core.codec import encode
from errands.core.verdict import Verdict
from errands.models.usage import Usage
from errands.runs.journal import spent
from errands.runs.options import RunOptions
from errands.runs.records import AgentInfo, Manifest, Result, SuiteInfo
from errands.runs.report import build_report
from errands.runs.standing import LatestResults

MANIFEST = Manifest(
    id="r",
    kind="shop",
    created="",
    suite=SuiteInfo("d", 6, "tasks"),
    agent=AgentInfo(name="a", kind="file", digest="d"),
    settings=RunOptions(),
)


def result(task_id, verdict, family="market", **fields):
    return Result(task_id=task_id, repeat=0, family=family, verdict=verdict, **fields)


HISTORY = [
    result("a", Verdict.of_error("environment_error"), usage=Usage(calls=2, input_tokens=7), error="down"),
    result(
        "a",
        Verdict(correct=True, reward=0.5, checks={"noticed": True}, failure="not_best_option"),
        usage=Usage(calls=1),
    ),
    result(
        "b",
        Verdict(
            correct=True,
            reward=1.0,
            checks={"noticed": True, "brand": False},
            untriggered=("noticed",),
            advisory=("brand",),
        ),
    ),
    result("c", Verdict(correct=False, reward=0.0, checks={"noticed": False}, failure="changes_missed"), "revise"),
    result("d", Verdict.of_error("agent_error"), "revise", error="the agent raised"),
    result("e", Verdict.of_error("environment_error"), error="down"),
]


def standing(folder, history):
    (folder / "verdicts.jsonl").write_bytes(b"".join(encode(each) + b"\n" for each in history))
    return LatestResults(folder / "verdicts.jsonl")


@pytest.fixture
def report(tmp_path):
    return build_report("here", MANIFEST, standing(tmp_path, HISTORY), spent(HISTORY, ()))


def test_each_episodes_last_result_stands_in_the_order_of_task_and_repeat(tmp_path):
    later = replace(HISTORY[2], repeat=7)
    found = standing(tmp_path, [later, HISTORY[0], *reversed(HISTORY[1:])])
    assert list(found) == list(found) == [*HISTORY[1:3], later, *HISTORY[3:]]
    assert (len(found), found.of_task("b"), found.of_task("z")) == (6, [HISTORY[2], later], [])


def test_a_crash_counts_as_zero_and_a_providers_fault_not_at_all(report):
    assert report["outcomes"] == {"completed": 3, "agent_error": 1, "environment_error": 1}
    assert report["pass_rate"]["mean"] == 2 / 4
    assert report["reward"]["mean"] == 1.5 / 4
    assert report["gate"] == {"passed": 2, "graded": 3}


def test_an_episode_that_was_never_played_is_unscored_too(report):
    assert (report["tasks"], report["episodes"], report["unscored"]) == (6, 5, 2)


def test_a_check_has_both_rates_and_is_marked_where_it_is_advisory(report):
    assert report["checks"] == {
        "noticed": {"passed": 2, "failed": 1, "recorded": 3, "triggered": 2, "passed_when_triggered": 1},
        "brand": {"passed": 0, "failed": 1, "recorded": 1, "triggered": 1, "passed_when_triggered": 0, "advisory": 1},
    }


def test_an_attempt_that_was_tried_again_counts_only_in_usage(report):
    assert report["usage"]["calls"] == 3
    assert report["errors"] == {"down": 1, "the agent raised": 1}
    assert report["failures"] == {"changes_missed": 1, "did_not_finish": 1, "infrastructure": 1, "not_best_option": 1}


def test_families_and_examples_point_at_their_episodes(report):
    assert {name: (each["passed"], each["episodes"]) for name, each in report["families"].items()} == {
        "market": (2, 2),
        "revise": (0, 2),
    }
    assert report["examples"]["changes_missed"] == {"task_id": "c", "repeat": 0}


def test_the_order_in_which_episodes_finished_changes_nothing(report, tmp_path):
    shuffled = standing(tmp_path, [HISTORY[0], *reversed(HISTORY[1:])])
    assert build_report("here", MANIFEST, shuffled, spent(HISTORY, ())) == report


def test_repeats_are_all_played_and_give_pass_hat_k(small_suite, tmp_path):
    report = errands.run(small_suite, "oracle", out=tmp_path / "run", repeats=3).report()
    assert (report["tasks"], report["episodes"], report["pass_hat_k"]) == (8, 24, {"1": 1, "2": 1, "3": 1})
    assert report["privileged"]
