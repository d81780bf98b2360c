import re
import shutil

import httpx2
import msgspec
import pytest

import errands
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.core.verdict import Verdict
from errands.runs.external import OpenRun
from tests.support import shop
from tests.support.command import errands as command
from tests.support.command import launch
from tests.support.scores import scored_run
from tests.support.viewer import Visitor, imported, part, rows, words


def names(page):
    return page.xpath("//a[contains(@class, 'whole')]/text()")


def total(page):
    return int(re.match(r"[\d,]+", words(page.xpath("//section//h2")[0]))[0].replace(",", ""))


def test_the_runs_sort_by_any_column_either_way(visitor):
    by_score = visitor.open("/", sort="-score")
    assert names(by_score) == ["careful", "hasty"]
    assert names(visitor.open(by_score.xpath("//th[@aria-sort]/a/@href")[0])) == ["hasty", "careful"]
    assert names(visitor.open("/", sort="-episodes")) == ["hasty", "careful"]
    assert all(len(rows(visitor.open(link))) == 2 for link in by_score.xpath("//thead//a/@href"))


def test_every_bar_leads_to_as_many_episodes_as_the_report_counts(visitor, runs):
    report, page = errands.load_run(runs / "hasty").report(), visitor.open("/runs/hasty")
    checks = {name: each["failed"] for name, each in report["checks"].items()}
    expected = {f"failure={name}": each["episodes"] for name, each in report["causes"].items()}
    expected |= {f"family={name}": each["episodes"] for name, each in report["families"].items()}
    expected |= {f"check={name}": failed for name, failed in checks.items() if failed and name != "final_in_stock"}
    links = page.xpath("//*[contains(@class, 'chart')]//a/@href")
    assert {link.partition("?")[2]: total(visitor.open(link)) for link in links} == expected
    assert f"Pass rate {report['pass_rate']['mean']:.0%}" in words(page)


def test_filters_and_search_narrow_each_other(visitor, small_suite):
    task = next(task for task in small_suite.tasks if task.family == "priority")
    assert total(visitor.open("/runs/hasty/episodes", q=task.goal_text[:80].upper(), status="failed")) == 2
    assert not rows(visitor.open("/runs/hasty/episodes", q=task.id, status="passed"))
    assert not rows(visitor.open("/runs/hasty/episodes", family="priority", status="passed"))


def test_search_finds_reasons_and_errors_and_shows_the_one_that_it_found(tmp_path):
    reasons = {"size": "Wrong size.", "price": "Over the Budget."}
    failed = Verdict(correct=False, reward=0.0, checks=dict.fromkeys(reasons, False), reasons=reasons)
    crashed = {"verdict": Verdict.of_error("agent_error"), "error": "KeyError: 'sku'"}
    passed = {"task_id": "t0", "verdict": Verdict(correct=True, reward=1.0)}
    imported(tmp_path, "a", "generic", {"verdict": failed}, crashed, passed)
    visitor = Visitor(tmp_path)

    def found(q):
        return [words(row.xpath(".//*[@class='reason']")[0]) for row in rows(visitor.open("/runs/a/episodes", q=q))]

    assert found("wrong size") == ["Wrong size."]
    assert found("BUDGET do") == ["Over the Budget."]
    assert found("keyerror") == ["KeyError: 'sku'"]
    assert found("keyerror budget") == []


def test_pages_hold_every_episode_once_worst_first(tmp_path):
    scored_run(tmp_path / "a", [[number / 100, "environment_error"] for number in range(60)])
    visitor, link, seen = Visitor(tmp_path), ["/runs/a/episodes"], []
    while link:
        page = visitor.open(link[0])
        seen += [(row.xpath(".//a/@href")[0], words(row[2])) for row in rows(page)]
        link = page.xpath("//a[@rel='next']/@href")
    assert len(dict(seen)) == 120
    assert [reward for _, reward in seen] == [f"{number / 100:.2f}" for number in range(60)] + ["\u2013"] * 60
    assert "60 episodes unscored" in words(visitor.open("/runs/a"))


def test_a_long_episode_comes_a_page_at_a_time_and_a_failed_check_finds_its_page(tmp_path):
    ledger = [Entry(step, step, "look", {"n": step}, msgspec.Raw(b"{}")) for step in range(1, 5001)]
    verdict = Verdict(correct=False, reward=0.0, checks={"c": False}, reasons={"c": "It slipped."}, steps={"c": 4321})
    imported(tmp_path, "a", "generic", {"ledger": ledger, "verdict": verdict})
    first = (visitor := Visitor(tmp_path)).open("/runs/a/episode", task="t0")
    assert len(first.xpath("//ol[@class='timeline']/li[@id]")) == 100
    (link,) = first.xpath("//*[@id='findings']//a/@href")
    assert first.xpath("//*[@class='strip']/a[contains(@class, 'bad')]/@href") == [link]
    assert "It slipped." in part(visitor.open(link), "step-4321")


