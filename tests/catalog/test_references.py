import json

import pytest
from msgspec.structs import replace

from errands.catalog.references import find_product
from errands.catalog.sources import open_catalog
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from errands.kinds.shop.suite import ShopSuite
from tests.support.retail import composed
from tests.support.shelves import catalog_of, listing

LINK = "https://shop.example/collections/sale/products/trail-jacket"
WHOLE = ["trail-jacket", "Trail-Jacket", "7001", "gid://shopify/Product/7001", LINK, f"{LINK}/?utm_source=a#b"]
BLUE = ["TJ-B", "tj-b", "9002", "gid://shopify/ProductVariant/9002", f"{LINK}?variant=9002", "trail-jacket::TJ-B"]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    def product(number, title, *variants):
        rows = [{"id": id, "sku": sku, "option1": color, "price": "80.00"} for id, sku, color in variants]
        named = {"id": number, "title": title, "handle": title.lower().replace(" ", "-"), "product_type": "Jackets"}
        return named | {"options": [{"name": "Color"}], "variants": [row | {"available": True} for row in rows]}

    products = [
        product(7001, "Trail Jacket", (9001, "TJ-R", "Red"), (9002, "TJ-B", "Blue"), (9003, "SHARED", "Grey")),
        product(7002, "City Coat", (9004, "SHARED", "Grey")),
    ]
    export = tmp_path_factory.mktemp("export") / "products.json"
    export.write_text(json.dumps({"products": products}))
    return open_catalog(export, currency="USD")


def named(catalog, reference):
    found = find_product(catalog, reference)
    return found and (found.listing.title, found.variant and found.variant.sku)


def test_each_of_the_platforms_names_finds_its_product_or_variant(catalog):
    assert {named(catalog, each) for each in (*WHOLE, f"{LINK}?variant=1")} == {("Trail Jacket", None)}
    assert {named(catalog, each) for each in BLUE} == {("Trail Jacket", "TJ-B")}


@pytest.mark.parametrize("reference", ["", "/", "SHARED", "gid://shopify/Product/1", "https://shop.example/products/x"])
def test_a_name_of_no_product_or_of_several_finds_none(catalog, reference):
    assert named(catalog, reference) is None


def test_an_exported_link_is_found_on_another_host(tmp_path):
    lamp = replace(listing("17"), aliases=("https://www.shop.example/lighting/Desk%20Lamp.html",))
    assert find_product(catalog_of(tmp_path, [lamp]), "http://staging.example/desk%20lamp.html?a=1").listing.id == "17"


@pytest.mark.parametrize("name", BLUE)
def test_retail_takes_them_and_shows_none(catalog, name):
    task = composed("advise", 1).tasks[0]
    episode = RetailSuite(Storefront(catalog), [task]).start(task.id)
    for line in ({"product_id": name}, {"sku": name}, {"product_id": "7001", "sku": name}):
        assert episode.call("quote", lines=[line])["lines"][0]["sku"] == "TJ-B"
    assert "9002" not in json.dumps(episode.call("view", product_ids=[name]))


def test_the_shop_takes_them_except_under_its_first_rules(catalog, small_suite):
    task = small_suite.tasks[0]
    episode = ShopSuite(catalog, [task]).start(task.id)
    assert episode.call("compare", product_ids=WHOLE[2:4])["compared"][1]["title"] == "Trail Jacket"
    for name in BLUE:
        assert episode.call("inspect_stock", product_id=WHOLE[3], sku=name)["sku"] == "TJ-B"
    old = ShopSuite(catalog, [replace(task, rules=1)]).start(task.id)
    assert "error" in old.call("view", product_id=WHOLE[3])
