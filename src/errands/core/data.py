"""Word lists, phrasings and descriptions, kept as TOML files beside the code that uses them."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def load_data(beside: str, name: str, shape: type[T]) -> T:
    """Read the TOML file `name` from the folder of the module whose `__file__` is `beside`."""
    return msgspec.convert(tomllib.loads(Path(beside).with_name(name).read_text(encoding="utf-8")), shape)
