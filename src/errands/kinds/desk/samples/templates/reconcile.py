"""Match a bank export to a list of invoices."""

from datetime import date, timedelta
from random import Random

from errands.kinds.desk.samples.rules import HasColumn, HasFigure, InUnit, Marked, Unpadded
from errands.kinds.desk.samples.template import Sample, as_csv, as_xlsx, pick, point

_REQUEST = """
I do the books at {firm} and need to know who still owes us. Could you match the bank export against our invoices?
Customers type the invoice number any way they like, some pay in instalments, and a payment that the bank returned
doesn't count. The export was pasted together from two downloads, so the same transaction may be in it twice.
Voided invoices aren't owed: leave them out, or mark them Void.

Please make reconciliation.xlsx with a row for each invoice: its number, the customer, the amount received, and its
status (Paid, Part-paid, Unpaid or Overpaid). On another sheet, list what each customer still owes, and give the total
outstanding. Don't set overpayments against either. It's all in pounds.
"""
_MARKS = {
    "Void": "void(ed)?",
    "Part-paid": r"part(ly|ially)?[ -]?paid",
    "Unpaid": "unpaid",
    "Overpaid": "over-?paid",
    "Paid": "paid",
}
# What became of an invoice: its status, and the bank's lines as shares of its amount.
_FATES = {
    "plain": ("Paid", [1.0]),
    "instalments": ("Paid", [0.4, 0.6]),
    "repeated": ("Paid", [1.0]),
    "short": ("Part-paid", [0.75]),
    "silent": ("Unpaid", []),
    "returned": ("Unpaid", [1.0, -1.0]),
    "twice": ("Overpaid", [1.0, 1.0]),
    "void": ("Void", []),
}
_OWED = r"outstanding|\bow(e[ds]?|ing)\b|\bdue\b|balance|debt"
_TOTAL = rf"{_OWED}|^(?!.*(received|invoiced|billed|\bpaid|overpa)).*total"
_SPELLINGS = ("INV-{}", "inv {}", "Invoice {}", "INV{}", "payment ref {}")


