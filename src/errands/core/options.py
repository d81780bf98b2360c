"""Options: typed classes from which the flags, the keywords and the stored settings all come.

A field that is annotated with `Option` is a flag and a keyword. A field whose type has such fields is a group: it is
stored as one object, and its fields are flags of their own.
"""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from errands.core.errors import InputError, unknown

S = TypeVar("S", bound=msgspec.Struct)

_PLAIN_TYPES = {bool: "true or false", int: "a whole number", float: "a number", Path: "a path", str: "text"}


class Option(NamedTuple):
    """How a field is given. By default the field `max_cost` is the keyword `max_cost` and the flag `--max-cost`."""

    help: str
    metavar: str | None = None
    flag: str | None = None
    keyword: str | None = None
    commas: bool = False  # A list may be written as "a,b".
    on_resume: bool = False  # `resume` may change it.


class OptionField(NamedTuple):
    """One flag and keyword of an options class."""

    path: tuple[str, ...]  # The field's name, after those of the groups that it lies in.
    option: Option
    types: tuple[type, ...]  # Those that one value may have.
    is_list: bool
    default: object

    @property
    def keyword(self) -> str:
        return self.option.keyword or self.path[-1]

    @property
    def flag(self) -> str:
        return self.option.flag or f"--{self.keyword.replace('_', '-')}"

    @property
    def plain_type(self) -> type:
        """What it is on a command line."""
        return next((each for each in self.types if each in _PLAIN_TYPES), str)


@cache
def option_fields(options: type[msgspec.Struct]) -> dict[str, OptionField]:
    """The flags of an options class, by keyword."""
    return {field.keyword: field for field in _fields(options, ())}


def parse_options(options: type[S], keywords: Mapping[str, object], base: S | None = None) -> S:
    """The options that these keywords give, with the rest as in `base` or by default. Other keywords are passed over.

    A type with a `from_option(value, keyword, keywords)` makes its own values, as an endpoint does from a name.
    """
    fields = (field for field in option_fields(options).values() if keywords.get(field.keyword) is not None)
    return _build(options, {field.path: _parse(field, keywords) for field in fields}, base)


def given(**keywords: object) -> dict[str, Any]:
    """The keywords that are not None, so that the others keep their defaults."""
    return {name: value for name, value in keywords.items() if value is not None}


def _fields(options: type[msgspec.Struct], path: tuple[str, ...]) -> Iterator[OptionField]:
    hints = get_type_hints(options, include_extras=True)
    for field in msgspec.structs.fields(options):
        hint, *notes = get_args(whole) if get_origin(whole := hints[field.name]) is Annotated else (whole,)
        if option := next((note for note in notes if isinstance(note, Option)), None):
            if field.required:
                raise InputError(f"the option {field.name} of {options.__name__} has no default; give it one")
            listed = [get_args(each)[0] for each in _members(hint) if get_origin(each) in (tuple, list)]
            default = None if field.default is msgspec.NODEFAULT else field.default
            yield OptionField((*path, field.name), option, _members(*listed or [hint]), bool(listed), default)
        elif group := _group(hint):
            yield from _fields(group, (*path, field.name))


def _members(hint: Any) -> tuple[Any, ...]:
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return tuple(each for each in members if each is not NoneType)


def _group(hint: Any) -> type[msgspec.Struct] | None:
    return next((each for each in _members(hint) if isinstance(each, type) and issubclass(each, msgspec.Struct)), None)


def _build(options: type[S], values: Mapping[tuple[str, ...], object], base: S | None) -> S:
    changes = {path[0]: value for path, value in values.items() if len(path) == 1}
    for name in dict.fromkeys(path[0] for path in values if len(path) > 1):
        group = _group(get_type_hints(options)[name])
        assert group
        inner = {path[1:]: value for path, value in values.items() if path[0] == name}
        changes[name] = _build(group, inner, getattr(base, name, None))
    return options(**changes) if base is None else msgspec.structs.replace(base, **changes)


def _parse(field: OptionField, keywords: Mapping[str, object]) -> object:
    value = keywords[field.keyword]
    if not field.is_list:
        return _parse_one(field, value, keywords)
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if field.option.commas:
        values = [part for each in values for part in (_split(field, each) if isinstance(each, str) else [each])]
    return tuple(_parse_one(field, each, keywords) for each in values)


def _split(field: OptionField, text: str) -> list[object]:
    parts = [part.strip() for part in text.split(",")]
    return [int(part) if int in field.types and part.isdecimal() and len(part) < 20 else part for part in parts]


def _parse_one(field: OptionField, value: object, keywords: Mapping[str, object]) -> object:
    for each in field.types:
        wanted: Any = get_origin(each) or each
        if wanted is Literal:
            if str(value) not in (choices := {str(choice): choice for choice in get_args(each)}):
                raise unknown(field.flag, value, choices)
            return choices[str(value)]
        if isinstance(value, wanted) and (wanted is bool or not isinstance(value, bool)):
            return value
        if wanted is float and type(value) is int:
            return float(value)
        if wanted is Path and isinstance(value, str | os.PathLike):
            return Path(value)
        if hasattr(wanted, "from_option") and isinstance(value, str):
            return wanted.from_option(value, field.keyword, keywords)
    raise InputError(f"{field.flag} must be {_PLAIN_TYPES[field.plain_type]}, not {value!r:.80}")
