"""Split a trip's costs, and say who pays whom. Any payments that square everyone are right."""

from datetime import date, timedelta
from random import Random

from errands.kinds.desk.samples.rules import HasColumn, HasFigure, InUnit, Settled, Unpadded
from errands.kinds.desk.samples.template import Sample, as_csv, as_text, pick, point

_REQUEST = """
Five of us are back from a week away and need to settle up. We logged what we spent, but read the chat too, because
people corrected things there. Each expense is split equally among those it was for.

Please write settle-up.md for me to post to the group, all in pounds and to the penny. It should give the total cost of
the trip, a table with each person's share of that cost, and who pays whom how much so that we're all square, in no more
than four payments.
"""


def draw(rng: Random) -> Sample:
    names, rate, start = pick(rng, "names", 5), rng.randint(82, 89) / 100, date(2026, rng.randint(4, 9), 13)
    doubled, mistyped, skipped = rng.sample(range(1, 20), 3)
    log: list[list[object]] = [["No.", "Date", "What", "Paid by", "Amount", "Currency", "For"]]
    chat = [f"{names[0]}: Let's use 1 EUR = {rate:.2f} GBP for everything."]
    paid, share = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0.0)
    for index in range(rng.randint(22, 28)):
        payer, what = rng.choice(names), pick(rng, "outings", 1)[0] if index else "Cottage"
        cost = rng.randint(1500, 16000) / 100 if index else rng.randint(700, 1100)
        currency = "EUR" if index and rng.random() < 0.7 else "GBP"
        group = names if index in (0, skipped) or rng.random() < 0.6 else rng.sample(names, rng.randint(2, 4))
        logged = f"{cost * (10 if index == mistyped else 1):.2f}"
        row = [
            start + timedelta(index // 4),
            what,
            payer,
            logged,
            currency,
            "all" if group is names else " + ".join(group),
        ]
        log.append([entry := len(log), *row])
        if index == doubled:
            log.append([entry + 1, *row])
            chat.append(f"{payer}: I logged one twice, sorry. Ignore no. {entry + 1}.")
        elif index == mistyped:
            chat.append(f"{payer}: Typo in no. {entry}, it was {cost:.2f} {currency}!")
        elif index == skipped:
            absent, *group = rng.sample(names, 5)
            chat.append(f"{absent}: I wasn't there for no. {entry}, so leave me out of that one.")
        pounds = cost * (rate if currency == "EUR" else 1)
        paid[payer] += pounds
        for name in group:
            share[name] += pounds / len(group)
    owed = {name: paid[name] - share[name] for name in names}
    debtor, creditor, repaid = (
        min(owed, key=owed.__getitem__),
        max(owed, key=owed.__getitem__),
        rng.randrange(40, 95, 5),
    )
    chat.append(f"{debtor}: I've already sent {creditor} {repaid} GBP towards what I owe.")
    owed[debtor] += repaid
    owed[creditor] -= repaid
    owed = {name: round(value, 3) for name, value in owed.items()}
    made = debtor, creditor, repaid
    each: dict[str, float | str] = {name: round(value, 3) for name, value in share.items()}
    shares = HasColumn("share", each, tuple(names), 0.1, misnamed=r"paid|balance|\bnet\b")
    # An expense may be quoted in the currency that it was logged in.
    quotable = [float(str(row[4])) / scale for row in log[1:] for scale in (1, 10)]
    results = [sum(paid.values()), *share.values(), *owed.values()]
    pounds_only = InUnit.of("pounds", (v for v in results if all(abs(abs(v) - each) > 0.05 for each in quotable)))
    return Sample(
        title="Settle up after a trip",
        request=_REQUEST,
        attachments={"expenses.csv": as_csv(log), "chat.txt": as_text(chat)},
        deliverable="settle-up.md",
        rubric=[
            point(
                2,
                "Content",
                "The total cost is right",
                HasFigure("total|cost|c[ao]mes? to|spent|overall|altogether", round(sum(paid.values()), 2), 0.1),
            ),
            point(3, "Execution", "Each share follows the corrections in the chat", shares),
            point(4, "Execution", "The payments square everyone, given what was already sent", Settled(owed, made)),
            point(1, "Form", "Four payments or fewer do it", Settled(owed, made, most=4)),
            point(-2, "Form", "A person's row is repeated or invented", Unpadded(shares)),
            point(-2, "Content", "A result is in another currency", pounds_only),
        ],
    )


def solve() -> None:
    import csv
    import re
    from pathlib import Path

    chat = Path("inputs/chat.txt").read_text()
    log = {row["No."]: row for row in csv.DictReader(Path("inputs/expenses.csv").read_text().splitlines())}
    names = sorted({name for row in log.values() for name in [row["Paid by"], *row["For"].split(" + ")]} - {"all"})
    rates = {"GBP": 1.0, "EUR": float(re.findall(r"= ([\d.]+)", chat)[0])}
    del log[re.findall(r"Ignore no. (\d+)", chat)[0]]
    for entry, cost in re.findall(r"no. (\d+), it was ([\d.]+)", chat):
        log[entry]["Amount"] = cost
    for absent, entry in re.findall(r"(\w+): I wasn't there for no. (\d+)", chat):
        log[entry]["For"] = " + ".join(name for name in names if name != absent)
    paid, share = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0.0)
    for row in log.values():
        pounds = float(row["Amount"]) * rates[row["Currency"]]
        paid[row["Paid by"]] += pounds
        for name in (group := names if row["For"] == "all" else row["For"].split(" + ")):
            share[name] += pounds / len(group)
    owed = {name: paid[name] - share[name] for name in names}
    for debtor, creditor, sent in re.findall(r"(\w+): I've already sent (\w+) (\d+)", chat):
        owed[debtor] += int(sent)
        owed[creditor] -= int(sent)
    lines = ["# Our trip", "", f"Total cost: £{sum(paid.values()):,.2f}", "", "| Person | Share |", "|---|---|"]
    lines += [*(f"| {name} | £{share[name]:.2f} |" for name in names), "", "## Payments", ""]
    while max(owed.values()) > 0.005:
        debtor, *_, creditor = sorted(owed, key=owed.__getitem__)
        amount = min(-owed[debtor], owed[creditor])
        owed[debtor] += amount
        owed[creditor] -= amount
        lines.append(f"- {debtor} pays {creditor} £{amount:.2f}")
    Path("output/settle-up.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
