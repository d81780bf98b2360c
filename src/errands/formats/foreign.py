"""Lenient reading of values in other tools' files. A value that cannot be understood is None."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from errands.core.codec import JsonObject, decode, encode
from errands.core.errors import InputError
from errands.files.text import open_text

_GLANCE = 256 * 1024
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SURROGATE = re.compile("[\ud800-\udfff]")
_LAST_SECOND = 253402214400  # Of the year 9999. A larger number counts milliseconds.


def load_json(data: bytes | str, place: str) -> Any:
    """JSON as Python's own module writes it too: with NaN, half characters, or in UTF-16."""
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return decode(data)
    try:
        value = json.loads(data, strict=False, parse_constant=lambda _: None)
        return decode(encode(json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))))
    except (ValueError, RecursionError) as error:
        cause = str(error) if isinstance(error, ValueError) else "it is nested too deeply"
        raise InputError(f"{place} is not valid JSON ({cause}); get it again from its source") from None


def json_documents(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and value of each line of a JSON Lines file, or of each item or the whole of a JSON file."""
    if path.suffix.lower() == ".jsonl":
        for number, line in enumerate(_text_lines(path), 1):
            if line.strip():
                yield (place := f"{path}, line {number}"), load_json(line, place)
    elif isinstance(whole := load_json(path.read_bytes(), str(path)), list):
        yield from ((f"{path}, item {number}", item) for number, item in enumerate(whole, 1))
    else:
        yield str(path), whole


def _text_lines(path: Path) -> Iterator[str]:
    """A line may be of any length, so it is put together from pieces."""
    pieces: list[str] = []
    for piece in open_text(path).pieces() if path.stat().st_size else ():
        pieces.append(piece)
        if piece.endswith("\n"):
            yield "".join(pieces)
            pieces = []
    yield "".join(pieces)


def ends_of(path: Path) -> bytes:
    """The start and the end of a file, where a format's marks are, as they would be in UTF-8."""
    with path.open("rb") as file:
        start = file.read(_GLANCE)
        file.seek(max(file.tell(), path.stat().st_size - _GLANCE))
        return (start + file.read()).replace(b"\0", b"")


def unquoted(value: object) -> Any:
    """The value, or what it says if it is JSON in a string."""
    if isinstance(value, str | bytes):
        with suppress(InputError):
            return load_json(value, "")
    return value


def fields_of(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def items_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def name_of(value: object) -> str | None:
    """An id or a label, which some writers give as a number or as a UUID."""
    if value is None or isinstance(value, dict | list):
        return None
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.strip() or None


def text_of(content: object) -> str:
    """A message's content. A picture or a recording is named, not kept."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    if isinstance(content, dict) and isinstance(kind := content.get("type"), str):
        path = name_of(fields_of(content.get("source")).get("path")) or ""
        return f"[{kind.removesuffix('_url')} {path[:200]}".rstrip() + "]"
    return encode(content).decode()


def number_of(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def count_of(value: object) -> int:
    return int(min(max(number_of(value) or 0, 0), 2**53))


def truth_of(value: object) -> bool | None:
    return _TRUTHS.get(str(value).strip().lower().removesuffix(".0"))


def moment_of(value: object) -> float | None:
    """Seconds since 1970. A time with no zone is taken as UTC."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value.strip())
    if isinstance(value, datetime):
        value = (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    seconds = number_of(value)
    while seconds is not None and seconds > _LAST_SECOND:
        seconds /= 1000
    return seconds if seconds is not None and seconds > 0 else None


def seconds_between(start: object, end: object) -> float:
    first, last = moment_of(start), moment_of(end)
    return round(max(last - first, 0.0), 6) if first and last else 0.0


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
