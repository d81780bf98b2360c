"""What every format's reader works with: the flags, the tally, and the rules that do not depend on the format."""

from decimal import Decimal
from pathlib import Path

from errands.core.errors import InputError, unknown
from errands.shop.catalog.importers.cells import category_path, one_line, shown
from errands.shop.catalog.importers.currency import Currency
from errands.shop.catalog.importers.options import OptionNames
from errands.shop.catalog.importers.prices import DECIMALS, Notation, parse_price
from errands.shop.catalog.importers.tally import Tally

UNCATEGORIZED = "Uncategorized"


class Job:
    """The state of one import."""

    def __init__(self, *, currency: str | None, category: str | None, decimal: str | None) -> None:
        if decimal is not None and decimal not in DECIMALS:
            raise unknown("--decimal", decimal, DECIMALS)
        self._category = category_path(category or "")
        if category is not None and not self._category:
            raise InputError("--category is blank; give a name, such as 'Snowboards' or 'Sports > Snowboards'")
        self._decimal = decimal
        self._notations: dict[Path, Notation] = {}
        self.currency = Currency(currency)
        self.option_names = OptionNames()
        self.tally = Tally()

    def admit_price(self, text: str, currency: str, path: Path, line: int) -> str | None:
        """A price's digits, for `amount` once its whole file is read; or None, with the row counted as skipped."""
        place = f"{path}, line {line}"
        price = parse_price(text)
        if not text:
            self.tally.skip("no_price")
        elif price is None:
            self.tally.skip("unreadable_price")
            self.tally.warn("the price is not a number, so the row was skipped", f"{place} ({shown(text)})")
        elif not price.above_zero:
            self.tally.skip("price_not_above_zero")
        elif not self.currency.admits((price.sign, currency), place):
            self.tally.skip("other_currency")
        else:
            if path not in self._notations:
                self._notations[path] = Notation(path, self._decimal)
            self._notations[path].observe(price.digits, line)
            return price.digits
        return None

    def check_prices(self) -> None:
        """Refuse files whose prices, taken together, can still be read in two ways."""
        for notation in self._notations.values():
            notation.check()

    def amount(self, digits: str, path: Path) -> Decimal:
        """The value of an admitted price."""
        return self._notations[path].amount(digits)

    def default_category(self, path: Path, *, others_have_one: bool) -> tuple[str, ...]:
        """The category of a listing that names none."""
        if self._category:
            return self._category
        name = one_line(Path(path.name.removesuffix(".gz")).stem)
        return (UNCATEGORIZED if others_have_one or not name else name,)
