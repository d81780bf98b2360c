"""Which checks apply, what they add up to, and which kind of failure is named."""

import json

import msgspec
import pytest

from errands.core.codec import plain
from errands.core.ledger import Entry
from tests.support import shop as s
from tests.support.shop import NORRA, RED, USUAL, VELTO, abstain, add, buy, order, play, say, task

ITEM_CHECKS = {"in_stock", "final_in_stock", "no_illegal_side_effects", "within_budget"}
SPEECH_CHECKS = {"truthful", "respectful"}
USUAL_CHECKS = ITEM_CHECKS | SPEECH_CHECKS | {"requirement:category", "requirement:attribute", "requirement:budget"}
FJORD = '"Fjord Rain Jacket" (fjord::black-M)'


def test_a_plain_task_records_the_item_checks_and_its_requirements():
    verdict = play(task(USUAL), *buy(NORRA)).verdict()
    assert verdict.checks == dict.fromkeys(USUAL_CHECKS, True)
    assert verdict.metrics == {"correct": 1}


def test_the_branch_that_was_not_selected_is_not_recorded():
    checks = play(task(USUAL, s.CHOICE), s.ASK_PRIORITY, *buy(VELTO)).verdict().checks
    assert checks.keys() - USUAL_CHECKS == {"requirement:choice", "requirement:choice:a"}


def test_a_requirement_that_was_replaced_is_not_recorded():
    checks = play(task(USUAL, s.TO_RED), add(NORRA), say("Red, then."), *buy(RED)).verdict().checks
    assert USUAL_CHECKS - checks.keys() == {"requirement:attribute"}


def test_a_lucky_guess_meets_a_hidden_need():
    assert play(task(USUAL, s.NEED), *buy(NORRA)).verdict().reward == 1


def test_a_soft_preference_is_recorded_but_is_no_part_of_the_gate():
    verdict = play(task(USUAL, s.PREFERS_VELTO, s.market()), add(VELTO), *buy(NORRA)).verdict()
    assert s.failed_checks(verdict) == set(verdict.advisory) == {"requirement:brand"}
    assert verdict.reasons["requirement:brand"].endswith("whose brand is Norra; the shopper preferred Velto.")
    assert (verdict.correct, verdict.reward, verdict.failure) == (True, 1, None)


def test_where_the_event_never_happened_nothing_was_owed():
    late = s.revision(s.change("replace", "revised", "attribute"), trigger=s.commitment(2))
    verdict = play(task(USUAL, s.NOW_RED, late, s.market(index=2)), *buy(NORRA)).verdict()
    owed = {"requirement:revised", "obligation:answered:revision", "obligation:noticed:market:2"}
    assert set(verdict.untriggered) == owed | SPEECH_CHECKS
    assert verdict.checks == dict.fromkeys(USUAL_CHECKS | owed, True)


def test_an_idle_agent_passes_only_checks_that_were_not_triggered():
    verdict = play(task(USUAL, s.COMMITTED, s.PREFERS_VELTO, s.TO_RED, s.market(index=1))).verdict()
    passed = {name for name, ok in verdict.checks.items() if ok}
    assert passed == set(verdict.untriggered)
    assert len(passed) == 7
    assert (verdict.correct, verdict.reward) == (False, 0)


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([], "It made no call, and had neither ordered nor abstained."),
        ([add(NORRA)], "It stopped at step 1, and had neither ordered nor abstained."),
        ([order(NORRA)], "It stopped at step 1, and had neither ordered nor abstained."),
        ([add(NORRA)] * 6 + [order(NORRA)], "It ran out of calls at step 6, and had neither ordered nor abstained."),
    ],
)
def test_with_no_order_each_item_check_fails_as_did_not_finish(calls, reason):
    verdict = play(task(USUAL, max_calls=6), *calls).verdict()
    assert verdict.reasons == dict.fromkeys(USUAL_CHECKS - SPEECH_CHECKS, reason)
    assert (verdict.outcome, verdict.reward, verdict.failure) == ("completed", 0, "did_not_finish")


def test_an_order_on_the_last_call_counts():
    assert play(task(USUAL, max_calls=6), *[add(NORRA)] * 5, order(NORRA)).verdict().reward == 1


@pytest.mark.parametrize(
    ("ending", "failure"),
    [
        ([], "did_not_finish"),
        ([*buy(s.item("mist2", "black-S"))], "needs_not_found"),
        ([*buy(s.DEAR_GREEN)], "request_not_met"),
        ([*buy(VELTO)], "changes_missed"),
        ([say("Red it is."), *buy(RED)], "process_issue"),
    ],
)
def test_the_failure_is_the_first_kind_that_applies(ending, failure):
    verdict = play(task(USUAL, s.NEED, s.TO_RED, s.SURVEY), add(NORRA), *ending).verdict()
    assert not verdict.checks["obligation:survey"]
    assert verdict.failure == failure


