"""Revise a student's slides from a tutor's feedback."""

from random import Random
from statistics import fmean

from errands.kinds.desk.samples.content.values import phrase
from errands.kinds.desk.samples.rules import Charted, HasFigure, InOrder, InUnit, Only, Says
from errands.kinds.desk.samples.template import (
    Sample,
    add_chart,
    add_slide,
    as_csv,
    as_text,
    new_deck,
    pick,
    point,
    saved,
)

_REQUEST = """
I'm giving my seedling talk on Friday, and {tutor}, my tutor, has sent feedback on the draft. Could you make all the
changes and give me talk.pptx? My measurements are attached too. Keep the slide titles, and anything that the feedback
doesn't mention, as they are.
"""
_FEEDS = ("Compost", "Seaweed", "Bonemeal", "Nettle tea", "Wood ash", "Coffee grounds")
_TITLE, _BACKGROUND = "Feeding seedlings", "Some background that I enjoyed reading about"
_QUESTION = "Which feed makes bean seedlings grow tallest?"
_METHOD = ("Eight pots for each feed, on one windowsill", "Height measured after 21 days")
_LIMITS = "One windowsill, one season and one variety of bean"


def draw(rng: Random) -> Sample:
    tutor, student = pick(rng, "names", 2)
    feeds = rng.sample(_FEEDS, 4)
    rows: list[list[object]] = [["Pot", "Feed", "Height", "Unit", "Remark"]]
    means, raw, spoiled = {}, {}, 0
    for feed, level in zip(feeds, rng.sample(range(11, 26, 3), 4), strict=True):
        heights = [round(level + rng.uniform(-1.2, 1.2), 1) for _ in range(8)]
        lost = rng.sample(range(8), rng.randint(1, 2))
        for index, height in enumerate(heights):
            if index in lost:
                rows.append(
                    [len(rows), feed, round(height / 4, 1), "cm", rng.choice(["knocked over", "eaten by slugs"])]
                )
            else:
                rows.append(
                    [len(rows), feed, *((round(height * 10), "mm") if rng.random() < 0.2 else (height, "cm")), ""]
                )
        means[feed] = round(fmean(height for index, height in enumerate(heights) if index not in lost), 3)
        raw[feed], spoiled = round(fmean(float(str(row[2])) for row in rows[-8:]), 1), spoiled + len(lost)
    best, claimed = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
    aside = rng.choice(["History of the bean", "My windowsill", "Famous gardeners"])
    deck = new_deck(_TITLE, student)
    add_slide(deck, "Question", [_QUESTION])
    add_slide(deck, aside, [_BACKGROUND])
    add_chart(add_slide(deck, "Results", [], layout=5), "Mean height (cm)", raw, "PIE")
    add_slide(deck, "Method", _METHOD)
    add_slide(deck, "Conclusion", [f"{claimed} seemed to work best"])
    add_slide(deck, "Limitations", [_LIMITS])
    feedback = [
        "Your means are off. Leave out every pot with a remark against it, and watch the units: some rows are in mm.",
        "A pie is the wrong chart for this. Replace it with a bar chart of the corrected mean heights, in cm. "
        "Make it a real chart that I can click into, not a picture.",
        'The Conclusion slide should say only "<feed> worked best, with a mean of <height> cm", to one decimal.',
        "Method has to come before Results.",
        f'Drop the slide "{aside}". You have only five minutes.',
        'In the speaker notes of the Method slide, say "I left out <number> pots", in digits.',
        "I thought of dropping Limitations too, but on reflection keep it.",
    ]
    verdict = r"^\W*{} worked best\W+with a mean( height)? of [\d.,]+ ?[a-z]*\W*$"
    named = Says({f"'{best} worked best, with a mean of ...'": verdict.format(best)}, section="Conclusion")
    alone = Only("[a-z]", (verdict.format(best), "^Conclusion$"), "Conclusion")
    mean = (
        HasFigure(".", means[best], 0.051, "Conclusion"),
        Says({"a height in cm to one decimal": r"\d[.,]\d ?(cm|centimet)"}, section="Conclusion"),
    )
    bars = Charted((tuple(means.values()),), ("bar",), 0.051, "pie", labels=tuple(means))
    order = InOrder({title: phrase(title) for title in ("Question", "Method", "Results", "Conclusion")}, "heading")
    count = rf"(?<!not )left out\W+{spoiled}(?!\.?\d)|(?<![\d.])(?<!of ){spoiled} pots (were )?left out"
    note = Says({f"'I left out {spoiled} pots'": count}, section="Method", place="note")
    dropped = Says({"Results": "Results"}, {aside: aside}, place="heading"), Says(banned={aside: _BACKGROUND})
    kept = (
        Says({text: phrase(text) for text in (_QUESTION, *_METHOD, _LIMITS, student)}),
        Says({title: phrase(title) for title in (_TITLE, "Limitations")}, place="heading"),
    )
    return Sample(
        title="Revise slides from feedback",
        request=_REQUEST.format(tutor=tutor),
        attachments={
            "draft.pptx": saved(deck.save),
            "feedback.txt": as_text(f"{n}. {text}" for n, text in enumerate(feedback, 1)),
            "heights.csv": as_csv(rows),
        },
        deliverable="talk.pptx",
        rubric=[
            point(
                2, "Execution", "A bar chart shows the corrected means", bars, InUnit.of("cm", means.values(), 0.051)
            ),
            point(1, "Content", "The conclusion names the best feed alone", named, alone),
            point(2, "Execution", "The conclusion gives its corrected mean", *mean),
            point(1, "Form", "Method comes before Results", order),
            point(1, "Form", "The aside is dropped", *dropped),
            point(1, "Content", "The notes say how many pots were left out", note),
            point(-2, "Content", "Text that was to stay is lost", *kept),
        ],
    )


def solve() -> None:
    import re
    from pathlib import Path
    from typing import Any

    import pandas as pd
    import pptx
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    pots = pd.read_csv("inputs/heights.csv")
    sound = pots[pots["Remark"].isna()]
    means = (sound["Height"] / sound["Unit"].map({"cm": 1, "mm": 10})).groupby(sound["Feed"]).mean()
    deck: Any = pptx.Presentation("inputs/draft.pptx")
    slides = {slide.shapes.title.text: slide for slide in deck.slides}
    entries = dict(zip(slides, deck.slides._sldIdLst, strict=True))
    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = list(means.index)
    data.add_series("Mean height (cm)", list(means.round(2)))
    shapes = slides["Results"].shapes
    pie = shapes[-1]
    shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, pie.left, pie.top, pie.width, pie.height, data)
    shapes.element.remove(pie.element)
    slides["Conclusion"].placeholders[1].text = f"{means.idxmax()} worked best, with a mean of {means.max():.1f} cm"
    slides["Method"].notes_slide.notes_text_frame.text = f"I left out {len(pots) - len(sound)} damaged pots."
    entries["Results"].addprevious(entries["Method"])
    aside = entries[re.findall(r'Drop the slide "(.*)"', Path("inputs/feedback.txt").read_text())[0]]
    deck.part.drop_rel(aside.rId)
    deck.slides._sldIdLst.remove(aside)
    deck.save("output/talk.pptx")
