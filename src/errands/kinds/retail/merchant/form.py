"""Reading TOML as a merchant types it: in any case, with or without quotes, and with dates and amounts as they come."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from errands.catalog.importers.cells import one_line, shown
from errands.catalog.importers.prices import currencies_of, parse_price, readings
from errands.catalog.money import decimal_places, rounded
from errands.core.errors import InputError
from errands.core.fields import unknown_field
from errands.core.text import defused
from errands.files.table import column_key
from errands.files.text import open_text

# A line with a key and a value, or with a header. Text in triple quotes is matched only so that it is passed over.
_LINE = re.compile(
    r"""(?s:\"\"\".*?\"\"\"|'''.*?''')"""
    r"""|^[ \t\xa0]*(?P<key>\w[\w \t\xa0-]*+)=[ \t\xa0]*+(?P<bare>[^\s"'\[{][^\n]*)?"""
    r"""|^[ \t]*(?P<header>\[\[?[\w. ]+\]\]?)(?=[ \t]*(?:#|$))|^(?P<fence>```\w*)$""",
    re.M,
)
_FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)
_NOTHING = ("free", "none", "no")
_DATES = ("%Y %m %d", *(f"{day} {year}" for year in ("%Y", "%y") for day in ("%d %m", "%m %d", "%d %b", "%b %d")))


class Form:
    """One table of a file. Each of its readers gives None for a field that is left out."""

    def __init__(self, fields: dict[str, Any], place: str, currency: str, text: str = "") -> None:
        """`text` is that of the file, if this is the whole of it."""
        self.place, self._currency, self._text = place, currency, text
        self._fields: dict[str, tuple[str, Any]] = {}
        for name, value in fields.items():
            if self._fields.setdefault(_key(name), (name, value))[0] != name:
                raise self.error(f"`{name}` is given twice; keep one")
            if isinstance(value, str) and not value.strip():
                raise self.error(f"`{name}` is empty; fill it in, or remove it")

    @classmethod
    def read(cls, path: Path, currency: str) -> "Form":
        text = _LINE.sub(_as_toml, "".join(open_text(path).pieces()) + "\n")
        try:
            return cls(tomllib.loads(text, parse_float=Decimal), str(path), currency, text)
        except (ValueError, RecursionError) as error:
            fix = "write each field once, as name = value, under a heading such as [[offers]] or [[task]]"
            raise InputError(defused(f"{path}: is not valid TOML: {error}; {fix}")) from error

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._fields

    def error(self, problem: str) -> InputError:
        return InputError(defused(f"{self.place}: {problem}"))

    def others(self, known: Iterable[str]) -> list[str]:
        """The names of its fields that are not among these."""
        keys = set(map(_key, known))
        return [name for key, (name, _) in self._fields.items() if key not in keys]

    def expect(self, *required: str, optional: Iterable[str] = ()) -> None:
        """Refuse any other field, and the lack of a required one."""
        if strange := self.others(known := (*required, *optional)):
            raise self.error(unknown_field(strange[0], known))
        if lacking := next((name for name in required if not self.texts(name)), None):
            raise self.error(f"it has no `{lacking}`; add one")

    def sections(self, name: str) -> list["Form"]:
        """The tables under a name, whether there is one or several."""
        written, tables = self._fields.get(_key(name), (name, []))
        tables = tables if isinstance(tables, list) else [tables]
        if not all(isinstance(each, dict) for each in tables):
            raise self.error(f"`{name}` must be a section; write [[{name}]] on a line, and its fields below")
        lines = chain(self._lines_of(written), repeat(0))
        return [
            Form(table, f"{self.place}, {f'line {line}' if line else f'{name} {number}'}", self._currency)
            for number, (table, line) in enumerate(zip(tables, lines, strict=False), 1)
        ]

    def texts(self, name: str) -> list[str]:
        """A value, or each of a list."""
        value = self._fields.get(_key(name), (name, []))[1]
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, list | dict) for each in values):
            raise self.error(f"`{name}` must be a plain value; write it as {name} = value")
        spelt = ({True: "yes", False: "no"}[each] if isinstance(each, bool) else str(each) for each in values)
        return [each.strip() for each in spelt if each.strip()]

    def text(self, name: str) -> str:
        if len(texts := self.texts(name)) > 1:
            raise self.error(f"`{name}` takes one value, and has {len(texts)}; keep one")
        return "".join(texts)

    def flag(self, name: str) -> bool | None:
        if (text := self.text(name)) and text.lower() not in _FLAGS:
            raise self._wrong(name, "write yes or no")
        return _FLAGS.get(text.lower())

    def whole(self, name: str, unit: str = "", most: int = 3650) -> int | None:
        """`unit` is a pattern for what may follow the number."""
        if not (text := self.text(name).lower()):
            return None
        found = re.fullmatch(rf"([0-9]{{1,9}})(?:\.0+)?\s*(?:{unit})?", "0" if text in _NOTHING else text)
        if not found or int(found[1]) > most:
            raise self._wrong(name, f"write one whole number from 0 to {most}{' of calendar days' * ('day' in unit)}")
        return int(found[1])

    def days(self, name: str) -> int | None:
        return self.whole(name, "(?:calendar )?days?")

    def percent(self, name: str) -> int | None:
        return self.whole(name, "%|per ?cent", 100)

    def money(self, name: str) -> Decimal | None:
        if not (text := self.text(name)):
            return None
        price, currency = parse_price("0" if text.lower() in _NOTHING else text), self._currency
        amounts = readings(price.digits) if price else {}
        if len(set(amounts.values())) > 1:  # "1,000" is a thousand where nothing has three decimals. "1.000" is unsure.
            amounts = {"point": amounts["point"]} if ("," in text) == (decimal_places(currency) < 3) else {}
        amount = next(iter(amounts.values()), None)
        if not price or amount is None or amount != rounded(amount, currency) or bool(amount) != price.above_zero:
            raise self._wrong(name, f"write an amount of {currency}, such as {rounded(Decimal(1250), currency)}")
        if price.sign and currency not in currencies_of(price.sign):
            raise self._wrong(name, f"the catalog's prices are in {currency}, so convert it or pass --currency")
        return rounded(amount, currency)

    def day(self, name: str) -> date | None:
        if not (text := self.text(name)):
            return None
        days = sorted(_days_meant(text))
        if len(days) != 1:
            doubt = f"that may be {' or '.join(map(str, days))}, so " * bool(days)
            raise self._wrong(name, f"{doubt}write a date such as 2026-03-31 or 31 March 2026")
        return days[0]

    def _wrong(self, name: str, fix: str) -> InputError:
        return self.error(f"`{name}` is {shown(self.text(name))}; {fix}")

    def _lines_of(self, header: str) -> Iterator[int]:
        for found in re.finditer(rf"^\[\[?{re.escape(header)}\]", self._text, re.M):
            yield self._text.count("\n", 0, found.start()) + 1


