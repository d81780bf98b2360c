import datetime
import tracemalloc

import pytest
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from errands.files.documents import limits, read_document
from errands.files.documents.ooxml.number_formats import formatted
from errands.files.documents.ooxml.package import Package
from tests.support import documents as make


def test_a_workbook_gives_its_cells_and_all_that_surrounds_them(files):
    document = files.read("a.xlsx", make.budget())
    assert {
        "Sheets: Budget, Picture (chart sheet), Secret (hidden)",
        "A2: Rent | B2: $1,200.50",
        "A4: Total | B4: not calculated (=SUM(B2:B3))",
        "Comment on A2 by Ana: Goes up in May",
        "Merged: A6:B6",
        "Style of A1:B1: Arial, 12 pt, bold, fill #1F4E78",
        "[Chart (column): Costs]",
        "    values: (='Budget'!$B$2:$B$3)",
        'C3: "007"',
    } <= set(document.text.splitlines())
    assert "Formulas were not recalculated" in document.notes[0]


def test_rules_hidden_cells_and_the_fills_of_blank_cells_are_shown(files):
    book = make.workbook([datetime.date(2024, 3, 1), "two\nlines"], ["secret"])
    sheet, red = book.active, PatternFill("solid", fgColor="FF0000", bgColor="FF0000")
    for name in ("C1", "D1", "C2", "D2"):
        sheet[name].fill = red
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
    sheet.freeze_panes = "B2"
    sheet.conditional_formatting.add("A1:A9", CellIsRule("lessThan", ["0"], fill=red))
    sheet.add_data_validation(DataValidation("list", '"yes,no"', sqref="E1"))
    assert {
        "A1: 2024-03-01 | B1: two\\nlines",
        "A2: secret {hidden row}",
        "Hidden columns: B",
        "Panes frozen at: B2",
        "Style of C1:D2: fill #FF0000",
        "Conditional format of A1:A9: cellIs lessThan 0 gives fill #FF0000",
        'Validation of E1: list "yes,no"',
    } <= set(files.read("a.xlsx", make.saved(book)).text.splitlines())


def test_a_formula_that_was_filled_down_is_given_for_each_cell(files):
    rows = b"""<row><c><f t="shared" si="0" ref="A2:A3">B2*$C$1</f><v>1</v></c></row>
        <row><c><f t="shared" si="0"/><v>2</v></c></row></sheetData>"""
    data = make.edited(make.saved(make.workbook(["x"])), make.SHEET, b"</sheetData>", rows)
    assert "A3: 2 (=B3*$C$1)" in files.read("a.xlsx", data).text


def test_without_libreoffice_a_check_finds_saved_errors_and_says_what_it_could_not_do(files):
    check = files.check("a.xlsx", make.saved(make.workbook(["#DIV/0!", "=#REF!+1", '="#REF!"'])))
    assert check.problems == ("a.xlsx: has formula errors: Sheet!A1 is #DIV/0!, Sheet!B1 is #REF!",)
    assert "not recalculated" in check.notes[0]


def test_a_long_sheet_is_cut_but_not_what_follows_it_nor_its_check(files, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARS", 2000)
    book = make.workbook(*([n, "text"] for n in range(3000)), ["#N/A"])
    book.active.merge_cells("C1:D1")
    book.create_sheet("Summary")["A1"] = "the end"
    data = make.saved(book)
    document = files.read("a.xlsx", data)
    assert "[cut here]\nMerged: C1:D1" in document.text
    assert document.text.endswith("A1: the end")
    assert document.notes[0].startswith("Sheet Sheet was cut")
    assert "A3001 is #N/A" in files.check("a.xlsx", data).problems[0]


@pytest.mark.parametrize("row", [b'<row r="#" ht="9"/>', b'<row r="#"><c r="A#" s="0"/></row>'])
def test_empty_rows_are_neither_parsed_nor_held(files, monkeypatch, row):
    parsed = []
    count_tags = Package.count_tags
    monkeypatch.setattr(Package, "count_tags", lambda self, data: parsed.append(len(data)) or count_tags(self, data))
    plain = files.read("plain.xlsx", make.inflated(row, 0))
    last = b'<row r="1048576"><c r="A1048576"><v>9</v></c></row></sheetData>'
    path = files.put("a.xlsx", make.edited(make.inflated(row, 300_000), make.SHEET, b"</sheetData>", last))
    tracemalloc.start()
    text = read_document(path).text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert text == plain.text + "\nA1048576: 9"
    assert sum(parsed) < 700_000  # Of 7 MB or more.
    assert peak - path.stat().st_size < 1_500_000


def test_a_sheet_costs_nothing_for_its_extent(files):
    book = make.workbook(["first"])
    book.active["XFD1048576"] = "last"
    data = make.edited(
        make.saved(book),
        make.SHEET,
        b"</sheetData>",
        b'</sheetData><mergeCells><mergeCell ref="B1:XFD999999"/></mergeCells>',
    )
    assert files.read("a.xlsx", data).text.endswith("A1: first\nXFD1048576: last\nMerged: B1:XFD999999")


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1234.567, "#,##0.00", "1,234.57 [1234.567]"),
        (2.5, "0", "3 [2.5]"),
        (-1200, '"$"#,##0_);[Red]("$"#,##0)', "($1,200)"),
        (-5, "0;[Red]0", "5 [-5]"),
        (0, '#,##0;-#,##0;"-"', "- [0]"),
        (-9.5, "[$€-407] 0.00", "-€ 9.50"),
        (0.125, "0.0%", "12.5%"),
        (2_500_000, '0.0,,"M"', "2.5M [2500000]"),
        (12345, "0.00E+00", "1.23E+04 [12345]"),
        (42, "00000", "00042"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (1.75, "# ?/?", "1 3/4 [1.75]"),
        (7, ";;;", "[7]"),
        (45352, "d mmm yy", "1 Mar 24 [2024-03-01]"),
        (45352.75, "yyyy-mm-dd", "2024-03-01 [2024-03-01 18:00]"),
        (45352, 'yyyy"年"m"月"d"日" dddd', "2024年3月1日 Friday [2024-03-01]"),
        (0.5625, "h:mm AM/PM", "1:30 PM"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (1e300, "yyyy", "1e+300"),
    ],
)
def test_a_number_is_given_as_shown_with_what_that_hides(value, code, shown):
    assert formatted(value, code) == shown


def test_dates_may_count_from_1904():
    assert formatted(366, "yyyy-mm-dd", from_1904=True) == "1905-01-01"
