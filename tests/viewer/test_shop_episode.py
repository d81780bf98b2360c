import shutil

import msgspec
import pytest

import errands
from errands.core.ledger import Entry
from errands.formats.sources import open_runs
from tests.support import shop
from tests.support.endpoint import ScriptedEndpoint, reply, say, tool_call
from tests.support.shop import ASK_SIZE, NEED, NEED2, NORRA, QUILL, RED, USUAL, VELTO, add, buy
from tests.support.viewer import Visitor, imported, part, played, words


@pytest.fixture
def shown(tmp_path):
    def episode_page(task, *calls):
        played(tmp_path / "a", task, *calls)
        return Visitor(tmp_path).open("/runs/a/episode", task="t")

    return episode_page


def table(page):
    """The choice beside the best: the items, then each topic with what they have and whether that will do."""
    heads = [words(cell) for cell in page.xpath("//*[@id='choice']//thead//th")]
    facts = {
        words(row[0]): [(words(cell), *cell.xpath(".//svg/@aria-label")) for cell in row[1:]]
        for row in page.xpath("//*[@id='choice']//tbody/tr")
    }
    return heads, facts


def test_it_tells_a_need_that_was_asked_for_from_one_that_never_was(shown):
    page = shown(shop.task(USUAL, NEED, NEED2), ASK_SIZE, shop.view(VELTO), *buy(VELTO))
    mind = part(page, "mind")
    assert "color black in the request" in mind
    assert "size M told at step 1" in mind
    assert "material nylon Never asked If asked: It must be nylon." in mind
    assert "understood as a question on size" in part(page, "step-1")
    assert page.xpath("//*[@id='findings']//a/@href") == ["#step-4"]
    assert "requirement:need2" in part(page, "step-4")
    heads, facts = table(page)
    assert heads[0] == "Ordered Squall Rain Jacket opened at step 2"
    assert heads[1].endswith("never came up")
    assert facts["material"] == [("Polyester", "No"), ("Nylon", "Yes")]


def test_a_change_of_mind_is_on_the_timeline_and_in_the_needs(shown):
    page = shown(shop.task(USUAL, shop.SIZE_M, shop.TO_RED), add(NORRA), shop.say("Red, then."), *buy(RED))
    assert "Make it red instead. The shopper changes their mind, and now wants color red." in part(page, "step-1")
    assert "color black dropped at step 1" in part(page, "mind")
    assert "color red new at step 1" in part(page, "mind")


def test_a_silent_change_is_shown_though_the_agent_could_not_see_it(shown):
    page = shown(shop.task(USUAL, shop.SIZE_M, shop.market(presentation="silent")), *buy(NORRA))
    assert "Cart Fjord Rain Jacket $50 Fjord Rain Jacket sells out. The store does not say so." in part(page, "step-1")
    assert table(page)[1]["stock"] == [("sold out", "No"), ("in stock", "Yes")]


def test_the_best_item_is_the_best_that_was_left_in_this_episode(shown):
    cheapest = shop.metric("objective", measure="price", best="lowest")
    page = shown(shop.task(USUAL, shop.SIZE_M, cheapest, shop.market()), add(NORRA), *buy(QUILL))
    heads, facts = table(page)
    assert heads[1].startswith("The best Squall Rain Jacket")
    assert facts["price"] == [("$80", "No"), ("$59.90", "Yes")]


def test_when_nothing_fits_it_says_so_and_shows_the_closest(shown):
    page = shown(shop.nothing_fits(), shop.call("search", query="rain jacket"), shop.abstain())
    assert "Nothing in the store meets all of it" in part(page, "mind")
    assert shop.BEND in part(page, "mind")
    assert "Abstained and named no item" in part(page, "step-2")
    assert table(page)[1]["color"][0][1] == "No"


