"""`--store`: a merchant's own rules."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import errands
from errands.core.errors import InputError
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.compose.returns import Case, Clause, Policy
from errands.kinds.retail.merchant.rules import read_rules
from errands.kinds.retail.model.layer import ShippingRate
from tests.support.merchant import RULES, catalog, written

EXAMPLE = Path(__file__).parents[4] / "examples/store.toml"
OFFER = "[[offers]]\ncode = 'A'\noff = '10%'\n"
RETURNS = "[[returns]]\nwindow_days = 30\n"
SHIPPING = "[[shipping]]\ndays = 3\nprice = 5\n"


def read(folder, text):
    return read_rules(written(folder, text), catalog())


def test_every_family_composes_under_the_example_and_keeps_to_it():
    suite = errands.compose(kind="retail", store=EXAMPLE, level="2,8", n=14)
    rules = read_rules(EXAMPLE, suite.catalog)
    assert {task.family for task in suite.tasks} == set(FAMILIES)
    for task in suite.tasks:
        assert (task.layer.rates, set(task.layer.offers)) == (rules.rates, set(rules.offers))
        own = Policy(rules.clauses, task.layer.today, "USD").pages()
        assert {page for page in task.layer.pages if page.id.startswith("returns")} == set(own)
        assert task.layer.today > date(2026, 3, 1)
        assert "surcharge" not in str([task.surprises, [page.text for page in task.layer.pages]])
        assert "warehouse" not in str([task.layer.facts, task.layer.notes, task.layer.pages])


def test_a_family_that_the_rules_leave_no_room_for_says_why(tmp_path):
    with pytest.raises(InputError, match="basket: too few offers matter"):
        errands.compose(kind="retail", store=written(tmp_path, "offers = []"), families="basket", level=1, n=1)


def test_it_may_be_typed_loosely(tmp_path):
    loose = """
    [Returns]
    Window Days = 30 days
    Member-Extra-Days = "15"
    OPENED_FEE_PERCENT = 10%   # A restocking fee
    [Returns]
    category = \u201cbeanie\u201d
    window_days = none
    [Shipping]
    method = Standard Shipping
    days = 5 calendar days
    price = $6.00
    free from = USD 100
    """
    assert read(tmp_path, loose) == read(tmp_path, RULES)
    pasted = "```toml" + RULES.replace(" =", "\xa0=") + "```"
    assert read(tmp_path, pasted) == read(tmp_path, RULES)


@pytest.mark.parametrize(
    "day", ["2026-03-31", '"31 March 2026"', "March 31st, 2026", "31/03/2026", "3/31/26", "31-MAR-2026", "2026/3/31"]
)
def test_a_date_has_many_spellings(tmp_path, day):
    assert read(tmp_path, f"{OFFER}expires = {day}").offers[0].expires == date(2026, 3, 31)


def test_sections_of_one_method_are_its_bands_and_the_rest_is_still_drawn(tmp_path):
    rules = read(tmp_path, f"{SHIPPING}free_from = 1,000\n[[shipping]]\nmin_spend = 50\nprice = 2,50")
    assert rules.rates == (ShippingRate("standard", 3, ((0, 5), (50, Decimal("2.5")), (1000, 0))),)
    assert (rules.clauses, rules.offers) == (None, None)


def test_a_wide_category_covers_those_in_it_unless_they_have_their_own_terms(tmp_path):
    text = f"{RETURNS}[[returns]]\ncategory = 'snow'\nwindow_days = 7\n[[returns]]\ncategory = 'boots'\nwindow_days = 9"
    windows = {each.category: each.value for each in read(tmp_path, text).clauses}
    assert windows == {"": 30, "Snowboards": 7, "Snowboard Bindings": 7, "Snowboard Boots": 9}


def test_membership_does_not_reopen_a_window_of_no_days():
    today = date(2026, 5, 9)
    policy = Policy([Clause("window_days", Decimal(0)), Clause("member_extra_days", Decimal(15))], today, "USD")
    assert policy.rule_on(Case("return", "Hats", today, today, Decimal(9), is_member=True)).refund is None


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("# Nothing", "it has no rules"),
        ("[[refunds]]\nwindow_days = 3", "unknown field `refund`"),
        (f"{RETURNS}windw_day = 3", "line 1: unknown field `windw_day`; did you mean `window_days`"),
        (f"{RETURNS}[[returns]]\nwindow_days = 14", "line 3: `window_days` contradicts .*line 1"),
        (f"{RETURNS}window_days = 14", "is not valid TOML.*line 3"),
        (f"{RETURNS}Window_Days = 14", "given twice"),
        (f"{RETURNS}unopened_only = yes\nopened_fee_percent = 5", "contradicts `unopened_only`"),
        ("[returns]\nwindow_days = 0\nreturn_fee = 4", "contradicts window_days = 0"),
        ("[returns]\nreturn_fee = 4", "need a section with `window_days`"),
        ("[returns]\nwindow_days = -3", "`window_days` is '-3'; write one whole number"),
        (f"{RETURNS}return_fee = -4", "write an amount of USD"),
        (f"{RETURNS}return_fee = \u20ac4", "prices are in USD"),
        (f"{RETURNS}return_fee = 1.000", "write an amount of USD"),
        (f"{RETURNS}return_fee = 1.299", "write an amount of USD"),
        (f"{RETURNS}opened_fee_percent = 150%", "from 0 to 100"),
        (f"{RETURNS}cancel_days = 0", "cannot be 0"),
        (f"{RETURNS}[[returns]]\ncategory = 'Snowbords'\nwindow_days = 3", "no category 'Snowbords'.*Snowboards"),
        ("[shipping]\nprice = 5\ndays = 3-5 business days", "calendar days"),
        ("[shipping]\nprice = 5", "it has no `days`"),
        (f"{SHIPPING}min_spend = 20", "no price for small orders"),
        (f"{SHIPPING}[[shipping]]\nprice = 6", "two prices"),
        (f"{SHIPPING}free_from = 50\n[[shipping]]\nmin_spend = 80\nprice = 2", "free from one spend"),
        (f"{OFFER}expires = 01/02/2026", "may be 2026-01-02 or 2026-02-01"),
        (f"{OFFER}expires = 31 February 2026", "write a date"),
        (f"{OFFER}[[offers]]\ncode = 'a'\noff = '$5'", "code A has other terms"),
        ("[[offers]]\ncode = 'A'\noff = 10", "a share or an amount"),
        (f"{OFFER}brand = 'Ulla'\ncategory = 'Snowboards'", "covers nothing"),
        (f"{OFFER}products = ['Hat']", "several products are called 'Hat'"),
        (f"{OFFER}category = ''", "`category` is empty"),
        (f"{OFFER}members_only = maybe", "write yes or no"),
    ],
)
def test_an_unknown_or_contradictory_rule_is_refused_in_one_line(tmp_path, text, error):
    with pytest.raises(InputError, match=rf"store\.toml.*{error}") as raised:
        read(tmp_path, text)
    assert "\n" not in str(raised.value)
