"""One small export in each format, and ways to save and import them."""

import csv
import io
import json
import re
import zipfile
from xml.sax.saxutils import escape

from errands.catalog.importers.formats import read_files


def table(rows, **dialect):
    """The text of a CSV with a column for every key."""
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def xlsx(*sheets):
    """A workbook. A sheet is a list of rows, as dicts or as lists of cells."""
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        names = list(dict.fromkeys(name for row in rows if isinstance(row, dict) for name in row))
        for row in [names, *([row.get(name) for name in names] for row in rows)] if names else rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def rezipped(data, change):
    """An archive with `change(name, content)` in place of each part."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return out.getvalue()


def parquet(rows, **options):
    import pyarrow
    import pyarrow.parquet

    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows) if isinstance(rows, list) else rows, data, **options)
    return data.getvalue()


def feed(rows, *, atom=False, extra=""):
    """A Google Merchant feed, with `extra` at the start of each item."""
    tag = "entry" if atom else "item"
    fields = ("".join(f"<g:{name}>{escape(value)}</g:{name}>" for name, value in row.items()) for row in rows)
    items = "".join(f"<{tag}>{extra}{each}</{tag}>\n" for each in fields)
    space = 'xmlns:g="http://base.google.com/ns/1.0"'
    body = f"<feed {space}>\n{items}</feed>" if atom else f"<rss {space}><channel>\n{items}</channel></rss>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def load(folder, content, name="hats.csv", **flags):
    """Import rows (as a CSV), text or bytes. Returns the listings by id, and the finished import."""
    content = table(content) if isinstance(content, list) else content
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    result = read_files([path], **flags)
    return {listing.id: listing for listing in result.listings()}, result


def only(folder, content, **flags):
    (listing,) = load(folder, content, **flags)[0].values()
    return listing


def offers(listing):
    return [(variant.sku, variant.options, str(variant.price), variant.in_stock) for variant in listing.variants]


def with_decimal_commas(rows):
    def local(cell):
        return re.sub(r"^(\d)(\d{3})", r"\1.\2", cell.replace(".", ",")) if re.match(r"\d+\.\d", cell) else cell

    return [{name: local(cell) for name, cell in row.items()} for row in rows]


PLAIN = [
    {"id": "1", "name": "Café Mütze", "price": "1299.5", "stock": "3", "size": "9.5", "weight_kg": "1.25"},
    {"id": "1", "name": "Café Mütze", "price": "54.9", "stock": "0", "size": "10", "weight_kg": "1.25"},
    {"id": "2", "name": "Cap", "price": "20", "stock": "1", "size": "8", "weight_kg": "0.125"},
]
MERCHANT = [
    {"id": "a-s", "item_group_id": "a", "title": "Café Mütze - Size S", "price": "1299.50 EUR", "size": "S"},
    {"id": "a-m", "item_group_id": "a", "title": "Café Mütze - Size M", "price": "54.90 EUR", "size": "M"},
    {
        "id": "b",
        "title": "Cap",
        "price": "20 EUR",
        "availability": "out_of_stock",
        "google_product_category": "A > Caps",
    },
]
SIZE = {"Attribute 1 name": "Size"}
WOOCOMMERCE = [
    {"ID": "11", "Type": "variation", "SKU": "HAT-S", "Name": "Hat - S", "Regular price": "1299.50", "Parent": "HAT"}
    | SIZE
    | {"Attribute 1 value(s)": "S"},
    {
        "ID": "10",
        "Type": "variable",
        "SKU": "HAT",
        "Name": "Café Mütze",
        "Categories": "Sale > Winter > All hats, Wear > Hats",
    }
    | SIZE
    | {"Attribute 1 value(s)": "S, M", "Weight (kg)": "0.5"},
    {"ID": "12", "Type": "variation", "Regular price": "54.9", "Parent": "id:10", "In stock?": "0"}
    | SIZE
    | {"Attribute 1 value(s)": "M"},
]
MAGENTO = [
    {"sku": "H-S", "product_type": "simple", "name": "Hat-S", "price": "1299.50", "additional_attributes": "size=S"},
    {"sku": "H-M", "product_type": "simple", "name": "Hat-M", "price": "54.9", "is_in_stock": "0"},
    {
        "sku": "H",
        "product_type": "configurable",
        "name": "Café Mütze",
        "price": "50",
        "categories": "Default Category/Promotions/Winter/Warm,Default Category/Women/Hats,Default Category",
        "additional_attributes": "has_options=1,material=Wool|Silk,care=Wash cold and dry flat, never iron,sale=Yes",
        "configurable_variations": "sku=H-S,size=S|sku=H-M,size=M",
    },
]
SHOPIFY_JSON = [
    {
        "handle": "hat",
        "title": "Café Mütze",
        "product_type": "Hats",
        "tags": ["warm", "material:wool"],
        "options": [{"name": "Size"}],
        "variants": [
            {"option1": "S", "sku": "S1", "price": "1299.50", "available": True},
            {"option1": "M", "sku": None, "price": "54.90", "available": False},
        ],
    }
]
SHOPPINGBENCH = [
    {
        "id": "7",
        "contents": "text for a search engine",
        "product": {
            "product_id": "7",
            "shop_id": "3",
            "title": "Café Mütze",
            "brand": "Acme",
            "category": "Wear > Hats",
            "price": 54.9,
            "sku_options": {"1": {"color_family": "red"}, "2": {"color_family": "blue"}},
            "attributes": {"hat_material": ["wool", "silk"], "fit": ["slim"]},
        },
    }
]

# Each format's name, rows, and the way to write them.
EXPORTS = {
    "csv": ("table", PLAIN, table),
    "json": ("table", PLAIN, lambda rows: json.dumps({"count": 3, "products": rows}, indent=1, ensure_ascii=False)),
    "jsonl": ("table", PLAIN, jsonl),
    "xlsx": ("table", PLAIN, xlsx),
    "parquet": ("table", PLAIN, parquet),
    "rss": ("google_merchant", MERCHANT, feed),
    "atom": ("google_merchant", MERCHANT, lambda rows: feed(rows, atom=True)),
    "tsv": ("google_merchant", MERCHANT, lambda rows: table(rows, delimiter="\t")),
    "woocommerce": ("woocommerce_csv", WOOCOMMERCE, table),
    "magento": ("magento_csv", MAGENTO, table),
    "shopify_json": ("shopify_json", SHOPIFY_JSON, lambda rows: json.dumps({"products": rows}, ensure_ascii=False)),
    "shoppingbench": ("shoppingbench", SHOPPINGBENCH, jsonl),
}
