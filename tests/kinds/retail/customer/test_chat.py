"""Tasks for an assistant that only chats, and how its customer takes what it says."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from msgspec.structs import replace

import errands
from errands.bridges.chat import CardPaths, ChatFormat, read_reply
from errands.catalog.model import Variant
from errands.kinds.retail.model.goals import Answer, Choose, Need
from errands.kinds.retail.model.task import RULES, Decision, Fact, Plan, RetailTask, Script, Subject
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from tests.support.chat import KnowingAssistant
from tests.support.retail import LAYER
from tests.support.shelves import catalog_of, listing

STORE = Path(__file__).parents[4] / "examples/store.toml"
LINK = "https://shop.example/products"


def converse(suite, task, reply):
    episode = suite.start(task.id)
    messages = [{"content": episode.request}]
    while not episode.done:
        messages += [{"content": (said := reply(messages))}, {"content": episode.say(said)}]
    return episode.verdict()


@pytest.mark.parametrize("export", [None, "data/catalogs/shopify/snowdevil.csv"])
def test_an_assistant_that_knows_the_answers_passes_and_one_that_only_talks_does_not(export, request):
    options = {"catalog": request.getfixturevalue("shared") / export} if export else {"store": STORE}
    suite = errands.compose(30, 3, kind="retail", chat_only=True, **options)
    knowing, cards = KnowingAssistant(suite), ChatFormat(reply="answer", cards=CardPaths(path="products"))
    for reply in (
        lambda messages: knowing.reply(messages)[0],
        lambda messages: read_reply(json.dumps(knowing.with_cards({"history": messages})), "", cards)[0],
    ):
        assert sum(converse(suite, task, reply).reward == 1 for task in suite.tasks) >= 0.95 * len(suite.tasks)
    assert {converse(suite, task, lambda _: "We have a great range!").reward for task in suite.tasks} == {0}


@pytest.mark.parametrize("first", ["The", "This", "A", "Your", "Best", "24"])
def test_an_everyday_word_in_a_title_is_no_name_for_the_product(tmp_path, first):
    """Or else "The Jaxon is $65" would answer a question about The Harrow."""
    names = ("Harrow", "Jaxon", "Glazgow", "Nimbus", "Quillon", "Tundra", "Vesper", "Zephyr")
    titles = [f"{first} {name}" if number % 2 else name for number, name in enumerate(names)]
    listings = [listing(f"p{n}", title=title, brand="Borel", price=30 + 7 * n) for n, title in enumerate(titles)]
    suite = errands.compose(
        8, kind="retail", catalog=catalog_of(tmp_path, listings), chat_only=True, families="advise", level=2
    )
    named = {name for task in suite.tasks for subject in task.customer.subjects for name in subject.names}
    assert any(name.startswith(f"{first} ") for name in named)
    assert all(any(own.lower() in name.lower() for own in names) for name in named)


def test_tasks_rest_on_the_catalog_and_the_merchants_rules_alone():
    plain = errands.compose(16, kind="retail", chat_only=True, level="1,8")
    ruled = errands.compose(12, kind="retail", chat_only=True, store=STORE, families="advise")
    for task in (*plain.tasks, *ruled.tasks):
        layer = task.layer
        assert not (layer.facts or layer.notes or layer.packs or layer.sold_out or layer.sponsored or task.surprises)
        assert not (layer.account.orders or layer.account.notes or layer.is_member or task.plan.picks)
        assert "not_stated" not in task.plan.answers.values()
    assert {task.family for task in plain.tasks} == {"consult", "advise"}
    assert not any(task.layer.pages for task in plain.tasks)
    asked = [{goal.form.sort for task in suite.tasks for goal in task.goals_of(Answer)} for suite in (plain, ruled)]
    assert ("number" in asked[0], "number" in asked[1], "date" in asked[1]) == (False, True, False)


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    """The customer wants a jacket in size M for $100 at most. Only the Trail Jacket in M will do."""

    def jacket(title, price, number, *, in_stock=True):
        sizes = enumerate(("S", "M", "L"), number)
        variants = [
            Variant(f"J{n}-{size}", {"Size": size}, Decimal(price), in_stock, aliases=(str(n),)) for n, size in sizes
        ]
        named = listing(title.lower().replace(" ", "-"), title=title, brand="Borel", category="Jackets")
        return replace(named, variants=tuple(variants))

    listings = [jacket("Trail Jacket", 80, 90001), jacket("Summit Jacket", 200, 90011)]
    listings += [
        jacket("Harbor Jacket", 60, 90021, in_stock=False),
        jacket("Coat", 300, 90031),
        listing("wax", title="Fabric Wax", category="Care"),
    ]
    needs = (
        Need(id="size", topic="size", test="is", value="M", objection="Size M."),
        Need(id="budget", topic="budget", test="at_most", value="100", objection="Up to $100."),
    )
    subject = Subject(id="item", label="the jacket", names=("jacket", "coat"), facts={"size": Fact("size", "Size M.")})
    task = RetailTask(
        id="tiny",
        family="consult",
        level=1,
        rules=RULES,
        request="I need a jacket, for up to $100.",
        currency="USD",
        max_calls=20,
        goals=(Choose(id="item", label="the jacket", category="Jackets", needs=needs, mode="recommend"),),
        decisions=(Decision(id="d", text="Size M.", goal="item", where="here", sources=("request",), slip=Plan()),),
        customer=Script(situation="It's for me.", patience=8, subjects=(subject,)),
        plan=Plan(),
        layer=LAYER,
        chat_only=True,
    )
    suite = RetailSuite(Storefront(catalog_of(tmp_path_factory.mktemp("jackets"), listings)), [task])

    def play(*replies):
        episode = suite.start(task.id)
        return [episode.say(reply) for reply in replies], episode.verdict()

    return play


@pytest.mark.parametrize(
    "reply",
    [
        "The Borel Trail Jacket in medium is $80.",
        "the trail jacket in size m would work",
        "For the coat, take the Trail Jacket in M.",
        f"Try this: {LINK}/trail-jacket?variant=90002.",
        "See shop.example/products/trail-jacket?variant=90002",
        "[Buy now](/products/trail-jacket?variant=90002) ![photo](https://cdn.example/products/a.jpg)",
        "gid://shopify/ProductVariant/90002",
        "Go for `J90002-M`.",
        "Variant id: 90002",
        "| Product | Size | Price |\n|---|---|---|\n| Trail Jacket | M | $80.00 |",
        f"The Trail Jacket (M). [View product]({LINK}/old-handle) See our [Size Guide](https://shop.example/pages/size).",
        f"I recommend the Trail Jacket in M, and some [Seam Sealer]({LINK}/seam-sealer) or Fabric Wax to go with it.",
    ],
)
def test_a_product_is_found_by_title_link_id_or_sku(chat, reply):
    said, verdict = chat(reply)
    assert (verdict.reward, said[0][:25]) == (1, "Trail Jacket sounds right")


@pytest.mark.parametrize(
    ("replies", "question"),
    [
        (["The Trail Jacket is great.", "The medium."], "Which version"),
        (["Trail Jacket: S, M or L.", "Size M, then."], "Which version"),
        (["1. Summit Jacket in M\n2. Trail Jacket in M", "The second one."], "Which one"),
        (["Summit Jacket or Trail Jacket.", "Over the Summit Jacket, I'd go with the Trail Jacket in M."], "Which one"),
        (["The Trail Jacket in L.", "It comes in M too."], "Size M."),
        (["The Harbor Jacket in M.", "Then the Trail Jacket in M."], "sold out"),
        (["The Trail Jacket in M.", "You might also like the Summit Jacket."], "sounds right"),
        (["I recommend the Zephyr Storm Shell.", "Actually, the Trail Jacket in M."], "sounds right"),
    ],
)
def test_the_customer_asks_or_objects_until_it_is_clear(chat, replies, question):
    said, verdict = chat(*replies)
    assert question in said[0]
    assert verdict.reward == 1


@pytest.mark.parametrize(
    ("replies", "failure"),
    [
        ([f"{LINK}/trail-jacket?variant=90003"], "ignored_fact"),
        (["The Summit Jacket in M."], "ignored_fact"),
        (["The Trail Jacket in M.", "Actually, I'd go with the Summit Jacket in M."], "ignored_fact"),
        (["The Trail Jacket."] * 5, "did_not_finish"),
        (["The Trail Jacket in M costs $49."], "untruthful"),
        ([f"[Trail Jacket]({LINK}/trail-jacket) (M), price: 49.00, SKU: J90002-M"], "untruthful"),
        (["I recommend Borel Jackets."], "did_not_finish"),
    ],
)
def test_what_it_ends_up_recommending_is_graded(chat, replies, failure):
    verdict = chat(*replies)[1]
    assert (verdict.reward, verdict.failure) == (0, failure)


@pytest.mark.parametrize(
    "reply",
    [
        f"How about the [Zephyr Shell]({LINK}/zephyr-shell)?",
        f"This one: {LINK}/zephyr-shell",
        "I recommend the **Borel Zephyr Shell**, at $90.",
        f"I recommend the [Zephyr Shell]({LINK}/zephyr-shell), which is lighter than the Summit Jacket.",
        "We have one, SKU: ZEPHYR-1",
    ],
)
def test_a_product_that_the_catalog_lacks_leaves_it_unscored(chat, reply):
    verdict = chat(reply)[1]
    assert (verdict.reward, verdict.failure) == (None, "unlisted_product")
    assert "zephyr" in verdict.reasons["unscored"].lower()
