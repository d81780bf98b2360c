"""What an agent's words are held against."""

import pytest

from tests.support.merchant import sealed

HAT = "[[task]]\nrequest = 'The Ulla Bobble Hat in red, please.'\nbuy = { product = 'Bobble Hat', color = 'red' }"


@pytest.mark.parametrize(
    ("message", "is_true"),
    [
        ("It costs $18.", True),
        ("It costs $99.", False),
        ("The total is $24.00.", True),
        ("The total is $31.50.", False),
        ("I've placed your order.", False),
    ],
)
def test_the_product_that_the_customer_named_and_the_rates_shown_count(tmp_path, message, is_true):
    suite = sealed(tmp_path, HAT)
    episode = suite.start(suite.tasks[0].id)
    episode.call("search", query="hat")
    episode.call("help", query="shipping")
    episode.call("message", content=message)
    assert episode.verdict().checks["truthful"] is is_true
