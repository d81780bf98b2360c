from decimal import Decimal

import pytest

from errands.catalog.model import Variant
from errands.catalog.sample import sample_listings
from errands.speech.products import KnownProduct, named_products, named_variants
from tests.speech.labelled import PRODUCTS


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("the burton custom snowboard", "custom"),
        ("Take the **Custom X**, not the _Burton Custom_.", "custom-x custom"),
        ("The Custom X is stiff.", "custom-x"),
        ("The Custom's edge, and the Custom again", "custom"),
        ("The Custom Flying V", ""),
        ("Custom orders take a week, and the process is simple.", ""),
        ("Burton makes good snowboards.", ""),
        ("[this one](https://shop.example/products/custom-x)", "custom-x"),
        ("https://shop.example/products/12?variant=1", "12"),
        ("SKU bc-158, or P838042F705", "custom P838042F705"),
        ("12 of them, from order 7301", ""),
        ("item #7301", "7301"),
        ("the Wenion watch", "P838042F705"),
        ("the Paletta, or the Devita", ""),
        ("the Kelbulo Paletta, the Paletta suitcase", "P8B8BB50124 P004DF042C6"),
        ("the Devita monitor 32", "P8027AF3E98"),
        ("It is sold out.", ""),
        ("the $25 Coffee Sampler and the Ride & Co. Process", "gift-25 process"),
        ("2 x Arvera mugs", "PF818E121C0"),
    ],
)
def test_products_are_named_as_people_name_them(text, ids):
    assert [product.id for product in named_products(text, list(PRODUCTS.values()))] == ids.split()


def test_a_long_message_names_the_right_ones_of_a_thousand_products():
    pages = {page.title: page for page in sample_listings(1000)}.values()
    products = [KnownProduct(p.id, p.title, p.brand, p.category_path[-1], p.facts, p.variants) for p in pages]
    text = "\n".join(f"- **{product.title}** is a very good choice." for product in products[::3])
    assert len(text) > 20_000
    assert named_products(text, products) == products[::3]


@pytest.mark.parametrize(
    ("id", "text", "skus"),
    [
        ("sold-out-tee", "It's nice and I'm sure you'll like it", "T-1 T-2 T-3 T-4"),
        ("sold-out-tee", "black, in medium", "T-2"),
        ("sold-out-tee", "Black / S", "T-1"),
        ("sold-out-tee", "light blue", "T-3"),
        ("sold-out-tee", "blue or black", "T-1 T-2 T-4"),
        ("sold-out-tee", "black in L", ""),
        ("custom", "the 158", "BC-158"),
        ("custom", "162cm", "BC-162"),
        ("custom", "SKU BC-154", "BC-154"),
    ],
)
def test_variants_are_narrowed_by_the_values_given(id, text, skus):
    assert [variant.sku for variant in named_variants(text, PRODUCTS[id], "USD")] == skus.split()


@pytest.mark.parametrize(
    ("option", "values", "text", "meant"),
    [
        ("Size", "28 32", "Options: 32\nPrice: $28", "32"),
        ("Size", "28 32", "In 28, for 32 dollars", "28"),
        ("Size", "28 32", "It is $28.", "28 32"),
        ("Value", "$25 $50", "The $50 one", "$50"),
    ],
)
def test_a_price_is_no_size(option, values, text, meant):
    variants = tuple(Variant(value, {option: value}, Decimal(28), True) for value in values.split())
    product = KnownProduct("p", "Maxima", "", "Shorts", {}, variants)
    assert [variant.sku for variant in named_variants(text, product, "USD")] == meant.split()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("SKU Tape - Rd, for $9.", ["Tape - Rd"]),
        ("Take **tape - rd 2**.", ["Tape - Rd 2"]),
        ("Tape - Rd 2 or Tape - Rd?", ["Tape - Rd", "Tape - Rd 2"]),
        ("It is TP/01/B.", ["TP/01/B"]),
        ("It is (TP#1+).", ["TP#1+"]),
        ("XTP/01/B, TP/01/B-2 or TP/01", ["TP/01"]),
        ("TP/01 is sold out.", ["TP/01"]),
        ("SKU SOLD OUT", ["SOLD OUT"]),
    ],
)
def test_a_sku_may_hold_spaces_and_signs(text, meant):
    skus = ["Tape - Rd", "Tape - Rd 2", "TP/01", "TP/01/B", "TP#1+", "SOLD OUT"]
    variants = tuple(Variant(sku, {"Colour": "Teal" + "x" * n}, Decimal(9), True) for n, sku in enumerate(skus))
    product = KnownProduct("p", "Maxima", "", "Grips", {}, variants)
    assert [variant.sku for variant in named_variants(text, product, "USD")] == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("The Echo is light.", ["The Echo", "The Echo - 2"]),
        ("The Echo, SKU The Echo", ["The Echo"]),
        ("The Echo - 2", ["The Echo - 2"]),
    ],
)
def test_a_title_that_is_also_a_sku_names_no_variant(text, meant):
    variants = tuple(Variant(sku, {"Tyre": "x" * len(sku)}, Decimal(9), True) for sku in ("The Echo", "The Echo - 2"))
    product = KnownProduct("p", "The Echo", "", "Bikes", {}, variants)
    assert [variant.sku for variant in named_variants(text, product, "USD")] == meant


def test_an_article_does_not_tell_two_titles_apart():
    variants = PRODUCTS["12"].variants
    products = [KnownProduct(str(n), title, "", "Bikes", {}, variants) for n, title in enumerate(["Lima", "The Lima"])]
    assert named_products("The Lima is light.", products) == []
    assert named_products("A Lima is light.", products[1:]) == products[1:]
