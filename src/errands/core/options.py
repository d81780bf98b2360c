"""Options that may be left out."""

from typing import Any


def given(**options: object) -> dict[str, Any]:
    """The options that are not None, so that the others keep their defaults."""
    return {name: value for name, value in options.items() if value is not None}
