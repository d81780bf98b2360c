"""Stores' exports of any size, for the benchmarks that import them. The products are the built-in generator's."""

import csv
import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import msgspec

from errands.catalog.model import Listing
from errands.catalog.sample import sample_listings
from errands.catalog.sample.products import MODELS

SMALL_CATEGORY_LINES = 100  # Each huge category has so many small ones beside it.
BRAND_ENDINGS = ("", "a", "o", "ia", "um", "ex", "on", "ix", "el", "ar")
SHOPIFY_COLUMNS = (
    "Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,"
    "Option3 Name,Option3 Value,Variant SKU,Variant Grams,Variant Inventory Tracker,Variant Inventory Qty,"
    "Variant Inventory Policy,Variant Fulfillment Service,Variant Price,Variant Compare At Price,"
    "Variant Requires Shipping,Variant Taxable,Variant Barcode,Image Src,Image Position,Image Alt Text,Gift Card,"
    "SEO Title,SEO Description,Variant Image,Variant Weight Unit,Cost per item,Status"
)


def write_jsonl(path: Path, size: int, seed: int) -> None:
    """ShoppingBench's JSON Lines, which is ORO's format."""
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(document) + b"\n" for document in documents(size, seed))


def write_tenfold(path: Path, jsonl: Path) -> None:
    """That export ten times over, each time with other ids, brands and prices. Inventing as many is far slower."""
    with path.open("wb") as file:
        for number, ending in enumerate(BRAND_ENDINGS):
            with jsonl.open("rb") as lines:
                for document in map(msgspec.json.decode, lines):
                    product = document["product"]
                    document["id"] = product["product_id"] = f"{document['id']}{number}"
                    product["price"] = round(product["price"] * (1 + number / 50), 2)
                    brand = product["brand"].encode()
                    file.write(msgspec.json.encode(document).replace(brand, brand + ending.encode()) + b"\n")


def write_shopify_csv(path: Path, size: int, seed: int) -> None:
    """A row for each variant, and one for a second picture. Facts are tags, such as "Material:wool"."""
    rng = random.Random(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, SHOPIFY_COLUMNS.split(","))
        writer.writeheader()
        for listing in sample_listings(size, seed):
            writer.writerows(shopify_rows(listing, rng))


def shopify_rows(listing: Listing, rng: random.Random) -> Iterator[dict[str, object]]:
    handle = listing.id.lower()
    facts = ((name, [fact] if isinstance(fact, str) else fact) for name, fact in listing.facts.items())
    tags = [f"{name}:{value}" for name, values in facts for value in values]
    product = {
        "Title": listing.title,
        "Body (HTML)": description(listing, rng),
        "Vendor": listing.brand,
        "Type": listing.category_path[-1],
        "Tags": ", ".join([*listing.category_path[:-1], *tags]),
        "Published": "true",
        "Image Src": f"https://cdn.example.com/{handle}-1.jpg",
        "Status": "active",
    } | {f"Option{slot} Name": name for slot, name in enumerate(listing.variants[0].options, 1)}
    for variant in listing.variants:
        yield product | {
            "Handle": handle,
            **{f"Option{slot} Value": value for slot, value in enumerate(variant.options.values(), 1)},
            "Variant SKU": variant.sku,
            "Variant Inventory Tracker": "shopify",
            "Variant Inventory Qty": rng.randint(1, 50) * variant.in_stock,
            "Variant Inventory Policy": "deny",
            "Variant Fulfillment Service": "manual",
            "Variant Price": variant.price,
            "Variant Taxable": "true",
        }
        product = {}
    yield {"Handle": handle, "Image Src": f"https://cdn.example.com/{handle}-2.jpg", "Image Position": 2}


def documents(size: int, seed: int) -> Iterator[dict[str, object]]:
    rng = random.Random(seed)
    lines = rng.sample(sorted(MODELS), SMALL_CATEGORY_LINES)
    zipf = list(accumulate(1 / rank**1.5 for rank in range(1, len(lines) + 1)))
    for listing in sample_listings(size, seed):
        *wider, category = listing.category_path
        if rng.random() < 0.5:
            category = f"{rng.choices(lines, cum_weights=zipf)[0]} {category}"
        product = {
            "product_id": listing.id,
            "title": listing.title,
            "brand": listing.brand,
            "category": " > ".join([*wider, category]),
            "price": float(listing.variants[0].price),
            "description": description(listing, rng),
            "sku_options": {str(number): each.options for number, each in enumerate(listing.variants, 1)},
            "attributes": {name: [fact] if isinstance(fact, str) else fact for name, fact in listing.facts.items()},
        }
        yield {"id": listing.id, "contents": listing.title, "product": product}


def description(listing: Listing, rng: random.Random) -> str:
    """Most have a few paragraphs, and a few have dozens."""
    paragraphs = f"<p>{listing.description}</p>" * min(int(2 * rng.paretovariate(2)), 200)
    return f"<h2>{listing.title}</h2>{paragraphs}<ul><li>Sold &amp; sent by <b>{listing.brand}</b></li></ul>"
