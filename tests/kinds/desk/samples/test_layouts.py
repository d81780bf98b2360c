"""Right answers in forms other than the reference's lose nothing, and a spread of guesses is no answer."""

import csv
import re

import docx
import msgspec
import openpyxl
import pptx
import pytest
from docx.shared import RGBColor
from openpyxl.chart import BarChart, Reference
from openpyxl.workbook.defined_name import DefinedName
from PIL import Image

from errands.kinds.desk.office import find_office
from errands.kinds.desk.samples.content import sheets
from tests.support.samples import lost, solve, task_of


def rows_of(path, sheet=0):
    if path.suffix == ".csv":
        return list(csv.reader(path.read_text().splitlines()))
    return [list(row) for row in openpyxl.load_workbook(path, data_only=True).worksheets[sheet].values]


def debts_of(path):
    return rows_of(path, 1)[2:]


def write_book(path, **contents):
    book = openpyxl.Workbook()
    for name, rows in contents.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)


def reconcile_in_sections(path):
    (_, *rows), total = rows_of(path), rows_of(path, 1)[0][1]
    report = [["Who owes us"], [], ["Still outstanding", "Invoices"], [f"£{total:,.2f}", len(rows)]]
    for status in ("Unpaid", "Part-paid", "Overpaid", "Paid"):
        report += [[], [f"{status} invoices"], ["Client", "Cash in", "Billed", "Ref"]]
        report += [[row[1], f"£{row[4]:,.2f}", row[3], row[0].lower()] for row in rows if row[5] == status]
        report.append(["Total", 12.5, 99])
    write_book(path, Report=report, Debtors=[[name.upper(), debt] for name, debt in debts_of(path)[1:] if debt])


def reconcile_with_workings(path):
    rows = rows_of(path)
    bank = [["Invoice", "Received", "Treatment"], *([row[0], 1.5, "Paid"] for row in rows[1:20])]
    write_book(path, Bank=bank, Result=rows, Summary=rows_of(path, 1))


def rota_as_ticks(path):
    _, *rows = rows_of(path)
    names = sorted({name for row in rows for name in row[1:]})
    ticks = [[name, *("✓" if name in row else "" for row in rows)] for name in names]
    write_book(path, CellTable=[["Shop rota"], ["Name", *(f"{row[0]:%a %d %b}" for row in rows)], *ticks])


def rota_as_a_calendar(path):
    _, *rows = rows_of(path)
    write_book(path, Weeks=[line for week in (rows[:6], rows[6:]) for line in zip(*week, strict=True)])


def rota_with_remarks(path):
    _, *rows = rows_of(path)
    lines = [[f"{when:%d/%m/%Y}", f"{a} (key) & {b}", rows[0][1]] for when, a, b in rows]
    remark = ["Note", f"{rows[1][1]} has an appointment, which was moved to {rows[0][0]:%d %B}"]
    write_book(path, Rota=[["When", "Who", "Phone if stuck"], *lines, [], remark])


def rota_with_a_row_for_each_shift(path):
    _, *rows = rows_of(path)
    write_book(path, Shifts=[["Who", "When"], *([name, f"{row[0]:%B %d}"] for row in rows for name in row[1:])])


def gradebook_from_a_continental_spreadsheet(path):
    rows = [[letter, 50, f"{mark.replace('.', ',')} %", key] for key, mark, letter in rows_of(path)[:0:-1]]
    write_csv(path, [["Letter", "Credits", "Result", "No."], *rows], "utf-8-sig", delimiter=";")


def budget_across(path):
    *table, _, (_, left, _) = rows_of(path)
    rows = [[name, -spent, f"GBP {plan}"] for name, spent, plan in table[1:]]
    write_book(path, Plan=[*zip(["", "Typical", "Target"], *rows, strict=True), [], [f"That leaves £{left} spare."]])
    book, chart = openpyxl.load_workbook(path), BarChart()
    chart.add_data(Reference(book["Plan"], 2, 1, len(rows) + 1, 2), titles_from_data=True)  # Each bar is a series.
    book["Plan"].add_chart(chart)
    book.save(path)


