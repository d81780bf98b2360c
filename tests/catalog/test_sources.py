import pytest

import errands as api
from errands.catalog.sources import import_catalog, open_catalog
from errands.core.errors import InputError
from tests.support.command import errands, errands_json
from tests.support.exports import table

ROWS = [
    {"Ware": f"Kettle {n}", "Ours": f"1,{n + 100}", "Color": ["Red", "Blue", "Green"][n % 3]}
    | {"Material": ["Steel", "Glass", "Copper", "Clay"][n % 4], "Brand": f"Maker {n % 5}"}
    for n in range(60)
]
READING = {"currency": "EUR", "category": "Kettles", "decimal": "point"}
COLUMNS = ["title=Ware", "price=Ours"]
FLAGS = [*(f"--{name}={value}" for name, value in READING.items()), *(f"--map={pair}" for pair in COLUMNS)]


@pytest.fixture
def export(tmp_path):
    (tmp_path / "a.csv").write_text(table(ROWS))
    return tmp_path / "a.csv"


def test_each_choice_of_flags_is_cached_apart(export):
    flags = READING | {"columns": COLUMNS}
    changes = [{}, {"currency": "GBP"}, {"category": "Pots"}, {"decimal": "comma"}, {"columns": [*COLUMNS, "id=Color"]}]
    folders = [open_catalog(export, **flags | change).folder for change in changes]
    assert len(set(folders)) == len(changes)
    assert open_catalog(export, **flags).folder == folders[0]


def test_commands_read_an_export_as_import_does(export, tmp_path):
    imported = import_catalog([export], tmp_path / "catalog", columns=COLUMNS, **READING)
    expected = api.compose(2, catalog=imported.folder, difficulty="easy").digest
    composing = ["--catalog", export, *FLAGS, "-n", 2, "--difficulty", "easy"]
    assert errands_json("compose", *composing, "--out", tmp_path / "suite")["digest"] == expected
    errands("run", *composing, "--out", tmp_path / "run")
    assert any(expected in path.read_text() for path in (tmp_path / "run").glob("*.json"))
    assert imported.digest in errands("catalog", "info", export, *FLAGS, "--json").stdout


def test_a_catalog_that_is_not_imported_refuses_the_flags(tmp_path):
    with pytest.raises(InputError, match=r"built-in catalog .*; leave out --currency, --map, or name an export"):
        api.compose(currency="EUR", map="price=Ours")
    with pytest.raises(InputError, match=r"is a folder.*; leave out --decimal"):
        api.run(catalog=tmp_path, decimal="comma", out=tmp_path / "run")
    with pytest.raises(InputError, match="only shop and retail tasks take --category"):
        api.compose(kind="desk", category="Hats")
