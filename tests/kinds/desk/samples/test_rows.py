"""A wrong sign, and a row too many, cost a criterion. Totals, notes and workings do not."""

import msgspec
import pytest
from msgspec.structs import replace

from errands.kinds.desk.samples.checking import Check
from errands.kinds.desk.samples.papers.model import Grid, Line
from errands.kinds.desk.samples.papers.opening import open_paper
from errands.kinds.desk.samples.papers.values import number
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
def papers(tmp_path_factory):
    families = (*TABLES, "review", "talk", "minutes", "references")
    paths = {family: solve(tmp_path_factory.mktemp(family), family) for family in families}
    return {family: open_paper(path, path.suffix) for family, path in paths.items()}


def broken(family, paper):
    checks = [msgspec.convert(each.check, Check) for each in task_of(family).criteria]
    return {index for index, check in enumerate(checks) if not all(rule.test(paper).holds for rule in check.rules)}


def with_rows(paper, change):
    first, *others = paper.grids
    rows = change([list(row) for row in first.rows])
    return replace(paper, grids=(replace(first, rows=Grid.of(first.title, rows).rows), *others))


def negated(row):
    return [f"-{cell}" if number(cell) else cell for cell in row]


@pytest.mark.parametrize("family", TABLES)
@pytest.mark.parametrize("fault", ["repeated", "invented"])
def test_a_row_too_many_is_penalised(family, fault, papers):
    def change(rows):
        return [*rows, rows[1] if fault == "repeated" else [TABLES[family], *rows[1][1:]]]

    (penalty,) = (n for n, each in enumerate(task_of(family).criteria) if "repeated or invented" in each.content)
    assert penalty in broken(family, with_rows(papers[family], change))


@pytest.mark.parametrize("family", TABLES)
def test_totals_and_notes_are_not_rows_too_many(family, papers):
    def change(rows):
        return [*rows, ["Average", *rows[1][1:]], ["Note", f"{rows[1][0]} was checked"], ["Ask me if in doubt"]]

    assert broken(family, with_rows(papers[family], change)) == set()


def test_a_total_under_any_name_is_known_by_its_sum(papers):
    paper = with_rows(papers["report"], lambda rows: [*rows, ["Firm", str(sum(number(row[1]) for row in rows[1:]))]])
    assert broken("report", paper) == set()


def test_workings_and_extracts_may_list_a_thing_again(papers):
    budget = papers["budget"]
    payments = [["Kind", "Paid"], *([row[0], "9.50"] for row in budget.grids[0].rows[1:8] * 2)]
    assert broken("budget", replace(budget, grids=(Grid.of("Payments", payments), *budget.grids))) == set()
    assert broken("reconcile", with_rows(papers["reconcile"], lambda rows: [*rows, ["To chase"], *rows[:5]])) == set()


@pytest.mark.parametrize(
    ("family", "line", "criterion"),
    [
        ("review", Line("Atlantis: £12.0k", role="heading"), 6),
        ("references", Line("Nobody, A. (2020) Made up. *Nowhere*, 3, pp. 1-9."), 4),
        ("minutes", Line("A12.6 | Buy a yacht | Zebedee | 2027-01-01", "Actions", "row"), 2),
        ("minutes", Line("D12.4 Agreed to buy a yacht.", "Decisions"), 1),
    ],
)
def test_an_invented_entry_loses_a_criterion(family, line, criterion, papers):
    added = {6} if family == "minutes" else set()  # They may have no word that is not in the notes.
    assert broken(family, replace(papers[family], lines=(*papers[family].lines, line))) == {criterion} | added


@pytest.mark.parametrize(
    ("family", "criteria"),
    [("gradebook", {0, 1, 2, 3}), ("reconcile", {0, 1, 2}), ("trip", {1}), ("report", {0}), ("budget", {4})],
)
def test_a_sign_counts_unless_it_is_a_convention(family, criteria, papers):
    assert broken(family, with_rows(papers[family], lambda rows: list(map(negated, rows)))) == criteria


def test_a_column_keeps_to_one_convention(papers):
    assert 3 in broken("budget", with_rows(papers["budget"], lambda rows: [rows[0], negated(rows[1]), *rows[2:]]))


@pytest.mark.parametrize(("family", "criteria"), [("talk", {0}), ("review", {4}), ("budget", set())])
def test_only_a_chart_of_spending_may_point_down(family, criteria, papers):
    charts = [replace(c, series=tuple(tuple(-v for v in each) for each in c.series)) for c in papers[family].charts]
    assert broken(family, replace(papers[family], charts=tuple(charts))) == criteria
