"""One way to write a figure, however a store has written it."""

import re
from decimal import Decimal

_SIGN = re.compile("[-+,/\u2212\u00bc-\u00be]")
_SPELT_OUT = str.maketrans({"\u00bc": " 1/4", "\u00bd": " 1/2", "\u00be": " 3/4", "\u2212": "-"})
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d+),(\d{1,2})(?!,?\d)")
# A bare "7/8" may be a pair of sizes, so it is a fraction only after a whole number or before inches.
_FRACTION = re.compile(r'(?<![\d./])(?:(\d{1,4})[ -]+)?(\d{1,2})/(2|4|8|16)(?![\d/])(?(1)|(?=\s*(?:"|in\b|inch)))')
_MINUS = re.compile(r"\A\s*-(?=\d)")
_PLUS = re.compile(r"(?<=\w)\+(?!\s*\w)")


def plain_figures(text: str) -> str:
    """Write "1,000" as 1000, "1,5" as 1.5 and "10 1/2" as 10.5. A sign becomes a word, so that -5 is not 5."""
    if not _SIGN.search(text):
        return text
    text = text if text.isascii() else text.translate(_SPELT_OUT)
    if "," in text:
        text = _DECIMAL_COMMA.sub(r"\1.\2", _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text))
    if "/" in text:
        text = _FRACTION.sub(_as_decimal, text)
    text = _MINUS.sub("minus ", text)
    return _PLUS.sub(" plus", text) if "+" in text else text


def _as_decimal(found: re.Match[str]) -> str:
    whole, numerator, denominator = (Decimal(part or 0) for part in found.groups())
    return str(whole + numerator / denominator)
