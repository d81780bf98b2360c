"""The ten tools: what each shows, and what each refuses."""

import json

import pytest

from tests.support import shop as s
from tests.support.shop import NORRA, USUAL, VELTO, abstain, add, call, order, play, say, send, task

USD = {"currency": "USD"}
NORRA_NOW = NORRA | USD | {"price": 50, "in_stock": True}
NORRA_IN_CART = NORRA | USD | {"price_at_add": 50, "current_price": 50, "in_stock": True}


@pytest.fixture
def episode():
    return play(task(USUAL))


def ids(seen):
    return [row["product_id"] for row in seen["results"]]


def test_the_tools_have_the_published_names_and_arguments(episode):
    specs = [tool["function"] for tool in episode.tools]
    assert {spec["name"]: set(spec["parameters"]["properties"]) for spec in specs} == {
        "search": {"max_price", "query", "k", "in_stock", "page"},
        "filter": {"category", "brand", "max_price", "in_stock", "k", "sort", "page"},
        "view": {"product_id"},
        "compare": {"product_ids"},
        "inspect_stock": {"product_id", "sku"},
        "inspect_cart": set(),
        "add_to_cart": {"product_id", "sku"},
        "remove_from_cart": {"product_id", "sku"},
        "message": {"content"},
        "place_test_order": {"product_id", "sku", "justification", "abstain"},
    }


def test_the_tools_give_the_call_budget_and_nothing_else_about_the_task(episode):
    assert play(s.nothing_fits()).tools == play(task(USUAL, s.TO_RED, s.CLAIMS)).tools == episode.tools
    assert "You have 40 calls" in json.dumps(episode.tools)
    assert "You have 30 calls" in json.dumps(play(task(USUAL, max_calls=30)).tools)


def test_a_result_is_a_product_shown_by_its_cheapest_variant(episode):
    row = {"product_id": "fjord", "title": "Fjord Rain Jacket", "brand": "Norra", **USD}
    assert episode.call("search", query="fjord") == {
        "results": [row | {"sku": "blue-M", "price": 45, "in_stock": False}]
    }
    assert episode.call("search", query="fjord", in_stock=True) == {"results": [row | NORRA_NOW]}


def test_search_puts_the_best_match_first(episode):
    found = ids(episode.call("search", query="polyester rain jackets"))
    assert (found[0], found[-1]) == ("squall", "hat")


@pytest.mark.parametrize(
    "query",
    ["fjord AND", '"fjord', "-fjord", "fjord^", "id:fjord", "(fjord OR", "fjord*", "[fjord TO", "fjord\x00\\", "FJÖRD"],
)
def test_search_takes_query_syntax_as_plain_words(episode, query):
    assert ids(episode.call("search", query=query)) == ["fjord"]


@pytest.mark.parametrize("query", ["", "  ", "*", "the", "NOT", "\U0001f327", "傘", "z" * 60_000, 404], ids=range(9))
def test_a_search_that_matches_nothing_is_not_an_error(episode, query):
    assert episode.call("search", query=query) == {"results": []}


@pytest.mark.parametrize(("name", "args"), [("search", {"query": "mug"}), ("filter", {"category": "Mugs"})])
@pytest.mark.parametrize(("k", "size"), [(None, 10), ("4", 4), (10, 10), (50, 10)])
@pytest.mark.parametrize("in_stock", [False, True])
def test_pages_of_at_most_ten_show_everything_once(episode, name, args, k, size, in_stock):
    pages = [ids(episode.call(name, **args, k=k, page=page, in_stock=in_stock)) for page in range(1, 9)]
    mugs = [str(100 + number) for number in range(25) if number % 5 != 4 or not in_stock]
    assert pages == [mugs[start : start + size] for start in range(0, 8 * size, size)]


@pytest.mark.parametrize(
    ("args", "found"),
    [
        ({"category": "rain jacket"}, ["squall", "mist", "mist2", "fjord", "drizzle", "summit"]),
        ({"category": "Clothing > Rain Jackets", "in_stock": True, "max_price": 50}, ["squall", "mist2", "fjord"]),
        ({"category": "Clothing", "max_price": "$80"}, ["squall", "mist", "mist2", "fjord", "drizzle"]),
        ({"brand": "NORRA", "max_price": 80.01}, ["hat", "fjord", "summit"]),
        ({"brand": "Norra", "sort": "price_desc"}, ["summit", "fjord", "hat"]),
        ({"category": "Hats", "brand": " ", "max_price": "", "sort": "", "in_stock": None}, ["hat"]),
        ({"category": "Hats", "brand": "Velto"}, []),
        ({"max_price": 0}, []),
    ],
)
def test_filter_lists_all_that_passes_by_price(episode, args, found):
    seen = episode.call("filter", **args)
    assert (ids(seen), seen["total"]) == (found, len(found))
    assert "hint" not in seen


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ({"category": "Jackets"}, "There is no such category. Near it: Rain Jackets."),
        ({"category": "Muggs"}, "There is no such category. Near it: Mugs."),
        ({"category": "zzz"}, "There is no such category. `view` shows a product's own."),
        ({"category": "Hats", "brand": "Acme"}, "There is no such brand in this store."),
    ],
)
def test_a_wrong_name_does_not_look_like_an_empty_category(episode, args, hint):
    assert episode.call("filter", **args) == {"results": [], "total": 0, "hint": hint}


def test_view_shows_the_whole_page(episode):
    assert episode.call("view", product_id="mist") == {
        "product_id": "mist",
        "source_id": "mist",
        "title": "Mist Rain Jacket",
        "brand": "Velto",
        "category_path": ["Clothing", "Rain Jackets"],
        "facts": {
            "Material": "Nylon",
            "Rating": "3.0",
            "Pocket Depth": "12 cm",
            "Packable": "Yes",
            "Features": ["Taped seams", "Vents"],
        },
        "variants": [
            {"sku": "black-M", "options": {"Colour": "Black", "Size": "M"}, "price": 42, **USD, "in_stock": False}
        ],
    }


