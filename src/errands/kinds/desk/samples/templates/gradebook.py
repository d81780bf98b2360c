"""Work out a course's final marks by the rules in its syllabus."""

from random import Random

from errands.kinds.desk.samples.rules import HasColumn, Listed, Says, Unpadded
from errands.kinds.desk.samples.template import Rows, Sample, add_table, as_xlsx, new_document, pick, point, saved

_REQUEST = """
Final marks for Field Ecology are due tomorrow and I haven't started. The raw marks are in the workbook, and the
syllabus says how they combine. Please make grades.csv for the registry: one row for each student who is still enrolled,
with their student ID, their final mark as a percentage to one decimal place, and their letter grade. Round only at the
end.
"""
_MAXIMA = (10, 20, 25, 20, 40)
_CASES = ("plain", "missed", "excused", "late", "resat", "withdrawn")


def draw(rng: Random) -> Sample:
    weights = rng.choice([(20, 30, 50), (25, 35, 40), (30, 25, 45)])
    penalty, cap, top = rng.randint(3, 6), rng.choice([50, 55, 60]), rng.choice([75, 80])
    bounds = {letter: top - 10 * index for index, letter in enumerate("ABCD")} | {"F": 0}
    cases = [*_CASES * 3, *rng.choices(_CASES[:5], k=rng.randint(6, 10))]
    rng.shuffle(cases)
    case_of = dict(zip((f"S{n}" for n in sorted(rng.sample(range(20000, 29999), len(cases)))), cases, strict=True))
    roll: list[list[object]] = [["Student ID", "Name", "Status"]]
    work: list[list[object]] = []
    exams: list[list[object]] = []
    finals: dict[str, float] = {}
    for (key, case), name in zip(case_of.items(), pick(rng, "names", len(cases)), strict=True):
        while key not in finals or any(abs(finals[key] - bound) < 0.2 for bound in bounds.values()):
            level = rng.uniform(0.45, 0.85)  # No mark is left so near a boundary that rounding decides its grade.
            quizzes: list[int | str] = [round(most * (level + rng.uniform(-0.25, 0.15))) for most in _MAXIMA]
            for index in rng.sample(range(5), {"missed": 2, "excused": 1}.get(case, 0)):
                quizzes[index] = "EX" if case == "excused" else ""
            essay, late = round(100 * level) + rng.randint(-8, 8), rng.randint(1, 4) * (case == "late")
            exam = rng.randint(15, 35) if case == "resat" else round(100 * level) + rng.randint(-5, 10)
            resit = rng.randint(cap - 8, cap + 25)
            shares = sorted(100 * int(q or 0) / most for q, most in zip(quizzes, _MAXIMA, strict=True) if q != "EX")[1:]
            parts = (sum(shares) / len(shares), essay - penalty * late, min(resit, cap) if case == "resat" else exam)
            finals[key] = sum(part * weight / 100 for part, weight in zip(parts, weights, strict=True))
        roll.append([key, name, "Withdrawn" if case == "withdrawn" else "Enrolled"])
        work.append([key, *quizzes, essay, late])
        exams += [[key, "First", exam], *[[key, "Resit", resit]] * (case == "resat")]
    rng.shuffle(exams)
    headings = ["Student ID", *(f"Quiz {n} (/{most})" for n, most in enumerate(_MAXIMA, 1)), "Essay %", "Days late"]
    sheets: dict[str, Rows] = {
        "Roll": roll,
        "Coursework": [headings, *work],
        "Exam": [["Student ID", "Sitting", "Exam %"], *exams],
    }
    keys, gone = tuple(case_of), tuple(key for key, case in case_of.items() if case == "withdrawn")
    letters = {k: next(g for g, least in bounds.items() if finals[k] >= least) for k in keys if k not in gone}

    def marks(*cases: str) -> HasColumn:
        values: dict[str, float | str] = {k: round(finals[k], 3) for k in keys if case_of[k] in cases}
        return HasColumn("final|overall|total", values, keys, 0.051, misnamed="quiz|essay|exam")

    # A whole mark may have lost its ".0" in a spreadsheet.
    rounded = {f"{k}'s mark to one decimal": rf"^(?=.*{k}).*\d[.,]\d(?!\d)" for k in letters if round(finals[k], 1) % 1}
    return Sample(
        title="Work out final marks from a syllabus",
        request=_REQUEST,
        attachments={"marks.xlsx": as_xlsx(sheets), "syllabus.docx": _syllabus(weights, penalty, cap, bounds)},
        deliverable="grades.csv",
        rubric=[
            point(3, "Execution", "Marks are weighted, with the lowest quiz dropped", marks("plain")),
            point(2, "Execution", "Missed and excused quizzes are told apart", marks("missed", "excused")),
            point(2, "Execution", "Late essays are penalised", marks("late")),
            point(2, "Execution", "Resits replace the exam, and are capped", marks("resat")),
            point(2, "Content", "Every letter grade is right", HasColumn("grade|letter", dict(letters), keys)),
            point(-2, "Form", "A withdrawn student is listed", Listed((), gone, keys)),
            point(-2, "Form", "A student is repeated or invented", Unpadded(marks(*_CASES[:5]))),
            point(1, "Form", "Marks are given to one decimal place", Says(rounded)),
        ],
    )


