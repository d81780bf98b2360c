"""Make this quarter's sales deck on the pattern of the last one."""

from datetime import date, timedelta
from random import Random

from errands.kinds.desk.samples.content.values import phrase
from errands.kinds.desk.samples.rules import Charted, HasFigure, InOrder, InUnit, Once, Only, Says
from errands.kinds.desk.samples.template import (
    Sample,
    add_chart,
    add_notes,
    add_slide,
    as_csv,
    new_deck,
    pick,
    point,
    saved,
)

_REQUEST = """
It's time for the Q{quarter} sales review at {firm}, and the colleague who always made the deck has left. I've attached
her Q{last} deck and a fresh export of the orders. Please make review.pptx for Q{quarter}: the same slides, worked out,
worded and ordered the way she did it, speaker notes included. The directors like to lay the two side by side, so
keep the chart a real one that they can click into, not a picture.
"""


def draw(rng: Random) -> Sample:
    firm, towns, quarter = pick(rng, "firms", 1)[0], pick(rng, "towns", 5), rng.randint(2, 4)
    start, end = date(2026, 3 * quarter - 2, 1), date(2026, 3 * quarter, 30)
    orders: list[tuple[date, str, int, str]] = []
    sales, counts = {}, {}
    for town, target in zip(towns, rng.sample(range(24_000, 90_000, 4000), 5), strict=True):
        counts[town], sales[town] = rng.randint(14, 24), target + 100 * rng.randrange(20) + rng.randint(5, 40)
        amounts = [round(sales[town] / counts[town] * rng.uniform(0.8, 1.1)) for _ in range(counts[town] - 1)]
        kept = [(start + timedelta(rng.randint(0, (end - start).days)), "Delivered") for _ in range(counts[town])]
        left_out = [(start + timedelta(rng.randint(0, 80)), "Cancelled") for _ in range(rng.randint(1, 3))]
        left_out.append((start - timedelta(rng.randint(1, 9)), "Delivered"))
        amounts += [sales[town] - sum(amounts), *(rng.randint(900, 4000) for _ in left_out)]
        for (when, status), amount in zip(kept + left_out, amounts, strict=True):
            orders.append((when, rng.choice([town] * 5 + [town.upper(), f"{town} "]), amount, status))
    rows = [[f"O-{7001 + index}", *order] for index, order in enumerate(sorted(orders))]
    before = {town: rng.randrange(20_000, 90_000, 100) for town in towns[:4]}
    before = {town: value + 700 * (abs(value - sales[town]) < 200) for town, value in before.items()}
    ranked = sorted(towns, key=sales.__getitem__, reverse=True)
    titles = {f"{town}: £{sales[town] / 1000:.1f}k": phrase(f"{town}: £{sales[town] / 1000:.1f}k") for town in ranked}
    each = {town: phrase(town) for town in ranked}
    total = HasFigure("total", round(sum(sales.values()) / 1000, 2), 0.11, "Overview")
    ordered = [HasFigure("orders", counts[town], section=phrase(town)) for town in towns]
    thousands = tuple(sales[town] / 1000 for town in ranked)
    chart = Charted((thousands,), ("bar",), 0.06, labels=tuple(ranked), in_order=True)
    in_form = Says({"the total in the house form": r"total.*£ ?\d+\.\dk\b"}, section="Overview")
    ranks = [Says({f"rank {n} of 5": rf"rank\W*{n} of 5\b"}, section=each[town]) for n, town in enumerate(ranked, 1)]
    counted = Says({"the number of branches": r"branches\W*5\b"}, section="Overview")
    slides = InOrder(
        {title: phrase(title) for title in ("Sales review", "Overview", "Sales by branch")} | each, "heading"
    )
    real = Only(r": £[\d.,]+k$", (*each.values(), "total|overview|sales"), place="heading")
    stale = {"last quarter": f"(review:|dated in) Q{quarter - 1}"}
    framing = Says({"the title": phrase(f"Sales review: Q{quarter} 2026")}, stale, place="heading")
    source = Says({"the source": f"Source.*Q{quarter}.*leaving out cancelled"}, stale, "Overview", "note")
    return Sample(
        title="Make this quarter's deck like the last",
        request=_REQUEST.format(firm=firm, quarter=quarter, last=quarter - 1),
        attachments={
            f"review-q{quarter - 1}.pptx": _example(rng, firm, quarter - 1, before),
            "orders.csv": as_csv([["Order", "Date", "Branch", "Value (GBP)", "Status"], *rows]),
        },
        deliverable="review.pptx",
        rubric=[
            point(2, "Execution", "The total leaves out cancelled orders and other quarters", total, in_form),
            point(3, "Content", "Branch titles give sales in the house form", Says(titles, place="heading")),
            point(2, "Content", "Each branch's slide counts its orders", *ordered),
            point(1, "Form", "Branches run from best to worst, the new one included", slides, counted, *ranks),
            point(
                2,
                "Form",
                "A bar chart shows sales by branch",
                chart,
                InUnit.of("thousands of pounds", thousands, 0.06),
            ),
            point(1, "Form", "The title and the speaker note name the new quarter", framing, source),
            point(-2, "Content", "A branch is invented, or has more than one slide", Once(each, place="heading"), real),
        ],
    )


