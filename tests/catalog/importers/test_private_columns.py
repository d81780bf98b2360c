import random

import pytest

from errands.core.errors import InputError
from tests.support.exports import EXPORTS, jsonl, load, only, table, with_decimal_commas

HAT = {"name": "Hat", "price": "5", "stock": "1"}
PRICES = [12.5, 80, 33.9, 19.99, 240, 55, 7.25, 129, 64, 15, 410, 28]
METAFIELD = "Zed (product.metafields.custom.zed)"


def rows_with(column, cell):
    rng = random.Random(0)
    return [HAT | {"name": f"Hat {n}", "price": f"{p:.2f}", column: cell(p, rng)} for n, p in enumerate(PRICES)]


def cost(price, rng):
    return f"{price * rng.uniform(0.3, 0.6):.2f}"


def facts_of(listings):
    return {name for listing in listings.values() for name in listing.facts}


def test_costs_and_staff_are_told_by_name_but_their_lookalikes_are_kept(tmp_path):
    private = ["Trade", "Landed", "Purchase", "Net", "Buyer", "Unit net (EUR)", "Trade £", "last_purchase", "Owner"]
    public = ["Net weight", "Fair trade", "Mosquito net"]
    assert set(only(tmp_path, [HAT | dict.fromkeys(private + public, "4.10")]).facts) == set(public)


@pytest.mark.parametrize("write", [table, jsonl, lambda rows: table(with_decimal_commas(rows))])
@pytest.mark.parametrize("cell", [cost, lambda price, _: str(round(price / 2)), lambda *_: "$14"])
def test_a_cost_is_told_by_its_values_and_named(tmp_path, cell, write):
    listings, result = load(tmp_path, write(rows_with("Zed", cell)), currency="USD")
    (warning,) = result.warnings
    assert (facts_of(listings), "left out 'Zed'" in warning) == (set(), True)


def test_a_cost_in_a_metafield_is_told_too(tmp_path):
    rows = rows_with(METAFIELD, cost)
    rows = [
        {"Handle": row["name"], "Title": "Hat", "Variant Price": row["price"], METAFIELD: row[METAFIELD]}
        for row in rows
    ]
    listings, result = load(tmp_path, rows, currency="USD")
    assert (facts_of(listings), "left out 'Zed'" in result.warnings[0]) == (set(), True)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Weight", cost),
        ("Fill (g)", cost),
        ("Fill", lambda price, _: f"{price / 2:.2f} ml"),
        ("Stitches", lambda price, _: str(round(price * 10))),
        ("Brim", lambda _, rng: f"{rng.uniform(12, 14):.2f}"),
    ],
)
def test_measures_and_unrelated_numbers_are_kept(tmp_path, column, cell):
    listings, result = load(tmp_path, rows_with(column, cell), currency="USD")
    assert (len(facts_of(listings)), result.warnings) == (1, [])


@pytest.mark.parametrize("kind", ["csv", "json", "xlsx", "woocommerce", "magento", "shopify_json", "shoppingbench"])
def test_any_fact_can_be_ignored_by_its_name(tmp_path, kind):
    _, rows, write = EXPORTS[kind]
    first, *others = sorted(facts_of(load(tmp_path, write(rows))[0]))
    assert facts_of(load(tmp_path, write(rows), columns=[f"ignore={first}"])[0]) == set(others)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ([{"Handle": "hat", "Title": "Hat", "Variant Price": "5", METAFIELD: "Anna"}], METAFIELD),
        ([{"id": "a", "title": "Hat", "price": "5", "image_link": "x", "g:zed": "Anna"}], "zed"),
        (jsonl([HAT | {"specs": {"zed": "Anna"}}]), "specs.zed"),
    ],
)
def test_a_column_can_be_ignored_by_its_heading(tmp_path, content, column):
    assert only(tmp_path, content).facts == {"Zed": "Anna"}
    assert only(tmp_path, content, columns=[f"ignore={column}"]).facts == {}


def test_ignored_columns_are_no_options_either(tmp_path):
    rows = [HAT | {"id": "1", "size": size, "Who": size * 2, "Why": size * 3} for size in "SM"]
    hat = only(tmp_path, rows, columns=["ignore=who", "ignore=Why"])
    assert [variant.options for variant in hat.variants] == [{"Size": "S"}, {"Size": "M"}]


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["ignore=Byer"], "no column or fact 'Byer' for --map ignore"),
        (["ignore=name", "title=name"], "both uses and ignores 'name'"),
        (["ignore=price"], "has no price column"),
    ],
)
def test_a_wrong_ignore_is_refused(tmp_path, pairs, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, [HAT], columns=pairs)
