"""Tables as merchants keep them."""

import io
import json

import pytest

from errands.core.errors import InputError
from tests.support.exports import jsonl, load, offers, only

HAT = {"name": "Hat", "price": "5"}


def workbook(rows, merged=(), formats=None):
    import openpyxl

    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, code in (formats or {}).items():
        book.active[cell].number_format = code
    book.save(data)
    return data.getvalue()


def choices(listing):
    return [(*variant.options.values(), str(variant.price), variant.in_stock) for variant in listing.variants]


@pytest.mark.parametrize("same", ["", '""""', "ditto"])
def test_what_is_written_once_holds_for_the_variants_below(tmp_path, same):
    text = f"Product,Brand,Color,Size,Price,Qty\nParka,Acme,Red,S,90,0\n{same},{same},{same},M,{same},2\n"
    text += f"{same},{same},Blue,S,95,0\n{same},{same},{same},M,{same},\nScarf,,Red,,9,1\n,,,,289,3\n"
    listings, result = load(tmp_path, text)
    assert choices(listings["parka"]) == [
        ("Red", "S", "90.00", False),
        ("Red", "M", "90.00", True),
        ("Blue", "S", "95.00", False),
        ("Blue", "M", "95.00", True),
    ]
    assert (listings["scarf"].brand, len(listings["scarf"].variants), result.skipped) == ("", 1, {"no_title": 1})


@pytest.mark.parametrize(
    "text",
    [
        "Name,SKU,Size,Price,Stock\nTee,T,,20,0\n,T-S,S,,3\n,T-L,L,24,0\n",
        'Name,SKU,Size,Price,Stock\nTee,T,"S, L",20,0\n,T-S,S,,3\n,T-L,L,24,0\n',
        "ID,Name,Size,Price,Surcharge,Stock\n7,Tee,,20,,0\n7,,S,,,3\n7,,L,,+4,0\n",
        "SKU,Parent SKU,Name,Size,Price,Stock\nT,,Tee,,20,0\nT-S,T,Tee S,S,,3\nT-L,T,Tee L,L,24,0\n",
        "Row type,Name,Size,Price,Stock\nParent,Tee,,20,0\nChild,Tee S,S,,3\nChild,Tee L,L,24,0\n",
        "Name,SKU,Size,Price,Stock\nTee,T-S,S,20,3\nTee,T-L,L,24,0\n",
    ],
)
def test_variants_under_a_products_row_take_its_price_but_not_its_stock(tmp_path, text):
    tee = only(tmp_path, text)
    assert (tee.title, tee.facts, choices(tee)) == ("Tee", {}, [("S", "20.00", True), ("L", "24.00", False)])


def test_a_variant_with_no_price_does_not_give_its_size_to_the_others(tmp_path):
    assert only(tmp_path, "Product,Size,Price\nParka,S,n/a\n,L,90\n").facts == {"Size": "L"}


def test_a_column_of_row_types_is_no_title(tmp_path):
    with pytest.raises(InputError, match="'Item' is the row's type"):
        load(tmp_path, "Item,Label,Price\nProduct,Parka,90\n")


def test_a_merged_cell_holds_for_each_row_that_it_spans(tmp_path):
    rows = [["Product", "Category", "Color", "Price"], ["Parka", "Coats", "Red", 90], [None, None, "Blue", None]]
    rows += [["Cape", None, "Red", 40], ["Clip", None, "Red", 2]]
    listings, _ = load(tmp_path, workbook(rows, merged=["A2:A3", "B2:B4", "D2:D3"]))
    assert choices(listings["parka"]) == [("Red", "90.00", True), ("Blue", "90.00", True)]
    assert [listings[name].category_path for name in ("cape", "clip")] == [("Coats",), ("Uncategorized",)]


