"""The traps of each store's own format."""

import json

import pytest

from errands.core.errors import InputError
from tests.support import exports
from tests.support.exports import feed, jsonl, load, offers, only, table

SMALL, MEDIUM = {"Size": "S"}, {"Size": "M"}


def test_woocommerce_variations_find_their_parent_by_sku_or_id(tmp_path):
    listings, result = load(tmp_path, [*exports.WOOCOMMERCE, {"Type": "grouped", "Name": "Set", "Regular price": "9"}])
    (hat,) = listings.values()
    assert (hat.id, hat.category_path, hat.facts) == ("10", ("Wear", "Hats"), {"Weight": "0.5 kg"})
    assert offers(hat) == [("HAT-S", SMALL, "1299.50", True), ("m", MEDIUM, "54.90", False)]
    assert result.skipped == {"grouped_product": 1, "parent_row": 1}


@pytest.mark.parametrize(
    "header",
    [
        "ID,Typ,Artikelnummer,Name,Regulärer Preis,Übergeordnetes Produkt,Attribut 1 Name,Attribut 1 Wert(e),"
        "Kategorien,Gewicht (kg),Vorrätig?",
        "ID,Type,UGS,Nom,Tarif régulier,Parent,Nom de l'attribut 1,Valeur(s) de l'attribut 1,Catégories,"
        "Poids (kg),En stock ?",
        "ID,Tipo,SKU,Nombre,Precio normal,Superior,Nombre del atributo 1,Valor(es) del atributo 1,"
        "Categorías,Peso (kg),¿En inventario?",
        "ID,Тип,Артикул,Имя,Базовая цена,Родительский,Имя атрибута 1,Значение(-я) атрибута 1,Категории,"
        "Вес (кг),В наличии?",  # noqa: RUF001
    ],
    ids=["de", "fr", "es", "ru"],
)
def test_woocommerce_headers_may_be_translated(tmp_path, header):
    english = only(tmp_path, exports.WOOCOMMERCE)
    hat = only(tmp_path, header + "\n" + table(exports.WOOCOMMERCE).partition("\n")[2])
    assert (hat.variants, hat.category_path, list(hat.facts.values())) == (
        english.variants,
        ("Wear", "Hats"),
        ["0.5 kg"],
    )


def test_a_woocommerce_variation_is_kept_without_its_parent_and_hidden_with_a_draft_one(tmp_path):
    small, parent, _ = exports.WOOCOMMERCE
    listings, result = load(tmp_path, [small], currency="USD")
    assert (list(listings), "parent is not in the export" in result.warnings[0]) == (["HAT"], True)
    assert not only(tmp_path, [small, parent | {"Published": "'-1"}]).variants[0].in_stock


def test_woocommerce_escapes_and_attributes(tmp_path):
    row = {"Type": "simple, virtual", "Name": "Hat", "Regular price": "9", "Sale price": "5", "Meta: _cost": "2"}
    row |= {"Description": "[vc_row]Warm\\nFit: Slim", "Categories": "Hats\\, caps"}
    for number, (name, values, visible) in enumerate(
        [("Brand", "Acme", 1), ("Yarn", "Wool, Silk", 1), ("Lot", "B", 0)]
    ):
        row |= {
            f"Attribute {number} {part}": cell
            for part, cell in [("name", name), ("value(s)", values), ("visible", visible)]
        }
    hat = only(tmp_path, [row])
    assert (hat.brand, hat.category_path, hat.description) == ("Acme", ("Hats, caps",), "Warm\nFit: Slim")
    assert (hat.facts, offers(hat)) == ({"Fit": "Slim", "Yarn": ("Wool", "Silk")}, [("hat", {}, "9.00", True)])


