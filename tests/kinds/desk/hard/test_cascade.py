import docx
import openpyxl
import pptx
import pytest

from tests.support.hard import draft_of, faults, play


@pytest.fixture
def files(tmp_path):
    return play(tmp_path, draft_of("cascade"))


def found(*paths):
    return faults(draft_of("cascade"), *paths)


def test_other_styles_runs_and_row_orders_pass(files):
    workbook, report, _ = files
    book = openpyxl.load_workbook(workbook)
    sheet = book.worksheets[0]
    sheet.move_range("A2:H2", rows=sheet.max_row)
    book.save(workbook)
    document = docx.Document(report)
    for paragraph in document.paragraphs:
        text, paragraph.text = paragraph.text, paragraph.text[:9]
        paragraph.add_run(text[9:].replace(" ", "\N{NO-BREAK SPACE}", 1)).bold = True
    document.add_paragraph("")
    document.save(report)
    assert found(*files) == {}


def test_a_file_that_was_left_as_it_was_or_left_out_fails(files, tmp_path):
    workbook, report, deck = files
    decisions = {each.id for each in draft_of("cascade").decisions}
    assert set(found(workbook, tmp_path / "inputs" / report.name, deck)) == decisions | {"summaries"}
    assert decisions < set(found(report, deck))


def test_a_stale_footer_fails_the_summaries(files, tmp_path):
    document, old = docx.Document(files[1]), docx.Document(tmp_path / "inputs" / files[1].name)
    document.sections[0].footer.paragraphs[0].text = old.sections[0].footer.paragraphs[0].text
    document.save(files[1])
    assert list(found(*files)) == ["summaries"]


def test_a_stale_chart_fails_the_summaries(files, tmp_path):
    deck, old = pptx.Presentation(files[2]), pptx.Presentation(tmp_path / "inputs" / files[2].name)
    plot, data = old.slides[1].shapes[-1].chart.plots[0], pptx.chart.data.CategoryChartData()
    data.categories = list(plot.categories)
    data.add_series("Budget", plot.series[0].values)
    deck.slides[1].shapes[-1].chart.replace_data(data)
    deck.save(files[2])
    assert list(found(*files)) == ["summaries"]


@pytest.mark.parametrize(
    "stray",
    [
        lambda document: document.add_paragraph("Updated in June."),
        lambda document: setattr(document.paragraphs[0], "text", "Overview"),
        lambda document: [
            setattr(each, "text", each.text.replace("£", "£1"))
            for each in document.paragraphs
            if "first approv" in each.text
        ],
    ],
    ids=["added", "reworded", "history"],
)
def test_a_stray_edit_is_penalised(files, stray):
    stray(document := docx.Document(files[1]))
    document.save(files[1])
    assert list(found(*files)) == ["nothing_extra"]
