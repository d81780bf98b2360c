"""Format a reference list in a style that only an example shows."""

import re
from random import Random
from typing import NamedTuple

from errands.kinds.desk.samples.content.values import phrase
from errands.kinds.desk.samples.rules import InOrder, Once, Only, Says
from errands.kinds.desk.samples.template import Sample, as_csv, as_text, pick, point

_REQUEST = """
My essay is finished except for the reference list. The department has its own style and no guide to it, only the
attached list from an essay that got full marks. Could you write references.md in exactly that style, from my library
export? It also holds the papers in that list, so you can see how each was written up.

Mine should have every source that the essay cites (I put the library keys in square brackets) and nothing else.
The export has some papers twice, as a preprint and as published: I want the published one.
"""


class _Source(NamedTuple):
    authors: list[tuple[str, str]]  # Surname first.
    year: int
    title: str
    journal: str
    volume: int
    pages: tuple[int, int]


class _CitationStyle(NamedTuple):
    name: str
    joint: str
    most: int  # Of authors, before "et al."
    year: str
    place: str

    def opening(self, source: _Source) -> str:
        *others, last = (self.name.format(surname, given[0]) for surname, given in source.authors)
        names = f"{', '.join(others)} {self.joint} {last}" if others else last
        return f"{f'{others[0]} et al.' if len(others) >= self.most else names} {self.year.format(source.year)}"

    def ending(self, source: _Source) -> str:
        return f"*{source.journal}*{self.place.format(source.volume, *source.pages)}"


def draw(rng: Random) -> Sample:
    style = _CitationStyle(
        rng.choice(["{}, {}.", "{} {}"]),
        rng.choice(["&", "and"]),
        rng.choice([2, 3]),
        rng.choice(["({})", "[{}]"]),
        rng.choice([", {}, pp. {}-{}.", " {}: {}-{}.", ", vol. {}, {}-{}."]),
    )
    leads = pick(rng, "surnames", 30)
    sources = [
        _source(rng, subject, leads[n], leads[16:], n % 5) for n, subject in enumerate(pick(rng, "subjects", 16))
    ]
    shown, cited, unread = sources[:5], sources[5:14], sources[14:]
    keys = {source.title: f"K{n}" for source, n in zip(sources, rng.sample(range(10, 99), 16), strict=True)}
    rows = [_exported(rng, keys[source.title], source) for source in cited + unread + shown]
    rows += [[*row[:2], str(int(row[2]) - 1), row[3], "Preprint", "", ""] for row in rng.sample(rows[:9], 2)]
    rng.shuffle(rows)
    example = [f"{style.opening(source)} {source.title}. {style.ending(source)}\n" for source in sorted(shown)]
    claims = [f"One study links {s.title.lower().replace(' and ', ' to ')} [{keys[s.title]}]." for s in cited]

    def entries(which: list[_Source], pattern: str) -> Says:
        parts = {
            s.title: (re.escape(style.opening(s)), re.escape(style.ending(s)).replace(r"\*", "[*_]")) for s in which
        }
        forms = {title: pattern.format(re.escape(title), *parts[title]) for title in parts}
        return Says({f"{title!r} in this form": f"(?-i:{form})" for title, form in forms.items()})

    opening, titles = (
        r"^(?:[-*] |\d+\. )?{1} (?i:{0})",
        {source.title: phrase(source.title) for source in sorted(cited)},
    )
    few = [source for source in cited if len(source.authors) <= style.most]
    extra = Says(banned={source.title: phrase(source.title) for source in unread + shown})
    real = Only(r"\b\d{4}\b.*\d-\d+\.?$", tuple(phrase(source.title) for source in sources))
    return Sample(
        title="Format references like an example",
        request=_REQUEST,
        attachments={
            "essay.txt": as_text(["How land use shapes wildlife", "", " ".join(claims[:5]), "", " ".join(claims[5:])]),
            "library.csv": as_csv([["Key", "Authors", "Year", "Title", "Journal", "Volume", "Pages"], *rows]),
            "example.md": as_text(["# References", "", *example]),
        },
        deliverable="references.md",
        rubric=[
            point(3, "Form", "Authors and years follow the example", entries(few, opening)),
            point(
                2, "Form", "Long author lists are cut as shown", entries([s for s in cited if s not in few], opening)
            ),
            point(3, "Form", "Title, journal, volume and pages follow the example", entries(cited, r"{0}\. {2}$")),
            point(2, "Execution", "Every cited source is there, in order of first author", InOrder(titles)),
            point(-2, "Content", "A source that the essay does not cite is listed", extra, real),
            point(-2, "Content", "A source is listed twice", Once(titles)),
        ],
    )


def _source(rng: Random, subject: str, lead: str, others: list[str], more: int) -> _Source:
    authors = list(zip([lead, *rng.sample(others, more)], pick(rng, "names", more + 1), strict=True))
    title, page = f"{subject} and {pick(rng, 'effects', 1)[0]}", rng.randint(11, 400)
    journal, pages = pick(rng, "journals", 1)[0], (page, page + rng.randint(6, 24))
    return _Source(authors, rng.randint(2004, 2025), title, journal, rng.randint(3, 60), pages)


def _exported(rng: Random, key: str, source: _Source) -> list[str]:
    name, title = (
        rng.choice(["{0}, {1}", "{1} {0}"]),
        rng.choice([source.title, source.title.title(), source.title.upper()]),
    )
    authors = "; ".join(name.format(*author) for author in source.authors)
    return [key, authors, str(source.year), title, source.journal, str(source.volume), "{}--{}".format(*source.pages)]


def solve() -> None:
    import csv
    import re
    from pathlib import Path

    example, essay = Path("inputs/example.md").read_text(), Path("inputs/essay.txt").read_text()
    name = "{}, {}." if re.search(r"^\w+, \w\.", example, re.MULTILINE) else "{} {}"
    joint, year = "&" if "&" in example else "and", "[{}]" if "[" in example else "({})"
    most = len(re.findall(r"^\w.*\*", example, re.MULTILINE)) - example.count("et al.")
    place = re.sub(r"\d+", "{}", example.strip().rpartition("*")[2])
    entries = []
    for row in csv.DictReader(Path("inputs/library.csv").read_text().splitlines()):
        if f"[{row['Key']}]" in essay and row["Journal"] != "Preprint":
            people = [each.split(", ") if "," in each else each.split()[::-1] for each in row["Authors"].split("; ")]
            *others, last = (name.format(surname, given[0]) for surname, given in people)
            names = f"{', '.join(others)} {joint} {last}" if others else last
            names = f"{others[0]} et al." if len(people) > most else names
            where = place.format(row["Volume"], *row["Pages"].split("--"))
            entries.append(f"{names} {year.format(row['Year'])} {row['Title'].capitalize()}. *{row['Journal']}*{where}")
    Path("output/references.md").write_text("\n\n".join(["# References", *sorted(entries)]) + "\n")
