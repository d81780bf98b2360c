"""Turning what a cell holds into plain text."""

import html
import json
import re
import shlex
import unicodedata
from functools import lru_cache

import msgspec

from errands.core.data import load_data
from errands.files.record import Value, make_record, number
from errands.files.table import column_key


class _CellWords(msgspec.Struct):
    yes: list[str]
    no: list[str]
    main_members: list[str]


_WORDS = load_data(__file__, "cells.toml", _CellWords)
MAIN_MEMBERS = _WORDS.main_members
YES_NO = dict.fromkeys(_WORDS.yes, True) | dict.fromkeys(_WORDS.no, False)

# Control codes, marks that reorder text, invisible spaces, and the surrogates that stand for bad bytes in file names.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
# Not html.parser: on unclosed tags it can take quadratic time, and on "<![" it raises. These scan the text once.
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*+>|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"""<((?:/?[a-z][\w:-]*+(?=[\s/>])|[!?])(?:[^<>=]++|=\s*+"[^"]*+"|=)*+>?)""", re.IGNORECASE)
_TAG_NAME = re.compile(r"/?([\w:-]*)")
_BLOCKS = "p div br hr li ul ol dl dd dt h1 h2 h3 h4 h5 h6 tr table blockquote pre section article figure figcaption"
_SPACING = dict.fromkeys(_BLOCKS.split(), "\n") | dict.fromkeys(("td", "th", "img"), " ")
_BARE_TAGS = {  # As `_TAG` gives them, without their "<".
    f"{slash}{name}>": _SPACING.get(name, "")
    for name in (*_SPACING, "a", "b", "i", "u", "em", "strong", "span", "tbody")
    for slash in ("", "/")
}
_TERMINAL_CODE = re.compile("\x1b\\[[0-9;]*+[A-Za-z]")
_ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'((?:[^'\\]|\\.)*+)'|\b(None|True|False)\b""")
_WHOLE = re.compile(r"[0-9]+\.0")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u3010\u3011\u3014\u3015", "[]()"
)
_MAX_STRUCTURED_CHARS = 20_000
_SHOWN_CHARS = 40
_unescape = lru_cache(maxsize=256)(html.unescape)


def one_line(text: str) -> str:
    """Printable text with single spaces, its accents encoded in one way."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", _TERMINAL_CODE.sub("", text))
    elif "  " not in text:
        return unicodedata.normalize("NFC", text).strip()
    return " ".join(unicodedata.normalize("NFC", text).split())


def label(text: str) -> str:
    """A title, name or value: one line, with entities such as "&amp;" spelled out."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: _unescape(entity[0]), text)
    elif text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    return one_line(text)


def plain_heading(text: str) -> str:
    """A column's name with full-width letters and brackets as plain ones."""
    return label(text).translate(_FULL_WIDTH)


def identifier(text: str) -> str:
    """An id or SKU, without the apostrophe or ="..." that stops a spreadsheet from taking it for a number."""
    if not text or (text.isascii() and text.isalnum()):
        return str(text)
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    if text.endswith(".0") and _WHOLE.fullmatch(text):  # pandas writes 12.0 in a column of numbers with a gap.
        text = text.removesuffix(".0")
    return one_line(text.removeprefix("'"))


@lru_cache(maxsize=16)  # A table gives a product's description again in each variant's row.
def plain_text(markup: str) -> str:
    """What a browser would show, with a line for each paragraph, list item or table row."""
    if "<" in markup:
        markup = _HIDDEN.sub("", markup)
        parts = _TAG.split(markup.replace("\n", " "))
        if any(tag[-1] == ">" for tag in parts[1::2]):
            parts[1::2] = [_BARE_TAGS[tag] if tag in _BARE_TAGS else _spacing(tag) for tag in parts[1::2]]
            markup = "".join(parts)
    if "\n" not in markup:
        return label(markup)
    return "\n".join(filter(None, map(label, filter(None, markup.split("\n")))))


def _spacing(tag: str) -> str:
    """What stands for a tag. One that never closes is text."""
    name = _TAG_NAME.match(tag)
    return _SPACING.get(name[1].lower(), "") if name and tag[-1] == ">" else f"<{tag}"


def text_of(value: Value) -> str:
    """One value: the first of a list, or the name or amount of an object."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return next(filter(None, map(text_of, value)), "")
    members = {column_key(name): member for name, member in value.items()}
    return text_of([members.get(name, "") for name in MAIN_MEMBERS])


def split_list(text: str, separator: str) -> tuple[str, ...]:
    """The items of a list, each once."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, label(text).split(separator)))))


def structured(value: Value) -> Value:
    """The list or object that a cell spells out, in JSON or as Python prints it; otherwise the value as it is."""
    if not isinstance(value, str) or value[:1] + value[-1:] not in ("[]", "{}") or len(value) > _MAX_STRUCTURED_CHARS:
        return value
    try:
        parsed = json.loads(_STRING.sub(_as_json, value), parse_float=number, parse_int=number, strict=False)
        return make_record("", [("", parsed)], 4 * _MAX_STRUCTURED_CHARS).fields[""]
    except (ValueError, RecursionError):
        return value


def _as_json(token: re.Match[str]) -> str:
    if token[1] is not None:
        return json.dumps(token[1].replace("\\'", "'"))
    return token[0] if token[2] is None else token[2].lower().replace("none", "null")


@lru_cache(maxsize=4096)
def category_path(text: str) -> tuple[str, ...]:
    """The parts of "Apparel > Hats"."""
    return tuple(filter(None, (part.strip() for part in label(text).split(">"))))


def slug(text: str) -> str:
    """Lower-case words and numbers joined by hyphens: "9.5 Black/Red" is "9.5-black-red"."""
    return "-".join(re.findall(r"[^\W_]+(?:\.[0-9][^\W_]*)*", text.lower()))


def shown(text: str) -> str:
    """A cell as a message quotes it: short, on one line and with no escape codes."""
    return repr(text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "...")


def map_flag(field: str, column: str) -> str:
    """The advice to pass a `--map`, quoted for a shell."""
    return f"pass --map {shlex.quote(f'{field}={one_line(column)}')}"