def _key(name: str) -> str:
    return column_key(name).removesuffix("s")


def _as_toml(line: re.Match[str]) -> str:
    """The line with its key and value in quotes. A heading gets one spelling, and may be repeated."""
    if line["header"]:
        names = line["header"].strip("[]").lower().replace(" ", "").split(".")
        return f"[[{'.'.join(name.removesuffix('s') for name in names)}]]"
    if not line["key"]:
        return "" if line["fence"] else line[0]  # It was pasted from a chat.
    key, bare = json.dumps(line["key"].strip(), ensure_ascii=False), line["bare"]
    if not bare:
        return f"{key} = "
    value = re.sub(r'^[\u201c\u2018](.*)[\u201d\u2019"]$', r"\1", re.sub(r"\s+#(?:\s.*)?$", "", bare).strip())
    return f"{key} = {json.dumps(one_line(value), ensure_ascii=False)}"


def _days_meant(text: str) -> set[date]:
    text = re.sub(r"[t ]\d\d?:\d\d.*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|^\w*day\b", " ", text.lower())
    parts = " ".join(part if part.isdigit() else part[:3] for part in re.findall(r"[^\W_]+", text))
    days = set()
    for spelling in _DATES:
        with suppress(ValueError):
            days.add(datetime.strptime(parts, spelling).date())
    return {day for day in days if 1990 <= day.year <= 2200}