def _syllabus(weights: tuple[int, int, int], penalty: int, cap: int, bounds: dict[str, int]) -> bytes:
    document = new_document()
    document.add_heading("Field Ecology: assessment", 1)
    add_table(document, [("Part", "Weight (%)"), *zip(("Quizzes", "Essay", "Exam"), weights, strict=True)])
    for heading, text in {
        "Quizzes": "Each quiz becomes a percentage, the lowest is dropped, and the rest are averaged. A blank "
        "is missed, and scores 0. An excused quiz (EX) is set aside first, then the lowest of the rest is dropped.",
        "Essay": f"A late essay loses {penalty} percentage points for each day. Recorded marks are before this.",
        "Exam": f"A resit replaces the first sitting, but counts for at most {cap}%.",
        "Grades": "These are the lowest final marks that earn each grade.",
    }.items():
        document.add_heading(heading, 2)
        document.add_paragraph(text)
    add_table(document, [("Grade", "From (%)"), *bounds.items()])
    return saved(document.save)


def solve() -> None:
    import csv
    import re
    from pathlib import Path

    import docx
    import openpyxl

    syllabus, book = docx.Document("inputs/syllabus.docx"), openpyxl.load_workbook("inputs/marks.xlsx")
    weights, bounds = ({r.cells[0].text: int(r.cells[1].text) for r in list(t.rows)[1:]} for t in syllabus.tables)
    penalty, cap = map(int, re.findall(r"(?:loses|at most) (\d+)", " ".join(p.text for p in syllabus.paragraphs)))
    roll, work, sat = ([["0" if v is None else str(v) for v in row] for row in sheet.values] for sheet in book)
    maxima = [int(most) for most in re.findall(r"/(\d+)", " ".join(work[0]))]
    exams = {key: int(mark) for key, sitting, mark in sat if sitting == "First"}
    exams |= {key: min(int(mark), cap) for key, sitting, mark in sat if sitting == "Resit"}
    enrolled = {key for key, _, status in roll if status == "Enrolled"}
    rows = [["Student ID", "Final mark", "Grade"]]
    for key, *quizzes, essay, late in (row for row in work if row[0] in enrolled):
        kept = sorted(100 * int(q) / most for q, most in zip(quizzes, maxima, strict=True) if q != "EX")[1:]
        parts = {"Quizzes": sum(kept) / len(kept), "Essay": int(essay) - penalty * int(late), "Exam": exams[key]}
        final = sum(parts[part] * weight / 100 for part, weight in weights.items())
        rows.append([key, f"{final:.1f}", next(letter for letter, least in bounds.items() if final >= least)])
    with Path("output/grades.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