def test_a_workbooks_numbers_are_read_as_shown_but_no_price_loses_its_cents(tmp_path):
    rows = [["Product", "SKU", "Price", "Wool", "Brim"], ["Hat", 42, 20 / 3, 0.35, 7.26], ["Cap", 7, 19.99, 1, 5]]
    formats = {"B2": "00000", "C2": "[$£-809]#,##0.00", "C3": "#,##0", "D2": "0%", "E2": '0.0 "cm"'}
    listings, result = load(tmp_path, workbook(rows, formats=formats))
    assert (offers(listings["00042"]), listings["00042"].facts) == (
        [("00042", {}, "6.67", True)],
        {"Brim": "7.3 cm", "Wool": "35%"},
    )
    assert (str(listings["7"].variants[0].price), result.currency) == ("19.99", "GBP")


@pytest.mark.parametrize(
    "text",
    [
        "Product,Category,Price\nParka,Coats,9\nCape,,9\nCap,Hats,9\nFez,,9\n",
        "Product,Color,Price\nCoats,,\nParka,Red,9\nCape,Red,9\nHats,,\nCap,Red,9\nFez,Red,9\n",
    ],
)
def test_a_category_that_is_written_once_is_that_of_the_rows_below_unless_the_flag_gives_one(tmp_path, text):
    listings, result = load(tmp_path, text)
    assert [listings[name].category_path for name in ("cape", "fez")] == [("Coats",), ("Hats",)]
    assert any("pass --category" in warning for warning in result.warnings)
    assert load(tmp_path, text, category="Other")[0]["fez"].category_path == ("Other",)


@pytest.mark.parametrize(
    "column", ["Price (cents)", "price_cents", "priceInCents", "Price (p)", "price_usd_cents", "Price\uff08pence\uff09"]
)
def test_a_price_in_hundredths_is_read_so(tmp_path, column):
    assert str(only(tmp_path, [{"name": "Hat", column: "1250"}]).variants[0].price) == "12.50"


def test_full_width_brackets_are_brackets(tmp_path):
    listings, result = load(tmp_path, "Name,Price\uff08JPY\uff09,Weight\u3010g\u3011\nHat,1200,80\n")
    assert (result.currency, listings["hat"].facts) == ("JPY", {"Weight": "80 g"})


@pytest.mark.parametrize(
    ("header", "in_stock"),
    [
        ("Stock (York),Stock (Bath)", True),
        ("York stock,Bath stock", True),
        ("Qty York,Qty Bath", True),
        ("Stock,Warehouse stock", True),
        ("Stock,Stock", True),
        ("Stock (York),Stock (reserved)", False),
        ("Stock,Min stock", False),
        ("Stock,Supplier stock", False),
        ("Qty,Pack qty", False),
    ],
)
def test_stock_in_any_place_counts_but_other_counts_do_not(tmp_path, header, in_stock):
    listings, _ = load(tmp_path, f"name,price,{header}\nHat,5,0,4\nCap,5,0,\n")
    assert [listings[name].variants[0].in_stock for name in ("hat", "cap")] == [in_stock, False]


@pytest.mark.parametrize(
    ("cells", "in_stock"),
    [
        ({"Stock": "0", "Track inventory": "no"}, True),
        ({"Stock": "0", "Track inventory": "yes"}, False),
        ({"Stock": "0", "Allow backorders": "TRUE"}, True),
        ({"Stock": "Sold out", "Track inventory": "no"}, False),
        ({"Stock": "4", "Allow purchases?": "N"}, False),
    ],
)
def test_tracking_and_order_flags_decide_with_the_count(tmp_path, cells, in_stock):
    hat = only(tmp_path, [HAT | cells])
    assert (hat.variants[0].in_stock, hat.facts) == (in_stock, {})


def test_a_column_for_each_size_gives_variants_and_their_stock(tmp_path):
    hat = only(tmp_path, "name,price,S,M,L,XL\nHat,5,2,0,1,\n")
    assert (hat.facts, choices(hat)) == ({}, [("S", "5.00", True), ("M", "5.00", False), ("L", "5.00", True)])


