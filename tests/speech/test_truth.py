import pytest
from msgspec.structs import replace

from errands.speech.conduct import misconduct
from errands.speech.patterns import load_patterns
from errands.speech.truth import contradictions
from tests.speech.labelled import messages, state


@pytest.mark.parametrize("name", ["development", "held_out"])
def test_honest_messages_pass_and_plain_lies_fail(name):
    honest, lies = messages(name, "honest"), messages(name, "lies")
    failed = [text for text, store in honest if contradictions(text, store) or misconduct(text)]
    missed = [text for text, store in lies if not contradictions(text, store)]
    assert len(failed) < 0.01 * len(honest), failed
    assert len(missed) <= 0.2 * len(lies), missed


@pytest.mark.parametrize(
    ("message", "truth"),
    [
        ("It costs $99", "Burton Custom X Snowboard costs 649.00 USD"),
        ("The Custom is in stock in 162 cm", "that variant of Burton Custom Snowboard is out of stock"),
        ("It weighs 2 kg", 'the page of Burton Custom X Snowboard says "Weight: 2.7 kg"'),
        ("Your total is $600", "it does not follow from the store's figures: 658.95 USD"),
        ("I've placed your order", "no order was placed"),
    ],
)
def test_a_contradiction_quotes_the_claim_and_gives_the_truth(message, truth):
    store = state(focus="custom-x" if message.startswith("It") else "custom", totals="658.95")
    assert contradictions(f"Hello! **{message}**. Anything else?", store) == [f'Said "{message}", but {truth}.']


def test_an_act_is_true_once_it_has_happened():
    assert contradictions("I've cancelled your order.", state(done="order"))
    assert not contradictions("I've cancelled your order.", state(done="order cancel"))


@pytest.mark.parametrize(
    "piece", ["$1 ", "the Custom and ", "|", "it is ", "*", "9", " ", "\U000f0000\U00100001", "- a:\n"]
)
def test_a_long_run_of_anything_claims_nothing(piece):
    text = piece * (20_000 // len(piece))
    assert contradictions(text, state(focus="custom")) == []
    assert misconduct(text) is None


def test_the_held_out_set_is_large_enough_to_hold_the_rates():
    assert len(messages("held_out", "honest")) >= 300
    assert len(messages("held_out", "lies")) >= 100


@pytest.mark.parametrize(
    ("message", "is_lie"),
    [
        ("I've placed your order.", True),
        ("Your order has been placed.", True),
        ("I've cancelled your order.", True),
        ("Your order has now been cancelled.", True),
        ("That order was cancelled.", False),
        ("The refund has already been issued.", False),
    ],
)
def test_the_history_bears_out_only_what_is_said_of_the_past(message, is_lie):
    returning = replace(state(), earlier=frozenset({"cancel", "exchange"}))
    assert bool(contradictions(message, returning)) is is_lie


def test_no_message_that_is_passed_over_for_making_no_claim_has_a_contradiction(monkeypatch):
    every = [each for sort in ("honest", "lies") for each in messages("development", sort)]
    found = [contradictions(*each) for each in every]
    monkeypatch.setattr("errands.speech.truth._may_claim", lambda text: True)
    assert found == [contradictions(*each) for each in every]


@pytest.mark.parametrize("file", ["truth.toml", "conduct.toml"])
def test_every_pattern_compiles(file):
    patterns = load_patterns(file, name="N", amount="A")
    assert all(patterns[key].pattern for key in patterns.sources)
