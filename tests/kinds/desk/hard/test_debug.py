import io

import openpyxl
import pytest

from errands.kinds.desk.hard.formulas import FormulaError, calculator, is_same, read_cells
from errands.kinds.desk.office import find_office
from errands.kinds.desk.samples.content.model import CannotCheck
from tests.support.hard import draft_of, faults, play

FORMULAS = {
    "=2+3*A1^2/-4%": -298,
    "=SUM(A1:B2, 1)-AVERAGE(A1:A2)+MIN(B1:B2)+MAX(A1,ABS(-9))": 23,
    '=IF(AND(A1>=2,NOT(A2<>4),OR(FALSE,B2="X")),1,1/0)': 1,
    "=ROUND(2.675,2)+ROUNDUP(-0.11,1)+ROUNDDOWN(19,-1)": 12.48,
    "=IFERROR(1/C9,7)+INDEX(A1:A2,MATCH(4,$A$1:$A$2,0))+INDEX(A1:B2,1,2)+MATCH(3,A1:A2)": 17,
    "='S'!$A$1*(A2>A1)": 2,
}
CELLS = {"S!A1": 2.0, "S!A2": 4.0, "S!B1": 5.0, "S!B2": "x"}


def edited(tmp_path, change):
    """The faults of the right workbook, after `change(book, key)`."""
    draft = draft_of("debug")
    (path,) = play(tmp_path, draft)
    book = openpyxl.load_workbook(path)
    change(book, draft.key)
    book.save(path)
    return faults(draft, path)


def cell(book, place):
    sheet, address = place.split("!")
    return book[sheet][address]


def formulas_among(places, key):
    return [place for place in places if str(key.cells[place]).startswith("=")]


@pytest.mark.parametrize(("formula", "result"), FORMULAS.items())
def test_formulas_are_worked_out_as_a_spreadsheet_would(formula, result):
    assert calculator(CELLS | {"S!D1": formula})("S!D1") == pytest.approx(result)


@pytest.mark.parametrize(
    "formula", ["=D1", "=1/0", "=B2*2", "=OFFSET(A1,1,1)", "=SUM(A1", "=A1 A2", "=SUM(A1:ZZ99999)", "=no"]
)
def test_a_formula_with_no_result_says_so(formula):
    with pytest.raises(FormulaError):
        calculator(CELLS | {"S!D1": formula})("S!D1")


def test_libreoffice_agrees_with_every_result_and_its_copy_passes(tmp_path):
    if not (office := find_office()):
        pytest.skip("there is no LibreOffice")
    (path,) = play(tmp_path, draft := draft_of("debug"))
    book = openpyxl.load_workbook(path)
    sheet = book.create_sheet("S")
    for place, content in (CELLS | {f"S!D{row}": text for row, text in enumerate(FORMULAS, 1)}).items():
        sheet[place[2:]] = content
    book.save(path)
    value = calculator(cells := read_cells(path))
    path.write_bytes(office.convert(path.read_bytes(), "xlsx", "xlsx"))
    results = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True)
    assert [place for place in cells if not is_same(value(place), cell(results, place).value)] == []
    assert faults(draft, path) == {}


def test_other_formulas_that_work_the_same_pass_with_helper_cells_and_notes(tmp_path):
    def change(book, key):
        book.create_sheet("Audit")["A1"] = "=2/2"
        book["Log"]["A2"] = "Undone"
        book["Sites"]["H1"] = "Checked"
        for place in formulas_among(key.owners, key):
            cell(book, place).value = f"=iferror( ({key.cells[place][1:]}) * Audit!A1, 0)"

    assert edited(tmp_path, change) == {}


def test_todays_right_result_typed_in_mends_nothing(tmp_path):
    key = draft_of("debug").key
    places, value = formulas_among(key.owners, key), calculator(key.cells)

    def change(book, key):
        for place in places:
            cell(book, place).value = value(place)

    assert set(edited(tmp_path, change)) == {key.owners[place] for place in places}


def test_mending_an_approved_override_is_penalised_and_the_reason_names_the_approval(tmp_path):
    key = draft_of("debug").key
    place = next(place for place in key.excuses if place not in key.inputs)
    found = edited(tmp_path, lambda book, key: setattr(cell(book, place), "value", "=1+1"))
    assert list(found) == ["nothing_extra"]
    assert key.excuses[place] in found["nothing_extra"][0]


def test_a_changed_input_and_a_lost_sheet_are_penalised(tmp_path):
    place = next(place for place in draft_of("debug").key.inputs if place not in draft_of("debug").key.owners)
    assert list(edited(tmp_path, lambda book, key: setattr(cell(book, place), "value", 12345))) == ["nothing_extra"]
    assert list(edited(tmp_path, lambda book, key: book.remove(book["Sites"]))) == ["nothing_extra"]


def test_a_file_that_is_no_workbook_is_named(tmp_path):
    (path := tmp_path / "plan.xlsx").write_text("hello")
    with pytest.raises(CannotCheck, match="does not open"):
        faults(draft_of("debug"), path)