def trip_with_a_table_of_payments(path):
    text = path.read_text(encoding="utf-8")
    rows = [f"| {b} | {a} | **{sum_}** |" for a, b, sum_ in re.findall(r"- (\w+) pays (\w+) (.*)", text)]
    head = text.partition("## Payments")[0].replace("Total cost:", "The whole trip came to").replace("Share", "Used")
    path.write_text("\n".join([head, "| To | From | Sum |", "|:-|:-|-:|", *rows]), encoding="utf-8")


def trip_with_arrows_and_remarks(path):
    new = r"1. **\1 → \2: \3** (on top of the £10.00 that was sent)"
    path.write_text(re.sub(r"- (\w+) pays (\w+) (.*)", new, path.read_text(encoding="utf-8")), encoding="utf-8")


def trip_with_nested_lists(path):
    text = re.sub(r"- (\w+) pays (\w+) (.*)", r"- \1 pays:\n  - \3 to \2", path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")


def minutes_with_direct_formatting(path):
    old, new = docx.Document(path), docx.Document()
    house = old.styles["Heading 1"].font
    for block in old.iter_inner_content():
        if isinstance(block, docx.table.Table):
            for row in list(block.rows)[1:]:
                new.add_paragraph(" \N{EN DASH} ".join(cell.text for cell in row.cells), "List Bullet")
            continue
        run = new.add_paragraph().add_run(block.text)
        if block.style.name != "Normal":
            run.bold, run.font.name, run.font.color.rgb = True, house.name, RGBColor(*house.color.rgb)
    new.sections[0].footer.paragraphs[0].text = old.sections[0].footer.paragraphs[0].text
    new.save(path)


def slides_in_text_boxes(path):
    deck = pptx.Presentation(path)
    for slide in deck.slides:
        for top, holder in enumerate(list(slide.placeholders)):
            slide.shapes.add_textbox(0, top, 100, 100).text = holder.text
            holder.element.getparent().remove(holder.element)
    deck.save(path)


def members_quoted_in_utf16(path):
    write_csv(path, rows_of(path), "utf-16", quoting=csv.QUOTE_ALL)


def references_as_a_list_with_dashes(path):
    entries = [re.sub(r"(\d)-", "\\1\N{EN DASH}", line) for line in path.read_text().split("\n\n")[1:]]
    path.write_text("\n".join(f"- {entry.replace('*', '_')}" for entry in entries), encoding="utf-8")


def report_with_a_totals_row(path):
    document = docx.Document(path)
    table = document.tables[0]
    for row in list(table.rows)[1:]:
        row.cells[1].text = row.cells[1].text.replace(",", "") + " kWh"
    table.add_row().cells[0].text = "All"
    for number, heading in enumerate(p for p in document.paragraphs if p.style.name == "Heading 1"):
        heading.text = f"{number + 1}. {heading.text}"
    document.save(path)


def kitchen_with_bare_formulas(path):
    if not find_office():
        pytest.skip("needs LibreOffice and the sandbox")
    *lines, _, subtotal, contingency, _ = rows_of(path)[1:]
    rows = [[f"=C{r}*D{r}", item, each, count] for r, (item, count, each, _) in enumerate(lines, 2)]
    totals = [
        ["Sub-total", "=SUM(Lines!A2:A99)"],
        ["Contingency", "=B1*C2", contingency[3] / subtotal[3]],
        ["TOTAL", "=B1+B2"],
    ]
    log = [
        [],
        ["Changes"],
        [lines[0][0], "checked"],
        [task_of("kitchen").criteria[5].check["rules"][0]["others"][0], "Removed"],
    ]
    write_book(path, Totals=totals, Lines=[["Line total", "What", "Each", "How many"], *rows, *log])


def with_the_old_sheet(path):
    """In front of the new one, and with a remark."""
    (given,) = (path.parents[1] / "inputs").glob("*.xlsx")
    old, book = rows_of(given), openpyxl.load_workbook(path)
    if any(cell.data_type == "f" for row in book.worksheets[0] for cell in row) and not find_office():
        pytest.skip("needs LibreOffice and the sandbox")
    old[4].append("Checked")
    sheet = book.create_sheet("Before", 0)
    for row in old:
        sheet.append(row)
    book.save(path)


def kitchen_with_names_and_the_old_table_beneath(path):
    if not find_office():
        pytest.skip("needs LibreOffice and the sandbox")
    book = openpyxl.load_workbook(path)
    sheet, last = book["Costing"], book["Costing"].max_row - 4
    book.defined_names["Prices"] = DefinedName("Prices", attr_text=f"Costing!$C$2:$C${last}")
    sheet[f"D{last + 2}"] = f"=SUMPRODUCT(B2:B{last},Prices)"
    sheet[f"D{last + 2}"].number_format = "[$£-809]#,##0.00"
    for row in [[], *rows_of(path.parents[1] / "inputs/kitchen-v1.xlsx")]:
        sheet.append(row)
    book.save(path)


def trip_with_the_exchange_rate_and_an_expense_in_euros(path):
    with path.open("a", encoding="utf-8") as file:
        file.write("\n## Notes\n\nWe used €1 = £0.85. The taxi was really €31.20.\n")


def minutes_that_say_who_came_late(path):
    document = docx.Document(path)
    document.paragraphs[3].add_run(" (joined late)")
    document.sections[0].header.paragraphs[0].text = "Minutes, page 1"
    document.save(path)


def report_with_the_old_figures_alongside(path):
    document = docx.Document(path)
    headings, *cells = document.tables[0].add_column(900_000).cells
    headings.text = "Use (kWh), v1"
    for cell in cells:
        cell.text = "40,000"
    document.save(path)


LAYOUTS = [
    *(("reconcile", each) for each in (reconcile_in_sections, reconcile_with_workings)),
    *(("rota", e) for e in (rota_as_ticks, rota_as_a_calendar, rota_with_remarks, rota_with_a_row_for_each_shift)),
    ("gradebook", gradebook_from_a_continental_spreadsheet),
    ("budget", budget_across),
    *(("trip", each) for each in (trip_with_a_table_of_payments, trip_with_arrows_and_remarks, trip_with_nested_lists)),
    ("minutes", minutes_with_direct_formatting),
    ("review", slides_in_text_boxes),
    ("members", members_quoted_in_utf16),
    ("references", references_as_a_list_with_dashes),
    ("report", report_with_a_totals_row),
    ("report", report_with_the_old_figures_alongside),
    ("kitchen", kitchen_with_bare_formulas),
    ("talk", slides_in_text_boxes),
    *((family, with_the_old_sheet) for family in ("kitchen", "reconcile", "rota")),
    ("kitchen", kitchen_with_names_and_the_old_table_beneath),
    ("trip", trip_with_the_exchange_rate_and_an_expense_in_euros),
    ("minutes", minutes_that_say_who_came_late),
]


@pytest.mark.parametrize(("family", "rewrite"), LAYOUTS)
def test_another_layout_loses_nothing(family, rewrite, tmp_path):
    rewrite(path := solve(tmp_path, family))
    assert lost(task_of(family), *path.parent.iterdir()) == {}


def test_the_only_file_of_its_type_may_have_any_name(tmp_path):
    path = solve(tmp_path, "gradebook")
    assert lost(task_of("gradebook"), path.rename(path.with_name("Final Marks.CSV"))) == {}


@pytest.mark.parametrize(("is_blank", "lost_by_rules_1"), [(False, set()), (True, {5})])
def test_a_picture_is_no_chart_except_by_the_first_rules(is_blank, lost_by_rules_1, tmp_path):
    path, task = solve(tmp_path, "budget", edits=[("sheet.add_chart", "slice")]), task_of("budget")
    (Image.new("L", (800, 600)) if is_blank else Image.radial_gradient("L")).save(path.with_name("chart.png"))
    assert set(lost(task, *path.parent.iterdir())) == {5}
    sealed = task.to_dict() | {"rules": 1}
    del sealed["criteria"][5]["check"]["rules"][0]["labels"]
    assert set(lost(msgspec.convert(sealed, type(task)), *path.parent.iterdir())) == lost_by_rules_1


def test_the_old_sheet_hides_no_mistake_in_the_new(tmp_path):
    path = solve(tmp_path, "reconcile")
    headings, *rows = rows_of(path)
    old = rows_of(tmp_path / "inputs/invoices.xlsx")
    voided = next([*row[:4], 0, "Paid"] for row in old[3:] if row[4])
    mixed = [[row[0], other[1], *row[2:]] for row, other in zip(rows, rows[::-1], strict=True)]
    write_book(path, Old=old, New=[headings, *mixed, voided], Summary=rows_of(path, 1))
    assert set(lost(task_of("reconcile"), path)) == {0, 6, 8}


def test_the_reason_says_when_formulas_could_not_be_evaluated(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "find_office", lambda: None)
    path = solve(tmp_path, "kitchen")
    assert lost(task_of("kitchen"), path) == {}
    openpyxl.load_workbook(path).save(path)  # Which drops the saved results.
    assert "formulas could not be evaluated" in lost(task_of("kitchen"), path)[2]


@pytest.mark.parametrize(
    "spread",
    [
        lambda total: [["Total outstanding", total + step] for step in (-50, 0)],
        lambda total: [["Total outstanding", *(total + step for step in range(-40, 40, 10))]],
        lambda total: [[f"The total outstanding is £{total:.2f} or £{total + 80:.2f}"]],
        lambda total: [
            [f"Outstanding {how}", total + 9 * n] for n, how in enumerate(["net", "gross", "raw", "all", "now"])
        ],
        lambda total: [["Some number", total]],
    ],
)
def test_a_figure_among_guesses_earns_nothing(spread, tmp_path):
    path = solve(tmp_path, "reconcile")
    write_book(path, Invoices=rows_of(path), Summary=spread(rows_of(path, 1)[0][1]), Debts=debts_of(path))
    assert set(lost(task_of("reconcile"), path)) == {5}


@pytest.mark.parametrize("spread", ["rows", "columns", "sheets"])
def test_a_column_among_guesses_earns_nothing(spread, tmp_path):
    path = solve(tmp_path, "reconcile")
    (headings, *rows), summary = rows_of(path), rows_of(path, 1)

    def off(by):
        return [[*row[:4], row[4] + by, row[5]] for row in rows]

    sheets = {
        "rows": {"A": [headings, *rows, *off(1)]},
        "columns": {"A": [[*headings, "Received (option 2)"], *([*row, row[4] + 1] for row in rows)]},
        "sheets": {f"Try{n}": [[f"Invoice {n}", *headings[1:]], *off(n)] for n in range(3)},
    }
    write_book(path, **sheets[spread], Summary=summary)
    assert set(lost(task_of("reconcile"), path)) == ({0, 1, 2, 7} if spread == "rows" else {0, 1, 2})


def test_every_status_for_every_invoice_earns_nothing(tmp_path):
    path = solve(tmp_path, "reconcile")
    rows = [[*row[:5], "Unpaid", "Part-paid", "Overpaid"] for row in rows_of(path)]
    write_book(path, Invoices=rows, Summary=rows_of(path, 1))
    assert set(lost(task_of("reconcile"), path)) == {0, 2, 3, 4}


def test_everyone_on_every_day_is_no_rota(tmp_path):
    path = solve(tmp_path, "rota")
    _, *rows = rows_of(path)
    names = sorted({name for row in rows for name in row[1:]})
    write_book(path, Rota=[[row[0], *names] for row in rows])
    assert set(lost(task_of("rota"), path)) == {0, 1, 2, 3, 4, 5}