def test_magento_children_join_a_later_parent_which_gives_the_facts(tmp_path):
    translation = {"sku": "H-S", "store_view_code": "de", "name": "Hut", "price": "7"}
    listings, result = load(tmp_path, [*exports.MAGENTO, translation])
    (hat,) = listings.values()
    assert (hat.id, hat.title, hat.category_path) == ("H", "Café Mütze", ("Women", "Hats"))
    assert hat.facts == {"Care": "Wash cold and dry flat, never iron", "Gender": "Women", "Material": ("Wool", "Silk")}
    assert offers(hat) == [("H-S", SMALL, "1299.50", True), ("H-M", MEDIUM, "54.90", False)]
    assert result.skipped == {"parent_row": 1, "store_view": 1}


@pytest.mark.parametrize(
    ("cells", "in_stock"),
    [
        ({"qty": "0.0000"}, False),
        ({"qty": "0", "allow_backorders": "1"}, True),
        ({"qty": "0", "manage_stock": "0", "use_config_manage_stock": "0"}, True),
        ({"qty": "0", "manage_stock": "0", "use_config_manage_stock": "1"}, False),
        ({"qty": "5", "product_online": "2"}, False),
        ({"qty": "5", "store_view_code": "default"}, True),
    ],
)
def test_magento_stock(tmp_path, cells, in_stock):
    assert only(tmp_path, [exports.MAGENTO[0] | cells]).variants[0].in_stock is in_stock


def test_a_feed_groups_its_items_and_ignores_the_price_of_shipping(tmp_path):
    extra = (
        "<g:shipping><g:price>4.99 USD</g:price></g:shipping><g:custom_label_0>high margin</g:custom_label_0>"
        "<title>Plain</title><g:product_detail><g:section_name>Make</g:section_name>"
        "<g:attribute_name>Yarn</g:attribute_name><g:attribute_value>Wool</g:attribute_value></g:product_detail>"
    )
    listings, result = load(tmp_path, feed(exports.MERCHANT, extra=extra))
    assert (listings["a"].title, listings["a"].facts, result.currency) == ("Café Mütze", {"Yarn": "Wool"}, "EUR")
    assert offers(listings["a"]) == [("a-s", SMALL, "1299.50", True), ("a-m", MEDIUM, "54.90", True)]
    assert (listings["b"].category_path, offers(listings["b"])) == (("A", "Caps"), [("b", {}, "20.00", False)])


def test_a_feed_is_read_in_the_code_page_that_it_declares(tmp_path):
    text = feed([{"id": "1", "title": "Şal", "price": "5"}]).replace("UTF-8", "windows-1254")
    assert only(tmp_path, text.encode("cp1254")).title == "Şal"


def test_a_storefronts_json_says_outright_what_is_available(tmp_path):
    hat = only(tmp_path, json.dumps({"product": exports.SHOPIFY_JSON[0]}))
    assert offers(hat) == [("S1", SMALL, "1299.50", True), ("m", MEDIUM, "54.90", False)]
    assert hat.facts == {"Material": "wool", "Tags": ("warm",)}


def test_shopify_prices_in_cents_are_not_taken_for_dollars(tmp_path):
    with pytest.raises(InputError, match="prices in cents"):
        load(tmp_path, json.dumps(exports.SHOPIFY_JSON[0] | {"price_min": 5490}))


def test_a_shoppingbench_product_has_a_variant_for_each_set_of_options(tmp_path):
    hat = only(tmp_path, jsonl([exports.SHOPPINGBENCH[0] | {"id": "0"}]))
    assert (hat.id, hat.source_id, hat.brand, hat.category_path) == ("7", None, "Acme", ("Wear", "Hats"))
    assert offers(hat) == [("1", {"Color": "red"}, "54.90", True), ("2", {"Color": "blue"}, "54.90", True)]
    assert hat.facts == {"Fit": "slim", "Hat material": ("wool", "silk")}


def test_shoppingbench_listings_split_from_one_product_keep_its_id(tmp_path):
    listings, _ = load(tmp_path, jsonl(exports.SHOPPINGBENCH[0] | {"id": name} for name in ("7-s", "7-m")))
    assert {name: listing.source_id for name, listing in listings.items()} == {"7-m": "7", "7-s": "7"}
