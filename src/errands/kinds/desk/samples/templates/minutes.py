"""Write up a meeting in a house style that only the last minutes show."""

from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from errands.kinds.desk.samples.content.values import MONTHS, day, phrase, spelled
from errands.kinds.desk.samples.rules import Confined, InOrder, Once, Only, Says, Styled
from errands.kinds.desk.samples.template import Sample, add_table, as_text, listed, new_document, pick, point, saved

_REQUEST = """
I took rough notes at this month's operations meeting at {firm}. Could you write them up as minutes.docx? The chair is
particular: they have to look and read just like last month's, which I've attached, down to the way things are numbered
and dated. Keep to my wording for decisions and actions, in the order that they came up, and record only where we ended
up. Nothing off the record goes in, in any words, and add no remarks, notes or sections of your own.
"""
_SECTIONS = ("Present", "Apologies", "Decisions", "Actions")


class _MinutesStyle(NamedTuple):
    sections: tuple[str, ...]
    font: str
    colour: str
    ref: str
    dates: str
    footer: str


def draw(rng: Random) -> Sample:
    firm, names, number = pick(rng, "firms", 1)[0], pick(rng, "names", 7), rng.randint(12, 48)
    held = date(2027, rng.randint(2, 10), rng.randint(2, 6))
    style = _MinutesStyle(
        (*_SECTIONS[:2], *rng.sample(_SECTIONS[2:], 2)),
        rng.choice(["Georgia", "Verdana", "Trebuchet MS"]),
        rng.choice(["7A1F3D", "1F6B4F", "B4530A"]),
        rng.choice(["{}{}.{}", "{}-{}/{}"]),
        rng.choice(["%d.%m.%Y", "%Y-%m-%d", "%d/%m/%Y"]),
        f"{firm}: internal, not for circulation",
    )
    tasks, decisions = pick(rng, "actions", 8), pick(rng, "decisions", 6)
    actions = [(task, rng.choice(names[:5]), held + timedelta(rng.randint(11, 22))) for task in tasks]
    present, absent, old, actions = names[:5], names[5:], actions[5:], actions[:5]
    (handed, owner, _), (delayed, _, due) = rng.sample(actions, 2)
    first_owner = rng.choice([name for name in present if name != owner])
    notes = [f"ops mtg {spelled(held)}", f"here: {', '.join(present[:4])}. {' and '.join(absent)} sent apologies"]
    for index, (task, name, when) in enumerate(actions):
        notes += [f"agreed to {decisions[index]}"] if index < 3 else []
        name, when = first_owner if task == handed else name, when - timedelta(7 * (task == delayed))
        notes.append(f"{name} to {task} by {spelled(when)}")
    notes.insert(3, f"{present[4]} joined late")
    notes.insert(rng.randint(4, 9), f"talked about whether to {decisions[3]}, no decision")
    notes.insert(rng.randint(4, 9), f"off the record: {absent[0]} may be leaving for a competitor")
    notes += [f"{first_owner} is swamped, so {owner} will {handed} instead, same date"]
    notes += [f"deadline to {delayed} moved to {spelled(due)}"]
    example = _example(style, number - 1, held - timedelta(28), names[::-1], decisions[4:], old)

    def all_of(*parts: str) -> str:
        return "^" + "".join(f"(?=.*{part})" for part in parts)

    about = {text: phrase(text.split()[-1]) for text in (*tasks, *decisions)}

    def real(section: str) -> Only:
        return Only(r"^\W*[AD]-?\d+[./]\d", tuple(about.values()), section)

    decided_once = Once({text: about[text] for text in decisions[:3]}, "Decisions")
    assigned = {task: all_of(phrase(task), phrase(name), day(when)) for task, name, when in actions}
    overtaken = {
        f"{first_owner}, who handed it on": all_of(about[handed], phrase(first_owner)),
        "the first deadline": all_of(about[delayed], day(due - timedelta(7))),
    }
    numbered = {
        (ref := style.ref.format(kind, number, index)): all_of(phrase(ref), about[text])
        for kind, texts in (("D", decisions[:3]), ("A", tasks[:5]))
        for index, text in enumerate(texts, 1)
    }
    dated = {text: phrase(text) for text in (when.strftime(style.dates) for when in (held, *(a[2] for a in actions)))}
    here, away = ({name: phrase(name) for name in group} for group in (present, absent))
    taken = {text: phrase(f"agreed to {text}") for text in decisions[:3]}
    agreed = Says(taken, {decisions[3]: about[decisions[3]]}, "Decisions")
    look = (
        Says({f"meeting {number}": rf"\b{number}\b"}, place="heading"),
        InOrder({section: f"^{section}$" for section in style.sections}, "heading"),
        Styled(style.sections, style.font, style.colour),
        Says({"the footer": phrase(style.footer)}, place="margin"),
    )
    owned = Says(assigned, overtaken, "Actions"), Once({task: about[task] for task in assigned}, "Actions")
    stale = Says(banned={text: about[text] for text in (*tasks[5:], *decisions[4:])})
    house = (*_SECTIONS, style.footer, "Operations meeting held on, D, Ref Action Owner Due", *listed("minuting"))
    on_record = [note for note in notes if not note.startswith("off the record")]
    discreet = (
        Confined.to(*on_record, *house, *tasks, *decisions, *MONTHS, *(month[:3] for month in MONTHS)),
        Says(banned={absent[0]: phrase(absent[0])}, section="^(?!.*(Present|Apologies))"),
    )
    return Sample(
        title="Write minutes in the house style",
        request=_REQUEST.format(firm=firm),
        attachments={"notes.txt": as_text(notes), f"minutes-{number - 1}.docx": example},
        deliverable="minutes.docx",
        rubric=[
            point(1, "Content", "Attendance is right", Says(here, away, "Present"), Says(away, here, "Apologies")),
            point(2, "Content", "The decisions are those that were taken", agreed, decided_once, real("Decisions")),
            point(3, "Execution", "Each action has its final owner and date", *owned, real("Actions")),
            point(2, "Form", "Decisions and actions are numbered in the house way", Says(numbered)),
            point(1, "Form", "Dates are written in the house way", Says(dated)),
            point(2, "Form", "Title, sections, heading style and footer follow the example", *look),
            point(-3, "Content", "The remark off the record is in, or another that is not for the record", *discreet),
            point(-2, "Content", "Last month's business is left in", stale),
        ],
    )


