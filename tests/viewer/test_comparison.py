import msgspec
import pytest

import errands
from errands.core.ledger import Entry
from errands.core.verdict import Verdict
from tests.support.scores import scored_run
from tests.support.viewer import Visitor, imported, part, rows, words

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize("sort", ["-created", "created"])
def test_the_older_of_two_ticked_runs_is_the_baseline(page, site, runs, sort):
    page.goto(f"{site}/?sort={sort}")
    page.get_by_label("Compare hasty").check()
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    page.get_by_label("Compare careful").check()
    page.get_by_role("button", name="Compare").click()

    (pair,) = errands.compare(runs / "careful", runs / "hasty")["pairs"]
    expect(page.locator(".stats")).to_contain_text("careful Baseline")
    expect(page.locator(".stats")).to_contain_text(f"\u2212{-100 * pair['difference']['mean']:.1f}")
    expect(page.locator("#tasks code")).to_have_text(sorted(pair["lost"]))
    page.go_back()
    expect(page.get_by_role("button", name="Compare")).to_be_enabled()


def test_a_tasks_episodes_lead_to_each_other_and_the_keys_stay_in_the_comparison(screen, site):
    screen.goto(f"{site}/compare?run=careful&run=hasty&show=lost")
    first, second, *_ = screen.locator("#tasks code").all_text_contents()
    screen.get_by_role("link", name="Failed 2 of 2").first.click()
    screen.get_by_role("link", name="The same task in careful").click()
    screen.wait_for_url(f"**/runs/careful/episode?task={first}*")
    screen.keyboard.press("]")
    screen.wait_for_url(f"**/runs/careful/episode?task={second}*")
    screen.get_by_role("link", name="Side by side").click()
    screen.wait_for_url(f"**/compare/task?*task={second}")

    left, right = (each.bounding_box() for each in screen.locator("#branches > section").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    expect(screen.locator("#branches [data-row]").first).to_contain_text("Shopper")
    screen.keyboard.press("[")
    screen.wait_for_url(f"**/compare/task?*task={first}")
    screen.keyboard.press("u")
    expect(screen.locator(".chip.on")).to_contain_text("Lost")
    expect(screen.locator("tr:focus-within code")).to_have_text(first)


def episode(reward, *steps):
    """A step is its argument, or its argument and its result."""
    steps = [step if isinstance(step, tuple) else (step, "ok") for step in steps]
    ledger = [
        Entry(number, number, "look", {"at": at}, msgspec.Raw(msgspec.json.encode({"saw": saw})))
        for number, (at, saw) in enumerate(steps, 1)
    ]
    return {"task_id": "t", "ledger": ledger, "verdict": Verdict(correct=reward > 0, reward=reward)}


def side_by_side(root, ours, theirs):
    imported(root, "a", "generic", *ours)
    imported(root, "b", "generic", *theirs)
    return Visitor(root).open("/compare/task", run=["a", "b"], task="t")


@pytest.mark.parametrize(
    ("theirs", "heading", "own_steps"),
    [
        ("xyw", "They part at step 3", [["3"], ["3"]]),
        (["x", ("y", "gone"), "z"], "They part at step 2", [["2", "3"], ["2", "3"]]),
        ("x", "They part at step 2", [["2", "3"], []]),
        ("", "They part at step 1", [["1", "2", "3"], []]),
        ("xyz", "They took the same steps", []),
    ],
)
def test_two_episodes_part_at_the_first_other_call_or_result(tmp_path, theirs, heading, own_steps):
    page = side_by_side(tmp_path, [episode(1.0, *"xyz")], [episode(0.0, *theirs)])
    assert words(page.xpath("//h1")[0]) == heading
    assert [each.xpath(".//a[@class='node']/text()") for each in page.xpath("//*[@id='branches']/*")] == own_steps


@pytest.mark.parametrize(("kind", "card"), [("retail", "proposal"), ("shop", "product")])
def test_a_step_is_drawn_beside_another_as_on_its_own_page(tmp_path, kind, card):
    suite = errands.compose(1, kind=kind, **{"level": 1, "families": "basket"} if kind == "retail" else {})
    errands.run(suite, lambda episode: None, out=tmp_path / "a")
    errands.run(suite, "oracle", out=tmp_path / "b")
    visitor, task = Visitor(tmp_path), suite.tasks[0].id
    own, both = visitor.open("/runs/b/episode", task=task), visitor.open("/compare/task", run=["a", "b"], task=task)
    steps = [[words(each) for each in page.xpath("//ol[@class='timeline']/li[@data-row]")] for page in (own, both)]
    assert steps[0] == steps[1]
    assert len(both.find_class(card)) == len(own.find_class(card)) > 0
    assert "Has the answers" in part(both, "results")
    assert "/runs/a/style.css" in both.xpath("//link/@href")


def test_long_episodes_are_shown_around_where_they_part(tmp_path):
    page = side_by_side(tmp_path, [episode(1.0, *"x" * 400)], [episode(0.0, *"x" * 250, "y")])
    assert part(page, "shared").startswith("250 steps in common The last 100 are shown 151")
    assert len(rows(page)) == 100 + 100 + 1
    (more,) = page.xpath("//a[text()='50 more steps']/@href")
    assert Visitor(tmp_path).open(more).xpath("//*[@id='step-351']")


def test_of_several_tries_those_that_differ_are_shown(tmp_path):
    page = side_by_side(tmp_path, [episode(0.0, "x"), episode(1.0, "y")], [episode(0.0, "x")] * 2)
    assert [words(each) for each in page.xpath("//*[@id='results']//p/*[contains(@class, 'badge')]")] == [
        "Passed",
        "Failed",
    ]


def test_a_crash_is_not_worded_as_a_mistake_of_the_agents(small_suite, tmp_path):
    errands.run(small_suite, lambda episode: None, out=tmp_path / "quits")
    errands.run(small_suite, lambda episode: 1 / 0, out=tmp_path / "crashes")
    page = Visitor(tmp_path).open("/compare", run=["quits", "crashes"], show="tied")
    assert rows(page)[0].xpath("./td/small/text()") == [
        "It neither ordered nor abstained",
        "It crashed or ran out of time",
    ]


def test_unscored_episodes_are_counted_in_the_list_and_the_comparison(small_suite, tmp_path):
    for name in "ab":
        errands.run(small_suite, "oracle", out=tmp_path / name)
    (ledgers := tmp_path / "b/ledgers.jsonl").write_bytes(ledgers.read_bytes()[:-9])
    visitor = Visitor(tmp_path)
    assert "8 episodes, 1 unscored" in part(visitor.open("/"), "run-b")
    assert visitor.open("/compare", run=["a", "b"]).xpath("//main/p/code/text()") == ["errands report"]


def test_a_warning_calls_a_run_by_its_name_and_not_its_path(tmp_path):
    scored_run(tmp_path / "a", [1.0], agent={"privileged": True})
    scored_run(tmp_path / "b", [0.0])
    page = Visitor(tmp_path).open("/compare", run=["a", "b"])
    assert words(page.xpath("//main/p")[0]).startswith("a is privileged")


def test_a_task_that_the_runs_do_not_share_gets_a_page_that_says_so(visitor):
    assert "not both scored" in words(visitor.open("/compare/task", 404, run=["careful", "hasty"], task="none"))
