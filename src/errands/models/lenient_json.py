"""JSON from agents and providers, which is not always the strict kind that Errands stores."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from errands.core.codec import decode, encode


def read_json(data: bytes) -> Any:
    """Decode JSON, forgiving broken characters and NaN. Raises ValueError for anything worse."""
    try:
        try:
            return decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _strict(json.loads(data.decode("utf-8-sig", errors="replace"), strict=False))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_text(value: object) -> bytes:
    """Encode a value, which may hold an SDK's objects. Raises ValueError if it cannot be JSON."""
    try:
        try:
            return encode(value)
        except (TypeError, UnicodeEncodeError):
            return encode(_strict(value))
    except (TypeError, RecursionError, OverflowError, msgspec.MsgspecError) as error:
        raise ValueError(str(error)) from None


def json_copy(value: object) -> Any:
    """A copy in JSON's own types. Raises ValueError if there can be none."""
    return read_json(json_text(value))


def _strict(value: object) -> Any:
    """A model can stop half way through an emoji, and the half that it wrote is not valid Unicode."""
    text = json.dumps(value, ensure_ascii=False, default=_fields)
    return json.loads(text.encode(errors="replace"), parse_constant=lambda _: None)


def _fields(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "to_dict"):  # Unlike `model_dump`, it adds no null keys.
        return value.to_dict()
    raise TypeError(f"a value of type {type(value).__name__} is not JSON")
