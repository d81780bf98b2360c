"""Numbers, dates and words, however they are written."""

import re
import unicodedata
from datetime import date

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014\u2212", "''\"\"-----")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}")
_NUMBER = re.compile(r"(?<![\w.,])(?<![a-z]-)(-?)[£$€]?(-?)(\d{1,15}(?:[.,]\d{1,20}){0,5}(?:e-\d\d)?)(?!\d)")
_CURRENCY = re.compile(r"gbp|eur|usd")
_ORNAMENT = re.compile(r"[\s£$€%()+]|gbp|eur|usd|kwh|cm")


def tidy(text: str) -> str:
    """With plain quotes, dashes and spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def fold(text: str) -> str:
    return tidy(text).casefold()


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, tidy(text), re.IGNORECASE) is not None


def numbers(text: str) -> list[float]:
    """Each number in a text, leaving out dates and codes such as INV-1042."""
    plain = fold(text.replace("\N{EM DASH}", " "))  # It is punctuation, and no minus sign.
    found = _NUMBER.findall(_CURRENCY.sub(" ", _DATE.sub(" ", plain)))
    return [-value if before or after else value for before, after, digits in found for value in _read(digits)]


def number(cell: str) -> float | None:
    """The number that a cell holds, if that is all that it holds."""
    bare = _ORNAMENT.sub("", fold(cell))
    return next(iter(numbers(bare)), None) if _NUMBER.fullmatch(bare) else None


def _read(digits: str) -> list[float]:
    if re.fullmatch(r"\d+(\.\d{3})*,\d\d?", digits):
        return [float(digits.replace(".", "").replace(",", "."))]
    return [float(digits.replace(",", ""))] if digits.count(".") <= 1 else []


def phrase(text: str) -> str:
    """A pattern for these very words."""
    return rf"(?<!\w){re.escape(tidy(text))}(?!\w)"


def amount(value: int) -> str:
    """A pattern for a whole number, with or without separators and pence."""
    return r"(?<![\d.,])" + f"{value:,}".replace(",", "[, ]?") + r"(?:\.00?)?(?![.,]?\d)"


def day(when: date) -> str:
    """A pattern for a day, in the usual ways of writing one."""
    name, d, m = MONTHS[when.month - 1], f"0?{when.day}", f"0?{when.month}"
    month, nth = rf"{name[:3]}[a-z]*\.?", f"{d}(?:st|nd|rd|th)?"
    forms = [f"{when.year}[-/]{m}[-/]{d}", f"{nth}[ -](?:of )?{month}", f"{month} {nth}", f"{d}[/.-]{m}", f"{m}/{d}"]
    return rf"(?<![\d/-])(?:{'|'.join(forms)})(?!\d)"


def spelled(when: date) -> str:
    """As in 4 March 2027, whatever the locale."""
    return f"{when.day} {MONTHS[when.month - 1]} {when.year}"
