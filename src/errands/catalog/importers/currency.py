"""Settling on a catalog's one currency, from the flag and from the signs and codes beside its prices."""

from collections.abc import Iterable

import msgspec

from errands.catalog.importers.cells import shown
from errands.catalog.importers.tally import Tally
from errands.core.data import load_data
from errands.core.errors import InputError

DEFAULT_CURRENCY = "USD"


class _Currencies(msgspec.Struct):
    codes: str
    signs: dict[str, str]


_DATA = load_data(__file__, "currency.toml", _Currencies)
_CODES = frozenset(_DATA.codes.split())
_MEANINGS = {code: (code,) for code in _CODES} | {
    sign.upper(): tuple(codes.split()) for sign, codes in _DATA.signs.items()
}


def currencies_of(sign: str) -> tuple[str, ...]:
    """The currencies that "EUR", "$" or "$ CAD" can stand for, the likeliest first; none if it is not a currency."""
    meanings = [_MEANINGS.get(part.upper().rstrip("."), ()) for part in sign.split()] or [()]
    return tuple(code for code in meanings[0] if all(code in meaning for meaning in meanings))


class Currency:
    """Narrows down the currency as prices are read."""

    def __init__(self, flag: str | None) -> None:
        self.chosen = None if flag is None else flag.strip().upper()
        if flag is not None and self.chosen not in _CODES:
            raise InputError(f"--currency {shown(flag)} is not an ISO 4217 code; give one such as USD, EUR or JPY")
        self._possible: tuple[str, ...] = ()
        self._sign = ""
        self._place = ""

    def admits(self, signs: Iterable[str], place: str) -> bool:
        """Whether a price marked with these signs belongs in the catalog. Without the flag, all must."""
        for sign in filter(None, signs):
            meanings = currencies_of(sign)
            if not meanings:
                raise InputError(f"{place}: {shown(sign)} is not a currency; write a code such as USD or EUR")
            if self.chosen is None:
                self._narrow(meanings, sign, place)
            elif self.chosen not in meanings:
                return False
        return True

    def settle(self, tally: Tally) -> str:
        """The catalog's currency, with a warning if it had to be assumed."""
        if self.chosen:
            return self.chosen
        code = self._possible[0] if self._possible else DEFAULT_CURRENCY
        if len(self._possible) != 1:
            cause = f"several currencies use {self._sign!r}" if self._possible else "no currency is named"
            tally.warn(f"{cause}, so prices were read as {code}; pass --currency if that is wrong")
        return code

    def _narrow(self, meanings: tuple[str, ...], sign: str, place: str) -> None:
        possible = tuple(code for code in self._possible or meanings if code in meanings)
        if not possible:
            raise InputError(
                f"{place}: the price is in {shown(sign)}, but {self._place} is in {shown(self._sign)}, and a catalog "
                "has one currency; pass --currency CODE to keep only the rows in that currency"
            )
        if possible != self._possible:
            self._possible, self._sign, self._place = possible, sign, place
