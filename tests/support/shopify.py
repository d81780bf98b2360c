"""Writing small Shopify exports and importing them."""

import csv
import io

from errands.catalog.importers.formats import read_files

COLUMNS = {
    "handle": "Handle",
    "title": "Title",
    "body": "Body (HTML)",
    "vendor": "Vendor",
    "category": "Product Category",
    "type": "Type",
    "tags": "Tags",
    "published": "Published",
    "name1": "Option1 Name",
    "value1": "Option1 Value",
    "name2": "Option2 Name",
    "value2": "Option2 Value",
    "sku": "Variant SKU",
    "tracker": "Variant Inventory Tracker",
    "quantity": "Variant Inventory Qty",
    "policy": "Variant Inventory Policy",
    "price": "Variant Price",
    "image": "Image Src",
    "status": "Status",
}


def export(rows, *, columns=COLUMNS, **dialect):
    """The text of a CSV. A row's key that is not in `columns` is the name of a further column."""
    keys = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow([columns.get(key, key) for key in keys])
    writer.writerows([row.get(key, "") for key in keys] for row in rows)
    return text.getvalue()


def load(folder, *contents, **flags):
    """Import files that hold the given rows, text or bytes. Returns the listings and the finished import."""
    paths = []
    for number, content in enumerate(contents):
        content = export(content) if isinstance(content, list) else content
        paths.append(folder / f"products{number or ''}.csv")
        paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
    result = read_files(paths, **flags)
    return list(result.listings()), result


def priced(*prices):
    """A product for each price."""
    return [{"handle": f"p{number}", "title": "Hat", "price": price} for number, price in enumerate(prices)]
