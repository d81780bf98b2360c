import pytest
from msgspec.structs import replace

from errands.kinds.desk.samples.content.reading import read_content
from tests.support.samples import lost, solve, task_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_csv_file_reads_the_same_in_any_usual_encoding(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes("Name,Paid\nZoë Müller,£9.50\nRenée,€3\n".encode(encoding))
    (table,) = read_content(path, ".csv").tables
    assert table.rows == (("Name", "Paid"), ("Zoë Müller", "£9.50"), ("Renée", "€3"))


@pytest.mark.parametrize(("encoding", "was_read"), [("utf-16", True), ("utf-16-le", False), ("utf-32", False)])
def test_a_task_with_rules_1_reads_only_the_encodings_that_it_was_graded_with(tmp_path, encoding, was_read):
    task, path = task_of("gradebook"), solve(tmp_path, "gradebook")
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    assert not lost(task, path)
    assert (not lost(replace(task, rules=1), path)) == was_read
