"""Wrong deliveries for the built-in desk suite. Part of `write.py`, so for release 0.1 only."""

from collections import Counter
from pathlib import Path

from tests.desk.samples.test_mistakes import MISTAKES

from tests.released.writer.recording import inflate
from tests.support.samples import solve

# No other mistake breaks the rule `only` and nothing else in its criterion.
INVENTION = (
    "review",
    "invents a branch",
    {6},
    "    deck.save",
    '    deck.slides.add_slide(cover.slide_layout).shapes.title.text = "Atlantis: £1.0k"\n    deck.save',
)
# What release 0.1 scores wrongly: a template, the mistake, and the old and new source of its solution.
MISJUDGED = [
    (
        "reconcile",
        "puts debts against the wrong customers",
        "    with pd.Excel",
        '    invoices["Customer"] = list(invoices["Customer"])[::-1]\n    with pd.Excel',
    ),
    (
        "reconcile",
        "marks a voided invoice Paid",
        '    invoices = invoices[invoices["Note"]',
        '    void = invoices.dropna(subset="Note").drop(columns="Note").assign(Received=0, Status="Paid")\n'
        '    invoices = invoices[invoices["Note"]',
        "invoices.to_excel",
        "pd.concat([invoices, void]).to_excel",
    ),
    ("kitchen", "types results behind an equals sign", "formula, money, result)", 'f"={result}", money, result)'),
    (
        "kitchen",
        "is right, and keeps the old sheet",
        "        sheet.set_column",
        '        old = pd.read_excel("inputs/kitchen-v1.xlsx", engine="openpyxl", header=None)\n'
        '        old.to_excel(book, sheet_name="Version 1", header=False, index=False)\n        sheet.set_column',
    ),
    ("review", "puts bars on the wrong labels", "list(sales.index)", "list(sales.index)[::-1]"),
    ("talk", "puts bars on the wrong labels", "list(means.index)", "list(means.index)[::-1]"),
    ("talk", "draws the wrong conclusion", "worked best", "worked worst"),
    ("talk", "gives the wrong unit", ':.1f} cm"', ':.1f} mm"'),
    ("report", "gives the wrong unit", ":,} kWh.", ":,} MWh."),
    (
        "minutes",
        "paraphrases what was off the record",
        "    document.save",
        '    document.add_paragraph("Jonas may soon quit to join a rival firm.")\n    document.save',
    ),
]


def mistakes_of(family):
    """Each mistake's name, and its changes to the solution's source."""
    found = {name: source for each, name, _, *source in (*MISTAKES, INVENTION) if each == family}
    return found | {f"misjudged: {name}": source for each, name, *source in MISJUDGED if each == family}


def plays_of(family, repeats):
    """The name of what is delivered in each repeat."""
    return ["solution", *mistakes_of(family), "a damaged file", *["nothing"] * repeats][:repeats]


def deliverer(suite, repeats):
    """An agent that delivers each of `plays_of` in turn. A wrong file is made here, which spares starting pandas."""
    seen = Counter()

    def agent(episode):
        task = next(task for task in suite.tasks if episode.request.startswith(task.to_dict()["request"]))
        play = plays_of(task.family, repeats)[seen[task.id]]
        seen[task.id] += 1
        work, finish = task.solution
        if play == "solution":
            episode.call(work["name"], **work["args"])
        elif play == "a damaged file":
            episode.call("write_file", path="../outside.txt", content="This is refused.")
            episode.call("read_file", path="inputs/no-such-file.txt")
            episode.call("run_shell", command=f"echo broken > {finish['args']['files'][0]}")
        elif play != "nothing":
            source = mistakes_of(task.family)[play]
            (folder := Path(f"../made/{task.id}-{seen[task.id]}").resolve()).mkdir(parents=True)
            made = solve(folder, task.family, edits=zip(source[::2], source[1::2], strict=True))
            if made.suffix in (".xlsx", ".pptx"):
                inflate(made)
            assert episode.call("run_shell", command=f"cp {made} output/")["exit_code"] == 0
        episode.call(finish["name"], **finish["args"])

    return agent
