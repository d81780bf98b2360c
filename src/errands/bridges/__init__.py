"""Any episode over MCP, HTTP or Gymnasium."""
