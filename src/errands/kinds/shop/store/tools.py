"""The store's ten tools, as an agent is told of them."""

from functools import cache

import msgspec

from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.tools import Tool


class _Entry(msgspec.Struct):
    description: str
    properties: JsonObject = {}
    required: list[str] = []


@cache
def store_tools(max_calls: int) -> dict[str, Tool]:
    """The tools by name, for an episode with this many calls."""
    return {
        name: Tool(
            name,
            entry.description.format(max_calls=max_calls),
            {
                "type": "object",
                "properties": entry.properties,
                "required": entry.required,
                "additionalProperties": False,
            },
        )
        for name, entry in load_data(__file__, "tools.toml", dict[str, _Entry]).items()
    }
