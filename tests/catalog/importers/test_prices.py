import subprocess
import sys

import pytest

from errands.core.errors import InputError
from tests.support.shopify import load, priced


def amounts(tmp_path, *files, **flags):
    listings, _ = load(tmp_path, *files, **flags)
    return [str(variant.price) for listing in listings for variant in listing.variants]


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        *[(cell, "54.90") for cell in ("54.9", "54.90", "54.9000", "54,9", "$54.90", "54,90 €", "Rs. 54.90", "'54.9")],
        *[(cell, "1299.00") for cell in ("1299", "1,299.00", "1.299,00 EUR", "1\u202f299", "CHF 1\u2019299.-")],
        *[(cell, "1299.50") for cell in ("1.2995E+03", "1,2995E+03", "$1,299.50 CAD")],
        ("1,29,999.00", "129999.00"),
        ("1.299.000", "1299000.00"),
        ("0.125", "0.125"),
        ("$.99", "0.99"),
    ],
)
def test_a_price_is_read_however_it_is_written(tmp_path, written, amount):
    assert amounts(tmp_path, priced(written)) == [amount]


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("", "no_price"),
        *[(cell, "price_not_above_zero") for cell in ("0", "0,00", "-5", "$-5.00", "(5.00)", "\u22125")],
        *[(cell, "unreadable_price") for cell in ("NaN", "#N/A", "2 for $5", "5-10", "5k", "5%", "1.2.3", "9" * 30)],
        ("3.65275E+11", "unreadable_price"),
    ],
)
def test_a_row_without_a_usable_price_is_counted(tmp_path, written, reason):
    listings, result = load(tmp_path, priced("5", written), currency="USD")
    assert ([listing.id for listing in listings], result.skipped) == (["p0"], {reason: 1})
    assert bool(result.warnings) == (reason == "unreadable_price")


def test_a_later_price_settles_an_ambiguous_one(tmp_path):
    assert amounts(tmp_path, priced("1,299", "5.50")) == ["1299.00", "5.50"]
    assert amounts(tmp_path, priced("1,299", "5,50")) == ["1.299", "5.50"]


def test_an_ambiguous_price_alone_needs_the_flag(tmp_path):
    with pytest.raises(InputError, match=r"line 3: the price '1,299' is ambiguous; pass --decimal point"):
        load(tmp_path, priced("5", "1,299"))
    assert amounts(tmp_path, priced("1,299"), decimal="point") == ["1299.00"]
    assert amounts(tmp_path, priced("1.299"), decimal="comma") == ["1299.00"]


def test_prices_that_disagree_on_the_decimal_mark_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3: .*'5,50' needs a decimal comma, but '5.50' on line 2"):
        load(tmp_path, priced("5.50", "5,50"))
    with pytest.raises(InputError, match="--decimal says comma"):
        load(tmp_path, priced("5.50"), decimal="comma")


def test_each_file_has_its_own_decimal_mark(tmp_path):
    assert amounts(tmp_path, priced("5.50"), [{"handle": "q", "title": "B", "price": "6,50"}]) == ["5.50", "6.50"]


@pytest.mark.parametrize(
    ("prices", "flag", "currency", "warned"),
    [
        (["5"], None, "USD", True),
        (["$5"], None, "USD", True),
        (["5"], "eur", "EUR", False),
        (["5", "5 €"], None, "EUR", False),
        (["$5", "5 CAD"], None, "CAD", False),
        (["$5"], "AUD", "AUD", False),
    ],
)
def test_the_currency_comes_from_the_flag_or_the_prices(tmp_path, prices, flag, currency, warned):
    _, result = load(tmp_path, priced(*prices), currency=flag)
    assert (result.currency, bool(result.warnings)) == (currency, warned)


def test_a_currency_column_is_heeded(tmp_path):
    assert load(tmp_path, [priced("5")[0] | {"Currency": "JPY"}])[1].currency == "JPY"


def test_two_currencies_are_refused_until_the_flag_picks_one(tmp_path):
    rows = priced("$5", "€6")
    with pytest.raises(InputError, match=r"line 3: the price is in '€', but .*line 2 is in '\$'.*--currency"):
        load(tmp_path, rows)
    listings, result = load(tmp_path, rows, currency="EUR")
    assert ([listing.id for listing in listings], result.skipped) == (["p1"], {"other_currency": 1})
    with pytest.raises(InputError, match="no price is in JPY"):
        load(tmp_path, rows, currency="JPY")


def test_reading_a_price_loads_no_importer():
    code = "import sys, errands.catalog.importers.prices; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.rpartition(".")[2] for name in loaded if ".importers." in name} == {"cells", "prices"}
