import pytest

from errands.kinds.desk.samples.content.reading import read_content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_csv_file_reads_the_same_in_any_usual_encoding(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes("Name,Paid\nZoë Müller,£9.50\nRenée,€3\n".encode(encoding))
    (table,) = read_content(path, ".csv").tables
    assert table.rows == (("Name", "Paid"), ("Zoë Müller", "£9.50"), ("Renée", "€3"))