def draw(rng: Random) -> Sample:
    firm, *customers = pick(rng, "firms", 9)
    fates = ["plain"] * rng.randint(14, 20) + [fate for fate in _FATES for _ in range(rng.randint(2, 3))]
    rng.shuffle(fates)
    first, start = rng.randint(3100, 8000), date(2026, rng.randint(1, 9), 1)
    fate_of = {f"INV-{first + index}": fate for index, fate in enumerate(fates)}
    invoices: list[list[object]] = [
        [f"{firm}: sales invoices"],
        [],
        ["Invoice", "Customer", "Issued", "Amount", "Note"],
    ]
    lines = [(start + timedelta(rng.randint(5, 60)), text, -rng.randint(20, 900) / 1) for text in ("RENT", "BANK FEE")]
    repeated, received, customer_of, debts = [], {}, {}, dict.fromkeys(customers, 0.0)
    for index, (key, fate) in enumerate(fate_of.items()):
        customer, issued, amount = rng.choice(customers), start + timedelta(index), rng.randint(600, 19000) / 5
        invoices.append([key, customer, issued, amount, "Voided, raised in error" if fate == "void" else ""])
        paid = [round(amount * share, 2) for share in _FATES[fate][1]]
        for value in paid:
            issued += timedelta(rng.randint(2, 12))
            text = f"{'RETURNED ' * (value < 0)}{customer.upper()} {rng.choice(_SPELLINGS).format(first + index)}"
            lines.append((issued, text, value))
        repeated += lines[-1:] * (fate == "repeated")
        received[key] = round(sum(paid), 2)
        debts[customer] = round(debts[customer] + (0 if fate == "void" else max(0, amount - sum(paid))), 2)
        customer_of[key] = customer
    ids = {line: f"T{90210 + 7 * index}" for index, line in enumerate(sorted(lines))}
    bank = [[ids[line], f"{line[0]:%d/%m/%Y}", line[1], f"{line[2]:,.2f}"] for line in sorted(lines) + repeated]
    keys = tuple(fate_of)

    def amounts(*fates: str) -> HasColumn:
        which = [key for key in keys if fate_of[key] in fates]
        nothing = tuple(key for key in which if not received[key])
        return HasColumn("receiv|paid|payment", {k: received[k] for k in which}, keys, misnamed=_OWED, optional=nothing)

    def marked(mark: str) -> Marked:
        return Marked(mark, _MARKS, tuple(key for key in keys if _FATES[fate_of[key]][0] == mark), keys)

    voided = tuple(key for key in keys if fate_of[key] == "void")
    matched = amounts("plain", "instalments", "short")
    unpaid = marked("Unpaid"), amounts("short", "silent", "returned")
    named = HasColumn("customer|client", {k: customer_of[k] for k in keys if k not in voided}, keys, any_case=True)
    square, outstanding = tuple(name for name in debts if not debts[name]), round(sum(debts.values()), 2)
    owing = HasColumn(_OWED, dict(debts), tuple(debts), either_sign=True, misnamed="received|overpa", optional=square)
    not_void = [Marked(mark, _MARKS, (), voided) for mark in _MARKS if mark != "Void"]
    pounds = InUnit.of("pounds", filter(None, [*received.values(), *debts.values(), outstanding]))
    return Sample(
        title="Reconcile invoices with the bank",
        request=_REQUEST.format(firm=firm),
        attachments={
            "invoices.xlsx": as_xlsx({"Invoices": invoices}),
            "bank.csv": as_csv([["Transaction", "Date", "Details", "Amount"], *bank]),
        },
        deliverable="reconciliation.xlsx",
        given=tuple(tuple(map(str, row)) for row in invoices[2:]),
        rubric=[
            point(3, "Execution", "Payments are matched, and paid invoices are marked", matched, marked("Paid")),
            point(2, "Execution", "Only repeated transactions are counted once", amounts("repeated", "twice")),
            point(2, "Content", "Unpaid invoices, returned payments included, are marked", *unpaid),
            point(1, "Content", "Part-paid invoices are marked", marked("Part-paid")),
            point(1, "Content", "Overpaid invoices are marked", marked("Overpaid")),
            point(3, "Content", "The total outstanding is right", HasFigure(_TOTAL, outstanding, either_sign=True)),
            point(-2, "Content", "A voided invoice has another status than Void", *not_void),
            point(-2, "Form", "An invoice is repeated or invented", Unpadded(matched)),
            point(3, "Content", "Each invoice and each debt is put against its customer", named, owing),
            point(-2, "Content", "An amount is in another currency", pounds),
        ],
    )


def solve() -> None:
    import pandas as pd

    invoices = pd.read_excel("inputs/invoices.xlsx", engine="openpyxl", header=2)
    invoices = invoices[invoices["Note"].isna()].drop(columns="Note")
    bank = pd.read_csv("inputs/bank.csv", thousands=",").drop_duplicates("Transaction")
    received = bank.groupby("INV-" + bank["Details"].str.extract(r"(\d{4})")[0])["Amount"].sum()
    invoices["Received"] = invoices["Invoice"].map(received).fillna(0).round(2)
    gap = (invoices["Amount"] - invoices["Received"]).round(2)
    invoices["Status"] = "Paid"
    for status, which in {"Overpaid": gap < 0, "Part-paid": gap > 0, "Unpaid": invoices["Received"] == 0}.items():
        invoices.loc[which, "Status"] = status
    with pd.ExcelWriter("output/reconciliation.xlsx") as book:
        invoices.to_excel(book, sheet_name="Invoices", index=False)
        summary = pd.DataFrame([["Total outstanding", round(gap.clip(lower=0).sum(), 2)]])
        summary.to_excel(book, sheet_name="Summary", index=False, header=False)
        debts = gap.clip(lower=0).groupby(invoices["Customer"]).sum().round(2).rename("Still owes")
        debts.to_excel(book, sheet_name="Summary", startrow=2)
