"""Finding a kind of errand: by its name among the installed ones, or in a user's file."""

import logging
import os
import re
from functools import cache
from pathlib import Path

from errands.core.environment import Environment
from errands.core.errors import InputError
from errands.core.kind import ComposeOptions, Kind
from errands.core.options import option_fields
from errands.core.task import BaseTask
from errands.core.user_code import UserFile, describe_error, user_errors

ENTRY_POINTS = "errands.kinds"
DEFAULT_KIND = "shop"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")

log = logging.getLogger(__name__)
_not_installed: dict[object, Kind] = {}  # In the order of their last use.


def find_kind(given: type[Kind] | Kind | str | os.PathLike[str] | None) -> Kind:
    """The kind that a user has named: an installed one, or the one in a Python file, which is approved by this."""
    if isinstance(given, type | Kind):
        return _register(given)
    name = DEFAULT_KIND if given is None else os.fspath(given)
    if name.endswith(".py"):
        return _in_file(UserFile.approve(Path(name).expanduser()))
    if name not in installed_kinds():
        raise InputError(f"unknown kind {name!r}; choose from {', '.join(installed_kinds())}, or give FILE.py")
    return installed_kinds()[name]


def _register(given: type[Kind] | Kind) -> Kind:
    """Make a kind that is neither installed nor in a file of its own known to this process."""
    kind = given if isinstance(given, Kind) else _instance(given, given.__module__)
    if kind.name not in installed_kinds():
        _not_installed.pop(kind.file or kind.name, None)
        _not_installed[kind.file or kind.name] = kind
    return kind


def stored_kind(name: str, file: UserFile | None = None) -> Kind | None:
    """The kind that a suite or a run names, or None if it is not at hand.

    Of a kind from a file, that very file is used if it was ever approved, or else one of that name which has been.
    """
    if file and file.is_approved and (kind := _in_file(file)).name == name:
        return kind
    loaded = (kind for kind in reversed(_not_installed.values()) if kind.name == name)
    return installed_kinds().get(name) or next(loaded, None)


def kind_for_reading(name: str, file: UserFile | None = None) -> Kind:
    """As `stored_kind`. Results can be read without their kind, so one that is not at hand has every default."""
    return stored_kind(name, file) or _unknown(name)


def is_findable(kind: Kind) -> bool:
    """Whether another process can find the kind by what a suite says of it."""
    return bool(kind.file) or kind.name in installed_kinds()


@cache
def installed_kinds() -> dict[str, Kind]:
    """By name, the default first. A package that cannot be loaded costs only its own kind."""
    from importlib.metadata import entry_points

    kinds = {}
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda each: (each.name != DEFAULT_KIND, each.name)):
        try:
            kinds[point.name] = _instance(point.load(), point.value, point.name)
        except (Exception, SystemExit) as error:
            log.warning(f"The kind {point.name} is installed, but cannot be loaded: {describe_error(error)}")
    return kinds


def _in_file(file: UserFile) -> Kind:
    kind = _not_installed.pop(file, None) or _load(file)
    _not_installed[file] = kind
    return kind


def _load(file: UserFile) -> Kind:
    module = file.module()
    own = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__]
    kinds = {each for each in own if issubclass(each, Kind)}
    if len(leaves := kinds - {base for each in kinds for base in each.__mro__[1:]}) != 1:
        raise InputError(f"{file.name} defines {len(leaves)} kinds of errand; define one subclass of errands.Kind")
    kind = _instance(leaves.pop(), file.name)
    if kind.name in installed_kinds():
        raise InputError(f"{file.name}: an installed kind is named {kind.name} too; choose another `name`")
    _require_subclass(kind, "environment", Environment, file.name)
    if not kind.compose:
        _require_subclass(kind, "task_type", BaseTask, file.name)
    kind.file = file
    return kind


def _instance(found: type[Kind], place: str, name: str | None = None) -> Kind:
    if not (isinstance(found, type) and issubclass(found, Kind)):
        raise InputError(f"{place} is not a kind of errand; name a subclass of errands.Kind")
    with user_errors(f"{place}: {found.__name__}()"):
        kind = found()
    if not _NAME.fullmatch(own := str(getattr(kind, "name", ""))) or own != (name or own):
        wanted = f'"{name}"' if name else 'a short word in lower case, such as "meetings"'
        raise InputError(f"{place}: set `name` on {found.__name__} to {wanted}")
    _require_subclass(kind, "options", ComposeOptions, place)
    with user_errors(f"{place}: reading the options"):
        option_fields(kind.options)
    return kind


def _require_subclass(kind: Kind, attribute: str, base: type, place: str) -> None:
    if not (isinstance(found := getattr(kind, attribute), type) and issubclass(found, base)):
        raise InputError(
            f"{place}: set `{attribute}` on {type(kind).__name__} to a subclass of errands.{base.__name__}"
        )


@cache
def _unknown(name: str) -> Kind:
    kind = Kind()
    kind.name = name
    return kind
