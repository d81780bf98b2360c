import contextlib
import csv
import gzip
import random
import tracemalloc

import msgspec
import pytest

from errands.catalog.importers.formats import read_files
from errands.core.errors import InputError
from tests.support.shopify import COLUMNS, export, load, priced

ROWS = [
    {
        "handle": "cafe",
        "title": "Café Mütze",
        "body": '<p>Warm; "soft",\nlight</p>',
        "type": "Hats",
        "tags": "a, b",
        "published": "true",
        "name1": "Size",
        "value1": "S",
        "price": "1299.50",
        "Fabric (product.metafields.shopify.fabric)": '["wool", "silk"]',
    },
    {"handle": "cafe", "value1": "M", "tracker": "shopify", "quantity": "0", "price": "54.9"},
    {"handle": "cafe", "image": "b.jpg"},
    {"handle": "ski", "title": "Ski", "name1": "Title", "value1": "Default Title", "price": "2000"},
]
CLEAN = export(ROWS)


def with_prices(*prices):
    return [row | {"price": price} for row, price in zip(ROWS, prices, strict=True)]


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": export(ROWS, delimiter="\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "german excel": "sep=;\n" + export(with_prices("1.299,50 €", "54,9 €", "", "2.000 €"), delimiter=";"),
    "thousands": export(with_prices("€1,299.50", "€54.90", "", "€2,000")),
    "all quoted": export(ROWS, quoting=csv.QUOTE_ALL),
    "loud header": export(ROWS, columns={key: f" {name.upper()} " for key, name in COLUMNS.items()}),
    "columns reversed": export(ROWS, columns=dict(reversed(COLUMNS.items()))),
    "title and blank rows": "Spring range,,\n\n" + export([ROWS[0], {}, *ROWS[1:], {}]) + "\n\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_same_bytes(tmp_path, name):
    clean, _ = load(tmp_path, CLEAN)
    listings, result = load(tmp_path, SAVED[name])
    assert msgspec.json.encode(listings) == msgspec.json.encode(clean)
    assert (len(listings), result.skipped) == (2, {"image_only": 1})


def test_a_guessed_encoding_is_named_in_a_warning(tmp_path):
    (warning,) = load(tmp_path, SAVED["windows"], currency="USD")[1].warnings
    assert "products.csv: is not UTF-8 and was read as cp1252" in warning


def test_a_warning_is_given_once_however_many_rows_earn_it(tmp_path):
    (warning,) = load(tmp_path, priced("5", "ask", "call", "soon"), currency="USD")[1].warnings
    assert "line 3 ('ask') and 2 more: the price is not a number" in warning


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\ufeff \n\n", "is empty"),
        (export([]), "a header but no rows"),
        ("name,cost\nHat,5\n", "no price column among 'name', 'cost'; pass --map price=COLUMN"),
        ('{"products": []}', "is empty of products"),
        ("Handle,Title,Variant SKU,Available\nhat,Hat,1,5\n", "no 'Variant Price' or 'Price' column"),
        ("URL handle,Title,Price,Price\nhat,Hat,1,5\n", "two columns are named 'Price'"),
        (priced("0", ""), "no product has a price above 0"),
        (CLEAN[: CLEAN.index("light")], "never closes"),
        ([{"handle": "hat", "body": "x" * (2**20 + 1)}], r"'Body \(HTML\)' field is over 1 MB"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_imported_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*products\.csv[^\n]*{cause}[^\n]*\Z"):
        load(tmp_path, content)


def test_every_file_must_be_of_the_format(tmp_path):
    with pytest.raises(InputError, match=r"products1\.csv: is in the format table, but .* is in shopify_csv"):
        load(tmp_path, CLEAN, "name,price\nHat,5\n")


@pytest.mark.parametrize(
    ("flag", "value"), [("currency", "dollars"), ("currency", ""), ("decimal", "dot"), ("category", " ")]
)
def test_a_bad_flag_is_refused(tmp_path, flag, value):
    with pytest.raises(InputError, match=f"--{flag}"):
        load(tmp_path, CLEAN, **{flag: value})


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(products):
        path = tmp_path / "big.csv"
        path.write_text(export([row | {"body": "x" * 4000} for row in priced(*["5"] * products)]))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_files([path]).listings()) == products
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) < peak(100) + 400_000  # The extra text alone is 3.6 MB.


PIECES = [*"\",;\t\n\r\0\x1b<>[]{}&-.'()$€²", "", "1,299", "1e5", "NaN", "<![", "&#0;", "Title", "sep=", '{"value":']


def damaged_cells(rng):
    rows = [dict(row) for row in rng.choices(ROWS, k=6)]
    for _ in range(rng.randint(1, 8)):
        rng.choice(rows)[rng.choice([*COLUMNS, *ROWS[0]])] = "".join(rng.choices(PIECES, k=rng.randint(1, 3)))
    return export(rows, quoting=csv.QUOTE_ALL)


def damaged_bytes(rng):
    content = rng.choice(list(SAVED.values()))
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 20, 999])] = rng.choice([rng.randbytes(2), rng.choice(PIECES).encode()])
    return bytes(data)


def import_or_refuse(folder, content):
    try:
        listings, _ = load(folder, content)
    except InputError as error:
        assert str(error).isprintable()
        raise
    assert len({listing.id for listing in listings}) == len(listings) > 0
    for listing in listings:
        assert listing.id and listing.title and listing.category_path and all(listing.category_path)
        assert len({variant.sku for variant in listing.variants}) == len(listing.variants) > 0
        assert all(variant.sku and variant.price > 0 for variant in listing.variants)


@pytest.mark.parametrize("damage", [damaged_cells, damaged_bytes])
def test_a_damaged_file_gives_sound_listings_or_one_line(tmp_path, damage):
    imported = 0
    for seed in range(200):
        with contextlib.suppress(InputError):
            import_or_refuse(tmp_path, damage(random.Random(seed)))
            imported += 1
    assert 10 < imported < 190  # Both outcomes are exercised.
