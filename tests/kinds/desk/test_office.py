import pytest
from openpyxl.worksheet.formula import ArrayFormula

from errands.files.documents import OfficeError, limits, read_document
from errands.kinds.desk import office as module
from tests.support import documents as make


@pytest.fixture
def office(can_sandbox):
    return module.find_office() or pytest.skip("needs LibreOffice")


@pytest.fixture
def files(tmp_path):
    return make.Files(tmp_path)


def test_formulas_are_recalculated_even_over_a_saved_result(files, office):
    spread = ArrayFormula("A2:B2", "=A1:B1+1")
    data = make.saved(make.workbook([6, "=A1*7", "=1/(A1-6)", "=NOSUCH(1)"], [spread, 0]))
    data = make.edited(data, make.SHEET, b"<f>A1*7</f>", b"<f>A1*7</f><v>0</v></c><c r='Z1'>")
    text = files.read("a.xlsx", data, office).text
    assert "B1: 42 (=A1*7; saved as 0)" in text
    assert "B2: 43 (=A1:B1+1; saved as 0)" in text
    check = files.check("a.xlsx", data, office)
    assert check.problems == ("a.xlsx: has formula errors: Sheet!C1 is #DIV/0!, Sheet!D1 is #NAME?",)
    assert check.notes == ()


def test_a_function_that_only_excel_knows_is_a_doubt_and_no_error(files, office):
    check = files.check("a.xlsx", make.saved(make.workbook(["=_xlfn.PIVOTBY(1)", "=A1+1", "=1/0"])), office)
    assert check.problems == ("a.xlsx: has formula errors: Sheet!C1 is #DIV/0!",)
    assert "lacks PIVOTBY" in check.notes[0]


def test_a_sheet_with_a_chart_is_rendered(files, office):
    document = files.read("a.xlsx", make.budget(), office)
    assert "B4: 1500.5 (=SUM(B2:B3))" in document.text
    assert ([image.label for image in document.images], document.notes) == (["Sheet Picture"], ())


def test_slides_are_rendered_with_the_hidden_ones(files, office):
    assert [image.label for image in files.read("a.pptx", make.deck(), office).images[:2]] == ["Slide 1", "Slide 2"]


def test_an_older_deck_is_read_through_a_conversion(files, office, monkeypatch):
    monkeypatch.setattr(limits, "CONVERSIONS", 1)
    document = files.read("a.ppt", office.convert(make.deck(), "pptx", "ppt"), office)
    assert document.kind == "ppt"
    assert "Speak slowly" in document.text
    assert any("were not rendered" in note for note in document.notes)


def test_an_older_document_keeps_its_structure_and_is_rendered(shared, office):
    document = read_document(shared / "data" / "documents" / "legacy_sample.doc", office)
    assert "Corn, Buckwheat, Barley |" in document.text
    assert document.images[0].label == "Page 1"


def test_a_conversion_that_overruns_is_stopped(office, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0)
    with pytest.raises(OfficeError, match="did not finish"):
        office.convert(b"{\\rtf1 slow}", "rtf", "docx")
