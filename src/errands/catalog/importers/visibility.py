"""Whether a row of an export says that shoppers are not meant to see its product."""

from collections.abc import Mapping

from errands.catalog.importers.cells import YES_NO
from errands.catalog.memo import memo
from errands.core.data import load_data
from errands.files.table import column_key

_WORDS = {
    name: frozenset(map(column_key, words))
    for name, words in load_data(__file__, "visibility.toml", dict[str, list[str]]).items()
}
_ANSWERS = YES_NO | {"-1": False, "x": True}  # WooCommerce writes -1 for a draft.
_HIDING = (("shown_columns", False), ("hidden_columns", True))


def is_hidden_status(cell: str) -> bool:
    """Whether a status is "draft", "archived", "hidden" or the like."""
    return column_key(cell) in _WORDS["hidden"]


def says_hidden(cells: Mapping[str, object], stock_column: str = "") -> bool:
    """Whether any column does. A yes or no in `stock_column` is about the stock alone."""
    for name in filter(_kind_of, cells):
        if isinstance(cell := cells[name], str):
            answer = None if name == stock_column else _ANSWERS.get(cell.casefold().strip("'."))
            if is_hidden_status(cell) or (_kind_of(name), answer) in _HIDING:
                return True
    return False


@memo
def _kind_of(column: str) -> str | None:
    key = column_key(column.lower().removeprefix("g:")).removeprefix("product").removeprefix("item").removeprefix("is")
    return next((kind for kind in ("shown_columns", "hidden_columns", "status_columns") if key in _WORDS[kind]), None)
