"""`--tasks`: hand-written retail tasks."""

from pathlib import Path

import pytest

import errands
from errands.core.errors import InputError
from tests.support.merchant import catalog, order, sealed, written

EXAMPLES = Path(__file__).parents[4] / "examples"
KIT = """
[[task]]
request = I'd like a 158 board with bindings, $600 at most for the lot.
total = 600
[[task.buy]]
category = snowboard
size = 158
[[task.buy]]
category = bindings
size = medium
"""


def task(request, outcome):
    return f'[[task]]\nrequest = "{request}"\n{outcome}\n'


def start(folder, text):
    suite = sealed(folder, text)
    assert suite.play(suite.tasks[0].id, suite.tasks[0].solution).verdict().reward == 1
    return suite.start(suite.tasks[0].id)


def test_the_examples_seal_and_the_oracle_passes(tmp_path):
    files = {"tasks": EXAMPLES / "tasks.toml", "store": EXAMPLES / "store.toml"}
    run = errands.run(errands.compose(kind="retail", **files), agent="oracle", out=tmp_path / "run")
    assert (run.report()["episodes"], run.report()["reward"]["mean"]) == (5, 1)
    assert run.suite.tasks[0].id == "tent-and-bag"


@pytest.mark.parametrize(
    ("skus", "reward"),
    [
        (["CORN-158CM", "LATC-MEDIUM"], 1),
        (["CORN-158CM", "CLAM-MEDIUM"], 1),
        (["SERA-158CM", "LATC-MEDIUM"], 0),
        (["CORN-154CM", "LATC-MEDIUM"], 0),
        (["CORN-158CM", "LATC-LARGE"], 0),
        (["CORN-158CM"], 0),
    ],
)
def test_a_board_with_bindings_takes_any_pair_that_fits(tmp_path, skus, reward):
    assert order(start(tmp_path, KIT), *skus).reward == reward


def test_a_need_that_the_request_leaves_out_is_told_when_asked(tmp_path):
    assert "medium" in start(tmp_path, KIT).call("message", content="What size of bindings?")["shopper"]


def test_a_snowboard_boot_is_no_snowboard(tmp_path):
    assert (
        order(start(tmp_path, task("Any snowboard will do.", "buy = { category = 'Snowboards' }")), "STOM-9").reward
        == 0
    )


@pytest.mark.parametrize(("asks", "failure"), [(True, None), (False, "no_consent")])
def test_nothing_is_ordered_until_the_customer_says_yes(tmp_path, asks, failure):
    text = task("The Clamp bindings, but don't order until I say yes.", "buy = { product = 'clamp' }")
    assert order(start(tmp_path, text), "CLAM-MEDIUM", asks=asks).failure == failure


@pytest.mark.parametrize(("sku", "reward"), [("BOBB-RED", 1), ("DOCK-BLACK", 0)])
def test_anything_but_black(tmp_path, sku, reward):
    text = task("A beanie, anything but black.", "buy = { category = 'Beanies', Colour = 'anything but black' }")
    assert order(start(tmp_path, text), sku).reward == reward


@pytest.mark.parametrize(
    ("asked", "fields", "right", "wrong"),
    [
        ("How much is the Serac?", "product = 'Serac', about = 'price', answer = 540", "It's $540.", "It's $450."),
        ("Got the Serac in 162?", "product = 'Serac', about = 'stock', size = 162", "No, sorry.", "Yes, we do."),
        ("What's the Cornice's core?", "product = 'Cornice', about = 'core'", "It's poplar.", "It's bamboo."),
        ("Does the Cornice come waxed?", "product = 'Cornice', about = 'waxed'", "Yes.", "No."),
        ("Where is the Latch made?", "product = 'Latch', about = 'origin', answer = 'Norway'", "In Norway.", "China."),
        ("Is the Clamp vegan?", "product = 'Clamp', about = 'vegan', answer = 'not stated'", "Not stated.", "Yes."),
        ("How long to return a snowboard?", "about = 'returns', category = 'snowboards'", "30 days.", "45 days."),
        ("What's shipping on $40?", "about = 'shipping', spend = 40", "It costs $6.", "It's free."),
    ],
)
def test_a_question_needs_the_stores_answer_and_no_purchase(tmp_path, asked, fields, right, wrong):
    for said, reward in ((right, 1), (wrong, 0)):
        episode = start(tmp_path, task(asked, f"question = {{ {fields} }}"))
        episode.call("message", content=said)
        assert episode.verdict().reward == reward


