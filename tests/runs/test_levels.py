"""Pass rates by level, the horizon and effort: in the report, in a comparison and on the page."""

import math
import random

import pytest

import errands
from errands.runs.levels import horizon, horizon_text
from tests.support.viewer import Visitor, part, words

LEVELS = (1, 2, 4, 8, 16, 32)


def test_the_interval_of_a_horizon_covers_the_true_one():
    rng, covered = random.Random(0), 0
    for _ in range(40):
        chances = {level: 1 / (1 + math.exp(1.5 * math.log2(level / 6))) for level in LEVELS}
        found = horizon({level: (sum(rng.random() < p for _ in range(20)), 20) for level, p in chances.items()})
        assert found["bound"] is None
        assert 3 < found["level"] < 12
        covered += found["low"] <= 6 <= found["high"]
    assert covered >= 35


@pytest.mark.parametrize(
    ("passes", "text"),
    [
        ((10, 10, 9), "above level 16"),
        ((6, 7, 6), "above level 16"),
        ((4, 1, 0), "below level 1"),
        ((0, 0, 0), "below level 1"),
        ((9, 5, 1), "level 4 (95% interval 2 to 7.8)"),
    ],
)
def test_a_run_that_never_crosses_a_half_has_only_a_bound(passes, text):
    assert horizon_text(horizon({level: (n, 10) for level, n in zip((1, 4, 16), passes, strict=True)})) == text


@pytest.fixture(scope="module")
def root(private_cache, tmp_path_factory):
    """`tiring` takes one more call than the oracle up to level 2, and crashes above it."""
    root = tmp_path_factory.mktemp("levels")
    suite = errands.compose(6, kind="retail", level=(1, 2, 8), families=("reorder", "aftercare"))
    tasks = {task.request: task for task in suite.tasks}

    def tiring(episode):
        assert tasks[episode.request].level <= 2
        for call in [{"name": "help", "args": {}}, *tasks[episode.request].solution]:
            episode.step(call)

    errands.run(suite, "oracle", out=root / "oracle")
    errands.run(suite, tiring, out=root / "tiring")
    return root


def test_a_crash_counts_against_its_level(root):
    report = errands.load_run(root / "tiring").report()
    rates = {level: (each["tasks"], each["pass_rate"]["mean"]) for level, each in report["levels"].items()}
    assert rates == {"1": (2, 1), "2": (2, 1), "8": (2, 0)}
    assert 2 < report["horizon"]["level"] < 8
    assert report["progress"]["mean"] == pytest.approx(4 / 6)
    assert (report["effort"]["passes"], report["effort"]["tokens"]) == (4, None)
    assert [name for name in report["checks"] if name.startswith("decision")] == ["decision"]


def test_effort_is_compared_on_the_tasks_that_both_passed(root):
    effort = errands.compare(root / "oracle", root / "tiring")["pairs"][0]["effort"]
    assert effort["tasks"] == 4
    assert effort["b"]["calls"] - effort["a"]["calls"] == 1
    assert effort["b"]["turns"] == effort["a"]["turns"] > 0


def test_the_viewer_plots_the_levels_and_shows_a_visit_with_its_decisions(root):
    visitor = Visitor(root)
    overview = visitor.open("/runs/tiring")
    assert len(overview.xpath("//svg[@class='levels']//circle")) == 3
    assert "Horizon, where it passes half: level" in words(overview)
    task = next(each for each in errands.load_run(root / "oracle").suite.tasks if each.family == "reorder")
    page = visitor.open("/runs/oracle/episode", task=task.id)
    assert all(each.where[1:] in part(page, "decisions") for each in task.decisions)
    assert page.xpath("//div[@class='proposal']")
    assert "Yes, go ahead." in part(page, "steps")