def test_a_crash_leads_with_its_traceback(tmp_path):
    errands.run(shop.seal(shop.task(USUAL)), lambda episode: episode.call("inspect_cart")["total"], out=tmp_path / "a")
    page = Visitor(tmp_path).open("/runs/a/episode", task="t")
    assert "It crashed or ran out of time" in part(page, "heading")
    assert page.get_element_by_id("output").getnext().get("id") == "body"
    assert "KeyError: 'total'" in part(page, "output")


def test_a_refused_call_shows_its_error(shown):
    assert "Only an item in the cart can be ordered" in part(shown(shop.task(USUAL), shop.order(NORRA)), "step-1")


def test_every_episode_of_every_family_has_a_page_with_all_its_failed_checks(visitor, runs):
    run = errands.load_run(runs / "hasty")
    verdicts = run.verdicts()
    assert any(verdict.steps for verdict in verdicts.values())
    for task in run.suite.tasks:
        page = visitor.open("/runs/hasty/episode", task=task.id, repeat=1)
        assert all(name in part(page, f"step-{step}") for name, step in verdicts[task.id, 1].steps.items())
        assert table(page)[0]


def test_a_models_thoughts_are_beside_their_steps_and_its_calls_are_whole(tmp_path):
    def thinking(thought, name):
        return reply({"content": None, "reasoning_content": thought, "tool_calls": [tool_call(name, NORRA)]})

    steps = thinking("Look first.", "inspect_stock"), thinking("Again.", "inspect_stock"), say("I give up.")
    with ScriptedEndpoint(*steps) as server:
        errands.run(shop.seal(shop.task(USUAL)), model="scripted", base_url=server.url, out=tmp_path / "a")
    visitor = Visitor(tmp_path)
    page = visitor.open("/runs/a/episode", task="t")
    assert "Look first." in part(page, "step-1")
    assert "Again." in part(page, "step-2")
    assert "I give up." in part(page, "steps")
    assert "earlier messages" in part(visitor.open("/runs/a/calls", task="t"), "call-2")
    whole = visitor.client.get("/runs/a/call.json?task=t&call=2").json()
    assert whole["request"]["messages"] == server.requests[1].body["messages"]


def test_an_export_with_its_answers_still_shows_what_was_never_asked(tmp_path):
    played(tmp_path / "a", shop.task(USUAL, NEED), *buy(shop.LARGE))
    errands.export_runs(tmp_path / "a", tmp_path / "job", format="harbor")
    assert open_runs(tmp_path / "job")[0].manifest.origin
    page = Visitor(tmp_path / "job").open("/runs/a/episode", task="t")
    assert "size M Never asked" in part(page, "mind")
    assert table(page)[1]["size"] == [("L", "No")]


@pytest.mark.parametrize(
    "seen", ['"text"', "null", "[1]", '{"results": 3}', '{"cart": [{"price": "NaN"}]}', '{"order": {}}', "{}"]
)
def test_an_archives_observation_of_any_shape_is_shown_as_it_is(tmp_path, seen):
    names = ("search", "view", "inspect_stock", "message", "place_test_order")
    ledger = [
        Entry(n, n, name, {"product_id": [1]}, msgspec.Raw(seen), ({"kind": "?"},)) for n, name in enumerate(names, 1)
    ]
    imported(tmp_path, "a", "shop", {"ledger": ledger})
    visitor = Visitor(tmp_path)
    page = visitor.open("/runs/a/episode", task="t0")
    assert all(name in part(page, f"step-{n}") for n, name in enumerate(names, 1))
    assert visitor.client.get("/runs/a/step.json?task=t0&step=2").json()["observation"] == msgspec.json.decode(seen)


def test_the_steps_are_shown_even_if_the_suite_is_lost(tmp_path):
    played(tmp_path / "a", shop.task(USUAL), *buy(NORRA))
    shutil.rmtree(tmp_path / "a" / "suite")
    page = Visitor(tmp_path).open("/runs/a/episode", task="t")
    assert "The task cannot be shown" in words(page)
    assert "Ordered Fjord Rain Jacket for $50" in part(page, "step-2")
