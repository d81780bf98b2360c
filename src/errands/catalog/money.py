"""Amounts of money: their decimal places, their rounding, and how they are written."""

from decimal import ROUND_HALF_UP, Decimal

from errands.core.data import load_data

USUAL_PLACES = 2
_SIGNS = {"USD": "$", "EUR": "\u20ac", "GBP": "\u00a3"}
_PLACES = {
    code: int(places)
    for places, codes in load_data(__file__, "money.toml", dict[str, list[str]]).items()
    for code in codes
}


def decimal_places(currency: str) -> int:
    """0 for yen, 2 for dollars, 3 for Kuwaiti dinars."""
    return _PLACES.get(currency, USUAL_PLACES)


def minor_unit(currency: str) -> Decimal:
    """The smallest amount that can be paid: 1 yen, or 0.01 dollars."""
    return Decimal(1).scaleb(-decimal_places(currency))


def to_places(amount: Decimal, places: int) -> Decimal:
    """The same amount with so many decimal places. A finer one keeps its digits, so no price is ever changed."""
    whole, _, fraction = f"{amount:f}".partition(".")
    return Decimal(f"{whole}.{fraction.rstrip('0').ljust(places, '0')}")


def figure(amount: float | Decimal, currency: str) -> str:
    """A price for a column of them: 1,200 in yen, 12.50 in dollars."""
    return f"{to_places(Decimal(str(amount)), decimal_places(currency)):,f}"


def rounded(amount: Decimal, currency: str) -> Decimal:
    """To the smallest amount that can be paid, with a half rounded up."""
    return amount.quantize(minor_unit(currency), ROUND_HALF_UP)


def money_text(amount: Decimal, currency: str, places: int | None = None) -> str:
    """An amount as a person writes it: $80, $79.95, 900 NOK, 7.250 KWD."""
    places = decimal_places(currency) if places is None else places
    written = f"{to_places(amount, 0 if amount == amount.to_integral_value() else places):f}"
    return _SIGNS[currency] + written if currency in _SIGNS else f"{written} {currency}"
