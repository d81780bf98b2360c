"""Flags from options classes. A command that takes `**options` says which, and they are added when it is called."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from errands.core.kind import Kind
    from errands.core.options import OptionField

F = TypeVar("F", bound=Callable[..., None])


def takes(*sources: str, without: Sequence[str] = (), only: str | None = None) -> Callable[[F], F]:
    """Give a command the flags of these functions of `errands.api.keywords`: for each kind, or `only` for one."""

    def mark(command: F) -> F:
        command.flag_sources = sources, without, only  # type: ignore[attr-defined]
        return command

    return mark


def with_flags(command: Callable[..., None], words: Sequence[str]) -> Callable[..., None]:
    """The command with a parameter for each of its options. `words` may name a file with a kind of its own."""
    if not hasattr(command, "flag_sources"):
        return command
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    last = [each.replace(kind=each.KEYWORD_ONLY) for each in own if each.name in ("min_pass_rate", "json")]
    first = [each for each in own if each.name not in ("min_pass_rate", "json")]
    flags = [each for each in _parameters(words, *command.flag_sources) if each.name not in signature.parameters]

    def flagged(**arguments: Any) -> None:
        command(**arguments)

    flagged.__doc__, flagged.__name__ = command.__doc__, command.__name__
    flagged.__signature__ = signature.replace(parameters=[*first, *flags, *last])  # type: ignore[attr-defined]
    flagged.__annotations__ = {each.name: each.annotation for each in (*first, *flags, *last)}
    return flagged


def _parameters(
    words: Sequence[str], sources: Sequence[str], without: Sequence[str], only: str | None
) -> Iterator[inspect.Parameter]:
    from errands.api import keywords
    from errands.core.registry import find_kind, installed_kinds

    named = only or _named_kind(words)
    chosen = find_kind(named if named.endswith(".py") or named in installed_kinds() else None)
    kinds = [chosen] if only else [*dict.fromkeys([*installed_kinds().values(), chosen])]
    found: dict[str, tuple[OptionField, list[Kind]]] = {}
    for source in sources:
        for kind in kinds:
            for name, field in getattr(keywords, source)(kind).items():
                found.setdefault(name, (field, []))[1].append(kind)
    # Two kinds may have an option of one name, each with a type of its own.
    own = {name: field for source in sources for name, field in getattr(keywords, source)(chosen).items()}
    for name, (field, takers) in found.items():
        if name not in without:
            yield _parameter(own.get(name, field), takers, is_for_all=len(takers) == len(kinds))


def _parameter(field: "OptionField", takers: Sequence["Kind"], *, is_for_all: bool) -> inspect.Parameter:
    text = field.option.help
    if field.default not in (None, (), False) or type(field.default) is int:
        text += "" if "Default" in text else f" Default: {field.default}."
    if not is_for_all:
        text = f"[{', '.join(kind.name for kind in takers)}] {text}"
    plain: Any = str if field.option.commas else field.plain_type
    flag = field.flag
    if plain is bool and field.default is not False:
        flag += f"/--no-{flag.removeprefix('--')}"
    option = typer.Option(flag, metavar=field.option.metavar, help=text, show_default=False)
    annotation = Annotated[(list[plain] if field.is_list else plain) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(field.keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _named_kind(words: Sequence[str]) -> str:
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--kind=") else [word])]
    return dict(pairwise(parts)).get("--kind", "")