def _example(
    style: _MinutesStyle,
    number: int,
    held: date,
    names: list[str],
    decisions: list[str],
    actions: list[tuple[str, str, date]],
) -> bytes:
    from docx.shared import RGBColor

    document = new_document()
    house = document.styles["Heading 1"]
    house.element.rPr.remove(house.element.rPr.rFonts)  # The theme's typeface would overrule ours.
    house.font.name, house.font.color.rgb = style.font, RGBColor.from_string(style.colour)
    document.sections[0].footer.paragraphs[0].text = style.footer
    document.add_heading(f"Operations meeting {number}", 0)
    document.add_paragraph(f"Held on {held:{style.dates}}")
    texts = {"Present": [", ".join(sorted(names[:6]))], "Apologies": names[6:]}
    texts["Decisions"] = [
        f"{style.ref.format('D', number, n)} Agreed to {text}." for n, text in enumerate(decisions, 1)
    ]
    rows = [
        [style.ref.format("A", number, n), task.capitalize(), name, f"{due - timedelta(28):{style.dates}}"]
        for n, (task, name, due) in enumerate(actions, 1)
    ]
    for section in style.sections:
        document.add_heading(section, 1)
        for text in texts.get(section, []):
            document.add_paragraph(text)
        if section == "Actions":
            add_table(document, [["Ref", "Action", "Owner", "Due"], *rows])
    return saved(document.save)


def solve() -> None:
    import re
    from datetime import datetime
    from pathlib import Path
    from typing import Any

    import docx

    notes = Path("inputs/notes.txt").read_text()
    document: Any = docx.Document(str(next(Path("inputs").glob("*.docx"))))
    title, held, _, present, _, absent = document.paragraphs[:6]
    number, table = int(title.text.split()[-1]) + 1, document.tables[0]
    ref = "{}" + table.cell(1, 0).text[1:-1].replace(str(number - 1), str(number)) + "{}"
    dates = re.sub(r"\d\d", "%m", re.sub(r"^\d\d|\d\d$", "%d", re.sub(r"\d{4}", "%Y", held.text.split()[-1])))

    def dated(text: str) -> str:
        return datetime.strptime(text, "%d %B %Y").strftime(dates)

    title.text, held.text = f"Operations meeting {number}", f"Held on {dated(re.findall('mtg (.*)', notes)[0])}"
    here, away = re.findall(r"here: (.*)\. (.*) sent", notes)[0]
    present.text = ", ".join(sorted(here.split(", ") + re.findall(r"(\w+) joined late", notes)))
    absent.text = ", ".join(sorted(away.split(" and ")))
    old = [paragraph for paragraph in document.paragraphs if " Agreed to " in paragraph.text]
    for index, text in enumerate(re.findall("agreed to (.*)", notes), 1):
        old[0].insert_paragraph_before(f"{ref.format('D', index)} Agreed to {text}.")
    for element in [paragraph._p for paragraph in old] + [row._tr for row in list(table.rows)[1:]]:
        element.xpath("..")[0].remove(element)
    owners = {task: name for name, task in re.findall(r"so (\w+) will (.*) instead", notes)}
    moved = dict(re.findall("deadline to (.*) moved to (.*)", notes))
    for index, (name, task, due) in enumerate(re.findall(r"(\w+) to (.*) by (.*)", notes), 1):
        row = ref.format("A", index), task.capitalize(), owners.get(task, name), dated(moved.get(task, due))
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save("output/minutes.docx")
