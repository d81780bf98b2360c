"""The parameters that a user sets for a model: `--reasoning-effort`, `--temperature` and `--model-option`."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from errands.core.codec import JsonObject, decode
from errands.core.errors import InputError, unknown
from errands.core.options import Option, parse_options
from errands.models.lenient_json import json_copy

# By the keyword that names a model.
ROLES = {"model": "agent", "allow_models": "agent", "shopper": "shopper", "judge": "judge", "writer": "writer"}
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_NOT_OPTIONS = ("model", "messages", "input", "system", "instructions", "tools", "stream", "stream_options", "api_key")
_ROLE = re.compile(r"(?:(\w+):)?(.*)", re.DOTALL)
_FOR_WHOM = "For the agent's model, or with judge:, shopper: or writer: before it for that one. Repeatable."


class ModelOptions(msgspec.Struct, frozen=True, kw_only=True):
    """As they are given. Each ends up in the `options` of an endpoint, and is stored there."""

    reasoning_effort: Annotated[tuple[str, ...], Option(f"Such as low or high. {_FOR_WHOM}", "[ROLE:]LEVEL")] = ()
    temperature: Annotated[tuple[str | float, ...], Option("For a role, as --reasoning-effort.", "[ROLE:]T")] = ()
    model_options: Annotated[
        tuple[str | JsonObject, ...],
        Option("Any other parameter of a request, as JSON or text.", "[ROLE:]KEY=VALUE", "--model-option"),
    ] = ()


def options_by_role(keywords: Mapping[str, Any]) -> dict[str, JsonObject]:
    """The parameters of each role that has a model. One with no role is the agent's, or with no agent everyone's."""
    options: dict[str, JsonObject] = {role: {} for name, role in ROLES.items() if keywords.get(name)}
    given = _given(parse_options(ModelOptions, keywords))
    for flag, role, key, value in sorted(given, key=lambda each: each[1] is not None):  # One with a role wins.
        if role and role not in ROLES.values():
            raise unknown(f"role in {flag}", role, dict.fromkeys(ROLES.values()))
        if not options or (role and role not in options):
            wanted = "--model" if role in (None, "agent") else f"--{role}"
            raise InputError(f"{flag} is given, but no model for it; name one with {wanted}")
        for each in [role] if role else ["agent"] if "agent" in options else options:
            options[each][key] = value
    return options


def _given(options: ModelOptions) -> Iterator[tuple[str, str | None, str, object]]:
    for role, level in map(_with_role, options.reasoning_effort):
        if level not in _EFFORTS:
            raise unknown("--reasoning-effort", level, _EFFORTS)
        yield "--reasoning-effort", role, "reasoning_effort", level
    for role, text in map(_with_role, options.temperature):
        yield "--temperature", role, "temperature", _temperature(text)
    for option in options.model_options:
        for name, value in option.items() if isinstance(option, dict) else [_key_and_value(option)]:
            role, key = _with_role(name)
            if key in _NOT_OPTIONS or not key.isidentifier():
                raise InputError(f"--model-option cannot set {key!r:.40}; name a parameter such as top_p")
            try:
                yield "--model-option", role, key, json_copy(value)
            except ValueError as error:
                raise InputError(f"--model-option {key} is not JSON: {error}; give a plain value") from None


def _with_role(given: object) -> tuple[str | None, str]:
    found = _ROLE.fullmatch(str(given).strip())
    assert found
    return found[1], found[2]


def _temperature(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise InputError(f"--temperature must be a number, 0 or more, not {text!r:.40}")


def _key_and_value(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError("--model-option needs a name and a value; write it like top_p=0.9")
    try:
        return key, decode(value)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        if value.lstrip().startswith(("{", "[")):
            raise InputError(f"--model-option {key:.40} is not valid JSON; put it in single quotes") from None
        return key, value
