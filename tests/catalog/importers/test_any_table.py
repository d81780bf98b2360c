import json

import pytest

from errands.core.errors import InputError
from tests.support.command import errands
from tests.support.exports import PLAIN, jsonl, load, offers, only, parquet, table, xlsx

HAT = {"name": "Hat", "price": "5"}


def test_rows_of_one_id_are_variants_and_what_differs_is_an_option(tmp_path):
    hat = load(tmp_path, PLAIN)[0]["1"]
    assert (hat.brand, hat.facts) == ("", {"Weight": "1.25 kg"})
    assert offers(hat) == [("9.5", {"Size": "9.5"}, "1299.50", True), ("10", {"Size": "10"}, "54.90", False)]


def test_without_ids_each_row_is_a_listing(tmp_path):
    assert list(load(tmp_path, [HAT, HAT, HAT | {"name": "Hat 2"}])[0]) == ["hat", "hat-2b", "hat-2"]


def test_different_products_with_one_id_stay_apart_but_sizes_do_not(tmp_path):
    rows = [
        HAT | {"id": "1", "name": name, "size": size} for name, size in [("Hat S", "S"), ("Hat M", "M"), ("Bag", "M")]
    ]
    found = [(each.id, each.title, each.source_id, len(each.variants)) for each in load(tmp_path, rows)[0].values()]
    assert found == [("1", "Hat", "1", 2), ("1-2", "Bag", "1", 1)]


def test_map_names_the_columns_on_the_command_line(tmp_path):
    (tmp_path / "a.csv").write_text("Ware,Ours,price,Hue,Left\nHat,7,2,Red,0\n")
    pairs = ["title=ware", "price=Ours", "options=Hue", "stock=Left"]
    errands("catalog", "import", tmp_path / "a.csv", "--out", tmp_path / "out", *(f"--map={pair}" for pair in pairs))
    listing = json.loads((tmp_path / "out/listings.jsonl").read_text())
    assert listing["variants"] == [{"sku": "red", "options": {"Hue": "Red"}, "price": 7, "in_stock": False}]
    assert "facts" not in listing


def test_map_also_chooses_among_a_stores_own_columns(tmp_path):
    text = "Handle,Title,Variant Price,Price / Canada\nhat,Hat,5,7\n"
    assert only(tmp_path, text, columns=["price=Price / Canada"]).variants[0].price == 7


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["price"], "write FIELD=COLUMN"),
        (["colour=name"], "unknown --map field 'colour'"),
        (["price=a", "price=b"], "two columns"),
        (["price=Retail"], "no column 'Retail' for --map price; choose from 'name', 'price'"),
        (["options=Size"], "no column 'Size' for --map options"),
    ],
)
def test_a_wrong_map_is_refused(tmp_path, pairs, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, [HAT], columns=pairs)


def test_a_heading_may_name_the_currency_and_the_flag_chooses_between_two(tmp_path):
    assert load(tmp_path, "name,price_eur\nHat,5\n")[1].currency == "EUR"
    text = "name,Price (EUR),Price (GBP)\nHat,5,4\n"
    assert only(tmp_path, text, currency="GBP").variants[0].price == 4
    with pytest.raises(InputError, match="could be the price"):
        load(tmp_path, text)


@pytest.mark.parametrize("write", [jsonl, xlsx, parquet])
def test_a_stored_number_is_never_ambiguous(tmp_path, write):
    hat = only(tmp_path, write([{"name": "Hat", "price": 1.299, "depth": 1.125}]), decimal="comma")
    assert (str(hat.variants[0].price), hat.facts) == ("1.299", {"Depth": "1.125"})


def test_a_short_float_keeps_its_cents(tmp_path):
    import pyarrow

    rows = pyarrow.table({"name": ["Hat"], "price": pyarrow.array([19.99], "float32")})
    assert str(only(tmp_path, parquet(rows)).variants[0].price) == "19.99"


