"""The keywords of the functions that take options, which are those of the options' classes."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from errands.catalog.options import READING, CatalogOptions
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.options import OptionField, option_fields
from errands.core.registry import installed_kinds
from errands.models.endpoints import Endpoint
from errands.models.options import ModelOptions, options_by_role
from errands.runs.options import KIND_SPECIFIC, RunOptions

F = TypeVar("F", bound=Callable[..., Any])

_OWN_KEYWORDS = ("suite", "agent", "out", "kind", "check", "base_url", "min_pass_rate", "json", "help", "task")


def run_fields(kind: Kind) -> dict[str, OptionField]:
    """The run options that this kind takes."""
    fields = option_fields(RunOptions)
    return {
        name: field for name, field in fields.items() if name in kind.uses or name not in KIND_SPECIFIC
    } | model_fields(kind)


def model_fields(kind: Kind | None = None) -> dict[str, OptionField]:
    """Those that set parameters of the models that other options name."""
    return option_fields(ModelOptions)


def compose_fields(kind: Kind) -> dict[str, OptionField]:
    return option_fields(kind.options)


def reading_fields(kind: Kind) -> dict[str, OptionField]:
    """Those that say how to read a store's export."""
    return {name: field for name, field in option_fields(CatalogOptions).items() if name in READING}


def resume_fields(kind: Kind | None = None) -> dict[str, OptionField]:
    return {name: field for name, field in option_fields(RunOptions).items() if field.option.on_resume}


def chosen(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Those that say something. None, no list and no `web` are as good as left out."""
    said = {name: value for name, value in keywords.items() if value is not None and (name, value) != ("web", False)}
    return {name: value for name, value in said.items() if name == "families" or value not in ((), [])}


def require_taken(
    function: str, kind: Kind, keywords: Mapping[str, Any], *sources: Callable[[Kind], Mapping[str, OptionField]]
) -> None:
    """Refuse a keyword that this kind does not take, and an address that no model is served at."""

    def fields_of(each: Kind) -> dict[str, OptionField]:
        return {name: field for source in sources for name, field in source(each).items()}

    if clash := sorted(compose_fields(kind).keys() & {*option_fields(RunOptions), *model_fields(), *_OWN_KEYWORDS}):
        raise InputError(f"the kind {kind.name} has an option {clash[0]}, and so has Errands itself; rename the kind's")
    own, takers, flags = fields_of(kind), dict[str, None](), []
    for name in (name for name in keywords if name not in own and name != "base_url"):
        others = {each.name: field for each in installed_kinds().values() if (field := fields_of(each).get(name))}
        if not others:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
        takers |= dict.fromkeys(others)
        flags.append(next(iter(others.values())).flag)
    if flags:
        raise InputError(f"only {' and '.join(takers)} tasks take {', '.join(flags)}; leave that out")
    models = {name: field.flag for name, field in own.items() if Endpoint in field.types}
    if "base_url" in keywords and not keywords.keys() & models.keys():
        raise InputError(f"--base-url is given, but no model; name one with {next(iter(models.values()), '--model')}")
    options_by_role(keywords)


def showing(names: Iterable[str]) -> Callable[[F], F]:
    """Put the options into a function's signature, for `help` and for editors."""

    def show(function: F) -> F:
        signature = inspect.signature(function)
        *named, rest = signature.parameters.values()
        more = (name for name in dict.fromkeys(names) if name not in signature.parameters)
        added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in more]
        function.__signature__ = signature.replace(parameters=[*named, *added, rest])  # type: ignore[attr-defined]
        return function

    return show
