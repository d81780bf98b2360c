"""Whether a catalog's value is what a shopper asked for. Where people would disagree, the answer is "unclear"."""

import re
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache

import msgspec

from errands.catalog.figures import plain_figures
from errands.catalog.terms import nouns, words
from errands.core.data import load_data


class Match(IntEnum):
    """Ordered, so that `min` is "all of" and `max` is "any of"."""

    NO = 0
    UNCLEAR = 1
    YES = 2


class _Values(msgspec.Struct):
    sizes: dict[str, list[str]]
    units: dict[str, tuple[str, Decimal]]
    equivalents: list[tuple[str, Decimal, str]]
    colors: dict[str, frozenset[str]]
    materials: dict[str, frozenset[str]]
    loosely: dict[str, frozenset[str]]
    anything: frozenset[str]
    unspeakable: frozenset[str]


_VALUES = load_data(__file__, "values.toml", _Values)
_SIZES = {spelling: size for size, spellings in _VALUES.sizes.items() for spelling in (size, *spellings)}
_SIZE_BEGINNINGS = frozenset(spelling[: end + 1] for spelling in _SIZES for end in range(len(spelling)))
_KIN = {
    "color": _VALUES.colors,
    "material": _VALUES.materials,
    "other": _VALUES.colors | _VALUES.materials | _VALUES.loosely,
}
_COLOR_WORDS = frozenset({"off"}).union(_VALUES.colors, *_VALUES.colors.values())
_SEPARATOR = re.compile(r"(?<!\d)[/,]|[/,](?!\d)|[&|;]|\+(?=\s*\w)|\s(?:and|or|with|-)\s", re.IGNORECASE)
_RUN_IN = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")  # "GrayYellow"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_RANGE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:-|\u2013|to)\s*(\d+(?:\.\d+)?)")
_RATIO = re.compile(r"([1-9]\d?):([1-9]\d?)")
_SPEAKABLE = re.compile(r"[^\W_][\w .:%\"'\u00b0-]{0,29}")
_ROUNDING = Decimal("0.03")  # A 12 oz bottle is sold as 350 ml.


@lru_cache(maxsize=65536)
def canonical(value: str, kind: str) -> tuple[str, ...]:
    """The value's words, the same for "X-Large" and "XL", or for "42cm" and "420 mm"."""
    tokens = nouns(plain_figures(value).replace('"', " in "))
    if kind == "size" and (size := _SIZES.get("".join(tokens))):
        return (size,)
    result: list[str] = []
    for token in tokens:
        if token in _VALUES.units and result and _NUMBER.fullmatch(result[-1]):
            token, factor = _VALUES.units[token]
            result[-1] = _digits(Decimal(result[-1]) * factor)
        result.append(token if token.isalpha() or not _NUMBER.fullmatch(token) else _digits(Decimal(token)))
    return tuple(result)


@lru_cache(maxsize=65536)
def match(wanted: str, value: str, kind: str) -> Match:
    """Compare what was asked for with one value of an attribute of this kind."""
    asked = canonical(wanted, kind)
    if asked == canonical(value, kind):
        return Match.YES
    value = plain_figures(_RUN_IN.sub("/", value) if kind == "color" else value)
    parts = [canonical(part, kind) for part in _SEPARATOR.split(value) if words(part)]
    if parts and all(part == asked or (kind == "color" and _is_shade(part, asked)) for part in parts):
        return Match.YES
    if any(_resembles(part, asked, kind) for part in parts) or _figures_agree(plain_figures(wanted), value):
        return Match.UNCLEAR
    return Match.NO


def mentions(text: str, wanted: str, kind: str) -> bool:
    """Whether a title or a message has the value in it, in any spelling."""
    asked, found = canonical(wanted, kind), canonical(text, "other")
    if kind == "size" and len(asked) == 1 and asked[0] in _VALUES.sizes:
        return asked[0] in _sizes_in(found)
    if not asked or asked[0] not in found:
        return False
    return any(found[start : start + len(asked)] == asked for start in range(len(found)))


@lru_cache(maxsize=16384)
def terms_in(text: str) -> frozenset[str]:
    """Every word of a text, as `canonical` would give it for a value of any kind."""
    found = canonical(text, "other")
    return frozenset((*found, *_sizes_in(found)))


