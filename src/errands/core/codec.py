"""JSON as Errands writes it, and digests of it."""

import hashlib
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

JsonObject: TypeAlias = dict[str, Any]

# Exact decimals inside, JSON numbers outside.
encode = msgspec.json.Encoder(decimal_format="number").encode
decode = msgspec.json.Decoder().decode


def plain(value: object) -> Any:
    """A fresh copy of the value in JSON's own types."""
    return decode(encode(value))


def pretty(value: object) -> bytes:
    """Indented JSON, for files and output that people read."""
    return msgspec.json.format(encode(value), indent=2) + b"\n"


def digest(value: object) -> str:
    """The SHA-256 of the value's JSON."""
    return hashlib.sha256(encode(value)).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
