"""Drawing a `restated` task. Each question that has a trap is a decision."""

from collections.abc import Iterator
from random import Random

from errands.kinds.desk.hard.draft import (
    NOTHING_EXTRA,
    DrawnDecision,
    HardDraft,
    as_manual,
    capital,
    in_turn,
    write_call,
)
from errands.kinds.desk.hard.restated.history import DATA, YEAR_AGO, Datum, FigureHistory, in_unit
from errands.kinds.desk.hard.restated.pdf import PdfLine, as_pdf, paragraph
from errands.kinds.desk.hard.restated.questions import QuestionWriter
from errands.kinds.desk.hard.table_key import Answers, ExpectedRow, TableKey, written
from errands.kinds.desk.samples.content.values import MONTHS, spelled
from errands.kinds.desk.samples.template import pick


def draw(rng: Random, level: int) -> HardDraft:
    history = FigureHistory(rng, level)
    writer, drawn = QuestionWriter(rng, history), []
    for trap in in_turn(rng, writer.traps, level):
        drawn.append((trap(), True))
        rng.choice([writer.corrected, writer.retracted, writer.comparative])()  # A revision that nobody asks about.
        writer.filler()
    drawn += [(writer.plain(), False) for _ in range(3 + level // 8)]
    rng.shuffle(drawn)
    questions = {f"Q{number}": question for number, (question, _) in enumerate(drawn, 1)}
    decided = {name: name.lower() for name, (_, is_trap) in zip(questions, drawn, strict=True) if is_trap}
    rows = {
        name: ExpectedRow(each.answer, decided.get(name, NOTHING_EXTRA), 0.0004) for name, each in questions.items()
    }
    key = TableKey(f"{history.say('files')}.csv", "question", "answer", rows)

    def answer(ignored: str | None) -> Answers:
        return {
            name: [written(each.mistaken if name.lower() == ignored else each.answer)]
            for name, each in questions.items()
        }

    (firm,), naming = pick(rng, "firms", 1), rng.choice(DATA.words["names"])
    listed = {"Figures wanted": [f"{name}. {capital(each.text)}" for name, each in questions.items()]}
    sheet = as_manual(rng, "questions", firm, listed)
    reports = {
        day.strftime(naming.replace("%b", MONTHS[day.month - 1].lower())): as_pdf(
            [*_report(rng, history, firm, report)]
        )
        for report, day in enumerate(history.published)
    }
    facts = {"firm": firm, "questions": next(iter(sheet)), "file": key.file}
    return HardDraft(
        title="Look up figures that were restated",
        request=f"{history.say('request', **facts)}\n\n{history.say('terms', **facts)}",
        attachments=sheet | dict(sorted(reports.items())),
        deliverables=(key.file,),
        key=key,
        decisions=[
            DrawnDecision(decided[name], f"{name} is answered rightly", questions[name].where) for name in decided
        ],
        penalties={NOTHING_EXTRA: "A plain question is answered wrongly or left out, or a question is invented"},
        answer=answer,
        play=lambda ignored: write_call(key.file, key.as_csv(answer(ignored))),
    )


def _report(rng: Random, history: FigureHistory, firm: str, report: int) -> Iterator[PdfLine]:
    yield PdfLine([f"{firm}: report on {history.label(report)}"], is_bold=True)
    dates = (
        f"For the quarter to {spelled(history.last_day(report))}. Published on {spelled(history.published[report])}."
    )
    yield from paragraph(dates)
    yield from paragraph(history.say("opening", month=MONTHS[history.year_end - 1]))
    quarters = [report, report - 1, report - YEAR_AGO][:: rng.choice([1, -1])]
    for metric in rng.sample(history.metrics, len(history.metrics)):
        unit = history.unit(metric, report)
        yield PdfLine([f"{capital(metric)} ({DATA.metrics[metric][unit]})"], is_bold=True)
        yield PdfLine(["Division", *map(history.label, quarters)], is_bold=True)
        for name, division in sorted((history.name(each, report), each) for each in history.divisions):
            values = (history.value(Datum(division, metric, quarter), report) for quarter in quarters)
            yield PdfLine([name, *("withdrawn" if value is None else in_unit(value, unit) for value in values)])
        yield PdfLine()
    if notes := history.notes[report]:
        yield PdfLine(["Notes"], is_bold=True)
    for number, note in enumerate(notes, 1):
        yield from paragraph(f"{number}. {note}")
