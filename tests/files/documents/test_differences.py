import pytest
from openpyxl.styles import Font

from errands.files.documents import Document
from errands.files.documents.differences import compare_documents
from tests.support import documents as make

HEADER = ["Item", "Count", "Price"]
ROWS = [["nuts", 4, 1.5], ["bolts", 7, 1200], ["nails", 9, 0.25], ["screws", 2, 3]]


@pytest.fixture
def read(tmp_path):
    return lambda book: make.Files(tmp_path).read("a.xlsx", make.saved(book))


def table(*rows):
    return Document("csv", "\n".join(",".join(map(str, row)) for row in rows))


def test_an_inserted_row_and_column_leave_only_the_real_change(read):
    rows = [[row[0], "new", *row[1:]] for row in (HEADER, ["pins", 1, 1], *ROWS[:3])]
    rows[3][2] = 8
    found = compare_documents(read(make.workbook(HEADER, *ROWS)), read(make.workbook(*rows)))
    assert found.groups == {
        "Columns added": ["Sheet!B: new, new, new and 2 more"],
        "Rows added": ["Sheet!2: pins | new | 1 | 1"],
        "Cells changed": ["Sheet!C4 (row of bolts): 7 -> 8"],
        "Rows removed": ["Sheet!5: screws | 2 | 3"],
    }


def test_a_formula_that_moved_with_its_row_is_the_same_and_one_that_was_altered_is_not(read):
    before = make.workbook(["a", 1, "=B1*$E$1"], ["b", 2, "=B2*$E$1"])
    after = make.workbook(["c", 5], ["a", 1, "=B2*$E$1"], ["b", 2, "=B3*2"])
    groups = compare_documents(read(before), read(after)).groups
    (altered,) = groups.pop("Formulas changed, with the same result")
    assert altered.startswith("Sheet!C3") and list(groups) == ["Rows added"]


def test_a_workbook_equals_its_csv_whatever_its_number_formats_and_the_order_is_noted(read):
    book = make.workbook(HEADER, *ROWS)
    book.active["C3"].number_format, book.active["C4"].number_format = "$#,##0.00", "0.0"
    assert "No difference" in compare_documents(table(HEADER, *ROWS), read(book)).text(5)
    assert list(compare_documents(table(HEADER, *ROWS[::-1]), read(book)).groups) == ["Order"]


def test_sheets_and_styles_are_compared(read):
    before, after = make.workbook(HEADER, *ROWS), make.workbook(HEADER, *ROWS)
    before.create_sheet("Notes")["A1"] = "Keep this"
    after.active.title, after.active["A1"].font = "Stock", Font(name="Calibri", size=11, bold=True)
    groups = compare_documents(read(before), read(after)).groups
    assert (groups["Sheets renamed"], groups["Sheets removed"]) == (["Sheet -> Stock"], ["Notes, with 1 rows"])
    assert "bold" in groups["Styles and features added"][0]


def test_one_changed_row_among_equal_ones_is_found_where_it_is():
    rows = [["x", 1]] * 50
    found = compare_documents(table(*rows), table(*rows[:20], ["x", 2], *rows[21:]))
    assert found.groups == {"Cells changed": ["B21 (row of x): 1 -> 2"]}


def test_prose_is_compared_by_line_and_a_late_change_in_a_long_one_shows():
    long = "We met and talked about many things. " * 20
    before = Document("docx", f"# Costs\n{long}It costs 40.\nSigned\nP.S. Call me")
    groups = compare_documents(before, Document("docx", f"# Costs\n{long}It costs 45.\nA new line\nSigned")).groups
    assert "costs 40. -> ..." in groups["Lines changed"][0] and groups["Lines changed"][0].endswith("costs 45.")
    assert (groups["Lines added"], groups["Lines removed"]) == (["under 'Costs': A new line"], ["P.S. Call me"])


def test_unrelated_tables_have_nothing_in_common_and_a_long_list_gives_its_size():
    found = compare_documents(table(HEADER, *ROWS), table(["Day", "Rain"], *([f"d{n}", f"r{n}"] for n in range(30))))
    assert not found.is_related and "Rows added (31):" in found.text(2) and "and 29 more" in found.text(2)
