"""Reading a workbook's cells, and working out its formulas.

A check recalculates thousands of cells on many inputs, and must give the same verdict on every machine, so it does not
go through LibreOffice. Only the functions in `FUNCTIONS` are known, and a task's request says so.
"""

import io
import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

from errands.files.workbook import open_workbook
from errands.kinds.desk.samples.content.model import CannotCheck
from errands.kinds.desk.samples.content.reading import read_bounded, unpack

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2000, 200, 50_000

Value: TypeAlias = float | str
Cells: TypeAlias = dict[str, Value]  # By address, as `Sheet!B4`. A formula starts with `=`. A defined name has no `!`.
Lookup: TypeAlias = Callable[[str], Value | None]
_Node: TypeAlias = Callable[[Lookup], Any]  # It gives a value, or for a reference a list of rows.

_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"]|"")*")|(?P<call>[A-Za-z_][\w.]*)\(
    |(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?(?P<area>\$?[A-Za-z]{1,3}\$?\d+(?::\$?[A-Za-z]{1,3}\$?\d+)?)(?![\w.])
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>[A-Za-z_][\w.]*)|(?P<sign><=|>=|<>|\S))""",
    re.VERBOSE,
)
_COMPARISONS = {"=": "eq", "<>": "ne", "<": "lt", ">": "gt", "<=": "le", ">=": "ge"}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": math.pow}
_PRECEDENCE = dict.fromkeys(_COMPARISONS, 1) | {"+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)


class FormulaError(Exception):
    """A formula has no result. The message is worded to follow the formula."""


def read_cells(path: Path) -> Cells:
    """Every filled cell and defined name of a delivered workbook."""
    return read_bounded(path, ".xlsx", _cells)


def _cells(data: bytes) -> Cells:
    unpack(data)
    with open_workbook(io.BytesIO(data), formulas=True) as book:
        cells: Cells = {name.casefold(): f"={each.attr_text}" for name, each in book.defined_names.items()}
        for sheet in book.worksheets:
            for row in sheet.iter_rows(min_row=1, min_col=1, max_row=MAX_ROWS, max_col=MAX_COLUMNS):
                for cell in row:
                    if (value := cell.value) is not None and value != "":
                        plain = float(value) if isinstance(value, int | float) else str(getattr(value, "text", value))
                        cells[f"{sheet.title}!{cell.coordinate}"] = plain
            if len(cells) > MAX_CELLS:
                raise CannotCheck("holds far more than was asked for")
    return cells


def calculator(cells: Mapping[str, Value]) -> Lookup:
    """A function that gives each cell's value, and works it out only once."""

    @cache
    def value(address: str) -> Value | None:
        return evaluate(cells.get(address), address, value)

    return value


def evaluate(content: Value | None, address: str, lookup: Lookup) -> Value | None:
    """What this content comes to in that cell, where `lookup` gives the other cells' values."""
    if not (isinstance(content, str) and content.startswith("=")):
        return content
    try:
        found: Value | None = _single(_parsed(content, address.rpartition("!")[0])(lookup))
    except RecursionError:
        raise FormulaError("refers to itself") from None
    except _ERRORS as error:
        raise FormulaError("gives an error") from error
    return 0.0 if found is None else found


def is_same(one: Value | None, other: Value | None) -> bool:
    if isinstance(one, float | int) and isinstance(other, float | int):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-7)
    return one == other


def address(sheet: str, row: int, column: int) -> str:
    """Rows and columns count from 1."""
    from openpyxl.utils import get_column_letter

    return f"{sheet}!{get_column_letter(column)}{row}"


@lru_cache(maxsize=20_000)
def _parsed(formula: str, sheet: str) -> _Node:
    parser = _FormulaParser(formula[1:].strip(), sheet)
    node = parser.expression()
    if parser.tokens:
        raise FormulaError("cannot be read")
    return node


