"""Which columns of a plain table say what is in stock, told by their names and by their values."""

from collections.abc import Iterable

import msgspec

from errands.catalog.importers.cells import shown
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.layout import MappedRecord, text_of
from errands.catalog.importers.stock import (
    is_inverted,
    is_status,
    is_unpublished,
    read_stock,
    says_out,
    stated_stock,
)
from errands.files.table import column_key

_REMEDY = "pass --map stock=COLUMN if one does"


class StockColumns(msgspec.Struct, frozen=True):
    """What a table says of stock outside the column with the usual name."""

    worded: frozenset[str] = frozenset()  # Columns of words such as "In stock". None of them is a fact.
    chosen: str = ""  # The one of them that is read.
    marks_only: bool = False  # It never says "In stock", so its other words, such as "New", are not about stock.
    inverted: tuple[str, ...] = ()

    def allow(self, view: MappedRecord, context: ImportContext) -> bool:
        """Whether none of these columns says that the record is out of stock."""
        if not all(context.in_stock(text_of(view.flat.get(name, "")), view.place, name) for name in self.inverted):
            return False
        cell = text_of(view.flat.get(self.chosen, "")) if self.chosen else ""
        if not self.marks_only:
            return context.in_stock(cell, view.place)
        if cell and is_status(self.chosen) and read_stock(cell) is None:
            context.tally.warn("the status is not understood, so it was passed over", f"{view.place} ({shown(cell)})")
        return not says_out(cell)


def find_stock(views: Iterable[MappedRecord], file: str, context: ImportContext) -> StockColumns:
    """Look at every row, since a sorted file may have all that is sold out at its end. Warn of what is assumed."""
    if "stock" in context.columns:
        return StockColumns()
    said: dict[str, set[bool]] = {}
    inverted: set[str] = set()
    has_named = has_drafts = False
    for view in views:
        has_named = has_named or bool(view.text("stock"))
        has_drafts = has_drafts or is_unpublished(view.text("status"))
        taken = {column for field, column in view.columns.items() if field != "status"}
        for name, cell in view.flat.items():
            if name in taken or not isinstance(cell, str):
                continue
            if is_inverted(name):
                inverted.add(name)
            elif cell and (answer := stated_stock(name, cell)) is not None:
                said.setdefault(name, set()).add(answer)
    # Beside a usual column only a status counts: another may speak of one branch, or of the supplier.
    rivals = [name for name in said if is_status(name) or not has_named]
    chosen = min(rivals, key=lambda name: (not is_status(name), -len(said[name]), name), default="")
    is_plain = column_key(chosen) == "status" or (is_status(chosen) and not has_named)
    if chosen and (len(rivals) > 1 or not is_plain):
        context.tally.warn(f"the stock was read from {shown(chosen)}; pass --map stock=COLUMN if that is wrong", file)
    if not (has_named or chosen or inverted):
        everything = "everything that is published" if has_drafts else "everything"
        context.tally.warn(f"no column gives the stock, so {everything} was taken as in stock; {_REMEDY}", file)
    return StockColumns(frozenset(said), chosen, True not in said.get(chosen, ()), tuple(sorted(inverted)))
