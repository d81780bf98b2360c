"""A report blames an agent for what it did, on a terminal and in the viewer."""

import pytest

import errands
from tests.support import shop
from tests.support.command import errands as command
from tests.support.viewer import Visitor, played, words

TASK = shop.task(shop.USUAL, shop.NEED)


def said(folder, task, *calls):
    """The report, its text and its page."""
    run = played(folder / "run", task, *calls)
    visitor = Visitor(folder)
    return run.report(), " ".join(command("report", run.path).stdout.split()), words(visitor.open("/runs/run"))


def test_an_episode_with_no_order_fails_no_check_on_the_item(tmp_path):
    report, text, page = said(tmp_path, TASK, shop.view(shop.NORRA))
    assert "within_budget" not in text
    assert "1 failed" not in page
    assert {check["failed"] for check in report["checks"].values()} == {0}


@pytest.mark.parametrize(
    ("task", "asked", "cause", "advice"),
    [
        (TASK, [shop.ASK_SIZE], "told_and_ignored", "Keep what the shopper answers"),
        (TASK, [], "never_asked", "Ask whether there is anything else"),
        (shop.task(shop.USUAL, shop.CHOICE), [shop.ASK_PRIORITY], "told_and_ignored", "Keep what the shopper answers"),
        (shop.task(shop.USUAL, shop.CHOICE), [], "never_asked", "Ask whether there is anything else"),
        (shop.nothing_fits(), [shop.ASK_SIZE], "should_have_abstained", "ask what can bend, and abstain"),
    ],
)
def test_ignoring_an_answer_is_told_apart_from_never_asking(tmp_path, task, asked, cause, advice):
    item = shop.GREEN_LARGE if "abstain" in task["situation"] else shop.LARGE
    report, text, page = said(tmp_path, task, *asked, *shop.buy(item))
    assert advice in text
    assert advice in page
    assert (list(report["causes"]), report["failures"]) == ([cause], {"needs_not_found": 1})
    assert report["checks"].get("in_stock", {"failed": 0})["failed"] == 0
    assert report["failed_calls"] is None


@pytest.mark.parametrize(
    ("calls", "error"),
    [
        ([shop.call("view", product_id=f"p{n}") for n in range(3)], "There is no product `p0`"),
        ([shop.call(f"find{n}") for n in range(3)], "There is no tool `find0`"),
    ],
)
def test_a_run_whose_calls_mostly_failed_gives_the_commonest_error(tmp_path, calls, error):
    _, text, page = said(tmp_path, TASK, shop.order(shop.NORRA), shop.view(shop.NORRA), *calls)
    for each in (text, page):
        assert f"4 of 5 tool calls failed. The commonest error, 3 times: {error}" in each
        assert "Mend the calls that failed" in each


def test_runs_reported_as_a_whole_have_their_failed_calls_and_causes(tmp_path):
    for name in "ab":
        played(tmp_path / "runs" / name, TASK, shop.call("find"))
    report = errands.report(tmp_path / "runs")
    assert report["failed_calls"]["failed"] == 2
    assert report["causes"]["did_not_finish"]["example"]["run"].endswith("a")
