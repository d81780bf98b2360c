"""Drawing a `debug` task. Each fault is a decision."""

from datetime import date
from itertools import islice
from random import Random

from errands.core.codec import JsonObject
from errands.kinds.desk.hard.debug.faults import FaultPlanter, Planted
from errands.kinds.desk.hard.debug.key import WorkbookKey
from errands.kinds.desk.hard.debug.plan import DATA, PlanWorkbook
from errands.kinds.desk.hard.draft import NOTHING_EXTRA, DrawnDecision, HardDraft, as_manual, in_turn
from errands.kinds.desk.hard.formulas import FUNCTIONS, Cells, address
from errands.kinds.desk.hard.mail import Mailbox

_SCRIPT = """import openpyxl

book = openpyxl.load_workbook("inputs/{file}")
mends = {{}}
{mends}
for place, content in mends.items():
    sheet, cell = place.split("!")
    book[sheet][cell] = content
book.save("output/{file}")
"""


def draw(rng: Random, level: int) -> HardDraft:
    plan = PlanWorkbook(rng, 3 + level // 6, rng.randint(2026, 2029))
    mail, file = Mailbox(rng, date(plan.year - 1, 6, 15), level), f"{plan.say('files')}.xlsx"
    manual = _manual(rng, plan, mail)
    planter = FaultPlanter(rng, plan, mail, manual_name := next(iter(manual)))
    planted = filter(None, (plant() for plant in in_turn(rng, planter.faults, 4 * level + 12)))
    faults = {f"fault-{number}": fault for number, fault in enumerate(islice(planted, level), 1)}
    lookalikes = list(filter(None, (planter.lookalike() for _ in range(2 + level * 3 // 4))))
    wrong = {name: _differing(fault, plan.cells) for name, fault in faults.items()}
    owners = {cell: name for name, cells in wrong.items() for cell in cells}
    excuses = {
        cell: each.where for each in (*faults.values(), *lookalikes) for cell in each.cells if cell not in owners
    }
    log = ["Changes made", *rng.sample(planter.log, len(planter.log))]
    given = plan.cells | {cell: wrong[name][cell] for cell, name in owners.items()}
    given |= {address("Log", row, 1): entry for row, entry in enumerate(log, 1)}

    def play(ignored: str | None) -> JsonObject:
        mends = (
            f"# {fault.text}: see {fault.where}.\nmends |= { {cell: plan.cells[cell] for cell in wrong[name]} }"
            for name, fault in faults.items()
            if name != ignored
        )
        return {"name": "run_python", "args": {"code": _SCRIPT.format(file=file, mends="\n".join(mends))}}

    facts = {"file": file, "year": plan.year, "manual": manual_name, "functions": ", ".join(FUNCTIONS)}
    return HardDraft(
        title="Audit a planning workbook",
        request=f"{plan.say('request', **facts)}\n\n{plan.say('terms', **facts)}",
        attachments={file: plan.as_workbook(given), **manual, **mail.files()},
        deliverables=(file,),
        key=WorkbookKey(file, plan.cells, plan.inputs, owners, excuses),
        decisions=[DrawnDecision(name, fault.text, fault.where) for name, fault in faults.items()],
        penalties={NOTHING_EXTRA: "A cell that was right, such as an approved override, now works otherwise"},
        answer=lambda ignored: plan.cells | wrong.get(ignored or "", {}),
        play=play,
    )


def _differing(fault: Planted, right: Cells) -> Cells:
    return {cell: content for cell, content in fault.cells.items() if content != right[cell]}


def _manual(rng: Random, plan: PlanWorkbook, mail: Mailbox) -> dict[str, bytes]:
    names = {"site": plan.site_word, "assumptions": plan.assumption_sheet, "summary": plan.summary_sheet}
    rules = [
        plan.say("rule", line=plan.labels[line], rule=plan.rule_words(line, at)) for line, at in plan.rules.items()
    ]
    sections = {
        "How the workbook is built": [text.format_map(plan.labels | names) for text in DATA.words["general"]],
        "How each line is worked out": rules,
        "Changes": mail.rules("a change to a rule, to an assumption or to a single figure"),
    }
    return as_manual(rng, "handbook", f"{mail.firm}: handbook of the {plan.year} plan", sections)
