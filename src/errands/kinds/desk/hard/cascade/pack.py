"""A board pack on building projects: a workbook, a report and a deck that state the same facts in many forms."""

from collections.abc import Mapping, Sequence
from datetime import date
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from errands.core.data import load_data
from errands.kinds.desk.samples.content.values import MONTHS, spelled
from errands.kinds.desk.samples.template import (
    add_chart,
    add_notes,
    add_slide,
    as_xlsx,
    new_document,
    saved,
)

WORDS = load_data(__file__, "pack.toml", dict[str, list[str]])
CELL = " | "
PROGRAMME = "programme"
# The field of a project from which each form of a fact follows.
SOURCES = {
    **dict.fromkeys(("budget", "budget_number", "budget_k", "left", "left_number", "size"), "budget"),
    **dict.fromkeys(("due", "due_iso", "due_month"), "due"),
    **dict.fromkeys(("lead", "lead_first"), "lead"),
}
TOTALS = ("total", "total_number", "majors", "last_due", "count")
_ROWS_ON_A_SLIDE = 8

Facts: TypeAlias = dict[str, dict[str, str]]  # By subject: a project's code, a town, a lead or the programme.


class Project(NamedTuple):
    code: str
    town: str
    work: str
    budget: int
    spent: int
    due: date
    lead: str

    @property
    def name(self) -> str:
        return f"{self.town} {self.work}"


class PackLine(NamedTuple):
    """A paragraph or a row, whose template is filled in from its subject's facts."""

    template: str
    subject: str = PROGRAMME

    def text(self, facts: Facts) -> str:
        return self.template.format_map(facts[self.subject])


class PackSection(NamedTuple):
    """A sheet, a headed part of the report, or a slide."""

    title: str
    form: Literal["text", "table", "chart"]
    lines: Sequence[PackLine]
    notes: Sequence[PackLine] = ()  # A slide's notes, or the report's footer.


def facts_of(now: Mapping[str, Project], first: Mapping[str, Project], threshold: int) -> Facts:
    def totals(projects: list[Project]) -> dict[str, str]:
        total = sum(each.budget for each in projects)
        return {"total": f"{total:,}", "total_number": str(total), "count": str(len(projects))}

    facts = {code: _project_facts(project, first[code], threshold) for code, project in now.items()}
    for group in {each for project in first.values() for each in (project.town, project.lead)}:
        facts[group] = totals([each for each in now.values() if group in (each.town, each.lead)])
    facts[PROGRAMME] = totals([*now.values()]) | {
        "majors": str(sum(each.budget >= threshold for each in now.values())),
        "last_due": spelled(max(each.due for each in now.values())),
        "first_total": f"{sum(each.budget for each in first.values()):,}",
    }
    return facts