def spoken_form(value: str, kind: str) -> str | None:
    """What a shopper would ask for to get this value ("black" for "True Black"), if they would ask for it at all."""
    tokens = canonical(value, kind)
    if kind == "color":
        last = tokens[-1:]
        is_plain = last and last[0] in _VALUES.colors and match(last[0], value, kind) is Match.YES
        return last[0] if is_plain else None
    figured = plain_figures(value)
    if not _SPEAKABLE.fullmatch(figured) or _SEPARATOR.search(figured) or is_placeholder(value):
        return None
    return value.lower() if kind != "other" and value.istitle() and value.isalpha() and len(value) > 3 else value


def is_placeholder(value: str) -> bool:
    """Whether a value or a brand only fills its cell: "N/A", "Other", "Unbranded"."""
    return " ".join(words(value)) in _VALUES.unspeakable


def is_variant_word(word: str) -> bool:
    """Whether a word that ends a title says which one it is, and not what it is: a color, a size or a measure."""
    return word in _COLOR_WORDS or word in _SIZES or word in _VALUES.units or word[0].isdigit()


def _digits(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _is_shade(part: tuple[str, ...], asked: tuple[str, ...]) -> bool:
    """Matte Black is black, and Mint Green is green. Rose Gold, Off White and Blue Bird are in doubt."""
    own = _VALUES.colors.get(" ".join(asked), frozenset())
    return part[-1:] == asked and all(word in own or word not in _COLOR_WORDS for word in part[:-1])


def _resembles(part: tuple[str, ...], asked: tuple[str, ...], kind: str) -> bool:
    if kind == "size" and asked[:1] and asked[0] in _VALUES.sizes and len(part) > 1:
        return asked[0] in _sizes_in(part) or " ".join(part) in _VALUES.anything
    kin = _KIN.get(kind, {})
    return (
        set(asked) <= set(part)
        or set(part) <= set(asked)
        or " ".join(part) in _VALUES.anything
        or any(word in kin.get(other, ()) or other in kin.get(word, ()) for word in asked for other in part)
        or (kind == "color" and any(_plays_on(color, word) for color in asked for word in part))
        or _is_compound("".join(asked), "".join(part))
        or _converts(asked, part)
        or _converts(part, asked)
    )


def _is_compound(one: str, other: str) -> bool:
    """One is the other with more at an end, or with other spacing: "Dunkelblau" and "Blau", "WiFi" and "Wi-Fi"."""
    short, long = sorted((one, other), key=len)
    return short.isalpha() and (short == long or (len(short) >= 4 and (long.startswith(short) or long.endswith(short))))


def _converts(imperial: tuple[str, ...], metric: tuple[str, ...]) -> bool:
    """The same measure in the other system of units."""
    if len(imperial) < 2 or len(metric) < 2 or not (_NUMBER.fullmatch(imperial[0]) and _NUMBER.fullmatch(metric[0])):
        return False
    return any(
        abs(Decimal(imperial[0]) * factor - Decimal(metric[0])) <= Decimal(metric[0]) * _ROUNDING
        for unit, factor, other in _VALUES.equivalents
        if (unit, other) == (imperial[-1], metric[-1])
    )


def _plays_on(color: str, word: str) -> bool:
    """Colorways have names like Blued Up, Nurple and Grapeseed."""
    stems = [name[:5] for name in _VALUES.colors.get(color, ()) if len(name) >= 5]
    return color in word or (len(color) > 5 and word[1:] == color[1:]) or word.startswith(tuple(stems))


def _figures_agree(wanted: str, value: str) -> bool:
    """The same figure in a unit that we do not know, a range that holds it, or a ratio sold as it: 64:27 as 21:9."""
    if (one := _RATIO.fullmatch(wanted)) and (other := _RATIO.fullmatch(value)):
        return abs(Decimal(other[1]) * int(one[2]) / (int(other[2]) * int(one[1])) - 1) <= _ROUNDING
    asked = _NUMBER.findall(wanted)
    if len(asked) != 1:
        return False
    number = Decimal(asked[0])
    return [Decimal(found) for found in _NUMBER.findall(value)] == [number] or any(
        Decimal(low) <= number <= Decimal(high) for low, high in _RANGE.findall(value)
    )


def _sizes_in(tokens: tuple[str, ...]) -> set[str]:
    """The sizes named in a text. The longest spelling wins, so "extra large" is not also "large"."""
    found, end = set[str](), 0
    for start in (start for start, token in enumerate(tokens) if token in _SIZE_BEGINNINGS):
        spellings = ((n, "".join(tokens[start : start + n])) for n in (3, 2, 1))
        length, spelling = next((each for each in spellings if each[1] in _SIZES), (0, ""))
        if length and start >= end:
            found.add(_SIZES[spelling])
            end = start + length
    return found
