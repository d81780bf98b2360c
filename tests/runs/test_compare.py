import json

import pytest
from msgspec.structs import replace

import errands
from errands.kinds.shop.suite import ShopSuite
from errands.models.endpoints import Endpoint
from errands.runs.compare import gate_failures
from tests.support.scores import scored_run


@pytest.fixture
def compare(tmp_path):
    def compare(a, b, kind="shop", **of_b):
        runs = scored_run(tmp_path / "a", a, kind=kind), scored_run(tmp_path / "b", b, kind=kind, **of_b)
        return errands.compare(*runs)

    return compare


def test_shop_runs_differ_by_pass_rate_with_the_reward_beside_it(compare, tmp_path):
    (pair,) = compare([0, 0, 1, 1, 0], [0.5, 1, "agent_error", 0.5, 0])["pairs"]
    assert (pair["a"], pair["b"]) == (str(tmp_path / "a"), str(tmp_path / "b"))
    assert (pair["difference"]["mean"], pair["reward"]["difference"]["mean"]) == (0.2, 0)
    assert (pair["won"], pair["lost"], pair["tied"], pair["verdict"]) == (["t0", "t1"], ["t2"], 2, "unclear")
    assert pair["tasks_to_settle"] == 118  # 2.8^2 * 0.6 / 0.2^2


def test_desk_runs_differ_by_score_with_latency_beside_it(compare):
    (pair,) = compare([0.5] * 30, [0.75] * 30, kind="desk", seconds=61)["pairs"]
    assert (pair["difference"]["mean"], pair["verdict"], pair["tasks_to_settle"]) == (0.25, "better", None)
    mean, low, high = pair["latency"]["difference"].values()
    assert 0 < low < mean == pytest.approx(60) and high >= mean


def test_repeats_are_averaged_within_a_task(compare):
    (pair,) = compare([0, 1], [[1, 1, 1, 0], [1, "environment_error", 1, 1]])["pairs"]
    assert (pair["tasks"], pair["difference"]["mean"]) == (2, 0.375)


def test_rounding_makes_no_win(compare):
    (pair,) = compare([[0.1, 0.2]], [0.15], kind="desk")["pairs"]
    assert (pair["tied"], pair["p"]) == (1, 1)


def test_unscored_episodes_are_left_out_and_said_to_be(compare):
    comparison = compare([1, 1, 1, 0.5], ["environment_error", None, [], 0.5], kind="desk")
    assert (comparison["pairs"][0]["tasks"], comparison["pairs"][0]["difference"]["mean"]) == (1, 0)
    assert [run["unscored"] for run in comparison["runs"]] == [0, 3]
    assert "3 unscored episodes" in comparison["warnings"][0]
    assert "has unscored episodes" in gate_failures(comparison, 1)[0]


def test_with_nothing_scored_there_is_no_difference(compare):
    (pair,) = compare([1], [None], kind="desk")["pairs"]
    assert (pair["difference"], pair["p"]) == ({"mean": None, "low": None, "high": None}, None)


def test_an_outside_client_owes_only_the_tasks_that_it_began(compare):
    comparison = compare([1, 0], [1, []], agent={"kind": "external"})
    assert (comparison["runs"][1]["unscored"], comparison["pairs"][0]["tasks"]) == (0, 1)


def test_the_gate_allows_a_loss_of_just_the_margin(compare):
    comparison = compare([1] * 10, [1] * 7 + [0] * 3)
    assert gate_failures(comparison, 0.3) == []
    assert gate_failures(comparison, 0.29)[0].endswith("by 0.3")


def test_the_gate_holds_later_runs_against_the_first_alone(tmp_path):
    scores = {"a": [1, 0, 0], "b": [1, 1, 1], "c": [1, 1, 0]}
    comparison = errands.compare(*(scored_run(tmp_path / name, each) for name, each in scores.items()))
    assert [pair["a"][-1] + pair["b"][-1] for pair in comparison["pairs"]] == ["ab", "ac", "bc"]
    assert (gate_failures(comparison, 0), comparison["warnings"]) == ([], [])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agent": {"privileged": True}}, "is privileged"),
        ({"shopper": Endpoint("reader", "http://models.test")}, "different shopper models (none and reader)"),
        ({"timeout": 5}, "different time limits"),
    ],
)
def test_unlike_conditions_are_warned_of(compare, change, words):
    (warning,) = compare([1], [1], **change)["warnings"]
    assert words in warning


def test_another_release_is_warned_of(tmp_path):
    a, b = scored_run(tmp_path / "a", [1]), scored_run(tmp_path / "b", [1])
    (a / "run.json").write_text(json.dumps(json.loads((a / "run.json").read_text()) | {"errands_version": "0.0.1"}))
    assert "different releases of Errands (0.0.1 and" in errands.compare(a, b)["warnings"][0]


def test_one_run_or_two_kinds_are_refused(tmp_path):
    shop, desk = scored_run(tmp_path / "a", [1]), scored_run(tmp_path / "b", [1], kind="desk")
    with pytest.raises(errands.InputError, match="two or more"):
        errands.compare(shop)
    with pytest.raises(errands.InputError, match=r"is a shop run and .* a desk run"):
        errands.compare(shop, desk)


def test_tasks_of_two_suites_are_matched_by_content_and_not_by_id(small_suite, tmp_path):
    def run(name, agent, tasks):
        renamed = [replace(task, id=f"mine-{number}") for number, task in enumerate(tasks)]
        return errands.run(ShopSuite(small_suite.catalog, renamed), agent, out=tmp_path / name)

    first, second, third = small_suite.tasks[:3]
    idle = run("idle", lambda episode: None, [first, second])
    comparison = errands.compare(idle, run("overlapping", "oracle", [third, first]))
    assert (comparison["pairs"][0]["tasks"], comparison["pairs"][0]["won"]) == (1, ["mine-1"])
    assert "scored in both runs are compared: 1, of 2" in comparison["warnings"][-1]
    with pytest.raises(errands.InputError, match="share no tasks"):
        errands.compare(idle, run("apart", "oracle", [third]))


def test_the_gate_holds_reward_to_the_margin_when_every_task_still_passes(compare):
    comparison = compare([1] * 6, [1] * 4 + [0.5] * 2)
    (failure,) = gate_failures(comparison, 0)
    assert failure.startswith("the reward of") and failure.endswith("by 0.1667")
    assert gate_failures(comparison, 0.17) == []


def test_the_gate_does_not_hold_latency_to_the_margin(compare):
    assert gate_failures(compare([1, 1], [1, 1], kind="desk", seconds=0.1), 0) == []


@pytest.mark.parametrize(("first", "later", "fails"), [(48, 5, 1), (48, 38, 1), (50, 40, 0), (5, 48, 0)])
def test_the_gate_needs_four_fifths_of_the_first_runs_tasks_to_pair(compare, first, later, fails):
    failures = gate_failures(compare([1] * first, [1] * later), 0)
    assert [f"only {later} of the {first} tasks" in failure for failure in failures] == [True] * fails
