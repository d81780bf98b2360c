"""Revise a report from the comments in its margin."""

from random import Random

from errands.kinds.desk.samples.content.values import amount, phrase
from errands.kinds.desk.samples.rules import Clean, HasColumn, HasFigure, InOrder, InUnit, Says, Unpadded
from errands.kinds.desk.samples.template import Sample, add_table, as_xlsx, new_document, pick, point, saved

_REQUEST = """
My draft of the energy report for {firm} has come back with comments in the margin, and Finance has sent the meter
figures that they mention. Could you work through the comments and send me a clean report.docx? Where reviewers
disagree, {boss} has the last word. Please leave everything else as I wrote it.
"""
_TERMS = (("depot", "site"), ("outlet", "branch"), ("facility", "building"))
_ASIDES = {
    "Staff survey": "A third of those who answered said that their workplace is too warm in winter.",
    "Tariff history": "We have changed supplier twice in six years, each time on a fixed contract.",
    "Weather": "The heating season was nine days shorter than the year before.",
}


def draw(rng: Random) -> Sample:
    firm, (boss, peer), towns = pick(rng, "firms", 1)[0], pick(rng, "names", 2), pick(rng, "towns", 6)
    (old, new), (cut, spared) = rng.choice(_TERMS), rng.sample(list(_ASIDES), 2)
    meters = [[town, f"Q{n}", "Actual", rng.randint(4000, 16000)] for town in towns for n in range(1, 5)]
    used = {town: sum(int(str(row[3])) for row in meters if row[0] == town) for town in towns}
    drafted = {town: used[town] + rng.choice([-1, 1]) * rng.randint(300, 1500) for town in towns}
    highest, mistaken = max(used, key=used.__getitem__), sorted(used, key=used.__getitem__)[-2]
    drafted[mistaken] = max(drafted.values()) + 4800
    meters += [[*row[:2], "Estimate", rng.randint(4000, 16000)] for row in rng.sample(meters, 5)]
    sections = {
        "Summary": f"Total use for the year was {sum(drafted.values()):,} kWh. The heaviest user was {mistaken}.",
        "Method": f"Each {old} has one meter, which is read at the end of every quarter.",
        "Results": f"The table gives the year's electricity for each {old}.",
        **_ASIDES,
        "Recommendations": f"Fit timers to the heaters in every {old}, and replace the remaining halogen lamps.",
    }
    comments = [
        ("Summary", boss, "Bring both of these statements into line with the new table. Keep the wording."),
        ("Method", peer, f'We say "{new}" now, not "{old}". Please change it everywhere.'),
        ("Results", boss, "These figures are out of date. Redo them from Finance's file, with actual readings only."),
        (cut, boss, "Cut this section."),
        (spared, peer, "Cut this section."),
        (spared, boss, "No, this one stays."),
        ("Recommendations", boss, "Move this section up, to straight after the Summary."),
    ]
    document = new_document()
    document.add_heading(f"{firm}: energy report", 0)
    for heading, text in sections.items():
        document.add_heading(heading, 1)
        runs = document.add_paragraph(text).runs
        for _, author, remark in (comment for comment in comments if comment[0] == heading):
            document.add_comment(runs, remark, author, author[0])
        if heading == "Results":
            add_table(document, [(old.title(), "Use (kWh)"), *((town, f"{drafted[town]:,}") for town in towns)])
    table = HasColumn("use|kwh", dict(used), tuple(towns), misnamed="old|draft|previous|estimate")
    stale = {"the old total": amount(sum(drafted.values()))}
    worded = Says(
        {"the total in kWh": rf"total use for the year was {amount(sum(used.values()))} ?kWh"}, section="Summary"
    )
    total = HasFigure("total", sum(used.values()), section="Summary"), worded, Says(banned=stale)
    rivals = {f"{town} as heaviest": f"heaviest user was {town}" for town in towns if town != highest}
    heaviest = Says({f"{highest} as heaviest": f"heaviest user was {highest}"}, rivals, "Summary")
    moved = Says({"the recommendations under their heading": "Fit timers"}, section="Recommendations")
    order = InOrder({name: phrase(name) for name in ("Summary", "Recommendations", "Method", "Results")}, "heading")
    renamed = Says({f"the word {new}": f"each {new}"}, {f"the word {old}": phrase(old)})
    gone = Says(banned={cut: phrase(_ASIDES[cut])}), Says({"Results": "Results"}, {cut: cut}, place="heading")
    kept = {name: phrase(text).replace(old, r"\w+") for name, text in sections.items() if name not in (cut, "Summary")}
    return Sample(
        title="Revise a report from comments",
        request=_REQUEST.format(firm=firm, boss=boss),
        attachments={
            "draft.docx": saved(document.save),
            "meters.xlsx": as_xlsx({"Readings": [["Location", "Quarter", "Reading", "kWh used"], *sorted(meters)]}),
        },
        deliverable="report.docx",
        rubric=[
            point(3, "Execution", "The table has the actual readings", table, InUnit.of("kWh", used.values())),
            point(2, "Content", "The summary has the new total", *total),
            point(1, "Content", "The summary names the new heaviest user", heaviest),
            point(2, "Content", "The term is changed everywhere, the table included", renamed),
            point(1, "Form", "The recommendations follow the summary", order, moved),
            point(1, "Form", "The unwanted section is cut", *gone),
            point(-3, "Content", "Text that was to stay is lost or reworded", Says(kept)),
            point(-2, "Form", "A row of the table is repeated or invented", Unpadded(table)),
            point(-1, "Form", "Comments or tracked changes are left in", Clean()),
        ],
    )


def solve(request: str) -> None:
    import re
    from typing import Any

    import docx
    import pandas as pd

    document: Any = docx.Document("inputs/draft.docx")
    meters = pd.read_excel("inputs/meters.xlsx", engine="openpyxl")
    used = meters[meters["Reading"] == "Actual"].groupby("Location")["kWh used"].sum()
    boss = re.findall(r"(\w+) has the last word", request)[0]
    new, old = re.findall(r'"(\w+)"', " ".join(comment.text for comment in document.comments))
    _, *paragraphs = document.paragraphs
    summary = paragraphs[1]
    for heading, body in zip(paragraphs[::2], paragraphs[1::2], strict=True):
        comments = [document.comments.get(int(key)) for key in body._p.xpath(".//w:commentReference/@w:id")]
        ruling = " ".join(comment.text for comment in comments if comment.author == boss)
        body.text = body.text.replace(old, new)
        if ruling.startswith("Cut"):
            document.element.body.remove(heading._p)
            document.element.body.remove(body._p)
        elif ruling.startswith("Move"):
            summary._p.addnext(body._p)
            summary._p.addnext(heading._p)
    summary.text = f"Total use for the year was {used.sum():,} kWh. The heaviest user was {used.idxmax()}."
    headings, *rows = document.tables[0].rows
    headings.cells[0].paragraphs[0].runs[0].text = new.title()
    for row in rows:
        row.cells[1].text = f"{used[row.cells[0].text]:,}"
    document.save("output/report.docx")
