"""Turning whatever an agent sends into a call that is safe to record."""

from collections.abc import Mapping

import msgspec

from errands.core.codec import JsonObject, decode, encode

MAX_DEPTH = 32
MAX_NAME_LENGTH = 100
_TOO_DEEP = f"The arguments are nested more than {MAX_DEPTH} levels deep. Send a flatter object."


class Call(msgspec.Struct, frozen=True):
    """A tool's name and its arguments. A call with a `fault` has none, and is answered with that error."""

    name: str
    args: JsonObject
    fault: str | None = None


def make_call(name: object, arguments: object, max_bytes: int) -> Call:
    """Read arguments given as an object, as JSON text or not at all. The call shares no value with the caller."""
    label = name[:MAX_NAME_LENGTH].encode(errors="replace").decode() if isinstance(name, str) else ""
    try:
        text = arguments.encode() if isinstance(arguments, str) else encode(arguments)
        if len(text) > max_bytes:
            return Call(label, {}, f"The arguments are larger than {max_bytes // 1024} KB. Send less.")
        args = decode(text) if text.strip() else None
    except RecursionError:
        return Call(label, {}, _TOO_DEEP)
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
        return Call(label, {}, f"The arguments are not valid JSON ({error}). Send one JSON object.")
    if args is None:
        return Call(label, {})
    if not isinstance(args, dict):
        return Call(label, {}, "The arguments must be one JSON object, with a key for each argument.")
    if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _deeper_than(args, MAX_DEPTH):
        return Call(label, {}, _TOO_DEEP)
    return Call(label, args)


def unpack_tool_call(tool_call: object) -> tuple[object, object, object]:
    """The id, name and arguments of a model's tool call (a dict or an SDK's object), or of `{"name", "args"}`."""
    function = _field(tool_call, "function") or tool_call
    arguments = _field(function, "arguments")
    return (
        _field(tool_call, "id"),
        _field(function, "name"),
        _field(function, "args") if arguments is None else arguments,
    )


def _field(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)
