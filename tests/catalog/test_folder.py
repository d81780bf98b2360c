import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from errands.catalog import folder as folder_module
from errands.catalog.catalog import Catalog
from errands.catalog.folder import INDEX
from errands.catalog.sources import import_catalog, open_catalog, sample_catalog
from errands.core.errors import InputError
from tests.support.shelves import catalog_of, kettles, listing
from tests.support.shopify import export, priced


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    return catalog_of(tmp_path, kettles(10)).folder


@pytest.fixture
def csv(tmp_path):
    (tmp_path / "hats.csv").write_text(export(priced("5", "7.50", "0")))
    return tmp_path / "hats.csv"


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def red(catalog):
    return sorted(each.id for each in catalog.search("red", 10))


def test_a_catalog_gives_back_its_listings_and_counts_them(tmp_path):
    listings = [
        listing("a", price="9.90", category="Lock"),
        *kettles(2, category="Locks", variants=[{"Size": "S"}, {"Size": "L"}]),
    ]
    catalog = catalog_of(tmp_path, listings)
    manifest = catalog.manifest
    assert list(catalog) == listings
    assert (manifest.listings, manifest.variants, str(manifest.min_price), manifest.max_price) == (3, 5, "9.90", 21)
    assert manifest.categories == {"Locks": 3}


def test_long_descriptions_stay_on_disk_and_every_line_is_read_after_its_pages_are_let_go(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_module, "_MAPPED_BYTES", 1)
    listings = [replace(each, description="Boils. " * 1000) for each in kettles(10)]
    catalog = catalog_of(tmp_path, listings)
    assert list(catalog) == listings
    assert [catalog.listing(each.id) for each in listings] == kettles(10)


def test_the_digest_is_of_the_listings_and_the_currency(tmp_path):
    digest = catalog_of(tmp_path, kettles(3)).digest
    assert catalog_of(tmp_path, kettles(3)).digest == digest
    assert catalog_of(tmp_path, kettles(3), "EUR").digest != digest
    assert catalog_of(tmp_path, kettles(3, in_stock=False)).digest != digest


DAMAGE = {
    "no manifest": (lambda at: (at / "catalog.json").unlink(), "has no catalog.json"),
    "empty manifest": (lambda at: (at / "catalog.json").write_text(""), "catalog.json"),
    "binary manifest": (lambda at: (at / "catalog.json").write_bytes(b"\xff\n\x00"), "catalog.json"),
    "wrong type": (lambda at: edit(at / "catalog.json", listings="ten"), "listings"),
    "wrong count": (lambda at: edit(at / "catalog.json", listings=11), "do not add up"),
    "lost category": (lambda at: edit(at / "catalog.json", categories={}), "do not add up"),
    "other currency": (lambda at: edit(at / "catalog.json", currency="EUR"), "does not match"),
    "newer format": (lambda at: edit(at / "catalog.json", format_version=99), "upgrade Errands"),
    "no listings": (lambda at: (at / "listings.jsonl").unlink(), "listings.jsonl is missing"),
    "empty listings": (lambda at: (at / "listings.jsonl").write_text(""), "does not match"),
    "other listings": (lambda at: (at / "listings.jsonl").write_text("{}\n"), "does not match"),
    "no folder": (shutil.rmtree, "does not exist"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_folder_is_refused_in_one_line_that_names_it(folder, name):
    damage, words = DAMAGE[name]
    damage(folder)
    with pytest.raises(InputError, match=words) as refusal:
        open_catalog(folder)
    assert str(folder) in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_file_that_may_not_be_read_is_refused(folder, csv, monkeypatch):
    def deny(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "open", deny)  # The tests may run as root, whom no mode stops.
    for source in (folder, csv):
        with pytest.raises(InputError, match=r"cannot read .*: Permission denied"):
            open_catalog(source)


def scramble(index):
    for path in index.glob("*.idx"):
        data = path.read_bytes()
        path.unlink()  # A thread of tantivy's may still be reading it, and to cut a mapped file short is a bus error.
        path.write_bytes(bytes(len(data) // 2) + data[len(data) // 2 :])


def swap(index):
    shutil.rmtree(index)
    shutil.copytree(catalog_of(index.parent.parent, kettles(10)[::-1]).folder / INDEX, index)


@pytest.mark.parametrize("damage", [shutil.rmtree, scramble, swap, lambda index: (index / "meta.json").write_text("{")])
def test_an_index_that_is_missing_damaged_or_anothers_is_built_again_in_the_cache(folder, cache, damage):
    assert red(Catalog(folder)) == ["k3", "k8"]
    assert not any(cache.iterdir())
    damage(folder / INDEX)
    assert red(Catalog(folder)) == ["k3", "k8"]
    scramble(next(cache.iterdir()))
    assert red(Catalog(folder)) == ["k3", "k8"]


def test_an_export_is_imported_once_and_warns_every_time(csv, cache, caplog):
    first = open_catalog(csv)
    assert open_catalog(str(csv)).folder == first.folder
    assert caplog.text.count("read as USD") == 2
    csv.write_text(export(priced("6")))
    assert open_catalog(csv).digest != first.digest
    assert len(list(cache.iterdir())) == 2


@pytest.mark.parametrize("name", ["listings.jsonl", "catalog.json", "warnings.json"])
def test_a_damaged_cache_mends_itself(csv, name):
    first = open_catalog(csv)
    (first.folder / name).unlink()
    assert open_catalog(csv).digest == first.digest


def test_an_import_writes_a_folder_that_opens_and_is_never_overwritten(csv, tmp_path):
    catalog = import_catalog([csv], tmp_path / "out", currency="EUR")
    assert (catalog.currency, catalog.manifest.skipped) == ("EUR", {"price_not_above_zero": 1})
    assert open_catalog(tmp_path / "out").digest == catalog.digest
    with pytest.raises(InputError, match="never overwritten"):
        import_catalog([csv], tmp_path / "out")


def test_a_failed_import_leaves_nothing(csv, tmp_path, cache):
    csv.write_text(export(priced("0")))
    for attempt in (lambda: import_catalog([csv], tmp_path / "out"), lambda: open_catalog(csv)):
        with pytest.raises(InputError):
            attempt()
    assert sorted(tmp_path.rglob("*")) == [cache, csv]


def test_a_sample_has_the_size_asked_for_and_is_marked_as_synthetic(tmp_path):
    manifest = sample_catalog(tmp_path / "out", size=40).manifest
    assert (manifest.listings, manifest.synthetic) == (40, True)
    with pytest.raises(InputError, match="--size"):
        sample_catalog(tmp_path / "none", size=0)
