import random
import re
import zipfile
from datetime import date

import msgspec
import openpyxl
import pytest
from msgspec.structs import replace

from errands.core.errors import InputError
from errands.kinds.desk.samples.checking import FileCheck, check_criteria
from errands.kinds.desk.samples.compose import FAMILIES
from errands.kinds.desk.samples.content.model import CellTable, FileContent, TextLine
from errands.kinds.desk.samples.content.values import day, has, number, numbers
from errands.kinds.desk.task import Criterion
from tests.support.samples import lost, solve, task_of


@pytest.mark.parametrize(
    ("cell", "value"),
    [("£1,234.50", 1234.5), ("1.234,50 €", 1234.5), ("-£3", -3), ("12.5%", 12.5), ("GBP 7", 7), ("3,400 kWh", 3400)],
)
def test_a_number_is_read_however_it_is_written(cell, value):
    assert number(cell) == value


def test_codes_and_dates_are_not_numbers():
    assert numbers("INV-1042 for S20481 on 2027-03-04 or 4/3/27 came to £9.50.") == [9.5]
    assert number("15 March") is None


def test_a_day_is_not_found_inside_another():
    assert has(day(date(2027, 3, 5)), "Fri 5th March")
    assert not any(has(day(date(2027, 3, 5)), text) for text in ("15 March", "March 50", "2027-03-15", "25/03/2027"))


@pytest.mark.parametrize("family", FAMILIES)
def test_rubbish_earns_nothing(family, tmp_path):
    task = task_of(family)
    for data in (b"", b"PK\x03\x04", random.Random(0).randbytes(3000), b"|\n||\n,\n#\n" + b"9" * 5000):
        (path := tmp_path / "hash").write_bytes(data)
        findings = zip(task.criteria, check_criteria(task, {task.criteria[0].check["file"]: path}), strict=True)
        assert not any(met for criterion, (met, _) in findings if criterion.weight > 0)


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (b"0" * 21 * 1024**2, "unpacks to more"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>', "entities"),
        (b"<a/>" * 500_000, "far more"),
    ],
    ids=["large", "entities", "tags"],
)
def test_an_oversized_or_expanding_package_is_not_opened(part, reason, tmp_path):
    with zipfile.ZipFile(path := solve(tmp_path, "rota"), "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr("extra.xml", part)
    assert reason in lost(task_of("rota"), path)[0]


def test_a_cell_in_the_far_corner_is_passed_over(tmp_path):
    book = openpyxl.load_workbook(path := solve(tmp_path, "rota"))
    book.create_sheet()["XFD1048576"] = "far"
    book.save(path)
    assert lost(task_of("rota"), path) == {}


def test_an_unknown_rule_is_bad_input():
    task = replace(task_of("trip"), criteria=(Criterion("?", 1, {"file": "a.md", "rules": [{"rule": "new"}]}),))
    with pytest.raises(InputError, match="trip-0-1, criterion 0"):
        check_criteria(task, {})


@pytest.mark.parametrize("family", FAMILIES)
def test_no_rule_trips_on_a_jumble_of_a_tasks_own_words(family):
    rng, checks = random.Random(0), [msgspec.convert(each.check, FileCheck) for each in task_of(family).criteria]
    words = [
        *re.findall(r'"([^"]{1,30})"', msgspec.json.encode(checks).decode()),
        *[""] * 50,
        "1",
        "x",
        "1.2.3",
        "pays",
    ]
    for _ in range(10):
        table = CellTable.of("", [rng.choices(words, k=rng.randrange(7)) for _ in range(rng.randrange(12))])
        content = FileContent(tuple(TextLine(" ".join(row)) for row in table.rows), (table, table.turned()))
        assert all(rule.test(content).reason for check in checks for rule in check.rules)