def test_a_damaged_run_is_named_and_hides_no_other(tmp_path):
    for name in ("good", "torn", "newer"):
        scored_run(tmp_path / name, [1.0])
    (tmp_path / "torn" / "verdicts.jsonl").write_text("{oops\n")
    (tmp_path / "newer" / "run.json").write_text('{"format_version": 99}')
    page = (visitor := Visitor(tmp_path)).open("/")
    assert names(page) == ["good"]
    assert "verdicts.jsonl, line 1" in words(page)
    assert "upgrade Errands" in words(visitor.open("/runs/newer", 422))


def test_a_run_that_is_made_again_under_its_name_is_read_again(tmp_path):
    visitor = Visitor(scored_run(tmp_path / "a", [1.0]).parent)
    assert "Pass rate 100%" in words(visitor.open("/runs/a"))
    shutil.rmtree(tmp_path / "a")
    visitor.open("/runs/a", 404)
    scored_run(tmp_path / "a", [0.0, 0.0])
    assert "Pass rate 0%" in words(visitor.open("/runs/a"))


def test_runs_with_any_names_have_addresses_of_their_own(tmp_path):
    given = ["a b", "a-b", "a~b", "a/b", "50% #1?", "\u65e5\u672c"]
    for name in given:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        scored_run(tmp_path / name, [1.0])
    links = Visitor(tmp_path).open("/").xpath("//a[contains(@class, 'whole')]/@href")
    later = Visitor(tmp_path)  # As from a bookmark.
    assert sorted(later.open(link).xpath("//h1/text()")[0].strip() for link in links) == sorted(given)


def test_a_run_is_running_only_while_a_process_writes_it(small_suite, tmp_path):
    with launch("serve", small_suite.folder, "--out", tmp_path / "a", "--port", 0) as server:
        try:
            assert "Serving" in server.stderr.readline()
            assert "Running" in words((visitor := Visitor(tmp_path)).open("/"))
        finally:
            server.kill()
    assert "Running" not in words(visitor.open("/"))


def test_an_episode_that_a_kill_cut_short_is_shown_from_its_journal(tmp_path):
    with OpenRun(shop.seal(shop.task(shop.USUAL)), tmp_path / "live", "client") as run:
        shop.send(run.start("t"), shop.add(shop.NORRA))
        shutil.copytree(tmp_path / "live", tmp_path / "killed")
    page = Visitor(tmp_path).open("/runs/killed/episode", task="t")
    assert "Interrupted" in part(page, "heading")
    assert "Added Fjord Rain Jacket" in part(page, "step-1")


@pytest.mark.parametrize(
    ("address", "status", "says"),
    [
        ("/runs/nobody", 404, "holds no run named nobody"),
        ("/runs/hasty/episode?task=none", 404, "has no episode of a task 'none'"),
        ("/runs/hasty/episode", 400, "task: Field required"),
        ("/runs/hasty/episodes?page=x", 400, "page: "),
        ("/runs/hasty/episodes?sort=x", 422, "choose from worst"),
        ("/compare?run=hasty", 422, "tick two"),
        ("/docs", 404, "no such page"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(visitor, address, status, says):
    assert says in words(visitor.open(address, status))


def test_runs_of_two_kinds_are_not_compared(tmp_path):
    scored_run(tmp_path / "a", [1.0])
    imported(tmp_path, "b", "desk", {})
    assert "compare runs of one kind" in words(Visitor(tmp_path).open("/compare", 422, run=["a", "b"]))


def test_other_tools_trajectories_open_where_they_lie(shared):
    visitor = Visitor(shared / "data" / "atif")
    episodes = {}
    for path in (shared / "data" / "atif").glob("*.json"):
        (link,) = visitor.open(f"/runs/{path.name}").xpath("//a[contains(@class, 'whole')]/@href")
        episodes[path.stem] = visitor.open(link)
    assert "File created successfully" in part(episodes["openhands_v1.5"], "step-1")
    assert "mkdir test_dir" in part(episodes["terminus2_subagent_refs_v1.7"], "call-1")  # It calls no tool.


def test_a_path_with_nothing_to_show_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("No run.")
    for path in (tmp_path, tmp_path / "notes.txt", tmp_path / "absent"):
        with pytest.raises(InputError, match=re.escape(str(path))):
            Visitor(path)


def test_the_command_serves_on_loopback_until_it_is_stopped(runs):
    with launch("view", runs, "--port", 0) as viewer:
        try:
            url, port = re.search(r"(http://127\.0\.0\.1:(\d+))$", viewer.stderr.readline().strip()).groups()
            assert "hasty" in httpx2.get(f"{url}/runs/hasty", trust_env=False).text
            assert "choose another port" in command("view", runs, "--port", port, status=2).stderr
        finally:
            viewer.terminate()
        assert (viewer.stderr.read(), viewer.wait()) == ("", 0)
