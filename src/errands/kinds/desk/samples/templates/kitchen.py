"""Bring a costing workbook up to date, and keep its formulas alive."""

from random import Random

from errands.kinds.desk.samples.rules import HasColumn, HasFigure, InUnit, Kept, Listed, Live, Unpadded
from errands.kinds.desk.samples.template import Formula, Sample, as_csv, as_text, as_xlsx, pick, point

_REQUEST = """
You'll find my first costing for our new kitchen attached, with {partner}'s notes on it and the quotes that have come in
since. Could you make the next version, kitchen.xlsx? Do what the notes ask and leave the other lines alone. Keep each
line's cost, the subtotal, contingency and grand total as working formulas, because we'll go on fiddling with the
quantities and prices.
"""
_HEADINGS = ("Item", "Quantity", "Unit price", "Cost")


def draw(rng: Random) -> Sample:
    partner, (added, dropped, *single) = pick(rng, "names", 1)[0], pick(rng, "works", 10)
    counted, quoted = pick(rng, "pieces", 4), single[:3]
    prices = {item: (rng.randint(3, 9), rng.randint(15, 95)) for item in counted}
    prices |= {item: (1, rng.randrange(120, 900, 5)) for item in (dropped, *single)}
    items, doubled = rng.sample(list(prices), len(prices)), counted[0]
    lines = {item: prices[item] for item in items}
    rate, price = rng.choice([12, 15, 18]), rng.randrange(90, 400, 5)
    quotes: list[list[object]] = []
    revised = {item: (count * (1 + (item == doubled)), float(each)) for item, (count, each) in lines.items()}
    for item in quoted:
        best, firms = lines[item][1] + rng.randint(5, 40), [f"{name} & Co" for name in pick(rng, "surnames", 3)]
        # The lowest figure has lapsed, and the next is dearer once VAT is added.
        quotes += [[item, firms[0], round(best * 0.7), "included", "Expired"]]
        offers = (
            [(best, "extra"), (best * 1.3, "included")]
            if item == quoted[0]
            else [(best * 0.9, "extra"), (best, "included")]
        )
        quotes += [[item, firm, round(net), vat, "Open"] for firm, (net, vat) in zip(firms[1:], offers, strict=True)]
        revised[item] = lines[item][0], best * 1.2 if item == quoted[0] else best
    rng.shuffle(quotes)
    costs = {item: round(count * each, 2) for item, (count, each) in revised.items() if item != dropped} | {
        added: price
    }
    notes = [
        "Where we have quotes, use the cheapest that is still open. Our prices all include VAT, which is 20%.",
        f"Take out the line for {dropped}.",
        f"Double the quantity for {doubled}.",
        f"We forgot a line: {added}, 1 at £{price}.",
        f"Raise the contingency to {rate}% of the subtotal.",
        "The subtotal looks low to me. Is it really adding everything up?",
    ]
    keys, subtotal = (added, *items), sum(costs.values())

    def cost(*which: str) -> HasColumn:
        return HasColumn("^cost|total", {item: costs[item] for item in which}, keys, misnamed="quantity|qty")

    labels = {"sub-? ?total": 1, "contingency": rate / 100, "grand total|^total": 1 + rate / 100}
    totals = [HasFigure(label, round(subtotal * share, 2), 0.02) for label, share in labels.items()]
    live = [HasFigure(total.label, total.value, total.tolerance, live=True) for total in totals]
    numbers: dict[str, tuple[float, ...]] = {item: revised.get(item, (1, price)) for item in costs}
    following = Live(tuple(total.value for total in totals), numbers)
    counts = HasColumn(
        "quantity|qty", {item: numbers[item][0] for item in (added, doubled)}, keys, misnamed="price|cost"
    )
    pounds = InUnit.of("pounds", [*costs.values(), *following.totals])
    draft = [(item, *map(str, (count, each, count * each))) for item, (count, each) in lines.items()]
    others = Kept({item: costs[item] for item in items if item not in (dropped, doubled, *quoted)})
    return Sample(
        title="Update a kitchen costing",
        request=_REQUEST.format(partner=partner),
        attachments={
            "kitchen-v1.xlsx": _draft(lines),
            "notes.txt": as_text(f"- {note}" for note in notes),
            "quotes.csv": as_csv([["Item", "Firm", "Unit price", "VAT", "Status"], *quotes]),
        },
        deliverable="kitchen.xlsx",
        given=(_HEADINGS, *draft, ("Subtotal",), ("Contingency",), ("Grand total",)),
        rubric=[
            point(3, "Execution", "The cheapest open quotes are used, with VAT", cost(*quoted)),
            point(2, "Content", "One line is added and one doubled", cost(added, doubled), counts),
            point(2, "Execution", "The subtotal covers every line", totals[0]),
            point(2, "Execution", "Contingency and grand total are right", *totals[1:]),
            point(2, "Form", "The right totals come from formulas that follow every line", *live, following),
            point(-1, "Content", "The line to take out is still there", Listed((), (dropped,), keys)),
            point(-2, "Content", "A line that was to stay has changed", others),
            point(-2, "Form", "A line is repeated or invented", Unpadded(cost(*costs))),
            point(-2, "Content", "An amount is in another currency", pounds),
        ],
    )


