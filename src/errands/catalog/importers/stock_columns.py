"""Which columns of a plain table say what is in stock, told by their names and by their values."""

from collections.abc import Iterable

import msgspec

from errands.catalog.importers.cells import shown, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.layout import MappedRecord, listed
from errands.catalog.importers.stock import (
    counts_a_place,
    is_count,
    is_inverted,
    is_size,
    is_status,
    is_unpublished,
    read_stock,
    says_out,
    sells_at_zero,
    stated_stock,
)
from errands.files.table import column_key

_REMEDY = "pass --map stock=COLUMN if one does"
_MIN_SIZES = 3


class StockColumns(msgspec.Struct, frozen=True):
    """What a table says of stock outside the column with the usual name."""

    worded: frozenset[str] = frozenset()  # Columns of words such as "In stock". None of them is a fact.
    chosen: str = ""  # The one of them that is read.
    marks_only: bool = False  # It never says "In stock", so its other words, such as "New", are not about stock.
    inverted: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # Each counts the stock in one place, and stock in any of them will do.
    sizes: tuple[str, ...] = ()  # Each counts the stock of one size.

    @property
    def names(self) -> frozenset[str]:
        """The columns that are about stock, and so hold no facts."""
        return self.worded.union(self.places, self.sizes)

    def has_some(self, view: MappedRecord) -> bool:
        """Whether the record's count is above 0 anywhere, is not given, or does not matter."""
        if sells_at_zero(view.text("tracked"), view.text("backorders")) and not says_out(view.text("stock")):
            return True
        values = [view.flat.get(name, "") for name in self.places] or [view.value("stock")]
        cells = [text_of(cell) for value in values for cell in (value if isinstance(value, list) else [value]) if cell]
        column = "" if self.places else view.columns.get("stock", "")
        return not cells or any(
            (cell != "-" or bool(column)) and view.context.in_stock(cell, view.place, column) for cell in cells
        )

    def allow(self, view: MappedRecord) -> bool:
        """Whether none of the other columns says that the record cannot be ordered."""
        context = view.context
        if view.answer("orderable") is False:
            return False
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
    counted: dict[str, bool] = {}  # Whether all of a column's cells say how much stock there is.
    named = ""
    has_named = has_drafts = False
    for view in views:
        has_named = has_named or bool(view.text("stock"))
        has_drafts = has_drafts or is_unpublished(view.text("status"))
        taken = {column for field, column in view.columns.items() if field != "status"}
        named = view.columns.get("stock", named)
        for name, cell in view.flat.items():
            if cell and isinstance(cell, str) and cell != "-" and counted.get(name, True):
                if name == named or is_size(name):
                    counted[name] = is_count(cell)
                elif counts_a_place(name) in ("surely", "perhaps") and name not in taken:
                    counted[name] = is_count(cell) or (
                        counts_a_place(name) == "surely" and read_stock(cell) is not None
                    )
            if name in taken or not isinstance(cell, str):
                continue
            if is_inverted(name):
                inverted.add(name)
            elif cell and (answer := stated_stock(name, cell)) is not None:
                said.setdefault(name, set()).add(answer)
    places = _places(counted, named)
    sizes = tuple(name for name, is_counted in counted.items() if is_counted and is_size(name))
    sizes = sizes if len(sizes) >= _MIN_SIZES else ()
    if places:
        problem = f"stock under any of {listed(places)} was counted; pass --map stock=COLUMN if only one counts"
        context.tally.warn(problem, file)
    for name in (*places, *sizes, *inverted):
        context.policy.note_used(name)
    has_named = has_named or bool(places or sizes)
    # Beside a usual column only a status counts: another may speak of one branch, or of the supplier.
    rivals = [name for name in said if is_status(name) or not has_named]
    chosen = min(rivals, key=lambda name: (not is_status(name), -len(said[name]), name), default="")
    is_plain = column_key(chosen) == "status" or (is_status(chosen) and not has_named)
    if chosen and (len(rivals) > 1 or not is_plain):
        context.tally.warn(f"the stock was read from {shown(chosen)}; pass --map stock=COLUMN if that is wrong", file)
    if not (has_named or chosen or inverted):
        everything = "everything that is published" if has_drafts else "everything"
        context.tally.warn(f"no column gives the stock, so {everything} was taken as in stock; {_REMEDY}", file)
    return StockColumns(
        frozenset(said), chosen, True not in said.get(chosen, ()), tuple(sorted(inverted)), places, sizes
    )


def _places(counted: dict[str, bool], named: str) -> tuple[str, ...]:
    """The columns that count stock in several places. A usual column that says yes or no in words overrules them."""
    sure, unsure = (
        [name for name in counted if (counted[name] or name == named) and counts_a_place(name) == how]
        for how in ("surely", "perhaps")
    )
    places = sure + unsure if len(sure + unsure) > 1 else sure
    if named in counted and not counts_a_place(named):
        places = [named, *sure] if counted[named] else []
    return () if places == [named] else tuple(sorted(places))
