import io
import zipfile

import pytest

from errands.core.errors import InputError
from errands.files.errors import BombError
from errands.files.source import RecordFile
from errands.files.zips import ZipArchive
from errands.formats.unzip import unzip
from tests.support import documents as make


def test_entries_are_counted_before_they_are_listed():
    data = make.zipped(dict.fromkeys("abc", "text"))
    assert ZipArchive(io.BytesIO(data), max_entries=3).size == 12
    with pytest.raises(BombError, match="more than 2 files"):
        ZipArchive(io.BytesIO(data), max_entries=2)


def test_nothing_is_unpacked_past_the_stated_size(tmp_path):
    (path := tmp_path / "a.zip").write_bytes(make.with_entry(make.zipped({"a.txt": "x" * 500_000}), "a.txt", 24, 10))
    (into := tmp_path / "out").mkdir()
    with pytest.raises(InputError, match="more than the 10 bytes"):
        unzip(path, into)
    assert sum(file.stat().st_size for file in into.iterdir()) <= 10


def test_a_table_is_not_read_from_a_workbook_that_cannot_be_unpacked_in_steps(tmp_path):
    parts = make.members_of(make.saved(make.workbook(["name", "price"], ["Hat", 5])))
    (path := tmp_path / "a.xlsx").write_bytes(make.zipped(parts, zipfile.ZIP_BZIP2))
    with pytest.raises(InputError, match="save it again"):
        RecordFile(path, 1000)
