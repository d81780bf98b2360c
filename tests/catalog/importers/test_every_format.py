"""What holds whatever the format: real files, files as people save them, and damaged ones."""

import contextlib
import copy
import gzip
import random
import re
import tracemalloc
from decimal import Decimal
from functools import partial

import msgspec
import pytest

from errands.catalog.importers.formats import read_files
from errands.core.errors import InputError
from tests.support.exports import EXPORTS, load, rezipped, table, with_decimal_commas, xlsx

BINARY = ("xlsx", "parquet")
GRIDS = ("csv", "tsv", "woocommerce", "magento")


@pytest.mark.parametrize(
    ("name", "format", "listings", "variants", "highest", "currency"),
    [
        ("shopify/admin_api_products.json", "shopify_json", 24, 95, "310", "USD"),
        ("woocommerce/woo-sample-data-good.csv", "woocommerce_csv", 17, 22, "90", "USD"),
        ("woocommerce/woo-sample-data-bad.csv", "woocommerce_csv", 7, 16, "90", "USD"),
        ("woocommerce/export_russian_headers.csv", "woocommerce_csv", 9, 9, "1200", "USD"),
        ("magento/luma_products.csv", "magento_csv", 147, 1847, "99", "USD"),
        ("merchant/hardlife_rss.xml", "google_merchant", 73, 317, "95", "USD"),
        ("merchant/google_example_rss.xml", "google_merchant", 5, 6, "159", "USD"),
        ("merchant/meta_sample_atom.xml", "google_merchant", 4, 4, "101.99", "GBP"),
        ("merchant/petsstore.tsv", "google_merchant", 381, 381, "90950", "ARS"),
        ("tables/monitor.csv", "table", 1367, 1367, "9333", "USD"),
        ("tables/headphones.jsonl", "table", 664, 664, "5999", "USD"),
    ],
)
def test_a_real_export_needs_no_flags(shared, name, format, listings, variants, highest, currency):
    result = read_files([shared / "data/catalogs" / name])
    prices = {(each.id, variant.sku): variant.price for each in result.listings() for variant in each.variants}
    assert (result.format, len({key for key, _ in prices}), len(prices)) == (format, listings, variants)
    assert (max(prices.values()), result.currency) == (Decimal(highest), currency)


def test_one_shopify_store_gives_the_same_listings_from_csv_and_json_but_for_its_ids(shared):
    paths = [shared / "data/catalogs/shopify" / name for name in ("apparel.csv", "admin_api_products.json")]
    from_csv, from_json = (msgspec.json.encode(list(read_files([path]).listings())) for path in paths)
    assert from_csv == re.sub(rb',"aliases":\[[^]]*\]', b"", from_json) != from_json


def saved_forms(name):
    _, rows, write = EXPORTS[name]
    clean = write(rows)
    yield gzip.compress(clean if name in BINARY else clean.encode())
    if name not in BINARY:
        yield from (clean.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252"))
        yield from (clean.replace("\n", "\r\n"), "\n\n" + clean + "\n \n")
    if name in GRIDS:
        yield table(with_decimal_commas(rows), delimiter=";")
        yield table([{f" {key.upper()} ": cell for key, cell in reversed(row.items())} for row in rows])
        yield "Price list, spring\n\n" + table([rows[0], {}, *rows[1:]])
        yield table(rows).replace("1299.50 EUR", "1299.5").replace("1299.50", "1299.5").replace("1299.5", '"€1,299.50"')
        yield xlsx([["Notes"]], rows)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_file_as_people_save_it_gives_the_same_bytes(tmp_path, name):
    format, rows, write = EXPORTS[name]
    clean = msgspec.json.encode(load(tmp_path, write(rows))[0])
    assert "Café Mütze".encode() in clean
    for content in saved_forms(name):
        listings, result = load(tmp_path, content)
        assert (result.format, msgspec.json.encode(listings)) == (format, clean), content


@pytest.mark.parametrize("names", [("csv", "json", "jsonl", "xlsx", "parquet"), ("rss", "atom", "tsv")])
def test_the_same_rows_give_the_same_bytes_in_any_container(tmp_path, names):
    assert len({msgspec.json.encode(load(tmp_path, EXPORTS[name][2](EXPORTS[name][1]))[0]) for name in names}) == 1


@pytest.mark.parametrize("name", ["json", "rss", "parquet", "woocommerce", "magento"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    _, rows, write = EXPORTS[name]
    write = partial(write, row_group_size=20) if name == "parquet" else write
    rng = random.Random(0)

    def peak(count):
        key = next(iter(rows[0]))
        row = {field: cell for field, cell in rows[0].items() if field not in ("item_group_id", "Parent")}
        content = write([row | {key: str(n), "description": rng.randbytes(10_000).hex()} for n in range(count)])
        (tmp_path / "big").write_bytes(content if name in BINARY else content.encode())
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_files([tmp_path / "big"]).listings()) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak(100)
    assert peak(250) < small + 1_000_000  # The extra text alone is 3 MB.


PIECES = [
    *"\",;|=:/\\\t\n<>[]{}&-.'()$€²_",
    *["", "1,299", "1e5", "1e999999", "NaN", "id:", "sku=", "['a']", '{"a": [1]}', "variable", "Total", "&#0;", "5 kg"],
]
SHAPES = [
    None,
    True,
    0,
    -1.5,
    1e300,
    10**40,
    [],
    {},
    [[]],
    [{}],
    [None],
    {"": ""},
    {"name": {}},
    [{"price": 1}],
    "\ud800",
]


def damage_value(rng, holder, typed):
    key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85:
        damage_value(rng, holder[key], typed)
    elif typed and rng.random() < 0.5:
        holder[key] = copy.deepcopy(rng.choice(SHAPES))
    elif typed or isinstance(holder[key], str):
        holder[key] = "".join(rng.choices(PIECES, k=rng.randint(1, 3)))


def damage_bytes(rng, content):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 20, 999])] = rng.choice([rng.randbytes(2), rng.choice(PIECES).encode()])
    return bytes(data)


def damaged(name, seed):
    rng = random.Random(seed)
    _, rows, write = EXPORTS[name]
    rows = [copy.deepcopy(row) for row in rows * 2]
    for _ in range(rng.randint(0, 6)):
        damage_value(rng, rng.choice(rows), typed="json" in name or name == "shoppingbench")
    content = write(rows)
    content = content if name in BINARY else content.encode(errors="backslashreplace")
    if name == "xlsx" and seed % 4 == 1:
        return rezipped(content, lambda _, part: damage_bytes(rng, part) if rng.random() < 0.2 else part)
    return damage_bytes(rng, content) if seed % 2 else content


def import_or_refuse(folder, content):
    try:
        listings, _ = load(folder, content)
    except InputError as error:
        assert str(error).isprintable()
        raise
    for listing in listings.values():
        assert listing.id and listing.title and listing.category_path and all(listing.category_path)
        assert len({variant.sku for variant in listing.variants}) == len(listing.variants) > 0
        assert all(variant.sku and variant.price > 0 for variant in listing.variants)
        assert all(name and fact for name, fact in listing.facts.items())


@pytest.mark.parametrize("name", EXPORTS)
def test_a_damaged_file_gives_sound_listings_or_one_line(tmp_path, name):
    seeds = range(24 if name == "xlsx" else 60)
    imported = 0
    for seed in seeds:
        with contextlib.suppress(InputError):
            import_or_refuse(tmp_path, damaged(name, seed))
            imported += 1
    assert 0 < imported < len(seeds)  # Both outcomes are exercised.
