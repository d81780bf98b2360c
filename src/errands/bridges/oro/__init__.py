"""ORO Bench's wire, so that agents written for it run unchanged."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from errands.bridges.oro.door import OroDoor

__all__ = ["OroDoor"]


def __getattr__(name: str) -> object:
    """An agent's process imports `proxy_client`, and should not pay for the server."""
    if name != "OroDoor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from errands.bridges.oro.door import OroDoor

    return OroDoor
