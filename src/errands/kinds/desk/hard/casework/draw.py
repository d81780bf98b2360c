"""Drawing a `casework` task: its claims, its handbook and the records that bear on them."""

from collections import defaultdict
from datetime import date
from random import Random

from errands.kinds.desk.hard.casework.cases import DATA, CaseBuilder, pounds
from errands.kinds.desk.hard.casework.engine import CaseFact, ExpenseClaim
from errands.kinds.desk.hard.draft import NOTHING_EXTRA, DrawnDecision, HardDraft, as_manual, in_turn, say, write_call
from errands.kinds.desk.hard.mail import Mailbox, day_and_month
from errands.kinds.desk.hard.table_key import Answers, ExpectedRow, TableKey, written
from errands.kinds.desk.samples.content.values import spelled
from errands.kinds.desk.samples.template import Rows, as_csv, as_xlsx

_FEWEST_CLAIMS, _MOST_CLAIMS = 20, 200


def draw(rng: Random, level: int) -> HardDraft:
    year = rng.randint(2025, 2028)
    mail = Mailbox(rng, date(year, 1, 5), level, staff=8 + level // 4)
    cases, places = CaseBuilder(rng, mail, year), {}
    for number, case in enumerate(in_turn(rng, cases.cases, level), 1):
        name = f"case-{number}"
        places[name] = " and in ".join(dict.fromkeys(case(CaseFact(name, stands)) for stands in (True, False)))
    while len(cases.claims) < min(_MOST_CLAIMS, _FEWEST_CLAIMS + 3 * (level - 1)):
        cases.ordinary()
    cases.pad_records(6 + level)
    claims, prefix = sorted(cases.claims, key=lambda claim: (claim.sent, claim.person)), cases.say("prefixes")
    for number, claim in enumerate(claims, rng.randrange(101, 700)):
        claim.id = f"{prefix}-{number}"
    rows = {each.id: ExpectedRow(cases.policy.payable(each) / 100, each.decision or NOTHING_EXTRA) for each in claims}
    key = TableKey(f"{cases.say('files')}.csv", "claim", "pay", rows)

    def answer(ignored: str | None) -> Answers:
        return {claim.id: [written(cases.policy.payable(claim, ignored) / 100)] for claim in claims}

    def decided(name: str) -> str:
        return f"Claims {', '.join(claim.id for claim in claims if claim.decision == name)} are paid what is due"

    return HardDraft(
        title="Decide expense claims",
        request=f"{cases.say('request', count=len(claims))}\n\n{cases.say('terms', file=key.file)}",
        attachments=_handbook(rng, cases, mail) | _claims(rng, cases, claims) | _records(rng, cases) | mail.files(),
        deliverables=(key.file,),
        key=key,
        decisions=[DrawnDecision(name, decided(name), where) for name, where in places.items()],
        penalties={NOTHING_EXTRA: "An ordinary claim is paid wrongly or left out, or a claim is invented"},
        answer=answer,
        play=lambda ignored: write_call(key.file, key.as_csv(answer(ignored))),
    )


def _handbook(rng: Random, cases: CaseBuilder, mail: Mailbox) -> dict[str, bytes]:
    clauses, policy = [], cases.policy
    for name in rng.sample(list(DATA.types), len(DATA.types)):
        amounts = {"limit": pounds(policy.limits[name]), "extra": pounds(policy.senior_extra.get(name, 0))}
        refused = f" {cases.say('refused', sort=cases.refused[name])}" if name in cases.refused else ""
        clauses.append(DATA.types[name].clause.format(**amounts) + refused)
    bars = [text.format(deadline=cases.deadline) for text in DATA.words["bars"]]
    sections = {
        "What we pay": [text.format(clerk=mail.clerk) for text in DATA.words["general"]],
        "Limits": clauses,
        "What we do not pay": rng.sample(bars, len(bars)),
        "Approvals": [*mail.rules("an exception, or a request for a new limit"), cases.say("exceptions")],
    }
    files = as_manual(rng, "handbook", f"{mail.firm}: expenses handbook, 1 January {cases.year}", sections)
    issues = defaultdict(list)
    for day, text in sorted(cases.circulars):
        issues[f"Issued on {spelled(day)}"].append(text)
    return files | (as_manual(rng, "amendments", "Amendments to the expenses handbook", issues) if issues else {})


def _claims(rng: Random, cases: CaseBuilder, claims: list[ExpenseClaim]) -> dict[str, bytes]:
    def prose(claim: ExpenseClaim) -> str:
        facts = {"day": day_and_month(claim.day), "amount": pounds(claim.amount), "client": cases.client()}
        nights = ("one night", "two nights", "three nights")[min(claim.units, 3) - 1]
        story = say(rng, DATA.types[claim.type].claims, **vars(claim) | facts, nights=nights)
        return " ".join([story, *claim.remarks, cases.say("asides")]).strip()

    if rng.random() < 0.4:
        rows = [[claim.id, claim.person, claim.sent.isoformat(), prose(claim)] for claim in claims]
        return {"claims.csv": as_csv([["Reference", "Claimant", "Sent", "Details"], *rows])}
    sections = {f"{claim.id}: {claim.person}, sent on {spelled(claim.sent)}": [prose(claim)] for claim in claims}
    return as_manual(rng, "claims", "Claims awaiting a decision", sections)


def _records(rng: Random, cases: CaseBuilder) -> dict[str, bytes]:
    grades = [[person, "Senior" if person in cases.policy.seniors else "Standard"] for person in sorted(cases.people)]
    leave = [[person, first.isoformat(), last.isoformat()] for person, first, last in sorted(cases.leave)]
    card = [[day.isoformat(), holder, shop, pence / 100] for day, holder, shop, pence in sorted(cases.card)]
    tables: dict[str, Rows] = {
        "Staff": [["Name", f"Grade on 1 January {cases.year}"], *grades],
        "Leave": [["Name", "First day", "Last day"], *leave],
        "Cards": [["Posted", "Cardholder", "Merchant", "Amount"], *card],
    }
    if rng.random() < 0.5:
        return {"records.xlsx": as_xlsx(tables)}
    return {f"{name.lower()}.csv": as_csv(rows) for name, rows in tables.items()}
