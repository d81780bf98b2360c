"""An episode as an MCP server: on standard input and output, or over streamable HTTP."""

from errands.bridges.mcp.door import McpDoor
from errands.bridges.mcp.stdio import serve_stdio

__all__ = ["McpDoor", "serve_stdio"]