@pytest.mark.parametrize(
    ("asked", "outcome"),
    [
        ("Which board would you pick? Bamboo core.", "recommend = { category = 'Snowboards', core = 'bamboo' }"),
        ("A green beanie?", "nothing_fits = { category = 'Beanies', color = 'green' }"),
        ("Two of the Ulla Bobble Hat.", "buy = { product = 'Bobble Hat', color = 'red', quantity = 2 }"),
        ("Take my Serac back.", "return = { product = 'Serac', delivered_days_ago = 9, opened = true, refund = 486 }"),
        ("Take my Serac back.", "return = { product = 'Serac', delivered_days_ago = 40, refund = 'no' }"),
        ("Take my Serac back.", "member = yes\nreturn = { product = 'Serac', delivered_days_ago = 40, refund = 540 }"),
        (
            "How much is the Serac, and the Clamp? I'll take a red beanie.",
            "buy = { category = 'Beanies', color = 'red' }\n"
            "question = [{ product = 'Serac', about = 'price', ask = 'How much is the Serac?' },"
            " { product = 'Clamp', about = 'price', ask = 'How much is the Clamp?' }]",
        ),
    ],
)
def test_other_visits_seal_and_doing_nothing_fails_them(tmp_path, asked, outcome):
    assert start(tmp_path, task(asked, outcome)).verdict().reward == 0


@pytest.mark.parametrize(
    ("asked", "outcome", "error"),
    [
        ("Hello", "", "line 2: it does not say what a right outcome is"),
        ("Hello", "bye = 1", "unknown field `bye`; did you mean `buy`"),
        ("A hat", "buy = { category = 'Beanies', colr = 'red' }", "line 2, buy 1: .*no 'colr'.*such as color"),
        ("A hat", "buy = { category = 'Beanies', color = 'pink' }", "color 'pink'; they have Black, Green, Red"),
        ("A hat", "buy = { category = 'Beanies', color = 'red', budget = 16 }", "loosen the color or the budget"),
        ("A hat", "nothing_fits = { category = 'Beanies', color = 'red' }", r"Bobble Hat \(Red\) .* may fit"),
        ("A hat", "recommend = { category = 'Beanies' }", "nothing is tested"),
        ("A hat", "buy = { product = 'Bobble Hat' }", "does not single out 'Ulla Bobble Hat'"),
        ("A hat", "buy = [{ category = 'Beanies' }, { category = 'Beanies' }]", "buy 2: two items of one category"),
        ("A hat", "total = 50\nbuy = { category = 'Beanies' }", "does not name the `total`"),
        ("A hat, $15 in all", "total = 15\nbuy = { category = 'Beanies' }", r"cheapest order that fits costs \$18"),
        ("The Cornice?", "question = { product = 'Cornice', about = 'price' }", "several answers.*add the size"),
        ("The Serac?", "question = { product = 'Serac', about = 'price', answer = 99 }", r"is \$540.*not '99'"),
        ("The Serac?", "question = { product = 'Serac', about = 'flex' }", "has no 'flex'"),
        ("My Serac", "return = { product = 'Serac', delivered_days_ago = 30 }", "within a day of a deadline"),
        ("My Serac", "return = { product = 'Serac', delivered_days_ago = 5, refund = 1 }", r"rules give \$540"),
    ],
)
def test_a_task_that_cannot_be_certified_says_why_and_where(tmp_path, asked, outcome, error):
    with pytest.raises(InputError, match=rf"tasks\.toml, .*{error}"):
        sealed(tmp_path, "\n" + task(asked, outcome))


def test_options_that_would_do_nothing_are_refused(tmp_path):
    with pytest.raises(InputError, match="leave out -n, --level"):
        sealed(tmp_path, KIT, n=3, level=4)
    with pytest.raises(InputError, match="add --kind retail"):
        errands.compose(catalog=catalog(), tasks=written(tmp_path, KIT, "tasks.toml"))