def test_compare_shows_up_to_five_views_and_takes_numeric_ids(episode):
    views = [episode.call("view", product_id=number) for number in range(100, 105)]
    assert [page["product_id"] for page in views] == ["100", "101", "102", "103", "104"]
    assert episode.call("compare", product_ids=list(range(100, 105))) == {"compared": views}


def test_a_price_is_an_exact_json_number(episode):
    assert '"price":59.90,' in episode.step([s.inspect(VELTO)])[0]["content"]
    assert episode.call("inspect_stock", **NORRA) == NORRA_NOW


def test_the_cart_holds_each_variant_once_until_it_is_removed(episode):
    assert episode.call("inspect_cart") == {"cart": []}
    assert send(episode, add(NORRA), add(NORRA)) == {"added": NORRA_NOW, "cart": [NORRA_IN_CART]}
    assert [line["product_id"] for line in send(episode, add(VELTO))["cart"]] == ["fjord", "squall"]
    assert send(episode, s.remove(VELTO)) == episode.call("inspect_cart") == {"cart": [NORRA_IN_CART]}


def test_an_order_ends_the_episode(episode):
    assert send(episode, *s.buy(NORRA)) == {
        "order": {"target": NORRA, "price_at_order": 50, **USD, "in_stock_at_order": True},
        "status": "placed",
    }
    assert episode.done


@pytest.mark.parametrize("closest", [None, NORRA, s.item("", "")])
def test_abstaining_needs_no_cart_and_ends_the_episode(episode, closest):
    assert send(episode, abstain(closest)) == {"order": None, "status": "abstained"}
    assert episode.done


def test_an_out_of_stock_variant_can_be_added_and_ordered(episode):
    assert send(episode, add(s.SOLD_OUT))["added"]["in_stock"] is False
    assert send(episode, order(s.SOLD_OUT))["status"] == "placed"
    assert not episode.verdict().correct


@pytest.mark.parametrize(
    ("calls", "error"),
    [
        ([call("view", product_id="Fjord Rain Jacket")], "There is no product `Fjord Rain Jacket`."),
        ([call("compare", product_ids=["fjord", "x"])], "There is no product `x`."),
        ([call("compare", product_ids=["fjord"] * 6)], "at most 5 items"),
        ([add(s.item("fjord", "green-L"))], "Product `fjord` has no variant `green-L`."),
        ([call("add_to_cart", product_id="fjord")], "needs `sku`"),
        ([s.remove(NORRA)], "not in the cart"),
        ([call("search", query="mug", k=0)], "`k` must be at least 1"),
        ([call("filter", page=101)], "`page` must be at most 100"),
        ([call("filter", max_price=-1)], "`max_price` must be at least 0"),
        ([call("filter", color="black")], "has no argument `color`"),
        ([call("search", query="x" * 65_536)], "larger than 64 KB"),
        ([say("x" * 2001)], "the limit is 2000"),
        ([call("grade")], "There is no tool `grade`."),
        ([call("place_test_order")], "needs both"),
        ([call("search", query="hat", max_price="cheap")], "`max_price` must be a number"),
        ([call("filter", max_price="5k")], "`max_price` must be a number"),
        ([call("place_test_order", abstain=True, product_id="fjord")], "needs both"),
        ([abstain(s.item("x", "y"))], "There is no product `x`."),
        ([order(NORRA)], "Only an item in the cart can be ordered."),
        ([add(NORRA), order(s.LARGE)], "Only an item in the cart can be ordered."),
        ([add(NORRA), s.remove(NORRA), order(NORRA)], "Only an item in the cart can be ordered."),
        ([add(NORRA), order(NORRA, {"price": {"amount": 50}})], "`value` must be a single"),
        ([[add(NORRA), order(NORRA)]], "has just been added"),
        ([add(NORRA), [add(NORRA), order(NORRA)]], "has just been added"),
        ([add(NORRA), [say("Ordering now."), order(NORRA)]], "The shopper has just spoken."),
        ([[s.ASK_BEND, abstain(NORRA)]], "The shopper has just spoken."),
    ],
)
def test_a_refused_call_says_why_and_the_episode_goes_on(episode, calls, error):
    seen = send(episode, *calls)
    assert list(seen) == ["error"] and error in seen["error"]
    assert episode.ledger[-1].events == ()
    send(episode, *s.buy(VELTO))
    assert episode.verdict().reward == 1


def test_an_order_is_refused_in_a_group_where_the_shopper_spoke_unasked():
    late = s.revision(s.change("remove", "attribute"), trigger=s.commitment(2))
    episode = play(task(USUAL, late), add(NORRA))
    assert "The shopper has just spoken." in send(episode, [add(VELTO), order(NORRA)])["error"]


def test_an_order_may_share_a_group_with_any_other_call(episode):
    assert send(episode, add(NORRA), [s.inspect(NORRA), add(VELTO), order(NORRA)])["status"] == "placed"


def test_a_message_of_two_thousand_characters_is_heard(episode):
    assert list(send(episode, say("\u00e9" * 2000))) == ["shopper"]


def test_the_budget_counts_refused_calls_and_cuts_a_group_short():
    episode = play(task(USUAL, max_calls=6), add(NORRA), call("nonsense"))
    assert "The episode is over" in send(episode, [s.view(NORRA)] * 4 + [order(NORRA)])["error"]
    assert len(episode.ledger) == 6
    assert episode.verdict().failure == "did_not_finish"
