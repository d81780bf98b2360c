"""The state of one import, which every format's reader shares: its flags, prices, skipped rows and warnings."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from decimal import Decimal
from itertools import count

from errands.catalog.importers.categories import UNCATEGORIZED, named_after
from errands.catalog.importers.cells import category_path, shown
from errands.catalog.importers.fact_policy import FactPolicy
from errands.catalog.importers.facts import Fact
from errands.catalog.importers.prices import (
    DECIMALS,
    Currency,
    Notation,
    currencies_of,
    likeliest,
    parse_price,
    readings,
    unmistakable,
)
from errands.catalog.importers.stock import read_stock
from errands.catalog.terms import attribute_key
from errands.core.errors import InputError, unknown
from errands.core.processes import Pool
from errands.files.record import FormattedNumber, Number
from errands.files.table import column_key
from errands.files.workbook import SheetTable


class Tally:
    """Counts skipped rows and warnings. A warning is given once, with its first place, however many rows earn it."""

    def __init__(self) -> None:
        self._skipped: Counter[str] = Counter()
        self._warned: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def skip(self, reason: str) -> None:
        """Count one row that is not kept."""
        self._skipped[reason] += 1

    def warn(self, problem: str, place: str = "") -> None:
        """Note a problem. Its wording must not vary from row to row; what does belongs in `place`."""
        self._warned[problem] += 1
        self._first_place.setdefault(problem, place)

    def merge(self, later: "Tally") -> None:
        """Add the counts of later rows."""
        self._skipped.update(later._skipped)
        self._warned.update(later._warned)
        self._first_place = later._first_place | self._first_place

    def skipped(self) -> dict[str, int]:
        """How many rows were left out for each reason."""
        return dict(sorted(self._skipped.items()))

    def warnings(self) -> list[str]:
        """One line for each kind of problem."""
        return [self._line(problem, count) for problem, count in self._warned.items()]

    def _line(self, problem: str, count: int) -> str:
        place = self._first_place[problem] + (f" and {count - 1} more" if count > 1 else "")
        return f"{place}: {problem}" if place else problem


_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_LONGEST_ACRONYM = 3


class OptionNames:
    """Spells each option's name as it was first seen in the import, once tidied."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self._usual: set[str] = set()

    def are_usual(self, names: Iterable[str]) -> bool:
        """Whether `spell` is known to leave the names as they are."""
        return self._usual.issuperset(names)

    def can_merge(self, later: "OptionNames") -> bool:
        """Whether later rows spelled each name as they would have after these."""
        return all(self._spellings.get(key, spelling) == spelling for key, spelling in later._spellings.items())

    def merge(self, later: "OptionNames") -> None:
        self._spellings |= later._spellings
        self._usual |= later._usual

    def spell(self, name: str, taken: Container[str]) -> str:
        """The usual spelling of a name, numbered if the listing already has an option of that name."""
        key = attribute_key(name)
        if key not in self._spellings:
            self._spellings[key] = _WORD.sub(_capitalized, name.rstrip(": ") or name)
        spelling = self._spellings[key]
        if spelling == name:
            self._usual.add(name)
        if spelling not in taken:
            return spelling
        return next(numbered for n in count(2) if (numbered := f"{spelling} {n}") not in taken)


def _capitalized(match: re.Match[str]) -> str:
    """Capitalise a word, but leave "RAM" and "iPhone" as they are."""
    word = match[0]
    if word.isascii() and attribute_key(word) != word.lower():
        return attribute_key(word).capitalize()
    return word.capitalize() if word.islower() or (word.isupper() and len(word) > _LONGEST_ACRONYM) else word


_LISTS = ("options", "ignore", "show")
FIELDS = ("id", "title", "brand", "category", "price", "currency", "sku", "stock", "description", *_LISTS)

_STORED = "="  # Marks a price that was stored as a number, and so owes nothing to the file's notation.


