"""Wix, Squarespace, BigCommerce, PrestaShop, Etsy and Lazada, and the ids that each platform gives its products."""

import csv
import io
import json

import msgspec
import pytest

from errands.catalog.importers.formats import read_files
from errands.core.errors import InputError
from tests.support.exports import EXPORTS, load, offers, only, table, with_decimal_commas, xlsx

WIX = """\
handleId,fieldType,name,collection,sku,ribbon,price,surcharge,visible,inventory,weight,cost,productOptionName1,\
productOptionType1,productOptionDescription1,additionalInfoTitle1,additionalInfoDescription1
p1,Product,Café Apron,New Arrivals;Aprons,,Hot,30.5,,true,0,0.4,9,Color,COLOR,"#fff:White;rgb(0,0,0):Black",\
Fabric,<p>Linen</p>
p1,Variant,,,A-W,,,-2.25,true,3,,9,,,#fff:White,,
p1,Variant,,,A-B,,,1200.0,true,OutOfStock,,9,,,"rgb(0,0,0):Black",,
p1,Variant,,,A-R,,,,false,5,,9,,,#f00:Red,,
p2,Product,Mitt,Mitts,M,,8.0,,true,InStock,,,Hand,DROP_DOWN,Left;Right,,
"""
NEW_WIX = """\
handle,fieldType,name,visible,categorySlugs,media,price,inventory,preOrderEnabled,sku,productOptionName1,productOptionChoices1
tray,PRODUCT,Tray,TRUE,serving-trays,,,,,,Size,S;L
tray,VARIANT,,TRUE,,,12.5,OUT_OF_STOCK,TRUE,T-S,Size,S
tray,VARIANT,,TRUE,,,18,OUT_OF_STOCK,FALSE,T-L,Size,L
tray,MEDIA,,,,a.jpg,,,,,,
"""
SQUARESPACE = """\
Product ID [Non Editable],Variant ID [Non Editable],Product Type [Non Editable],Product Page,Product URL,Title,SKU,\
Option Name 1,Option Value 1,Price,Sale Price,On Sale,Stock,Categories,Tags,Weight,Visible
a1,v1,PHYSICAL,shop,fig-candle,Fig Candle,F4,Size,4 oz,14.50,9.00,Yes,Unlimited,"/sale, /home/soy-candles",fig,0.0,Yes
,v2,,,,,F8,Size,8 oz,22.00,0.00,No,0,,,0.0,
a2,v3,PHYSICAL,shop,snuffer,Snuffer,SN,,,6.00,0.00,No,4,,,0.5,No
"""
BIGCOMMERCE = """\
Item,ID,Name,Type,SKU,Options,Inventory Tracking,Current Stock,Price,Cost Price,Categories,Custom Fields,Product URL,\
Bin Picking Number,Weight,Is Visible
Product,7,Towel,physical,T,,variant,0,20.50,7.00,Bath/Towels,"[{""id"":1,""name"":""Weave"",""value"":""Waffle""}]",/towel/,4,0.00,TRUE
Variant,31,,,T-S,Type=Rectangle|Name=Size|Value=SType=Swatch|Name=Color|Value=Teal[#008080],,2,,,,,,,,
Variant,32,,,T-L,Type=Rectangle|Name=Size|Value=LType=Swatch|Name=Color|Value=Teal[#008080],,0,26.00,,,,,,,
Image,90,,,,,,,,,,,,,,
Product,8,Robe,physical,R,,product,5,60.00,,Bath,,,,,TRUE
Variant,33,,,R-M,Type=Radio|Name=Size|Value=M,,0,,,,,,,,
Product,9,Soap,physical,S,,none,0,3.00,,Bath,,,,,TRUE
Product,10,Mat,physical,M,,product,0,9.00,,Bath,,,,,FALSE
"""
OLD_BIGCOMMERCE = """\
Item Type,Product ID,Product Name,Product Code/SKU,Brand Name,Price,Allow Purchases?,Track Inventory,\
Current Stock Level,Category,Product Custom Fields
Product,4,Cap,C,Acme,20.00,Y,by option,0,Sale;Wear/Caps,"Fit=Snug;""Care=Rinse; dry\"\"\"
  SKU,1,"[RB]Size=S,[CS]Color=Red:#FF0000",C-S,,,,,2,,
  SKU,2,"[RB]Size=L,[CS]Color=Red:#FF0000",C-L,,,,,2,,
  SKU,3,"[RB]Size=XL,[CS]Color=Blue:#0000FF",C-XL,,,,,2,,
  Rule,1,[RB]Size=L,,,[ADD]10%,Y,,,,
  Rule,2,,C-XL,,[FIXED]25.50,N,,,,
"""
PRESTASHOP = """\
Product ID,Active (0/1),Name *,"Categories (x,y,z...)",Price tax excluded,Price tax included,Wholesale price,\
Reference #,Supplier,Manufacturer,Width,Quantity,Visibility,"Available for order (0 = No, 1 = Yes)",\
Feature(Name:Value:Position),Out of stock action
1,1,Kettle,"Home,Kettles",50.00,60.00,21,K,Foo,Acme,0,0,both,1,"Body:Steel:1,Finish:Matt, brushed:2:0",2
2,1,Pot,Pots,10.50,12.60,4,P,Foo,Acme,0,0,both,1,,1
3,1,Pan,Pots,10.00,12.00,4,N,Foo,Acme,0,9,both,0,,0
4,0,Lid,Pots,5.00,6.00,4,L,Foo,Acme,0,9,both,1,,0
"""
COMBINATIONS = """\
Product ID*;Attribute (Name:Type:Position)*;Value (Value:Position)*;Reference;Wholesale price;Impact on price;Quantity
1;Color:color:0, Volume:select:1;Red:0, 1,5 L:1;K-R;20;0;3
1;Color:color:0, Volume:select:1;Blue:0, 2 L:1;K-B;20;2,50;0
77;Color:color:0;Red:0;X;20;0;1
"""
ETSY = """\
TITLE,DESCRIPTION,PRICE,CURRENCY_CODE,QUANTITY,TAGS,MATERIALS,IMAGE1,VARIATION 1 TYPE,VARIATION 1 NAME,\
VARIATION 1 VALUES,VARIATION 2 TYPE,VARIATION 2 NAME,VARIATION 2 VALUES,SKU
Band Ring,Hammered.,32.50,GBP,5,"gift_for_her,ring","Sterling silver,Brass",a.jpg,\
Ring size,Size,"6,7",Finish,,"Matt,Shiny",
Ear Cuff,Small.,12.00,GBP,0,,,b.jpg,,,,,,,EC
"""
LAZADA = """\
Product ID,catId,*Product Name(English),currencyCode,sku.skuId,status,Shop SKU,SpecialPrice,*Price,SellerSKU,\
North,South,Variations Combo,tr(s-wb-product@md5key)
Mandatory,Optional,Mandatory,Optional,Optional,Optional,Optional,Optional,Mandatory,Optional,Optional,Optional,Optional,
The id of the product,,Its name,,,,,,What it sells for,,,,,
501,88,Polo,PHP,9001,active,501_PH-9001,199,250.50,PO-RM,0,4,"Red,M",f0
501,88,Polo,PHP,9002,active,501_PH-9002,,260.00,PO-BL,0,0,"Blue,XL",f1
501,88,Polo,PHP,9003,inactive,501_PH-9003,,260.00,PO-BS,2,2,"Blue,S",f2
"""
SAMPLES = {
    "wix_csv": WIX,
    "squarespace_csv": SQUARESPACE,
    "bigcommerce_csv": BIGCOMMERCE,
    "prestashop_csv": PRESTASHOP,
    "etsy_csv": ETSY,
    "lazada": LAZADA,
}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def together(folder, *texts):
    paths = [folder / f"{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    result = read_files(paths)
    return {listing.id: listing for listing in result.listings()}, result


def test_a_wix_variant_adds_its_surcharge_to_the_products_price_and_has_its_own_stock(tmp_path):
    listings, result = load(tmp_path, WIX)
    apron = listings["p1"]
    assert offers(apron) == [
        ("A-W", {"Color": "White"}, "28.25", True),
        ("A-B", {"Color": "Black"}, "1230.50", False),
        ("A-R", {"Color": "Red"}, "30.50", False),
    ]
    assert [variant.unpublished for variant in apron.variants] == [False, False, True]
    assert (apron.category_path, apron.facts, result.skipped) == (("Aprons",), {"Fabric": "Linen"}, {"parent_row": 1})
    assert offers(listings["p2"]) == [
        ("M-left", {"Hand": "Left"}, "8.00", True),
        ("M-right", {"Hand": "Right"}, "8.00", True),
    ]


def test_wix_variants_find_their_product_in_a_sorted_sheet_and_are_counted_without_it(tmp_path):
    rows = rows_of(WIX)
    assert load(tmp_path, rows[1:] + rows[:1])[0] == load(tmp_path, WIX)[0]
    assert load(tmp_path, rows[1:])[1].skipped == {"no_parent": 3}


def test_the_new_wix_export_prices_each_variant(tmp_path):
    tray = only(tmp_path, NEW_WIX)
    assert offers(tray) == [("T-S", {"Size": "S"}, "12.50", True), ("T-L", {"Size": "L"}, "18.00", False)]
    assert (tray.category_path, tray.facts) == (("serving trays",), {})


def test_a_surcharge_that_is_no_number_names_its_column(tmp_path):
    with pytest.raises(InputError, match="line 3: 'surcharge' is 'lots'"):
        load(tmp_path, WIX.replace("-2.25", "lots"))


def test_squarespace_rows_without_a_title_are_variants_of_the_row_above(tmp_path):
    candle, snuffer = load(tmp_path, SQUARESPACE)[0].values()
    assert offers(candle) == [("F4", {"Size": "4 oz"}, "14.50", True), ("F8", {"Size": "8 oz"}, "22.00", False)]
    assert (candle.category_path, candle.facts) == (("home", "soy candles"), {"Tags": ("fig",)})
    assert (candle.aliases, candle.variants[1].aliases, snuffer.variants[0].unpublished) == (
        ("fig-candle",),
        ("v2",),
        True,
    )


def test_bigcommerce_counts_stock_where_its_tracking_says(tmp_path):
    listings, _ = load(tmp_path, BIGCOMMERCE)
    assert offers(listings["7"]) == [
        ("T-S", {"Size": "S", "Color": "Teal"}, "20.50", True),
        ("T-L", {"Size": "L", "Color": "Teal"}, "26.00", False),
    ]
    assert (listings["7"].facts, listings["7"].aliases) == ({"Weave": "Waffle"}, ("/towel/", "T"))
    states = [(listings[key].variants[0].in_stock, listings[key].variants[0].unpublished) for key in ("8", "9", "10")]
    assert states == [(True, False), (True, False), (False, True)]


def test_bigcommerce_rules_change_the_prices_of_the_variants_that_they_name(tmp_path):
    cap = only(tmp_path, OLD_BIGCOMMERCE)
    assert offers(cap) == [
        ("C-S", {"Size": "S", "Color": "Red"}, "20.00", True),
        ("C-L", {"Size": "L", "Color": "Red"}, "22.00", True),
        ("C-XL", {"Size": "XL", "Color": "Blue"}, "25.50", False),
    ]
    assert (cap.brand, cap.category_path, cap.facts) == (
        "Acme",
        ("Wear", "Caps"),
        {"Care": ("Rinse", "dry"), "Fit": "Snug"},
    )


def test_prestashop_joins_combinations_and_reads_its_order_flags(tmp_path):
    listings, result = together(tmp_path, COMBINATIONS, PRESTASHOP)
    kettle = listings.pop("1")
    assert offers(kettle) == [
        ("K-R", {"Color": "Red", "Volume": "1,5 L"}, "60.00", True),
        ("K-B", {"Color": "Blue", "Volume": "2 L"}, "63.00", False),
    ]
    assert (kettle.category_path, kettle.facts) == (("Kettles",), {"Body": "Steel", "Finish": ("Matt", "brushed")})
    states = [(each.variants[0].in_stock, each.variants[0].unpublished) for each in listings.values()]
    assert (states, result.skipped) == (
        [(True, False), (False, False), (False, True)],
        {"no_parent": 1, "parent_row": 1},
    )


def test_prestashops_product_list_is_read_at_its_price_with_tax(tmp_path):
    text = "Product ID;Image;Name;Reference;Category;Price (tax excl.);Price (tax incl.);Quantity;Status;Position\n"
    mug = only(tmp_path, text + "6;a.jpg;Mug;demo_6;Mugs;11.900000;€14.28;300;1;2\n")
    assert (offers(mug), mug.facts) == ([("demo_6", {}, "14.28", True)], {})


def test_combinations_alone_are_refused(tmp_path):
    with pytest.raises(InputError, match="name the products' CSV too"):
        load(tmp_path, COMBINATIONS)


def test_an_etsy_listing_has_a_variant_for_each_combination(tmp_path):
    listings, result = load(tmp_path, ETSY)
    ring = listings["band-ring"]
    assert [variant.options for variant in ring.variants] == [
        {"Size": size, "Finish": finish} for size in "67" for finish in ("Matt", "Shiny")
    ]
    assert ring.facts == {"Materials": ("Sterling silver", "Brass"), "Tags": ("gift for her", "ring")}
    assert (offers(listings["EC"]), result.currency) == ([("EC", {}, "12.00", False)], "GBP")


def test_a_currency_code_may_be_typed_in_full_width(tmp_path):
    assert load(tmp_path, ETSY.replace("GBP", "\uff27\uff22\uff30"))[1].currency == "GBP"


def test_too_many_combinations_are_refused(tmp_path):
    values = ",".join(map(str, range(80)))
    with pytest.raises(InputError, match="line 2: the options make 6,400 variants"):
        load(tmp_path, ETSY.replace("6,7", values).replace("Matt,Shiny", values))


def test_lazadas_sheets_are_joined_and_stock_in_any_warehouse_counts(tmp_path):
    basic = (
        "Product ID,catId,*Product Name(English),Main Description,tr(s-wb-product@md5key)\n501,88,Polo,<p>Soft.</p>,f\n"
    )
    listings, result = together(tmp_path, LAZADA, basic)
    (polo,) = listings.values()
    assert offers(polo) == [
        ("PO-RM", {"Color": "Red", "Size": "M"}, "250.50", True),
        ("PO-BL", {"Color": "Blue", "Size": "XL"}, "260.00", False),
        ("PO-BS", {"Color": "Blue", "Size": "S"}, "260.00", False),
    ]
    assert (polo.description, polo.facts, polo.variants[0].aliases) == ("Soft.", {}, ("501_PH-9001", "9001"))
    assert (result.currency, result.skipped, polo.variants[2].unpublished) == ("PHP", {"heading_row": 2}, True)


@pytest.mark.parametrize("format", SAMPLES)
def test_a_resaved_export_gives_the_same_listings(tmp_path, format):
    rows = rows_of(SAMPLES[format])
    clean = msgspec.json.encode(load(tmp_path, rows)[0])
    numbers = [
        {name: float(cell) if "price" in name.lower() and cell[:1].isdigit() else cell for name, cell in row.items()}
        for row in rows
    ]
    for content in (
        table(with_decimal_commas(rows), delimiter=";").replace("-2.25", "-2,25").encode("utf-16"),
        "Spring\n\n" + table([{name.upper(): cell for name, cell in reversed(row.items())} for row in rows]),
        xlsx(numbers),
    ):
        listings, result = load(tmp_path, content)
        assert (result.format, msgspec.json.encode(listings)) == (format, clean)


@pytest.mark.parametrize("format", SAMPLES)
def test_a_column_that_the_merchant_added_is_a_fact_unless_it_is_private(tmp_path, format):
    rows = [row | {"Origin": "Peru", "Packed by": "Kim"} for row in rows_of(SAMPLES[format])]
    listings, result = load(tmp_path, rows)
    assert {listing.facts["Origin"] for listing in listings.values()} == {"Peru"}
    assert ("Origin" in result.shown, "Packed by" in result.kept_out) == (True, True)


def test_shopifys_ids_are_kept_in_both_forms(tmp_path):
    product = {"id": 11, "handle": "hat", "title": "Hat", "variants": [{"id": 22, "option1": "S", "price": "5"}]}
    hat = only(tmp_path, json.dumps([product]))
    assert hat.aliases == ("11", "gid://shopify/Product/11")
    assert hat.variants[0].aliases == ("22", "gid://shopify/ProductVariant/22")


def test_a_variations_id_and_its_parents_sku_are_kept(tmp_path):
    hat = only(tmp_path, EXPORTS["woocommerce"][1])
    assert (hat.id, hat.aliases, hat.variants[0].aliases) == ("10", ("HAT",), ("11",))


def test_a_link_is_the_listings_if_its_variants_share_it(tmp_path):
    item = {"item_group_id": "g", "title": "Hat", "price": "5", "image_link": "a.jpg"}
    links = {"S": "https://a.example/hat", "M": "https://a.example/hat", "L": "https://a.example/hat?v=3"}
    hat = only(tmp_path, [item | {"id": size, "size": size, "link": link} for size, link in links.items()])
    assert (hat.aliases, [variant.aliases for variant in hat.variants]) == ((links["S"],), [(), (), (links["L"],)])


def test_a_listing_without_aliases_is_stored_as_before(tmp_path):
    assert b"aliases" not in msgspec.json.encode(only(tmp_path, "id,name,price\n1,Hat,5\n"))