def _project_facts(now: Project, first: Project, threshold: int) -> dict[str, str]:
    return {
        "code": now.code,
        "name": now.name,
        "budget": f"{now.budget:,}",
        "budget_number": str(now.budget),
        "budget_k": str(now.budget // 1000),
        "spent": f"{now.spent:,}",
        "spent_number": str(now.spent),
        "left": f"{now.budget - now.spent:,}",
        "left_number": str(now.budget - now.spent),
        "size": "major" if now.budget >= threshold else "minor",
        "due": spelled(now.due),
        "due_iso": now.due.isoformat(),
        "due_month": MONTHS[now.due.month - 1],
        "lead": now.lead,
        "lead_first": now.lead.split()[0],
        "first_budget": f"{first.budget:,}",
        "first_budget_number": str(first.budget),
        "first_due": spelled(first.due),
        "first_lead": first.lead,
    }


def workbook_sections(rng: Random, projects: Sequence[Project]) -> list[PackSection]:
    columns = {"Lead": "{lead}", "Budget": "{budget_number}", "Due": "{due_iso}", "Spent": "{spent_number}"}
    columns |= {"Unspent": "{left_number}", "Budget at first approval": "{first_budget_number}"}
    leads = sorted({each.lead for each in projects})
    loads = [PackLine(CELL.join([lead, "{count}", "{total_number}"]), lead) for lead in leads]
    return [
        PackSection("Projects", "table", _table(rng, projects, columns)),
        PackSection("Leads", "table", [PackLine(CELL.join(["Lead", "Projects", "Budget"])), *loads]),
    ]


def report_sections(rng: Random, projects: Sequence[Project], threshold: int) -> list[PackSection]:
    summary = [WORDS["definitions"][0].format(threshold=threshold), *rng.sample(WORDS["summary"], 4)]
    sections = [PackSection("Summary", "text", [*map(PackLine, summary)], [PackLine(WORDS["footer"][0])])]
    for town in sorted({each.town for each in projects}):
        lines = []
        for project in (each for each in projects if each.town == town):
            others = [PackLine(rng.choice(WORDS[words]), project.code) for words in ("more", "history")]
            if rng.random() < 0.6:
                other = rng.choice([each for each in projects if each != project])
                others.append(PackLine(rng.choice(WORDS["mention"]).replace("{own}", project.name), other.code))
            lines += [PackLine(rng.choice(WORDS["now"]), project.code), *rng.sample(others, len(others))]
        lines.append(PackLine(f"In all, {town} has £{{total}} to work with.", town))
        sections.append(PackSection(town, "text", lines))
    return sections


def deck_sections(rng: Random, projects: Sequence[Project]) -> list[PackSection]:
    bars = [PackLine(f"{town}{CELL}{{total_number}}", town) for town in sorted({each.town for each in projects})]
    sections = [
        PackSection("Building programme", "text", [*map(PackLine, rng.sample(WORDS["summary"], 3))]),
        PackSection("Budget by site, in pounds", "chart", bars),
    ]
    choices = [("Budget (£k)", "{budget_k}"), ("Due", "{due}"), ("Lead", "{lead}"), ("Class", "{size}")]
    columns = dict(rng.sample(choices, 3))
    for number, start in enumerate(range(0, len(projects), _ROWS_ON_A_SLIDE), 1):
        shown = projects[start : start + _ROWS_ON_A_SLIDE]
        notes = [PackLine(rng.choice(WORDS["notes"]), each.code) for each in shown if rng.random() < 0.5]
        sections.append(PackSection(f"Projects, part {number}", "table", _table(rng, shown, columns), notes))
    return sections


def _table(rng: Random, projects: Sequence[Project], columns: dict[str, str]) -> list[PackLine]:
    columns = {"Code": "{code}", "Project": "{name}"} | dict(rng.sample([*columns.items()], len(columns)))
    return [PackLine(CELL.join(columns)), *(PackLine(CELL.join(columns.values()), each.code) for each in projects)]


def as_workbook(sections: Sequence[PackSection], facts: Facts) -> bytes:
    def typed(cell: str) -> object:
        return int(cell) if cell.isdecimal() else date.fromisoformat(cell) if cell[0].isdecimal() else cell

    return as_xlsx({each.title: [[*map(typed, row)] for row in _rows(each, facts)] for each in sections})


def as_report(sections: Sequence[PackSection], facts: Facts) -> bytes:
    document = new_document()
    for section in sections:
        document.add_heading(section.title, 1)
        for line in section.lines:
            document.add_paragraph(line.text(facts))
        for line in section.notes:
            document.sections[0].footer.paragraphs[0].text = line.text(facts)
    return saved(document.save)


def as_deck(sections: Sequence[PackSection], facts: Facts) -> bytes:
    import pptx
    from pptx.util import Inches, Pt

    deck = pptx.Presentation()
    for section in sections:
        is_text, rows = section.form == "text", _rows(section, facts)
        slide = add_slide(deck, section.title, [row[0] for row in rows], layout=1 if is_text else 5)
        if section.form == "chart":
            add_chart(slide, "Budget", {label: float(value) for label, value in rows})
        elif section.form == "table":
            frame = slide.shapes.add_table(len(rows), len(rows[0]), Inches(0.4), Inches(1.6), Inches(9.2), Inches(1))
            for cell, text in zip(frame.table.iter_cells(), (text for row in rows for text in row), strict=True):
                cell.text = text
                cell.text_frame.paragraphs[0].font.size = Pt(12)
        if section.notes:
            add_notes(slide, "\n".join(line.text(facts) for line in section.notes))
    return saved(deck.save)


def _rows(section: PackSection, facts: Facts) -> list[list[str]]:
    return [line.text(facts).split(CELL) for line in section.lines]
