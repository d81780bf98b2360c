import random

import pytest

from errands.core.errors import InputError
from tests.support.command import errands, errands_json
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
        ([{"Handle": "hat", "Title": "Hat", "Variant Price": "5", METAFIELD: "Felt"}], METAFIELD),
        ([{"id": "a", "title": "Hat", "price": "5", "image_link": "x", "g:zed": "Felt"}], "zed"),
        (jsonl([HAT | {"specs": {"zed": "Felt"}}]), "specs.zed"),
    ],
)
def test_a_column_can_be_ignored_by_its_heading(tmp_path, content, column):
    assert only(tmp_path, content).facts == {"Zed": "Felt"}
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


def test_sales_people_and_places_are_told_by_name_but_their_lookalikes_are_kept(tmp_path):
    private = ["Buy-in", "Sourced by", "Bought from", "GMV", "Orders (30 days)", "GP %", "Bin no.", "Shelf", "仕入先"]
    public = ["Designed by", "Made from", "Shelf life", "Bin capacity", "Movement", "Rack mount"]
    assert set(only(tmp_path, [HAT | dict.fromkeys(private + public, "12")]).facts) == set(public)


@pytest.mark.parametrize(
    ("cell", "look"),
    [
        (lambda _, rng: rng.choice(["Harbour Textiles Ltd", "Weber GmbH", "Ode & Sons"]), "suppliers"),
        (lambda _, rng: rng.choice(["Priya Nair", "Tom", "J. Okafor"]), "people"),
        (lambda _, rng: f"B-{rng.randint(1, 20):02}-{rng.randint(1, 4)}", "bin numbers"),
        (lambda price, rng: f"{price * rng.randint(3, 90):.2f}", "sales figures"),
        (lambda _, rng: f"${rng.randint(2000, 9000)}", "costs or other prices"),
    ],
)
def test_the_sellers_business_is_told_by_its_values_and_can_be_shown(tmp_path, cell, look):
    listings, result = load(tmp_path, rows_with("Zed", cell), currency="USD")
    assert (facts_of(listings), result.kept_out) == (set(), ["Zed"])
    assert result.warnings == [f"left out 'Zed', whose values look like {look}; if it is a fact, pass --map show=Zed"]
    listings, result = load(tmp_path, rows_with("Zed", cell), currency="USD", columns=["show=Zed"])
    assert (facts_of(listings), result.kept_out, result.warnings) == ({"Zed"}, [], [])


def test_an_author_and_a_publisher_describe_the_product(tmp_path):
    facts = {"Author": "Anna Reed", "Publisher": "Quay Books Ltd"}
    assert only(tmp_path, [HAT | facts]).facts == facts


def test_a_zero_that_was_never_filled_in_is_no_fact(tmp_path):
    names = ["name", "Weight (kg)", "Rating", "Color", "Zed", "Sugar (g)", "is_vegan"]
    cells = [["A", "0.00", "0", "0", "0", "0", "0"], ["B", "1.5", "4", "Red", "0", "9", "0"]]
    listings, _ = load(tmp_path, [HAT | dict(zip(names, row, strict=True)) for row in cells])
    assert listings["a"].facts == {"Is vegan": "No", "Sugar": "0 g"}
    assert set(listings["b"].facts) == {"Color", "Is vegan", "Rating", "Sugar", "Weight"}


def test_a_tag_for_the_staff_is_left_out(tmp_path):
    assert only(tmp_path, [HAT | {"tags": "warm, high-margin, supplier_foo"}]).facts == {"Tags": ("warm",)}


@pytest.mark.parametrize("kind", ["csv", "jsonl", "tsv", "woocommerce", "magento", "shopify_json"])
def test_any_column_can_be_shown(tmp_path, kind):
    _, rows, write = EXPORTS[kind]
    content = write([row | {"Harvest date": "2024-05-01"} for row in rows])
    listings, result = load(tmp_path, content)
    assert ("Harvest date" in facts_of(listings), "Harvest date" in result.kept_out) == (False, True)
    listings, result = load(tmp_path, content, columns=["show=harvest date"])
    assert {listing.facts["Harvest date"] for listing in listings.values()} == {"2024-05-01"}
    assert ("Harvest date" in result.shown, "Harvest date" in result.kept_out) == (True, False)


def test_a_private_metafield_can_be_shown_by_its_heading(tmp_path):
    column = "Supplier (product.metafields.custom.supplier)"
    rows = [{"Handle": "hat", "Title": "Hat", "Variant Price": "5", column: "Foo Ltd"}]
    assert load(tmp_path, rows)[1].kept_out == [column]
    assert only(tmp_path, rows, columns=[f"show={column}"]).facts == {"Supplier": "Foo Ltd"}


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [(["show=Zed"], "no column or fact 'Zed' for --map show"), (["show=stock", "ignore=stock"], "both")],
)
def test_a_wrong_show_is_refused(tmp_path, pairs, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, [HAT], columns=pairs)


def test_the_import_lists_the_columns_that_it_shows_and_those_that_it_keeps_out(tmp_path):
    (tmp_path / "hats.csv").write_text(table([HAT | {"Yarn": "Wool", "Buy-in": "2", "Zed": "x", "Blank": ""}]))
    printed = errands("catalog", "import", tmp_path / "hats.csv", "--out", tmp_path / "out", "--map=ignore=Zed").stdout
    assert "Shown to agents: name, price, Yarn\n" in printed
    assert "Kept out: Buy-in, Zed\n" in printed
    info = errands_json("catalog", "info", tmp_path / "out")
    assert (info["shown"], info["kept_out"]) == (["name", "price", "Yarn"], ["Buy-in", "Zed"])
