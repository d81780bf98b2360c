"""What a task template is, and helpers that write its attachments.

The same content must give the same bytes, so no attachment may hold the time of day.
"""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from random import Random
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.samples.content.model import Row
from errands.kinds.desk.samples.rules import AnyRule

if TYPE_CHECKING:
    from docx.document import Document
    from pptx.presentation import Presentation
    from pptx.slide import Slide


Aspect = Literal["Execution", "Content", "Form"]

Rows: TypeAlias = Sequence[Sequence[object]]

_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|\+00:00)")


class Point(NamedTuple):
    """A criterion. All its rules hold of good work, so a penalty is charged when one does not."""

    weight: int
    aspect: Aspect
    content: str
    rules: tuple[AnyRule, ...]


def point(weight: int, aspect: Aspect, content: str, *rules: AnyRule) -> Point:
    return Point(weight, aspect, content, rules)


class Sample(msgspec.Struct, frozen=True, kw_only=True):
    """A task as a template draws it."""

    title: str
    request: str
    attachments: dict[str, bytes]
    deliverable: str
    rubric: list[Point]
    given: tuple[Row, ...] = ()  # The rows of an attached sheet, of which the deliverable may keep a copy.


class Template(NamedTuple):
    """A family of tasks: how to draw one, how to solve it, and its tags."""

    draw: Callable[[Random], Sample]
    # Its source is the reference play. It runs in the sandbox, so it imports what it needs and sees only inputs/.
    solve: Callable[[], None] | Callable[[str], None]  # It may take the request.
    pattern: str
    domain: Literal["Work", "Life", "Study"]
    time: Literal["<1h", "1-4h"]


def pick(rng: Random, words: str, count: int) -> list[str]:
    """Different entries from one of the lists in words.toml."""
    return rng.sample(listed(words), count)


def listed(words: str) -> list[str]:
    """One of the lists in words.toml."""
    return _lists()[words]


@cache
def _lists() -> dict[str, list[str]]:
    return load_data(__file__, "words.toml", dict[str, list[str]])


class Formula(NamedTuple):
    text: str
    result: float


def as_csv(rows: Rows) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def as_text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def as_xlsx(sheets: Mapping[str, Rows]) -> bytes:
    """The first full row of each sheet is its heading."""
    import xlsxwriter  # type: ignore[import-untyped]

    book = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True})
    bold = book.add_format({"bold": True, "bottom": 1})
    formats = {date: book.add_format({"num_format": "d mmm yyyy"}), float: book.add_format({"num_format": "#,##0.00"})}
    for name, rows in sheets.items():
        sheet, heading = book.add_worksheet(name), max(rows, key=len)
        for c in range(len(heading)):
            texts = [row[c] for row in rows if len(row) > max(c, 1) and not isinstance(row[c], Formula)]
            sheet.set_column(c, c, max(12, *(len(str(text)) + 2 for text in texts)))
        for r, row in enumerate(rows):
            for c, value in enumerate(row):
                if isinstance(value, Formula):
                    sheet.write_formula(r, c, value.text, formats[float], value.result)
                else:
                    sheet.write(r, c, value, bold if row is heading else formats.get(type(value)))
    book.close()
    return timeless(file.getvalue())


def saved(save: Callable[[IO[bytes]], None]) -> bytes:
    """A document or deck, given its `save`."""
    save(file := io.BytesIO())
    return timeless(file.getvalue())


def new_document() -> "Document":
    import docx

    return docx.Document()


def add_table(document: "Document", rows: Rows) -> None:
    table = document.add_table(0, len(rows[0]), "Table Grid")
    for row in rows:
        for cell, value in zip(table.add_row().cells, row, strict=True):
            cell.paragraphs[0].add_run(str(value)).bold = row is rows[0] or None


def new_deck(title: str, subtitle: str) -> "Presentation":
    import pptx

    deck = pptx.Presentation()
    add_slide(deck, title, [subtitle], layout=0)
    return deck


def add_slide(deck: "Presentation", title: str, lines: Sequence[str], layout: int = 1) -> "Slide":
    slide: Slide = deck.slides.add_slide(deck.slide_layouts[layout])
    for holder, text in zip(slide.placeholders, (title, "\n".join(lines)), strict=False):
        holder.text = text
    return slide


def add_notes(slide: "Slide", text: str) -> None:
    if frame := slide.notes_slide.notes_text_frame:
        frame.text = text


def add_chart(slide: "Slide", name: str, values: Mapping[str, float], kind: str = "COLUMN_CLUSTERED") -> None:
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE
    from pptx.util import Inches

    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = list(values)
    data.add_series(name, list(values.values()))
    slide.shapes.add_chart(XL_CHART_TYPE[kind], Inches(1), Inches(1.7), Inches(8), Inches(5.2), data)


def timeless(package: bytes) -> bytes:
    """An Office file without the time at which it was made."""
    with zipfile.ZipFile(io.BytesIO(package)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in sorted(old.namelist()):
            part = old.read(name)
            part = timeless(part) if name.endswith(".xlsx") else _STAMP.sub(b"2026-01-05T09:00:00Z", part)
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0  # It would otherwise name this platform.
            new.writestr(entry, part)  # Stored, as builds of zlib pack differently.
    return file.getvalue()
