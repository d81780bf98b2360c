import json

import pytest

from errands import InputError
from errands.catalog.importers.formats import read_files

FORMS = {
    "csv": lambda row: ",".join(row) + "\n" + ",".join(row.values()) + "\n",
    "json": lambda row: json.dumps([row]),
    "nested": lambda row: json.dumps([{"title": "Mug", "price": "4.50", "specs": row}]),
    "xml": lambda row: (
        "<products><product>" + "".join(f"<{k}>{v}</{k}>" for k, v in row.items()) + "</product></products>"
    ),
}


def listings(tmp_path, form, columns):
    path = tmp_path / "export"
    path.write_text(FORMS[form]({"title": "Mug", "price": "4.50"} | {f"fact_{n}": "x" for n in range(columns - 2)}))
    return list(read_files([path], currency="USD").listings())


@pytest.mark.parametrize(("form", "columns"), [*((form, 5001) for form in FORMS), ("csv", 50_000)])
def test_an_export_with_too_many_columns_is_refused(tmp_path, form, columns):
    with pytest.raises(InputError, match="columns, and the limit is 5,000"):
        listings(tmp_path, form, columns)


def test_an_export_at_the_limit_is_read(tmp_path):
    assert [listing.title for listing in listings(tmp_path, "csv", 5000)] == ["Mug"]
