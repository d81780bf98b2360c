"""The few operations by which text is built from constants, each with a bound on the size of its result.

Only these run, and only on strings, bytes, numbers and tuples. An operation that does not apply raises.
"""

import base64
import binascii
import codecs
import operator
import re
from collections.abc import Callable
from typing import Any

MAX_LENGTH = 1_100_000

_CODECS = frozenset({"utf8", "ascii", "latin1", "utf16", "utf16le", "utf16be"})
_CIPHERS = frozenset({"rot13", "hex", "base64"})
_WIDE_OR_DEEP = re.compile(r"%[^a-zA-Z%]*(?:\d{3}|\*)|%\(|\{[^{}]*(?:\d{3}|[.\[{])")
_PLAIN_METHODS = ("lower", "upper", "casefold", "swapcase", "title", "capitalize", "strip", "lstrip", "rstrip")
_CUTTING_METHODS = ("split", "splitlines", "removeprefix", "removesuffix")


def size(value: object) -> int:
    if isinstance(value, tuple):
        return sum(map(size, value)) + 1
    return len(value) + 1 if isinstance(value, str | bytes) else 1


def is_cipher(codec: object) -> bool:
    """Whether a codec hides text, where others only spell it."""
    return isinstance(codec, str) and _codec(codec) in _CIPHERS | {"zlib", "zip", "bz2", "uu"}


def _codec(name: str) -> str:
    return re.sub(r"[-_ ]|codec", "", name.lower())


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _times(left: Any, right: Any) -> Any:
    count, thing = (left, right) if isinstance(left, int) else (right, left)
    _require(abs(count * thing) < 2**64 if isinstance(thing, int | float) else count * size(thing) <= MAX_LENGTH)
    return left * right


def _modulo(left: Any, right: Any) -> Any:
    _require(not isinstance(left, bytes) and not (isinstance(left, str) and _WIDE_OR_DEEP.search(left)))
    return left % right


def _format(template: str, *values: Any) -> str:
    _require(not _WIDE_OR_DEEP.search(template) and template.count("{") * size(values) <= MAX_LENGTH)
    return template.format(*values)


def _join(glue: Any, parts: Any) -> Any:
    _require(len(glue) * len(parts) <= MAX_LENGTH)
    return glue.join(parts)


def _replace(text: Any, old: Any, new: Any) -> Any:
    _require(text.count(old) * len(new) <= MAX_LENGTH)
    return text.replace(old, new)


def _text(value: Any) -> str:
    _require(isinstance(value, str | int))
    return str(value)


def _bytes(value: Any, codec: str | None = None) -> bytes:
    _require(not isinstance(value, int))
    return bytes(value) if codec is None else bytes(_recode(codecs.encode)(value, codec))


def _recode(direction: Callable[[Any, str], Any]) -> Callable[..., Any]:
    def recode(value: Any, codec: str = "utf8") -> Any:
        _require(_codec(codec) in _CODECS | _CIPHERS)
        return direction(value, codec)

    return recode


def _method(name: str) -> Callable[..., Any]:
    def call(text: Any, *arguments: Any) -> Any:
        result = getattr(text, name)(*arguments)
        return tuple(result) if isinstance(result, list) else result

    return call


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "BitXor": operator.xor,
    "Mult": _times,
    "Mod": _modulo,
}

METHODS: dict[str, Callable[..., Any]] = {
    **{name: _method(name) for name in (*_PLAIN_METHODS, *_CUTTING_METHODS)},
    "join": _join,
    "replace": _replace,
    "format": _format,
    "encode": _recode(codecs.encode),
    "decode": _recode(codecs.decode),
}

# By the last part of the function's name.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "chr": chr,
    "ord": ord,
    "str": _text,
    "bytes": _bytes,
    "bytearray": _bytes,
    "list": tuple,
    "tuple": tuple,
    "reversed": lambda values: tuple(reversed(values)),
    "encode": _recode(codecs.encode),
    "decode": _recode(codecs.decode),
    "fromhex": bytes.fromhex,
    "unhexlify": binascii.unhexlify,
    "a2b_base64": binascii.a2b_base64,
    **{
        name: getattr(base64, name)
        for name in ("b64decode", "urlsafe_b64decode", "b32decode", "b16decode", "b85decode", "a85decode")
    },
}
