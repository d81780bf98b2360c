"""The objects of a JSON or JSON Lines file, one at a time, whether they are in a list, under a key or a line each."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain

from errands.core.errors import InputError
from errands.files.record import MAX_DEPTH, MAX_RECORD_CHARS, FileRecord, make_record, number, too_deep, too_large
from errands.files.table import column_key
from errands.files.text import TextFile

# The keys under which programs put a list of records. Such a list is streamed, however long it is.
_LISTS = frozenset({"products", "items", "listings", "catalog", "data", "results", "records", "rows", "edges", "nodes"})
DECODER = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=lambda _: None, strict=False)
_FILLER = re.compile(r"(?:[\s\x1a\x1e]++|//[^\n]*+\n|```[^\n]*+\n?)*+")  # With comment lines and a chat's code fence.
_START = re.compile(r'(?:\[\s*)?\{\s*["\'}]|\[\s*\]|\[\s*\[')
_MARKS = frozenset('{}[]",:')
_AHEAD = 64 * 1024

_Found = tuple[str, object]


def is_json(head: str) -> bool:
    """Whether a file that starts so holds JSON."""
    return bool(_START.match(head, _after_filler(head, 0)))


def json_records(file: TextFile, max_field_bytes: int) -> Iterator[FileRecord]:
    """Each object in turn."""
    with closing(file.pieces()) as pieces:
        reader = _JsonReader(file, pieces, max_field_bytes)
        for count, (place, value) in enumerate(reader.records(), 1):
            if not isinstance(value, dict):
                raise InputError(f'{place}: record {count} is not a JSON object; write each as {{"name": value}}')
            yield make_record(place, value.items(), max_field_bytes)


def _after_filler(text: str, start: int) -> int:
    filler = _FILLER.match(text, start)
    return filler.end() if filler else start


class _JsonReader:
    """Walks the outer lists and objects itself, and leaves each record to the standard parser."""

    def __init__(self, file: TextFile, pieces: Iterator[str], limit: int) -> None:
        self._path, self._pieces, self._limit = file.path, pieces, limit
        self._text, self._at = "", 0
        self._line, self._column = 1, 1
        self._ended = False

    def records(self) -> Iterator[_Found]:
        wrapped = True  # Until the first object proves to be a record, as in JSON Lines.
        while mark := self._peek():
            place = self._place()
            if mark == "[":
                yield from self._list()
            elif mark == "{" and wrapped:
                if (members := (yield from self._object(0))) is not None:
                    wrapped = False
                    yield from ((place, each) for each in ([members] if self._peek() else _unwrapped(members)))
            else:
                yield place, self._value()
            self._take(",")

    def _list(self) -> Iterator[_Found]:
        self._take("[")
        while not self._take("]"):
            yield self._place(), self._value()
            self._separator("]")

    def _object(self, depth: int) -> Generator[_Found, None, dict[str, object] | None]:
        """Give the records that an object wraps; or, if it wraps none, return it."""
        if depth > MAX_DEPTH:
            raise too_deep(self._place())
        members: dict[str, object] = {}
        wraps, size = False, 0
        self._take("{")
        while not self._take("}"):
            if self._peek() != '"':
                raise self._broken("expected a name in double quotes")
            key = str(self._value())
            if not self._take(":"):
                raise self._broken("expected ':'")
            mark = self._peek() if column_key(key) in _LISTS else ""
            if mark == "[" and self._text[_after_filler(self._text, self._at + 1) :].startswith(("{", "]")):
                wraps = True
                yield from self._list()
            elif mark == "{":
                members[key] = yield from self._object(depth + 1)
                wraps |= members[key] is None
            else:
                members[key] = self._value()
            if (size := size + len(key) + len(str(members.get(key)))) > MAX_RECORD_CHARS:
                raise too_large(self._place(), self._limit)
            self._separator("}")
        return None if wraps else members

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise too_deep(self._place()) from None
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos > len(self._text) - len("-Infinity")
                if self._ended or not unfinished:
                    self._advance(len(self._text) if error.msg.startswith("Unterminated") else error.pos)
                    raise self._broken(error.msg.removesuffix(" at").lower()) from None
                if len(self._text) - self._at > MAX_RECORD_CHARS:
                    raise too_large(self._place(), self._limit) from None
                self._fill(2 * (len(self._text) - self._at))
            else:
                self._advance(end)
                return value

    def _separator(self, closer: str) -> None:
        if not self._take(",") and self._peek() != closer:
            raise self._broken(f"expected ',' or {closer!r}")

    def _take(self, mark: str) -> bool:
        if found := self._peek() == mark:
            self._advance(self._at + 1)
        return found

    def _peek(self) -> str:
        """The next character that matters, or nothing at the end of the file."""
        while True:
            if len(self._text) - self._at < _AHEAD and not self._ended:
                self._fill(2 * _AHEAD)
            if (mark := self._text[self._at : self._at + 1]) in _MARKS:
                return mark
            if (start := _after_filler(self._text, self._at)) == self._at:
                return self._text[start : start + 1]
            self._advance(start)

    def _fill(self, wanted: int) -> None:
        parts = [self._text[self._at :]]
        size = len(parts[0])
        while size < wanted and not self._ended:
            piece = next(self._pieces, None)
            self._ended = piece is None
            parts.append(piece or "")
            size += len(parts[-1])
        self._text, self._at = "".join(parts), 0

    def _advance(self, to: int) -> None:
        if lines := self._text.count("\n", self._at, to):
            self._line += lines
            self._column = to - self._text.rindex("\n", self._at, to)
        else:
            self._column += to - self._at
        self._at = to

    def _place(self) -> str:
        return f"{self._path}, line {self._line}" + (f", column {self._column}" if self._column > 100 else "")

    def _broken(self, problem: str) -> InputError:
        if not self._peek():
            return InputError(f"{self._place()}: the JSON stops in a record, so the file is cut short; export it again")
        return InputError(f"{self._place()}: is not valid JSON ({problem}); correct it, or export the file again")


def _unwrapped(only: dict[str, object]) -> list[object]:
    """The records in a file's only object: `{"monitors": [...]}`, `{"id1": {...}, "id2": {...}}`, or itself."""
    values = list(only.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        return values
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    return list(chain(*lists)) if lists and "variants" not in only and "price" not in only else [only]
