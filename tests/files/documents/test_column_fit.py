from datetime import datetime

import pytest
from openpyxl.styles import Alignment

from tests.support import documents as make


def widen(sheet):
    sheet.column_dimensions["A"].width = 20


def shrink(sheet):
    sheet["A1"].alignment = Alignment(shrink_to_fit=True)


def hide(sheet):
    sheet.column_dimensions["A"].hidden = True


@pytest.mark.parametrize(
    ("value", "code", "change", "is_hashed"),
    [
        (123456789.5, "#,##0.00", None, True),
        (datetime(2024, 1, 15, 9), "yyyy-mm-dd hh:mm:ss", None, True),
        (1234.5678, "#,##0.00", None, False),
        (123456789012.5, "General", None, False),
        (123456789.5, "#,##0.00", widen, False),
        (123456789.5, "#,##0.00", shrink, False),
        (123456789.5, "#,##0.00", hide, False),
        (123456789.5, "#,##0.00", lambda sheet: sheet.merge_cells("A1:C1"), False),
    ],
)
def test_a_number_that_is_wider_than_its_column_fails_the_check(tmp_path, value, code, change, is_hashed):
    book = make.workbook([value])
    book.active["A1"].number_format = code
    (change or id)(book.active)
    problems = make.Files(tmp_path).check("a.xlsx", make.saved(book)).problems
    assert problems == ("a.xlsx: shows #### where a column is too narrow: Sheet!A1",) * is_hashed


def test_text_that_the_next_cell_cuts_off_is_noted(tmp_path):
    book = make.workbook(["A title that runs on into empty cells"], ["Short", "Northern warehouse", 4])
    (note,) = make.Files(tmp_path).read("a.xlsx", make.saved(book)).notes
    assert note.endswith("too narrow: Sheet!B2.")
