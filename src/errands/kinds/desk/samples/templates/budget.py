"""Build a household budget, with a chart, from a bank statement."""

from datetime import date
from random import Random

from errands.kinds.desk.samples.rules import Charted, HasColumn, HasFigure, InUnit, Unpadded
from errands.kinds.desk.samples.template import Sample, as_csv, as_text, pick, point

_REQUEST = """
We never know where the money goes. Here are three months of our joint account, and my note on which shop is which.
Please make budget.xlsx with, for each category, the monthly average that we spent and a monthly budget. Refunds come
off the category that they belong to, and moving money to our own savings isn't spending.

The budget should be the same as the average, except that we want to cut {cuts}. Tell me how much of a month's pay will
be left over if we keep to it, going by the latest payslip in the account. And add a chart of the monthly averages by
category: a real one in the workbook that we can edit, not a picture. Work in pounds, to the penny.
"""
# Each category's shops, its payments in a month, and a typical payment in pence.
_SPENDING = {
    "Housing": (("OAKLET RENTS",), 1, 95000),
    "Utilities": (("BRIGHTWATT", "CLEARBROOK WATER"), 2, 7000),
    "Groceries": (("GREENBASKET", "CORNER LARDER"), 8, 5200),
    "Transport": (("GREENBASKET FUEL", "METROLOOP"), 5, 3400),
    "Eating out": (("NOODLE YARD", "BEAN THERE"), 6, 2600),
    "Clothes": (("THREADBARN", "SOLE MATES"), 2, 5500),
    "Leisure": (("PICTUREDOME", "SPLASH LIDO"), 3, 2400),
}
_REFUNDED, _CONFUSED = ("Clothes", "Leisure"), ("Groceries", "Transport")


def draw(rng: Random) -> Sample:
    first, pay = rng.randint(1, 10), rng.randrange(2900, 3600, 5)
    cuts = {category: rng.choice([10, 15, 20, 25]) for category in rng.sample(list(_SPENDING)[4:], 2)}
    employer, spent = pick(rng, "firms", 1)[0].upper(), dict.fromkeys(_SPENDING, 0)
    lines: list[tuple[date, str, int]] = []
    for month in range(first, first + 3):
        lines.append((date(2026, month, 25), f"SALARY {employer}", 100 * (pay - 140 * (month < first + 2))))
        lines.append((date(2026, month, 26), "TRANSFER TO SAVINGS", -100 * rng.randrange(100, 400, 50)))
        for category, (shops, count, typical) in _SPENDING.items():
            for index in range(count):
                pence = typical if count == 1 else rng.randint(typical // 2, typical * 3 // 2)
                shop, when = shops[index % len(shops)], date(2026, month, rng.randint(1, 22))
                lines.append((when, f"{shop} {rng.randint(1000, 9999)}", -pence))
                if category in _REFUNDED and index == 0 and month != first + 1:
                    lines.append((when.replace(day=when.day + 5), f"REFUND {shop}", pence))
                else:
                    spent[category] += pence
    statement = [
        [f"{when:%d/%m/%Y}", text, *([f"{-pence / 100:.2f}", ""] if pence < 0 else ["", f"{pence / 100:.2f}"])]
        for when, text, pence in sorted(lines)
    ]
    average = {category: round(pence / 300, 3) for category, pence in spent.items()}
    budget = {category: round(value * (1 - cuts.get(category, 0) / 100), 3) for category, value in average.items()}
    keys = tuple(_SPENDING)

    def averages(*categories: str) -> HasColumn:
        values: dict[str, float | str] = {category: average[category] for category in categories}
        return HasColumn("av(era)?g|mean", values, keys, either_sign=True, misnamed="budget|week|year|annual")

    planned = HasColumn(
        "budget", dict(budget), keys, 0.016, either_sign=True, misnamed="av(era)?g|actual|week|year|annual"
    )
    chart = Charted((tuple(average.values()),), either_sign=True, labels=keys)
    left = HasFigure("left|remain|surplus|spare", round(pay - sum(budget.values()), 2), 0.06)
    pounds = InUnit.of("pounds", [*average.values(), *budget.values(), left.value])
    return Sample(
        title="Build a household budget",
        request=_REQUEST.format(cuts=" and ".join(f"{category} by {cut}%" for category, cut in cuts.items())),
        attachments={
            "statement.csv": as_csv([["Date", "Description", "Paid out", "Paid in"], *statement]),
            "shops.txt": as_text(f"{name}: {', '.join(shops).title()}" for name, (shops, _, _) in _SPENDING.items()),
        },
        deliverable="budget.xlsx",
        rubric=[
            point(2, "Execution", "Monthly averages are right", averages("Housing", "Utilities", "Eating out")),
            point(2, "Execution", "The supermarket's fuel counts as transport", averages(*_CONFUSED)),
            point(2, "Execution", "Refunds come off their categories", averages(*_REFUNDED)),
            point(2, "Content", "The budget makes the two cuts", planned),
            point(2, "Content", "What is left of the latest pay is right", left),
            point(1, "Form", "A chart shows the monthly averages", chart),
            point(-2, "Form", "A category is repeated or invented", Unpadded(averages(*keys))),
            point(-2, "Content", "An amount is in another currency", pounds),
        ],
    )


def solve(request: str) -> None:
    import re
    from pathlib import Path

    import openpyxl
    import pandas as pd
    from openpyxl.chart import BarChart, Reference

    note = dict(line.split(": ") for line in Path("inputs/shops.txt").read_text().splitlines())
    kinds = {shop.upper(): category for category, shops in note.items() for shop in shops.split(", ")}
    lines = pd.read_csv("inputs/statement.csv").fillna(0)
    shops = lines["Description"].str.replace(r"^REFUND | \d+$", "", regex=True)
    average = (lines["Paid out"] - lines["Paid in"]).groupby(shops.map(kinds)).sum() / 3
    cuts = {category: int(cut) for category, cut in re.findall(rf"({'|'.join(note)}) by (\d+)%", request)}
    budget = {category: value * (1 - cuts.get(category, 0) / 100) for category, value in average.items()}
    pay = lines[shops.str.startswith("SALARY")]["Paid in"].iloc[-1]
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["Category", "Monthly average", "Monthly budget"])
    for category, value in average.items():
        sheet.append([category, round(value, 2), round(budget[category], 2)])
    sheet.append([])
    sheet.append(["Left over each month", round(pay - sum(budget.values()), 2)])
    for column in "ABC":
        sheet.column_dimensions[column].width = 22
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 1, 2, len(average) + 1), titles_from_data=True)
    chart.set_categories(Reference(sheet, 1, 2, 1, len(average) + 1))
    chart.x_axis.delete = chart.y_axis.delete = False
    sheet.add_chart(chart, "A12")
    book.save("output/budget.xlsx")
