"""A number as a spreadsheet shows it under a format code, in English."""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.IGNORECASE)
_FRACTION = re.compile(r"([#0]\s+)?[#?0]+/([#?]+|[1-9]\d*)")
_DIGITS = ("0", "#", "?")
_LONGEST_CODE = 255
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


def general(value: float) -> str:
    """A number in the General format, with the 15 digits that a spreadsheet keeps."""
    return f"{value:.15g}"


def formatted(value: float, code: str, *, from_1904: bool = False) -> str:
    """The value as shown. Where that hides something, such as decimals or the century, the value follows in []."""
    if code in ("General", "@", "") or len(code) > _LONGEST_CODE or not math.isfinite(value):
        return general(value)
    tokens, signed = _section(value, _sections(code))
    if any(_DATE_PART.fullmatch(token) for token in tokens):
        return _dated(value, tokens, from_1904)
    shown = " ".join(_numeric(abs(value), tokens).split())
    shown = f"-{shown}" if signed and value < 0 else shown
    digits = re.sub(r"[^\d.]", "", shown)
    with_sign = value >= 0 or "-" in shown or "(" in shown
    size = abs(value) * (100 if "%" in tokens else 1)
    exact = re.fullmatch(r"\d+\.?\d*|\.\d+", digits) and general(float(digits)) == general(size) and with_sign
    return shown if exact else f"{shown} [{general(value)}]".lstrip()


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections[:3]


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that applies, and whether it leaves the minus sign to us."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return tokens, not {"-", "\\-", "("} & set(tokens)
        return ["General"], True
    index = 1 if value < 0 else 2 if value == 0 else 0
    return (sections[index], False) if index < len(sections) and "@" not in sections[index] else (sections[0], True)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token[0] in "[_*" else token


def _numeric(size: float, tokens: list[str]) -> str:
    if not any(token in _DIGITS for token in tokens):
        return "".join(general(size) if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    if "/" in tokens and (found := _FRACTION.search("".join(map(_literal, tokens)))):
        return _fraction(size, mixed=bool(found[1]), below=found[2])
    amount = Decimal(general(size)) * 100 ** tokens.count("%")
    mark = next((n for n, token in enumerate(tokens) if token.lower() in ("e+", "e-")), None)
    if mark is None:
        return _fixed(amount, tokens)
    whole = max(sum(token in _DIGITS for token in _split(tokens[:mark])[0]), 1)
    power = amount.adjusted() // whole * whole if amount else 0
    sign = "-" if power < 0 else tokens[mark][1].strip("-")
    return f"{_fixed(amount.scaleb(-power), tokens[:mark])}E{sign}{_fixed(Decimal(abs(power)), tokens[mark + 1 :])}"


def _split(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point:]


def _fixed(amount: Decimal, tokens: list[str]) -> str:
    shape = "".join("0" if token in _DIGITS else token if token in ",." else " " for token in tokens)
    amount = amount.scaleb(-3 * sum(map(len, re.findall(r"(?<=0),+(?![,0])", shape))))  # Each such comma is a thousand.
    before, after = _split([token for token in tokens if token != ","])
    places = [token for token in after if token in _DIGITS]
    whole, _, decimals = f"{_EXACT.quantize(amount, Decimal(1).scaleb(-len(places))):f}".partition(".")
    whole = whole.lstrip("0").rjust(before.count("0"), "0")
    decimals = decimals.rstrip("0").ljust(places.count("0"), "0")
    digits = [*re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)] if "0,0" in shape else [*whole]
    rest = iter(decimals)
    return _filled(before, digits) + "".join(next(rest, "") if t in _DIGITS else _literal(t) for t in after)


def _filled(tokens: list[str], digits: list[str]) -> str:
    """Digits take their places from the right, and the first place takes all that are left."""
    first = next((n for n, token in enumerate(tokens) if token in _DIGITS), None)
    pieces = ["".join(digits)] if first is None else []
    for n, token in reversed(list(enumerate(tokens))):
        if token not in _DIGITS:
            pieces.append(_literal(token))
        elif digits:
            pieces.append("".join(digits) if n == first else digits.pop())
    return "".join(reversed(pieces))


def _fraction(size: float, *, mixed: bool, below: str) -> str:
    whole = int(size) if mixed else 0
    if below.isdigit():
        over, under = round((size - whole) * int(below)), int(below)
    else:
        over, under = Fraction(size - whole).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    return f"{whole or ''} {over}/{under}" if over else str(whole)


def _dated(value: float, tokens: list[str], from_1904: bool) -> str:
    # Spreadsheets count a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    if not 0 <= value < (datetime.max - epoch).days:
        return general(value)
    fractional = "." in tokens and "0" in tokens
    elapsed = timedelta(seconds=round(value * 86400, 3 if fractional else 0))
    moment = epoch + elapsed
    keys = _date_keys(tokens)
    decimals = iter(f"{moment.microsecond:06}")
    twelve = "am/pm" in keys or "a/p" in keys
    shown = "".join(
        next(decimals, "0")
        if fractional and key == "0"
        else _date_part(key, moment, elapsed, twelve) or _literal(token)
        for key, token in zip(keys, tokens, strict=True)
    ).strip()
    if value < 1 or any(re.fullmatch(r"\[[hms]+\]", key) for key in keys):
        return shown
    exact = moment.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    return shown if shown.startswith(exact) else f"{shown} [{exact}]"


def _date_keys(tokens: list[str]) -> list[str]:
    """The tokens in lower case, with "n" for an "m" that means minutes: one after hours or before seconds."""
    keys = [token.lower() for token in tokens]
    parts = [n for n, key in enumerate(keys) if _DATE_PART.fullmatch(key)]
    units = ["", *(keys[n].strip("[")[0] for n in parts), ""]
    for n, before, after in zip(parts, units, units[2:], strict=False):
        if keys[n] in ("m", "mm") and (before == "h" or after == "s"):
            keys[n] = "n" * len(keys[n])
    return keys


def _date_part(key: str, moment: datetime, elapsed: timedelta, twelve: bool) -> str | None:
    if key in ("am/pm", "a/p"):
        return key.upper().split("/")[moment.hour >= 12]
    if re.fullmatch(r"\[(h+|m+|s+)\]", key):
        return str(int(elapsed.total_seconds()) // {"h": 3600, "m": 60, "s": 1}[key[1]]).zfill(len(key) - 2)
    if key[0] == "y":
        return str(moment.year)[-2 if len(key) < 3 else 0 :]
    if key[0] in "md" and len(key) > 2:
        name = _MONTHS[moment.month - 1] if key[0] == "m" else _DAYS[moment.weekday()]
        return name[: {3: 3, 5: 1}.get(len(key))]
    hour = (moment.hour - 1) % 12 + 1 if twelve else moment.hour
    count = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}.get(key[0])
    return None if count is None else str(count).zfill(min(len(key), 2))
