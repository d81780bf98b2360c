"""Test, run and rank AI agents that do errands for people.

The names in `__all__` are the whole Python API. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from errands.core.version import VERSION as __version__

if TYPE_CHECKING:
    from errands.api import compose, load_suite

# Each name is imported on first use, so that `import errands` costs nothing.
_HOMES = {
    "compose": "api",
    "load_suite": "api",
}
__all__ = ["__version__", "compose", "load_suite"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'errands' has no attribute {name!r}")
    return getattr(import_module(f"errands.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
