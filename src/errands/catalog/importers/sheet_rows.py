"""The rows of a table as people keep it, with what is written once filled in for the rows below."""

from collections.abc import Iterable, Iterator

import msgspec

from errands.catalog.importers.cells import identifier, shown, text_of
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.privacy import is_private
from errands.catalog.terms import attribute_key, attribute_kind
from errands.core.data import load_data
from errands.files.record import FileRecord, MergedText, Value
from errands.files.source import RecordFile
from errands.files.table import column_key


class _SheetWords(msgspec.Struct):
    dittos: frozenset[str]
    type_columns: frozenset[str]
    parents: frozenset[str]
    children: frozenset[str]


_WORDS = load_data(__file__, "sheet_rows.toml", _SheetWords)
_NEVER_REPEATED = ("id", "sku", "stock", "surcharge", "variant_id")
_MIN_SECTION_COLUMNS = 3
_MAX_CATEGORIES = 5000


class SheetRow(msgspec.Struct, frozen=True):
    """A row with its blanks filled in."""

    view: MappedRecord
    continues: bool = False  # It is a further variant of the product above it.
    section: str = ""  # The heading that it stands under, which is its category if it names none.


def sheet_rows(mapping: ColumnMap, source: RecordFile, stock_columns: frozenset[str]) -> Iterator[SheetRow]:
    """Each row. One that has no title of its own, or names the row above as its parent, takes its blanks from there."""
    views = mapping.views(source)
    if not source.is_grid:
        yield from map(SheetRow, views)
        return
    has_sections, has_runs = _has_sections(mapping.peek(source)), _has_category_runs(mapping.peek(source))
    head: MappedRecord | None = None
    above: MappedRecord | None = None
    section = ""
    for view in views:
        if has_sections and (heading := _only_cell(view)):
            view.context.tally.skip("heading_row")
            section, head, above = heading, None, None
            continue
        if above and not _WORDS.dittos.isdisjoint(cell for cell in view.fields.values() if isinstance(cell, str)):
            dittos = (name for name, cell in view.fields.items() if text_of(cell) in _WORDS.dittos)
            view = _with(view, {name: _repeated(above.fields[name]) for name in dittos}, mapping)
        if head and above and _continues(view, head):
            is_parent = not any(head.fields[name] for name in _details(view)) or "surcharge" in view.columns
            own = stock_columns | {view.columns.get(field, "") for field in _NEVER_REPEATED}
            blanks = (name for name, cell in view.fields.items() if not cell and name not in own)
            above = _with(view, {name: (head if is_parent else above).fields[name] for name in blanks}, mapping)
            yield SheetRow(above, continues=True, section=section)
            continue
        if has_runs and above and not view.value("category"):
            view = _with(view, {view.columns["category"]: above.value("category")}, mapping)
        head, above = view if view.text("title") else None, view
        yield SheetRow(view, section=section)


def is_row_type(column: str, cell: Value) -> bool:
    """Whether a cell only says that its row is a product or a variant."""
    return column_key(column) in _WORDS.type_columns and text_of(cell).casefold() in _WORDS.parents | _WORDS.children


def _continues(view: MappedRecord, head: MappedRecord) -> bool:
    if (group := identifier(view.text("group"))) not in ("", "0"):
        is_sibling = group in head.ids("group")
        return not view.text("title") if is_sibling else group in head.ids("id", "sku")
    title = view.text("title")
    if title and not isinstance(title, MergedText):
        return any(
            is_row_type(name, cell) and text_of(cell).casefold() in _WORDS.children for name, cell in view.rest()
        )
    if any(view.text(field) not in ("", head.text(field)) for field in ("category", "brand")):
        return False
    details = _details(view)
    if view.ids("id") and view.ids("id") != head.ids("id"):
        return any(attribute_kind(attribute_key(name)) != "other" for name in details)
    return bool(details or view.ids("id", "sku"))


def _details(view: MappedRecord) -> list[str]:
    """The columns in which a row says what sets its variant apart."""
    named = [name for name, cell in view.rest() if not (is_private(name) or is_row_type(name, cell))]
    return [*named, view.columns["options"]] if view.value("options") else named


def _with(view: MappedRecord, cells: dict[str, Value], mapping: ColumnMap) -> MappedRecord:
    return mapping.view(FileRecord(view.place, view.fields | cells), view.file)


def _repeated(cell: Value) -> Value:
    return MergedText(cell) if cell and type(cell) is str else cell


def _only_cell(view: MappedRecord) -> str:
    """The text of a row that has nothing else in it."""
    cells = [text_of(cell) for cell in view.fields.values() if cell]
    return cells[0] if len(cells) == 1 and cells[0][:1].isalpha() and not view.value("price") else ""


def _has_sections(views: Iterator[MappedRecord]) -> bool:
    """Whether a table with no category column starts with a heading, and a whole product follows it."""
    first, second = next(views, None), next(views, None)
    if not (first and second and _only_cell(first) and second.text("title")) or _continues(second, first):
        return False
    if "category" in first.columns or first.context.has_category or len(first.fields) < _MIN_SECTION_COLUMNS:
        return False
    first.context.tally.warn(
        "a row with one cell was read as the category of the rows below it; pass --category NAME if that is wrong",
        f"{first.place} ({shown(_only_cell(first))})",
    )
    return True


def _has_category_runs(views: Iterable[MappedRecord]) -> bool:
    """Whether each category is written only once, from the first row on, and most products have none."""
    seen: set[str] = set()
    blank: MappedRecord | None = None
    count = 0
    for view in views:
        category = view.text("category")
        if category in seen or not (category or seen) or len(seen) > _MAX_CATEGORIES or view.context.has_category:
            return False
        if category:
            seen.add(category)
        elif view.text("title"):
            blank, count = view, count + 1
    if not blank or count < max(2, len(seen)):
        return False
    blank.context.tally.warn(
        f"a blank under {shown(blank.columns['category'])} was read as the category above it; "
        "pass --category NAME if such products have none",
        blank.file,
    )
    return True