def _example(rng: Random, firm: str, quarter: int, sales: dict[str, int]) -> bytes:
    ranked = {town: sales[town] / 1000 for town in sorted(sales, key=sales.__getitem__, reverse=True)}
    deck = new_deck(f"Sales review: Q{quarter} 2026", firm)
    overview = add_slide(deck, "Overview", [f"Total sales: £{sum(ranked.values()):.1f}k", f"Branches: {len(sales)}"])
    note = f"Source: orders dated in Q{quarter} (calendar year), leaving out cancelled ones."
    add_notes(overview, note)
    add_chart(add_slide(deck, "Sales by branch", [], layout=5), "Sales (£k)", ranked)
    for rank, (town, value) in enumerate(ranked.items(), 1):
        add_slide(deck, f"{town}: £{value:.1f}k", [f"Orders: {rng.randint(12, 25)}", f"Rank: {rank} of {len(sales)}"])
    return saved(deck.save)


def solve() -> None:
    from pathlib import Path
    from typing import Any

    import pandas as pd
    import pptx
    from pptx.chart.data import CategoryChartData

    path = next(Path("inputs").glob("*.pptx"))
    deck: Any = pptx.Presentation(str(path))
    quarter, orders = int(path.stem[-1]) + 1, pd.read_csv("inputs/orders.csv", parse_dates=["Date"])
    orders = orders[(orders["Date"].dt.quarter == quarter) & (orders["Status"] != "Cancelled")]
    branches = orders.groupby(orders["Branch"].str.strip().str.title())["Value (GBP)"]
    sales = branches.sum().sort_values(ascending=False) / 1000
    cover, overview, chart, *slides = deck.slides
    for frame in (cover.shapes.title, overview.notes_slide.notes_text_frame):
        frame.text = frame.text.replace(f"Q{quarter - 1}", f"Q{quarter}")
    overview.placeholders[1].text = f"Total sales: £{sales.sum():.1f}k\nBranches: {len(sales)}"
    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = list(sales.index)
    data.add_series("Sales (£k)", list(sales.round(1)))
    chart.shapes[-1].chart.replace_data(data)
    slides += [deck.slides.add_slide(slides[0].slide_layout) for _ in range(len(sales) - len(slides))]
    for rank, (slide, (town, value)) in enumerate(zip(slides, sales.items(), strict=True), 1):
        slide.shapes.title.text = f"{town}: £{value:.1f}k"
        slide.placeholders[1].text = f"Orders: {branches.size()[town]}\nRank: {rank} of {len(sales)}"
    deck.save("output/review.pptx")
