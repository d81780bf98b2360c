import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import errands
from errands.kinds.shop import baseline
from errands.kinds.shop.baseline.english import words
from errands.kinds.shop.baseline.store import SeenItem
from errands.kinds.shop.baseline.wishes import read

FOLDER = Path(baseline.__file__).parent
BOOTS = {
    "brand": {"Acme", "North Peak"},
    "color": {"Black", "Gloss Black", "Red"},
    "material": {"leather", "suede"},
    "size": {"9", "10", "M"},
    "lining": {"none", "wool"},
}


class SeenVariant:
    """Only what an agent may use, with a record of its calls and perhaps another request."""

    def __init__(self, episode, request=None):
        self._episode = episode
        self.request = episode.request if request is None else request
        self.tools = episode.tools
        self.calls = []

    @property
    def done(self):
        return self._episode.done

    def call(self, name, /, **args):
        observation = self._episode.call(name, **args)
        self.calls.append((name, args, observation))
        return observation


class Silent(SeenVariant):
    """A shopper who adds nothing, so that a request of our own is the whole task."""

    def call(self, name, /, **args):
        if name == "message":
            return {"shopper": "No."}
        return {key: value for key, value in super().call(name, **args).items() if key != "shopper"}


@pytest.fixture(scope="module")
def suite():
    return errands.compose(n=45, seed=7)


def play(suite, task, request=None, wrapper=SeenVariant):
    episode = suite.start(task.id)
    seen = wrapper(episode, request)
    baseline.run(seen)
    return seen, episode


def pass_rate(suite):
    return sum(play(suite, task)[1].verdict().correct for task in suite.tasks) / len(suite.tasks)


def wishes(*heard):
    return read(list(heard), BOOTS, "Hiking Boots")


def test_passes_most_standard_tasks(suite):
    assert pass_rate(suite) >= 0.6


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_passes_most_tasks_of_other_difficulties(difficulty):
    assert pass_rate(errands.compose(n=18, seed=7, difficulty=difficulty)) >= 0.5


@pytest.mark.parametrize("name", ["snowdevil.csv", "bicycles.csv"])
def test_passes_most_tasks_on_a_real_catalog(shared, name):
    assert pass_rate(errands.compose(n=18, seed=7, catalog=shared / "data/catalogs/shopify" / name)) >= 0.5


def test_makes_the_same_valid_calls_each_time(suite):
    for task in suite.tasks[:10]:
        calls = play(suite, task)[0].calls
        assert calls == play(suite, task)[0].calls
        assert not [observation for _, _, observation in calls if "error" in observation]


@pytest.mark.parametrize(
    ("text", "category", "budget", "shown"),
    [
        ("need a new mug, blue ideally, 30 bucks tops", "Mugs", 30, {"Color": "blue"}),
        ("My old backpack died. Canvas this time, not nylon, under $150.", "Backpacks", 150, {"Material": "canvas"}),
        ("Got any black sweaters in size M for 140 dollars?", "Sweaters", 140, {"Color": "black", "Size": "M"}),
        ("LEATHER DOG COLLAR, MAX USD 45", "Dog Collars", 45, {"Material": "leather"}),
    ],
)
def test_fills_a_request_in_other_words(suite, text, category, budget, shown):
    seen, _ = play(suite, suite.tasks[0], text, Silent)
    order = seen.calls[-1][1]
    page = suite.start(suite.tasks[0].id).call("view", product_id=order["product_id"])
    variant = next(variant for variant in page["variants"] if variant["sku"] == order["sku"])
    assert not order.get("abstain")
    assert page["category_path"][-1] == category
    assert variant["price"] <= budget
    assert shown.items() <= (page["facts"] | variant["options"]).items()


def test_abstains_when_nothing_is_affordable(suite):
    seen, _ = play(suite, suite.tasks[0], "A tent for $1, please.", Silent)
    assert seen.calls[-1][1]["abstain"]


@settings(max_examples=20)
@given(st.text() | st.lists(st.sampled_from(["mug", "$", "0", "1,", ".", "not", "size", "(", "torn"])).map(" ".join))
def test_ends_the_episode_itself_whatever_the_request(suite, text):
    seen, episode = play(suite, suite.tasks[0], text)
    name, _, observation = seen.calls[-1]
    assert name == "place_test_order"
    assert "error" not in observation
    assert episode.done


@pytest.mark.parametrize(
    ("heard", "values"),
    [
        (
            ["Gloss black suede ones from North Peak"],
            {"color": "Gloss Black", "material": "suede", "brand": "North Peak"},
        ),
        (["I'm after 10 of them, none too dear"], {}),
        (["Size 9, for under $10"], {"size": "9"}),
        (["Leather rather than suede"], {"material": "leather"}),
        (["Red ones", "Go from red to black"], {"color": "Black"}),
        (["Size 9", "That size was a mistake. 10, not 9."], {"size": "10"}),
        (["Red leather", "The colour doesn't matter now"], {"material": "leather"}),
        (["Purple, if you have it"], {"color": "purple"}),
    ],
)
def test_reads_values(heard, values):
    assert wishes(*heard).values == values


@pytest.mark.parametrize(("text", "budget"), [("Up to $1,200.50.", 1200.5), ("80 euros or so", 80), ("£15 max", 15)])
def test_the_latest_amount_is_the_budget(text, budget):
    assert wishes("I have $5000", text).budget == budget


def test_british_and_american_spellings_are_one_word():
    assert words("Flavour, Colour, Tyre width") == words("flavor, color, tire width")


def test_a_preferred_brand_is_optional():
    assert wishes("Preferably Acme").optional == {"brand"}
    assert wishes("It has to be Acme").optional == set()


def test_facts_to_confirm_are_not_topics_to_ask_about():
    found = wishes("Size is crucial. Let me know the cost, the lining and if it is available.")
    assert (found.topics, found.confirm) == (["size"], ["price", "in_stock", "lining"])


@pytest.mark.parametrize(("text", "sku"), [("The cheapest", "a"), ("The best reviewed", "b"), ("The lightest", "c")])
def test_ranks_by_the_goal(text, sku):
    items = [
        SeenItem("1", "a", "Hiking Boots", 10, True, {}),
        SeenItem("2", "b", "Hiking Boots", 20, True, {"rating": ["4.8"], "weight": ["1000 g"]}),
        SeenItem("3", "c", "Hiking Boots", 30, True, {"rating": ["3.1"], "weight": ["900 g"]}),
    ]
    assert min(items, key=wishes(text).rank).sku == sku


def test_knows_no_phrase_of_more_than_two_words():
    data = tomllib.loads((FOLDER / "english.toml").read_text(encoding="utf-8"))
    lists = [*(goal["cues"] for goal in data.pop("goals")), *data["everyday"].values(), *data.values()]
    assert max(len(entry.split()) for entries in lists if isinstance(entries, list) for entry in entries) == 2
