"""Columns that hold money under a name that does not say so: their numbers rise and fall with the price."""

import math
from collections.abc import Mapping
from decimal import Decimal

from errands.catalog.importers.fact_names import is_measure
from errands.catalog.importers.prices import parse_price, readings

_MAX_COLUMNS = 2000  # JSON may bring new names in every record.
_MIN_ROWS = 4
_MOST = 0.8  # The rest may be placeholders and slips.
_LOWEST, _HIGHEST = 0.05, 2  # As a share of the price. A former price is above it.
_MIN_CORRELATION = {True: 0.8, False: 0.95}  # By whether it has cents: a whole number may well be a count.
_MIN_T = 5  # Student's t, so that a few rows do not agree by chance.


class Costs:
    """Finds the facts that are costs, by comparing each with its row's price, in constant memory."""

    def __init__(self) -> None:
        self._columns: dict[str, _Column] = {}

    def observe(self, facts: Mapping[str, object], price: Decimal, decimal: str | None) -> None:
        """Take one row as evidence."""
        for name, cell in facts.items():
            if isinstance(cell, str) and not is_measure(name):
                if name not in self._columns and len(self._columns) < _MAX_COLUMNS:
                    self._columns[name] = _Column()
                if name in self._columns:
                    self._columns[name].observe(cell, price, decimal)

    def names(self) -> list[str]:
        """The columns that look like costs."""
        return sorted(name for name, column in self._columns.items() if column.is_cost())


def likeliest(digits: str, decimal: str | None) -> Decimal:
    """What digits come to, while the file's decimal mark may be unsettled."""
    found = readings(digits)
    return found.get(decimal or "") or max(found.values())


class _Column:
    """Running sums for the correlation of logarithms, in which a few dear products do not outweigh the rest."""

    def __init__(self) -> None:
        self._cells = self._near = self._signed = self._cents = self._n = 0
        self._sums = [0.0] * 5
        self._last = (0.0, 0.0)

    def observe(self, cell: str, price: Decimal, decimal: str | None) -> None:
        if not any(map(str.isdigit, cell[:8])):
            self._cells += len(cell) > len("none")  # Not "-", "n/a" or "TBC".
            return
        money = parse_price(cell)
        if money and not money.above_zero:  # A cost that nobody has filled in is often 0.
            return
        self._cells += 1
        if money is None or not _LOWEST <= (amount := likeliest(money.digits, decimal)) / price <= _HIGHEST:
            return
        self._near += 1
        self._signed += bool(money.sign) and not money.sign.isalpha()  # "2 CUP" and "5 ft" are no money.
        self._cents += bool(money.sign) or amount % 1 != 0 or money.digits.endswith((".00", ",00"))
        x, y = math.log(price), math.log(amount)
        if (x, y) != self._last:  # Sizes at one price are one piece of evidence.
            self._last = (x, y)
            self._n += 1
            self._sums = [total + term for total, term in zip(self._sums, (x, y, x * x, y * y, x * y), strict=True)]

    def is_cost(self) -> bool:
        if not self._near or self._near < _MOST * self._cells:
            return False
        if self._signed >= _MOST * self._near:
            return True
        r = self._correlation()
        is_sure = self._n >= _MIN_ROWS and r * r * (self._n - 2) >= _MIN_T**2 * (1 - r * r)
        return is_sure and r >= _MIN_CORRELATION[2 * self._cents >= self._near]

    def _correlation(self) -> float:
        x, y, xx, yy, xy = (total / self._n for total in self._sums)
        spreads = (xx - x * x, yy - y * y)
        return (xy - x * y) / math.sqrt(math.prod(spreads)) if min(spreads) > 1e-9 else 0.0
