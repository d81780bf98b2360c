import random

import pytest

from errands.catalog.importers.formats import read_files
from errands.core.errors import InputError
from tests.support.shopify import COLUMNS, export, load

HAT = {"handle": "hat", "title": "Hat", "price": "5"}


def hat(*variants, **product):
    """The rows of one product, whose own cells are on the first."""
    rows = [{"handle": "hat", "price": "5"} | variant for variant in variants or [{}]]
    return [HAT | rows[0] | product, *rows[1:]]


def only(tmp_path, *files, **flags):
    (listing,), _ = load(tmp_path, *files, **flags)
    return listing


@pytest.mark.parametrize(
    ("name", "variants", "highest", "rows"),
    [
        ("snowdevil", 618, "1799.00", 636),
        ("bicycles", 1119, "2000.00", 1399),
        ("apparel", 95, "310.00", 104),
        ("template_new_headers", 6, "74.99", 6),
        ("template_markets", 16, "95.00", 17),
    ],
)
def test_real_exports_keep_every_priced_variant_and_count_the_rest(shared, name, variants, highest, rows):
    result = read_files([shared / f"data/catalogs/shopify/{name}.csv"])
    prices = {(each.id, variant.sku): variant.price for each in result.listings() for variant in each.variants}
    assert (result.format, len(prices), str(max(prices.values()))) == ("shopify_csv", variants, highest)
    assert variants + sum(result.skipped.values()) == rows


def test_continuation_rows_are_variants_and_image_rows_are_counted(tmp_path):
    rows = hat({"value1": "S"}, {"value1": "M"}, {"price": "", "image": "b.jpg"}, name1="Size", vendor="Acme")
    (listing,), result = load(tmp_path, rows)
    assert (listing.id, listing.title, listing.brand) == ("hat", "Hat", "Acme")
    assert [variant.options for variant in listing.variants] == [{"Size": "S"}, {"Size": "M"}]
    assert result.skipped == {"image_only": 1}


def test_rows_of_a_handle_may_be_anywhere_in_any_file(tmp_path):
    first, second = hat({"value1": "S"}, {"value1": "M"}, name1="Size")
    new_headers = COLUMNS | {"handle": "URL handle", "price": "Price", "value1": "Option1 value"}
    cap = HAT | {"handle": "cap"}
    listings, _ = load(tmp_path, [second, cap], export([first], columns=new_headers))
    assert [(listing.id, listing.title) for listing in listings] == [("cap", "Hat"), ("hat", "Hat")]
    assert [variant.options for variant in listings[1].variants] == [{"Size": "M"}, {"Size": "S"}]


def test_skus_are_kept_where_unique_and_derived_from_options_elsewhere(tmp_path):
    skus = {"S": "'007", "M": "HAT", "L": "HAT", "9.5 Wide": ""}
    rows = hat(*({"value1": size, "sku": sku} for size, sku in skus.items()), name1="Size")
    listings, _ = load(tmp_path, [*rows, HAT | {"handle": "cap", "sku": "007"}, HAT | {"handle": "bag"}])
    found = [variant.sku for listing in listings for variant in listing.variants]
    assert found == ["bag", "007", "007", "HAT-m", "HAT-l", "9.5-wide"]


def test_derived_skus_are_unique_and_do_not_depend_on_row_order(tmp_path):
    rows = hat({"value1": "S"}, {"value1": "S+"}, {"value1": "M"}, {"value1": "L", "sku": "m"}, name1="Size")
    found = []
    for seed in range(4):
        random.Random(seed).shuffle(rows)
        found.append({variant.sku: variant.options["Size"] for variant in only(tmp_path, rows).variants})
    assert all(skus == found[0] for skus in found)
    assert (len(found[0]), found[0]["m"]) == (4, "L")


def test_overlapping_files_do_not_double_a_variant(tmp_path):
    (listing,), result = load(tmp_path, hat(), hat(price="5.00"))
    assert (len(listing.variants), result.skipped) == (1, {"duplicate_variant": 1})


def test_two_products_with_one_handle_are_merged_with_warnings(tmp_path):
    (listing,), result = load(tmp_path, [HAT, HAT | {"title": "Cap", "price": "6"}], currency="USD")
    assert (listing.title, len({variant.sku for variant in listing.variants})) == ("Hat", 2)
    assert ["second title" in result.warnings[0], "same options" in result.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("Title", ["Default Title"], [{}]),
        ("Title", ["Hat"], [{}]),
        ("Size", ["Default Title"], [{}]),
        ("Title", ["Wool", "Felt"], [{"Style": "Wool"}, {"Style": "Felt"}]),
        ("", ["Wool"], [{"Option 1": "Wool"}]),
        *[(name, ["Red"], [{"Color": "Red"}]) for name in ("COLOR", "Colour", "color:")],
        ("frame COLOUR", ["Red"], [{"Frame Color": "Red"}]),
        ("RAM", ["8"], [{"RAM": "8"}]),
        ("größe", ["8"], [{"Größe": "8"}]),
    ],
)
def test_options_have_one_spelling_and_no_placeholder(tmp_path, name, values, options):
    listing = only(tmp_path, hat(*({"value1": value} for value in values), name1=name))
    assert [variant.options for variant in listing.variants] == options