class _FormulaParser:
    def __init__(self, text: str, sheet: str) -> None:
        self.tokens, self._sheet = list(_TOKEN.finditer(text))[::-1], sheet

    def expression(self, above: int = 0) -> _Node:
        node = self._operand()
        while self.tokens and _PRECEDENCE.get(sign := self.tokens[-1]["sign"], 0) > above:
            self.tokens.pop()
            node = partial(_operation, sign, node, self.expression(_PRECEDENCE[sign]))
        return node

    def _operand(self) -> _Node:
        node = self._atom()
        return partial(_operation, "/", node, lambda _: 100.0) if self._take("%") else node

    def _atom(self) -> _Node:
        token = self.tokens.pop()
        if token["sign"] in ("+", "-"):
            return partial(_operation, token["sign"], lambda _: 0.0, self._operand())
        if token["sign"] == "(":
            (inner,) = self._arguments()
            return inner
        if token["call"]:
            if (name := token["call"].upper()) not in FUNCTIONS:
                raise FormulaError(f"uses {name}, which is not among the functions allowed")
            return partial(_call, name, self._arguments())
        if token["area"]:
            sheet = token["sheet"].strip("'").replace("''", "'") if token["sheet"] else self._sheet
            rows = _addresses(sheet, token["area"])
            return lambda lookup: [[lookup(each) for each in row] for row in rows]
        if token["name"]:
            return partial(_named, token["name"].casefold())
        if token["sign"]:
            raise FormulaError("cannot be read")
        constant = float(token["number"]) if token["number"] else token["text"][1:-1].replace('""', '"')
        return lambda _: constant

    def _arguments(self) -> list[_Node]:
        nodes = [self.expression()]
        while self._take(","):
            nodes.append(self.expression())
        if not self._take(")"):
            raise FormulaError("cannot be read")
        return nodes

    def _take(self, sign: str) -> bool:
        return bool(self.tokens and self.tokens[-1]["sign"] == sign and self.tokens.pop())


def _addresses(sheet: str, area: str) -> list[list[str]]:
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = (edge or 1 for edge in range_boundaries(area.upper()))
    if (right - left + 1) * (bottom - top + 1) > MAX_CELLS:
        raise FormulaError("refers to far more cells than there are")
    return [[address(sheet, row, column) for column in range(left, right + 1)] for row in range(top, bottom + 1)]


def _named(name: str, lookup: Lookup) -> Value:
    if (value := {"true": 1.0, "false": 0.0}.get(name, lookup(name))) is None:
        raise FormulaError(f"uses the unknown name {name}")
    return value


def _single(value: Any) -> Any:
    if isinstance(value, list):
        ((value,),) = value
    return value


def _number(value: Any) -> float:
    return float(_single(value) or 0)


def _operation(sign: str, left: _Node, right: _Node, lookup: Lookup) -> float:
    pair = _single(left(lookup)), _single(right(lookup))
    if sign in _ARITHMETIC:
        return float(_ARITHMETIC[sign](*map(_number, pair)))
    one, other = ((1, each.casefold()) if isinstance(each, str) else (0, round(each or 0, 9)) for each in pair)
    return float(getattr(operator, _COMPARISONS[sign])(one, other))


def _call(name: str, arguments: list[_Node], lookup: Lookup) -> Any:
    if name == "IF":
        branches: list[_Node] = [*arguments[1:], lambda _: 0.0]
        return branches[not _number(arguments[0](lookup))](lookup)
    if name == "IFERROR":
        with suppress(*_ERRORS):
            return arguments[0](lookup)
        return arguments[1](lookup)
    return _PLAIN_FUNCTIONS[name](*(argument(lookup) for argument in arguments))


def _flat(*values: Any) -> list[Any]:
    return [cell for value in values for row in (value if isinstance(value, list) else [[value]]) for cell in row]


def _over_numbers(function: Callable[[list[float]], float]) -> Callable[..., float]:
    return lambda *values: float(function([each for each in _flat(*values) if isinstance(each, float | int)]))


def _rounded(whole: Callable[[float], int], value: Any, digits: Any) -> float:
    number, scale = _number(value), math.pow(10, int(_number(digits)))
    return math.copysign(whole(round(abs(number) * scale, 9)) / scale, number)


def _index(rows: list[list[Any]], first: Any, second: Any = None) -> Any:
    if second is None:
        return _flat(rows)[int(_number(first)) - 1]
    return rows[int(_number(first)) - 1][int(_number(second)) - 1]


def _match(wanted: Any, rows: Any, kind: Any = 1.0) -> float:
    cells, wanted = _flat(rows), _single(wanted)
    if _number(kind):
        return max(at + 1.0 for at, cell in enumerate(cells) if type(cell) is type(wanted) and cell <= wanted)
    return [str(cell).casefold() for cell in cells].index(str(wanted).casefold()) + 1.0


_PLAIN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "SUM": _over_numbers(math.fsum),
    "AVERAGE": _over_numbers(fmean),
    "MIN": _over_numbers(partial(min, default=0)),
    "MAX": _over_numbers(partial(max, default=0)),
    "AND": _over_numbers(all),
    "OR": _over_numbers(any),
    "NOT": lambda value: float(not _number(value)),
    "ABS": lambda value: abs(_number(value)),
    "ROUND": partial(_rounded, lambda number: math.floor(number + 0.5)),
    "ROUNDUP": partial(_rounded, math.ceil),
    "ROUNDDOWN": partial(_rounded, math.floor),
    "INDEX": _index,
    "MATCH": _match,
}
FUNCTIONS = ("IF", "IFERROR", *_PLAIN_FUNCTIONS)
