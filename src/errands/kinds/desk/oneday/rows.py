"""The rows of AgentIF-OneDay's `data.jsonl`, however the file was saved."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.core.fields import unknown_field
from errands.files.text import open_text
from errands.kinds.desk.task import TAGS, Criterion

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_ROWS = re.compile(r"[\s,\x1a\x1e]*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
_HEAVIEST = 1e9
_TAG_SEPARATOR = re.compile(r"[,;|\uff0c\u3001]")
_ROW_FIELDS = (
    *("question_id", "title", "description", "attachment_filenames", "score_criteria"),
    *("reference_answer_description", "reference_answer_attachment_filenames", *TAGS),
)
_CRITERION_FIELDS = ("content", "score", "criterion_id")


class OneDayRow(msgspec.Struct, frozen=True, kw_only=True):
    place: str
    id: str
    title: str
    description: str
    attachments: tuple[str, ...]
    criteria: tuple[Criterion, ...]
    reference: str
    reference_files: tuple[str, ...]
    tags: dict[str, tuple[str, ...]]


class _Unusable(Exception):
    """The cause and the fix, to follow the place."""


def read_rows(path: Path) -> list[OneDayRow]:
    """A row a line, or one JSON array of them."""
    rows = [row_at(f"{path}, line {line}", value) for line, value in _values(path, "".join(open_text(path).pieces()))]
    if not rows:
        raise InputError(f"{path}: has no rows; add a line for each task")
    return rows


def row_at(place: str, value: object, *, is_result: bool = False) -> OneDayRow:
    """A line of results has many fields besides a task's, and may have no rubric."""
    try:
        fields = _fields(value, "a row")
        if not is_result:
            _require_known(fields)
        row = _row(place, fields)
        if not is_result and not row.criteria:
            raise _Unusable('`score_criteria` is missing or empty; add a list like [{"content": "...", "score": 1}]')
    except _Unusable as fault:
        raise InputError(f"{place}: {fault}") from None
    return row


def _require_known(fields: dict[str, object]) -> None:
    """A misspelt field would otherwise be left out of the task in silence."""
    if unknown := [name for name in fields if name not in _ROW_FIELDS]:
        raise _Unusable(unknown_field(unknown[0], _ROW_FIELDS))
    for index, item in enumerate(_items(fields, "score_criteria")):
        where = f"score_criteria[{index}]"
        if unknown := [name for name in _fields(item, where) if name not in _CRITERION_FIELDS]:
            raise _Unusable(unknown_field(unknown[0], _CRITERION_FIELDS, where))


def _values(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """Each value, with the line on which it starts."""
    at, end = _skip(text, 0), len(text.rstrip().rstrip("\x1a"))
    if is_array := text.startswith("[", at):
        at = _skip(text, at + 1)
    line, counted = 1, 0
    while at < end and not (is_array and text[at] == "]" and at == end - 1):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, after = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = error.msg.removesuffix(" at").lower() if isinstance(error, json.JSONDecodeError) else "too large"
            raise InputError(f"{path}, line {line}: the row here is not valid JSON ({cause}); correct it") from None
        yield line, value
        at = _skip(text, after)
    if is_array and at >= end:
        raise InputError(f"{path}, line {line}: the list of rows is never closed, so it is cut short; copy it again")


def _skip(text: str, at: int) -> int:
    between = _BETWEEN_ROWS.match(text, at)
    return between.end() if between else at


def _row(place: str, fields: dict[str, object]) -> OneDayRow:
    """Labels are tidied. What the agent or the judge will read stays word for word."""
    return OneDayRow(
        place=place,
        id=_needed(fields, "question_id").strip(),
        title=" ".join(unicodedata.normalize("NFC", _text(fields.get("title"), "title")).split()),
        description=_needed(fields, "description"),
        attachments=_names(fields, "attachment_filenames"),
        criteria=_criteria(_items(fields, "score_criteria")),
        reference=_text(fields.get("reference_answer_description"), "reference_answer_description"),
        reference_files=_names(fields, "reference_answer_attachment_filenames"),
        tags={name: values for name in TAGS if (values := _tags(fields, name))},
    )


def _fields(value: object, what: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise _Unusable(f'{what} is not a JSON object; write it like {{"name": value}}')
    return {re.sub(r"[\s-]+", "_", name.strip().lower()): item for name, item in value.items()}


def _text(value: object, name: str) -> str:
    """A table's empty cell comes as null or NaN."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise _Unusable(f"`{name}` is not text; write it in double quotes")
    return str(value).encode(errors="replace").decode()


def _needed(fields: dict[str, object], name: str, of: str = "") -> str:
    if not (text := _text(fields.get(name), name)).strip():
        raise _Unusable(f"`{name}`{of} is missing or empty; add it")
    return text


def _items(fields: dict[str, object], name: str) -> list[object]:
    """A list that has been through a spreadsheet comes as JSON text, and a list of one as its item."""
    value = fields.get(name)
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = _DECODER.decode(value)
    if isinstance(value, list):
        return value
    return [value] if isinstance(value, dict) or _text(value, name).strip() else []


def _names(fields: dict[str, object], name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for item in _items(fields, name) if (text := _text(item, name).strip())))


def _tags(fields: dict[str, object], name: str) -> tuple[str, ...]:
    """A value that the benchmark knows gets its usual spelling. Any other is a group of its own."""
    known = {_squeezed(value): value for value in TAGS[name]}
    values = (value.strip() for text in _names(fields, name) for value in _TAG_SEPARATOR.split(text))
    return tuple(dict.fromkeys(known.get(_squeezed(value), value) for value in values if value))


def _squeezed(tag: str) -> str:
    return re.sub(r"[\s_\u2013-]+", "", tag.casefold())


def _criteria(items: list[object]) -> tuple[Criterion, ...]:
    criteria = []
    for index, item in enumerate(items):
        fields, of = _fields(item, f"score_criteria[{index}]"), f" of score_criteria[{index}]"
        criteria.append(Criterion(_needed(fields, "content", of), _weight(fields.get("score"), of)))
    return tuple(criteria)


def _weight(value: object, of: str) -> float:
    number = value
    if isinstance(value, str) and _NUMBER.fullmatch(text := value.strip().replace("\u2212", "-")):
        number = float(text)
    if isinstance(number, bool) or not isinstance(number, int | float) or not abs(number) <= _HEAVIEST:
        raise _Unusable(f"`score`{of} is {json.dumps(value)[:40]}, which is no weight; write a number like 1 or -1")
    return float(number) + 0.0  # Adding 0 takes the sign from -0.0.