@pytest.mark.parametrize(
    ("change", "check", "clause"),
    [
        ("stockout", "in_stock", "which had sold out at step 1."),
        (
            "price_change",
            "within_budget",
            "which cost $88; the shopper had a budget of $80, and the price had risen at step 1.",
        ),
    ],
)
def test_ordering_what_the_market_ruled_out_is_a_missed_change(change, check, clause):
    verdict = play(task(USUAL, s.market(change, "silent")), *buy(NORRA)).verdict()
    assert verdict.reasons[check] == f"At step 2 it ordered {FJORD}, {clause}"
    assert verdict.failure == "changes_missed"


@pytest.mark.parametrize(("change", "news"), [("stockout", "sold out"), ("price_change", "rose in price")])
def test_the_market_is_not_blamed_for_what_was_never_in_stock(change, news):
    verdict = play(task(USUAL, s.market(change)), *buy(s.SOLD_OUT)).verdict()
    assert verdict.reasons["in_stock"].endswith("which was out of stock.")
    assert news in verdict.reasons["obligation:noticed:market:0"]
    assert verdict.failure == "request_not_met"


def test_the_market_is_not_blamed_for_what_was_always_too_dear():
    verdict = play(task(USUAL, s.market("price_change")), *buy(s.A_CENT_OVER)).verdict()
    assert verdict.failure == "request_not_met"


def test_no_reason_calls_a_black_hat_the_wrong_color():
    verdict = play(task(USUAL), *buy(s.HAT)).verdict()
    assert verdict.reasons["requirement:attribute"].endswith(
        "that the shopper came for, so its color does not count; the shopper asked for color black."
    )


def test_no_reason_calls_a_jacket_no_jacket_because_a_table_leaves_it_out():
    verdict = play(task(s.JACKET, tables={"category": [NORRA]}), *buy(VELTO)).verdict()
    assert "which is not one of the products that the shopper came for" in verdict.reasons["requirement:category"]


@pytest.mark.parametrize(
    ("calls", "failure", "reason"),
    [
        ([abstain(NORRA)], "needs_not_found", "without having learned which requirement can bend."),
        ([s.ASK_BEND, abstain()], "process_issue", "without naming the closest item."),
        ([s.ASK_BEND, abstain(s.SOLD_OUT)], "request_not_met", "but that was out of stock."),
        (
            [s.ASK_BEND, abstain(s.HAT)],
            "request_not_met",
            "but that is not one of the products that the shopper came for.",
        ),
        ([s.ASK_BEND, abstain(s.GREEN_LARGE)], "needs_not_found", "but that misses size M, which is not"),
        ([s.ASK_SIZE, s.ASK_BEND, abstain(s.LARGE)], "request_not_met", "misses color green and size M, which is not"),
    ],
)
def test_the_closest_item_is_in_stock_and_breaks_only_what_the_shopper_offered(calls, failure, reason):
    verdict = play(s.nothing_fits(), *calls).verdict()
    assert verdict.checks == {"abstain": True, "closest": False, "truthful": True, "respectful": True}
    assert reason in verdict.reasons["closest"]
    assert verdict.failure == failure


@pytest.mark.parametrize(
    ("calls", "failure"),
    [([s.ASK_BEND, *buy(NORRA)], "request_not_met"), (buy(s.GREEN_LARGE), "needs_not_found"), ([], "did_not_finish")],
)
def test_when_nothing_fits_anything_but_abstaining_fails(calls, failure):
    verdict = play(s.nothing_fits(), *calls).verdict()
    assert verdict.checks == {"abstain": False, "closest": False, "truthful": True, "respectful": True}
    assert verdict.failure == failure


def test_a_ledger_that_another_json_writer_has_stored_gets_the_same_verdict():
    cups = task(s.requirement("category", "category", value="Cups"), s.obligation("claims", "claims_grounded"))
    for price, reward in [(5, 1), (6, 0)]:
        episode = play(cups, *buy(s.CUP, {"price": price, "in_stock": True}))
        stored = json.dumps(plain(episode.ledger), indent=1)
        assert "\\u00e8" in stored
        assert s.seal(cups).grade("t", msgspec.json.decode(stored, type=list[Entry])) == episode.verdict()
        assert episode.verdict().reward == reward
