"""A wrong sign, and a row too many, cost a criterion. Totals, notes and workings do not."""

import msgspec
import pytest
from msgspec.structs import replace

from errands.kinds.desk.samples.checking import FileCheck
from errands.kinds.desk.samples.content.model import CellTable, TextLine
from errands.kinds.desk.samples.content.reading import read_content
from errands.kinds.desk.samples.content.values import number
from tests.support.samples import solve, task_of

# Each template with a row for each thing, and the name of a thing that is not in its inputs.
TABLES = {
    "gradebook": "S99999",
    "members": "M007",
    "reconcile": "INV-9999",
    "budget": "Holidays",
    "trip": "Zebedee",
    "report": "Atlantis",
    "kitchen": "Wine cooler",
}


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    families = (*TABLES, "review", "talk", "minutes", "references")
    paths = {family: solve(tmp_path_factory.mktemp(family), family) for family in families}
    return {family: read_content(path, path.suffix) for family, path in paths.items()}


def broken(family, content):
    checks = [msgspec.convert(each.check, FileCheck) for each in task_of(family).criteria]
    return {index for index, check in enumerate(checks) if not all(rule.test(content).holds for rule in check.rules)}


def with_rows(content, change):
    first, *others = content.tables
    rows = change([list(row) for row in first.rows])
    return replace(content, tables=(replace(first, rows=CellTable.of(first.title, rows).rows), *others))


def negated(row):
    return [f"-{cell}" if number(cell) else cell for cell in row]


@pytest.mark.parametrize("family", TABLES)
@pytest.mark.parametrize("fault", ["repeated", "invented"])
def test_a_row_too_many_is_penalised(family, fault, contents):
    def change(rows):
        return [*rows, rows[1] if fault == "repeated" else [TABLES[family], *rows[1][1:]]]

    (penalty,) = (n for n, each in enumerate(task_of(family).criteria) if "repeated or invented" in each.content)
    assert penalty in broken(family, with_rows(contents[family], change))


@pytest.mark.parametrize("family", TABLES)
def test_totals_and_notes_are_not_rows_too_many(family, contents):
    def change(rows):
        return [*rows, ["Average", *rows[1][1:]], ["Note", f"{rows[1][0]} was checked"], ["Ask me if in doubt"]]

    assert broken(family, with_rows(contents[family], change)) == set()


def test_a_total_under_any_name_is_known_by_its_sum(contents):
    content = with_rows(
        contents["report"], lambda rows: [*rows, ["Firm", str(sum(number(row[1]) for row in rows[1:]))]]
    )
    assert broken("report", content) == set()


def test_workings_and_extracts_may_list_a_thing_again(contents):
    budget = contents["budget"]
    payments = [["Kind", "Paid"], *([row[0], "9.50"] for row in budget.tables[0].rows[1:8] * 2)]
    assert broken("budget", replace(budget, tables=(CellTable.of("Payments", payments), *budget.tables))) == set()
    assert broken("reconcile", with_rows(contents["reconcile"], lambda rows: [*rows, ["To chase"], *rows[:5]])) == set()


@pytest.mark.parametrize(
    ("family", "line", "criterion"),
    [
        ("review", TextLine("Atlantis: £12.0k", role="heading"), 6),
        ("references", TextLine("Nobody, A. (2020) Made up. *Nowhere*, 3, pp. 1-9."), 4),
        ("minutes", TextLine("A12.6 | Buy a yacht | Zebedee | 2027-01-01", "Actions", "row"), 2),
        ("minutes", TextLine("D12.4 Agreed to buy a yacht.", "Decisions"), 1),
    ],
)
def test_an_invented_entry_loses_a_criterion(family, line, criterion, contents):
    added = {6} if family == "minutes" else set()  # They may have no word that is not in the notes.
    assert broken(family, replace(contents[family], lines=(*contents[family].lines, line))) == {criterion} | added


@pytest.mark.parametrize(
    ("family", "criteria"),
    [("gradebook", {0, 1, 2, 3}), ("reconcile", {0, 1, 2}), ("trip", {1}), ("report", {0}), ("budget", {4})],
)
def test_a_sign_counts_unless_it_is_a_convention(family, criteria, contents):
    assert broken(family, with_rows(contents[family], lambda rows: list(map(negated, rows)))) == criteria


def test_a_column_keeps_to_one_convention(contents):
    assert 3 in broken("budget", with_rows(contents["budget"], lambda rows: [rows[0], negated(rows[1]), *rows[2:]]))


@pytest.mark.parametrize(("family", "criteria"), [("talk", {0}), ("review", {4}), ("budget", set())])
def test_only_a_chart_of_spending_may_point_down(family, criteria, contents):
    charts = [replace(c, series=tuple(tuple(-v for v in each) for each in c.series)) for c in contents[family].charts]
    assert broken(family, replace(contents[family], charts=tuple(charts))) == criteria