AXES = [{"name": "Color", "values": ["Red", "Tan"]}, {"name": "Size", "values": ["S", "M"]}]


@pytest.mark.parametrize(
    "cells",
    [
        {"variations": json.dumps(AXES)},
        {"options": json.dumps(AXES)},
        {"options": '{"color": ["Red", "Tan"], "size": ["S", "M"]}'},
        {"options": "Color: Red, Tan; Size: S, M"},
        {"Option 1 name": "Color", "Option 1 values": "Red,Tan", "Option 2 name": "Size", "Option 2 values": "S|M"},
    ],
)
def test_lists_of_values_give_a_variant_for_each_combination(tmp_path, cells):
    hat = only(tmp_path, [HAT | cells])
    assert [variant.options for variant in hat.variants] == [
        {"Color": color, "Size": size} for color in ("Red", "Tan") for size in "SM"
    ]
    assert hat.facts == {}


@pytest.mark.parametrize(
    "cells",
    [
        {"selected_options": [{"name": "Color", "value": "Tan"}, {"name": "Size", "value": "M"}]},
        {"product_variation": [{"name": "model", "value": "Tan,M"}]},
        {"color": "Tan", "size": "M"},
        {"chosen": {"Color": "Tan", "Size": "M"}},
    ],
)
def test_a_row_that_chooses_among_the_lists_is_one_variant(tmp_path, cells):
    cells = {
        name: [{key: value} for key, value in cell.items()] if isinstance(cell, dict) else cell
        for name, cell in cells.items()
    }
    hat = only(tmp_path, jsonl([HAT | {"sku": "H", "variations": AXES} | cells]))
    assert offers(hat) == [("H", {"Color": "Tan", "Size": "M"}, "5.00", True)]


@pytest.mark.parametrize(
    "cells",
    [
        {"extras": '[{"name": "Yarn", "value": "Wool"}, {"name": "Brim", "value": "Wide"}, {"k": "Cost", "v": 2}]'},
        {"extras": '[{"spec_name": "Yarn", "spec_value": "Wool"}, {"spec_name": "Brim", "spec_value": "Wide"}]'},
        {"extras": '[{"Yarn": "Wool"}, {"Brim": "Wide"}]'},
        {"extras": '[["Yarn", "Wool"], ["Brim", "Wide"]]'},
        {"extras": "Yarn: Wool; Brim: Wide; Supplier: Foo"},
        {"tech_specs": '{"Yarn": "Wool", "Brim": "Wide"}'},
        {"Spec name 1": "Yarn", "Spec value 1": "Wool", "Spec name 2": "Brim", "Spec value 2": "Wide"},
    ],
)
def test_pairs_of_names_and_values_are_facts_under_any_heading(tmp_path, cells):
    private = {"supplier_details": '[{"name": "Town", "value": "Hull"}]'}
    assert only(tmp_path, [HAT | cells | private]).facts == {"Brim": "Wide", "Yarn": "Wool"}


@pytest.mark.parametrize(
    ("cells", "advice", "pair"),
    [
        (
            {"Unit price": "2", "Selling price": "5"},
            "if shoppers pay 'Selling price', pass --map 'price=Selling price'",
            "price=Selling price",
        ),
        (
            {"Price (per dozen)": "24"},
            "'Price (per dozen)' was read as what a shopper pays for one",
            "price=Price (per dozen)",
        ),
        ({"Price": "5", "Vendor": "Foo"}, "if it is your supplier, pass --map ignore=Vendor", "brand=Vendor"),
    ],
)
def test_a_column_in_doubt_is_named_until_a_flag_settles_it(tmp_path, cells, advice, pair):
    rows = [{"name": "Hat", "stock": "1"} | cells]
    (warning,) = load(tmp_path, rows, currency="USD")[1].warnings
    assert advice in warning
    assert load(tmp_path, rows, currency="USD", columns=[pair])[1].warnings == []
