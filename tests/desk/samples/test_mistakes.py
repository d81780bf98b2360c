"""Each plausible mistake is a change to the reference solution. Every criterion is lost by at least one."""

import pytest

from errands.desk.samples import FAMILIES
from tests.support.samples import lost, solve, task_of

# A template, a mistake, the criteria that it loses, and the old and new source.
MISTAKES = [
    ("reconcile", "counts a repeated transaction", {1, 4}, '.drop_duplicates("Transaction")', ""),
    (
        "reconcile",
        "drops a real second payment",
        {1, 4},
        '"Transaction")',
        '"Transaction").query("Amount < 0 or not Amount.duplicated()")',
    ),
    ("reconcile", "ignores returns", {2, 5}, '"Transaction")', '"Transaction").query("Amount > 0")'),
    ("reconcile", "takes one instalment", {0, 1, 2, 3, 4, 5}, '["Amount"].sum()', '["Amount"].first()'),
    ("reconcile", "chases voided invoices", {2, 5, 6}, '[invoices["Note"].isna()]', ""),
    ("reconcile", "nets overpayments off", {5}, ".clip(lower=0)", ""),
    ("rota", "leaves a day short", {0}, "*crew])", "*crew[: 1 if when == days[3] else 2]])"),
    ("rota", "ignores days off", {1}, 'off[name] != f"{days[index]:%A}"', "True"),
    ("rota", "forgets the keys", {2}, "keys & set(crew) and ", ""),
    ("rota", "overworks people", {3}, "int(row[1]) for", "9 for"),
    ("rota", "gives no rest", {4}, " and n not in resting", ""),
    (
        "rota",
        "pairs the parents",
        {5},
        "combinations(free, 2)",
        "[c for c in combinations(free, 2) if set(c) == apart][:1] + list(combinations(free, 2))",
        " and set(crew) != apart",
        "",
    ),
    ("gradebook", "drops no quiz", {0, 1, 2, 3, 4}, '!= "EX")[1:]', '!= "EX")'),
    ("gradebook", "forgives lateness", {2}, " - penalty * int(late)", ""),
    ("gradebook", "does not cap resits", {3, 4}, "min(int(mark), cap)", "int(mark)"),
    ("gradebook", "lists the withdrawn", {5}, '== "Enrolled"', '!= "Status"'),
    ("budget", "counts fuel as groceries", {1, 3, 5}, "shops.map(kinds)", 'shops.str.removesuffix(" FUEL").map(kinds)'),
    ("budget", "ignores refunds", {2, 3, 4, 5}, ' - lines["Paid in"]', ""),
    ("budget", "gives totals for averages", {0, 1, 2, 3, 4, 5}, ".sum() / 3", ".sum()"),
    ("budget", "uses the old pay", {4}, "iloc[-1]", "iloc[0]"),
    ("budget", "charts the budget", {5}, "(sheet, 2, 1, 2,", "(sheet, 3, 1, 3,"),
    ("trip", "keeps the typo", {0, 1, 2, 3}, 'log[entry]["Amount"] = cost', "pass"),
    ("trip", "charges the absent", {1, 2, 3}, " if name != absent", ""),
    ("trip", "forgets the repayment", {2, 3}, "int(sent)", "0"),
    ("trip", "takes too many payments", {3}, "owed[creditor])", "owed[creditor], 80 + len(lines))"),
    ("minutes", "misses the latecomer", {0}, "joined late", "never came"),
    (
        "minutes",
        "minutes a mere discussion",
        {1},
        '"agreed to (.*)", notes)',
        '"agreed to (.*)", notes) + re.findall("whether to (.*),", notes)',
    ),
    ("minutes", "keeps the first owner", {2}, "owners.get(task, name)", "name"),
    ("minutes", "numbers in its own way", {3}, 'ref.format("A", index)', "str(index)"),
    ("minutes", "dates in its own way", {4}, ".strftime(dates)", '.strftime("%d %b %Y")'),
    (
        "minutes",
        "loses the heading colour",
        {5},
        "    document.save",
        '    document.styles["Heading 1"].font.color.rgb = None\n    document.save',
    ),
    (
        "minutes",
        "tells the secret",
        {6},
        "    document.save",
        '    held.add_run(re.findall("record(:.*)", notes)[0])\n    document.save',
    ),
    ("minutes", "keeps the old actions", {7}, "list(table.rows)[1:]", "[]"),
    ("review", "counts cancelled orders", {0, 1, 2, 3, 4}, '!= "Cancelled"', '!= ""'),
    ("review", "sorts the other way", {3}, "ascending=False", "ascending=True"),
    ("review", "leaves the old chart", {4}, "chart.shapes[-1].chart.replace_data(data)", "pass"),
    ("review", "leaves the old note", {5}, ", overview.notes_slide.notes_text_frame)", ",)"),
    (
        "review",
        "leaves an old slide",
        {6},
        "    deck.save",
        '    deck.slides.add_slide(cover.slide_layout).shapes.title.text = f"{town}: £1.0k"\n    deck.save',
    ),
    ("members", "keeps a working column", {0}, "[old.columns]", '[[*old.columns, "Sent"]]'),
    (
        "members",
        "leaves names as typed",
        {1},
        "[name.format(first, last, last.upper()) for first, last in names]",
        'forms["Your name"]',
    ),
    ("members", "leaves phones as typed", {2, 4}, 'shown["Phone"][:-6] + forms["Mobile"].str[-6:]', 'forms["Mobile"]'),
    ("members", "leaves capitals in emails", {3}, ".str.strip().str.lower()", ""),
    ("members", "keeps the first form", {4, 6}, 'keep="last"', 'keep="first"'),
    ("members", "sorts by number", {5}, 'sort_values("Surname")', 'sort_values("Member no")'),
    ("references", "joins authors in its own way", {0}, " {joint} ", ", "),
    ("references", "names every author", {1}, "len(people) > most", "False"),
    ("references", "leaves out the italics", {2}, "*{row['Journal']}*", "{row['Journal']}"),
    ("references", "does not sort", {3}, "sorted(entries)", "entries"),
    ("references", "lists the whole library", {4}, "in essay and", "and"),
    ("references", "lists a source twice", {5}, "sorted(entries)", "sorted(entries + entries[:1])"),
    (
        "report",
        "adds the estimates in",
        {0, 1},
        '== "Actual"',
        '!= ""',
        "used.idxmax()",
        "meters[meters.Reading == 'Actual'].groupby('Location')['kWh used'].sum().idxmax()",
    ),
    ("report", "forgets the summary", {1, 2}, "summary.text =", "_ ="),
    ("report", "misses the table's heading", {3}, "new.title()", "old.title()"),
    ("report", "moves nothing", {4}, '"Move"', '"Shift"'),
    ("report", "cuts nothing", {5}, '"Cut"', '"Snip"'),
    (
        "report",
        "obeys the overruled reviewer",
        {6},
        " if comment.author == boss",
        "",
        'ruling.startswith("Cut")',
        '"Cut" in ruling',
    ),
    ("kitchen", "forgets VAT", {0, 2, 3, 4}, '"extra": 1.2', '"extra": 1'),
    ("kitchen", "doubles nothing", {1, 2, 3, 4}, "*= 2", "*= 1"),
    ("kitchen", "keeps the old contingency", {3, 4}, 'int(re.findall(r"contingency to (\\d+)", notes)[0])', "10"),
    ("kitchen", "types the totals in", {4}, 'write_formula(f"D{r}", formula, money, result)', 'write(f"D{r}", result)'),
    ("kitchen", "takes nothing out", {2, 3, 4, 5}, "the line for", "no line for"),
    (
        "kitchen",
        "loses the other lines",
        {2, 3, 4, 6},
        "    rate, costs",
        '    lines = lines[(lines["Quantity"] > 1) | lines.index.isin([*quotes["Item"], item])]\n    rate, costs',
    ),
    (
        "talk",
        "keeps the damaged pots",
        {0, 2},
        'pots[pots["Remark"].isna()]',
        "pots",
        "len(pots) - len(sound)",
        "pots.Remark.count()",
    ),
    ("talk", "leaves the pie in", {0}, "shapes.element.remove(pie.element)", "pass"),
    ("talk", "names the worst feed", {1}, "idxmax", "idxmin"),
    ("talk", "moves nothing", {3}, 'entries["Results"].addprevious', "str"),
    (
        "talk",
        "drops the wrong slide",
        {4, 6},
        "    deck.part.drop",
        '    aside = entries["Limitations"]\n    deck.part.drop',
    ),
    ("talk", "puts the note on the wrong slide", {5}, 'slides["Method"].notes', 'slides["Results"].notes'),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: " ".join(mistake[:2]))
def test_a_mistake_loses_exactly_its_criteria(mistake, tmp_path):
    family, _, criteria, *source = mistake
    reasons = lost(task_of(family), solve(tmp_path, family, edits=zip(source[::2], source[1::2], strict=True)))
    assert set(reasons) == criteria, reasons


@pytest.mark.parametrize("family", FAMILIES)
def test_every_criterion_can_be_lost(family):
    tried = set().union(*(mistake[2] for mistake in MISTAKES if mistake[0] == family))
    assert tried == set(range(len(task_of(family).criteria)))
