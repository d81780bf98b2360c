"""Worker processes and blocks of lines give just what one process gives, reading record by record."""

import multiprocessing
import os
import random
import subprocess
import sys

import pytest

from errands.catalog.folder import LISTINGS, MANIFEST
from errands.catalog.importers import fact_policy, formats, sharing, shoppingbench
from errands.catalog.importers.formats import read_files
from errands.catalog.sources import import_catalog, imported_columns
from errands.core.errors import ErrandsError, InputError
from errands.files import json_lines
from errands.files.source import RecordFile
from tests.support.exports import EXPORTS, jsonl


def documents(count=150, seed=0):
    """Names, spellings, currencies and decimal marks that turn up late, and products that come in several parts."""
    rng = random.Random(seed)
    for n in range(count):
        price = rng.randint(5, 90)
        option = rng.choice(["RAM", "ram", "colour", "Size", f"GB {n // 20}", f"gb {n // 20}"])
        product = {
            "product_id": str(rng.randrange(count)),
            "title": rng.choice(["Hat", "Café Mütze", ""]),
            "brand": rng.choice(["Acme", "ACME", None]),
            "category": "Women > Hats" if n == 120 else "",
            "price": rng.choice([price, 0, "ask", str(price), *[f"{price},50", f"€{price}"] * (n > 60)]),
            "stock": rng.choice([3, 0, "perhaps"]),
            "description": rng.choice(["<p>Lining: silk</p>", "Supplier: Bob", ""]),
            "sku_options": {str(sku): {option: rng.choice(["Navy Blue", "navy-blue", "9,5"])} for sku in range(n % 3)},
            "attributes": {"fit": ["slim", "Slim"][: n % 3], "ours": f"{price * 0.41:.2f}", f"trim {n // 4}": "felt"},
            f"column {n // 30}": "x",
        }
        yield {"id": str(n), "product": product | ({"note": "late"} if n == 140 else {})}


def outcome(path, **flags):
    try:
        read = read_files([path], **flags)
        return list(read.listings()), read.currency, read.skipped, read.warnings, read.shown, read.kept_out
    except InputError as error:
        return str(error)


def plainly(path, **flags):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "cores", lambda: 1)
        patch.setattr(RecordFile, "line_blocks", lambda _: iter([None]))
        return outcome(path, **flags)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """Any file counts as large, and is cut into many pieces."""
    monkeypatch.setattr(sharing, "cores", lambda: 2)
    monkeypatch.setattr(sharing, "_MIN_BYTES", 0)
    monkeypatch.setattr(sharing, "_SHARED_BATCH_BYTES", 1000)
    monkeypatch.setattr(json_lines, "_BLOCK_CHARS", 1000)
    monkeypatch.setenv("ERRANDS_START_METHOD", "fork")
    yield tmp_path / "hats.jsonl"
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("columns", [[], ["ignore=note", "show=ours"], ["show=absent"]])
@pytest.mark.parametrize("most_columns", [2000, 20])
def test_workers_give_the_same_listings_and_warnings(path, monkeypatch, columns, most_columns):
    monkeypatch.setattr(fact_policy, "_MAX_COLUMNS", most_columns)
    path.write_text(jsonl(documents()))
    expected = plainly(path, columns=columns)
    assert isinstance(expected, str) == (columns == ["show=absent"])
    assert outcome(path, columns=columns) == expected


def test_workers_do_most_of_the_work(path, monkeypatch):
    path.write_text(jsonl(documents()))
    read_here, document = [], shoppingbench._document
    monkeypatch.setattr(shoppingbench, "_document", lambda *given: read_here.append(1) or document(*given))
    assert len(outcome(path)[0]) > 50
    assert len(read_here) < 75


@pytest.mark.parametrize("name", ["csv", "tsv", "woocommerce", "magento", "shopify_json"])
def test_workers_make_the_listings_of_other_formats(path, name):
    _, rows, write = EXPORTS[name]
    path.write_text(write(rows))
    assert outcome(path) == plainly(path) != []


HAT = '{"product": {"product_id": "odd", "title": "Hat", "price": 5, "attributes": {"depth": %s}}}'


@pytest.mark.parametrize("at", [0, 1, 30])
@pytest.mark.parametrize(
    "line",
    [
        *(
            HAT % value
            for value in ("-0", "1.50e1", "1" * 30, "NaN", "true", '" a\tb "', '"}\n{"', "[" * 40 + "]" * 40)
        ),
        *(HAT % 1 + end for end in (",", HAT % 2, "\n", "\0", " x")),
        f'{{"products": [{HAT % 1}]}}',
        "// A comment",
        HAT[:30],
        (HAT % 1).replace("5", '"5.25 USD"'),
    ],
)
def test_an_odd_line_is_read_or_refused_as_it_is_without_blocks(path, monkeypatch, line, at):
    lines = jsonl(documents(at + 5)).splitlines()
    path.write_text("\n".join([*lines[:at], line, *lines[at:]]))
    monkeypatch.setattr(sharing, "cores", lambda: 2 if at > 1 else 1)
    assert outcome(path) == plainly(path)


def test_a_small_file_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "Pool", None)
    (tmp_path / "hats.jsonl").write_text(jsonl(documents(20)))
    assert outcome(tmp_path / "hats.jsonl")[0]


def test_a_worker_that_dies_ends_the_import_and_leaves_no_folder(path, monkeypatch):
    path.write_text(jsonl(documents()))
    monkeypatch.setattr(formats, "spellings_in", lambda _: os._exit(9))
    with pytest.raises(ErrandsError, match="a worker process ended"):
        import_catalog([path], path.with_name("out"))
    assert list(path.parent.glob("*out*")) == []


def test_a_script_with_no_main_guard_writes_the_same_catalog_with_spawned_workers(tmp_path):
    (tmp_path / "hats.jsonl").write_text(jsonl(documents()))
    (tmp_path / "script.py").write_text(
        "from errands.catalog import sources\n"
        "from errands.catalog.importers import sharing\n"
        "sharing._MIN_BYTES, sharing._SHARED_BATCH_BYTES, sharing.cores = 0, 1000, lambda: 2\n"
        "print('once')\n"
        "sources.import_catalog(['hats.jsonl'], 'shared')\n"
    )
    environment = os.environ | {"ERRANDS_START_METHOD": "spawn"}
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment) == b"once\n"
    import_catalog([tmp_path / "hats.jsonl"], tmp_path / "alone")
    for name in (LISTINGS, MANIFEST):
        assert (tmp_path / "shared" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()


def test_a_fact_that_is_named_by_a_number_is_kept_out(tmp_path):
    (tmp_path / "hats.jsonl").write_text(HAT.replace('{"depth": %s}', '[{"name": 7, "value": "felt"}]'))
    assert imported_columns(import_catalog([tmp_path / "hats.jsonl"], tmp_path / "out"))["kept_out"] == ["7"]
