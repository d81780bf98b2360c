import pytest

from tests.support import documents as make

ROWS = [("Item", "In", "Out"), ("Red tape", "", "17"), ("Glue", "4", ""), ("Pins", "", "9")]
WRITTEN = "| Item | In | Out |\n| Red tape |  | 17 |\n| Glue | 4 |  |\n| Pins |  | 9 |"


def page(rows, order=list, shift=0, is_turned=False):
    cells = [
        (20 + 90 * column + (shift if row and column else 0), 150 - 16 * row, text)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
        if text
    ]
    place = "0 1 -1 0 {2} {0}" if is_turned else "1 0 0 1 {0} {1}"
    shown = (f"{place.format(x / (1 + is_turned), y, 200 - y)} Tm ({text}) Tj " for x, y, text in order(cells))
    return f") Tj /F {7 if is_turned else 12} Tf {''.join(shown)}("


@pytest.mark.parametrize("layout", [{}, {"order": sorted}, {"shift": 40}, {"is_turned": True}])
def test_a_figure_stays_in_its_column_and_the_page_is_shown(files, layout):
    document = files.read("a.pdf", make.pdf("Cover", page(ROWS, **layout)))
    assert WRITTEN in document.text
    assert [image.label for image in document.images] == ["Page 1", "Page 2"]
    assert document.notes[0].endswith("where its text lies: 2.")


def test_a_table_keeps_its_columns_on_the_next_page(files):
    text = files.read("a.pdf", make.pdf(page(ROWS), page([("Ink", "", "3"), ("Wax", "", "8")]))).text
    assert "| Ink |  | 3 |\n| Wax |  | 8 |" in text


def test_columns_of_prose_and_lists_are_no_tables(files):
    prose = [("a b c d e f", "", "u v w x y z")] * 3
    document = files.read("a.pdf", make.pdf(page(prose, sorted), page([("1.", "Mix"), ("2.", "Bake")])))
    assert "a b c d e f\na b c d e f" in document.text
    assert "1. Mix\n2. Bake" in document.text
    assert document.notes == ()