def test_nested_records_give_prices_variants_and_facts(tmp_path):
    record = {
        "title": "Hat",
        "brand": {"id": 4, "name": "Acme"},
        "price": {"amount": 5, "currency": "EUR"},
        "categories": ["Wear", "Hats"],
        "specs": [{"name": "Yarn", "value": "Wool"}],
        "brim": {"value": 7, "unit": "cm"},
        "variants": [
            {"sku": "S", "options": {"size": "S"}},
            {"sku": "M", "options": "Size: M", "price": 6, "stock": 0},
        ],
    }
    listings, result = load(tmp_path, json.dumps({"hats": [record]}))
    hat = listings["hat"]
    assert (hat.brand, hat.category_path, result.currency) == ("Acme", ("Wear", "Hats"), "EUR")
    assert hat.facts == {"Brim": "7 cm", "Yarn": "Wool"}
    assert offers(hat) == [("S", {"Size": "S"}, "5.00", True), ("M", {"Size": "M"}, "6.00", False)]


@pytest.mark.parametrize(
    ("cell", "in_stock"),
    [("In Stock", True), ("Only 3 left", True), ("preorder", True), ("Not in stock", False), ("unavailable", False)],
)
def test_stock_may_be_words(tmp_path, cell, in_stock):
    listings, result = load(tmp_path, [HAT | {"availability": cell}], currency="USD")
    assert (listings["hat"].variants[0].in_stock, result.warnings) == (in_stock, [])


@pytest.mark.parametrize(
    ("name", "category"), [("video-cards_export_2024 (1).CSV.gz", "video cards"), ("data.csv", "Uncategorized")]
)
def test_a_files_name_is_a_readable_category(tmp_path, name, category):
    assert only(tmp_path, [HAT], name=name).category_path == (category,)


def test_sums_and_second_headers_are_counted_and_second_sheets_are_named(tmp_path):
    _, result = load(tmp_path, table([HAT]) + table([{"name": "Total", "price": "5"}]))
    assert result.skipped == {"repeated_header": 1, "total_row": 1}
    assert "only the first sheet" in load(tmp_path, xlsx([HAT | {"stock": 1}], [HAT]))[1].warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (jsonl([HAT, HAT])[:-5], "line 2: .* cut short"),
        ("[" + jsonl([HAT]), "cut short"),
        (jsonl([HAT]) + "{'name': 1}\n", "line 2: is not valid JSON"),
        (jsonl([HAT, 5]), "record 2 is not a JSON object"),
        ("<rss><item>\n<title>A & B</title></item></rss>", "line 2: is not valid XML"),
        ("<rss><item><title>A</title><price>5</price></item>", "cut short"),
        (b"PK\x03\x04 and so on", "workbook is damaged"),
        (b"PAR1 and so on", "Parquet data is damaged"),
        ("name;price\nHat;1,299\n", "ambiguous; pass --decimal"),
        ("Dear Sir\n", "no table of products"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"hats\.csv.*{cause}"):
        load(tmp_path, content)


@pytest.mark.parametrize("column", ["Type", "Handle", "image_link"])
def test_a_table_with_one_of_a_stores_columns_keeps_its_facts(tmp_path, column):
    rows = [HAT | {"id": title, "name": title, column: "External", "yarn": "Wool"} for title in ("Hat", "Cap")]
    assert [listing.facts["Yarn"] for listing in load(tmp_path, rows)[0].values()] == ["Wool", "Wool"]


def test_the_price_is_the_regular_one_where_there_is_one(tmp_path):
    listings, _ = load(tmp_path, [HAT | {"regular_price": "9"}, HAT | {"name": "Cap"}])
    assert {name: listing.variants[0].price for name, listing in listings.items()} == {"cap": 5, "hat": 9}


def test_the_title_can_be_mapped_as_the_id_to_join_rows(tmp_path):
    hat = only(tmp_path, [HAT | {"size": "S"}, HAT | {"size": "M"}], columns=["id=name"])
    assert [variant.options for variant in hat.variants] == [{"Size": "S"}, {"Size": "M"}]
