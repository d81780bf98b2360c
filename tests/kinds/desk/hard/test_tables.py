"""`casework` and `restated`, whose answers are tables."""

import re
from datetime import date
from random import Random

import pypdfium2
import pytest

from errands.kinds.desk.hard.casework.engine import Amendment, CaseFact, ExpenseClaim, ExpensePolicy, Promotion
from errands.kinds.desk.hard.mail import Mailbox
from errands.kinds.desk.hard.restated.history import FigureHistory
from errands.kinds.desk.samples.content.model import CannotCheck
from tests.support.hard import draft_of, faults

both = pytest.mark.parametrize("family", ["casework", "restated"])
HOLDS, VOID = CaseFact("a", True), CaseFact("b", False)


def table_faults(tmp_path, family, header, row, extra=""):
    draft = draft_of(family)
    key, rows = draft.key, [row(name, said[0]) for name, said in reversed(draft.answer(None).items())]
    text = "\r\n".join([header.format(id=key.id_column, value=key.value_column), *rows, extra])
    (path := tmp_path / "Mine.CSV").write_text(text, encoding="utf-8-sig")
    return faults(draft, path)


def grouped(said):
    return said.title() if said == "not stated" else f"{float(said):,.3f}0"


@both
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("{id},{value},why", lambda name, said: f"{name},{said},a; b; c; d; e"),
        ("Why;{value} (as asked);{id}", lambda name, said: f"a, b, c, d;{said};{name.lower()}"),
        ("My answers\n\n{id}\t{value}", lambda name, said: f" {name}\t{said} "),
        ('"{id}","{value}"', lambda name, said: f'{name},"{grouped(said)}"'),
    ],
)
def test_a_right_table_passes_in_other_layouts(family, header, row, tmp_path):
    assert table_faults(tmp_path, family, header, row, "Total") == {}


@both
@pytest.mark.parametrize("mistake", ["{name},", "{name},0.01", "{name},{said}\n{name},7", "", "{name},{said} or 7"])
def test_a_blank_wrong_hedged_or_missing_row_fails_its_decision_alone(family, mistake, tmp_path):
    key = draft_of(family).key
    chosen = next(name for name, row in key.rows.items() if row.check != "nothing_extra")

    def row(name, said):
        return mistake.format(name=name, said=said) if name == chosen else f"{name},{said}"

    assert list(table_faults(tmp_path, family, "{id},{value}", row)) == [key.rows[chosen].check]


@both
def test_an_invented_row_is_penalised_and_a_table_with_no_header_is_refused(family, tmp_path):
    assert list(table_faults(tmp_path, family, "{id},{value}", "{},{}".format, "X-9999,5")) == ["nothing_extra"]
    with pytest.raises(CannotCheck, match="lacks the columns"):
        table_faults(tmp_path, family, "a,b", "{},{}".format)


def test_paying_nothing_on_every_claim_meets_no_decision(tmp_path):
    found = table_faults(tmp_path, "casework", "{id},{value}", lambda name, said: f"{name},0")
    assert {each.id for each in draft_of("casework").decisions} < set(found)


@pytest.mark.parametrize(("level", "count"), [(1, 20), (64, 200)])
def test_there_are_20_to_200_claims(level, count):
    assert len(draft_of("casework", level).key.rows) == count


def test_a_claim_is_paid_by_the_limit_and_grade_of_its_day_after_deductions():
    day, later = date(2026, 3, 10), date(2026, 3, 11)
    policy = ExpensePolicy({"hotel": 100}, {"hotel": 20}, set())
    claim = ExpenseClaim("hotel", "Ann", day, "Ashby", "Inn", 2, 500, later)
    policy.amendments += [Amendment(VOID, "hotel", "Ashby", day, 1), Amendment(HOLDS, "hotel", "Ashby", later, 2)]
    assert policy.payable(claim) == 200
    policy.amendments.append(Amendment(HOLDS, "hotel", "Ashby", day, 150))
    policy.promotions.append(Promotion(HOLDS, "Ann", day))
    assert (policy.payable(claim), policy.payable(claim, "a")) == (340, 200)
    claim.waiver, claim.deductions = HOLDS, [(HOLDS, 30), (VOID, 7)]
    assert policy.payable(claim) == 470
    claim.bars.append(HOLDS)
    assert policy.payable(claim) == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_signer_has_authority_just_when_the_announcements_say_so(seed):
    mail = Mailbox(Random(seed), date(2026, 1, 5), 64)
    news = [each for each in sorted(mail._messages) if each.to == "All staff"]

    def dates(message):
        named = re.findall(r"\d+ [A-Z][a-z]+", message.body)
        return [next(day for day in mail.days if f"{day.day} {day:%B}" == text) for text in named]

    cover, shortened, handover, second_cover, extended = news
    for fate in (mail.fate(stands=bool(at % 2)) for at in range(400)):
        day = mail.days[fate.day]
        can = fate.signer == (second_cover if day >= dates(handover)[0] else cover).sender
        for named, changed in ((cover, shortened), (second_cover, extended)):
            can |= fate.signer in named.body and dates(named)[0] <= day <= dates(changed)[0]
        assert can == (fate.stands or fate.course != "signer")


def test_quarters_are_named_by_the_year_in_which_the_financial_year_ends():
    history = FigureHistory(Random(0), 1)
    history.year_end = 3
    labels = {history.last_day(quarter).month: history.label(quarter)[:2] for quarter in range(4)}
    assert labels == {6: "Q1", 9: "Q2", 12: "Q3", 3: "Q4"}
    assert all(
        history.label(q)[-2:] == str(history.last_day(q).year + (history.last_day(q).month > 3))[2:] for q in range(8)
    )


def test_every_note_that_decides_a_question_can_be_read_in_its_report():
    draft, reports = draft_of("restated", 64), {}
    for data in (data for name, data in draft.attachments.items() if name.endswith(".pdf")):
        text = "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))
        reports[re.search(r"report on (Q\d FY\d+)", text)[1]] = text
    cited = [
        found
        for each in draft.decisions
        for found in re.findall(r"note (\d+) of the report on (Q\d FY\d+)", each.where)
    ]
    assert len(cited) > 32
    assert all(re.search(rf"(?m)^{number}\. \w", reports[label]) for number, label in cited)
