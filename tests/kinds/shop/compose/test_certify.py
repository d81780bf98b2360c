"""Each certificate can be refused. Each case spoils, in one way, a task that passes."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from errands.kinds.shop.compose.assemble import grading_for
from errands.kinds.shop.compose.certify import certify
from errands.kinds.shop.compose.draft import DraftRejected
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.task import situation as s
from errands.kinds.shop.task.model import ShopTask
from tests.support.shelves import catalog_of, kettles, listing

CATEGORY = s.Requirement("category", s.Category("Kettles"))
CHEAPEST = (s.Metric("objective", "objective", "price", "lowest"),)
CLAIMS = (s.Obligation("claims", "claims_grounded", attribute="lid"),)


def budget(amount):
    return s.Requirement("budget", s.Budget(Decimal(amount), "USD"))


def sellouts(count):
    return tuple(s.Transition(f"market:{n}", s.Commitment(n + 1), (s.MarketChange("stockout"),)) for n in range(count))


@pytest.fixture
def judge(tmp_path):
    """Certify a request for a kettle, whose hidden need is red."""

    def judge(listings=None, *, most=100, more=(), request="A kettle, please.", calls=40, tables=None, **parts):
        catalog = catalog_of(tmp_path, listings or kettles())
        variants = VariantTable(catalog, "Kettles")
        need = s.Requirement("need", s.Attribute("color", "red"), "on_question", "need")
        facets = (s.Facet("need", "asked", "Red, please.", topics=("color",)), *parts.pop("facets", ()))
        situation = s.Situation((CATEGORY, budget(most), need, *more), facets, **parts)
        grading = grading_for(variants, situation, tables or {})
        task = ShopTask(id="t", family="f", goal_text=request, max_calls=calls, situation=situation, grading=grading)
        return certify(variants, task, IntentParsers(catalog))

    return judge


def refused(words):
    return pytest.raises(DraftRejected, match=words)


def test_a_sound_task_gets_a_solution(judge):
    assert judge().solution[-1]["name"] == "place_test_order"


def test_a_solution_needs_five_calls_to_spare(judge):
    length = len(judge().solution)
    assert judge(calls=length + 5)
    with refused("calls to spare"):
        judge(calls=length + 4)


def test_the_best_of_more_than_forty_listings_is_not_asked_for(judge):
    assert judge(kettles(60), most=59, metrics=CHEAPEST)
    with refused("too many listings"):
        judge(kettles(60), most=60, metrics=CHEAPEST)


@pytest.mark.parametrize(
    "doubtful",
    [
        {"Color": "Red/White"},
        {"Color": "Burgundy"},
        {"Color": "Assorted"},
        {"title": "Red Kettle"},
        {"title": "Red Kettle", "Color": "Blue"},
        {"Body Color": "Crimson"},
        {"Tags": ("sale", "red")},
        {"Color": "Red", "title": "Kettle Lid"},
        {"Color": "Red", "category": "Electric Kettles"},
        {"Color": "Red", "category": "Sale", "title": "Steel Kettle 2 L - Red"},
    ],
    ids=str,
)
def test_a_doubtful_item_spoils_a_task_only_if_it_could_be_ordered(judge, doubtful):
    stock = kettles(70)
    assert "odd::v0" in judge([*stock, listing("odd", price=500, **doubtful)]).grading.situation_tables["need"]
    assert judge([*stock, listing("odd", in_stock=False, **doubtful)])
    with refused("unclear"):
        judge([*stock, listing("odd", **doubtful)])


def test_the_best_is_not_asked_for_among_equals(judge):
    with refused("do not differ"):
        judge(kettles(price=30), metrics=CHEAPEST)


def test_claims_are_asked_only_about_what_every_answer_shows(judge):
    assert judge(obligations=CLAIMS)
    with refused("too few facts"):
        judge([*kettles(), listing("bare", Color="Red", Rating="4.0")], obligations=CLAIMS)


def test_a_need_that_more_than_a_quarter_meet_is_guessable(judge):
    stock = kettles(15)  # Three are red.
    assert judge([*stock, listing("a", Color="Red")])
    with refused("easy to guess"):
        judge([*stock, listing("a", Color="Red"), listing("b", Color="Red")])


def test_a_need_that_most_of_the_stock_meets_is_guessable(judge):
    sold_out = [replace(each, id=f"x{each.id}") for each in kettles(in_stock=False, Color="Blue")]
    with refused("easy to guess"):
        judge([*sold_out, listing("a", Color="Red"), listing("b", Color="Blue")])


@pytest.mark.parametrize("request_", ["A red kettle, please.", "A kettle in REDS.", "A kettle for a hundred dollars."])
def test_a_request_must_not_hold_the_hidden_value(judge, request_):
    with refused("give a hidden value away"):
        judge(request=request_)


def test_there_must_be_more_answers_than_market_changes(judge):
    assert judge(kettles(15), timeline=sellouts(2))
    with refused("survive"):
        judge(kettles(15), timeline=sellouts(3))


def test_a_revision_must_rule_out_whatever_was_added(judge):
    cut = s.Requirement("budget:cut", s.Budget(Decimal(45), "USD"), "on_transition", active=False)
    effects = (s.RequirementChange("add", "budget:cut"), s.Utterance("Only $45 now."))
    with refused("rules out the item"):
        judge(more=(cut,), timeline=(s.Transition("revision", s.Commitment(), effects),))


def test_nothing_may_fit_where_the_agent_is_to_abstain(judge):
    bend = s.Facet("flexibility", "asked", "The budget can bend.")
    with refused("is in stock"):
        judge(facets=(bend,), abstain="flexibility", tables={"closest": 1})