class ImportContext:
    """The state of one import. Whatever rows change in it, `merge` must take over from a worker or refuse."""

    def __init__(
        self, *, currency: str | None, category: str | None, decimal: str | None, columns: Sequence[str] = ()
    ) -> None:
        if decimal is not None and decimal not in DECIMALS:
            raise unknown("--decimal", decimal, DECIMALS)
        self._category = category_path(category or "")
        if category is not None and not self._category:
            raise InputError("--category is blank; give a name, such as 'Snowboards' or 'Sports > Snowboards'")
        self._decimal = decimal
        self._notations: dict[str, Notation] = {}
        self._categorised: set[str] = set()
        self.columns, lists = _parse_map(columns)
        self.option_columns = lists["options"]
        self.policy = FactPolicy(lists["ignore"], lists["show"])
        self.currency = Currency(currency)
        self.option_names = OptionNames()
        self.tally = Tally()
        self.pool: Pool | None = None
        self._assumed: object = None  # In a worker's copy, what was known of prices when it was made.

    def blank(self) -> "ImportContext":
        """A copy to be pickled for a worker. It has what has been settled, and no counts or notes."""
        blank = copy(self)
        blank.pool, blank.tally, blank.policy, blank._assumed = None, Tally(), self.policy.blank(), self._of_prices()
        return blank

    def merge(self, later: "ImportContext") -> bool:
        """Take over what a worker's copy has noted. False, with nothing changed, if its rows must be read here."""
        if not (
            self._of_prices() == later._assumed == later._of_prices()
            and self.option_names.can_merge(later.option_names)
            and self.policy.can_merge(later.policy)
        ):
            return False
        self._categorised |= later._categorised
        self.option_names.merge(later.option_names)
        self.policy.merge(later.policy)
        self.tally.merge(later.tally)
        return True

    def admit_price(self, text: str, currency: str, file: str, place: str) -> str | None:
        """A price's digits, for `amount` once its whole file is read; or None, with the row counted as skipped."""
        if isinstance(text, FormattedNumber):
            # A format outlives the prices that it was made for, so the flag and a currency column overrule it.
            currency = currency or (text.unit if not self.currency.chosen and currencies_of(text.unit) else "")
            text = text.stored if len(text.stored.partition(".")[2]) <= 2 else text  # 19.99 is not 20, however shown.
        price = parse_price(unmistakable(text) if isinstance(text, Number) else text)
        if not text:
            self.tally.skip("no_price")
        elif price is None:
            self.tally.skip("unreadable_price")
            self.tally.warn("the price is not a number, so the row was skipped", f"{place} ({shown(text)})")
        elif not price.above_zero:
            self.tally.skip("price_not_above_zero")
        elif not self.currency.admits((price.sign, currency), place):
            self.tally.skip("other_currency")
        elif isinstance(text, Number):
            return _STORED + price.digits
        else:
            self._notation(file).observe(price.digits, place)
            return price.digits
        return None

    def settle_decimal(self, cells: Iterable[tuple[str, str]], file: str) -> None:
        """Read all of a file's amounts, each with its place, ahead of its rows. Then `value` can be used on them."""
        for cell, place in cells:
            if not isinstance(cell, Number) and (price := parse_price(cell)):
                self._notation(file).observe(price.digits, place)
        self._notation(file).check()

    def value(self, cell: str, file: str) -> Decimal | None:
        """What an amount comes to, below 0 or not; None if it is no number."""
        if not (price := parse_price(unmistakable(cell) if isinstance(cell, Number) else cell)):
            return None
        size = likeliest(price.digits, "point" if isinstance(cell, Number) else self.decimal(file))
        return size if price.above_zero else -size

    def check_prices(self) -> None:
        """Refuse files whose prices, taken together, can still be read in two ways."""
        for notation in self._notations.values():
            notation.check()

    def amount(self, digits: str, file: str) -> Decimal:
        """The value of an admitted price."""
        if digits.startswith(_STORED):
            return readings(digits[1:])["point"]
        return self._notations[file].amount(digits)

    def decimal(self, file: str) -> str | None:
        """The decimal mark that the flag or a file's prices have settled on."""
        return self._notations[file].decimal if file in self._notations else self._decimal

    def in_stock(self, cell: str, place: str, column: str = "") -> bool:
        """What a quantity or a word such as "sold out" says. A blank is unknown, which is not the same as none."""
        answer = read_stock(cell, column) if cell else True
        if answer is None:
            where = f" in {shown(column)}" if column else ""
            problem = f"the stock is not understood{where}, so the variant is out of stock; correct it or --map stock"
            self.tally.warn(problem, f"{place} ({shown(cell)})")
        return bool(answer)

    def note_facts(self, facts: Mapping[str, Fact], digits: str, file: str) -> None:
        """Remember how a row's facts stand to its admitted price."""
        if not facts:
            return
        decimal = self.decimal(file)
        price = self.amount(digits, file) if digits.startswith(_STORED) else likeliest(digits, decimal)
        self.policy.observe(facts, price, decimal)

    @property
    def has_category(self) -> bool:
        """Whether `--category` was given."""
        return bool(self._category)

    def note_category(self, file: str, category: tuple[str, ...]) -> None:
        """Remember whether a file gives any product a category."""
        if category:
            self._categorised.add(file)

    def default_category(self, file: str) -> tuple[str, ...]:
        """The category of a listing that names none."""
        return self._category or (UNCATEGORIZED if file in self._categorised else named_after(file),)

    def note_other_sheets(self, sheet: SheetTable) -> None:
        """Warn of products on sheets that are not read."""
        for name in sheet.others:
            self.tally.warn(
                "only the first sheet of products was read; save each of the others as a file, and name them all",
                f"{sheet.path}, sheet {shown(name)}",
            )

    def _of_prices(self) -> object:
        return vars(self.currency).copy(), {file: vars(each).copy() for file, each in self._notations.items()}

    def _notation(self, file: str) -> Notation:
        if file not in self._notations:
            self._notations[file] = Notation(self._decimal)
        return self._notations[file]


def _parse_map(pairs: Sequence[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The column of each field that has one, and the columns of `options`, `ignore` and `show`."""
    columns: dict[str, str] = {}
    lists: dict[str, list[str]] = {field: [] for field in _LISTS}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        field = field.lower()
        if not column:
            raise InputError(f"--map {shown(pair)} names no column; write FIELD=COLUMN, such as price=Retail")
        if field not in FIELDS:
            raise unknown("--map field", field, FIELDS)
        if field in lists:
            lists[field] += filter(None, map(str.strip, column.split(","))) if field == "options" else [column]
        elif columns.setdefault(field, column) != column:
            raise InputError(f"--map gives {field} two columns; keep one")
    used = set(map(column_key, [*columns.values(), *lists["options"], *lists["show"]]))
    if both := next((column for column in lists["ignore"] if column_key(column) in used), None):
        raise InputError(f"--map both uses and ignores {shown(both)}; keep one")
    return columns, lists
