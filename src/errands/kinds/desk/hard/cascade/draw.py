"""Drawing a `cascade` task. Each change that stands is a decision."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random
from string import Formatter

from errands.core.codec import JsonObject
from errands.kinds.desk.hard.cascade import pack
from errands.kinds.desk.hard.cascade.changes import ChangeWriter
from errands.kinds.desk.hard.cascade.key import Blank, DocumentsKey, Texts
from errands.kinds.desk.hard.cascade.pack import SOURCES, TOTALS, WORDS, Facts, PackLine, PackSection, Project
from errands.kinds.desk.hard.draft import NOTHING_EXTRA, DrawnDecision, HardDraft, as_manual, in_turn, say
from errands.kinds.desk.hard.mail import Mailbox
from errands.kinds.desk.samples.content.values import spelled

_SUMMARIES = "summaries"
_FIELD_NAMES = {"budget": "budget", "due": "date", "lead": "lead"}


def draw(rng: Random, level: int) -> HardDraft:
    year, threshold = rng.randint(2025, 2028), rng.randrange(50_000, 66_000, 5000)
    mail = Mailbox(rng, date(year, 1, 5), level)
    projects = _projects(rng, 7 + level, year, mail.staff[: 3 + level // 16])
    first, writer = {each.code: each for each in projects}, ChangeWriter(rng, mail, projects)
    changes = {f"change-{at}": ask(True) for at, ask in enumerate(in_turn(rng, writer.requests, level), 1)}
    for ask in in_turn(rng, writer.requests, 1 + level * 2 // 3):
        ask(False)
    workbook, report, deck = names = [
        f"{rng.choice(WORDS[words])}.{suffix}"
        for words, suffix in (("workbooks", "xlsx"), ("reports", "docx"), ("decks", "pptx"))
    ]
    sections = {
        workbook: pack.workbook_sections(rng, projects),
        report: pack.report_sections(rng, projects, threshold),
        deck: pack.deck_sections(rng, projects),
    }
    lines = {name: _lines(each, has_titles=name != workbook) for name, each in sections.items()}

    def facts(ignored: str | None) -> Facts:
        now = dict(first)
        for change in (each for name, each in changes.items() if name != ignored):
            now |= {code: now[code]._replace(**{change.field: value}) for code, value in change.values.items()}
        return pack.facts_of(now, first, threshold)

    def answer(ignored: str | None) -> Texts:
        known = facts(ignored)
        return {name: [line.text(known) for line in each] for name, each in lines.items()}

    def play(ignored: str | None) -> JsonObject:
        known = facts(ignored)
        pairs = ((line.text(before), line.text(known)) for each in lines.values() for line in each)
        edits = "".join(f"    {old!r}: {new!r},\n" for old, new in dict(pairs).items() if old != new)
        script = Path(__file__).with_name("play.py.txt").read_text(encoding="utf-8")
        code = f"WORKBOOK, REPORT, DECK = {names}\nCHANGES = {{\n{edits}}}\n\n{script}"
        return {"name": "run_python", "args": {"code": code}}

    before, after = pack.facts_of(first, first, threshold), facts(None)
    owners = {(code, change.field): name for name, change in changes.items() for code in change.values}
    manual = as_manual(rng, "approvals", mail.firm, {"Approvals": mail.rules("a change to a project")})
    told = {
        "start": spelled(mail.days[0]),
        "manual": next(iter(manual)),
        "workbook": workbook,
        "report": report,
        "deck": deck,
    }
    writers = {workbook: pack.as_workbook, report: pack.as_report, deck: pack.as_deck}
    return HardDraft(
        title="Bring a board pack up to date",
        request=f"{say(rng, WORDS['request'], **told)}\n\n{say(rng, WORDS['terms'], **told)}",
        attachments={name: write(sections[name], before) for name, write in writers.items()} | manual | mail.files(),
        deliverables=tuple(names),
        key=DocumentsKey({name: [(*_parts(line, after, owners),) for line in each] for name, each in lines.items()}),
        decisions=[
            DrawnDecision(
                name, f"The new {_FIELD_NAMES[each.field]} of {' and '.join(each.values)} is everywhere", each.where
            )
            for name, each in changes.items()
        ],
        penalties={
            _SUMMARIES: "A total, a count or a chart does not show the current position",
            NOTHING_EXTRA: "Something that had to stay, such as history or a figure with no approval, has changed",
        },
        answer=answer,
        play=play,
    )


def _projects(rng: Random, count: int, year: int, leads: Sequence[str]) -> list[Project]:
    """Budgets and dates are few, so that many projects share one."""
    towns = rng.sample(WORDS["towns"], 3 + count // 10)
    places = zip(rng.sample([*product(towns, WORDS["works"])], count), in_turn(rng, leads, count), strict=True)
    codes, spring = sorted(rng.sample(range(100, 400), count)), date(year + 1, 3, 15)
    friday = spring + timedelta(4 - spring.weekday())
    return [
        Project(
            f"P{code}",
            town,
            work,
            rng.randrange(40_000, 80_000, 4000),
            rng.randrange(1500, 20_000, 250),
            friday + timedelta(weeks=2 * rng.randrange(14)),
            lead,
        )
        for code, ((town, work), lead) in zip(codes, places, strict=True)
    ]


def _lines(sections: Sequence[PackSection], *, has_titles: bool) -> list[PackLine]:
    titles = [PackLine(section.title) for section in sections if has_titles]
    return titles + [line for section in sections for line in (*section.lines, *section.notes)]


def _parts(line: PackLine, facts: Facts, owners: Mapping[tuple[str, str], str]) -> Iterator[str | Blank]:
    for words, name, _, _ in Formatter().parse(line.template):
        yield words
        if name in SOURCES:
            yield Blank(facts[line.subject][name], owners.get((line.subject, SOURCES[name]), NOTHING_EXTRA))
        elif name in TOTALS:
            yield Blank(facts[line.subject][name], _SUMMARIES)
        elif name and name.startswith("first_"):
            yield Blank(facts[line.subject][name], NOTHING_EXTRA)
        elif name:
            yield facts[line.subject][name]