def test_two_options_with_one_name_both_survive(tmp_path):
    listing = only(tmp_path, hat(name1="Color", value1="Red", name2="Colour", value2="Blue"))
    assert listing.variants[0].options == {"Color": "Red", "Color 2": "Blue"}


@pytest.mark.parametrize(
    ("tracker", "quantity", "policy", "in_stock"),
    [
        ("shopify", "3", "deny", True),
        ("shopify", "1,200", "deny", True),
        ("shopify", "0.0", "deny", False),
        ("shopify", "-2", "", False),
        ("shopify", "sold out", "deny", False),
        ("shopify", "-2", "continue", True),
        ("shopify", "0", "TRUE", True),
        ("shopify", "", "deny", True),
        ("", "0", "deny", True),
    ],
)
def test_stock_follows_tracker_quantity_and_policy(tmp_path, tracker, quantity, policy, in_stock):
    assert only(tmp_path, hat(tracker=tracker, quantity=quantity, policy=policy)).variants[0].in_stock is in_stock


def test_without_a_tracker_column_the_quantity_decides(tmp_path):
    assert not only(tmp_path, "Handle,Title,Variant Price,Variant Inventory Qty\nhat,Hat,5,0\n").variants[0].in_stock


@pytest.mark.parametrize(
    "cells", [{"published": "FALSE"}, {"published": "FALSCH"}, {"status": "draft"}, {"status": "Archived"}]
)
def test_an_unpublished_product_is_kept_but_cannot_be_bought(tmp_path, cells):
    listing = only(tmp_path, hat({"value1": "S"}, {"value1": "M", "policy": "continue"}, **cells))
    assert [variant.in_stock for variant in listing.variants] == [False, False]


def test_a_status_that_is_not_understood_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="line 2: 'Published' is 'soon'; write true or false"):
        load(tmp_path, hat(published="soon"))


def test_metafields_and_tags_become_facts_and_private_columns_do_not(tmp_path):
    cells = {
        "Fabric (product.metafields.shopify.fabric)": "wool; silk",
        "Fit (EU) (product.metafields.custom.fit)": "Slim",
        "product.metafields.custom.care_guide": '["Hand wash", "Dry flat"]',
        "Weight (product.metafields.custom.weight)": '{"value": 1.5, "unit": "kg"}',
        "Story (product.metafields.custom.story)": '{"type": "root", "children": []}',
        "Goes with (product.metafields.custom.goes_with)": "gid://shopify/Product/1; gid://shopify/Product/2",
        "Manual (product.metafields.custom.manual)": "https://example.com/a.pdf",
        "Unit cost (product.metafields.custom.unit_cost)": "2",
        "EAN (product.metafields.facts.ean)": "4006381333931",
        "Google: Custom Product (product.metafields.mm-google-shopping.custom_product)": "TRUE",
        "Cost per item": "2",
        "Variant Barcode": "4006381333931",
        "SEO Title": "Buy hats",
        "Google Shopping / Gender": "male",
    }
    assert only(tmp_path, hat(tags="warm, winter,warm", **cells)).facts == {
        "Care guide": ("Hand wash", "Dry flat"),
        "Fabric": ("wool", "silk"),
        "Fit (EU)": "Slim",
        "Tags": ("warm", "winter"),
        "Weight": "1.5 kg",
    }


def test_the_category_is_the_type_then_the_taxonomy_then_a_default(tmp_path):
    rows = [
        HAT | {"handle": "a"},
        HAT | {"handle": "b", "type": "Hats", "category": "Apparel > Caps"},
        HAT | {"handle": "c", "category": "Apparel > Caps"},
    ]

    def paths(rows, **flags):
        return [listing.category_path for listing in load(tmp_path, rows, **flags)[0]]

    assert paths(rows) == [("Uncategorized",), ("Hats",), ("Apparel", "Caps")]
    assert paths(rows, category="Gear > Misc") == [("Gear", "Misc"), ("Hats",), ("Apparel", "Caps")]
    assert paths(hat(category="gid://shopify/TaxonomyCategory/aa-1")) == [("products",)]


def test_a_missing_handle_or_title_is_made_from_the_other(tmp_path):
    rows = [{"title": "Wool Hat", "price": "5"}, {"handle": "cap", "price": "5"}, {"price": "5"}]
    listings, result = load(tmp_path, rows, currency="USD")
    assert [(listing.id, listing.title) for listing in listings] == [("cap", "cap"), ("wool-hat", "Wool Hat")]
    assert (result.skipped, len(result.warnings)) == ({"no_handle": 1}, 2)


def test_a_second_header_and_a_row_of_sums_are_not_products(tmp_path):
    text = (
        export(hat())
        + "\ufeff"
        + export([HAT | {"handle": "total", "title": "Total"}, {"handle": "Total", "price": "10"}])
    )
    listings, result = load(tmp_path, text)
    assert [listing.id for listing in listings] == ["hat", "total"]
    assert result.skipped == {"repeated_header": 1, "total_row": 1}