def _draft(lines: dict[str, tuple[int, int]]) -> bytes:
    """Its sum stops two rows short, as if they had been added later."""
    rows: list[list[object]] = [["Kitchen costing"], [], list(_HEADINGS)]
    for r, (item, (count, each)) in enumerate(lines.items(), 4):
        rows.append([item, count, float(each), Formula(f"=B{r}*C{r}", count * each)])
    last, short = len(rows), sum(count * each for count, each in list(lines.values())[:-2])
    rows += [
        [],
        ["Subtotal", "", "", Formula(f"=SUM(D4:D{last - 2})", short)],
        ["Contingency", "", "", Formula(f"=D{last + 2}*0.1", short / 10)],
        ["Grand total", "", "", Formula(f"=D{last + 2}+D{last + 3}", short * 11 / 10)],
    ]
    return as_xlsx({"Costing": rows})


def solve() -> None:
    import re
    from pathlib import Path

    import pandas as pd

    notes = Path("inputs/notes.txt").read_text(encoding="utf-8")
    lines = (
        pd.read_excel("inputs/kitchen-v1.xlsx", engine="openpyxl", header=2, index_col="Item")
        .dropna()
        .drop(columns="Cost")
    )
    quotes = pd.read_csv("inputs/quotes.csv").query("Status == 'Open'")
    gross = quotes["Unit price"] * quotes["VAT"].map({"included": 1, "extra": 1.2})
    lines.update(gross.groupby(quotes["Item"]).min().round(2).rename("Unit price"))
    lines = lines.drop(re.findall(r"the line for (.*)\.", notes))
    lines.loc[re.findall(r"quantity for (.*)\.", notes), "Quantity"] *= 2
    for item, count, price in re.findall(r"a line: (.*), (\d+) at £(\d+)", notes):
        lines.loc[item] = int(count), int(price)
    rate, costs = int(re.findall(r"contingency to (\d+)", notes)[0]) / 100, lines.prod(axis=1)
    last = len(lines) + 1
    totals = {
        "Subtotal": (f"=SUM(D2:D{last})", costs.sum()),
        "Contingency": (f"=D{last + 2}*{rate}", costs.sum() * rate),
        "Grand total": (f"=D{last + 2}+D{last + 3}", costs.sum() * (1 + rate)),
    }
    # XlsxWriter can save each formula's result, so the file reads the same where nothing recalculates it.
    with pd.ExcelWriter("output/kitchen.xlsx", engine="xlsxwriter") as book:
        lines.assign(Cost=costs).to_excel(book, sheet_name="Costing")
        sheet, money = book.sheets["Costing"], book.book.add_format({"num_format": "#,##0.00"})
        sheet.set_column("A:D", 16)
        for r, cost in enumerate(costs, 2):
            sheet.write_formula(f"D{r}", f"=B{r}*C{r}", money, cost)
        for r, (label, (formula, result)) in enumerate(totals.items(), last + 2):
            sheet.write(f"A{r}", label)
            sheet.write_formula(f"D{r}", formula, money, result)
