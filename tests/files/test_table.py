import pytest

from errands.core.errors import InputError
from errands.files.table import column_key, find_table
from errands.files.text import open_text

MB = 2**20


def table(tmp_path, text):
    path = tmp_path / "file.csv"
    path.write_bytes(text.encode())
    return find_table(open_text(path), lambda names: "name" in names and "price" in names)


def cells(tmp_path, text):
    return [row.cells[:3] for row in table(tmp_path, text).rows(MB)]


@pytest.mark.parametrize(
    "text",
    [
        'name,price,note\n"a, b",1,\nc,2,x\n',
        "name;price;note\na, b;1;\nc;2;x",
        "name\tprice\tnote\r\na, b\t1\t\r\nc\t2\tx\r\n",
        "sep=^\nname^price^note\na, b^1^\nc^2^x\n",
        '"sep=;"\nname;price;note\na, b;1;\nc;2;x\n',
        'Our 5" range, "spring\n\n,,\nname,price,note\n\n"a, b",1,\n , ,\nc,2,x\n\n',
        ' name , "price", note\n "a, b", 1 ,\nc, 2, x\n',
        'name,price,note\n"a, b",1\nc,2,x\n',
        'name,price,note\n"a, b",1,,\nc,2,x,\n',
        'name,price,note\n"a, b",1,\nc,2,x\n\x1a',
    ],
)
def test_every_way_to_save_a_table_gives_the_same_cells(tmp_path, text):
    assert cells(tmp_path, text) == [["a, b", "1", ""], ["c", "2", "x"]]


def test_a_row_knows_the_line_that_it_starts_on(tmp_path):
    rows = table(tmp_path, 'Title\nname,price\n"a\nb",1\n\nc,2\n').rows(MB)
    assert [(row.line, row.cells[0]) for row in rows] == [(3, "a\nb"), (6, "c")]


def test_a_file_without_the_header_has_no_table(tmp_path):
    assert table(tmp_path, "title,cost\na,1\n") is None


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('a,1,\n"b,2,\nc,3,\n', "line 3: a quote opens in this row and never closes"),
        ('"a,1,\n"b",2,\n', "line 2: text follows a closing quote on line 3"),
        ("a,1,299,x\n", "line 2: .* columns have slipped"),
        ("a,1,299,\nb,2,\n", "line 2: .* columns have slipped"),
        ("a,199,\nb,19", "line 3: .* cut short"),
    ],
)
def test_a_broken_row_is_refused_by_line(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        cells(tmp_path, "name,price,note\n" + rows)


@pytest.mark.parametrize(
    ("piece", "count"), [("x", MB + 1), ("é", MB // 2 + 1), ("x", 17 * MB), ("x" * MB + "\n", 17)], ids=range(4)
)
def test_a_field_over_the_limit_is_refused(tmp_path, piece, count):
    with pytest.raises(InputError, match=r"line 2: .*field is over 1 MB"):
        cells(tmp_path, f'name,price\n"{piece * count}",1\n')


def test_a_field_at_the_limit_is_read(tmp_path):
    assert cells(tmp_path, f"name,price\n{'x' * MB},1\n") == [["x" * MB, "1"]]


def test_column_names_match_whatever_their_case_and_spacing():
    assert column_key(" Option 1\u00a0NAME") == column_key("option1_name") != column_key("Option2 Name")
